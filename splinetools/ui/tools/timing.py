"""Edit Timing and the timetable, for the panels of a follower and of a walker."""

from typing import Any

from bpy.types import Object

from ...blender import objects
from ...blender.types import Context, Layout, Properties, UIList
from ...core.errors import SplineToolsError
from ...engine import live
from ...engine.commands import changing_scene
from ...engine.recipe import AnyRecipe, recipe_of, recipes_of
from ...engine.settings import props
from ...tools.follow import progress, retiming, timing_curve
from ...tools.follow.progress import Retimable
from ...tools.follow.settings import TIMETABLE
from ...tools.path import PATH
from .. import text
from ..fields import sub_panel
from ..operators import Arguments, CommandOperator
from ..recipes import RecipeOperator, SelectObject, SwitchAuto
from ..selection import Selection, select_only
from ..viewport import show_curves


def timed_by(selection: Selection) -> list[AnyRecipe]:
    """The result whose timing curve the active object holds."""
    holder = selection.active
    if not (holder and holder.type == "EMPTY" and objects.is_helper(holder)):
        return []
    return [
        each for owner in live.owners() for each in recipes_of(owner) if progress.holder_of(each) == holder
    ]


def timed_in(selection: Selection) -> list[AnyRecipe]:
    own = (each for chosen in selection.objects[:1] for each in recipes_of(chosen))
    return [each for each in own if isinstance(each.tool, Retimable)] or timed_by(selection)


class TimingCurve(CommandOperator, calls=timing_curve):
    """For scripts and Blender's search. The panels have a button for each result."""

    @classmethod
    def gather(cls, selection: Selection) -> list[Arguments]:
        timed = timed_in(selection)
        if not (owner := selection.named.get("object") or (timed and timed[0].owner)):
            raise SplineToolsError("Select a follower or a walker")
        return [{"object": owner}]


class EditTiming(RecipeOperator):
    """Turn the timing into one curve with a few keys, and show that in the Graph Editor. The motion stays"""

    bl_idname = "splinetools.edit_timing"
    bl_label = "Edit Timing"
    icon = "GRAPH"

    def run(self, context: Context) -> None:
        recipe = self.recipe(context)
        with changing_scene():
            recipe.sync()
            progress.to_curve(recipe)
            holder = progress.show(recipe)
        holder.hide_set(False)
        select_only(context, holder)
        if self.options.is_invoke:
            show_curves()


class ApplyScale(RecipeOperator):
    """The duration, speed or speed-up has scaled these frames. Make them the timetable's own, to edit"""

    bl_idname = "splinetools.apply_timetable"
    bl_label = "Apply, to Edit"
    icon = "CHECKMARK"

    def change(self, recipe: AnyRecipe) -> None:
        retiming.apply_scale(recipe)
        recipe.owner.update_tag()


class ArriveNow(RecipeOperator):
    """Reach this waypoint on the current frame"""

    bl_idname = "splinetools.arrive_now"
    bl_label = "Take Current Frame"
    icon = "TIME"
    __annotations__ = {"row": props.IntProperty(description="Which waypoint", options={"HIDDEN"})}

    def run(self, context: Context) -> None:
        """Outside a transaction, so that the result is rebuilt as after typing into the field."""
        recipe = self.recipe(context)
        with changing_scene():
            retiming.apply_scale(recipe)
        rows = getattr(recipe.stored, TIMETABLE)
        if not 0 <= self.row < len(rows):
            raise SplineToolsError("That waypoint is gone. Choose another.")
        rows[self.row].arrival = max(context.scene.frame_current, 0)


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
        recipe = next(each for each in recipes_of(stored.id_data) if each.key == self.list_id)
        draw_row(layout, recipe, index)

    def draw_filter(self, context: Context, layout: Layout) -> None:
        """The rows are in the order of travel."""


def draw_row(layout: Layout, recipe: AnyRecipe, index: int) -> None:
    label, arrival, hold = _columns(layout)
    row, visits = getattr(recipe.stored, TIMETABLE)[index], retiming.visits_of(recipe)
    label.label(text=_stop_name(recipe.stored.path, index), translate=False)
    reached, left = visits[index] if index < len(visits) and not recipe.problem else (None, None)
    column: Any = recipe.tool.settings.declared["arrivals"]
    switch = SwitchAuto.of(recipe, column, index)
    if reached is not None and retiming.is_scaled(recipe):
        ApplyScale.button(arrival, recipe, text=f"{reached:.0f}", icon="NONE")
        ApplyScale.button(hold, recipe, text=f"{left - reached:.0f}", icon="NONE")
    else:
        if column.item.read(row) is None:
            switch(
                arrival,
                column.item,
                True,
                text="Auto" if reached is None else f"Auto {reached:.0f}",
                icon="NONE",
            )
        else:
            arrival.prop(row, "arrival", text="")
            switch(arrival, column.item, False, text="", icon="X")
        hold.prop(row, "hold", text="")
    ArriveNow.button(arrival, recipe, text="").row = index


def _columns(layout: Layout) -> tuple[Layout, Layout, Layout]:
    split = layout.split(factor=0.33, align=True)
    name = split.row(align=True)
    rest = split.split(factor=0.73, align=True)
    return name, rest.row(align=True), rest.row(align=True)


def _stop_name(path: Object | None, index: int) -> str:
    """With the number that the overlay gives it. A closed path has a last row for coming home."""
    built = recipe_of(path, PATH)
    rows = built.stored.rows if built else ()
    waypoint = rows[index % len(rows)].object if rows and index <= len(rows) else None
    return f"{index % len(rows) + 1}  {waypoint.name}" if waypoint else f"Point {index + 1}"


def draw_timetable(layout: Layout, recipe: AnyRecipe, closed: bool = False) -> None:
    if not (body := sub_panel(layout, f"splinetools timetable {recipe.tool.name}", "Timetable", closed)):
        return
    stored = recipe.stored
    if not (rows := getattr(stored, TIMETABLE)):
        more = ". A recorded track plays at its own times" if hasattr(stored, "speed_up") else ""
        text.hint(body, f"This path has no list of waypoints{more}")
        return
    for place, title in zip(_columns(body), (" Waypoint", "Frame", "Hold"), strict=True):
        place.label(text=title)
    shown = min(max(len(rows), 3), 8)
    body.template_list(
        Timetable.bl_idname, recipe.key, stored, TIMETABLE, stored, f"{TIMETABLE}_index", rows=shown
    )
    if retiming.is_scaled(recipe):
        ApplyScale.button(body, recipe)


def draw_edit_timing(layout: Layout, recipe: AnyRecipe, selection: Selection) -> None:
    row = layout.row(align=True)
    EditTiming.button(row, recipe)
    if selection.active != recipe.owner and selection.active == progress.holder_of(recipe):
        SelectObject.button(row, recipe.owner, "Done")


CLASSES = (TimingCurve, EditTiming, ApplyScale, ArriveNow, Timetable)
