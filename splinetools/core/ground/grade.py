"""A road's heights: never steeper than a grade, smooth, and as close to the ground as that allows."""

import heapq

import numpy as np

from ..arrays import Floats, Ints

_MARGIN = 0.995
"""Of the grade, which leaves room for the curve between the samples."""


def graded(
    ground: Floats, step: float, grade: float, smoothing: float, pins: Ints, pinned: Floats, closed: bool
) -> Floats:
    """Heights for samples `step` apart. Those in the rows of `pins` are `pinned`, which the grade must allow.

    Round a closed path, the last sample is the first again.
    """
    rise, count, targets = grade * step * _MARGIN, len(ground), pinned.astype(float)
    width = min(smoothing / step, (count - 1) / 8)
    if closed:  # The middle one of three laps does not know where the seam is.
        laps = _least_earthwork(np.tile(ground[:-1], 3), rise)
        free = _within_reach(
            laps[count - 1 : 2 * count - 1], rise, np.array([0, count - 1]), laps[[count - 1] * 2]
        )
    else:
        free = _least_earthwork(ground, rise) if not len(pins) else ground
    for _ in range(12 if len(pins) else 1):  # Smoothing rounds a crest off, so a pin on one must aim higher.
        rows, heights = (
            (np.concatenate([pins, pins - count + 1, pins + count - 1]), np.tile(targets, 3))
            if closed
            else (pins, targets)
        )
        line = _within_reach(free, rise, rows, heights)
        line = (
            line
            if closed or not len(pins)
            else _within_reach(_least_earthwork(line, rise), rise, rows, heights)
        )
        line = _smoothed(line, width, closed)
        targets += pinned - line[pins]
        if np.abs(pinned - line[pins]).max(initial=0) < 1e-4 * rise:
            break
    rows, heights = (
        (np.concatenate([pins, pins - count + 1, pins + count - 1]), np.tile(pinned, 3))
        if closed
        else (pins, pinned)
    )
    return _within_reach(line, grade * step, rows, heights)


def _least_earthwork(ground: Floats, rise: float) -> Floats:
    """The line with the least area between it and the ground that changes by at most `rise` a sample.

    The cost of each height is convex and piecewise linear. Two heaps hold its bends on either side of its
    lowest stretch, and each step moves them apart.
    """
    below: list[float] = []
    above: list[float] = []
    best = np.empty((len(ground), 2))
    for row, height in enumerate(ground.tolist()):
        shift = row * rise
        moved_up = -heapq.heappushpop(below, -(height + shift)) - shift
        moved_down = heapq.heappushpop(above, height - shift) + shift
        heapq.heappush(above, moved_up - shift)
        heapq.heappush(below, -(moved_down + shift))
        best[row] = -below[0] - shift, above[0] + shift
    line, height = np.empty(len(ground)), float(best[-1].mean())
    for row, (low, high) in reversed(list(enumerate(best.tolist()))):
        line[row] = height = min(max((low + high) / 2, height - rise), height + rise)
    return line


def _within_reach(line: Floats, rise: float, rows: Ints, heights: Floats) -> Floats:
    """Clamped to what can be reached from each of these heights, in its row."""
    for row, height in zip(rows.tolist(), heights.tolist(), strict=True):
        reach = np.abs(np.arange(len(line)) - row) * rise
        line = np.clip(line, height - reach, height + reach)
    return line


def _smoothed(line: Floats, width: float, closed: bool) -> Floats:
    """A Gaussian blur, which makes nothing steeper. An open line keeps its ends."""
    reach = int(3 * width)
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / max(width, 1e-9)) ** 2)
    around = (
        np.pad(line[:-1], (reach, reach + 1), "wrap")
        if closed
        else np.pad(line, reach, "reflect", reflect_type="odd")
    )
    return np.asarray(np.convolve(around, weights / weights.sum(), "valid"))
