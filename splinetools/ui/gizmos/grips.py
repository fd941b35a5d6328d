"""Where the selected waypoint's gizmos are. Reading that changes nothing, so it is safe while drawing."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from bpy.types import Object

from ...blender import objects
from ...blender.types import Context
from ...core.arrays import Floats
from ...core.path import Frames, Path
from ...engine.recipe import AnyRecipe, Recipe, recipe_of
from ...tools.path import PATH
from ...tools.path.curves import bezier_fields
from ...tools.path.settings import BuildPath
from ..overlay import cache
from ..pointer import View
from ..selection import Selection, results_on
from ..tools.waypoints import active_row

PARTS = {
    "LEFT_HANDLE": "Drag to shape the path before this waypoint",
    "RIGHT_HANDLE": "Drag to shape the path after this waypoint",
    "ROLL": "Drag to bank the path here",
    "LEFT_WIDTH": "Drag to set the width to the left",
    "RIGHT_WIDTH": "Drag to set the width to the right",
}
_ROLL_RADIUS, _LEAST_STALK = 55, 22  # Pixels.
_ROADS = ("ROAD", "RIBBON", "RAILS", "TUBES")


@dataclass(frozen=True)
class Grips:
    recipe: Recipe[BuildPath]
    row: int
    path: Path
    plain: Path
    """Without its ground, as its handles shape it."""
    pixel: float
    """The size of one there."""

    @staticmethod
    def of(context: Context) -> "Grips | None":
        selection = Selection(context)
        recipe, active = recipe_of(selection.path, PATH), selection.active
        if not (recipe and active and recipe.stored.rows and objects.is_editable(recipe.owner)):
            return None
        row, shapes = active_row(recipe, selection), cache.marks_of(recipe.owner, context).shapes
        if recipe.stored.rows[row].object != active or not shapes or row >= len(shapes[0].waypoints):
            return None
        return Grips(recipe, row, *shapes, View(context).size_at(np.array(active.matrix_world.translation)))

    @property
    def waypoint(self) -> Object:
        waypoint: Object = self.recipe.stored.rows[self.row].object
        return waypoint

    @cached_property
    def frame(self) -> Frames:
        return self.path.frames(self.path.waypoints[self.row])

    @cached_property
    def road(self) -> AnyRecipe | None:
        """The widest that has a width of its own, and so does not take the path's."""
        extrusions = (each for each in results_on(self.recipe.owner) if each.tool.name == "extrude")
        roads = (each for each in extrusions if each.stored.profile in _ROADS and each.stored.width)
        return max(roads, key=lambda each: each.stored.width, default=None)

    @property
    def widths(self) -> tuple[float, float]:
        if self.road and not self.path.has_widths:
            return self.road.stored.width / 2, self.road.stored.width / 2
        return float(self.frame.width_left[0]), float(self.frame.width_right[0])

    def on_dial(self, angles: Floats) -> Floats:
        """Round the path from the roll's gizmo, which leans so that it shows from above and from the side."""
        turns = np.radians(35) + angles[:, None]
        directions = self.frame.up * np.cos(turns) + self.frame.right * np.sin(turns)
        return np.asarray(self.frame.position + _ROLL_RADIUS * self.pixel * directions)

    @cached_property
    def places(self) -> dict[str, Floats]:
        centre, right = self.frame.position[0], self.frame.right[0]
        places = {"ROLL": self.on_dial(np.zeros(1))[0]}
        for part, side, width in zip(("LEFT_WIDTH", "RIGHT_WIDTH"), (-1, 1), self.widths, strict=True):
            places[part] = centre + side * right * max(
                width * self.frame.radius[0], _LEAST_STALK * self.pixel
            )
        if self.recipe.stored.kind == "CUBIC":
            spline = self.plain.spline
            fields, index = bezier_fields(spline.control, spline.closed), int(spline.marks[self.row])
            point, before, after = (each[index % len(each)] for each in fields.values())
            along = (1, 1, 0 if self.recipe.values["ground"] else 1)
            if spline.closed or index:
                places["LEFT_HANDLE"] = centre + (before - point) * along
            if spline.closed or index < len(spline.control):
                places["RIGHT_HANDLE"] = centre + (after - point) * along
        return places

    def stalk(self, part: str) -> Floats:
        """Pairs of points, from the waypoint on, and last of all to the gizmo."""
        stalk = np.array([self.frame.position[0], self.places[part]])
        if part != "ROLL":
            return stalk
        arc = self.on_dial(np.linspace(-0.6, 0.6, 13)).repeat(2, axis=0)[1:-1]
        return np.vstack([stalk, arc, stalk])
