"""Where an imported file's points lie in their curve, after Apply Transform, Set Origin and Edit Mode.

Each point carries its row as its soft-body weight, which Blender keeps through all of those, so the points
themselves show how they were moved. A flat or straight track cannot show all of that, such as a scale across
it. So the object's transform is noted at each update too, and is known exactly once it has been applied.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...core.arrays import Floats, Ints, norm, transform
from ...core.tracks.registration import fitted
from ...engine.recipe import Recipe
from . import curves
from .draping import with_points_draped
from .import_settings import ImportPath

_TAG, _FIRST_TAG, _TAGS_IN_ONE = "weight_softbody", 2.0, 2**16
"""Tags are exact in 32 bits, within the weight's range, and unlike the weight of a new point."""


def row_tags(rows: Ints) -> dict[str, Floats]:
    """The field that says which row each of a curve's points is."""
    return {_TAG: _FIRST_TAG + rows / _TAGS_IN_ONE}


@dataclass(frozen=True)
class Placement:
    matrix: Floats = field(default_factory=lambda: np.eye(4))
    """From the file's space into the curve's."""
    applied: Floats = field(default_factory=lambda: np.eye(3))
    """The part of it that was once the object's transform. Only that scales widths."""
    radius: float = 1.0
    """What Blender has multiplied the radii by, for the scales that were applied."""
    rows: Ints | None = None
    """The row of each of the curve's points, and -1 for one that was added. None if that is not known."""

    @staticmethod
    def of(recipe: Recipe[ImportPath]) -> "Placement":
        kept, points, spline = Placement._kept(recipe), recipe.array("points"), _first_spline(recipe)
        if points is None or spline is None:
            return kept
        change, growth = _applied_since_noted(recipe, _snapshot(recipe)) or (np.eye(4), 1.0)
        before = transform(kept.matrix, with_points_draped(recipe, points.reshape(-1, 3)))
        now = transform(np.linalg.inv(change), curves.read_field(spline, "co")[:, :3])
        rows, move = _rows_and_move(spline, before, now)
        applied, radius = change[:3, :3] @ kept.applied, kept.radius * growth
        # A scale that was applied while the add-on was off shows in the points and the radii alike.
        scale = float(np.linalg.norm(move[:3, :3]) / np.sqrt(3))
        unexplained = float(np.median(curves.read_field(spline, "radius"))) / radius
        if min(abs(scale - 1), abs(unexplained - 1)) > 1e-4 and 0.55 < unexplained / scale < 1.45:
            applied, radius = move[:3, :3] @ applied, radius * unexplained
        return Placement(change @ move @ kept.matrix, applied, radius, rows)

    @staticmethod
    def note_applied_transform(recipe: Recipe[ImportPath]) -> None:
        now, noted = _snapshot(recipe), recipe.array("snapshot")
        if now is None or (noted is not None and np.array_equal(now, noted)):
            return
        if _applied_since_noted(recipe, now):
            Placement.of(recipe).keep(recipe)
        else:
            recipe.keep_array("snapshot", now)

    def keep(self, recipe: Recipe[ImportPath]) -> None:
        recipe.keep_array(
            "placement", np.concatenate([self.matrix.ravel(), self.applied.ravel(), [self.radius]])
        )
        recipe.keep_array("snapshot", _snapshot(recipe))

    @staticmethod
    def _kept(recipe: Recipe[ImportPath]) -> "Placement":
        kept = recipe.array("placement")
        if kept is None:
            return Placement()
        return Placement(kept[:16].reshape(4, 4), kept[16:25].reshape(3, 3), float(kept[25]))


def _first_spline(recipe: Recipe[ImportPath]) -> Any:
    curve: Any = recipe.owner.data
    return curve.splines[0] if recipe.owner.type == "CURVE" and curve.splines else None


def _snapshot(recipe: Recipe[ImportPath]) -> Floats | None:
    """The object's own matrix, then the place and radius of a few points."""
    spline = _first_spline(recipe)
    if spline is None or not (points := curves.points_of(spline)):
        return None
    some = (points[index] for index in np.linspace(0, len(points) - 1, 5).astype(int).tolist())
    return np.append(np.array(recipe.owner.matrix_basis), [(*each.co[:3], each.radius) for each in some])


def _applied_since_noted(recipe: Recipe[ImportPath], now: Floats | None) -> tuple[Floats, float] | None:
    """The matrix that went from the object into its points, and the growth of their radii."""
    noted = recipe.array("snapshot")
    if noted is None or now is None:
        return None
    (old_basis, old), (basis, new) = (np.split(each.reshape(-1, 4), [4]) for each in (noted, now))
    if np.array_equal(old_basis, basis) or np.array_equal(old, new):
        return None
    if not (np.linalg.det(old_basis) and np.linalg.det(basis)):
        return None
    change = np.linalg.solve(basis, old_basis)
    if np.abs(transform(change, old[:, :3]) - new[:, :3]).max() > 1e-5 * np.abs(new[:, :3]).max():
        return None
    return change, float(new[:, 3].sum() / old[:, 3].sum()) if old[:, 3].any() and new[:, 3].any() else 1.0


def _rows_and_move(spline: Any, before: Floats, now: Floats) -> tuple[Ints | None, Floats]:
    tags = np.empty(len(now), np.float32)
    curves.points_of(spline).foreach_get(_TAG, tags)
    exact = (tags.astype(float) - _FIRST_TAG) * _TAGS_IN_ONE
    rows = np.where((exact == exact.round()) & (exact >= 0) & (exact < len(before)), exact, -1).astype(int)
    if len(np.unique(rows[rows >= 0])) > 1:
        return rows, fitted(before[rows[rows >= 0]], now[rows >= 0])[0]
    # Without tags, the points are in the file's order or in the reverse, as far as their places bear out.
    if len(now) not in (len(before), len(before) - 1):
        return None, np.eye(4)
    forwards = np.arange(len(now))
    orders = (forwards, forwards[::-1], np.roll(forwards[::-1], 1))
    fits = [(order, *fitted(before[order], now)) for order in orders]

    def merit(fit: tuple[Ints, Floats, float]) -> tuple[float, float]:
        order, move, share = fit
        return share, np.array_equal(move, np.eye(4)) if share == 1 else -norm(now - before[order]).sum()

    order, move, share = max(fits, key=merit)
    return (order, move) if share == 1 or len(now) == len(before) else (None, np.eye(4))
