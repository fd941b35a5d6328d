"""Values that waypoints hold, such as a rotation or a lens, as a follower passes from one to the next.

They run smoothly in time, and not by distance: two marks that are a step apart may be seconds apart.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints, divide, dot, interval_of, lerp
from ..interpolate import Hermite
from ..path import Path
from ..rotations import matrices_of, quaternions_of, slerp
from . import aiming
from .timetable import stops_of

Align = Callable[[Floats], Floats]
"""Gives each of a series, along the second axis, in the form that is nearest to the one before."""

_ON_MARK = 3e-7  # Of the way travelled: what the 32 bits of a timing curve can tell apart.
_NEAR_LOCK = np.radians(70)


def stations_of(path: Path) -> Floats:
    """The waypoints' distances. Those in one place are drawn apart, for a follower that does not stop."""
    stops = stops_of(path)
    if (twins := np.diff(stops) <= 0).any():
        ends = [(0, 0)] * (stops.ndim - 1)
        around, twins = np.pad(stops, [*ends, (1, 1)], "edge"), np.pad(twins, [*ends, (1, 1)])
        apart = (around[..., :-2] + 2 * stops + around[..., 2:]) / 4
        stops = np.where(twins[..., :-1] | twins[..., 1:], apart, stops)
        stops[..., [0, -1]] = around[..., [0, -1]]
    return stops


def mark_numbers(path: Path, distances: Floats, travelled: float) -> Floats:
    """2.5 is half way from the third waypoint to the fourth. They count on over a closed path's laps."""
    stations = stations_of(path)
    laps = np.floor(distances / path.length) * path.closed
    within = distances - laps * path.length
    numbers = Hermite(stations, np.indices(stations.shape, float)[-1], None)(within)
    nearest = np.rint(numbers)
    gaps = np.take_along_axis(np.atleast_2d(stations), nearest.astype(int)[:, None], 1)[:, 0] - within
    is_on = np.abs(gaps) <= _ON_MARK * np.maximum(travelled, path.length)
    return np.asarray(np.where(is_on, nearest, numbers) + laps * len(path.spline.marks))


