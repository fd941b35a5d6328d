"""The Extrude panel."""

from typing import Any

from ...core.errors import SplineToolsError
from ...scene.extrude import extrude, place
from ..operators import Arguments, CommandOperator
from ..panels import ToolPanel, draw_along_path, main_buttons, result_panel
from ..selection import Selection, holds, is_flat


class Extrude(CommandOperator, calls=extrude):
    bl_label = "Extrude Along Path"
    icon = "MOD_SCREW"
    first = ("profile", "thickness")
    selects_result = True

    @classmethod
    def gather(cls, selection: Selection) -> list[Arguments]:
        path = selection.path_to_use("Select a path or any curve")
        drawings = (
            each for each in selection.objects if each.type in ("MESH", "CURVE", "FONT") and each != path
        )
        profile = next((each for each in drawings if not holds(each) and is_flat(each, within=1e-3)), None)
        return [{"path": path, "profile": profile} if profile else {"path": path}]


class Place(CommandOperator, calls=place):
    bl_label = "Place Along Path"
    icon = "MOD_ARRAY"
    selects_result = True

    @classmethod
    def gather(cls, selection: Selection) -> list[Arguments]:
        hint = "Select a path and the object to copy along it"
        path = selection.path_to_use(hint)
        if not (sources := selection.riders(path)):
            raise SplineToolsError(hint)
        return [{"object": each, "path": path} for each in sources]


class ExtrudePanel(ToolPanel):
    bl_idname = "SPLINETOOLS_PT_extrude"
    bl_label = "Extrude"

    @staticmethod
    def fill(layout: Any, selection: Selection) -> None:
        recipes = selection.recipes("extrude", "place")
        main_buttons(layout, selection, Extrude, explain=not recipes)
        Place.button(layout)
        for recipe in recipes:
            operator = Extrude if recipe.tool.name == "extrude" else Place
            if body := result_panel(layout, recipe, recipe.owner.name, operator.icon):
                draw_along_path(body, recipe, operator.first)


CLASSES = (Extrude, Place, ExtrudePanel)
