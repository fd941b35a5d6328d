"""The objects that a result's nodes read. They are in no scene, so nothing shows or exports them."""

from collections.abc import Iterable

import bpy
from bpy.types import ID, Object

from ..blender import objects, rollback, undo_log
from .recipe import AnyRecipe

_HIDDEN = "splinetools_hidden"


def new_hidden(name: str, data: ID | None, is_instanced: bool = False) -> Object:
    """Blender evaluates it for its readers all the same. The instances of a disabled one would not show."""
    helper = rollback.created(bpy.data.objects.new(name, data))
    helper.hide_viewport = helper.hide_render = helper.hide_select = not is_instanced
    helper[_HIDDEN] = True
    objects.mark_as_helper(helper)
    return helper


def hide_again(new: Iterable[Object]) -> None:
    """Append and Paste put every object that comes along into the scene, and show it."""
    for helper in (each for each in new if each.get(_HIDDEN) and objects.is_local(each)):
        collections = helper.users_collection
        is_read = helper.users > len(collections)  # If not, it is a copy that the user has made.
        for collection in filter(objects.is_local, collections if is_read else ()):
            undo_log.note_lasting_change()
            collection.objects.unlink(helper)
            helper.hide_viewport = helper.hide_select = helper.hide_render


def helper_object(recipe: AnyRecipe, role: str, is_instanced: bool = False) -> Object:
    """A mesh object, made on first use."""
    helper: Object | None = recipe.linked(role)
    if helper is None or not objects.is_local(helper):
        name = f"{recipe.owner.name[:50]} {role}"
        helper = new_hidden(name, rollback.created(bpy.data.meshes.new(name)), is_instanced)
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
    set_free(helper)


def set_free(helper: Object) -> None:
    """It is no recipe's any more, and only stays out of the scene."""

    def unmark() -> None:
        for name in set(helper.keys()) - {_HIDDEN}:
            del helper[name]

    rollback.on_success(unmark)
