"""Brings extrusions and placements from earlier releases up to today's format."""

from ...blender import objects
from ...engine.migrations import migration
from ...engine.recipe import AnyRecipe
from ..path import path_moves, read_path
from .materials import stock_name
from .procedural import look_of_new
from .space import note_path


@migration("extrude", "place", to=2)
def note_materials(recipe: AnyRecipe) -> None:
    """Version 1 kept no record of how a stock material was made, which tells whether it was edited."""
    for slot in recipe.owner.material_slots:
        if slot.material and (name := stock_name(slot.material)):
            objects.note_look(slot.material, look_of_new(name))


@migration("extrude", "place", to=2)
def check_path(recipe: AnyRecipe) -> None:
    """The path may have been edited while the add-on was off."""
    settings = recipe.settings
    if not path_moves(settings.path) and note_path(recipe, read_path(settings.path, settings.spline)):
        recipe.set(fingerprint="")
