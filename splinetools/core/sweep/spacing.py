"""Where the rings go. Each way gives ascending distances from the range's start to its end."""

import math
from collections.abc import Callable

import numpy as np

from ..arrays import Floats, Ints, divide, dot, interval_of, lerp
from .limits import refuse_too_many
from .mitres import Mitres
from .path_range import SAME_PLACE, PathRange, Rings, nearest_index
from .sections import Section

_PLAIN_CORNER = math.radians(15)  # An evenly spaced ring is moved onto a corner that is sharper.
_MAX_TWIST = 0.1  # Radians from ring to ring: past that, a quad is visibly not flat.
_TOLERANCE = 0.002  # Of the profile's size.
_PROBES = np.array([0.211, 0.5, 0.809])  # Uneven, so that no whole number of waves can hide between them.
_ROUNDS = 12
_MANY_RINGS = 100_000
_BLOCK = 4096  # Stretches that are probed at once, whose arrays then stay in the cache.
_RINGS_A_BEND = 24
_RINGS_FOR_BENDS = 4096  # A long path has fewer in each.
_FEWEST_EVEN, _MAX_EVEN = 64, 2048


def by_count(span: PathRange, mitres: Mitres, count: int) -> Floats:
    distances = span.evenly(count)
    if not len(mitres.at):
        return distances
    # The sharpest corner is written last, and so wins a ring that several are nearest to.
    order = np.argsort(mitres.angles)
    corners = mitres.at[order[mitres.angles[order] > _PLAIN_CORNER]]
    corners = corners[(corners > span.start) & (corners < span.end)]
    if len(distances) > 2:
        distances[1 + nearest_index(distances[1:-1], corners)] = corners
    return distances


def by_spacing(span: PathRange, section: Section, spacing: float) -> Floats:
    """As near to that spacing as fits between the corners."""
    fixed = ascending(span, span.corners)
    pieces = np.maximum(
        np.round(np.diff(fixed) / spacing), math.ceil(3 / (len(fixed) - 1)) if span.closed else 1
    )
    refuse_too_many(pieces.sum() * section.point_count, "Raise spacing, or lower sides.")
    return np.append(_split(fixed[:-1], fixed[1:], pieces.astype(int))[0], span.end)


def by_need(
    span: PathRange, section: Section, mitres: Mitres, tolerance: float | None, marks: Floats
) -> Floats:
    """Splits each stretch until the sides of the profile stray from its chord by less than the tolerance."""
    fixed = ascending(span, span.corners, marks, mitres.guards())
    if span.closed and len(fixed) < 4:
        fixed = ascending(span, fixed, span.evenly(3))
    ease = 1.0 if tolerance else None
    if tolerance is None:
        some = span.rings(span.evenly(16))
        size = (np.ptp(section.box(some), axis=1).max(axis=1) * np.abs(some.scale)).max()
        # A hair-thin wire needs no finer rings than its path does.
        tolerance = max(_TOLERANCE * size, 1e-4 * span.length / (len(span.knots) + 1))

    def sides(distances: Floats, before: bool = False) -> tuple[Rings, Floats]:
        rings = mitres.aligned(span.rings(distances, before), before)
        return rings, _box_corners(rings, section)

    found, count = [fixed], len(fixed)
    starts, ends = fixed[:-1], fixed[1:]
    for _ in range(_ROUNDS):
        refuse_too_many(count * section.point_count, "Raise tolerance, or lower sides.")
        blocks = (slice(first, first + _BLOCK) for first in range(0, len(starts), _BLOCK))
        needed = np.concatenate(
            [_pieces_needed(starts[each], ends[each], span.knots, sides, tolerance) for each in blocks]
        )
        ease = ease or _ease_for(needed)
        needed /= ease
        split = (needed > 1) & (ends - starts > 1e-6 * span.length / len(fixed))
        if not split.any():
            break
        # A stretch may owe its whole need to one bend, so it is split by steps. Two steps down,
        # though, the need is spread evenly enough to tell that a request is far too large.
        if len(found) > 2:
            refuse_too_many(needed.sum() / 2 * section.point_count, "Raise tolerance, or lower sides.")
        pieces = np.ceil(needed[split] / np.ceil(needed[split] / 8)).astype(int)
        starts, ends = _split(starts[split], ends[split], np.maximum(pieces, 2))
        found.append(starts)
        count += len(starts) - len(pieces)
    return np.unique(np.concatenate(found))


