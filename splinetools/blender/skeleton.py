"""An armature's bones, and what they say of its character at rest."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import bpy
import numpy as np
from bpy.types import Armature, ArmatureEditBones, Bone, Object, PoseBone, bpy_prop_collection
from mathutils import Matrix

from ..core.rig.skeleton import Facing, find_facing
from . import cache, objects
from .types import Struct

Pose = dict[str, Matrix]
"""Each bone's matrix in the world, by name."""

CONSTRAINT_PREFIX = "Spline Tools "


def data_of(armature: Object) -> Armature:
    assert isinstance(armature.data, Armature)
    return armature.data


def armature_of(part: Object) -> Object | None:
    """The one that a mesh is the skin of, or on a bone of which it hangs, as a helmet does."""
    if part.type != "MESH":
        return None
    return part.find_armature() or (part.parent if part.parent_type == "BONE" else None)


def pose_bones(armature: Object) -> "bpy_prop_collection[PoseBone]":
    assert armature.pose
    return armature.pose.bones


def pose_of(armature: Object) -> Pose:
    return {bone.name: armature.matrix_world @ bone.matrix for bone in pose_bones(armature)}


def is_gaze_or_ik(constraint: Struct) -> bool:
    """By its name or, if the user has changed that, by the helper armature that it reads."""
    read = (getattr(constraint, "target", None), constraint.space_object)
    is_on_helper = any(each and each.pose and objects.is_helper(each) for each in read)
    return is_on_helper or bool(constraint.name.startswith(CONSTRAINT_PREFIX))


def selectable_bones(armature: Object) -> Struct:
    """Blender 5 moved selection from the bones to the pose."""
    return pose_bones(armature) if "select" in PoseBone.bl_rna.properties else data_of(armature).bones


@contextmanager
def edit_bones(armature: Object) -> Iterator[ArmatureEditBones]:
    """Edit Mode in a scratch scene, so that the user's mode and selection are not involved.

    That scene's frame is applied to all that the object depends on, so give one that depends on nothing.
    """
    scene: Struct = bpy.data.scenes.new("Spline Tools bones")
    context: Struct = bpy.context
    try:
        scene.collection.objects.link(armature)
        layer = scene.view_layers[0]
        layer.objects.active = armature
        where = {"scene": scene, "view_layer": layer, "active_object": armature, "object": armature}
        with context.temp_override(**where, edit_object=None):
            bpy.ops.object.mode_set(mode="EDIT")
        try:
            yield data_of(armature).edit_bones
        finally:
            with context.temp_override(**where, edit_object=armature):
                bpy.ops.object.mode_set(mode="OBJECT")
    finally:
        bpy.data.batch_remove([scene])


@cache.cached
def facing_of(armature: Object) -> Facing | None:
    """In the armature's own space. The deforming bones are asked first: controls can look like limbs too."""
    bones = sorted(data_of(armature).bones, key=lambda bone: len(bone.parent_recursive))
    return _facing([bone for bone in bones if bone.use_deform]) or _facing(bones)


def _facing(bones: list[Bone]) -> Facing | None:
    """Each bone hangs on the nearest of its ancestors that is among them."""
    if not bones:
        return None
    index = {bone: number for number, bone in enumerate(bones)}
    parents = [next((index[each] for each in bone.parent_recursive if each in index), -1) for bone in bones]
    heads, tails = np.array([(bone.head_local, bone.tail_local) for bone in bones]).swapaxes(0, 1)
    return find_facing(heads, tails, parents)


def character_among(objects: Iterable[Object]) -> tuple[Object, Facing] | None:
    """The first armature whose skeleton shows a front: one of these objects, or one that deforms them."""
    armatures = (each if each.type == "ARMATURE" else each.find_armature() for each in objects)
    return next(((each, facing) for each in armatures if each and (facing := facing_of(each))), None)
