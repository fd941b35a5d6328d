"""Fewer points, to a tolerance: Douglas and Peucker's method, on all open spans at once."""

import numpy as np

from ..arrays import Bools, Floats, Ints, divide, dot, norm
from .track import Track, filled_in

_FREE_ROUNDS = 24
"""After these, spans are cut near their middle, so that no shape can take quadratic time."""


def simplified(track: Track, tolerance: float, closed: bool) -> Track:
    """No point, edge of a road, or place at a given time is further than the tolerance from what remains."""
    count = len(track.points)
    kept = np.zeros(count, bool) if track.stops is None else track.stops > 0
    kept[[0, -1]] = True
    if closed:
        kept[norm(track.points - track.points[0]).argmax()] = True
    extras, clock = _extras(track), _moving_time(track)
    undecided, rounds = np.flatnonzero(~kept), 0
    while len(undecided):
        ends = np.flatnonzero(kept)
        span = np.searchsorted(ends, undecided)
        first, last = ends[span - 1], ends[span]
        errors = _errors(track.points, extras, clock, first, undecided, last)
        is_start = np.diff(span, prepend=-1) > 0
        starts, group = np.flatnonzero(is_start), np.cumsum(is_start) - 1
        is_open = (np.maximum.reduceat(errors, starts) > tolerance)[group]
        if rounds >= _FREE_ROUNDS:
            errors = np.where(np.abs(2 * undecided - first - last) <= (last - first + 1) / 2, errors, -1.0)
        worst = np.flatnonzero(is_open & (errors == np.maximum.reduceat(errors, starts)[group]))
        kept[undecided[worst[np.diff(group[worst], prepend=-1) > 0]]] = True
        undecided, rounds = undecided[is_open & ~kept[undecided]], rounds + 1
    return track.only(_without_repeats(track.points, kept))


def _extras(track: Track) -> Floats:
    """Widths, rolls and ups, as the distances by which they move the edges."""
    columns = [] if track.widths is None else [filled_in(side, track.points) for side in track.widths.T]
    reach = max([1.0, *(side.max() for side in columns)])
    if track.rolls is not None:
        columns.append(track.rolls * reach)
    if track.ups is not None:
        columns += list(track.ups.T * reach)
    return np.column_stack(columns or [np.zeros(len(track.points))])


def _moving_time(track: Track) -> Floats | None:
    if track.times is None:
        return None
    stood = 0.0 if track.stops is None else np.cumsum(track.stops) - track.stops
    return filled_in(track.times - stood, track.points)


def _errors(
    points: Floats, extras: Floats, clock: Floats | None, first: Ints, at: Ints, last: Ints
) -> Floats:
    chord, offset = points[last] - points[first], points[at] - points[first]
    t = np.clip(divide(dot(offset, chord), dot(chord, chord)), 0, 1)
    changes = extras[at] - extras[first] - t[:, None] * (extras[last] - extras[first])
    if clock is not None:
        t = divide(clock[at] - clock[first], clock[last] - clock[first], t)
    errors: Floats = np.maximum(norm(offset - t[:, None] * chord), np.abs(changes).max(axis=1))
    return errors


def _without_repeats(points: Floats, kept: Bools) -> Bools:
    """A small loop between two visits to one place keeps a point, or the two would become neighbours."""
    ends = np.flatnonzero(kept)
    same = (points[ends[:-1]] == points[ends[1:]]).all(axis=1)
    kept[ends[:-1][same] + 1] = True
    return kept
