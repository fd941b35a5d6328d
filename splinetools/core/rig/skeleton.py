"""Which way a character faces, read from the shape of its skeleton at rest and never from names."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, across, cross, dot, norm, unit


class Facing(NamedTuple):
    front: Floats
    up: Floats


class _Limb(NamedTuple):
    joints: Floats  # The heads of its bones, along the longest way down.
    tip: Floats
    depth: int

    @property
    def links(self) -> Floats:
        return norm(np.diff(self.joints, axis=0))


def find_facing(heads: Floats, tails: Floats, parents: Sequence[int]) -> Facing | None:
    """None if there is no pair of legs with feet. Parents come before children; a root's parent is -1."""
    pairs = _mirrored_limbs(heads, tails, parents)
    if not pairs:
        return None
    # Fingers and ears are short, and arms start further from the root than legs do.
    longest = max(limb.links.sum() for limb, _ in pairs)
    long_pairs = [pair for pair in pairs if pair[0].links.sum() > longest / 2]
    one, other = min(long_pairs, key=lambda pair: (pair[0].depth, -pair[0].links.sum()))

    # The hips are level and side by side even where the rest pose is in mid-stride.
    gaps = one.joints - other.joints
    apart = gaps[norm(gaps) > 1e-3 * longest]
    if not len(apart):
        return None
    up = _snapped(unit(one.joints[0] + other.joints[0] - one.joints[-1] - other.joints[-1]), 35)
    ahead = _snapped(unit(cross(apart[0], up)), 3)

    # Imported tails point anywhere, so they count only if the last joints show no foot.
    for feet in (
        [limb.joints[-1] - limb.joints[-2] for limb in (one, other) if len(limb.joints) > 3],
        [limb.tip - limb.joints[-1] for limb in (one, other)],
    ):
        forwards = sum(float(dot(unit(foot), ahead)) for foot in feet) / 2
        if abs(forwards) > 0.3:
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


def _snapped(direction: Floats, degrees: float) -> Floats:
    """The nearest axis, if the direction is within so many degrees of it."""
    index = np.argmax(np.abs(direction))
    if abs(direction[index]) < math.cos(math.radians(degrees)):
        return direction
    axis: Floats = np.eye(3)[index] * np.sign(direction[index])
    return axis