@dataclass(frozen=True)
class Passage:
    """A follower's way past the waypoints. Tables are shaped (frames or 1, waypoints, ...)."""

    numbers: Floats
    """`mark_numbers` on each frame."""
    path: Path
    jumps: Ints
    """The rows that do not carry on from the one before."""
    loops: bool = False

    def values(self, table: Floats, align: Align = np.asarray) -> Floats:
        """Through each waypoint's, and never beyond those on either side."""
        rows = np.arange(len(self.numbers))
        if not self.path.spline.smooth:
            return _looked_up(table, rows, self.numbers, align)
        return np.concatenate([self._smoothly(table, run, align) for run in np.split(rows, self.jumps)])

    def rotations(self, table: Floats) -> Floats:
        """Of right, forward and up. Pan, tilt and roll each run by themselves, so level stays level."""
        if not self.path.spline.smooth:
            first, second, share = _neighbours(table, np.arange(len(self.numbers)), self.numbers)
            return slerp(first, second, share)
        flat = table.reshape(-1, 3, 3)
        for split, join in aiming.ANGLES:
            if np.abs((angles := split(flat))[:, 1]).max() < _NEAR_LOCK:
                return join(self.values(angles.reshape(*table.shape[:2], 3), _unwrapped))
        return matrices_of(self.values(quaternions_of(flat).reshape(*table.shape[:2], 4), _same_side))

    def _smoothly(self, table: Floats, rows: Ints, align: Align) -> Floats:
        numbers, times = self.numbers[rows], np.arange(len(rows), dtype=float)
        if len(rows) < 2:
            return _looked_up(table, rows, numbers, align)
        if self.loops:
            lap = numbers[-1] - numbers[0]
            numbers = np.concatenate([numbers[:-1] - lap, numbers, numbers[1:] + lap])
            times += len(rows) - 1
        moments, marks = self._knots(numbers)
        step = interval_of(moments, times)
        near = np.clip(step[:, None] + np.arange(-1, 3), 0, len(moments) - 1)
        values = align(np.stack([_looked_up(table, rows, marks[each], align) for each in near.T], axis=1))
        gaps = np.diff(moments[near])[..., None]
        before, rate, after = divide(np.diff(values, axis=1), gaps).swapaxes(0, 1)
        leaving, arriving = _passing(before, rate), _passing(rate, after)
        # At either end it turns as briskly as it moves, so an eased move has an eased pan.
        for slopes, end, way in ((leaving, 0, 1), (arriving, len(moments) - 2, -1)):
            usual = divide(np.diff(marks[::way][:2]), np.abs(np.diff(moments[::way][:2])))
            first, second = np.diff(numbers[::way][:3])[[0, -1]]
            slopes[step == end] = rate[step == end] * np.clip(divide(1.5 * first - second / 2, usual), 0, 1)
        gap = gaps[:, 1]
        t = divide((times - moments[step])[:, None], gap, 1.0)
        # Two parabolas, which meet half way. No curve between these slopes has a gentler acceleration.
        middle = 2 * rate - (leaving + arriving) / 2
        early = values[:, 1] + gap * t * (leaving + (middle - leaving) * t)
        late = values[:, 2] - gap * (1 - t) * (arriving + (middle - arriving) * (1 - t))
        return np.asarray(np.where(t < 0.5, early, late))

    def _knots(self, numbers: Floats) -> tuple[Floats, Floats]:
        """The time and the number wherever it passes a waypoint, stops, sets off or turns back."""
        steps = np.diff(numbers)
        ways = np.sign(steps) * (np.abs(steps) > 1e-9)
        is_knot = (np.diff(ways, prepend=np.nan, append=np.nan) != 0) | (numbers % 1 == 0)
        low, high = np.minimum(numbers[:-1], numbers[1:]), np.maximum(numbers[:-1], numbers[1:])
        counts = np.maximum(np.ceil(high) - np.floor(low) - 1, 0).astype(int)
        step = np.repeat(np.arange(len(steps)), counts)
        passed = np.floor(low)[step] + 1 + np.arange(len(step)) - (np.cumsum(counts) - counts)[step]
        start, end, at = (self._distances(each) for each in (numbers[step], numbers[step + 1], passed))
        moments = np.concatenate([np.flatnonzero(is_knot), step + divide(at - start, end - start)])
        order = np.argsort(moments, kind="stable")
        return moments[order].astype(float), np.concatenate([numbers[is_knot], passed])[order]

    def _distances(self, numbers: Floats) -> Floats:
        stations, count = stations_of(self.path), len(self.path.waypoints)
        laps = numbers // count * self.path.closed
        within = np.interp(numbers - laps * count, np.arange(len(stations)), stations)
        return np.asarray(within + laps * self.path.length)


def _passing(before: Floats, after: Floats) -> Floats:
    """The harmonic mean of two rates, and none where they go opposite ways, so that nothing overshoots."""
    return divide(2 * np.maximum(before * after, 0), before + after)


def _neighbours(table: Floats, rows: Ints, numbers: Floats) -> tuple[Floats, Floats, Floats]:
    first, count = np.floor(numbers).astype(int), table.shape[1]
    rows = rows % len(table)
    return table[rows, first % count], table[rows, (first + 1) % count], numbers - first


def _looked_up(table: Floats, rows: Ints, numbers: Floats, align: Align) -> Floats:
    *pair, share = _neighbours(table, rows, numbers)
    first, second = align(np.stack(pair, axis=1)).swapaxes(0, 1)
    return lerp(first, second, share[:, None])


def _unwrapped(angles: Floats) -> Floats:
    return np.unwrap(angles, axis=1)


def _same_side(turns: Floats) -> Floats:
    signs = np.cumprod(np.where(dot(turns[:, 1:], turns[:, :-1]) < 0, -1, 1), axis=1)
    return np.concatenate([turns[:, :1], turns[:, 1:] * signs[..., None]], axis=1)
