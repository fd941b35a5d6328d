"""What a receiver writes when it has no fix, and the fixes and times that it gets wrong.

Distances are metres. The bounds are wide, because to drop a true point is worse than to keep a false one.
"""

from bisect import bisect_left
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from ..arrays import Bools, Floats, Ints, norm
from .track import Source, Track

_LONGEST_SPIKE = 5
"""Distinct positions."""
_NEIGHBOURS = 3
_LEAST_TIMED_LEAP = 50.0
_HOUR = 3600.0
_NO_HEIGHT = (-32768, -9999, -999, 9999, 32767, 65535, 99999, 999999)


def placeholders(written: Floats, points: Floats) -> Bools:
    """Positions such as 0, 0 that lie far from the fixes round them: round ones, and the most frequent."""
    is_suspect: Bools = (written == written.round()).all(axis=1) | (written == 0).any(axis=1)
    values, counts = np.unique(written[:, 0] + 1j * written[:, 1], return_counts=True)
    if counts.max() > 1:
        is_suspect |= written[:, 0] + 1j * written[:, 1] == values[counts.argmax()]
    # In whole metres every row is round. Only the usual stand-ins are suspect then.
    if (~is_suspect).sum() < 2:
        is_suspect = (written[:, 0] == written[:, 1]) & np.isin(written[:, 0], (0, -1, *_NO_HEIGHT))
    others = np.flatnonzero(~is_suspect)
    if len(others) < 2:
        return np.zeros(len(points), bool)
    after = np.searchsorted(others, np.arange(len(points)))
    near = (others.take(after + offset, mode="clip") for offset in range(-_NEIGHBOURS, _NEIGHBOURS))
    gaps: Floats = np.min([norm(points - points[rows]) for rows in near], axis=0)
    step = float(np.median(norm(np.diff(points[others], axis=0))))
    return is_suspect & (gaps > max(100_000.0, 100 * step))


def wild_fixes(points: Floats, times: Floats | None, is_recorded: bool) -> Bools:
    """Leaps that are too fast for the track's own pace, or with no times, too far for its steps."""
    least = 500.0 if is_recorded else 10_000.0
    return _Spikes(least, least_at_end=10 * least).among(points, times if is_recorded else None)


def wild_rows(points: Floats) -> Bools:
    """In a table of x and y, whose ends may lie anywhere."""
    return _Spikes(10_000.0, least_at_end=np.inf).among(points)


def wild_heights(flat: Floats, heights: Floats) -> Bools:
    """Stand-ins such as -9999, and leaps far steeper than any ground."""
    is_stand_in = np.isin(heights, _NO_HEIGHT)
    usual = heights[~is_stand_in & ~np.isnan(heights)]
    wild: Bools = is_stand_in & (np.abs(heights - (np.median(usual) if len(usual) else 0)) > 500)
    known = np.flatnonzero(~wild & ~np.isnan(heights))
    wild[known] = _Spikes(100.0, 100.0, ratio=5, axis=2).among(np.column_stack([flat, heights])[known])
    return wild


