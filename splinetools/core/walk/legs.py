"""Finds the legs from the skeleton and from how it moves in a clip, and never from names.

A foot goes forward while it is high and back while it is low, so it draws a loop. The area of that loop,
as a vector, tells a leg from a tail, and points the way of the walk.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Floats, Y, dot, norm, unit
from ..errors import SplineToolsError
from .rig import Matrices, Rig, apply


class NoSteps(SplineToolsError):
    """Its text says what the clip lacks."""


@dataclass(frozen=True)
class Leg:
    bones: tuple[int, ...]
    """The one that starts at each joint, from the hip to the last toe."""
    ankle: int
    """Which of the joints."""
    tip: Floats | None = None
    """One more joint, in the last bone's space, for a leg that has no toe bone."""

    @property
    def foot(self) -> tuple[int, ...]:
        """A bone for each joint from the ankle on."""
        return (self.bones + self.bones[-1:] * (self.tip is not None))[self.ankle :]

    @property
    def named(self) -> int:
        """The bone by which the user knows it."""
        return self.foot[0]

    def joints(self, matrices: Matrices) -> Floats:
        """Shaped (frames, joints, 3)."""
        tips = [] if self.tip is None else [apply(matrices[self.bones[-1]], self.tip)]
        return np.stack([*(matrices[bone][:, :3, 3] for bone in self.bones), *tips], axis=1)

    def length(self, matrices: Matrices) -> float:
        """Along its bones to the ankle, and from there down."""
        joints = self.joints(matrices)
        lowest = joints[:, self.ankle :, 2].min(axis=0)
        return _length(joints[:, : self.ankle + 1]) + float(lowest[0] - lowest.min())


def find_legs(rig: Rig, world: Matrices, feet: Sequence[int] = ()) -> tuple[list[Leg], Floats]:
    """With the way of the walk. `world` holds the deforming bones over one cycle; `feet` are the user's."""
    limbs = _limbs(rig, world)
    if feet:
        limbs = [_limb_through(rig, limbs, foot) for foot in feet]
    else:
        limbs = _stepping([each for each in limbs if _hangs(each.joints(world))], world)
    way = unit(np.sum([_loop_area(each.joints(world)[:, -1]) for each in limbs], axis=0), -Y)
    chosen: Sequence[int | None] = feet or [None] * len(limbs)
    return [_jointed(rig, *each, world, way) for each in zip(limbs, chosen, strict=True)], way


def _length(joints: Floats) -> float:
    return float(norm(np.diff(joints, axis=1)).sum(axis=1).mean())


def _travel(points: Floats) -> float:
    return float(norm(np.ptp(points[:, :2], axis=0)))


def _loop_area(points: Floats) -> Floats:
    steps = (np.roll(points, -1, axis=0) - np.roll(points, 1, axis=0)) / 2
    return np.asarray((points[:, 2] - points[:, 2].mean()) @ steps * (1, 1, 0))


def _limbs(rig: Rig, world: Matrices) -> list[Leg]:
    """The longest chain down each branch that leaves the trunk."""
    heads = {bone: matrices[:, :3, 3] for bone, matrices in world.items()}
    parents = {bone: next((each for each in rig.ancestors(bone)[1:] if each in heads), -1) for bone in heads}
    gaps = {bone: float(norm(heads[bone][0] - heads.get(parents[bone], heads[bone])[0])) for bone in heads}
    children: defaultdict[int, list[int]] = defaultdict(list)
    reach = dict(gaps)
    for bone in sorted(heads, reverse=True):
        reach[bone] += max((reach[each] for each in children[bone]), default=0.0)
        children[parents[bone]].append(bone)
    travel = {bone: _travel(points) for bone, points in heads.items()}

    def is_trunk(fork: int, below: int, leaf: int) -> bool:
        """Toes and twist bones fork too, but the foot travels with its toes, and twist bones are short."""
        rival = max((reach[each] for each in children[fork] if each != below), default=0.0)
        return rival > 0.5 * reach[below] and travel[fork] <= 0.6 * travel[leaf] + 1e-3 * reach[below]

    chains: defaultdict[int, list[list[int]]] = defaultdict(list)
    for leaf in (bone for bone in heads if not children[bone]):
        chain = [leaf]
        while parents[chain[0]] >= 0 and not is_trunk(parents[chain[0]], chain[0], leaf):
            chain.insert(0, parents[chain[0]])
        chains[chain[0]].append(chain)
    longest = (max(group, key=lambda chain: sum(map(gaps.__getitem__, chain))) for group in chains.values())
    return [
        Leg(tuple(chain), 2, Y * rig.lengths[chain[-1]] if len(chain) == 2 else None)
        for chain in longest
        if len(chain) > 1
    ]


