"""A path as plain data: its cubic segments, and what its waypoints say."""

from dataclasses import dataclass

import numpy as np

from . import tangents as rules
from .arrays import Bools, Floats
from .bezier import as_cubics
from .errors import SplineToolsError

KINDS = {
    "CUBIC": "Cubic: A smooth curve through every waypoint",
    "LINEAR": "Linear: Straight lines from waypoint to waypoint",
    "BEZIER": "Bezier: One Bezier curve that the waypoints control. It touches only the first and the last",
}


@dataclass(frozen=True)
class Spline:
    """Every array but `control` has one row a waypoint."""

    control: Floats
    """b0 to b3 of each segment."""
    closed: bool
    marks: Floats
    """Where each waypoint is, as segment index + Bezier t."""
    up: str = "LEVEL"
    rolls: Floats | None = None
    widths: Floats | None = None
    """To the left and to the right; NaN where a waypoint has none."""
    radii: Floats | None = None
    ups: Floats | None = None
    times: Floats | None = None
    """In seconds; NaN where a waypoint has none."""
    stops: Floats | None = None
    """The seconds spent standing at each, from its time on."""
    rotations: Floats | None = None
    """The waypoints' own 3 x 3 matrices in the world, scale included."""
    smooth: bool = True
    """Whether rolls and widths change smoothly, or straight from one waypoint to the next."""


def segments_through(
    points: Floats,
    kind: str = "CUBIC",
    tangents: str = "SIXTH",
    closed: bool = False,
    corners: Bools | None = None,
    by_hand: tuple[Floats, Floats] | None = None,
    skipped: Bools | None = None,
) -> tuple[Floats, Floats]:
    """The `control` and `marks` of a Spline.

    `by_hand` holds the left and right handles, NaN where they are automatic. Waypoints that are
    `skipped`, by default the repeats, share the mark of their twin. With `skipped`, the points and handles
    may have a first axis of frames, and the results then have it too.
    """
    count = points.shape[-2]
    if kind == "BEZIER":
        control = as_cubics(np.concatenate([points, points[..., :1, :]], axis=-2) if closed else points)
        marks = np.arange(count) / (count - (not closed)) * control.shape[-3]
        return control, np.broadcast_to(marks, points.shape[:-1])
    kept = ~(rules.is_repeat(points, closed) if skipped is None else skipped)
    if kept.sum() < 2:
        raise SplineToolsError("A path needs two points in different places. Move them apart, or add one.")
    rule, knots = "LINEAR" if kind == "LINEAR" else tangents, points[..., kept, :]
    left, right = rules.handles(knots, closed, rule, None if corners is None else corners[kept])
    if by_hand and kind == "CUBIC":
        left, right = (
            np.where(np.isnan(placed[..., kept, :]), automatic, placed[..., kept, :])
            for placed, automatic in zip(by_hand, (left, right), strict=True)
        )
    marks = np.cumsum(kept) - np.ones(points.shape[:-1])
    if closed:  # Repeats of the first point, at the end, lie at the end.
        last = np.flatnonzero(kept)[-1]
        to_first, to_last = (
            np.abs(points[..., last:, :] - points[..., [at], :]).max(axis=-1) for at in (0, last)
        )
        marks[..., last:] += to_first < to_last
    return rules.segments(knots, left, right, closed), marks
