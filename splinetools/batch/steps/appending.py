"""`append`: objects from a .blend, without what the tools had added to them."""

from collections.abc import Sequence
from pathlib import Path

import bpy
from bpy.types import Object

from ...blender import context, objects
from ...blender.keys import action_of, assign_action, slot_of
from ...core.errors import SplineToolsError, suggest
from ...engine.recipe import AnyRecipe, recipes_of
from ...engine.settings import REQUIRED, Settings, Text
from ...tools.follow.baking import BAKE
from ...tools.follow.group import LEADER
from ..recipes import is_made_by_a_tool
from .fields import file_of_kind, list_of
from .models import arrivals
from .table import step


class Append(Settings):
    file: str = file_of_kind(REQUIRED, "The file that has them", suffixes=(".blend",))
    objects: Sequence[str] = list_of(REQUIRED, "The objects to bring", Text(REQUIRED, ""))
    collections: Sequence[str] = list_of((), "The collections to bring", Text(REQUIRED, ""))


@step(Append)
def append(settings: Append) -> dict[str, Object]:
    """Bring objects from a .blend, as they were before any of the tools worked on them."""
    file = Path(settings.file)
    with arrivals(file) as new, bpy.data.libraries.load(str(file)) as (contents, wanted):  # type: ignore[func-returns-value, attr-defined]
        for kind in ("objects", "collections"):
            for name in set(getattr(settings, kind)) - set(getattr(contents, kind)):
                nearest = suggest(name, getattr(contents, kind))
                raise SplineToolsError(f'{file.name} has no {kind[:-1]} "{name[:80]}". {nearest}')
        wanted.objects, wanted.collections = list(settings.objects), list(settings.collections)
    root = context.scene().collection
    for collection in wanted.collections:
        root.children.link(collection)
    arrived, placed = [each for each in new if isinstance(each, Object)], set(root.all_objects)
    for each in arrived:
        if each not in placed:
            root.objects.link(each)
    context.view_layer().update()
    pairs = zip(settings.objects, wanted.objects, strict=True)
    named = {name: each for name, each in pairs if not is_made_by_a_tool(each)}
    _strip(arrived, set(wanted.objects) | (placed & set(arrived)))
    return named


def _strip(arrived: list[Object], named: set[Object]) -> None:
    """Takes off every result, and deletes the objects that came along only for a result's sake."""
    made = {each for each in arrived if is_made_by_a_tool(each)}
    recipes = [recipe for each in arrived if each not in made for recipe in reversed(recipes_of(each))]
    for recipe in recipes:
        _remove(recipe, named)
    for recipe in recipes:  # They are erased only later, and must not count as users until then.
        recipe.item.links.clear()
        recipe.item.property_unset(recipe.tool.name)
    kept = named - made
    users = bpy.data.user_map(subset=arrived)
    while needed := {
        each for each in set(arrived) - kept - made if users[each] & kept and not objects.is_helper(each)
    }:
        kept |= needed
    for parent in made.intersection(each.parent for each in kept):
        _hand_over_children(parent, kept)
    leaving = [each for each in arrived if each not in kept]
    for each in leaving:
        each.name = "Leaving"  # Inside a larger transaction it stays a while, and later steps want its name.
    objects.delete(*leaving)


def _remove(recipe: AnyRecipe, named: set[Object]) -> None:
    if not recipe.exists:  # It went with another.
        return
    if recipe.tool is BAKE and not recipe.linked(LEADER):
        recipe.forget()  # No step can make a script's keys again, so they stay.
        return
    for key, block in recipe.links():
        if block in named:
            recipe.link(key, None)  # Or a target that the tool made would go with it.
    recipe.remove()


def _hand_over_children(parent: Object, kept: set[Object]) -> None:
    """An empty takes the place of a result that carried objects, so that they and their keys stay put."""
    stand_in = objects.new_object(f"{parent.name[:50]} Parent")
    stand_in.rotation_mode, stand_in.matrix_basis = parent.rotation_mode, parent.matrix_basis
    stand_in.parent, stand_in.matrix_parent_inverse = parent.parent, parent.matrix_parent_inverse
    if action_of(parent):
        assign_action(stand_in, action_of(parent), slot_of(parent))
    for child in kept.intersection(parent.children):
        inverse = child.matrix_parent_inverse.copy()
        child.parent, child.matrix_parent_inverse = stand_in, inverse
