"""The Path panel."""

from typing import Any

from bpy.types import FileHandler, Object

from ...blender.objects import in_natural_order
from ...blender.types import Context, Layout
from ...core.errors import SplineToolsError
from ...engine.rebuilding import EDITED_BY_HAND
from ...engine.recipe import AnyRecipe, recipes_of
from ...tools.path import PATH, add_path, build_path, convert_curve, import_path
from .. import text
from ..fields import sub_panel
from ..files import browse, file_properties
from ..operators import Arguments, CommandOperator
from ..overlay import SWITCH
from ..panels import ToolPanel, draw_settings, guarded_button, result_panel
from ..pen.operators import DrawPath
from ..recipes import SelectObject
from ..selection import PATH_TOOLS, Selection, results_on
from ..viewport import bring_into_view
from .waypoints import draw_waypoints

_MAX_LISTED = 12


class BuildPath(CommandOperator, calls=build_path):
    icon = "CURVE_PATH"
    selects_result = True

    @classmethod
    def gather(cls, selection: Selection) -> list[Arguments]:
        """Any objects can be waypoints, but among empties a mesh is the ground, or selected by the way."""
        empties = [each for each in selection.objects if each.type == "EMPTY"]
        waypoints = empties or [each for each in selection.objects if each.type != "CURVE"]
        if len(waypoints) < 2:
            raise SplineToolsError("Select two or more empties to build a path, in the order of their names")
        ground = selection.ground_under(empties) if empties else None
        return [{"waypoints": in_natural_order(waypoints), **({"ground": ground} if ground else {})}]


class AddPath(CommandOperator, calls=add_path):
    icon = "ADD"
    selects_result = True

    @classmethod
    def gather(cls, selection: Selection) -> list[Arguments]:
        return [{"location": selection.context.scene.cursor.location[:]}]


class ImportPath(CommandOperator, calls=import_path):
    icon = "IMPORT"
    selects_result = True
    __annotations__ = file_properties(".csv", ".tsv", ".txt", ".gpx", ".kml", ".geojson", ".json")

    def invoke(self, context: Context, event: object) -> set[str]:
        if self.filepath or self.properties.is_property_set("file"):
            return self.execute(context)
        return browse(self, context)

    def run(self, context: Context) -> None:
        if not self.properties.is_property_set("file"):
            self.file = self.filepath
        if not self.properties.file:
            raise SplineToolsError("No file was given. Choose a CSV, GPX, KML or GeoJSON file.")
        super().run(context)
        if self.options.is_invoke and (path := Selection(context).path):
            bring_into_view(path)


class ConvertCurve(CommandOperator, calls=convert_curve):
    bl_label = "Give It Waypoints"
    bl_options = {"UNDO"}
    icon = "EMPTY_AXIS"

    @classmethod
    def gather(cls, selection: Selection) -> list[Arguments]:
        if selection.path is None:
            raise SplineToolsError("Select a curve")
        return [{"curve": selection.path}]


class DropTrack(FileHandler):
    bl_idname = "SPLINETOOLS_FH_track"
    bl_label = "Path (CSV, GPX, KML, GeoJSON)"
    bl_import_operator = ImportPath.bl_idname
    bl_file_extensions = ".csv;.tsv;.gpx;.kml;.geojson"

    @classmethod
    def poll_drop(cls, context: Any) -> bool:
        return bool(context.area and context.area.type == "VIEW_3D")


class PathPanel(ToolPanel):
    bl_idname = "SPLINETOOLS_PT_path"
    bl_label = "Path"

    def draw_header_preset(self, context: Context) -> None:
        layout = self.layout
        layout.prop(context.scene, SWITCH, text="", icon="OVERLAY")
        layout.separator(factor=0.5)

    @staticmethod
    def fill(layout: Layout, selection: Selection) -> None:
        path = selection.path
        row = layout.row(align=True)
        row.scale_y = 1.3
        guarded_button(row, selection, AddPath)
        row.operator(DrawPath.bl_idname, icon=DrawPath.icon)
        row = layout.row(align=True)
        obstacle = guarded_button(row, selection, BuildPath)
        ImportPath.button(row, "Import...")
        if path is None:
            if obstacle and not AddPath.obstacle(selection):
                text.hint(layout, obstacle)
            return
        recipes = [each for each in recipes_of(path) if each.tool.name in PATH_TOOLS]
        if not recipes:
            text.hint(layout, f'"{path.name}" is a path as it is')
            ConvertCurve.button(layout)
        for recipe in recipes:
            if body := result_panel(layout, recipe, path.name, "CURVE_DATA"):
                _draw_path(body, recipe, selection)


def _draw_path(layout: Layout, recipe: AnyRecipe, selection: Selection) -> None:
    """With a waypoint selected, its own values come first, and the path's are folded away."""
    has_waypoints = recipe.tool is PATH
    if has_waypoints and recipe.problem == EDITED_BY_HAND:
        ConvertCurve.button(layout, "Keep the Edit")
    _draw_results(layout, recipe.owner)
    if has_waypoints and selection.active != recipe.owner:
        draw_waypoints(layout, recipe, selection)
        if body := sub_panel(layout, "splinetools path settings", "Path Settings"):
            draw_settings(body, recipe)
        return
    draw_settings(layout, recipe)
    if has_waypoints:
        draw_waypoints(layout, recipe, selection)
    else:
        ConvertCurve.button(layout)


def _draw_results(layout: Layout, path: Object) -> None:
    owners = list(dict.fromkeys(each.owner for each in results_on(path)))
    grid = layout.grid_flow(columns=2, even_columns=True, align=True, row_major=True)
    for each in owners[:_MAX_LISTED]:
        SelectObject.button(grid, each, each.name)
    if len(owners) > _MAX_LISTED:
        text.hint(layout, f"and {len(owners) - _MAX_LISTED:,} more on this path")


CLASSES = (BuildPath, AddPath, ImportPath, ConvertCurve, DropTrack, PathPanel)