@dataclass(frozen=True)
class _Spikes:
    """Short stretches that a track leaps out to and back from, or that it starts or ends with."""

    least: float
    least_at_end: float
    """The shortest leaps that are wild where no time tells."""
    ratio: float = 30
    """Of such a leap to the steps round it."""
    axis: int | None = None
    """If set, only leaps along it count."""

    def among(self, points: Floats, times: Floats | None = None) -> Bools:
        times = np.full(len(points), np.nan) if times is None else times
        wild = np.zeros(len(points), bool)
        rest = np.arange(len(points))
        if not (self._leaps(points) > _LEAST_TIMED_LEAP).any():
            return wild
        # Seen from a spike, the true points beside it are a leap away too. So the surest cases go first.
        for at_ends, size in product((False, True), range(1, _LONGEST_SPIKE + 1)):
            wild[rest] = self._of_size(points[rest], times[rest], size, at_ends)
            rest = np.flatnonzero(~wild)
        return wild

    def _leaps(self, points: Floats) -> Floats:
        chords = np.diff(points, axis=0)
        return norm(chords) if self.axis is None else np.abs(chords[:, self.axis])

    def _of_size(self, points: Floats, times: Floats, size: int, at_ends: bool) -> Bools:
        is_new = np.diff(points, axis=0, prepend=np.inf).any(axis=1)
        firsts = np.flatnonzero(is_new)
        at, count = points[firsts], len(firsts)
        if count <= 2 * size:
            return np.zeros(len(points), bool)
        gaps = times[firsts[1:]] - times[firsts[1:] - 1]
        # Entry i is the step into position i. There is none into the first, or out of the last.
        steps, leaps, seconds = (
            np.pad(each, 1, constant_values=np.nan)
            for each in (norm(np.diff(at, axis=0)), self._leaps(at), np.where(gaps > 0, gaps, np.nan))
        )
        is_leap = leaps > _LEAST_TIMED_LEAP
        first = np.array([0, count - size]) if at_ends else np.flatnonzero(is_leap[:-size] & is_leap[size:])
        beyond = first + size
        across = np.zeros(2) if at_ends else norm(at[first - 1] - at[beyond])
        usual = _around(steps, first, beyond)
        # With no other step to go by, there and back may be the whole trip.
        usual = np.where(np.isnan(usual), np.where(across > 0, 100 * across, np.inf), usual)
        too_far = np.fmax(
            self.least_at_end if at_ends else self.least, self.ratio * (1 + 2 * at_ends) * usual
        )
        too_fast = np.fmax(10 * _around(steps / seconds, first, beyond), 100.0 if at_ends else 15.0)
        is_spike = np.ones(len(first), bool)
        for step in (first, beyond):
            bound = np.where(np.isnan(seconds[step]), too_far, np.fmax(too_fast * seconds[step], 3 * usual))
            is_spike &= ~(leaps[step] <= np.fmax(bound, np.fmax(2 * across, _LEAST_TIMED_LEAP)))
        wild = np.zeros(count, bool)
        wild[first[is_spike, None] + np.arange(size)] = True
        return np.repeat(wild, np.diff(firsts, append=len(points)))


def _around(values: Floats, first: Ints, beyond: Ints) -> Floats:
    """The lower median of the steps just before and after each stretch. NaN if there are none."""
    offsets = np.arange(1, _NEIGHBOURS + 1)
    near = np.sort(values.take(np.hstack([first[:, None] - offsets, beyond[:, None] + offsets]), mode="clip"))
    middle: Floats = near[np.arange(len(near)), np.maximum((~np.isnan(near)).sum(axis=1) - 1, 0) // 2]
    return middle


def with_sound_times(track: Track, source: Source) -> Track:
    """Without the times that are far from all the others, or out of order. Their points stay."""
    if track.times is None or not np.isfinite(track.times).any():
        return replace(track, times=None)
    is_far = _far_times(track.times)
    source.warn_of(is_far, "the time is far from all the others, and was left out")
    times = np.where(is_far, np.nan, track.times)
    is_misplaced = _out_of_order(times)
    source.warn_of(is_misplaced, "the time is out of order, and was left out")
    return replace(track, times=np.where(is_misplaced, np.nan, times))


def _far_times(times: Floats) -> Bools:
    distinct = np.unique(times[np.isfinite(times)])
    offsets = np.abs(distinct - np.median(distinct))
    is_far = offsets > max(12 * _HOUR, 100 * float(np.median(offsets)))
    if is_far.sum() > 3:  # A recording may go on another day, but not in another year.
        is_far &= offsets > 365 * 24 * _HOUR
    return np.isin(times, distinct[is_far]) | np.isinf(times)


def _out_of_order(times: Floats) -> Bools:
    is_back: Bools = times < np.fmax.accumulate(times)
    if not is_back.any():
        return is_back
    known = np.flatnonzero(~np.isnan(times))
    is_new = np.diff(times[known], prepend=-np.inf) != 0
    strays = np.zeros(len(times), bool)
    strays[known] = ~_longest_rise(times[known[is_new]].tolist())[np.cumsum(is_new) - 1]
    # After a clock has started again, the longest rise would hop between its two runs.
    return strays if 2 * strays.sum() <= is_back.sum() + 1 else is_back


def _longest_rise(values: list[float]) -> Bools:
    """The longest increasing subsequence, by patience sorting."""
    tops: list[float] = []
    piles = []
    for value in values:
        piles.append(bisect_left(tops, value))
        tops[piles[-1] : piles[-1] + 1] = [value]
    kept, wanted = np.zeros(len(values), bool), len(tops) - 1
    for index in reversed(range(len(values))):
        if piles[index] == wanted:
            kept[index], wanted = True, wanted - 1
    return kept
