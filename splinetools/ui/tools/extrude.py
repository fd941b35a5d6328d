"""The Extrude panel."""

from ...blender.types import Layout
from ...engine.recipe import recipes_of
from ...tools.extrude import extrude, place
from ...tools.path.ground import path_carved_by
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
        """A flat drawing that is selected too is the profile. Several are strokes, as of an SVG file."""
        path = cls.path_in(selection)
        others = [each for each in selection.besides([path]) if each.type in ("MESH", "CURVE", "FONT")]
        drawings = [each for each in others if not holds(each) and is_flat(each, within=1e-3)]
        if sum(each.type == "CURVE" for each in drawings) > 1:
            drawings = [each for each in drawings if each.type != "CURVE"]
        curves = [] if "path" in selection.named else [each for each in others if each.type == "CURVE"]
        paths = [path, *(each for each in curves if each not in drawings)]
        shared: Arguments = {"profile": drawings[0]} if drawings else {}
        size = max(max(each.dimensions[:]) for each in paths)
        if 0 < size < 1 and not (drawings or "profile" in selection.named or any(map(holds, paths))):
            shared["width"] = float(f"{size / 50:.1g}")  # The usual width of 1 would swallow it.
        return [{"path": each, **shared} for each in paths]


class Place(AlongPath, calls=place):
    bl_label = "Place Along Path"
    icon = "MOD_ARRAY"
    needs = "Select a path and the object to copy along it"
    selects_result = True

    @classmethod
    def gather(cls, selection: Selection) -> list[Arguments]:
        """A terrain that is selected too is the ground. Under a bridge or over a tunnel it is not wanted."""
        path, riders = cls.path_in(selection), cls.riders_in(selection)
        ground = selection.ground_under([path])
        if ground is None or riders == [ground]:
            return [{"object": each, "path": path} for each in riders]
        only = {"only": "GROUND"} if path in map(path_carved_by, recipes_of(ground)) else {}
        shared = {"path": path, "ground": ground, "upright": True, **only}
        return [{"object": each, **shared} for each in riders if each != ground]


class ExtrudePanel(ToolPanel):
    bl_idname = "SPLINETOOLS_PT_extrude"
    bl_label = "Extrude"
    shows = ("extrude", "place")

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
