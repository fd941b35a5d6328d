"""How a mesh that was built on a path moves with it, from the very frames that a follower uses.

Each ring is anchored to a place on the path. On any frame, it has a pose there, and its vertices go from
the pose in which they were built to that one. So twists, tapers and widths carry over.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .. import bezier
from ..arrays import Floats, Ints, divide, interval_of, lerp, unit
from ..errors import SplineToolsError
from ..low_rank import LowRank
from ..path import Path
from ..spline import Spline
from .limits import refuse_too_much_motion
from .path_range import PathRange

Pose = Callable[[PathRange, Floats], tuple[Floats, Floats]]
"""Gives a centre, and three axes as columns, for each distance."""

X_AXIS, Y_AXIS, Z_AXIS, ORIGIN, POINT, FORWARD, ANCHOR = range(7)
VECTORS = 7
"""Of a ring on a frame: the columns of its matrix; the curve's point and direction at its anchor; and the
anchor, as the numbers of two control points and the Bezier t between them."""

_TURN_TOLERANCE = 2e-4
_PLACE_TOLERANCE = 2e-5  # Of a segment's length.
END_T = 1e-5
"""A direction is taken this far from a segment's ends, where a handle may have no length."""


@dataclass(frozen=True)
class Anchored:
    """The rings on one spline."""

    span: PathRange
    distances: Floats
    pose: Pose
    turns: bool = True
    """Whether they lean with the path."""
    points: range | None = None
    """The numbers of the spline's control points, if it keeps its segments from frame to frame."""

    @cached_property
    def _anchors(self) -> tuple[Ints, Floats, Floats]:
        """For the rings and then the range's two ends: a segment, a share of it, and the laps before."""
        span, path = self.span, self.span.path
        along = np.append(self.distances, [span.start, span.end])
        arriving = along >= span.end
        on_path = span.snapped(span.on_path(along, arriving), path.knots)
        segment = np.where(arriving, *(interval_of(path.knots, on_path, side) for side in (True, False)))
        if self.points is None:
            share = (path.parameters(on_path) - segment).clip(0, 1)
        else:
            share = divide(on_path - path.knots[segment], np.diff(path.knots)[segment])
        return segment, share, np.round((along - on_path) / path.length)

    @cached_property
    def built(self) -> tuple[Floats, Floats]:
        """The centres as built, and the inverse of the axes."""
        centres, axes = self._posed(self.span.path)[:2]
        return centres, np.linalg.pinv(axes)

    def _posed(self, path: Path) -> tuple[Floats, Floats, Floats]:
        segment, share, laps = self._anchors
        if self.points is None:
            along = _carried(self.span.path, path, segment + share)
        else:
            along = lerp(path.knots[segment], path.knots[segment + 1], share)
        along = self.span.snapped(along, path.knots)
        distances, (start, end) = np.split(along + laps * path.length, [-2])
        is_whole = self.span.length == self.span.path.length
        span = PathRange(path) if is_whole else PathRange(path, start / path.length, end / path.length)
        return *self.pose(span, distances.clip(span.start, span.end)), along[:-2]

    def on(self, spline: Spline) -> Floats:
        """(rings, vectors, 3). The matrices turn about the centres as built."""
        rows = np.zeros((len(self.distances), POINT if self.points is None else VECTORS, 3))
        segment = self._anchors[0][:-2]
        try:
            path = Path(spline)
            centres, axes, along = self._posed(path)
            turns = axes @ self.built[1]
            t = np.zeros(len(rows)) if self.points is None else (path.parameters(along) - segment).clip(0, 1)
        except SplineToolsError:  # It has no length on this frame.
            centres, turns, t = spline.control[0, 0], np.zeros((len(rows), 3, 3)), np.zeros(len(rows))
        rows[:, :ORIGIN], rows[:, ORIGIN] = turns.transpose(0, 2, 1), centres
        if self.points is not None:
            control, inner = spline.control[segment], np.clip(t, END_T, 1 - END_T)
            rows[:, POINT] = bezier.polynomial(control, t)
            rows[:, FORWARD] = unit(bezier.de_casteljau(np.diff(control, axis=1), inner)) * self.turns
            ends = self.points.start + np.array([segment, (segment + 1) % len(self.points)])
            rows[:, ANCHOR] = np.column_stack([*ends, t])
        return rows


def _carried(built: Path, path: Path, parameters: Floats) -> Floats:
    """The distances on `path` of these places on `built`, which is the same path on another frame."""
    growth = len(path.spline.control) / len(built.spline.control)
    before, now = built.spline.marks, path.spline.marks
    if len(before) != len(now) or np.allclose(before * growth, now):
        return path.distances(parameters * growth)
    # A ground gives it other segments on each frame, so only its waypoints stay.
    old, new = (np.concatenate([[0], each.waypoints, [each.length]]) for each in (built, path))
    return np.asarray(np.interp(built.distances(parameters), old, new))


def motion_of(
    anchored: Sequence[Anchored], frames: Iterable[Sequence[Spline]], into_world: Floats
) -> tuple[Floats, Floats]:
    """Weights by frame, and the shapes that they weigh, as (shapes, rings, vectors, 3).

    Each frame has a spline for each of `anchored`. The matrices take the mesh, in its space, to the world.
    """
    table, before = None, None
    for splines in frames:
        if table and before and all(now is then for now, then in zip(splines, before, strict=True)):
            table.repeat()
            continue
        rows = np.concatenate([each.on(spline) for each, spline in zip(anchored, splines, strict=True)])
        if table:
            table.add(rows)
            refuse_too_much_motion(table.size // 3)
        else:
            table = LowRank(
                rows, np.concatenate([_tolerances(each) for each in anchored])[:, : rows.shape[1]]
            )
        before = splines
    assert table
    weights, shapes = table.factors()
    offsets = into_world[:3, 3] - np.concatenate([each.built[0] for each in anchored])
    shapes[:, :, ORIGIN] += np.einsum("srcv,rc->srv", shapes[:, :, :ORIGIN], offsets)
    shapes[:, :, :ORIGIN] = np.einsum("srcv,cd->srdv", shapes[:, :, :ORIGIN], into_world[:3, :3])
    return weights, shapes


def _tolerances(anchored: Anchored) -> Floats:
    path = anchored.span.path
    control = path.spline.control
    tolerances = np.full((len(anchored.distances), VECTORS, 1), _TURN_TOLERANCE)
    # Blender's own rounding is no motion.
    tolerances[:, [ORIGIN, POINT]] = max(
        _PLACE_TOLERANCE * path.length / len(control), 1e-6 * np.abs(control).max()
    )
    return tolerances
