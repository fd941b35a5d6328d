"""Version 1 kept a rig's helper bones inside the user's armature. They stay until the rig is next built."""

import bpy
from bpy.types import Bone, Object

from ...blender import objects, rollback
from ...blender.skeleton import data_of, edit_bones, selectable_bones
from ...engine.memory import Memory
from ...engine.recipe import AnyRecipe, recipes_of

_TAG = "splinetools"


class Inner(Memory):
    rig: int = 0
    """The number that its helper bones carry; 0 if it has none in the armature."""


def tag_of(bone: Bone) -> tuple[int, str] | None:
    """A helper's rig number and its role in that rig; None for the user's bones."""
    number, _, role = str(bone.get(_TAG, "")).partition(" ")
    return (int(number), role) if number.isdecimal() else None


def names_of(recipe: AnyRecipe) -> dict[str, str]:
    """By role."""
    rig = Inner.of(recipe).rig
    tagged = ((tag_of(bone), bone) for bone in (data_of(recipe.owner).bones if rig else ()))
    return {tag[1]: bone.name for tag, bone in tagged if tag and tag[0] == rig}


def delete(recipe: AnyRecipe) -> None:
    armature, names = recipe.owner, list(names_of(recipe).values())
    if names:
        if objects.is_local(data_of(armature)) and not _are_shared(recipe):
            rollback.on_success(lambda: _delete_now(armature, names))
        Inner.of(recipe).rig = 0


def _are_shared(recipe: AnyRecipe) -> bool:
    """A linked duplicate has constraints and drivers of its own, on the same bones."""
    armature, rig = recipe.owner, Inner.of(recipe).rig
    if data_of(armature).users == 1:
        return False
    others = (each for each in bpy.data.objects if each.data == armature.data and each != armature)
    return any(Inner.of(theirs).rig == rig for other in others for theirs in recipes_of(other))


def _delete_now(armature: Object, names: list[str]) -> None:
    data = data_of(armature)
    selected = {bone.name for bone in selectable_bones(armature) if bone.select}
    stand_in = bpy.data.objects.new("Spline Tools bones", data)
    try:
        with edit_bones(stand_in) as bones:
            for name in names:
                bones.remove(bones[name])
    finally:
        bpy.data.objects.remove(stand_in)
    for bone in selectable_bones(armature):
        if bone.select != (bone.name in selected):
            bone.select = bone.name in selected
    for collection in [each for each in data.collections_all if each.get(_TAG) and not each.bones]:
        data.collections.remove(collection)
    armature.update_tag()
