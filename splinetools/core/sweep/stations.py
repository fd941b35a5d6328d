"""How far along a path each copy stands."""

import heapq
import math

import numpy as np

from ..arrays import Floats, Ints
from ..ground.buckets import ranges
from .path_range import PathRange
from .placing import Lane, refuse_too_many_copies
from .spacing import ascending


def spread(
    span: PathRange, lane: Lane, spacing: float | None, count: int | None, centred: bool = False
) -> Floats:
    """A count includes both ends. A spacing is kept exactly, but on a loop it gives way, for equal gaps."""
    if spacing is not None:
        gaps = lane.length / spacing
        # A spacing that fits the path must reach its end, though Blender has rounded both.
        fit = max(round(gaps), 1) if span.closed else math.floor(gaps + min(1e-6 * gaps, 1e-3)) + 1
        count, step = min(fit, count or fit), lane.length / fit if span.closed else spacing
    else:
        assert count is not None
        step = lane.length / max(count - (not span.closed), 1)
    refuse_too_many_copies(count, spacing)
    margin = (lane.length - step * (count - 1)) / 2 if centred and not span.closed else 0.0
    return span.snapped(lane.distances(margin + step * np.arange(count)), span.corners)


def at_waypoints(span: PathRange, lane: Lane, spacing: float | None, count: int | None) -> Floats:
    """One on each waypoint and each end. A spacing, or else a count, adds more evenly between."""
    fixed = ascending(span, span.corners, span.waypoints)
    lengths, last = lane.lengths(fixed), not span.closed
    gaps = np.diff(lengths)
    if spacing is not None:
        pieces = np.maximum(np.ceil(gaps / spacing * (1 - 1e-6)), 1)
        refuse_too_many_copies(pieces.sum() + last, spacing)
    else:
        refuse_too_many_copies(count or 0, None)
        pieces = _shared_out(gaps, (count or 0) - last)
    gap, nth = ranges(pieces.astype(int))
    between = lane.distances(lengths[gap] + gaps[gap] * nth / pieces[gap])
    distances = np.append(np.where(nth == 0, fixed[gap], between), fixed[-1:] if last else [])
    return distances[:count] if spacing else distances


def _shared_out(gaps: Floats, total: int) -> Ints:
    """Into how many pieces each gap goes, one at least, so that the longest piece is as short as can be."""
    pieces: Ints = np.maximum(gaps / gaps.sum() * (total - len(gaps)), 1).astype(int)
    longest = sorted(zip((-gaps / pieces).tolist(), range(len(gaps)), strict=True))
    for _ in range(total - pieces.sum()):
        row = longest[0][1]
        pieces[row] += 1
        heapq.heapreplace(longest, (-gaps[row] / pieces[row], row))
    return pieces