def _ease_for(needed: Floats) -> float:
    """How many times longer the stretches of a very long path must be, to keep its rings few."""
    ease, most = 1.0, max(_MANY_RINGS, 1.2 * len(needed))
    while np.ceil(needed / ease).clip(1).sum() > most:
        ease *= 1.1
    return ease


def for_bending(span: PathRange) -> Floats:
    """Enough rings between each two waypoints for whatever bend they may come to make."""
    fixed = ascending(span, span.knots)
    bends = len(fixed) - 1
    pieces = max(min(_RINGS_A_BEND, _RINGS_FOR_BENDS // bends), 4, math.ceil(_FEWEST_EVEN / bends))
    marks = np.append(_split(fixed[:-1], fixed[1:], np.full(len(fixed) - 1, pieces))[0], span.end)
    if span.closed:
        return marks
    # An open end has a short handle, and so bends most tightly.
    return np.union1d(marks, lerp(marks[[0, -1]], marks[[1, -2]], 0.2))


def even_count(span: PathRange, needed: Floats) -> int:
    """How many evenly spaced rings serve the bends about as well as those that they need."""
    return int(
        np.clip(span.length / np.quantile(np.diff(needed), 0.1), _FEWEST_EVEN, max(_MAX_EVEN, len(needed)))
    )


def _pieces_needed(
    starts: Floats,
    ends: Floats,
    knots: Floats,
    sides: Callable[[Floats, bool], tuple[Rings, Floats]],
    tolerance: float,
) -> Floats:
    """A chord's error falls with the square of its length, and its twist in proportion."""
    first, start_sides = sides(starts, False)
    last, end_sides = sides(ends, True)
    knots = knots[slice(*np.searchsorted(knots, (starts[0], ends[-1])))]
    knot_owner = interval_of(np.append(starts, np.inf), knots)
    inside = (knots > starts[knot_owner]) & (knots < ends[knot_owner])
    owner = np.concatenate([np.repeat(np.arange(len(starts)), len(_PROBES)), knot_owner[inside]])
    probes = np.concatenate([(starts[:, None] + np.outer(ends - starts, _PROBES)).ravel(), knots[inside]])
    # The corners are along the middle axis, and the probes along the last, where numpy is fastest.
    chords: Floats = end_sides - start_sides
    chords = divide(chords, np.sqrt((chords**2).sum(axis=0))).take(owner, axis=-1)
    offsets = sides(probes, False)[1] - start_sides.take(owner, axis=-1)
    strayed = np.sqrt(((offsets - (offsets * chords).sum(axis=0) * chords) ** 2).sum(axis=0).max(axis=0))
    regular = len(starts) * len(_PROBES)
    error = strayed[:regular].reshape(len(starts), -1).max(axis=1)
    np.maximum.at(error, owner[regular:], strayed[regular:])
    twist = np.arctan2(
        dot(first.right, last.up) - dot(first.up, last.right),
        dot(first.right, last.right) + dot(first.up, last.up),
    )
    return np.asarray(np.maximum(np.sqrt(error / tolerance), np.abs(twist) / _MAX_TWIST))


def _box_corners(rings: Rings, section: Section) -> Floats:
    """As (3, 4, rings)."""
    box = section.box(rings).T * rings.scale
    x, y = box[0, (0, 1, 1, 0), :], box[1, (0, 0, 1, 1), :]
    return np.asarray(rings.position.T[:, None] + x * rings.right.T[:, None] + y * rings.up.T[:, None])


def _split(starts: Floats, ends: Floats, pieces: Ints) -> tuple[Floats, Floats]:
    """The starts and ends of the equal pieces of each stretch."""
    owner = np.repeat(np.arange(len(pieces)), pieces)
    last = np.cumsum(pieces) - 1
    step = np.arange(len(owner)) - (last + 1 - pieces)[owner]
    new_starts = starts[owner] + step * ((ends - starts) / pieces)[owner]
    new_ends = np.roll(new_starts, -1)
    new_ends[last] = ends
    return new_starts, new_ends


def ascending(span: PathRange, *marks: Floats) -> Floats:
    """The span's ends and the marks. Of two in one place, the one that is named first stays."""
    distances = np.array([span.start, span.end])
    for more in marks:
        more = np.sort(span.snapped(more, distances))
        distances = np.union1d(distances, more[np.diff(more, prepend=-np.inf) > SAME_PLACE * span.length])
    return distances
