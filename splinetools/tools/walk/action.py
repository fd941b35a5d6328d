"""A walk's own action, and what the armature had before it."""

from collections.abc import Iterable
from dataclasses import field
from functools import partial

import bpy
from bpy.types import ID, Action, FCurve, Object

from ...blender import keys, objects, rollback
from ...blender.keys import Keys
from ...blender.skeleton import CONSTRAINT_PREFIX, is_gaze_or_ik, pose_bones
from ...blender.types import Struct
from ...core.digest import digest
from ...engine.memory import Memory
from ...engine.recipe import AnyRecipe, recipes_of
from ..follow import anchoring, mixing
from ..follow.layers import layers_of
from .channels import Curve, Rest, set_values, stored_values

_OWN, _FORMER = "action", "former action"


class Taken(Memory):
    rest: dict[str, object] = field(default_factory=dict)
    """For each data path that it keys, the value before."""
    slot: str = ""
    """Of the former action."""
    keys: str = ""
    """A digest of its keys as they were written."""


def walks_of(armature: Object) -> list[AnyRecipe]:
    return [recipe for recipe in recipes_of(armature) if recipe.linked(_OWN)]


def rest_of(armature: Object) -> Rest:
    return next((Taken.of(recipe).rest for recipe in walks_of(armature)), {})


def former_action(armature: Object) -> Action | None:
    """The one that it would have with no walk."""
    action = keys.action_of(armature)
    walks = (each for each in walks_of(armature) if action in (each.linked(_OWN), None))
    return next((each.linked(_FORMER) for each in walks), action)


def displaced(recipe: AnyRecipe) -> tuple[Action | None, Struct]:
    """The action that the walk took off the armature, and its slot."""
    former = recipe.linked(_FORMER)
    return former, getattr(former, "slots", {}).get(Taken.of(recipe).slot)


def keep_rest_in_place(recipe: AnyRecipe) -> None:
    facts, anchor = Taken.of(recipe), anchoring.anchor_of(recipe.owner, with_bones=True)
    if changes := anchoring.moved_rest(recipe, facts.rest, anchor):
        facts.rest = {**facts.rest, **changes}


def make_room(armature: Object) -> None:
    """A walk is all of an armature's motion, so it replaces any other, and any bake along a path."""
    objects.require_editable(armature)
    mixing.refuse_tweak_mode(armature)
    for recipe in walks_of(armature):
        recipe.remove()
    for layer in layers_of(armature):
        if layer.recipe.exists:
            layer.recipe.remove()


def write(recipe: AnyRecipe, curves: list[Curve], repeat: bool = False) -> None:
    armature, facts = recipe.owner, Taken.of(recipe)
    mixing.refuse_tweak_mode(armature)
    paths = dict.fromkeys(each.data_path for each in curves)
    before = stored_values(armature, paths)
    rollback.on_failure(partial(set_values, armature, before))
    _put_back(armature, {path: value for path, value in facts.rest.items() if path not in paths})
    facts.rest = {path: facts.rest.get(path, value) for path, value in before.items()}
    kept = _curves_of(each for each in _influences(armature) if each.data_path not in paths)
    _take_over(recipe)
    keys.fill_action(armature, [*curves, *kept])
    for fcurve in keys.fcurves_of(armature) if repeat else ():
        if fcurve.data_path in paths:
            fcurve.modifiers.new("CYCLES")
    facts.keys = _digest(armature)
    mixing.warn_if_overridden(armature, paths)


