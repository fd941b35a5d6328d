"""A few waypoints for a line that was drawn by hand."""

import numpy as np

from .arrays import Floats, Ints, norm
from .path import Path
from .tangents import is_repeat

_MOST = 200
_SAMPLES = 400


def waypoints_for(stroke: Floats, tolerance: float, tangents: str, closed: bool = False) -> Ints:
    """Rows of the stroke, through which a cubic path passes within the tolerance of all of it."""
    rows = np.flatnonzero(~is_repeat(stroke, closed))
    rows = rows[np.unique(np.linspace(0, len(rows) - 1, _SAMPLES).round().astype(int))]
    points = stroke[rows]
    if len(points) < 3:
        return np.asarray(rows)

    def misses(chosen: Ints) -> Floats:
        path = Path.through(points[chosen], tangents=tangents, closed=closed)
        return norm(path.nearest(points).position - points)

    chosen = np.unique([0, norm(points - points[0]).argmax(), 0 if closed else len(points) - 1])
    while (missed := misses(chosen)).max() > tolerance and len(chosen) < _MOST:
        chosen = np.union1d(chosen, [missed.argmax()])
    # An early choice is often of no use once its neighbours are there.
    for each in chosen[1:-1].tolist():
        fewer = chosen[chosen != each]
        if np.ptp(points[fewer], axis=0).any() and misses(fewer).max() <= tolerance:
            chosen = fewer
    return np.asarray(rows[chosen])
