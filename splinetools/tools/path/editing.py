"""Changes to a path's list of waypoints. Each waypoint keeps its roll, widths and handles."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from bpy.types import Object

from ...blender import context, objects
from ...core.errors import SplineToolsError
from ...core.ordering import natural_key, nearest_neighbour_order
from ...core.path import Path
from ...engine.commands import command
from ...engine.recipe import Recipe, recipe_of
from ...engine.settings import Settings, Unit, choice, number, owner, whole
from . import empties
from .naming import name_in_order
from .settings import TABLE, BuildPath, Place, objects_of, places
from .tool import PATH, Family, discard, shape_of
from .waypoints import WaypointPath

Rows = list[dict[str, Any]]


class OfPath(Settings):
    path: Object = owner("The path to change", types=("CURVE",))

    def recipe(self) -> Recipe[BuildPath]:
        recipe = recipe_of(self.path, PATH)
        if recipe is None:
            raise SplineToolsError(
                f'"{self.path.name}" has no waypoints. Edit its points in edit mode, or choose a path '
                "that was built through empties."
            )
        recipe.sync()
        return recipe

    def rows(self) -> Rows:
        return self.recipe().settings.rows()

    def store(self, rows: Rows, active: int) -> None:
        store_rows(self.recipe(), rows, active)


def store_rows(recipe: Recipe[BuildPath], rows: Rows, active: int, **changes: object) -> None:
    """A row's waypoint may be coordinates, for a new empty."""
    before = set(objects_of(recipe))
    recipe.write(recipe.settings.with_rows(rows).changed(**changes))
    Family.of(recipe).children = []
    if new := set(recipe.settings.waypoints) - before:
        name_in_order(recipe.settings.waypoints, new)
    recipe.build()
    discard(recipe.owner, before - set(objects_of(recipe)))
    setattr(recipe.stored, f"{TABLE}_index", active)


class AtWaypoint(OfPath):
    index: int = whole(-1, "Which waypoint, from 0. Below 0 counts from the end")

    def row_in(self, rows: Rows) -> int:
        if not -len(rows) <= self.index < len(rows):
            raise SplineToolsError(
                f'"{self.path.name}" has no waypoint {self.index}. Its {len(rows)} waypoints count from 0.'
            )
        return self.index % len(rows)


class AddWaypoints(OfPath):
    waypoints: Sequence[Place] = places("The points to add, in order")
    index: int = whole(-1, "The waypoint that they come after, from 0. Below 0 counts from the end")


@command(AddWaypoints)
def add_waypoints(settings: AddWaypoints) -> None:
    """Add objects to the path as waypoints."""
    objects.require_in_collections(each for each in settings.waypoints if isinstance(each, Object))
    rows = settings.rows()
    at = AtWaypoint(settings.path, settings.index).row_in(rows) + 1 if rows else 0
    rows[at:at] = [{"waypoints": each} for each in settings.waypoints]
    settings.store(rows, at)


class InsertWaypoint(AtWaypoint):
    share: float = number(0.5, "How far towards the next waypoint", unit=Unit.FACTOR, min=0.001, max=0.999)


@command(InsertWaypoint)
def insert_waypoint(settings: InsertWaypoint) -> Object:
    """Make a new waypoint on the path, on the way to the next one, or beyond the end."""
    rows = settings.rows()
    index, recipe = settings.row_in(rows), settings.recipe()
    path = Path(shape_of(recipe).spline())
    marks = np.append(path.waypoints, path.length)
    if index == len(rows) - 1 and not path.closed:
        frame = path.frames(path.length)
        position, roll = (
            frame.position[0] + frame.forward[0] * (marks[index] - marks[index - 1]),
            rows[index]["rolls"],
        )
    else:
        middle = marks[index] + (marks[index + 1] - marks[index]) * settings.share
        position, roll = path.positions(middle)[0], float(path.rolls(middle)[0])
    before = rows[index]["waypoints"]
    name = f"{settings.path.name[:50]} {len(rows) + 1}"
    parent = before.parent if before.parent_type == "OBJECT" else None
    made = empties.make_empty(name, position, before.empty_display_size, parent, before)
    made.empty_display_type = before.empty_display_type
    made.rotation_euler = (before.matrix_local if parent else before.matrix_world).to_euler()
    context.view_layer().update()
    radius = (
        rows[index]["radii"]
        + rows[(index + 1) % len(rows) if path.closed else min(index + 1, len(rows) - 1)]["radii"]
    ) / 2
    is_pinned = rows[index]["pinned"] and rows[(index + 1) % len(rows)]["pinned"]
    rows.insert(index + 1, {"waypoints": made, "rolls": roll, "radii": radius, "pinned": is_pinned})
    settings.store(rows, index + 1)
    return made


@command(AtWaypoint)
def remove_waypoint(settings: AtWaypoint) -> None:
    """Take a waypoint out of the path. Your own objects stay in the scene."""
    rows = settings.rows()
    index = settings.row_in(rows)
    if len(rows) <= 2:
        raise SplineToolsError("A path needs at least two waypoints. Add another first, or remove the path.")
    del rows[index]
    settings.store(rows, min(index, len(rows) - 1))


class MoveWaypoint(AtWaypoint):
    by: int = whole(1, "How many places later it comes; below 0, earlier")


@command(MoveWaypoint)
def move_waypoint(settings: MoveWaypoint) -> None:
    """Give a waypoint another place in the order."""
    rows = settings.rows()
    index = settings.row_in(rows)
    to = max(0, min(index + settings.by, len(rows) - 1))
    rows.insert(to, rows.pop(index))
    settings.store(rows, to)


@command(OfPath)
def reverse_path(settings: OfPath) -> None:
    """Run the path the other way. Its shape, banking and widths stay as they are in the world."""
    settings.store(settings.recipe().settings.rows_reversed(), 0)


class SortWaypoints(OfPath):
    by: str = choice(
        "NAME",
        "What decides the order",
        {
            "NAME": "Name: By name, with numbers in their own order: Empty.2 before Empty.10",
            "NEAREST": "Nearest: From the first waypoint, always on to the nearest one",
        },
    )


@command(SortWaypoints)
def sort_waypoints(settings: SortWaypoints) -> None:
    """Put the waypoints in order, by name or by nearest neighbour."""
    rows = settings.rows()
    if settings.by == "NAME":
        rows.sort(key=lambda row: natural_key(row["waypoints"].name))
    else:
        rows = [
            rows[index] for index in nearest_neighbour_order(WaypointPath(settings.recipe().settings).points)
        ]
    settings.store(rows, 0)
