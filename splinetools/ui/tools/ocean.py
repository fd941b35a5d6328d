"""The Ocean panel."""

from typing import Any

from ...core.errors import SplineToolsError
from ...scene import live, objects
from ...scene.ocean import add_float, add_ocean
from ...scene.ocean.modifier import input_for, ocean_modifier
from ...scene.ocean.settings import INPUTS
from ...scene.ocean.tool import is_grid
from ...scene.recipe import Recipe
from ..fields import Drawer, property_of
from ..operators import Arguments, CommandOperator
from ..panels import ToolPanel, draw_settings, result_panel
from ..selection import Selection, holds, is_flat

_GRID = {"size", "resolution"}


class AddOcean(CommandOperator, calls=add_ocean):
    icon = "MOD_OCEAN"
    first = ("mode", "preset", "waves")
    selects_result = True

    @classmethod
    def gather(cls, selection: Selection) -> list[Arguments]:
        """A plane or a river becomes water. A boat or a cube that happens to be selected does not."""
        mesh = _dry_mesh(selection)
        is_surface = mesh and (is_flat(mesh, within=0.1) or holds(mesh, "extrude"))
        return [{"object": mesh if is_surface else None}]

    def unused(self) -> set[str]:
        return _GRID if self.properties.object else {"shore"}


def _dry_mesh(selection: Selection) -> Any:
    mesh = next((each for each in selection.objects if each.type == "MESH"), None)
    return mesh if mesh and objects.is_editable(mesh) and not holds(mesh, "add_ocean", "add_float") else None


class AddFloat(CommandOperator, calls=add_float):
    bl_label = "Float"
    icon = "MOD_WAVE"

    @classmethod
    def gather(cls, selection: Selection) -> list[Arguments]:
        bodies = [each for each in selection.objects if not holds(each, "add_ocean")]
        seas = [each for each in selection.objects if holds(each, "add_ocean")]
        if bodies and not seas:
            seas = [each for each in live.owners() if holds(each, "add_ocean")]
            seas = seas if len(seas) == 1 else []
        if not bodies or not seas:
            raise SplineToolsError("To float something, select it and an ocean")
        # The parts of a boat go with it.
        chosen = set(bodies)
        return [{"object": each, "sea": seas[0]} for each in bodies if each.parent not in chosen]


class OceanPanel(ToolPanel):
    bl_idname = "SPLINETOOLS_PT_ocean"
    bl_label = "Ocean"

    @staticmethod
    def fill(layout: Any, selection: Selection) -> None:
        row = layout.row(align=True)
        row.scale_y = 1.3
        AddOcean.button(row, object="")
        AddFloat.button(row)
        if (mesh := _dry_mesh(selection)) and not holds(mesh, "bake_follow", "place"):
            AddOcean.button(layout, "Turn Mesh into Water", "MOD_FLUIDSIM", object=mesh.name)
        for recipe in selection.recipes("add_float"):
            if body := result_panel(layout, recipe, recipe.owner.name, AddFloat.icon):
                draw_settings(body, recipe)
        for recipe in selection.recipes("add_ocean"):
            if body := result_panel(layout, recipe, recipe.owner.name, AddOcean.icon):
                without = () if is_grid(recipe) else _GRID
                draw_settings(body, recipe, AddOcean.first, without, _modifier_fields(recipe))


def _modifier_fields(recipe: Recipe[Any]) -> dict[str, Drawer]:
    modifier = ocean_modifier(recipe.owner)
    if modifier is None:
        return {"mode": lambda layout, setting: None}

    def shore(layout: Any, setting: Any) -> None:
        layout.prop_search(
            *input_for(modifier, "shore").field, recipe.owner, "vertex_groups", text=setting.title
        )

    return {name: property_of(*input_for(modifier, name).field) for name in INPUTS} | {"shore": shore}


CLASSES = (AddOcean, AddFloat, OceanPanel)
