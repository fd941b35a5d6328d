"""Lays a path on the ground. Seen from above it stays exactly as it was."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from .. import bezier
from ..arrays import Bools, Floats, Ints, divide, dot, lerp, norm, running_sum, unit
from ..errors import SplineToolsError, warn
from ..interpolate import Hermite, monotone_slopes
from ..path import CORNER
from ..spline import Spline
from .buckets import ranges
from .grade import graded
from .surface import Floors, Ground

MAX_PIECES = 20_000
"""Beyond the path's own. A longer path follows the ground less closely."""
# In metres.
STEP_UP = 0.3
_TOLERANCE = 0.004
_FINEST = 0.02
_VERTICAL_CURVE = 6.0


@dataclass(frozen=True)
class Drape:
    ground: Ground
    clearance: float = 0.0
    max_grade: float | None = None
    pinned: Bools | None = None
    """The waypoints that keep their own height."""
    metre: float = 1.0
    """In the scene's units."""
    names: Sequence[str] = ()
    """Of the waypoints, for messages."""

    def waypoints(self, spline: Spline) -> Spline:
        """Only its waypoints on the ground, with straight lines between, as for a wire from pole to pole."""
        ends = np.vstack([spline.control[:, 0], spline.control[-1, 3]])
        heights = self.ground.under(ends, STEP_UP * self.metre).height + self.clearance
        keeps = np.isnan(heights)
        if self.pinned is not None:
            keeps[spline.marks[self.pinned].astype(int)] = True
            keeps[-1] |= spline.closed and keeps[0]
        heights = np.where(keeps, ends[:, 2], heights)
        control = spline.control.copy()
        control[..., 2] = heights[:-1, None] + np.diff(heights)[:, None] * np.linspace(0, 1, 4)
        return replace(spline, control=control)

    def __call__(self, spline: Spline) -> Spline:
        plan = spline.control * (1, 1, 0)
        sizes = norm(np.diff(plan, axis=1)).sum(axis=1)
        if not sizes.any():
            raise SplineToolsError(
                "The path goes straight up, so it cannot lie on a ground. Clear its ground."
            )
        least = sizes.sum() / MAX_PIECES
        rough = _cuts(spline, sizes, max(self.ground.size / 256, least))
        floors = self.ground.around(_points(spline, rough), margin=max(self.ground.size / 128, 2 * least))
        step = min(
            floors.resolution / 2,
            sizes.sum() / 32,
            _VERTICAL_CURVE / 3 * self.metre if self.max_grade else np.inf,
        )
        cuts = _cuts(spline, sizes, max(step, least))
        for _ in range(0 if self.max_grade else 8):  # Finer wherever the ground is not smooth.
            probes = np.append(lerp(cuts[:-1, None], cuts[1:, None], np.arange(4) / 4), cuts[-1])
            along, heights = self._profile(spline, probes, floors)
            curve = Hermite(along[::4], heights[::4], self._slopes(spline, cuts, along[::4], heights[::4]))
            miss = np.abs(curve(along) - heights)[:-1].reshape(-1, 4)
            is_rough = (miss.max(axis=1) > _TOLERANCE * self.metre) & (
                np.diff(along[::4]) > _FINEST * self.metre
            )
            if not is_rough.any() or len(cuts) + is_rough.sum() > MAX_PIECES + len(plan):
                break
            cuts = np.union1d(cuts, probes[2::4][is_rough])
        along, heights = self._profile(spline, cuts, floors, warns=True)
        marks = np.searchsorted(cuts, spline.marks)
        if self.max_grade:
            heights = self._graded(along, heights, marks, spline.closed, self.max_grade)
        control = _with_heights(
            _pieces(spline, cuts), along, heights, self._slopes(spline, cuts, along, heights)
        )
        return replace(spline, control=control, marks=marks.astype(float))

    def _profile(
        self, spline: Spline, cuts: Floats, floors: Floors, warns: bool = False
    ) -> tuple[Floats, Floats]:
        """The level distance to each cut, and the height that the path should have there."""
        points = _points(spline, cuts)
        along = running_sum(_level_lengths(_pieces(spline, cuts)))
        heights = floors.along(points, STEP_UP * self.metre).height + self.clearance
        is_known = np.isfinite(heights)
        if warns and not is_known.all():
            _warn_of_gaps(along, is_known)
        if not is_known.any():
            return along, points[:, 2]
        heights = np.interp(
            along, along[is_known], heights[is_known], period=along[-1] if spline.closed else None
        )
        if self.pinned is None or not self.pinned.any():
            return along, heights
        rows, pinned = np.searchsorted(cuts, spline.marks), self.pinned
        if spline.closed:
            rows, pinned = np.append(rows, len(cuts) - 1), np.append(pinned, pinned[0])
        own = np.where(pinned, points[rows, 2], heights[rows])
        line = Hermite.through(along[rows], own, spline.smooth)(along)
        # From pin to pin it is free. From a pin it comes down, or up, until it meets the ground.
        first = np.clip(np.searchsorted(rows, np.arange(len(cuts)), "right") - 1, 0, len(rows) - 2)
        side = (own - heights[rows])[first] + (own - heights[rows])[first + 1]
        is_free = (pinned[first] & pinned[first + 1]) | (
            (pinned[first] | pinned[first + 1]) & (side * (line - heights) > 0)
        )
        return along, np.where(is_free, line, heights)

    def _slopes(self, spline: Spline, cuts: Floats, along: Floats, heights: Floats) -> Floats:
        slopes = monotone_slopes(along, heights)
        if spline.closed:
            around = [np.array([each[-2] - each[-1], 0, each[1] - each[0]]) for each in (along, heights)]
            slopes[[0, -1]] = monotone_slopes(*around)[1]
        if not self.max_grade:  # A sharp corner is level at its very tip, or a road's mitre would be tilted.
            handles = unit(np.diff(spline.control[..., :2], axis=1))
            turns = dot(np.roll(handles[:, 2], 1, axis=0), handles[:, 0]) < CORNER
            turns[0] &= spline.closed
            slopes[np.searchsorted(cuts, np.flatnonzero(np.append(turns, turns[0])))] = 0
        return slopes

    def _graded(self, along: Floats, heights: Floats, marks: Ints, closed: bool, grade: float) -> Floats:
        pins = marks[self.pinned] if self.pinned is not None else np.empty(0, int)
        self._require_reachable(along, heights, pins, closed, grade)
        even = np.linspace(0, along[-1], 2 * len(along))
        rows = np.rint(along[pins] / even[1]).astype(int)
        line = graded(
            np.interp(even, along, heights),
            even[1],
            grade,
            _VERTICAL_CURVE * self.metre,
            rows,
            heights[pins],
            closed,
        )
        if not len(pins):
            return np.asarray(np.interp(along, even, line))
        # The samples are shifted a little, so that each pin's lies just on it.
        shifts = np.interp(along, [0, *along[pins], along[-1]], [0, *(even[rows] - along[pins]), 0])
        return np.asarray(np.interp(along + shifts, even, line))

    def _require_reachable(
        self, along: Floats, heights: Floats, pins: Ints, closed: bool, grade: float
    ) -> None:
        runs, rises = (
            np.diff(along[pins], append=along[pins[:1]] + along[-1]),
            np.diff(heights[pins], append=heights[pins[:1]]),
        )
        for index in np.flatnonzero((np.abs(rises) > grade * runs)[: len(pins) - (not closed)]).tolist():
            assert self.pinned is not None
            first, second = (
                self.names[row] for row in np.flatnonzero(self.pinned)[[index, (index + 1) % len(pins)]]
            )
            raise SplineToolsError(
                f"From {first} to {second}, both pinned, is steeper than the grade of {grade:g}. "
                "Move one of them, unpin it, or raise max_grade."
            )


