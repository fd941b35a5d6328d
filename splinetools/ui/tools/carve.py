"""The Ground panel."""

import bpy

from ...blender.types import Context, Layout
from ...core.errors import SplineToolsError
from ...engine.memory import Report
from ...engine.recipe import AnyRecipe, recipes_of
from ...samples.building import add_sample
from ...tools.carve import CARVE, carve
from ...tools.carve.beds import road_of
from ...tools.extrude import extrude, place
from ..operators import Arguments, CommandOperator
from ..panels import ToolPanel, draw_settings, main_buttons, result_panel
from ..recipes import RecipeOperator
from ..selection import Selection, holds, path_under, widest
from ..viewport import keep_surfaces_apart


class Carve(CommandOperator, calls=carve):
    bl_label = "Carve Terrain"
    icon = "RNDCURVE"

    @classmethod
    def gather(cls, selection: Selection) -> list[Arguments]:
        named = selection.named
        roads = (
            [named["road"]] if "road" in named else [e for e in selection.besides(()) if holds(e, "extrude")]
        )
        others = (each for each in selection.besides(roads) if each.type == "MESH" and not path_under(each))
        ground = named.get("ground") or widest(others)
        if not (ground and roads):
            raise SplineToolsError("Select a terrain and a road that was extruded")
        return [{"ground": ground, "road": each} for each in roads]

    def run(self, context: Context) -> None:
        given = self.calls(context)[0]["ground"]
        super().run(context)
        ground = bpy.data.objects[given] if isinstance(given, str) else given
        width = Report.of(recipes_of(ground, CARVE)[-1]).figures["width"]
        keep_surfaces_apart(min(ground.dimensions.length, 100 * width))


class LineTunnels(RecipeOperator):
    """Extrude a lining through each of this road's tunnels"""

    bl_idname = "splinetools.line_tunnels"
    bl_label = "Line Tunnels"
    icon = "SPHERECURVE"

    def change(self, recipe: AnyRecipe) -> None:
        road = road_of(recipe).settings
        along = {"start": road.start, "end": road.end, "spline": road.spline}
        extrude(road.path, "TUNNEL", name="Tunnels", only="TUNNELS", **along)


class AddPillars(RecipeOperator):
    """Stand each of this road's bridges on pillars"""

    bl_idname = "splinetools.add_pillars"
    bl_label = "Add Pillars"
    icon = "MESH_CYLINDER"

    def change(self, recipe: AnyRecipe) -> None:
        road, width = road_of(recipe).settings, Report.of(recipe).figures["width"]
        pillar = add_sample("PILLAR", "Pillar", width, paint=(0.45, 0.45, 0.43))
        right, up = road.offset
        place(
            pillar,
            road.path,
            spacing=2 * width,
            name="Pillars",
            offset=(right, 0, up - 0.015 * width),  # Within the slab.
            start=road.start,
            end=road.end,
            spline=road.spline,
            ground=recipe.owner,
            stretch=True,
            only="BRIDGES",
        )
        pillar.hide_render = True
        pillar.hide_set(True)


class GroundPanel(ToolPanel):
    bl_idname = "SPLINETOOLS_PT_ground"
    bl_label = "Ground"
    shows = ("carve",)

    @classmethod
    def fits(cls, selection: Selection) -> bool:
        return super().fits(selection) or not Carve.obstacle(selection)

    @staticmethod
    def fill(layout: Layout, selection: Selection) -> None:
        recipes = selection.recipes(CARVE.name)
        main_buttons(layout, selection, Carve, explain=not recipes)
        for recipe in recipes:
            road = recipe.stored.road
            if body := result_panel(layout, recipe, road.name if road else "No Road", Carve.icon):
                draw_settings(body, recipe)
                figures, row = Report.of(recipe).figures, body.row(align=True)
                for operator, name in ((AddPillars, "bridges"), (LineTunnels, "tunnels")):
                    if figures.get(name):
                        operator.button(row, recipe)


CLASSES = (Carve, LineTunnels, AddPillars, GroundPanel)
