"""Repairs the inside of a bend that is tighter than the profile, so that no face turns over.

Each ring has four arms, from the path out to the right, left, top and bottom of the profile. On the
inside of a tight bend the tips of one arm run backwards, and draw a swallowtail:

1. The tail is trimmed off where its two flanks cross, and the arms fan in to that point. The
   extrusion then covers the ground that it should, once.
2. Any arm that still reaches through the next ring, as in a U-turn whose flanks never cross, is shortened.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints, across, cross, divide, dot, lerp, norm, running_sum, unit

_ROOM = 0.95  # How much of the way to the next ring an arm may reach.
_CHAMFER = 0.1  # The fan ends on a short edge, not a point, so that its faces keep an area. Of the arm.
_FLANK = 6  # How far from a fold to look for the crossing, in arms.
_SIGNS = np.array([1.0, -1.0])


@dataclass(frozen=True)
class Repair:
    rings: Ints
    arms: Floats  # For each of them: right, left, up and down, at unit x or y.

    def offsets(self, points: Floats, which: Ints | slice = slice(None)) -> Floats:
        """From the path to the points, which are (repaired rings, points, 2)."""
        shares = np.maximum(points[..., None] * _SIGNS, 0).reshape(*points.shape[:2], 4)
        offsets: Floats = shares @ self.arms[which]
        return offsets

    @property
    def middles(self) -> Ints:
        """One ring for each bend."""
        bends = np.split(self.rings, np.flatnonzero(np.diff(self.rings) > 2) + 1)
        return np.array([bend[len(bend) // 2] for bend in bends])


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
        return np.diff(values, axis=0, append=values[: int(closed)])

    chords = steps_of(centres)
    # How much of a step is lost by a point at unit x, or at unit y.
    lost = divide(-dot(steps_of(axes), chords[:, None]), dot(chords, chords)[:, None])
    tight = np.flatnonzero(np.abs(lost).sum(axis=1) * max(points.max(), -points.min()) > 0.5)
    if not len(tight):
        return None

    points = np.broadcast_to(points, (len(centres), *points.shape[1:]))
    fans = list(_fans(distances, centres, axes, points, closed, tight, lost[tight]))
    while True:
        repair = _shortened(centres, axes, points, tight, fans)
        # A face may span both arms of a ring, and a fan can be too steep for that.
        sound = [fan for fan in fans if _is_sound(fan, repair, centres, axes, points)]
        if len(sound) == len(fans):
            return repair if len(repair.rings) else None
        fans = sound


def _fans(
    distances: Floats, centres: Floats, axes: Floats, points: Floats, closed: bool, steps: Ints, lost: Floats
) -> Iterator[_Fan]:
    reaches = (_reach(points[steps]) + _reach(points[(steps + 1) % len(centres)])) / 2
    for axis, side in itertools.product(range(2), range(2)):
        reach = reaches[:, axis, side]
        folded = lost[:, axis] * _SIGNS[side] * reach > 1
        gap = (reach * norm(axes[steps, axis]))[folded].mean() if folded.any() else 0.0
        for first, last in _runs(steps[folded], distances, gap, closed):
            rows, fold = _surroundings(first, last, distances, _FLANK * gap, closed)
            lengths = _reach(points[rows])[:, axis, side, None]
            normal = unit(axes[rows[fold], 1 - axis].sum(axis=0))
            trimmed = _trim(centres[rows], lengths * axes[rows, axis] * _SIGNS[side], fold, normal)
            if trimmed is not None and lengths.all():
                fan, arms = trimmed
                yield _Fan(rows[fan.start - 1 : fan.stop + 1], axis, side, arms / lengths[fan])


def _shortened(centres: Floats, axes: Floats, points: Floats, tight: Ints, fans: list[_Fan]) -> Repair:
    """The arms with the fans in place, and none of them reaching through a neighbouring ring."""
    steps = np.unique(np.concatenate([tight, *(fan.rings[:-1] for fan in fans)]))
    rows = np.union1d(steps, (steps + 1) % len(centres))
    arms = axes[rows, :, None] * _SIGNS[:, None]  # By ring, axis and side.
    fanned = np.zeros(len(rows), bool)
    for fan in fans:
        inside = np.searchsorted(rows, fan.rings[1:-1])
        arms[inside, fan.axis, fan.side], fanned[inside] = fan.arms, True

    factors = np.ones((len(rows), 2, 2))
    here, ahead = np.searchsorted(rows, [steps, (steps + 1) % len(centres)])
    for own, other, way in ((here, ahead, 1), (ahead, here, -1)):
        chords = centres[rows[other]] - centres[rows[own]]
        allowed = _shortening(chords, arms[own], arms[other], points[rows[own]], way)
        factors[own] = np.minimum(factors[own], allowed)
    changed = fanned | (factors < 1).any(axis=(1, 2))
    return Repair(rows[changed], (arms * factors[..., None])[changed].reshape(-1, 4, 3))


def _is_sound(fan: _Fan, repair: Repair, centres: Floats, axes: Floats, points: Floats) -> bool:
    arms = axes[fan.rings, fan.axis, None] * _SIGNS[:, None]
    found = np.searchsorted(repair.rings, fan.rings).clip(max=len(repair.rings) - 1)
    repaired = repair.rings[found] == fan.rings
    arms[repaired] = repair.arms[found[repaired]].reshape(-1, 2, 2, 3)[:, fan.axis]
    tips = centres[fan.rings, None] + arms * _reach(points[fan.rings])[:, fan.axis, :, None]
    normal = axes[fan.rings[:-1], 1 - fan.axis] * _SIGNS[fan.axis]
    return _all_convex(tips[:, 0], tips[:, 1], normal[:, None])


def _reach(points: Floats) -> Floats:
    """How far each ring's points go, by axis and side."""
    return np.stack([points.max(axis=1), -points.min(axis=1)], axis=-1).clip(0)


