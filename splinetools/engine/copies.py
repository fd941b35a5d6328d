"""Linked copies that one result makes of another, as a flock does. They show each rebuild of it."""

import bpy
from bpy.types import Object

from ..blender import objects
from .recipe import recipes_of


def linked_copies(original: Object) -> list[Object]:
    """The copies that still share its data, and have no recipe of their own to make that."""
    data = original.data
    if data is None or data.users < 2:
        return []
    recipes = (recipe for each in (original, *objects.ancestors(original)) for recipe in recipes_of(each))
    roots = {root for recipe in recipes for root in recipe.tool.copies(recipe)}
    return [
        each
        for each in bpy.data.objects
        if each.data == data
        and not roots.isdisjoint((each, *objects.ancestors(each)))
        and objects.is_editable(each)
        and not any(recipe.tool.makes_object for recipe in recipes_of(each))
    ]
