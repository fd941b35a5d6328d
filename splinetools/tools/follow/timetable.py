"""Keeps each arrival and hold with its waypoint while the path's list changes."""

from collections.abc import Sequence

from bpy.types import Object

from ...blender import cache
from ...blender.types import curve_of
from ...engine.memory import Memory
from ...engine.recipe import AnyRecipe, recipe_of
from ...engine.settings import Values
from ..path import waypoints_of
from ..path.tool import PATH
from .settings import TIMETABLE

_COLUMNS = ("arrivals", "holds")
_MAX_ROWS = 1000
"""For a longer path, the panel gets no empty rows to fill in."""


class Ties(Memory):
    tied: Sequence[int] = ()
    """The rows whose waypoints the recipe links."""
    home: int | None = None
    """The row for coming home on a closed path."""


def tie(recipe: AnyRecipe) -> None:
    """Notes whose each filled row is. A closed path's last row, for coming home, is no waypoint's."""
    untie(recipe)
    values = recipe.values
    waypoints = waypoints_of(values["path"])
    filled = [row for row in _filled(values) if row < len(waypoints)]
    for row in filled:
        recipe.link(f"waypoint {row}", waypoints[row])
    ties = Ties.of(recipe)
    ties.tied, ties.home = filled, len(waypoints) or None


def untie(recipe: AnyRecipe) -> None:
    ties = Ties.of(recipe)
    for row in ties.tied:
        recipe.link(f"waypoint {row}", None)
    ties.tied, ties.home = [], None


def follow_waypoints(recipe: AnyRecipe) -> Values:
    """The columns that must change for each entry to be in its waypoint's row again."""
    values = recipe.values
    home, filled = Ties.of(recipe).home, _filled(values)
    waypoints = waypoints_of(values["path"]) if values["path"] else []
    if not (filled and waypoints) or home is None:
        return {}
    rows_of = {each: row for row, each in enumerate(waypoints)}
    moves: dict[int, int | None] = {row: row for row in filled}
    moves[home] = len(waypoints)
    for row in Ties.of(recipe).tied:
        waypoint = recipe.linked(f"waypoint {row}")
        moves[row] = row if waypoints[row : row + 1] == [waypoint] else rows_of.get(waypoint)
    count = rows_wanted(values["path"])
    moved = {moves[row]: entry for row, entry in filled.items()}
    columns = {
        name: tuple(moved.get(row, (None, 0))[index] for row in range(count))
        for index, name in enumerate(_COLUMNS)
    }
    is_same = len(getattr(recipe.stored, TIMETABLE)) == count and all(moves[row] == row for row in filled)
    return {} if is_same else columns


def rows_wanted(path: Object) -> int:
    if built := recipe_of(path, PATH):
        return len(waypoints_of(path)) + int(built.stored.closed)
    spline = next(iter(curve_of(path).splines), None)
    if spline is None or spline.type == "NURBS":
        return 0
    return len(spline.bezier_points) + len(spline.points) + int(spline.use_cyclic_u)


def offer_rows(recipe: AnyRecipe) -> None:
    """Gives the panel a row for each waypoint."""
    stored = recipe.stored
    rows = getattr(stored, TIMETABLE)
    has_table = stored.timing == "WAYPOINTS"
    count = rows_wanted(stored.path) if has_table and stored.spline <= 0 else 0
    if not 0 < count <= _MAX_ROWS:
        return
    if not _filled(recipe.values):
        rows.clear()
    for _ in range(count - len(rows)):
        rows.add()
    cache.clear()


def _filled(values: Values) -> dict[int, tuple[int | None, int]]:
    count = max(len(values[name] or ()) for name in _COLUMNS)
    entries = zip(values["arrivals"] or [None] * count, values["holds"] or [0] * count, strict=True)
    return {row: entry for row, entry in enumerate(entries) if entry != (None, 0)}
