"""The linked copies that share a result's mesh, and on a moving path its stored motion."""

import bpy
from bpy.types import Object

from ...blender import objects
from ...blender.nodes.groups import is_older
from ...blender.nodes.modifiers import ModifierInput, find_modifier
from ...engine.copies import linked_copies
from ...engine.recipe import AnyRecipe, recipes_of
from . import instances, moving, playback
from .space import is_pinned


def copies_of(recipe: AnyRecipe) -> list[Object]:
    """None for a pinned result: its motion is in the world, where the copies would lie on top of it."""
    return [] if is_pinned(recipe) else linked_copies(recipe.owner)


def players_of(recipe: AnyRecipe) -> list[Object]:
    """The objects that play its stored motion, and are no results themselves."""
    table = recipe.linked(moving.TABLE)
    return [
        each
        for each in (bpy.data.objects if table else ())
        if any(found.get() == table for found in _tables(each))
        and objects.is_editable(each)
        and not any(own.tool is recipe.tool for own in recipes_of(each))
    ]


def stop(copy: Object) -> None:
    """It keeps the shape that it was built in."""
    for each in _tables(copy):
        each.assign(None)


def _tables(owner: Object) -> list[ModifierInput]:
    found = filter(None, (find_modifier(owner, name) for name in (moving.GROUP, instances.MOVING)))
    return [ModifierInput(each, "Table") for each in found if not is_older(each.node_group, playback.VERSION)]
