"""Objects that the user has deleted, and that Blender keeps in the file because a recipe points at them.

When the last recipe lets go of one, it would go on moving its children until the file is opened again.
"""

import bpy
from bpy.types import Object

from ..blender import objects
from . import home
from .recipe import recipes_of


def kept_among(unlinked: list[Object]) -> list[Object]:
    gone = objects.deleted_among(each for each in unlinked if not objects.is_helper(each))
    recipes = [recipe for owner in (bpy.data.objects if gone else ()) for recipe in recipes_of(owner)]
    held = {block for each in recipes for block in (*each.references, *dict(each.links()).values())}
    given = {each.values.get(name) for each in recipes for name in home.Home.of(each).unlinked.split()}
    return [each for each in gone if each in held and each not in given]
