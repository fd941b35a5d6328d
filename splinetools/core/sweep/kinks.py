"""Finds where a path doubles back for a moment, within the width of what is built on it.

Drawings have such kinks where a handle points the wrong way, and recorded tracks where they stood still.
"""

import numpy as np

from ..arrays import Floats, across, dot, norm, unit
from .path_range import PathRange

_SEARCHED = 6  # How far to either side, in half widths.
_SAMPLES = 48
_IN_LINE = np.cos(np.radians(35))


def find_kinks(span: PathRange, near: Floats, reach: float) -> Floats:
    """The start and the end of each, as rows. `reach` is how far the profile reaches from the path."""
    found: list[tuple[float, float]] = []
    for middle in np.unique(near).tolist():
        low = max(middle - _SEARCHED * reach, found[-1][1] if found else span.start)
        if low <= middle and (kink := _kink(span, low, min(middle + _SEARCHED * reach, span.end), reach)):
            found.append(kink)
    return np.array(found).reshape(-1, 2)


def _kink(span: PathRange, low: float, high: float, reach: float) -> tuple[float, float] | None:
    stations = span.path.stations
    stations = stations[np.searchsorted(stations, low) : np.searchsorted(stations, high)]
    middles = ((stations[1:] + stations[:-1]) / 2)[:: 1 + len(stations) // (2 * _SAMPLES)]
    rings = span.rings(np.union1d(np.linspace(low, high, _SAMPLES), middles))
    forward = rings.forward
    if (forward @ forward.T).min() > -0.5:
        return None
    chords = rings.position - rings.position[:, None]
    ways = unit(chords)
    in_line = np.minimum(dot(ways, forward[:, None]), dot(ways, forward))
    # The bridge must bend less tightly than the profile reaches.
    fits = (in_line > _IN_LINE) & (norm(chords) > reach * (0.5 + 8 * np.arccos(in_line.clip(-1, 1))))
    backwards = np.cumsum(forward @ forward.T < -0.2, axis=1)
    firsts, lasts = np.nonzero(np.triu(fits & (backwards > np.diag(backwards)[:, None])))
    for row in np.argsort(rings.distance[lasts] - rings.distance[firsts])[:_SAMPLES].tolist():
        first, last = firsts[row], lasts[row]
        way, offsets = ways[first, last], rings.position[first:last] - rings.position[first]
        along = offsets @ way
        is_between = along.min() >= 0 and along.max() <= norm(chords[first, last])
        if is_between and norm(across(offsets, way)).max() < reach:
            return float(rings.distance[first]), float(rings.distance[last])
    return None
