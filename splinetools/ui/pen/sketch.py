"""What the Draw Path tool is working on, and what it does to that. It knows nothing of events."""

from collections.abc import Sequence
from functools import cached_property

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...blender import objects, rollback
from ...blender.ground import members_of
from ...blender.types import Context
from ...core.arrays import Floats, norm
from ...core.errors import SplineToolsError
from ...engine.commands import changing_scene
from ...engine.recipe import Recipe, recipe_of, recipes_of
from ...tools.path import PATH, insert_waypoint, path_as_it_stands, remove_waypoint, waypoints_of
from ...tools.path.building import make_path, new_curve
from ...tools.path.editing import store_rows
from ...tools.path.settings import BuildPath
from ..pointer import Pixel, Spot, View
from ..selection import Selection, select_only

TANGENTS = "CENTRIPETAL"
"""Clicks are unevenly spaced, where the 1/6 rule would overshoot."""
REACH = 12  # Pixels.
_START = "splinetools_start"
"""A path needs two points, so the first waits in the scene, where undo finds it."""


class Sketch:
    def __init__(self, context: Context) -> None:
        self.context, self.view, self.selection = context, View(context), Selection(context)

    @cached_property
    def recipe(self) -> Recipe[BuildPath] | None:
        recipe = recipe_of(self.selection.path_in_use, PATH)
        return recipe if recipe and objects.is_editable(recipe.owner) and not self.start else None

    @cached_property
    def waypoints(self) -> list[Object]:
        return [each for each in waypoints_of(self.recipe.owner) if each] if self.recipe else []

    @cached_property
    def start(self) -> Spot | None:
        kept = self.context.scene.get(_START)
        return kept and Spot(
            np.array(kept["position"]), bpy.data.objects.get(kept["floor"]), bool(kept["floor"])
        )

    @cached_property
    def end(self) -> int | None:
        """The row that the path is carried on from: the first or the last, if that waypoint is selected."""
        if self.recipe and self.waypoints and not self.recipe.stored.closed:
            return next((row for row in (-1, 0) if self.waypoints[row] == self.selection.active), None)
        return None

    @cached_property
    def points(self) -> Floats:
        """Of the waypoints, where they are shown."""
        return np.array([each.matrix_world.translation for each in self.waypoints]).reshape(-1, 3)

    @property
    def so_far(self) -> Floats:
        """The points that lead up to the next."""
        if self.start:
            return self.start.position[None]
        return self.points[:0] if self.end is None else self.points[:: 1 if self.end else -1]

    def spot(self, pixel: Pixel, through: Floats | None = None, on_path: bool = False) -> Spot:
        """It looks through what was made along the path, and with a ground through all that is not that."""
        recipe = self.recipe if on_path or self.end is not None else None
        ground = recipe and recipe.values["ground"]
        floors = members_of(ground) if ground else None

        def counts(surface: Object) -> bool:
            if floors is not None:
                return surface in floors
            return not recipe or not any(recipe.owner in each.references for each in recipes_of(surface))

        if through is None:
            through = self.so_far[-1] if len(self.so_far) else np.array(self.context.scene.cursor.location)
        return self.view.spot(pixel, through, counts)

    def waypoint_at(self, pixel: Pixel) -> Object | None:
        """One of this path's comes before that of another."""
        if self.start:
            return None
        others = (
            each
            for path in self.context.visible_objects
            if path.type == "CURVE"
            for each in waypoints_of(path)
        )
        for among in (self.waypoints, others):
            shown = [each for each in among if each and each.visible_get()]
            gaps = self.view.gaps(
                np.array([each.matrix_world.translation for each in shown]).reshape(-1, 3), pixel
            )
            if gaps.min(initial=np.inf) < REACH:
                return shown[gaps.argmin()]
        return None

    def closes(self, waypoint: Object | None) -> bool:
        return self.end is not None and len(self.waypoints) > 2 and waypoint == self.waypoints[-1 - self.end]

    def add(self, spots: Sequence[Spot]) -> None:
        with changing_scene():
            spots = [self.start, *spots] if self.start else spots
            places = [tuple(each.position.tolist()) for each in spots]
            if self.recipe and self.end is not None:
                new, rows = [{"waypoints": each} for each in places], self.recipe.settings.rows()
                rows = [*rows, *new] if self.end else [*new[::-1], *rows]
                store_rows(self.recipe, rows, len(rows) - 1 if self.end else 0)
                chosen = waypoints_of(self.recipe.owner)[self.end]
            elif len(spots) > 1:
                path = new_curve("Path")
                path.matrix_world = Matrix.Translation(places[0])
                make_path(path, BuildPath(places, tangents=TANGENTS, ground=_terrain_under(spots)))
                for each in path.children:
                    each.show_in_front = True
                chosen = waypoints_of(path)[-1]
                rollback.on_success(self.forget_start)
            else:
                floor = _terrain_under(spots)
                self.context.scene[_START] = {"position": places[0], "floor": floor.name if floor else ""}
                return
        select_only(self.context, chosen)

    def forget_start(self) -> None:
        self.context.scene.pop(_START, None)

    def close(self) -> None:
        assert self.recipe
        with changing_scene():
            store_rows(self.recipe, self.recipe.settings.rows(), 0, closed=True)
        select_only(self.context, self.recipe.owner)

    def delete(self, waypoint: Object) -> None:
        select_only(self.context, waypoint)
        path = Selection(self.context).path
        assert path
        row = waypoints_of(path).index(waypoint)
        remove_waypoint(path, row)
        select_only(self.context, waypoints_of(path)[max(row - 1, 0)])

    def insert(self, pixel: Pixel) -> None:
        if self.recipe:
            path = path_as_it_stands(self.recipe.owner)
            along = np.linspace(0, path.length, 4000)
            for _ in range(2):  # Roughly, and then finely.
                gaps = self.view.gaps(path.positions(along), pixel)
                nearest = along[gaps.argmin()]
                along = np.clip(nearest + (along[1] - along[0]) * np.linspace(-1, 1, 400), 0, path.length)
            marks = np.append(path.waypoints, path.length)
            row = int(np.clip(np.searchsorted(marks, nearest) - 1, 0, len(marks) - 3 + path.closed))
            if gaps.min() < REACH and marks[row + 1] > marks[row]:
                share = np.clip((nearest - marks[row]) / (marks[row + 1] - marks[row]), 0.002, 0.998)
                return select_only(self.context, insert_waypoint(self.recipe.owner, row, float(share)))
        raise SplineToolsError(
            "Ctrl-click on a waypoint to delete it, or on the selected path to insert one."
        )


def _terrain_under(spots: Sequence[Spot]) -> Object | None:
    """The one mesh that all are on top of, if it is wide and low, and is no road or water."""
    first = spots[0].surface
    if (
        not first
        or first.type != "MESH"
        or not all(each.is_floor and each.surface == first for each in spots)
    ):
        return None
    size = np.ptp(np.array(first.bound_box) @ np.array(first.matrix_world)[:3, :3].T, axis=0)
    is_made = any(each.tool.name != "carve" for each in recipes_of(first))
    return first if size[2] < 0.6 * norm(size[:2]) and not is_made else None
