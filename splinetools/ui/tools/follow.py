"""The Follow panel."""

from typing import Any

from bpy.types import UIList

from ...core.errors import SplineToolsError
from ...scene.follow import FOLLOW, bake_follow
from ...scene.follow.baking import LEADER
from ...scene.follow.settings import TIMETABLE
from ...scene.path import PATH
from ...scene.recipe import Recipe, recipe_of
from .. import text
from ..fields import sub_panel
from ..lists import draw_object_list
from ..operators import Arguments, CommandOperator
from ..panels import ToolPanel, draw_along_path, main_buttons, result_panel
from ..recipes import SelectObject
from ..selection import Selection


class BakeFollow(CommandOperator, calls=bake_follow):
    bl_label = "Follow Path"
    icon = "CON_FOLLOWPATH"
    first = ("frame_start", "timing")

    @classmethod
    def gather(cls, selection: Selection) -> list[Arguments]:
        """Several objects travel as a group, in the order of their names."""
        hint = "Select a path and the object that is to travel along it"
        path = selection.path_to_use(hint)
        if not (riders := selection.riders(path)):
            raise SplineToolsError(hint)
        return [{"object": riders[0], "group": riders[1:] or None, "path": path}]

    def calls(self, selection: Selection) -> list[Arguments]:
        """An object that a property names is not in the group as well."""
        (gathered,), (call,) = self.gather(selection), super().calls(selection)
        riders = [
            each for each in (gathered["object"], *(gathered["group"] or ())) if each.name != self.target
        ]
        if self.properties.is_property_set("object"):
            return [call | {"group": [each for each in riders if each.name != self.object] or None}]
        return [call | {"object": riders[0], "group": riders[1:] or None} if riders else call]


class Timetable(UIList):
    bl_idname = "SPLINETOOLS_UL_timetable"

    def draw_item(  # type: ignore[override]
        self, context: Any, layout: Any, stored: Any, row: Any, icon: int, active: Any, name: str, index: int
    ) -> None:
        label, arrival, hold = _timetable_columns(layout)
        label.label(text=_stop_name(stored.path, index), translate=False)
        arrival.active = row.arrival >= 0
        arrival.prop(row, "arrival", text="" if row.arrival >= 0 else "Any")
        hold.prop(row, "hold", text="")

    def draw_filter(self, context: Any, layout: Any) -> None:
        """The rows are in the order of travel."""


def _timetable_columns(layout: Any) -> tuple[Any, Any, Any]:
    split = layout.split(factor=0.36, align=True)
    name = split.row(align=True)
    rest = split.split(factor=0.64, align=True)
    return name, rest.row(align=True), rest.row(align=True)


def _stop_name(path: Any, index: int) -> str:
    """A closed path has a last row for coming home."""
    built = recipe_of(path, PATH)
    rows = built.stored.rows if built else ()
    waypoint = rows[index % len(rows)].object if rows and index <= len(rows) else None
    return str(waypoint.name) if waypoint else f"Point {index + 1}"


class FollowPanel(ToolPanel):
    bl_idname = "SPLINETOOLS_PT_follow"
    bl_label = "Follow"

    @staticmethod
    def fill(layout: Any, selection: Selection) -> None:
        recipes = selection.recipes("bake_follow", "bake")
        main_buttons(layout, selection, BakeFollow, explain=not recipes)
        for recipe in recipes:
            figures = recipe.tool.figures(recipe)
            title = f"Frames {figures.get('frame_start', '?')} to {figures.get('frame_end', '?')}"
            if body := result_panel(layout, recipe, title, BakeFollow.icon):
                (_draw_follower if recipe.tool is FOLLOW else _draw_plain_keys)(body, recipe)


def _draw_follower(layout: Any, recipe: Recipe[Any]) -> None:
    extras = {
        "": lambda body: _draw_timetable(body, recipe),
        "Vehicle": lambda body: draw_object_list(body, recipe, "wheels"),
        "Group": lambda body: draw_object_list(body, recipe, "group"),
    }
    draw_along_path(layout, recipe, BakeFollow.first, extras)


def _draw_timetable(layout: Any, recipe: Recipe[Any]) -> None:
    if recipe.stored.timing != "WAYPOINTS":
        return
    if not (body := sub_panel(layout, "splinetools timetable", "Timetable", closed=False)):
        return
    if not getattr(recipe.stored, TIMETABLE):
        text.hint(body, "This path has no list of waypoints. A recorded track plays at its own times")
        return
    for place, title in zip(_timetable_columns(body), (" Waypoint", "Frame", "Hold"), strict=True):
        place.label(text=title)
    stored = recipe.stored
    body.template_list(Timetable.bl_idname, recipe.key, stored, TIMETABLE, stored, f"{TIMETABLE}_index")


def _draw_plain_keys(layout: Any, recipe: Recipe[Any]) -> None:
    if leader := recipe.linked(LEADER):
        text.hint(layout, f'It goes with "{leader.name}", which has the settings')
        SelectObject.button(layout, leader, "Select Leader")
    else:
        text.hint(layout, "A script made these keys")


CLASSES = (BakeFollow, Timetable, FollowPanel)
