"""The constraints by which a rig holds the user's bones, and which of them has its influence."""

from functools import partial

from bpy.types import Object, PoseBone

from ...blender import cache, rollback
from ...blender.skeleton import CONSTRAINT_PREFIX, pose_bones
from ...blender.types import Struct
from ...engine.recipe import AnyRecipe
from .helper import AIM, MIXED, SWIVEL, Helpers, helper_of, helpers_of
from .inner_helpers import tag_of
from .wiring import DIAL, TRACK

Hold = tuple[PoseBone, Struct]


def label_of(recipe: AnyRecipe) -> str:
    return f"{CONSTRAINT_PREFIX}{recipe.tool.label} {recipe.key}"


def dial_name(recipe: AnyRecipe) -> str:
    return f"{label_of(recipe)} Influence"


def _second_name(recipe: AnyRecipe) -> str:
    return f"{label_of(recipe)} Turn"


def name_for(recipe: AnyRecipe) -> str:
    """For the constraints that a build makes.

    An override disables the library's and adds its own. The library may change their type or their mix,
    and they would then no longer fit the override's helper.
    """
    linked: Struct = recipe.owner.override_library and recipe.owner.override_library.reference
    is_taken = linked and any(label_of(recipe) in bone.constraints for bone in linked.pose.bones)
    return _second_name(recipe) if is_taken else label_of(recipe)


def names_of(recipe: AnyRecipe) -> tuple[str, str]:
    return label_of(recipe), _second_name(recipe)


def reads(constraint: Struct, helpers: Helpers) -> bool:
    """A Damped Track only turns in a helper's space. Its target may be another rig's helper."""
    if constraint.type == TRACK:
        return bool(constraint.space_object == helpers.armature)
    is_on_holder = getattr(constraint, "target", None) == helpers.armature
    return is_on_holder and getattr(constraint, "subtarget", "") in helpers.names.values()


@cache.cached
def constraints(recipe: AnyRecipe) -> list[Hold]:
    """The real bones that the rig turns, each with its constraint."""
    helpers, names = helpers_of(recipe), names_of(recipe)
    return [
        (bone, each)
        for bone in pose_bones(recipe.owner)
        for each in bone.constraints
        if (each.name in names or reads(each, helpers)) and not tag_of(bone.bone)
    ]


def held_bones(recipe: AnyRecipe) -> set[str]:
    return {bone.name for bone, _ in (*constraints(recipe), *_own_dials(recipe))}


def leading_constraint(recipe: AnyRecipe) -> Struct:
    """The head's or the ball's, whose influence counts for the whole rig. None before the first build."""
    names = helpers_of(recipe).names
    leaders = [names.get(role, role) for role in (AIM, SWIVEL, MIXED)]
    held = [each for _, each in constraints(recipe)]
    held.sort(key=lambda each: each.name == label_of(recipe))  # An override's own come before the library's.
    return next((each for each in held if each.type == TRACK or each.subtarget in leaders), None)


@cache.cached
def _own_dials(recipe: AnyRecipe) -> list[Hold]:
    name, holder = dial_name(recipe), helper_of(recipe)
    return [
        (bone, each)
        for bone in pose_bones(recipe.owner)
        for each in bone.constraints
        if each.name == name or (holder and each.type == DIAL and each.space_object == holder)
    ]


def restore_names(recipe: AnyRecipe) -> None:
    """Of constraints that the user has renamed. Blender takes their keys and drivers along."""
    wanted = {hold: name_for(recipe) for hold in constraints(recipe) if hold[1].name not in names_of(recipe)}
    for (bone, each), name in (wanted | dict.fromkeys(_own_dials(recipe), dial_name(recipe))).items():
        if each.name != name and not (recipe.owner.override_library and each.is_override_data):
            _rename(recipe.owner, bone.name, each.name, name)


def _rename(armature: Object, bone: str, old: str, new: str) -> None:
    """By name, since a build may replace the constraint before it fails."""
    constraint = pose_bones(armature)[bone].constraints[old]
    constraint.name = new
    rollback.on_failure(partial(_rename, armature, bone, constraint.name, old))


def dials(recipe: AnyRecipe) -> list[Hold]:
    """Disabled constraints that only hold the influence.

    Blender's timeline shows only the keys of selected bones. So where the bone that the user picks is not
    the leader, as a hand is not, it gets one. The library's leader is one too, once an override has its own.
    """
    leader = leading_constraint(recipe)
    return _own_dials(recipe) + [
        (bone, each)
        for bone, each in constraints(recipe)
        if each != leader and each.name == label_of(recipe) and leader in bone.constraints[:]
    ]


def influence_holder(recipe: AnyRecipe) -> Struct:
    """The constraint whose influence the panel shows."""
    return next((dial for _, dial in dials(recipe)), None) or leading_constraint(recipe)
