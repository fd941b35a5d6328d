"""Repairs the inside of a bend that is tighter than the profile, so that no face turns over.

Each ring has four arms, from the path out to the right, left, top and bottom of the profile. On the
inside of a tight bend the tips of one arm run backwards, and draw a swallowtail:

1. The shortest straight edge that runs forwards from a tip before the tail to one after it cuts the tail
   off, and the arms between fan in to that edge. The extrusion then covers the ground that it should, once.
2. Any arm that still reaches through the next ring, as in a U-turn whose flanks never cross, is shortened.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints, cross, divide, dot, interval_of, lerp, norm, running_sum, unit

_ROOM = 0.98  # How much of the way to the next ring an arm may reach.
# How far a fan's edge advances for each unit of path, so that its faces keep an area: rather, and at least.
_ADVANCES = (0.08, 0.03)
_FLANK = 4  # How far from a fold to look for the ends of that edge, in arms.
_ENDS = np.linspace(0, 1, 96) ** 2  # Which places on a flank are tried: most near the fold.
_EASE = 0.4  # How much of its length a shortened arm gets back, for each arm's length of path.
_SIGNS = np.array([1.0, -1.0])


@dataclass(frozen=True)
class Repair:
    rings: Ints
    arms: Floats  # For each of them: right, left, up and down, at unit x or y.
    middles: Ints  # One ring for each bend.

    def offsets(self, points: Floats, which: Ints | slice = slice(None)) -> Floats:
        """From the path to the points, which are (repaired rings, points, 2)."""
        shares = np.maximum(points[..., None] * _SIGNS, 0).reshape(*points.shape[:2], 4)
        offsets: Floats = shares @ self.arms[which]
        return offsets


class _Fan(NamedTuple):
    rings: Ints  # With one untouched ring at each end.
    axis: int
    side: int
    arms: Floats  # For the rings between those two.


def repair_folds(
    distances: Floats, centres: Floats, axes: Floats, points: Floats, closed: bool
) -> Repair | None:
    """`axes` is (rings, 2, 3): the directions of x and y. A loop's `distances` end with its length."""

    def steps_of(values: Floats) -> Floats:
        return np.roll(values, -1, axis=0) - values if closed else values[1:] - values[:-1]

    chords = steps_of(centres)
    # How much of a step is lost by a point at unit x, or at unit y.
    lost = divide(-dot(steps_of(axes), chords[:, None]), dot(chords, chords)[:, None])
    tight = np.flatnonzero(np.abs(lost).sum(axis=1) * max(points.max(), -points.min()) > 0.5)
    if not len(tight):
        return None

    reach = np.broadcast_to(_reach(points), (len(centres), 2, 2))
    points = np.broadcast_to(points, (len(centres), *points.shape[1:]))
    fans = list(_fans(distances, centres, axes, reach, closed, lost))
    while True:
        arms, factors, fanned = _shortened(centres, axes, points, tight, fans)
        factors = _eased(factors, distances, reach * norm(axes)[..., None], closed)
        changed = np.flatnonzero(fanned | (factors < 1).any(axis=(1, 2)))
        arms *= factors[..., None]
        # A face may span both arms of a ring, and a fan can be too steep for that.
        sound = [fan for fan in fans if _is_sound(fan, centres, axes, arms, reach)]
        if len(sound) == len(fans):
            break
        fans = sound
    if not len(changed):
        return None
    apart = (np.diff(changed) > 1) & (np.diff(distances[changed]) > reach[changed].max())
    middles = [bend[len(bend) // 2] for bend in np.split(changed, np.flatnonzero(apart) + 1)]
    return Repair(changed, arms[changed].reshape(-1, 4, 3), np.array(middles))


def _fans(
    distances: Floats, centres: Floats, axes: Floats, reach: Floats, closed: bool, lost: Floats
) -> Iterator[_Fan]:
    """A fan may overlap the one before it, and then builds on that."""
    for axis, side in itertools.product(range(2), range(2)):
        lengths = reach[:, axis, side]
        mean = ((lengths + np.roll(lengths, -1)) / 2)[: len(lost)]
        folded = lost[:, axis] * _SIGNS[side] * mean > _ROOM
        if not folded.any():
            continue
        arms = axes[:, axis] * (_SIGNS[side] * lengths[:, None])
        for first, last in _runs(np.flatnonzero(folded), len(centres), closed):
            if not folded[np.arange(first, last)].any():
                continue
            rows, fold = _surroundings(first, last, distances, _FLANK * float(norm(arms[first])), closed)
            normals = unit(axes[rows, 1 - axis]) * (_SIGNS[axis] * _SIGNS[side])
            if lengths[rows].all() and (trimmed := _trim(centres[rows], arms[rows], normals, fold)):
                rings = rows[trimmed[0]]
                arms[rings], folded[rings[:-1]] = trimmed[1], False
                yield _Fan(rings, axis, side, (arms[rings] / lengths[rings, None])[1:-1])


def _shortened(
    centres: Floats, axes: Floats, points: Floats, tight: Ints, fans: list[_Fan]
) -> tuple[Floats, Floats, Bools]:
    """The arms with the fans in place, by ring, axis and side; the factors that keep them from reaching
    through a neighbouring ring; and which rings are in a fan."""
    arms, fanned = axes[:, :, None] * _SIGNS[:, None], np.zeros(len(centres), bool)
    for fan in fans:
        arms[fan.rings[1:-1], fan.axis, fan.side], fanned[fan.rings[1:-1]] = fan.arms, True

    factors = np.ones((len(centres), 2, 2))
    here = np.unique(np.concatenate([tight, *(fan.rings[:-1] for fan in fans)]))
    ahead = (here + 1) % len(centres)
    for own, other, way in ((here, ahead, 1), (ahead, here, -1)):
        allowed = _shortening(centres[other] - centres[own], arms[own], arms[other], points[own], way)
        factors[own] = np.minimum(factors[own], allowed)
    return arms, factors, fanned


def _eased(factors: Floats, distances: Floats, lengths: Floats, closed: bool) -> Floats:
    """Shortens the neighbours of a shortened arm too, so that the edge has no spikes."""
    count, laps = len(factors), 3 if closed else 1
    along = (distances[:count] + np.arange(laps)[:, None] * (distances[-1] - distances[0])).ravel()
    for axis, side in zip(*np.nonzero((factors < 1).any(axis=0)), strict=True):
        column = factors[:, axis, side]
        ramp, lapped = along * _EASE / lengths[column < 1, axis, side].mean(), np.tile(column, laps)
        after = np.minimum.accumulate(lapped - ramp) + ramp
        before = np.minimum.accumulate((lapped + ramp)[::-1])[::-1] - ramp
        eased = np.minimum(after, before).reshape(laps, count)[laps // 2]
        column[:] = np.where(eased < column - 1e-6, eased, column)
    return factors


def _is_sound(fan: _Fan, centres: Floats, axes: Floats, arms: Floats, reach: Floats) -> bool:
    tips = centres[fan.rings, None] + arms[fan.rings, fan.axis] * reach[fan.rings, fan.axis, :, None]
    return _all_convex(tips[:, 0], tips[:, 1], axes[fan.rings, 1 - fan.axis] * _SIGNS[fan.axis])


def _reach(points: Floats) -> Floats:
    """How far each ring's points go, by axis and side."""
    return np.stack([points.max(axis=1), -points.min(axis=1)], axis=-1).clip(0)


def _runs(steps: Ints, count: int, closed: bool) -> list[tuple[int, int]]:
    """The first and last ring of each run of steps. One across a seam starts below 0."""
    runs = [
        (int(run[0]), int(run[-1]) + 1) for run in np.split(steps, np.flatnonzero(np.diff(steps) > 1) + 1)
    ]
    if closed and len(runs) > 1 and runs[0][0] == 0 and runs[-1][1] == count:
        runs[0] = (runs.pop()[0] - count, runs[0][1])
    return runs


def _surroundings(first: int, last: int, distances: Floats, flank: float, closed: bool) -> tuple[Ints, slice]:
    """The rings of a fold and of its flanks, and where the fold lies among them."""
    count = len(distances) - closed

    def rings_up_to(distance: float) -> int:
        laps, rest = divmod(distance, distances[-1]) if closed else (0, distance)
        return int(laps * count + np.searchsorted(distances, rest))

    low = rings_up_to(distances[first % count] - (first < 0) * distances[-1] - flank) - 1
    high = rings_up_to(distances[last] + flank)
    spare = max(count - 1 - (last - first), 0) // 2
    low, high = (
        (max(low, first - spare), min(high, last + spare)) if closed else (max(low, 0), min(high, count - 1))
    )
    return np.arange(low, high + 1) % count, slice(first - low, last - low + 1)


def _trim(centres: Floats, arms: Floats, normals: Floats, fold: slice) -> tuple[slice, Floats] | None:
    """The rings of a fan over the fold and their new arms, with an untouched ring at each end."""
    if fold.start == 0 or fold.stop == len(centres):
        return None
    tips, travelled = centres + arms, running_sum(norm(np.diff(centres, axis=0)))
    size = norm(arms[fold.start])

    def ends(ring: int, way: int) -> tuple[Ints, Floats, Floats]:
        """Places on one flank: the ring whose tip would go there, the place, and forward across that arm."""
        wanted = travelled[ring] + way * _ENDS * _FLANK * size
        inner = interval_of(travelled, wanted, before=way < 0) + (way < 0)
        outwards = divide(wanted - travelled[inner], travelled[inner + way] - travelled[inner])
        places = lerp(tips[inner], tips[inner + way], outwards.clip(0, 0.9)[:, None])
        return inner, places, unit(cross(normals[inner], places - centres[inner]))

    (firsts, starts, arriving), (lasts, stops, leaving) = ends(fold.start, -1), ends(fold.stop - 1, 1)
    edges, spans = stops - starts[:, None], travelled[lasts] - travelled[firsts, None]
    # The arms at the two ends of a fan are those most nearly in line with its edge.
    advance, lengths = np.minimum(dot(edges, arriving[:, None]), dot(edges, leaving)), norm(edges)
    fitting = ((advance > least * spans) & (lengths < size) for least in _ADVANCES)
    for a, b in (pair for fits in fitting for pair in _shortest(lengths, fits)):
        fan = slice(firsts[a] - 1, lasts[b] + 2)
        share = divide(travelled[fan] - travelled[firsts[a]], spans[a, b])
        edge = lerp(starts[a], stops[b], share[:, None])
        edge[[0, -1]] = tips[fan][[0, -1]]
        if _all_convex(edge, centres[fan], normals[fan]):
            return fan, edge - centres[fan]
    return None


def _shortest(lengths: Floats, allowed: Bools) -> Ints:
    """The indices of a few of the allowed entries: the shortest, and then ever longer ones."""
    pairs = np.argwhere(allowed)[np.argsort(lengths[allowed])]
    return pairs[3 ** np.arange(9)[3 ** np.arange(9) <= len(pairs)] - 1]


def _all_convex(right: Floats, left: Floats, up: Floats) -> bool:
    """Whether each quad of the strip between two lines turns left at all its corners."""
    quads = np.stack([right[:-1], right[1:], left[1:], left[:-1]], axis=1)
    sides = np.roll(quads, -1, axis=1) - quads
    return bool((dot(cross(sides, np.roll(sides, -1, axis=1)), up[:-1, None]) > 0).all())


def _shortening(chords: Floats, arms: Floats, other_arms: Floats, points: Floats, way: int) -> Floats:
    """Factors for the arms, by ring, axis and side, that keep the points short of the other ring.

    Shortening an arm does not turn it, so no ring's factors depend on another's.
    """
    factors = np.ones((len(arms), 2, 2))
    for sides in itertools.product(range(2), range(2)):
        quarter, other = arms[:, (0, 1), sides], other_arms[:, (0, 1), sides]
        signs = _SIGNS[list(sides)]
        normal = way * signs.prod() * cross(other[:, 1], other[:, 0])
        # Where the path itself doubles back between two rings, no shortening helps.
        clearance = dot(chords, normal)[:, None]
        approach = divide(dot(quarter, normal[:, None]), _ROOM * clearance) * (
            clearance > 1e-6 * (norm(chords) * norm(normal))[:, None]
        )
        shares = points * signs
        used = np.maximum(shares * approach[:, None], 0) * (shares >= 0).all(axis=2, keepdims=True)
        # An axis that has little part in the fold, such as a road's thickness, keeps its size.
        both = 1 / np.maximum(used.sum(axis=2).max(axis=1), 1)
        minor = used.max(axis=1).argmin(axis=1)
        rows = np.arange(len(arms))
        by_minor, by_major = used[rows, :, minor], used[rows, :, 1 - minor]
        # So does a road's width where it goes over a ridge in a bend, since its underside can give way.
        sizes = np.maximum(shares, 0).max(axis=1)
        share = np.clip(1 - 2 * divide(sizes[rows, 1 - minor], sizes[rows, minor], 1.0), 0.3, 0.95)
        minor_factor = np.maximum(both, share / np.maximum(by_minor.max(axis=1), share))
        major_factor = divide(1 - minor_factor[:, None] * by_minor, by_major, 1.0).min(axis=1, initial=1.0)
        for axis, factor in ((minor, minor_factor), (1 - minor, np.maximum(major_factor, both))):
            side = np.array(sides)[axis]
            factors[rows, axis, side] = np.minimum(factors[rows, axis, side], factor)
    return factors
