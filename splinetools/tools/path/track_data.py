"""What an imported file said about its points, for the curve as it now is."""

from dataclasses import replace
from typing import Any

import numpy as np
from mathutils.kdtree import KDTree

from ...core.arrays import Floats, Ints, cross, norm, transform, unit
from ...core.spline import Spline
from ...engine.recipe import Recipe
from . import curves
from .draping import with_points_draped
from .import_settings import Imported, ImportPath
from .placement import Placement

COLUMNS = {
    "points": (-1, 3),
    "widths": (-1, 2),
    "rolls": (-1,),
    "times": (-1,),
    "stops": (-1,),
    "ups": (-1, 3),
}
_FOR_NEW_POINTS = {"widths": np.nan, "times": np.nan, "stops": 0.0, "ups": 0.0}


def columns_of(recipe: Recipe[ImportPath]) -> dict[str, Floats]:
    arrays = {name: recipe.array(name) for name in COLUMNS}
    return {name: values.reshape(COLUMNS[name]) for name, values in arrays.items() if values is not None}


def with_track_data(recipe: Recipe[ImportPath], spline: Spline, matrix: Floats) -> Spline:
    """`spline` is the curve in the world, and `matrix` its object's."""
    kept, placement, settings = columns_of(recipe), Placement.of(recipe), recipe.settings
    into_world = matrix @ placement.matrix
    up = settings.up_mode(Imported.of(recipe).geographic, has_ups="ups" in kept)
    swaps_sides = curves.is_mirror(into_world) if up == "WAYPOINTS" else _is_mirror_from_above(into_world)

    columns: dict[str, Any] = {name: kept[name] for name in _FOR_NEW_POINTS if name in kept}
    if "widths" in columns:
        x, y, _ = (matrix[:3, :3] @ placement.applied).T
        columns["widths"] = columns["widths"][:, :: -1 if swaps_sides else 1] * np.sqrt(norm(cross(x, y)))
    if "ups" in columns:  # They are normals, and stay at right angles to a stretched track.
        columns["ups"] = unit(columns["ups"] @ np.linalg.pinv(into_world[:3, :3]))
    now = np.vstack([spline.control[:, 0], spline.control[-1, 3]])[: len(spline.marks)]
    rows = placement.rows if placement.rows is not None and len(placement.rows) == len(now) else None
    if settings.ground and rows is not None:  # The points that only follow the ground are no waypoints.
        own = np.union1d(np.flatnonzero(rows >= 0), [0, 0 if spline.closed else len(now) - 1])
        now, rows, spline = now[own], rows[own], _with_waypoints(spline, own)
    if columns:
        before = transform(into_world, with_points_draped(recipe, kept["points"]))
        rows = _nearest_rows(before, now) if rows is None else rows
        columns = _carried_over(columns, _each_once(rows, norm(now - before[rows])))
    # The file's rolls are the curve's tilts, which so far only the object's own mirror has turned round.
    if "rolls" in kept and spline.rolls is not None and swaps_sides != curves.is_mirror(matrix):
        columns["rolls"] = -spline.rolls
    if spline.radii is not None:
        columns["radii"] = spline.radii / placement.radius
    return replace(spline, up=up, smooth=settings.kind != "LINEAR", **columns)


def _with_waypoints(spline: Spline, rows: Ints) -> Spline:
    assert spline.rolls is not None
    assert spline.radii is not None
    return replace(spline, marks=spline.marks[rows], rolls=spline.rolls[rows], radii=spline.radii[rows])


def _is_mirror_from_above(matrix: Floats) -> bool:
    """A level path's up stays on top: to turn it over swaps its sides, and to mirror its heights does not."""
    x, y = unit(matrix[:3, :2].T)
    upward = cross(x, y)[2]
    return bool(upward < 0) if abs(upward) > 1e-3 else curves.is_mirror(matrix)


def _nearest_rows(before: Floats, now: Floats) -> Ints:
    tree = KDTree(len(before))
    for index, point in enumerate(before.tolist()):
        tree.insert(point, index)
    tree.balance()
    return np.array([tree.find(point)[1] for point in now.tolist()])


def _each_once(rows: Ints, gaps: Floats) -> Ints:
    """Of the points that claim one row, the nearest keeps it. The others are new, which is -1."""
    by_gap = np.argsort(gaps, kind="stable")
    keepers = by_gap[np.unique(rows[by_gap], return_index=True)[1]]
    once = np.full(len(rows), -1)
    once[keepers] = rows[keepers]
    return once


def _carried_over(columns: dict[str, Floats], rows: Ints) -> dict[str, Floats]:
    """For a curve that may have gained or lost points, or been reversed."""
    carried = {name: values[rows] for name, values in columns.items()}
    for name, values in carried.items():
        values[rows < 0] = _FOR_NEW_POINTS[name]
    if np.sign(np.diff(rows[rows >= 0])).sum() < 0:
        if "widths" in carried:
            carried["widths"] = carried["widths"][:, ::-1]
        if "times" in carried:
            carried["times"] = -(carried["times"] + carried.get("stops", 0))
    return carried
