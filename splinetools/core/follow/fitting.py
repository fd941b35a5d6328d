"""Bezier keys for sampled motion: slopes that are right between frames, and fewer keys within a tolerance.

`values` has one row a key and one column a channel. A location's channels are treated as one vector.
"""

import numpy as np

from ..arrays import Bools, Floats, interval_of, norm

Slopes = tuple[Floats, Floats]
"""Before and after each key."""


def slopes_of(frames: Floats, values: Floats) -> Slopes:
    """Smooth through a key, but straight up to a corner, a stop or a jump, so that nothing overshoots."""
    if len(frames) < 2:
        return np.zeros_like(values), np.zeros_like(values)
    gaps = np.diff(frames)[:, None]
    secants = np.diff(np.asfortranarray(values), axis=0) / gaps  # Laid out as `rows_of` explains.
    before, after = np.empty((2, *values.T.shape)).swapaxes(1, 2)
    before[0], before[1:], after[:-1], after[-1] = secants[0], secants, secants, secants[-1]
    sizes = norm(secants)
    smooth = norm(np.diff(secants, axis=0)) < 0.5 * np.maximum(sizes[1:], sizes[:-1])
    parabola = (secants[:-1] * gaps[1:] + secants[1:] * gaps[:-1]) / (gaps[1:] + gaps[:-1])
    for side in (before, after):
        np.copyto(side[1:-1], parabola, where=smooth[:, None])
    for end in (0, -1) if len(smooth) else ():
        if smooth[end]:
            before[end] = after[end] = 2 * secants[end] - parabola[end]
    return before, after


def needed_keys(frames: Floats, values: Floats, slopes: Slopes, tolerance: float, pinned: Bools) -> Bools:
    """The keys to keep. Each stretch that misses by more than the tolerance is split where it misses most."""
    kept = pinned.copy()
    kept[[0, -1]] = True
    open_rows = np.flatnonzero(~kept)
    while open_rows.size:
        keys = np.flatnonzero(kept)
        stretch = interval_of(keys.astype(float), open_rows.astype(float))
        first, last = keys[stretch], keys[stretch + 1]
        gap, rise = (frames[last] - frames[first])[:, None], values[last] - values[first]
        t = (frames[open_rows] - frames[first])[:, None] / gap
        leaving, arriving = slopes[1][first] * gap - rise, slopes[0][last] * gap - rise
        fitted = values[first] + t * rise + t * (1 - t) * ((1 - t) * leaving - t * arriving)
        miss = norm(fitted - values[open_rows])
        worst = np.zeros(len(keys))
        np.maximum.at(worst, stretch, miss)
        is_off = worst[stretch] > tolerance
        kept[open_rows[is_off & (miss == worst[stretch])]] = True
        open_rows = open_rows[is_off & ~kept[open_rows]]
    return kept