def _hangs(joints: Floats) -> bool:
    """The controls that roll a foot make a chain as well, which lies on the floor."""
    above = (joints[:, :2, 2].max(axis=1) - joints[:, -1, 2]).mean()
    return bool(above > 0.2 * _length(joints) > 0)


def _stepping(limbs: list[Leg], world: Matrices) -> list[Leg]:
    joints = [each.joints(world) for each in limbs]
    floor = min((each[..., 2].min() for each in joints), default=0.0)
    low = [
        (limb, _loop_area(each[:, -1]))
        for limb, each in zip(limbs, joints, strict=True)
        if each[..., 2].min() < floor + 0.15 * _length(each)
        and _travel(each[:, -1]) > max(0.1 * _length(each), 1.5 * _travel(each[:, 0]))
    ]
    if not low:
        raise NoSteps("no foot goes to and fro on the ground")
    largest = max((area for _, area in low), key=lambda area: float(area @ area))
    found = [limb for limb, area in low if area @ largest > 0.15 * (largest @ largest)]
    if len(found) < 2:
        raise NoSteps("fewer than two feet lift and swing the same way")
    return found


def _limb_through(rig: Rig, limbs: list[Leg], foot: int) -> Leg:
    for limb in limbs:
        if foot in limb.bones[2 if limb.tip is None else 1 :]:
            return limb
    raise SplineToolsError(
        f'"{rig.names[foot]}" is no foot. Choose a deforming bone that has a shin and a thigh above it.'
    )


def _jointed(rig: Rig, limb: Leg, foot: int | None, world: Matrices, way: Floats) -> Leg:
    """Without the pelvis or the shoulder blade above it, nor the twist bones that split a link."""
    joints = limb.joints(world)
    kept = list(range(joints.shape[1]))
    ways = unit(np.diff(joints, axis=1))
    for joint in range(1, len(kept) - 1):
        is_split = (dot(ways[:, joint - 1], ways[:, joint]) > np.cos(np.radians(3))).all()
        is_doubled = norm(joints[0, joint] - joints[0, joint - 1]) < 1e-3 * _length(joints)
        is_high = joints[:, joint, 2].min() > joints[..., 2].min() + 0.1 * _length(joints)
        if (is_doubled or (is_split and is_high)) and len(kept) > 3 and limb.bones[joint] != foot:
            kept.remove(joint)
    heights = joints[..., 2].min(axis=0) - joints[..., 2].min()
    if foot is None or limb.tip is not None:
        # A hock is high, or has another joint between it and the floor.
        own = heights[kept] / heights.max()
        is_low = (own < 0.25) | ((own < 0.4) & (np.append(own[1:], 0) < 0.04))
        ankle = next((each for each, low in zip(kept[2:], is_low[2:], strict=True) if low), kept[-1])
    else:
        ankle = limb.bones.index(foot)
    swings = np.ptp((joints - joints[:, :1]) @ way, axis=0)
    while kept.index(ankle) > 2 and _is_girdle(joints[:, kept[:2]], swings[kept[1]] / (swings[ankle] or 1)):
        kept.pop(0)
    bones = tuple(limb.bones[each] for each in kept if each < len(limb.bones))
    leg = Leg(bones, kept.index(ankle), limb.tip)
    return replace(leg, tip=Y * rig.lengths[bones[-1]]) if ankle == kept[-1] and limb.tip is None else leg


def _is_girdle(link: Floats, swing: float) -> bool:
    """`swing` is that of its lower end, as a share of the foot's. A thigh swings, and points down."""
    steepness = -unit(link[:, 1] - link[:, 0])[:, 2].mean()
    return bool(swing < (0.15 if steepness > 0.7 else 0.25))
