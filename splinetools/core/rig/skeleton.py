"""Which way a character faces, read from the shape of its skeleton at rest and never from names."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Y, Z, across, cross, dot, norm, unit


class Facing(NamedTuple):
    front: Floats
    up: Floats


BLENDERS_FRONT = Facing(-Y, Z)


class _Limb(NamedTuple):
    joints: Floats  # The heads of its bones, along the longest way down.
    tip: Floats
    depth: int

    @property
    def links(self) -> Floats:
        return norm(np.diff(self.joints, axis=0))

    @property
    def doubles_back(self) -> bool:
        """Controls that roll a foot go to and fro, as no limb does."""
        ways = unit(np.diff(self.joints, axis=0))
        return bool((dot(ways[:-1], ways[1:]) < -0.95).any())


def find_facing(heads: Floats, tails: Floats, parents: Sequence[int]) -> Facing | None:
    """None if no pair of legs or fins shows it. Parents come before children; a root's parent is -1."""
    pairs = [pair for pair in _mirrored_limbs(heads, tails, parents) if not pair[0].doubles_back]
    # Fingers and ears are short, and arms start further from the root than legs do.
    longest = max((limb.links.sum() for limb, _ in pairs), default=0.0)
    long_pairs = [pair for pair in pairs if pair[0].links.sum() > longest / 3]
    long_pairs.sort(key=lambda pair: (pair[0].links.sum() < longest / 2, pair[0].depth, -pair[0].links.sum()))
    return next(filter(None, (_facing_on(*pair, heads) for pair in long_pairs)), None)


def _facing_on(one: _Limb, other: _Limb, heads: Floats) -> Facing | None:
    """That of a body that these limbs carry."""
    # The hips are level and side by side even where the rest pose is in mid-stride.
    size, gaps = one.links.sum(), one.joints - other.joints
    apart = gaps[norm(gaps) > 1e-3 * size]
    hips, feet = (one.joints[0] + other.joints[0]) / 2, (one.joints[-1] + other.joints[-1]) / 2
    if not len(apart) or norm(hips - feet) < 0.2 * size:
        return None
    up = snapped(unit(hips - feet), 35)
    if dot(heads.mean(axis=0) - feet, up) < 0.2 * norm(hips - feet):  # Ears, horns or raised wings.
        return None
    ahead = snapped(unit(cross(apart[0], up)), 3)

    # Imported tails point anywhere, so they count only if the last joints show no foot.
    toes = [limb.joints[-1] - limb.joints[-2] for limb in (one, other) if len(limb.joints) > 3]
    signs = [
        unit(np.array(each)).mean(axis=0)
        for each in (toes, [e.tip - e.joints[-1] for e in (one, other)])
        if each
    ]
    along = heads @ ahead
    if norm(gaps[-1]) > norm(gaps[0]) + norm(hips - feet) and np.ptp(along) > 2 * np.ptp(heads @ up):
        # A long body on fins or sprawling legs has them nearer to its nose than to its tail's tip.
        signs.insert(0, ahead * np.sign(2 * dot(hips, ahead) - along.min() - along.max()))
    for sign in signs:
        if abs(forwards := float(dot(sign, ahead))) > 0.3:
            front = math.copysign(1, forwards) * ahead
            return Facing(front, unit(across(up, front)))
    return None


def _mirrored_limbs(heads: Floats, tails: Floats, parents: Sequence[int]) -> list[tuple[_Limb, _Limb]]:
    """The pairs of chains, of three bones or more, that leave one parent and have links of like lengths."""
    children: dict[int, list[int]] = {}
    depths = {-1: 0}
    for bone, parent in enumerate(parents):
        children.setdefault(parent, []).append(bone)
        depths[bone] = depths[parent] + 1

    reach = np.zeros(len(parents))
    next_down: dict[int, int] = {}
    for bone in reversed(range(len(parents))):
        if ways := {c: reach[c] + norm(heads[c] - heads[bone]) for c in children.get(bone, ())}:
            next_down[bone] = max(ways, key=ways.__getitem__)
            reach[bone] = ways[next_down[bone]]

    def limb(bone: int) -> _Limb:
        chain = [bone]
        while chain[-1] in next_down:
            chain.append(next_down[chain[-1]])
        return _Limb(heads[chain], tails[chain[-1]], depths[bone])

    def alike(one: _Limb, other: _Limb) -> bool:
        if len(one.joints) != len(other.joints) or len(one.joints) < 3:
            return False
        return bool(np.abs(one.links - other.links).sum() < 0.1 * one.links.sum())

    pairs = []
    for siblings in children.values():
        if len(siblings) > 1:
            # Strands of hair can give one bone hundreds of children.
            limbs = map(limb, sorted(siblings, key=lambda bone: -reach[bone])[:8])
            pairs += [pair for pair in itertools.combinations(limbs, 2) if alike(*pair)]
    return pairs


def snapped(direction: Floats, degrees: float) -> Floats:
    """The nearest axis, if the direction is within so many degrees of it."""
    index = np.argmax(np.abs(direction))
    if abs(direction[index]) < math.cos(math.radians(degrees)):
        return direction
    axis: Floats = np.eye(3)[index] * np.sign(direction[index])
    return axis
