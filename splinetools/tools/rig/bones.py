"""Helper bones: finding, making and deleting them. Each carries a tag, so its name does not matter."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Object

from ...blender import objects, rollback
from ...core.errors import SplineToolsError, suggest

_TAG = "splinetools"
_COLLECTION = "Spline Tools"


class Helper(NamedTuple):
    name: str
    like: str  # The real bone whose frame it has.
    parent: str
    lies_on_parent: bool  # Or else it stands in for `like`, and has its very head, tail and roll.


def _ends(helper: Helper, like: Any) -> tuple[Any, Any]:
    """The head and the tail that give a helper the frame of a rest bone.

    A bone's Y axis can be 2e-4 off the line to its tail: when the bone is short for its distance from the
    origin, or points back along its parent. A child with the same head and tail would be askew by as much.
    """
    if not helper.lies_on_parent:
        return like.head_local, like.tail_local
    along = like.matrix_local.col[1].xyz
    head = like.tail_local - along * like.length  # Blender measures a child from its parent's tail.
    return head, head + along * max(like.length, 0.1 * head.length)


def rest_bones(armature: Any) -> Any:
    return armature.data.bones


def pose_bones(armature: Any) -> Any:
    return armature.pose.bones


def real_bone(armature: Object, name: str) -> Any:
    bone = rest_bones(armature).get(name)
    if bone is None or tag_of(bone):
        names = [each.name for each in rest_bones(armature) if not tag_of(each)]
        raise SplineToolsError(f'"{armature.name}" has no bone "{name[:80]}". {suggest(name, names)}')
    return bone


def line_between(top: Any, bottom: Any) -> list[Any]:
    """The bones from `top` down to `bottom`, both included."""
    line = [bottom, *bottom.parent_recursive]
    if top not in line[1:]:
        raise SplineToolsError(
            f'"{bottom.name}" does not hang from "{top.name}". Choose bones in one line of parents.'
        )
    return line[line.index(top) :: -1]


def tag_of(bone: Any) -> tuple[int, str] | None:
    """A helper's rig number and its role in that rig; None for the user's bones."""
    number, _, role = str(bone.get(_TAG, "")).partition(" ")
    return (int(number), role) if number.isdecimal() else None


def helpers_of(armature: Object, rig: int) -> dict[str, str]:
    """The names of a rig's helpers, by role."""
    tagged = ((tag_of(bone), bone) for bone in rest_bones(armature) if _TAG in bone)
    return {tag[1]: bone.name for tag, bone in tagged if tag and tag[0] == rig}


def unused_number(armature: Object) -> int:
    return max((tag[0] for bone in rest_bones(armature) if (tag := tag_of(bone))), default=0) + 1


def require_changeable(armature: Any) -> None:
    objects.require_editable(armature.data)
    if armature.data.is_editmode:
        raise SplineToolsError(f'"{armature.name}" is in Edit Mode. Switch to Object Mode or Pose Mode.')


def are_in_place(armature: Object, helpers: Mapping[str, Helper]) -> bool:
    bones = rest_bones(armature)

    def is_in_place(helper: Helper) -> bool:
        bone, like = bones.get(helper.name), bones[helper.like]
        if bone is None or (bone.parent.name if bone.parent else "") != helper.parent:
            return False
        # Each visit to Edit Mode rounds every bone a little.
        ends = np.array([(bone.head_local, bone.tail_local), _ends(helper, like)])
        turns = np.array([each.matrix_local.to_3x3() for each in (bone, like)])
        return bool(
            np.ptp(ends, axis=0).max() < 1e-5 * np.abs(ends).max() and np.ptp(turns, axis=0).max() < 1e-4
        )

    return all(map(is_in_place, helpers.values()))


