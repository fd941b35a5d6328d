"""The Ocean panel."""

from bpy.types import Object

from ...blender import objects
from ...blender.types import Context, Layout, Properties
from ...core.errors import SplineToolsError
from ...engine import live
from ...engine.recipe import AnyRecipe
from ...engine.settings import Setting
from ...tools.ocean import add_float, add_ocean, add_wake
from ...tools.ocean.inputs import input_for
from ...tools.ocean.modifier import ocean_modifier
from ...tools.ocean.settings import INPUTS, PRESETS
from ...tools.ocean.tool import is_grid
from ..fields import Drawer, property_of
from ..operators import Arguments, CommandOperator, Consequence
from ..panels import ToolPanel, draw_settings, guarded_button, result_panel
from ..selection import PATH_TOOLS, Selection, holds, is_flat, wholes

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

    @classmethod
    def description(cls, context: Context, properties: Properties) -> str:
        if properties.object:
            return f'Give "{properties.object}" waves, as for a lake or a river'
        return "Make a new grid of moving water"

    @classmethod
    def consequence_of(cls, setting: Setting) -> Consequence | None:
        def apply_preset(holder: Properties) -> None:
            for name, value in PRESETS[holder.preset].items():
                setattr(holder, name, value)

        def choose_river(holder: Properties) -> None:
            if holder.flow and holder.preset == "BREEZE":
                holder.preset = "RIVER"

        return {"preset": apply_preset, "flow": choose_river}.get(setting.name)

    def unused(self, selection: Selection) -> set[str]:
        return _GRID if self.properties.object else {"shore", "subdivisions"}


def _dry_mesh(selection: Selection) -> Object | None:
    mesh = next((each for each in selection.objects if each.type == "MESH"), None)
    return (
        mesh
        if mesh and objects.is_editable(mesh) and not holds(mesh, "add_ocean", "add_float", "add_wake")
        else None
    )


class AddFloat(CommandOperator, calls=add_float):
    bl_label = "Float"
    icon = "MOD_WAVE"

    @classmethod
    def gather(cls, selection: Selection) -> list[Arguments]:
        return _boats(selection, "To float something, select it and one ocean")


class AddWake(CommandOperator, calls=add_wake):
    icon = "FORCE_WIND"

    @classmethod
    def gather(cls, selection: Selection) -> list[Arguments]:
        return _boats(selection, "To give a boat a wake, select it and one ocean")


def _boats(selection: Selection, otherwise: str) -> list[Arguments]:
    """The scene's only ocean need not be selected. A path that is selected with its boat stays dry."""
    ridden = {e.stored.sea for e in selection.recipes("add_float") if e.stored.sea}
    seas = _seas(selection.objects) or list(ridden) or _seas(live.owners())
    sea = selection.named.get("sea") or (seas[0] if len(seas) == 1 else None)
    dry = [each for each in selection.besides(seas) if not holds(each, *PATH_TOOLS)]
    riders = selection.riders(selection.path) if selection.path else dry
    bodies = wholes([each for each in riders if each not in seas and not holds(each, *PATH_TOOLS)] or dry)
    if "object" in selection.named:
        bodies = [selection.named["object"]]
    if not bodies or not sea:
        raise SplineToolsError(otherwise)
    return [{"object": each, "sea": sea} for each in bodies]


def _seas(candidates: list[Object]) -> list[Object]:
    return [each for each in candidates if holds(each, "add_ocean")]


class OceanPanel(ToolPanel):
    bl_idname = "SPLINETOOLS_PT_ocean"
    bl_label = "Ocean"
    shows = ("add_ocean", "add_float", "add_wake")

    @staticmethod
    def fill(layout: Layout, selection: Selection) -> None:
        row = layout.row(align=True)
        row.scale_y = 1.3
        AddOcean.button(row, object="")
        guarded_button(row, selection, AddFloat)
        guarded_button(layout, selection, AddWake)
        if (mesh := _dry_mesh(selection)) and not holds(mesh, "bake_follow", "place"):
            AddOcean.button(layout, "Turn Mesh into Water", "MOD_FLUIDSIM", object=mesh.name)
        for recipe in selection.recipes("add_float"):
            if body := result_panel(layout, recipe, recipe.owner.name, AddFloat.icon):
                draw_settings(body, recipe)
        for recipe in selection.recipes("add_wake"):
            if body := result_panel(layout, recipe, f"Wake of {recipe.owner.name}", AddWake.icon):
                draw_settings(body, recipe)
        for recipe in selection.recipes("add_ocean"):
            if body := result_panel(layout, recipe, recipe.owner.name, AddOcean.icon):
                without = () if is_grid(recipe) else _GRID
                draw_settings(body, recipe, AddOcean.first, without, _modifier_fields(recipe))


def _modifier_fields(recipe: AnyRecipe) -> dict[str, Drawer]:
    modifier = ocean_modifier(recipe.owner)
    if modifier is None:
        return {"mode": lambda layout, setting: None}

    def shore(layout: Layout, setting: Setting) -> None:
        layout.prop_search(
            *input_for(modifier, "shore").field, recipe.owner, "vertex_groups", text=setting.title
        )

    return {name: property_of(*input_for(modifier, name).field) for name in INPUTS} | {"shore": shore}


CLASSES = (AddOcean, AddFloat, AddWake, OceanPanel)
