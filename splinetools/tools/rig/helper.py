"""The hidden armature that holds one rig's helper bones, each named after its role.

It is in no collection, so no exporter sees it, and Blender evaluates only those bones that a rig reads.
The user's armature gets nothing but those constraints, which a library override can take too.
"""

from collections.abc import Mapping
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import ArmatureEditBones, Bone, Object
from mathutils import Matrix, Vector

from ...blender import objects, rollback
from ...blender.skeleton import data_of, edit_bones
from ...blender.types import Struct
from ...core.digest import digest
from ...engine.hidden import new_hidden
from ...engine.recipe import AnyRecipe
from . import inner_helpers

LINK = "helper"
INHERITANCE = ("use_inherit_rotation", "inherit_scale", "use_local_location")

# Roles. A rig's main bone copies one helper that aims, or one that then turns about the line of that aim.
AIM, SWIVEL = "aim", "swivel"
MIXED = "mixed"  # Or one that lies between its pose and that.
PIVOT = "pivot"
BENT = "bent"  # The hinge copies it.
TWIN = "pose"  # How the role of a twin starts.

_SHAPE = "splinetools_shape"


class HelperBone(NamedTuple):
    like: Bone  # The real bone whose frame it has.
    parent: str
    inherits_alike: bool = False

    @property
    def length(self) -> float:
        """A bone that is short for its distance from the origin would have its axes rounded."""
        return max(self.like.length, 0.1 * self.like.head_local.length)

    @property
    def inheritance(self) -> dict[str, object]:
        return {flag: getattr(self.like, flag) for flag in INHERITANCE if self.inherits_alike}


class Helpers(NamedTuple):
    armature: Object
    names: dict[str, str]  # By role.


def helper_of(recipe: AnyRecipe) -> Object | None:
    helper: Object | None = recipe.linked(LINK)
    return helper


def helpers_of(recipe: AnyRecipe) -> Helpers:
    """Wherever they are. Before the first build there are none."""
    if helper := helper_of(recipe):
        return Helpers(helper, {bone.name: bone.name for bone in data_of(helper).bones})
    return Helpers(recipe.owner, inner_helpers.names_of(recipe))


def has_bones(helper: Object, bones: Mapping[str, HelperBone]) -> bool:
    return bool(data_of(helper).get(_SHAPE) == _digest(bones))


def _digest(bones: Mapping[str, HelperBone]) -> str:
    return digest(
        (role, each.parent, np.array(each.like.matrix_local), each.length, list(each.inheritance.values()))
        for role, each in bones.items()
    )


def followed_by(helper: Object) -> Object | None:
    """The armature that it was made for."""
    constraints: Struct = helper.constraints
    return next((each.target for each in constraints if each.type == "COPY_TRANSFORMS"), None)


def is_astray(recipe: AnyRecipe) -> bool:
    """Whether its helper was made for another armature, as for an original that is gone."""
    helper = helper_of(recipe)
    return bool(helper and followed_by(helper) != recipe.owner)


def name_for(recipe: AnyRecipe) -> str:
    return f"{recipe.owner.name[:30]} {recipe.stored.bone[:16]} {recipe.tool.label} Helper"


def new_helper(recipe: AnyRecipe) -> Object:
    name = name_for(recipe)
    return new_hidden(name, rollback.created(bpy.data.armatures.new(name)))


def install(recipe: AnyRecipe, helper: Object, bones: Mapping[str, HelperBone]) -> None:
    """Gives a new helper its bones, parents first, and puts it in the place of the recipe's old one."""
    helper.hide_viewport = False  # Blender edits only what it shows.
    with edit_bones(helper) as made:
        _add_bones(made, bones)
    helper.hide_viewport = True
    data_of(helper)[_SHAPE] = _digest(bones)
    follows: Struct = helper.constraints.new("COPY_TRANSFORMS")
    follows.target = recipe.owner
    if (old := helper_of(recipe)) and objects.is_local(old):
        objects.delete(old)
    elif old and old.override_library:  # The library's own constraints may go on pointing at it.
        rollback.on_success(lambda: None if old.users else bpy.data.objects.remove(old))
    recipe.link(LINK, helper)


def _add_bones(made: ArmatureEditBones, bones: Mapping[str, HelperBone]) -> None:
    """Each gets the place and the axes in its parent that its real bone has.

    Blender measures a bone from its parent's tail, in the parent's axes. Near -Y it rounds those, by up
    to 5e-4, so they are not quite what the head and the tail say.
    """
    frames: dict[str, Matrix] = {}
    for role, each in bones.items():
        like, bone = each.like, made.new(role)
        frame = like.matrix_local
        head, along = frame.translation, frame.col[1].xyz
        if each.parent:
            parent, above = made[each.parent], frames[each.parent]
            frame = above @ bones[each.parent].like.matrix_local.inverted() @ frame
            head = frame.translation + parent.tail - above @ Vector((0, parent.length, 0))
            along, bone.parent = frame.col[1].xyz, parent
        if each.inherits_alike:  # From the real bone's own ends, so that it is rounded alike.
            along = frames.get(each.parent, Matrix()).to_3x3() @ (like.tail - like.head).normalized()
        bone.head, bone.tail, bone.use_deform = head, head + along * each.length, False
        bone.align_roll(frame.col[2].xyz)
        for flag, value in each.inheritance.items():
            setattr(bone, flag, value)
        frames[role] = frame if each.parent else bone.matrix
