"""`convert_curve`: waypoints for a curve as it now is."""

import numpy as np
from bpy.types import Object

from ...blender import context, objects
from ...blender.sampling import current_matrices
from ...blender.types import curve_of
from ...core.arrays import Floats, Ints, cross, dot, norm, unit
from ...core.errors import SplineToolsError
from ...core.path import Path
from ...core.spline import Spline, segments_through
from ...core.stroke import waypoints_for
from ...engine.commands import command
from ...engine.recipe import Recipe, recipe_of
from ...engine.settings import Settings, Values, owner
from . import curves, drawn, empties
from .editing import Rows, store_rows
from .importing import IMPORT
from .radii import radii_of, usual_radius
from .settings import BuildPath
from .tool import PATH


class ConvertCurve(Settings):
    curve: Object = owner("A curve of one spline, or a path whose points were edited", types=("CURVE",))


@command(ConvertCurve)
def convert_curve(settings: ConvertCurve) -> Object:
    """Give a curve waypoints, and keep its shape. A path whose curve was edited takes those edits over."""
    curve = settings.curve
    recipe, spline = recipe_of(curve, PATH), _spline_of(curve)
    if recipe and not PATH.edited_by_hand(recipe):
        return curve
    shared: Values = {"closed": spline.closed, "corner_radius": 0.0, "sag": 0.0}
    if recipe and recipe.settings.ground:
        rows, kind = _fitted_rows(spline, recipe.settings), "CUBIC"
    else:
        kind = "LINEAR" if _is_straight(spline.control) else "CUBIC"
        rows = _rows_of(
            spline, kind, recipe.settings.tangents if recipe else "SIXTH", usual_radius(radii_of(curve))
        )
    if recipe:
        rows = _on_old_waypoints(rows, recipe.settings)
        store_rows(recipe, rows, 0, kind=kind, **shared)
    else:
        if imported := recipe_of(curve, IMPORT):
            imported.forget()
        up = "LEVEL" if spline.up == "WAYPOINTS" else spline.up
        Recipe.add(curve, PATH, BuildPath([], kind, up=up, **shared).with_rows(rows)).build()
    return curve


def _spline_of(curve: Object) -> Spline:
    data = curve_of(curve)
    if len(data.splines) != 1:
        raise SplineToolsError(
            f'"{curve.name}" has {len(data.splines)} splines, and a path has one. Separate them in Edit Mode.'
        )
    if data.shape_keys or (drawn.has_animated_points(curve) and not recipe_of(curve, PATH)):
        raise SplineToolsError(
            f'"{curve.name}" has shape keys or animated points, which would be lost. Use it as it is.'
        )
    (spline,) = drawn.splines_of(curve, current_matrices([curve])[0])
    if isinstance(spline, SplineToolsError):
        raise spline
    return spline


def _is_straight(control: Floats) -> bool:
    lengths = norm(np.diff(control, axis=1)).sum(axis=1)
    return bool((lengths <= norm(control[:, 3] - control[:, 0]) * (1 + 1e-6)).all())


def _rows_of(spline: Spline, kind: str, tangents: str, unit_radius: float) -> Rows:
    """One for each of its points, with handles by hand only where the tangent rule would give others."""
    fields, path = curves.bezier_fields(spline.control, spline.closed), Path(spline)
    points, left, right = (fields[name] for name in curves.BEZIER_FIELDS)
    distances = path.knots[: len(points)]
    frames, rolls = path.frames(distances), path.rolls(distances)
    rows: Rows = [
        {"waypoints": tuple(point), "rolls": roll, "radii": radius / unit_radius}
        for point, roll, radius in zip(points.tolist(), rolls.tolist(), frames.radius.tolist(), strict=True)
    ]
    if path.has_widths:
        for row, sides in zip(
            rows, np.column_stack([frames.width_left, frames.width_right]).tolist(), strict=True
        ):
            row["widths_left"], row["widths_right"] = sides
    for name in ("times", "stops"):
        values = getattr(spline, name)
        for mark, value in zip(
            spline.marks.tolist(), () if values is None else values.tolist(), strict=False
        ):
            rows[round(mark) % len(rows)][name] = None if np.isnan(value) else value
    if kind == "LINEAR":
        return rows
    ruled = curves.bezier_fields(segments_through(points, kind, tangents, spline.closed)[0], spline.closed)
    differs = np.ones(len(points), bool)
    if len(ruled["co"]) == len(points):
        misses = np.maximum(norm(ruled["handle_left"] - left), norm(ruled["handle_right"] - right))
        differs = misses > 1e-5 * (np.ptp(points) + np.abs(points).max())
    arriving, leaving = unit(points - left), unit(right - points)
    is_aligned = (norm(cross(arriving, leaving)) < 1e-4) & (dot(arriving, leaving) > 0)
    for index in np.flatnonzero(differs).tolist():
        rows[index] |= {
            "handles": "ALIGNED" if is_aligned[index] else "FREE",
            "left_handles": tuple(left[index].tolist()),
            "right_handles": tuple(right[index].tolist()),
        }
    return rows


def _fitted_rows(spline: Spline, settings: BuildPath) -> Rows:
    """On a ground the curve has a point every few steps, and only its course counts."""
    points = np.vstack([spline.control[:, 0], spline.control[-1, 3]])
    plan = points * (1, 1, 0)
    chosen = waypoints_for(plan, 0.003 * float(np.ptp(plan, axis=0).max()), settings.tangents, spline.closed)
    return [{"waypoints": tuple(each)} for each in points[chosen].tolist()]


def _on_old_waypoints(rows: Rows, settings: BuildPath) -> Rows:
    """The waypoints stay in use, with their keys, widths and times, and go to where their points are now."""
    old = settings.rows()
    before = current_matrices(settings.waypoints)[:, :3, 3]
    now = np.array([row["waypoints"] for row in rows])
    weights = (1, 1, 0) if settings.ground else (1, 1, 1)
    for row, own in enumerate(_matches(before * weights, now * weights).tolist()):
        if own >= 0:
            waypoint = old[own]["waypoints"]
            if norm((now[row] - before[own]) * weights) > 1e-6 * np.abs(now).max():
                objects.require_editable(waypoint)
                empties.move(waypoint, now[row])
            handles = dict.fromkeys(("handles", *empties.HANDLE_COLUMNS))
            rows[row] = {**old[own], **handles, **rows[row], "waypoints": waypoint}
    context.view_layer().update()
    return rows


def _matches(before: Floats, now: Floats) -> Ints:
    """For each point, the row that it had, or -1. Of the points that claim a row, the nearest has it."""
    if len(before) == len(now) and norm(now - before).sum() <= norm(now[::-1] - before).sum():
        return np.arange(len(now))
    nearest = np.array([norm(before - each).argmin() for each in now])
    by_gap = np.argsort(norm(now - before[nearest]))
    keepers = by_gap[np.unique(nearest[by_gap], return_index=True)[1]]
    found = np.full(len(now), -1)
    found[keepers] = nearest[keepers]
    return found
