"""A tail, or a long neck, is curled up as far as keeps it out of the ground."""

from collections.abc import Iterator

import numpy as np

from ..arrays import Floats, Ints, X, Y, Z, cross, dot, unit
from ..rotations import about
from .clip import Motion
from .controls import find_turners
from .course import Course
from .gait import Gait, in_world
from .legs import Leg
from .rig import Matrices, Rig, apply
from .signals import envelope

_OVERHANG = 0.4
"""Of a leg's length. What reaches this far past the hips can touch a hill."""
_CLEARANCE = 0.03
_STEEPEST = np.radians(40)
_PASSES = 3
"""A tail that curls comes over other ground, and a rig may curl it otherwise than was reckoned."""


def find_tails(rig: Rig, gait: Gait) -> Iterator[Leg]:
    """The chains that reach furthest back and furthest ahead, from where they leave the legs' trunk."""
    taken = {bone for foot in gait.feet for bone in rig.ancestors(foot.leg.bones[0])}
    hips = {foot.leg.bones[0] for foot in gait.feet}
    bones = [
        bone
        for bone in np.flatnonzero(rig.deforms).tolist()
        if bone not in taken and hips.isdisjoint(rig.ancestors(bone))
    ]
    mean = gait.clip.mean()
    pose = in_world(gait.frame @ rig.place(mean, 1), rig.pose(mean, 1, bones))
    ends = {bone: apply(each, np.outer([0, rig.lengths[bone]], Y)) for bone, each in pose.items()}
    for way, hip in zip((-1, 1), gait.hips, strict=True):
        overhangs = {bone: way * (each[:, 1] - hip) for bone, each in ends.items()}
        beyond = sorted(
            (bone for bone in ends if overhangs[bone].max() > 0), key=lambda n: -overhangs[n].max()
        )
        if not beyond or overhangs[beyond[0]].max() < _OVERHANG * gait.length:
            continue
        chain = [bone for bone in rig.ancestors(beyond[0])[::-1] if bone in beyond]
        if overhangs[beyond[0]].argmax() == 0:  # Rigify's tails point at the body, and hang on their tips.
            chain = sorted((bone for bone in beyond if chain[0] in rig.ancestors(bone)), reverse=True)
            if chain[1:]:
                yield Leg(tuple(chain), len(chain) - 1)
        else:
            yield Leg(tuple(chain), len(chain), Y * rig.lengths[chain[-1]])


def curl(
    rig: Rig,
    gait: Gait,
    tail: Leg,
    motion: Motion,
    places: Floats,
    floors: Floats,
    course: Course,
    distances: Floats,
) -> None:
    """Changes the motion. `floors` are the body's frames: what the clip has under those may stay as deep."""
    skins, to_own = rig.skin_of(tail.bones), np.linalg.inv(places[:, :3, :3])
    turners: dict[int, int] = {}
    for _ in range(_PASSES):
        world = in_world(places, rig.pose(motion, len(places), tail.bones))
        heads, (owners, points) = tail.joints(world), _underside(tail, skins, world)
        allowed = np.maximum(-apply(np.linalg.inv(floors)[:, None], points)[..., 2], 0)
        lowest = course.under(points, distances).height - allowed
        if (lowest - points[..., 2]).max() < 0.005 * gait.length:
            return
        lowest += _CLEARANCE * gait.length
        turners = turners or find_turners(rig, gait.clip, tail)
        joints, pose = np.array(list(turners)), rig.pose(motion, len(places), turners.values())
        ways = unit((heads[:, -1] - heads[:, 0]) * (1, 1, 0), X)
        for joint, bone in turners.items():
            # Each joint takes an even share of the angle that it and those after it still have to make.
            below, later = owners >= joint, joints[joints >= joint]
            arms = dot(points[:, below, None] - heads[:, None, later], ways[:, None, None])
            levers = (np.maximum(arms, 0) * (later <= owners[below, None])).sum(axis=2)
            needed = (lowest - points[..., 2])[:, below] / np.maximum(levers, 0.3 * gait.length)
            angles = envelope(np.clip(needed.max(axis=1), 0, _STEEPEST), max(gait.stride_frames / 2, 4))
            turns, pivots = about(cross(ways, Z), angles), heads[:, joint, None].copy()
            points[:, below] = pivots + apply(turns[:, None], points[:, below] - pivots)
            heads[:, joint:] = pivots + apply(turns[:, None], heads[:, joint:] - pivots)
            rig.turn(motion, bone, pose[bone], to_own @ turns @ places[:, :3, :3])


def _underside(tail: Leg, skins: dict[int, Floats], world: Matrices) -> tuple[Ints, Floats]:
    """Which link carries each of a few points of its skin, and those points on each frame."""
    joints, owners, points = tail.joints(world), [], []
    row = len(joints) // 2
    ways = np.outer([-1, -0.3, 0, 0.3, 1, 9], unit((joints[row, -1] - joints[row, 0]) * (1, 1, 0), X)) - Z
    for link, bone in enumerate(tail.bones[tail.tip is None :]):
        if len(skin := skins[bone]):
            lowest = np.unique((apply(world[bone][row], skin) @ ways.T).argmax(axis=0))
            own = apply(world[bone][:, None], skin[lowest])
        else:
            own = joints[:, link + 1, None]
        points.append(own)
        owners += [link] * own.shape[1]
    return np.array(owners), np.concatenate(points, axis=1)