def put_in_place(armature: Object, rig: int, helpers: Mapping[str, Helper]) -> None:
    """Makes the helpers that are missing, and moves the others. Parents come before their children."""
    new = [helper.name for helper in helpers.values() if helper.name not in rest_bones(armature)]
    before: dict[str, tuple[Any, ...]] = {}
    likes = {role: rest_bones(armature)[helper.like] for role, helper in helpers.items()}
    ends = {role: [end.copy() for end in _ends(helpers[role], like)] for role, like in likes.items()}
    ups = {role: like.matrix_local.col[2].xyz for role, like in likes.items()}

    def take_back() -> None:
        with _editing(armature) as bones:
            for name, shape in before.items():
                _reshape(bones, name, *shape)
        delete(armature, new)

    rollback.on_failure(take_back)
    with _editing(armature) as bones:
        for role, (name, like, parent, lies_on_parent) in helpers.items():
            if name in new:
                bones.new(name)
            else:
                before[name] = (*_shape(bones[name]), bones[name].parent.name if bones[name].parent else "")
            head, tail = ends[role]
            _reshape(bones, name, head, tail, bones[like].roll, parent)
            if lies_on_parent:
                bones[name].align_roll(ups[role])
            bones[name][_TAG] = f"{rig} {role}"
    _hide(armature, new)


def delete(armature: Any, names: list[str]) -> None:
    if not names:
        return
    with _editing(armature) as bones:
        for name in names:
            if name in bones:
                bones.remove(bones[name])
    if (collection := _collection(armature)) and not collection.bones:
        armature.data.collections.remove(collection)


def _shape(bone: Any) -> tuple[Any, Any, float]:
    return bone.head.copy(), bone.tail.copy(), bone.roll


def _reshape(bones: Any, name: str, head: Any, tail: Any, roll: float, parent: str) -> None:
    bone = bones[name]
    bone.use_deform = bone.use_connect = False
    bone.head, bone.tail, bone.roll, bone.parent = head, tail, roll, bones.get(parent)


def _collection(armature: Any) -> Any:
    return next((each for each in armature.data.collections_all if _TAG in each), None)


def _hide(armature: Any, names: list[str]) -> None:
    """In a hidden collection, since Reveal Hidden would bring back bones that were only hidden one by one."""
    collections = armature.data.collections
    if (collection := _collection(armature)) is None:
        active = collections.active
        collection = collections.new(_COLLECTION)
        collection[_TAG], collection.is_visible, collections.active = True, False, active
    for name in names:
        bone = rest_bones(armature)[name]
        collection.assign(bone)
        bone.hide = bone.hide_select = True
        if hasattr(pose_bones(armature)[name], "hide"):  # Blender 5 hides each pose bone for itself.
            pose_bones(armature)[name].hide = True


def _selectable(armature: Object) -> Any:
    """Blender 5 moved selection from the bones to the pose."""
    return pose_bones(armature) if "select" in bpy.types.PoseBone.bl_rna.properties else rest_bones(armature)


@contextmanager
def _editing(armature: Any) -> Iterator[Any]:
    """Edit Mode on a stand-in, in a scratch scene, so that the user's mode and selection are not involved."""
    data = armature.data
    selected = {bone.name for bone in _selectable(armature) if bone.select}
    mirror, data.use_mirror_x = data.use_mirror_x, False
    scene: Any = bpy.data.scenes.new("Spline Tools bones")
    stand_in = bpy.data.objects.new("Spline Tools bones", data)
    try:
        scene.collection.objects.link(stand_in)
        layer = scene.view_layers[0]
        layer.objects.active = stand_in
        where = {"scene": scene, "view_layer": layer, "active_object": stand_in, "object": stand_in}
        context: Any = bpy.context
        with context.temp_override(**where, edit_object=None):
            bpy.ops.object.mode_set(mode="EDIT")
        try:
            yield data.edit_bones
        finally:
            with context.temp_override(**where, edit_object=stand_in):
                bpy.ops.object.mode_set(mode="OBJECT")
    finally:
        bpy.data.batch_remove([stand_in, scene])
        data.use_mirror_x = mirror
        for bone in _selectable(armature):
            if bone.select != (bone.name in selected):
                bone.select = bone.name in selected
        armature.update_tag()
