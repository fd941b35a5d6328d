"""The list of a path's waypoints. Its active row and the active object follow each other."""

from collections.abc import Iterable

import bpy

from ...blender import objects
from ...blender.types import Context, Layout, Menu, Properties, UIList, window_context
from ...core.errors import SplineToolsError
from ...engine.recipe import AnyRecipe, recipe_of
from ...engine.settings import props
from ...tools.path import (
    PATH,
    add_waypoints,
    insert_waypoint,
    move_waypoint,
    remove_waypoint,
    reverse_path,
    sort_waypoints,
    waypoints_of,
)
from ...tools.path.settings import BY_HAND, COLUMNS
from ..fields import draw_field, split_column, sub_panel
from ..operators import Arguments, CommandOperator
from ..recipes import SwitchAuto
from ..selection import SHOWN_PATH, Selection, select_only

_ACTIVE_ROW = "splinetools_waypoint"
_MAIN_COLUMNS = ("pinned", "handles", "rolls", "widths")


def active_row(recipe: AnyRecipe, selection: Selection) -> int:
    """That of the active object, if it is a waypoint or a handle. One object may be in several rows."""
    rows, active = recipe.stored.rows, selection.active
    stored = min(int(recipe.stored.rows_index), len(rows) - 1)
    if active is None or active == recipe.owner or stored < 0 or rows[stored].object == active:
        return stored
    found = (
        index for index, row in enumerate(rows) if active in (row.object, row.left_handle, row.right_handle)
    )
    return next(found, stored)


def _get_row(_window_manager: object) -> int:
    selection = Selection(window_context())
    recipe = recipe_of(selection.path, PATH)
    return active_row(recipe, selection) if recipe else 0


def _set_row(_window_manager: object, index: int) -> None:
    recipe = recipe_of(Selection(window_context()).path, PATH)
    if recipe and index < len(recipe.stored.rows):
        if objects.is_editable(recipe.owner):
            recipe.stored.rows_index = index
        if bpy.context.mode == "OBJECT":
            waypoint = recipe.stored.rows[index].object
            select_only(window_context(), waypoint if waypoint and waypoint.visible_get() else recipe.owner)


class WaypointsOperator(CommandOperator):
    @classmethod
    def gather(cls, selection: Selection) -> list[Arguments]:
        recipe = recipe_of(selection.path, PATH)
        if recipe is None:
            raise SplineToolsError("Select a path that has waypoints, or one of them")
        at_row = {"index": active_row(recipe, selection)} if "index" in cls.command.settings.declared else {}
        return [{"path": recipe.owner, **at_row}]

    def run(self, context: Context) -> None:
        path = Selection(context).path
        super().run(context)
        if path and not (Selection(context).objects and Selection(context).path):  # Its waypoint has left.
            row = active_row(recipe, Selection(context)) if (recipe := recipe_of(path, PATH)) else 0
            waypoint = waypoints_of(path)[row]
            select_only(context, waypoint if waypoint.visible_get() else path)


class AddWaypoints(WaypointsOperator, calls=add_waypoints):
    bl_label = "Add Selected as Waypoints"
    bl_options = {"UNDO"}
    icon = "EMPTY_AXIS"

    @classmethod
    def gather(cls, selection: Selection) -> list[Arguments]:
        (arguments,) = super().gather(selection)
        if not (added := selection.riders(arguments["path"])):
            raise SplineToolsError("Select the path, or the waypoint to add after, and the objects to add")
        is_at_waypoint = arguments["path"] not in selection.objects
        return [{**arguments, "waypoints": added, "index": arguments["index"] if is_at_waypoint else -1}]


class InsertWaypoint(WaypointsOperator, calls=insert_waypoint):
    bl_options = {"UNDO"}
    icon = "ADD"
    selects_result = True


class RemoveWaypoint(WaypointsOperator, calls=remove_waypoint):
    bl_options = {"UNDO"}
    icon = "REMOVE"