def _runs(steps: Ints, distances: Floats, gap: float, closed: bool) -> list[tuple[int, int]]:
    """The first and last ring of each fold. Folds less than `gap` apart are one, across a seam too."""
    if not len(steps):
        return []
    breaks = np.flatnonzero(distances[steps[1:]] - distances[steps[:-1] + 1] > gap)
    runs = [(int(run[0]), int(run[-1]) + 1) for run in np.split(steps, breaks + 1)]
    if closed and len(runs) > 1 and distances[runs[0][0]] + distances[-1] - distances[runs[-1][1]] <= gap:
        runs[0] = (runs.pop()[0] - (len(distances) - 1), runs[0][1])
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


def _trim(centres: Floats, arms: Floats, fold: slice, normal: Floats) -> tuple[slice, Floats] | None:
    """The rings that fan in to the crossing, with their new arms. None if that cannot be done."""
    tips = centres + arms
    first, last = fold.start, fold.stop - 1
    along = unit(across(tips[first] - tips[last], normal))
    inwards = cross(normal, along)
    plane = np.stack([along, inwards * np.sign(dot(inwards, arms[fold].sum(axis=0)))], axis=1)
    a, depth = (tips @ plane).T

    # Each flank, as far from the fold as it runs one way, is a graph of depth over a.
    halts, moves = np.flatnonzero(np.diff(a) <= 0), np.flatnonzero(np.diff(a) > 0)
    first, last = moves[moves < first].max(initial=-1) + 1, moves[moves >= last].min(initial=len(a) - 1)
    arriving = slice(halts[halts < first].max(initial=-1) + 1, first + 1)
    leaving = slice(last, halts[halts >= last].min(initial=len(a) - 1) + 1)
    shared = np.union1d(a[arriving], a[leaving])
    shared = shared[(shared >= max(a[arriving][0], a[last])) & (shared <= min(a[first], a[leaving][-1]))]
    gap = np.interp(shared, a[leaving], depth[leaving]) - np.interp(shared, a[arriving], depth[arriving])
    crossings = np.flatnonzero((gap[:-1] <= 0) & (gap[1:] > 0))
    if not len(crossings):
        return None
    pair = slice(crossings[0], crossings[0] + 2)
    crossing = np.interp(0, gap[pair], shared[pair])

    arc = running_sum(norm(np.diff(tips, axis=0)))
    chamfer = _CHAMFER * norm(arms[first])
    start = max(np.interp(crossing, a[arriving], arc[arriving]) - chamfer, 0.0)
    end = min(np.interp(crossing, a[leaving], arc[leaving]) + chamfer, arc[-1])
    fan = slice(np.searchsorted(arc, start, "right"), np.searchsorted(arc, end, "left"))
    ends = np.stack([np.interp((start, end), arc, column) for column in tips.T], axis=1)
    checked = slice(fan.start - 1, fan.stop + 1)
    travelled = running_sum(norm(np.diff(centres[checked], axis=0)))
    tips[fan] = lerp(ends[0], ends[1], divide(travelled[1:-1], travelled[-1:])[:, None])
    convex = _all_convex(centres[checked], tips[checked], cross(*plane.T))
    return (fan, (tips - centres)[fan]) if convex and fan.stop > fan.start else None


def _all_convex(right: Floats, left: Floats, up: Floats) -> bool:
    """Whether each quad of the strip between two lines turns left at all its corners."""
    quads = np.stack([right[:-1], right[1:], left[1:], left[:-1]], axis=1)
    sides = np.roll(quads, -1, axis=1) - quads
    return bool((dot(cross(sides, np.roll(sides, -1, axis=1)), up) > 0).all())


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
        minor_factor = np.maximum(both, 0.3 / np.maximum(by_minor.max(axis=1), 0.3))
        major_factor = divide(1 - minor_factor[:, None] * by_minor, by_major, 1.0).min(axis=1, initial=1.0)
        for axis, factor in ((minor, minor_factor), (1 - minor, np.maximum(major_factor, both))):
            side = np.array(sides)[axis]
            factors[rows, axis, side] = np.minimum(factors[rows, axis, side], factor)
    return factors
