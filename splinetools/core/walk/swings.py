"""A foot in the air: the clip's swing, bent to run between two footfalls and over what is in the way."""

import numpy as np

from ..arrays import Floats, Ints, Z, lerp, norm, smoothstep, unit
from ..rotations import about, axis_and_angle, slerp
from .course import Course
from .feet import FootPose, with_turns
from .footfalls import GIVE
from .gait import Foot
from .rig import apply, inverse
from .steps import Stances

_CLEARANCE = 0.015
"""Of a leg's length, in mid-swing."""


def swung(base: FootPose, planted: FootPose, stances: Stances, bodies: Floats) -> FootPose:
    """What planting changed as the foot lifts fades into what it changes as the foot lands."""
    lifts, lands, done = stances.swings()
    t, is_down, axes = done[:, None], done == 0, bodies[:, :3, :3]

    shifts = apply(inverse(axes), planted.joints[:, 0] - base.joints[:, 0])
    slopes = np.pad(np.diff(shifts, axis=0) * (is_down[1:] & is_down[:-1])[:, None], ((1, 1), (0, 0)))
    carried = slopes[lifts] * t * (1 - t) ** 3 - slopes[lands + 1] * t**3 * (1 - t)
    carried *= np.outer(lands - lifts, (1, 1, 0))
    shifts = lerp(shifts[lifts], shifts[lands], smoothstep(t)) + carried

    own: Floats = inverse(axes)[:, None] @ planted.turns @ inverse(base.turns) @ axes[:, None]
    about_axes, angles = axis_and_angle(own.reshape(-1, 3, 3))
    twists: Floats = (about_axes * angles[:, None]).reshape(len(t), -1, 3)
    twists = lerp(twists[lifts], twists[lands], smoothstep(t)[..., None]).reshape(-1, 3)
    own = about(unit(twists, Z), norm(twists)).reshape(own.shape)
    pose = with_turns(base, axes[:, None] @ own @ inverse(axes)[:, None] @ base.turns)
    return pose.moved(apply(axes, shifts))


def within_reach(foot: Foot, pose: FootPose, hips: Floats, reaches: Floats, stances: Stances) -> FootPose:
    """In the air, the foot comes to the leg: no further than it reaches, nor much nearer than in the clip."""
    legs, done = pose.joints[:, 0] - hips, stances.swings()[2]
    excess = np.maximum(norm(legs) - reaches, 0) * (done > 0)
    cramp = np.maximum(0.9 * foot.tucked - norm(legs), 0) * smoothstep(4 * np.minimum(done, 1 - done))
    return pose.moved(-unit(legs) * excess[:, None] - np.outer(cramp, Z))


def levelled(foot: Foot, pose: FootPose, stances: Stances, bodies: Floats, cramps: Floats) -> FootPose:
    """A leg that would have to fold too far, to lift its hanging toes clear, raises the toes instead."""
    lifts, _, done = stances.swings()
    worst = np.zeros(len(done))
    np.maximum.at(worst, lifts, cramps)
    shares = np.clip(worst[lifts] / (0.15 * foot.reach), 0, 1) * smoothstep(3 * np.minimum(done, 1 - done))
    flat = bodies[:, None, :3, :3] @ foot.flat.turns
    turns = slerp(pose.turns.reshape(-1, 3, 3), flat.reshape(-1, 3, 3), np.repeat(shares, flat.shape[1]))
    return with_turns(pose, turns.reshape(flat.shape))


def timed_for_steps(
    foot: Foot, pose: FootPose, stances: Stances, course: Course, distances: Floats, length: float
) -> FootPose:
    """Before a riser, the foot goes up first and then forward. Coming down, it is the other way round."""
    joints = pose.joints.copy()
    for rows, depths in _depths(foot, pose, stances, course, distances):
        t, ankles = np.linspace(0, 1, len(rows)), pose.joints[rows, 0]
        rise = ankles[-1, 2] - ankles[0, 2]
        blocked = np.clip((min(depths.max(), abs(rise)) - 0.04 * length) / (0.08 * length), 0, 1)
        done = t ** (1 + 0.4 * blocked) if rise > 0 else t + 1.2 * blocked * t * t * (1 - t) * (3 - 2 * t)
        for axis in (0, 1):
            joints[rows, :, axis] += (np.interp(done, t, ankles[:, axis]) - ankles[:, axis])[:, None]
    return FootPose(joints, pose.turns)


def clearances(
    foot: Foot, pose: FootPose, stances: Stances, course: Course, distances: Floats, length: float
) -> Floats:
    """On the frames in the air, the lift that keeps the foot clear of the ground. Under 0, it has room."""
    lifts = np.zeros(len(distances))
    for rows, depths in _depths(foot, pose, stances, course, distances):
        t = np.linspace(0, 1, len(rows))[1:-1]
        # Skin that is in the ground as the foot lifts comes out gently.
        depths = depths[1:-1] - np.outer((1 - t) ** 6, np.maximum(depths[0], 0))
        depths[:, : len(foot.flat.joints)] += GIVE * foot.reach
        lifts[rows[1:-1]] = depths.max(axis=1) + _CLEARANCE * length * np.sin(np.pi * t) ** 2
    return lifts


def _depths(
    foot: Foot, pose: FootPose, stances: Stances, course: Course, distances: Floats
) -> list[tuple[Ints, Floats]]:
    """For each swing its frames, and on each how far under the ground each point of the sole is.

    A joint counts as under it when it is lower than on the flat foot.
    """
    spans = zip(stances.last[:-1].tolist(), stances.first[1:].tolist(), strict=True)
    swings = [np.arange(up, down + 1) for up, down in spans if down > up + 1]
    if not swings:
        return []
    rows = np.concatenate(swings)
    points = foot.sole.points(pose.on(rows))
    # A little wider, since the points are few, and a riser's edge could pass between them.
    wider = points + unit((points - points.mean(axis=1, keepdims=True)) * (1, 1, 0)) * 0.018 * foot.reach
    heights, normals = course.under(np.stack([points, wider], axis=1), distances[rows])
    depths, count = heights.max(axis=1) - points[..., 2], len(foot.flat.joints)
    depths[:, :count] += foot.flat.joints[:, 2] / np.maximum(normals[:, 0, :count, 2], 0.7)
    return list(zip(swings, np.split(depths, np.cumsum(list(map(len, swings)))[:-1]), strict=True))
