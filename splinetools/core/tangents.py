"""Where the automatic handles of a path go.

Each rule is written for arrays and for driver expressions alike, so the curve that Blender draws and
the path that the tools read come from one formula. `toward` is the neighbour on the handle's side.
"""

from typing import Any, TypeVar

import numpy as np

from .arrays import Bools, Floats, Ints, norm
from .expr import Vec

V = TypeVar("V", Floats, Vec)

TANGENT_RULES = {
    "SIXTH": "1/6 Rule: Handles are a sixth of the way between the neighbours. For evenly spaced points",
    "CENTRIPETAL": "Centripetal: Centripetal Catmull-Rom, which does not overshoot on unevenly spaced points",
}
LEAST_GAP = 1e-12
"""Added to distances that are divided by."""


def sixth(point: V, toward: V, away: V) -> V:
    return point + (toward - away) / 6


def centripetal_weights(to_toward: Any, to_away: Any, root_of_product: Any) -> tuple[Any, Any]:
    """How much of the step to `toward`, and of the step from `away`, goes into the handle."""
    divisor = (to_away + root_of_product) * 3 + LEAST_GAP
    return to_away / divisor, to_toward / divisor


def straight(point: V, toward: V, rule: str) -> V:
    """At an open end, at a corner, and all along a linear path."""
    return point + (toward - point) / (6 if rule == "SIXTH" else 3)


def neighbours(count: int, closed: bool) -> tuple[Ints, Ints]:
    """The index before and after each point. An open end is its own neighbour."""
    index = np.arange(count)
    if closed:
        return (index - 1) % count, (index + 1) % count
    return np.maximum(index - 1, 0), np.minimum(index + 1, count - 1)


def is_straight(count: int, closed: bool, rule: str, corners: Bools | None) -> Bools:
    """Which points get `straight` handles. The rule is one of TANGENT_RULES, or LINEAR."""
    before, after = neighbours(count, closed)
    flags: Bools = (before == np.arange(count)) | (after == np.arange(count)) | (rule == "LINEAR")
    return flags if corners is None else flags | corners


def handles(points: Floats, closed: bool, rule: str, corners: Bools | None = None) -> tuple[Floats, Floats]:
    """The left and the right handle of each point. Points are shaped (..., points, 3)."""
    count = points.shape[-2]
    before, after = (points[..., index, :] for index in neighbours(count, closed))
    sharp = is_straight(count, closed, rule, corners)[:, None]

    def handle(toward: Floats, away: Floats) -> Floats:
        if rule == "CENTRIPETAL":
            near, far = norm(toward - points)[..., None], norm(points - away)[..., None]
            onward, inward = centripetal_weights(near, far, np.sqrt(near * far))
            smooth = points + (toward - points) * onward + (points - away) * inward
        else:
            smooth = sixth(points, toward, away)
        chosen: Floats = np.where(sharp, straight(points, toward, rule), smooth)
        return chosen

    return handle(before, after), handle(after, before)


def segments(points: Floats, left: Floats, right: Floats, closed: bool) -> Floats:
    """The control points b0 to b3 of each segment."""
    control = np.stack([points, right, np.roll(left, -1, axis=-2), np.roll(points, -1, axis=-2)], axis=-2)
    return control if closed else control[..., :-1, :, :]


def is_repeat(points: Floats, closed: bool) -> Bools:
    """The points that lie on the one before, and on a closed path the last ones that lie on the first."""
    near = 1e-7 * np.ptp(points, axis=0).max()
    repeats = np.concatenate([[False], norm(np.diff(points, axis=0)) <= near])
    if closed:
        repeats[1:] |= np.logical_and.accumulate((norm(points[1:] - points[0]) <= near)[::-1])[::-1]
    return repeats
