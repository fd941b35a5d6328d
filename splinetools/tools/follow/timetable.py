"""Keeps each arrival and hold with its waypoint while the path's list changes."""

from collections.abc import Sequence

from ...blender import cache, objects
from ...core.errors import SplineToolsError
from ...engine.identity import Identity, Trace, identity_of, traced
from ...engine.memory import Memory
from ...engine.recipe import AnyRecipe
from ...engine.settings import Values
from ..path import waypoints_of
from .settings import TIMETABLE, rows_wanted

_COLUMNS = ("arrivals", "holds")
_MAX_ROWS = 1000
"""For a longer path, the panel gets no empty rows to fill in."""


class Ties(Memory):
    tied: Sequence[int] = ()
    """The rows whose waypoints the recipe links."""
    home: int | None = None
    """The row for coming home on a closed path."""
    known: Sequence[Identity] = ()
    """All the waypoints, if any is a library's. Blender keeps the links to those by name alone."""


def tie(recipe: AnyRecipe) -> None:
    """Notes whose each filled row is. A closed path's last row, for coming home, is no waypoint's."""
    require_waypoints(recipe)
    untie(recipe)
    values = recipe.values
    waypoints = waypoints_of(values["path"])
    filled = [row for row in _filled(values) if row < len(waypoints)]
    for row in filled:
        recipe.link(f"waypoint {row}", waypoints[row])
    ties = Ties.of(recipe)
    ties.tied, ties.home = filled, len(waypoints) or None
    if filled and all(waypoints) and not all(map(objects.is_local, waypoints)):
        ties.known = list(map(identity_of, waypoints))


def untie(recipe: AnyRecipe) -> None:
    ties = Ties.of(recipe)
    for row in ties.tied:
        recipe.link(f"waypoint {row}", None)
    ties.tied, ties.home = [], None
    if ties.known:
        ties.known = []


def _traced(recipe: AnyRecipe) -> Trace | None:
    """Where each waypoint of a library is now, if that has changed."""
    known, path = Ties.of(recipe).known, recipe.values["path"]
    waypoints = waypoints_of(path) if known and path else []
    now = list(map(identity_of, waypoints)) if all(waypoints) else []
    return traced(known, now) if now and now != list(known) else None


def _doubt(recipe: AnyRecipe, trace: Trace | None) -> str:
    """An edit in the panel clears the fingerprint, and so accepts the guess."""
    ties = Ties.of(recipe)
    if trace and recipe.item.fingerprint and recipe.values["timing"] == "WAYPOINTS":
        for row in sorted(trace.doubtful.intersection(ties.tied)):
            return (
                f'The library has changed, and it is unclear which waypoint was "{ties.known[row][0]}". '
                "Edit the timetable to go on, or put that waypoint back in the library."
            )
    return ""


def require_waypoints(recipe: AnyRecipe) -> None:
    if message := _doubt(recipe, _traced(recipe)):
        raise SplineToolsError(message)


def follow_waypoints(recipe: AnyRecipe) -> Values:
    """The columns that must change for each entry to be in its waypoint's row again."""
    values = recipe.values
    home, filled = Ties.of(recipe).home, _filled(values)
    waypoints = waypoints_of(values["path"]) if values["path"] else []
    trace, known = _traced(recipe), Ties.of(recipe).known
    if not (filled and waypoints) or home is None or _doubt(recipe, trace):
        return {}
    rows_of = {each: row for row, each in enumerate(waypoints)}
    moves: dict[int, int | None] = {row: row for row in filled}
    moves[home] = len(waypoints)
    for row in Ties.of(recipe).tied:
        waypoint = recipe.linked(f"waypoint {row}")
        if known and known[row][0] and not (waypoint and objects.is_local(waypoint)):
            moves[row] = trace.rows.get(row) if trace else row
        elif waypoints[row : row + 1] != [waypoint]:
            is_renamed = waypoint and waypoint.is_missing and home == len(waypoints)
            moves[row] = row if is_renamed else rows_of.get(waypoint)
    count = rows_wanted(values["path"])
    moved = {moves[row]: entry for row, entry in filled.items()}
    columns = {
        name: tuple(moved.get(row, (None, 0))[index] for row in range(count))
        for index, name in enumerate(_COLUMNS)
    }
    is_same = len(getattr(recipe.stored, TIMETABLE)) == count and all(moves[row] == row for row in filled)
    return {} if is_same and not trace else columns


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
