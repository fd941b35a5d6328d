"""The Extrude panel."""

from ...blender.types import Layout
from ...tools.extrude import extrude, place
from ..operators import Arguments
from ..panels import ToolPanel, guarded_button, main_buttons, result_panel
from ..selection import Selection, holds, is_flat
from .along import AlongPath, draw_along_path


class Extrude(AlongPath, calls=extrude):
    bl_label = "Extrude Along Path"
    icon = "MOD_SCREW"
    needs = "Select a path or any curve"
    first = ("profile", "thickness")
    selects_result = True

    @classmethod
    def gather(cls, selection: Selection) -> list[Arguments]:
        """A flat drawing that is selected too is the profile."""
        path = cls.path_in(selection)
        drawings = (
            each for each in selection.objects if each.type in ("MESH", "CURVE", "FONT") and each != path
        )
        profile = next((each for each in drawings if not holds(each) and is_flat(each, within=1e-3)), None)
        return [{"path": path, "profile": profile} if profile else {"path": path}]


class Place(AlongPath, calls=place):
    bl_label = "Place Along Path"
    icon = "MOD_ARRAY"
    needs = "Select a path and the object to copy along it"
    selects_result = True

    @classmethod
    def gather(cls, selection: Selection) -> list[Arguments]:
        return [{"object": each, "path": cls.path_in(selection)} for each in cls.riders_in(selection)]


class ExtrudePanel(ToolPanel):
    bl_idname = "SPLINETOOLS_PT_extrude"
    bl_label = "Extrude"

    @staticmethod
    def fill(layout: Layout, selection: Selection) -> None:
        recipes = selection.recipes("extrude", "place")
        main_buttons(layout, selection, Extrude, explain=not recipes)
        guarded_button(layout, selection, Place)
        for recipe in recipes:
            operator = Extrude if recipe.tool.name == "extrude" else Place
            if body := result_panel(layout, recipe, recipe.owner.name, operator.icon):
                draw_along_path(body, recipe, operator.first)


CLASSES = (Extrude, Place, ExtrudePanel)
