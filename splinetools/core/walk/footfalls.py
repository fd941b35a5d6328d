"""Where each foot is put down, and how it rolls there from heel to toe without sliding."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints, Y, Z, cross, dot, norm, unit
from ..rotations import about
from .course import Course
from .feet import FootPose, pointing, with_turns
from .gait import Foot, Gait
from .rig import apply
from .signals import cyclic
from .steps import Stances, Steps

_STEEPEST = np.radians(40)
_WOBBLE = np.radians(2)
"""A foot that the clip tips by less than this lies flat."""
GIVE = 0.007
"""Of a leg's reach. A sole gives this much, and a foot that is not planted is at least this far up."""


@dataclass(frozen=True)
class Footfalls:
    """One row a stance."""

    flat: FootPose
    """In the world."""
    axes: Floats
    """About which it rolls."""
    normals: Floats
    shifts: Floats
    """How far ahead it was moved, to find room on a tread."""
    rises: Floats
    """How far it is above the floor that the body goes by."""


def place_footfalls(
    gait: Gait,
    foot: Foot,
    standing: FootPose,
    stances: Stances,
    steps: Steps,
    course: Course,
    distances: Floats,
) -> Footfalls:
    stands = stances.contact < 0
    halfway = course.distance(
        (course.effort(distances[stances.first]) + course.effort(distances[stances.last])) / 2
    )
    along = np.where(stands, distances[stances.stands_on], halfway)
    weights = steps.weights[(stances.first + stances.last) // 2, None]
    spots = foot.spots[stances.contact] * weights + (standing.joints[0] - foot.flat.joints[0]) * (1 - weights)
    joints = np.where(stands[:, None, None], standing.joints, foot.flat.joints + (spots * (1, 1, 0))[:, None])
    turns = np.where(stands[:, None, None, None], standing.turns, foot.flat.turns)

    # Level first, about the point of the floor that is under the middle of the foot.
    bodies, middles = course.bodies(along), joints.mean(axis=1) * (1, 1, 0)
    ahead = unit(bodies[:, :3, 1] * (1, 1, 0))
    headings = np.stack([cross(ahead, Z), ahead, np.broadcast_to(Z, ahead.shape)], axis=-1)
    own = FootPose(joints - middles[:, None], turns)
    prints = apply(headings[:, None], foot.sole.points(own) * (1, 1, 0))
    # Under an upright body, feet go a little uphill, so that the downhill leg need not reach so far.
    grades = np.clip(course.grades(along), -0.3, 0.3)
    uphill = (
        0.45 * foot.hip[2] * grades * (1 - np.where(grades > 0, *gait.pitching)) * weights[:, 0] * ~stands
    )
    centres = apply(bodies, middles) + (ahead + np.outer(grades, Z)) * uphill[:, None]
    # As the heel strikes, the toes swing forward, up to the foot's whole length from the ankle.
    toes = own.joints[:, 0] + pointing(joints) * norm(joints[:, -1] - joints[:, 0])[:, None]
    outlines = np.concatenate([prints, apply(headings, toes)[:, None]], axis=1)
    shifts = _room(course, centres, outlines, ahead, along, gait.length)
    centres = centres + ahead * shifts[:, None]

    normals = unit(course.under(centres[:, None] + prints, along).normal.mean(axis=1))
    tilts = about(unit(cross(Z, normals), Y), np.minimum(np.arccos(np.clip(normals[:, 2], -1, 1)), _STEEPEST))
    soles = centres[:, None] + apply(tilts[:, None], prints)
    rises = (course.under(soles, along).height - soles[..., 2]).max(axis=1)
    centres[:, 2] += rises
    frames = (tilts @ headings)[:, None]
    flat = FootPose(centres[:, None] + apply(frames, own.joints), frames @ turns)
    return Footfalls(flat, apply(frames[:, 0], cross(pointing(joints), Z)), tilts[:, :, 2], shifts, rises)


def _room(
    course: Course, centres: Floats, prints: Floats, ahead: Floats, along: Floats, length: float
) -> Floats:
    """The shift that best gets each sole, with a margin at both ends, onto one plane."""
    reaches = (prints @ ahead[..., None])[..., 0]
    line = np.linspace(reaches.min(axis=1) - 0.05 * length, reaches.max(axis=1) + 0.05 * length, 9, axis=1)

    def gaps(rows: Ints, shifts: Floats) -> Floats:
        offsets = (line[rows, None] + shifts[:, None])[..., None] * ahead[rows, None, None]
        heights, normals = course.under(centres[rows, None, None] + offsets, along[rows])
        normal = np.median(normals, axis=2, keepdims=True)
        heights = heights + (offsets * normal).sum(axis=-1) / np.maximum(normal[..., 2], 0.5)
        return np.asarray(heights.max(axis=2) - heights.mean(axis=2))

    found = np.zeros(len(centres))
    uneven = np.flatnonzero(gaps(np.arange(len(centres)), np.zeros(1))[:, 0] > 0.01 * length)
    if uneven.size:
        tried = np.linspace(-0.36, 0.36, 49) * length
        found[uneven] = tried[(gaps(uneven, tried) + 0.06 * np.abs(tried) + tried**2 / length).argmin(axis=1)]
    return found


def planted(
    foot: Foot, footfalls: Footfalls, stances: Stances, phases: Floats, rolls: Floats, base: FootPose
) -> FootPose:
    """Right on the frames of the stances. `rolls` is how much of the clip's roll it takes on each.

    Each bone keeps the clip's pitch and nothing else, and the lowest joint stays where the flat foot has it.
    """
    latest, is_down = stances.of_frames()
    flat, rows = footfalls.flat.on(latest), np.arange(len(phases))
    pitches = cyclic(foot.pitches, phases) * rolls[:, None]
    pitches -= (
        _WOBBLE
        * np.clip(pitches / _WOBBLE, -1, 1)
        * np.exp(-(np.maximum(np.abs(pitches) / _WOBBLE - 1, 0) ** 2) / 8)
    )
    pitches[:, -1] = np.maximum(pitches[:, -1], 0)  # The last toe would dig in.
    # Between heel and toe it lies flat for a frame, or no joint would be still on the way.
    frames, joints = np.nonzero((pitches[:-1] * pitches[1:] < 0) & (is_down[:-1] & is_down[1:])[:, None])
    pitches[frames + (np.abs(pitches[frames + 1, joints]) < np.abs(pitches[frames, joints])), joints] = 0

    count = pitches.shape[1]
    turns = about(np.repeat(footfalls.axes[latest], count, axis=0), pitches.ravel()).reshape(-1, count, 3, 3)
    pose = with_turns(base, turns @ flat.turns)
    rises = np.cumsum(np.pad(pitches[:, :-1] * norm(np.diff(flat.joints, axis=1)), ((0, 0), (1, 0))), axis=1)
    pivots = rises.argmin(axis=1)
    return pose.moved((flat.joints - pose.joints)[rows, pivots])


def heel_lifts(foot: Foot, footfalls: Footfalls, stances: Stances, pose: FootPose) -> Floats:
    """A foot that lands toes up turns about its ankle, which must be this much higher for the heel's skin."""
    latest, _ = stances.of_frames()
    flat, normals = footfalls.flat.on(latest), footfalls.normals[latest, None]
    own, level = (dot(foot.sole.points(each), normals).min(axis=1) for each in (pose, flat))
    is_toes_up = dot(pose.joints - flat.joints, normals)[:, -1] > GIVE * foot.reach
    return np.asarray(np.where(is_toes_up & (level - own > GIVE * foot.reach), level - own, 0))
