"""The Follow panel."""

from typing import Any

from bpy.types import Object

from ...blender import context
from ...blender.types import Context, Layout, Properties, UIList
from ...engine.recipe import AnyRecipe, Recipe, recipe_of
from ...tools.follow import FOLLOW, bake_follow
from ...tools.follow.group import LEADER
from ...tools.follow.settings import TIMETABLE
from ...tools.path import PATH
from .. import text
from ..auto import draw_optional
from ..fields import sub_panel
from ..lists import draw_object_list
from ..operators import Arguments
from ..panels import ToolPanel, main_buttons, result_panel
from ..recipes import RecipeOperator, SelectObject, SwitchAuto
from ..selection import Selection
from .along import AlongPath, draw_along_path

_ARRIVALS: Any = FOLLOW.settings.declared["arrivals"]
_OF_TIMINGS = [
    name for name, each in FOLLOW.settings.declared.items() if "timing" in each.when and not each.group
]


class BakeFollow(AlongPath, calls=bake_follow):
    bl_label = "Follow Path"
    icon = "CON_FOLLOWPATH"
    needs = "Select a path and the object that is to travel along it"
    first = ("frame_start", "timing", *_OF_TIMINGS, "laps", "offset_side", "wheelbase", "start", "end")

    @classmethod
    def gather(cls, selection: Selection) -> list[Arguments]:
        """Several objects travel as a group, in the order of their names."""
        leader, *group = cls.riders_in(selection)
        return [{"object": leader, "group": group or None, "path": cls.path_in(selection)}]


class ExtendRange(RecipeOperator):
    """These keys go past the scene's frame range. Extend it, so that they all play and render"""

    bl_idname = "splinetools.extend_range"
    bl_label = "Extend Scene's Frame Range"
    icon = "PREVIEW_RANGE"

    def change(self, recipe: AnyRecipe) -> None:
        context.scene().frame_start, context.scene().frame_end = _range_to_play(recipe)


def _range_to_play(recipe: AnyRecipe) -> tuple[int, int]:
    """The scene's range, widened to hold the keys. It cannot start before frame 0."""
    scene, figures = context.scene(), recipe.tool.figures(recipe)
    first = max(0, min(scene.frame_start, figures.get("frame_start", scene.frame_start)))
    return first, max(scene.frame_end, figures.get("frame_end", 0))


class Timetable(UIList):
    bl_idname = "SPLINETOOLS_UL_timetable"

    def draw_item(
        self,
        context: Context,
        layout: Layout,
        stored: Properties,
        row: Properties,
        icon: int,
        active: Properties,
        name: str,
        index: int,
    ) -> None:
        label, arrival, hold = _timetable_columns(layout)
        label.label(text=_stop_name(stored.path, index), translate=False)
        recipe = Recipe(stored.id_data, FOLLOW, self.list_id)
        draw_optional(arrival, _ARRIVALS.item, row, SwitchAuto.of(recipe, _ARRIVALS, index))
        hold.prop(row, "hold", text="")

    def draw_filter(self, context: Context, layout: Layout) -> None:
        """The rows are in the order of travel."""


def _timetable_columns(layout: Layout) -> tuple[Layout, Layout, Layout]:
    split = layout.split(factor=0.36, align=True)
    name = split.row(align=True)
    rest = split.split(factor=0.64, align=True)
    return name, rest.row(align=True), rest.row(align=True)


def _stop_name(path: Object, index: int) -> str:
    """A closed path has a last row for coming home."""
    built = recipe_of(path, PATH)
    rows = built.stored.rows if built else ()
    waypoint = rows[index % len(rows)].object if rows and index <= len(rows) else None
    return str(waypoint.name) if waypoint else f"Point {index + 1}"


class FollowPanel(ToolPanel):
    bl_idname = "SPLINETOOLS_PT_follow"
    bl_label = "Follow"
    shows = ("bake_follow", "bake")

    @classmethod
    def fits(cls, selection: Selection) -> bool:
        return super().fits(selection) or not BakeFollow.obstacle(selection)

    @staticmethod
    def fill(layout: Layout, selection: Selection) -> None:
        recipes = selection.recipes("bake_follow", "bake")
        main_buttons(layout, selection, BakeFollow, explain=not recipes)
        for recipe in recipes:
            figures = recipe.tool.figures(recipe)
            title = f"Frames {figures.get('frame_start', '?')} to {figures.get('frame_end', '?')}"
            if body := result_panel(layout, recipe, title, BakeFollow.icon):
                if _range_to_play(recipe) != (context.scene().frame_start, context.scene().frame_end):
                    ExtendRange.button(body, recipe)
                (_draw_follower if recipe.tool is FOLLOW else _draw_plain_keys)(body, recipe)


def _draw_follower(layout: Layout, recipe: AnyRecipe) -> None:
    figures = recipe.tool.figures(recipe)
    if "top_speed" in figures:  # The fields that are left on Auto do not say what came of them.
        seconds = (figures["frame_end"] - figures["frame_start"]) / context.frame_rate()
        length, speed = text.measure(figures["length"]), text.measure(figures["top_speed"], "VELOCITY")
        text.hint(layout, f"{length} in {seconds:.4g} s, at up to {speed}")
    extras = {
        "": lambda body: _draw_timetable(body, recipe),
        "Vehicle": lambda body: draw_object_list(body, recipe, "wheels"),
        "Group": lambda body: draw_object_list(body, recipe, "group"),
    }
    draw_along_path(layout, recipe, BakeFollow.first, extras)


def _draw_timetable(layout: Layout, recipe: AnyRecipe) -> None:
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


def _draw_plain_keys(layout: Layout, recipe: AnyRecipe) -> None:
    if leader := recipe.linked(LEADER):
        text.hint(layout, f'It goes with "{leader.name}", which has the settings')
        SelectObject.button(layout, leader, "Select Leader")
    else:
        text.hint(layout, "A script made these keys")


CLASSES = (BakeFollow, ExtendRange, Timetable, FollowPanel)
