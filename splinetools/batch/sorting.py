"""Which of a scene's objects a job's steps can make again, and which must go whole into a .blend."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import bpy
from bpy.types import ID, Collection, Object, Scene

from ..blender import context, objects
from ..blender.keys import fcurves_of
from ..engine.recipe import AnyRecipe, recipes_of
from ..engine.settings import Owner
from ..tools.follow.group import LEADER
from ..tools.follow.progress import HOLDER
from ..tools.follow.tool import FOLLOW
from ..tools.ocean.settings import PRESETS
from ..tools.ocean.tool import OCEAN
from ..tools.path import IMPORT
from .comparing import is_as_made, own_keys
from .recipes import is_made_by_a_tool


@dataclass
class Sorted:
    made: set[Object]
    """Plain empties, and untouched objects from the tools. Steps make them."""
    followers: set[Object]
    """The user's own, whose keys steps bake again."""
    whole: set[Object]
    """All the others, with the results that they have."""


def arguments_of(recipe: AnyRecipe) -> dict[str, object]:
    """Its settings, but for those that go without saying."""
    values, declared = recipe.settings.values(), recipe.tool.settings.declared
    usual = {name: setting.default for name, setting in declared.items()}
    usual |= PRESETS[values["preset"]] if recipe.tool is OCEAN else {}
    is_new = is_made_by_a_tool(recipe.owner)
    return {
        name: values[name]
        for name, setting in declared.items()
        if values[name] not in (None, usual[name]) and not (is_new and isinstance(setting, Owner))
    }


def sort_objects() -> Sorted:
    """Nothing in the .blend may refer to what a step makes, so all that a whole object uses is whole too."""
    present = {each for each in context.scene().objects if not objects.is_helper(each)}
    followers = set(filter(_is_plain_follower, present))
    made = {each for each in present - followers if _is_plain_empty(each) or _is_untouched(each)}
    uses: defaultdict[ID, set[ID]] = defaultdict(set)
    for block, users in bpy.data.user_map().items():
        for user in users:
            uses[user].add(block)

    def by_recipes(owner: Object) -> Iterator[ID]:
        for recipe in recipes_of(owner):
            yield from recipe.references
            yield from (block for _, block in recipe.links())

    waiting: list[ID] = [context.scene().world, *(present - made - followers)]  # type: ignore[list-item]
    for owner in made | followers:
        # Steps find these by name, and the order of a collection's members matters.
        waiting += [e for e in _references(owner) if isinstance(e, Collection) or e not in present]
    for owner in followers:
        carried = uses[owner] - set(by_recipes(owner)) | ({owner.parent} if owner.parent else set())
        waiting += carried - followers
    reached = set(waiting)
    for block in waiting:  # The list grows as it is walked.
        found = set() if isinstance(block, Scene) else uses[block] - reached
        if not (isinstance(block, Object) and recipes_of(block)):
            found -= followers  # A child or a camera goes along with whatever keys a follower gets.
        reached |= found
        waiting += found
    return Sorted(made - reached, followers - reached, present & reached)


def _references(owner: Object) -> list[ID]:
    return [block for recipe in recipes_of(owner) for block in recipe.references]


def _is_in_plain_sight(each: Object) -> bool:
    is_shown = each.visible_get() and not each.hide_render
    return is_shown and len(each.users_collection) == 1 and objects.is_editable(each)


def _is_current(recipe: AnyRecipe) -> bool:
    is_displaced = recipe.tool is IMPORT and IMPORT.is_displaced(recipe)
    return not (recipe.problem or is_displaced or recipe.tool.edited_by_hand(recipe))


def _is_plain_empty(each: Object) -> bool:
    if each.type != "EMPTY" or each.data or each.instance_collection or recipes_of(each) or own_keys(each):
        return False
    if each.constraints or each.animation_data or each.rigid_body_constraint:
        return False
    if each.field and each.field.type != "NONE":
        return False
    is_waypoint = each.parent and is_made_by_a_tool(each.parent) and each in _references(each.parent)
    return bool(is_waypoint or not each.parent) and _is_in_plain_sight(each)


def _is_plain_follower(each: Object) -> bool:
    recipes, animation = recipes_of(each), each.animation_data
    if not recipes or each.modifiers or each.constraints or not objects.is_editable(each):
        return False
    if any(each.linked(HOLDER) for each in recipes):  # No step says what its timing curve holds.
        return False
    if animation and (animation.drivers or animation.nla_tracks):
        return False
    if any(e.mute or e.modifiers or e.extrapolation != "CONSTANT" for e in fcurves_of(each)):
        return False
    return all((e.tool is FOLLOW or e.linked(LEADER)) and _is_current(e) for e in recipes)


def _is_untouched(each: Object) -> bool:
    recipes = recipes_of(each)
    if len(recipes) != 1 or not is_made_by_a_tool(each) or not _is_in_plain_sight(each):
        return False
    return _is_current(recipes[0]) and is_as_made(recipes[0], arguments_of(recipes[0]))
