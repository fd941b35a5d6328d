"""The objects that a result's nodes read. They are in no scene, so nothing shows or exports them."""

import bpy
from bpy.types import Object

from ..blender import objects, rollback
from .recipe import AnyRecipe


def helper_object(recipe: AnyRecipe, role: str) -> Object:
    """A mesh object, made on first use."""
    helper: Object | None = recipe.linked(role)
    if helper is None or not objects.is_local(helper):
        name = f"{recipe.owner.name[:50]} {role}"
        helper = rollback.created(bpy.data.objects.new(name, rollback.created(bpy.data.meshes.new(name))))
        objects.mark_as_helper(helper)
        recipe.link(role, helper)
    return helper


def drop_helper(recipe: AnyRecipe, role: str) -> None:
    if helper := recipe.linked(role):
        recipe.link(role, None)
        objects.delete(helper if objects.is_local(helper) else None)


def release_helpers(recipe: AnyRecipe) -> None:
    """They then last as long as a modifier reads them."""
    for role, helper in recipe.links():
        if isinstance(helper, Object) and objects.is_helper(helper):
            release_helper(recipe, role, helper)


def release_helper(recipe: AnyRecipe, role: str, helper: Object) -> None:
    recipe.link(role, None)
    rollback.on_success(helper.id_properties_clear)
