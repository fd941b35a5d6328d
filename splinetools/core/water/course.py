"""A boat's course as its wake needs it: at even distances, with the time and the speed of its passing."""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, divide, dot, norm, running_sum, unit

MAX_STRETCHES = 8
_ROWS_A_HULL = 6
_MAX_ROWS = 200_000
_MAX_TURN = math.radians(120)  # In a stretch, which then cannot cross itself.
_JUMP = 8  # A step this many times those on both sides of it is a cut, as from the end of a lap to its start.


class Course(NamedTuple):
    step: float
    row_on_frame: Floats
    place: Floats
    heading: Floats
    curvature: Floats
    """Positive to the left."""
    time: Floats
    """In seconds from the first frame."""
    speed: Floats
    clear: Floats
    """The distance to the nearest end, cut or halt."""


def course_of(places: Floats, frame_rate: float, hull: float) -> Course | None:
    """From X and Y on each frame. None for a boat that stays where it is."""
    steps = norm(np.diff(places, axis=0))
    beside = np.pad(steps, 1)
    is_cut = (steps > _JUMP * np.maximum(beside[:-2], beside[2:])) & (steps > hull)
    steps = np.where(is_cut, 0, steps)
    if steps.sum() < 1e-3 * hull:
        return None
    step = max(min(hull / _ROWS_A_HULL, steps.sum() / 8), steps.sum() / _MAX_ROWS)
    travelled = running_sum(np.where(is_cut, 1e-6 * step, steps))
    along = np.arange(math.ceil(travelled[-1] / step) + 1) * step
    along[0] = 1e-9 * step  # The time at which it sets off, and not one at which it waits.
    along[-1] = min(along[-1], travelled[-1] * (1 - 1e-12))
    frames = np.interp(along, travelled, np.arange(len(places)))
    place = np.stack([np.interp(along, travelled, each) for each in places.T], axis=1)

    chords = np.diff(place, axis=0)
    is_whole = norm(chords) < 1.5 * step
    chords = np.pad(unit(chords) * is_whole[:, None], ((1, 1), (0, 0)))
    # Over half a hull, or the corners between frames would show far out to the side.
    heading = unit(np.stack([_smoothed(each) for each in (chords[:-1] + chords[1:]).T], axis=1))
    angle = np.unwrap(np.arctan2(heading[:, 1], heading[:, 0]))
    speed = _smoothed(steps[np.minimum(frames.astype(int), len(steps) - 1)] * frame_rate)
    # It has no wake where it turns back or waits, which the speed on either side does not show.
    is_steady = np.diff(frames) / frame_rate * np.minimum(speed[:-1], speed[1:]) < 3 * step
    is_sound = np.pad(is_whole & is_steady & (np.abs(np.diff(angle)) < 1), 1)
    is_clear, rows = is_sound[:-1] & is_sound[1:], np.arange(len(along))
    last_break = np.maximum.accumulate(np.where(is_clear, 0, rows))
    next_break = np.minimum.accumulate(np.where(is_clear, rows[-1], rows)[::-1])[::-1]
    clear = np.minimum(rows - last_break, next_break - rows) * step
    curvature = _smoothed(np.gradient(angle) * is_clear) / step
    return Course(step, travelled / step, place, heading, curvature, frames / frame_rate, speed, clear)


def _smoothed(values: Floats) -> Floats:
    window = np.hanning(_ROWS_A_HULL + 3)
    return np.convolve(np.pad(values, len(window) // 2, "edge"), window / window.sum(), "valid")


def stretches_for(course: Course, life: float) -> int:
    """Into how many a wake that lasts this many seconds must be cut, for none to cross itself."""
    turned = np.cumsum(np.abs(course.curvature)) * course.step
    for count in range(1, MAX_STRETCHES):
        if (np.interp(course.time + life / count, course.time, turned) - turned).max() <= _MAX_TURN:
            return count
    return MAX_STRETCHES


def crowding_of(course: Course, seconds: float) -> Floats:
    """To the left and to the right: 1 over the distance at which another part of the course is as near.

    Only parts within this many seconds count.
    """
    rows, found = np.arange(len(course.time)), np.zeros((len(course.time), 2))
    for end in (course.time - seconds, course.time + seconds):
        furthest = np.interp(end, course.time, rows) - rows
        for share in np.linspace(0.15, 1, 18) ** 2:
            other = np.clip(rows + np.rint(furthest * share + np.sign(furthest) * 2).astype(int), 0, rows[-1])
            gap = course.place[other] - course.place
            left = course.heading[:, 0] * gap[:, 1] - course.heading[:, 1] * gap[:, 0]
            found = np.maximum(found, divide(2 * left, dot(gap, gap))[:, None] * (1, -1))
    return np.stack([_smoothed(each) for each in found.T], axis=1)