def _take_over(recipe: AnyRecipe) -> None:
    """Leaves the armature with an action that is the walk's alone, and that may be overwritten."""
    armature, own = recipe.owner, recipe.linked(_OWN)
    present = keys.action_of(armature)
    if own and own == present and _is_unshared(own, 2):
        backup = own.copy()
        rollback.on_failure(lambda: bpy.data.batch_remove([backup]))
        rollback.on_failure(
            lambda: keys.fill_action(armature, _curves_of(keys.fcurves_for(armature, backup)))
        )
        rollback.on_success(lambda: bpy.data.batch_remove([backup]))
        return
    if present != own and (present or not own):
        slot = keys.slot_of(armature)
        Taken.of(recipe).slot = slot.identifier if slot else ""
        recipe.link(_FORMER, present)
    made = rollback.created(bpy.data.actions.new(f"{armature.name} on {_path_name(recipe)}"))
    keys.assign_action(armature, made)
    recipe.link(_OWN, made)
    if own:
        objects.discard_if_unused(own)


def _path_name(recipe: AnyRecipe) -> str:
    path = getattr(recipe.stored, "path", None)
    return str(path.name) if path else "Foot"


def _is_unshared(action: Action, users: int) -> bool:
    """A floating boat's helper, for one, shares the action on purpose."""
    helpers = sum(objects.is_helper(each) and keys.action_of(each) == action for each in bpy.data.objects)
    return objects.is_local(action) and action.users - action.use_fake_user - helpers <= users


def _curves_of(fcurves: Iterable[FCurve]) -> list[Curve]:
    return [
        Curve(each.data_path, each.array_index, each.group.name if each.group else "", Keys.of(each))
        for each in fcurves
    ]


def _put_back(armature: Object, rest: Rest) -> None:
    there = [path for path in rest if keys.resolves(armature, path)]
    rollback.on_failure(partial(set_values, armature, stored_values(armature, there)))
    set_values(armature, rest)


def _influences(armature: Object) -> list[FCurve]:
    """Keys on a gaze's or an IK's are the user's, though Blender puts them into the walk's action."""
    constraints = (each for bone in pose_bones(armature) for each in bone.constraints)
    paths = {each.path_from_id("influence") for each in constraints if is_gaze_or_ik(each)}
    named = f'.constraints["{CONSTRAINT_PREFIX}'  # Its keys outlast a constraint that is deleted by hand.
    return [each for each in keys.fcurves_of(armature) if each.data_path in paths or named in each.data_path]


def _digest(armature: Object) -> str:
    """Not of its curves' data paths, which change when a bone is renamed."""
    influences = set(_influences(armature))
    own = (each for each in keys.fcurves_of(armature) if each not in influences)
    return digest((keys.read_column(each, "co"), len(each.modifiers)) for each in own)


def is_edited(recipe: AnyRecipe) -> bool:
    own, armature = recipe.linked(_OWN), recipe.owner
    written = Taken.of(recipe).keys
    return bool(written) and (keys.action_of(armature) != own or _digest(armature) != written)


def written(recipe: AnyRecipe) -> tuple[ID | None, tuple[str, ...]]:
    return recipe.linked(_OWN), ("keys", "rest")


def clear(recipe: AnyRecipe) -> None:
    """An action that the user has put on the armature since stays on it."""
    armature, own, facts = recipe.owner, recipe.linked(_OWN), Taken.of(recipe)
    if not facts.keys:
        return
    mixing.refuse_tweak_mode(armature)
    if keys.action_of(armature) in (own, None):
        keys.assign_action(armature, *displaced(recipe))
        _put_back(armature, facts.rest)
    else:
        keep_sources(recipe)
    recipe.link(_OWN, None)
    recipe.link(_FORMER, None)
    if own and objects.is_local(own):
        objects.discard_if_unused(own)
    rollback.on_success(lambda: keys.drop_empty_animation(armature))
    armature.update_tag(refresh={"OBJECT", "DATA", "TIME"})


def keep_sources(recipe: AnyRecipe) -> None:
    """For when the recipe goes and its keys stay. Blender would not save a clip that nothing uses."""
    held = [*recipe.references, recipe.linked(_FORMER)]
    for action in set(held):
        if isinstance(action, Action) and not action.library and action.users <= held.count(action):
            rollback.assign(action, "use_fake_user", True)