def _cuts(spline: Spline, sizes: Floats, step: float) -> Floats:
    """Parameters at most about a step apart, with the segments' ends and the waypoints among them."""
    counts = np.maximum(np.ceil(sizes / step), 1).astype(int)
    segments, nth = ranges(counts)
    even = np.append(segments + nth / counts[segments], len(sizes))
    is_clear = (
        np.abs(even - spline.marks[np.searchsorted(spline.marks, even - 1e-6).clip(0, len(spline.marks) - 1)])
        > 1e-6
    )
    return np.union1d(even[is_clear | (even % 1 == 0)], spline.marks)


def _points(spline: Spline, cuts: Floats) -> Floats:
    segments = np.minimum(cuts.astype(int), len(spline.control) - 1)
    return bezier.polynomial(spline.control[segments], cuts - segments)


def _pieces(spline: Spline, cuts: Floats) -> Floats:
    """The same curve, as one cubic from each cut to the next."""
    segments = cuts[:-1].astype(int)
    return bezier.part_of(spline.control[segments], cuts[:-1] - segments, cuts[1:] - segments)


def _level_lengths(pieces: Floats) -> Floats:
    plan = pieces[..., :2]
    return np.asarray((norm(np.diff(plan, axis=1)).sum(axis=1) + norm(plan[:, 3] - plan[:, 0])) / 2)


def _with_heights(pieces: Floats, along: Floats, heights: Floats, slopes: Floats) -> Floats:
    # Each handle rises by its own level length, so the slope is the same on both sides of a join.
    handles = norm(np.diff(pieces[..., :2], axis=1))
    handles *= divide(np.diff(along), handles.sum(axis=1))[:, None]
    start, end = heights[:-1], heights[1:]
    pieces[..., 2] = np.column_stack(
        [start, start + slopes[:-1] * handles[:, 0], end - slopes[1:] * handles[:, 2], end]
    )
    return pieces


def _warn_of_gaps(along: Floats, is_known: Bools) -> None:
    edges = np.flatnonzero(np.diff(~is_known, prepend=False, append=False)).reshape(-1, 2)
    places = [f"from {along[first]:.4g} to {along[beyond - 1]:.4g}" for first, beyond in edges[:3].tolist()]
    warn(
        f"There is no ground under the path {' and '.join(places)} along it"
        f"{', and in other places' * (len(edges) > 3)}. It carries on there without."
    )