class MoveWaypoint(WaypointsOperator, calls=move_waypoint):
    bl_options = {"UNDO", "INTERNAL"}

    @classmethod
    def description(cls, context: Context, properties: Properties) -> str:
        return f"Pass this waypoint {'earlier' if properties.by < 0 else 'later'} along the path"


class ReversePath(WaypointsOperator, calls=reverse_path):
    bl_options = {"UNDO"}
    icon = "ARROW_LEFTRIGHT"


class SortWaypoints(WaypointsOperator, calls=sort_waypoints):
    pass


class WaypointsMenu(Menu):
    """Add the selected objects as waypoints, or change their order"""

    bl_idname = "SPLINETOOLS_MT_waypoints"
    bl_label = "Waypoints"

    def draw(self, context: Context) -> None:
        layout = self.layout
        AddWaypoints.button(layout)
        layout.separator()
        ReversePath.button(layout)
        SortWaypoints.button(layout, "Sort by Name", "SORTALPHA", by="NAME")
        SortWaypoints.button(layout, "Sort by Nearest Neighbour", "DRIVER_DISTANCE", by="NEAREST")


class WaypointList(UIList):
    bl_idname = "SPLINETOOLS_UL_waypoints"

    def draw_item(
        self,
        context: Context,
        layout: Layout,
        data: Properties,
        row: Properties,
        icon: int,
        active: Properties,
        name: str,
        index: int,
    ) -> None:
        split = layout.split(factor=0.2)
        split.label(text=str(index + 1))
        if row.object:
            split.prop(row.object, "name", text="", emboss=False)
        else:
            split.label(text="Missing", icon="ERROR")

    def draw_filter(self, context: Context, layout: Layout) -> None:
        """Filtering or sorting the rows would hide the order, which is what the list is for."""


def draw_waypoints(panel: Layout, recipe: AnyRecipe, selection: Selection) -> None:
    layout = sub_panel(panel, "splinetools waypoints", "Waypoints", closed=False)
    if layout is None:
        return
    layout.context_pointer_set(SHOWN_PATH, recipe.owner)
    row = layout.row()
    manager = selection.context.window_manager
    row.template_list(
        WaypointList.bl_idname, "", recipe.stored, "rows", manager, _ACTIVE_ROW, rows=4, maxrows=4
    )
    buttons = row.column(align=True)
    InsertWaypoint.button(buttons, "")
    RemoveWaypoint.button(buttons, "")
    buttons.menu(WaypointsMenu.bl_idname, text="", icon="DOWNARROW_HLT")
    MoveWaypoint.button(buttons, "", "TRIA_UP", by=-1)
    MoveWaypoint.button(buttons, "", "TRIA_DOWN", by=1)
    if recipe.stored.rows:
        _draw_row(layout, recipe, active_row(recipe, selection))


def _draw_row(layout: Layout, recipe: AnyRecipe, index: int) -> None:
    row = recipe.stored.rows[index]
    unused = set() if recipe.stored.kind == "CUBIC" else {"handles"}
    if unused or row.handles not in BY_HAND:
        unused |= {"left_handles", "right_handles"}
    if not recipe.values["ground"]:
        unused.add("pinned")

    def draw(place: Layout, names: Iterable[str]) -> None:
        column = split_column(place)
        for each in (COLUMNS[name] for name in names if name not in unused):
            draw_field(column, each.item, row, SwitchAuto.of(recipe, each, index))

    draw(layout, _MAIN_COLUMNS)
    if more := sub_panel(layout, "splinetools waypoint", "More of This Waypoint"):
        draw(more, (name for name in COLUMNS if name not in _MAIN_COLUMNS))


CLASSES = (
    AddWaypoints,
    InsertWaypoint,
    RemoveWaypoint,
    MoveWaypoint,
    ReversePath,
    SortWaypoints,
    WaypointsMenu,
    WaypointList,
)


def register() -> None:
    active = props.IntProperty(
        name="Waypoint",
        description="Click to select it, or double-click to rename it",
        get=_get_row,
        set=_set_row,
    )
    setattr(bpy.types.WindowManager, _ACTIVE_ROW, active)


def unregister() -> None:
    delattr(bpy.types.WindowManager, _ACTIVE_ROW)
