"""Which of the bones above a hand or a foot start at the elbow or knee, and at the shoulder or hip."""

import math
import re
from collections.abc import Iterator
from itertools import islice

import numpy as np
from bpy.types import Bone
from mathutils import Vector

from ...core.arrays import Floats, dot, norm, unit

_IN_LINE, _NEARLY_STRAIGHT, _STRAIGHT = (math.cos(math.radians(degrees)) for degrees in (30, 15, 1))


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


def hinge_and_ball(first: Bone | None, effector: Vector, up: Floats | None) -> list[Bone]:
    """Fewer than two, if there are not so many bones. `up` is the body's, if its skeleton shows it."""
    joints = list(islice(joints_above(first, effector), 8))
    # The limb ends where others branch off: at the chest, the hips, or for a finger the hand.
    count = next((n for n in range(1, len(joints)) if _is_fork(joints[n], joints[n - 1])), len(joints))
    if count < 3:
        return joints[:2]
    links = np.diff([effector[:], *(each.head_local[:] for each in joints[:count])], axis=0)
    top, fork = joints[count - 1], joints[count] if count < len(joints) else None
    is_limb = fork is not None and (_begins_limb(top) or _begins_limb(fork))
    # Both count joints from the effector up. Link n runs from joint n down to the one below.
    hinge, ball = _past_wrist(links, fork is not None) or _past_twists(links, is_limb) or (0, 1)
    if fork and is_limb and up is not None:
        # A leg on its toes has more than two long links, and bends at the top. A shoulder blade is not one.
        highest = count - 1 if _begins_limb(fork) or _is_pelvis(fork, joints[0], up) else count - 2
        while ball < highest and _hangs_long(links[ball + 1], links[ball], up):
            hinge, ball = ball, ball + 1
    return [joints[hinge], joints[ball]]


def _past_wrist(links: Floats, is_branch: bool) -> tuple[int, int] | None:
    """A wrist, a palm or a toe is much shorter than the two links of the limb."""
    lengths, cosines = norm(links), _cosines(links)
    for hinge in range(min(3, len(links) - 2), 0, -1):
        share = 0.5 if is_branch or cosines[:hinge].min() > _IN_LINE else 0.25
        if lengths[:hinge].max() < share * lengths[hinge : hinge + 2].min():
            return hinge, hinge + 1
    return None


def _past_twists(links: Floats, is_limb: bool) -> tuple[int, int] | None:
    """A twist bone splits a straight link in two, below the hinge, above it, or on both sides.

    The hinge shows by being bent. In an arm or a leg it also shows by halving most of the length.
    """
    lengths, cosines = norm(links), _cosines(links)
    straight = _NEARLY_STRAIGHT if is_limb else _STRAIGHT
    for hinge, ball in ((0, 1), (1, 2), (0, 2), (1, 3)):
        if ball >= len(links):
            continue
        lower, upper = lengths[: hinge + 1].sum(), lengths[hinge + 1 : ball + 1].sum()
        twists = np.delete(cosines[:ball], hinge)
        if 0.65 * upper < lower < 1.35 * upper and (twists > straight).all():
            is_bent = cosines[hinge] < min(_STRAIGHT, twists.min(initial=1))
            if lower + upper > 0.65 * lengths.sum() if is_limb else is_bent:
                return hinge, ball
    return None


def _cosines(links: Floats) -> Floats:
    """At each joint, between its link and the one above."""
    ways = unit(links)
    return dot(ways[:-1], ways[1:])


def _hangs_long(link: Floats, below: Floats, up: Floats) -> bool:
    return bool(dot(unit(link), up) > 0.7 and norm(link) > 0.6 * norm(below))


def _is_pelvis(bone: Bone, foot: Bone, up: Floats) -> bool:
    """No limbs branch off the spine before it. A root on the floor, with its controls, is no spine."""
    spine = (each for each in bone.parent_recursive if np.array(each.head_local - foot.head_local) @ up > 0)
    branches = (each for above in spine for each in above.children)
    return not any(each.use_deform and _has_opposite(each) for each in branches)


def _begins_limb(bone: Bone) -> bool:
    """An arm or a leg, and not a finger that is as long as its neighbour."""
    return _has_opposite(bone) and not any(map(_has_opposite, bone.parent_recursive))


def _has_opposite(bone: Bone) -> bool:
    """Whether it has a sibling like its mirror image."""
    if not (bone.parent and (link := _longest_link(bone))):
        return False
    start, slack = bone.parent.head_local, 0.02 * link
    return any(
        abs(_longest_link(other) - link) < slack
        and abs((other.head_local - start).length - (bone.head_local - start).length) < slack
        and (other.children[0].head_local - bone.children[0].head_local).length > slack
        for other in bone.parent.children
    )


def _longest_link(bone: Bone) -> float:
    return max(((each.head_local - bone.head_local).length for each in bone.children), default=0.0)


def _is_fork(bone: Bone, below: Bone) -> bool:
    """Whether another deforming chain leaves it. Twist bones that lie along it are none."""
    line, link = {below, *below.parent_recursive}, np.array(below.head_local - bone.head_local)
    branches = (each for each in bone.children if each.use_deform and each not in line)
    offsets = (np.array(each.head_local - bone.head_local) for branch in branches for each in branch.children)
    return any(norm(each) + norm(link - each) > 1.02 * norm(link) for each in offsets)
