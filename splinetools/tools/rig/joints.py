"""Which of the bones above a hand or a foot start at the elbow or knee, and at the shoulder or hip."""

import math
import re
from collections.abc import Iterator
from itertools import islice

import numpy as np
from bpy.types import Bone
from mathutils import Vector

from ...core.arrays import dot, norm, unit

_IN_LINE, _STRAIGHT = math.cos(math.radians(30)), math.cos(math.radians(1))


def joints_above(first: Bone | None, point: Vector) -> Iterator[Bone]:
    """This bone and its ancestors, without named twist bones and mechanisms at the joint below."""
    bone = first
    while bone:
        if not (bone.parent and _is_no_joint(bone, bone.parent, point)):
            yield bone
            point = bone.head_local
        bone = bone.parent


def _is_no_joint(bone: Bone, parent: Bone, below: Vector) -> bool:
    before, after = bone.head_local - parent.head_local, below - bone.head_local
    if not bone.use_deform and after.length <= 1e-5 * max(before.length, bone.length):
        return True
    # Rigify calls the second half of DEF-forearm.L DEF-forearm.L.001.
    is_second_half = bone.name.startswith("DEF-") and bone.name == f"{parent.name}.001"
    is_named = is_second_half or bool(re.search(r"twist|(?<!t)roll", bone.name, re.IGNORECASE))
    return is_named and bool(norm(np.cross(before[:], after[:])) <= 0.02 * (before + after).length_squared)


def hinge_and_ball(first: Bone | None, effector: Vector) -> list[Bone]:
    """Fewer than two, if there are not so many bones."""
    joints = list(islice(joints_above(first, effector), 7))
    # The limb ends where others branch off: at the chest, the hips, or for a finger the hand.
    count = next((n for n in range(1, len(joints)) if _is_fork(joints[n], joints[n - 1])), len(joints))
    if count < 3:
        return joints[:2]
    links = np.diff([effector[:], *(each.head_local[:] for each in joints[:count])], axis=0)
    lengths, ways = norm(links), unit(links)
    cosines = dot(ways[:-1], ways[1:])  # At each joint, between its link and the one above.

    # A wrist, a palm or a toe is much shorter than the two links of the limb.
    for hinge in range(min(2, count - 2), 0, -1):
        share = 0.5 if count < len(joints) or cosines[:hinge].min() > _IN_LINE else 0.25
        if lengths[:hinge].max() < share * lengths[hinge : hinge + 2].min():
            return joints[hinge : hinge + 2]

    # A twist bone splits a straight link in two, on one side of a bent joint or on both.
    hinge = int(cosines[0] > _STRAIGHT > cosines[1])
    ball = hinge + 1
    lower, upper = lengths[:ball].sum(), lengths[ball]
    if ball + 1 < count and cosines[ball] > _STRAIGHT > cosines[hinge] and upper < 0.62 * lower:
        ball += 1
        upper += lengths[ball]
    return [joints[hinge], joints[ball]] if 0.65 < lower / max(upper, 1e-12) < 1.35 else joints[:2]


def _is_fork(bone: Bone, below: Bone) -> bool:
    line = {below, *below.parent_recursive}
    return any(each.use_deform and each.children for each in bone.children if each not in line)
