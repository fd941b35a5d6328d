"""A receiver that stands still reports a position that wanders, which would turn a follower round."""

from dataclasses import replace

import numpy as np

from ..arrays import Bools, Floats, Ints, dot, held_over, norm, unit
from .track import Track

_WINDOW_SECONDS, _PAUSE_SECONDS = 0.5, 8.0
_PAUSED, _SLOW, _STILL = 0.33, 0.15, 0.02
"""Shares of the speed at which the track covers most of its way."""
_GPS_SLOW_METRES_A_SECOND, _GPS_WANDER_METRES = 0.5, 5.0
_KINK_DEGREES, _KINKS_OF_A_PAUSE = 45, 4


def with_steady_stands(track: Track, metres_per_unit: float) -> Track:
    """Where the track is slow and zigzags on the spot, its points all move to their middle."""
    clock = _clock(track.times)
    if clock is None:
        return track
    if track.is_geographic:
        track = replace(track, points=_with_steady_pauses(track.points, clock, metres_per_unit))
    points = track.points * (1, 1, not track.is_geographic)
    chords = np.diff(points, axis=0)
    steps, seconds = norm(chords), np.diff(clock)
    speeds = steps / seconds
    pace = _pace(speeds, seconds)
    slow, widest = _SLOW * pace, min(0.2 * pace, 0.05 * float(norm(np.ptp(points, axis=0))))
    if track.is_geographic:
        slow = min(slow, _GPS_SLOW_METRES_A_SECOND / metres_per_unit)
        widest = _GPS_WANDER_METRES / metres_per_unit
    is_slow = _slow_steps(points, clock, slow)

    directions = held_over(unit(chords), steps > 0, 0.0)
    is_still = np.minimum(speeds[:-1], speeds[1:]) < _STILL * pace
    is_kink = dot(directions[:-1], directions[1:]) < np.cos(np.radians(np.where(is_still, 3, _KINK_DEGREES)))
    sizes = held_over(steps, steps > 0, 0.0)
    wander = np.minimum(sizes[:-1], sizes[1:])
    # A smoothed fix drifts off in steps far smaller than its wander. Such a step belongs to the stand.
    reach = np.where(speeds < min(_STILL * pace, slow / 5), widest, 0.0)

    def belongs(point: int, step: int, kink: int, radius: float) -> bool:
        return bool(is_slow[step] and norm(points[point] - points[kink]) <= max(radius, reach[step]))

    steadied, done = track.points.copy(), -1
    for kink in (np.flatnonzero(is_kink & (is_slow[:-1] | is_slow[1:])) + 1).tolist():
        if kink <= done:
            continue
        radius, first, last = min(widest, 6 * wander[kink - 1]), kink, kink
        while last < len(steps) and belongs(last + 1, last, kink, radius):
            last += 1
            if last < len(steps) and is_kink[last - 1]:
                radius = min(widest, max(radius, 6 * wander[last - 1]))
            if reach[last - 1]:
                radius = min(widest, max(radius, 12 * norm(points[last] - points[kink])))
        while first - 1 > done and belongs(first - 1, first - 1, kink, radius):
            first -= 1
        # A single step of some metres may as well be a manoeuvre.
        if last - first > 1 or (last > first and steps[first] < widest / 5):
            middle = np.median(track.points[first : last + 1], axis=0) if first else track.points[0]
            steadied[first : last + 1], done = middle, last
    return replace(track, points=steadied)


def _with_steady_pauses(points: Floats, clock: Floats, metres_per_unit: float) -> Floats:
    """A GPS fix may wander as fast as a walker goes, so a pause shows only over some seconds."""
    plan, widest = points[:, :2], _GPS_WANDER_METRES / metres_per_unit
    # By places on the way too, since a walk there and back is no pause.
    *on_the_way, ends = (_ends(clock, _PAUSE_SECONDS * share) for share in (0.3, 0.7, 1))
    spreads = norm(plan[np.stack([*on_the_way, ends])] - plan[:-1]).max(axis=0)
    speeds = spreads / (clock[ends] - clock[:-1])
    pace = _pace(speeds, np.diff(clock) * (spreads > widest))  # A long pause covers much way by wandering.
    slow = min(_PAUSED * pace, _GPS_SLOW_METRES_A_SECOND / metres_per_unit)
    is_paused = _within(ends, speeds < slow)

    chords = np.diff(plan, axis=0)
    directions = held_over(unit(chords), norm(chords) > 0, 0.0)
    is_kink = dot(directions[:-1], directions[1:]) < np.cos(np.radians(_KINK_DEGREES))
    steadied = points.copy()
    for first, last in np.flatnonzero(np.diff(is_paused, prepend=False, append=False)).reshape(-1, 2):
        middle = np.median(points[first : last + 1], axis=0)
        gaps = norm(plan[first : last + 1] - middle[:2])
        # The windows take in the last steps there and the first away, which are not a part of it.
        first, last = first + np.flatnonzero(gaps <= 3.5 * np.median(gaps))[[0, -1]]
        is_on_the_spot = norm(plan[first : last + 1] - middle[:2]).max() <= widest
        if is_on_the_spot and is_kink[first:last][:-1].sum() >= _KINKS_OF_A_PAUSE:
            steadied[first : last + 1] = middle if first else points[0]
    return steadied


def _pace(speeds: Floats, seconds: Floats) -> float:
    by_speed = np.argsort(speeds)
    covered = np.cumsum((speeds * seconds)[by_speed])
    return float(speeds[by_speed[np.searchsorted(covered, 0.75 * covered[-1])]])


def _clock(times: Floats | None) -> Floats | None:
    """A time for every point, each later than the last: where there is none, the rows tick evenly."""
    if times is None:
        return None
    ticks = np.flatnonzero(~np.isnan(times))
    ticks = ticks[np.diff(times[ticks], prepend=-np.inf) > 0]
    if len(ticks) < 3:
        return None
    rows, known = np.arange(len(times)), times[ticks] - times[ticks[0]]
    outside = rows - np.clip(rows, ticks[0], ticks[-1])
    clock: Floats = np.interp(rows, ticks, known) + outside * np.median(np.diff(known) / np.diff(ticks))
    return clock if np.diff(clock).min() > 1e-9 else None


def _slow_steps(points: Floats, clock: Floats, speed: float) -> Bools:
    """Those in a window of time that gets nowhere. A fast receiver's single steps may be quick."""
    ends = _ends(clock, _WINDOW_SECONDS)
    is_slow: Bools = norm(np.diff(points, axis=0)) < speed * np.diff(clock)
    gets_nowhere = norm(points[ends] - points[:-1]) < speed * (clock[ends] - clock[:-1])
    return is_slow | _within(ends, gets_nowhere)


def _ends(clock: Floats, seconds: float) -> Ints:
    """For each step, the point that ends a window which starts with it."""
    return np.clip(np.searchsorted(clock, clock[:-1] + seconds), np.arange(1, len(clock)), len(clock) - 1)


def _within(ends: Ints, is_chosen: Bools) -> Bools:
    """The steps that lie in any of the chosen windows."""
    return np.asarray(np.maximum.accumulate(np.where(is_chosen, ends, 0)) > np.arange(len(ends)))
