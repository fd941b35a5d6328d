"""Brings oceans and floats from earlier releases up to today's format."""

from bpy.types import Object

from ...blender import context, objects, rollback
from ...blender.nodes.groups import inputs_of, note_inputs
from ...blender.types import Struct
from ...engine.migrations import migration
from ...engine.recipe import AnyRecipe
from .dry import dry_matrices
from .hull import pivot_of
from .inputs import label_of
from .material import is_water, look_of_released_water
from .modifier import ocean_modifier
from .settings import AS_RELEASED, INPUTS


@migration("add_ocean", to=2)
def note_what_was_made(recipe: AnyRecipe) -> None:
    """Version 1 found an input by its name, which the user may have changed, and deleted edited materials."""
    if modifier := ocean_modifier(recipe.owner):
        group: Struct = modifier.node_group
        labels = {each.description: label_of(name) for name, each in INPUTS.items()}
        note_inputs(
            group, {labels.get(each.description, each.name): each.identifier for each in inputs_of(group)}
        )
    for slot in recipe.owner.material_slots:
        if slot.material and is_water(slot.material):
            objects.note_look(slot.material, look_of_released_water())


@migration("add_ocean", to=2)
def keep_look(recipe: AnyRecipe) -> None:
    for name, value in AS_RELEASED.items():
        rollback.assign(recipe.stored, name, value)


@migration("add_float", to=2)
def unlink_helpers(recipe: AnyRecipe) -> None:
    """Version 1 kept them in the scene, from where exporters took them along."""
    for helper in (block for _, block in recipe.links() if isinstance(block, Object)):
        for home in filter(objects.is_local, helper.users_collection):
            home.objects.unlink(helper)


@migration("add_float", to=2)
def note_probe_inputs(recipe: AnyRecipe) -> None:
    if (probe := recipe.linked("Probe")) and probe.modifiers and (group := probe.modifiers[0].node_group):
        note_inputs(group, {each.name: each.identifier for each in inputs_of(group)})


@migration("add_float", to=2)
def keep_waterline(recipe: AnyRecipe) -> None:
    """Version 1 measured the draft from the origin, however far that was from the hull."""
    if (pivot := pivot_of(recipe.owner)).any():
        matrix = dry_matrices([recipe.owner], [context.scene().frame_start])[0, 0]
        rollback.assign(recipe.stored, "draft", recipe.stored.draft - float(matrix[2, :3] @ pivot))
