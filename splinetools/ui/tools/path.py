"""The Path panel."""

from typing import Any

from bpy.types import FileHandler

from ...blender.types import Context, Layout
from ...core.errors import SplineToolsError
from ...engine.recipe import recipes_of
from ...tools.path import add_path, build_path, import_path, in_natural_order
from .. import text
from ..files import browse, file_properties
from ..operators import Arguments, CommandOperator
from ..overlay import SWITCH
from ..panels import ToolPanel, draw_settings, guarded_button, main_buttons, result_panel
from ..selection import PATH_TOOLS, Selection
from ..viewport import bring_into_view
from .waypoints import draw_waypoints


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
        main_buttons(layout, selection, AddPath)
        row = layout.row(align=True)
        obstacle = guarded_button(row, selection, BuildPath)
        ImportPath.button(row, "Import...")
        if path is None:
            if obstacle and not AddPath.obstacle(selection):
                text.hint(layout, obstacle)
            return
        recipes = [each for each in recipes_of(path) if each.tool.name in PATH_TOOLS]
        if not recipes:
            text.hint(layout, f'"{path.name}" is a path as it is. Edit it in Edit Mode')
        for recipe in recipes:
            if body := result_panel(layout, recipe, path.name, "CURVE_DATA"):
                draw_settings(body, recipe)
                if recipe.tool.name == "build_path":
                    draw_waypoints(body, recipe, selection)


CLASSES = (BuildPath, AddPath, ImportPath, DropTrack, PathPanel)
