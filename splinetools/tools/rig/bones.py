"""The bones of the user's armature."""

from bpy.types import Bone, Object

from ...blender import objects
from ...blender.skeleton import data_of, pose_bones
from ...core.errors import SplineToolsError, suggest
from .inner_helpers import tag_of


def real_bone(armature: Object, name: str) -> Bone:
    bones = data_of(armature).bones
    bone = bones.get(name)
    if bone is None or tag_of(bone):
        names = [each.name for each in bones if not tag_of(each)]
        raise SplineToolsError(f'"{armature.name}" has no bone "{name[:80]}". {suggest(name, names)}')
    return bone


def line_between(top: Bone, bottom: Bone) -> list[Bone]:
    """The bones from `top` down to `bottom`, both included."""
    line = [bottom, *bottom.parent_recursive]
    if top not in line[1:]:
        raise SplineToolsError(
            f'"{bottom.name}" does not hang from "{top.name}". Choose bones in one line of parents.'
        )
    return line[line.index(top) :: -1]


def share_joint(one: Bone, other: Bone) -> bool:
    return (one.head_local - other.head_local).length < 1e-3 * min(one.length, other.length)


def are_being_renamed(armature: Object) -> bool:
    """In Edit Mode the pose gets a bone's new name at once, and the rest bone only at the end."""
    data = data_of(armature)
    return data.is_editmode and any(bone.name not in pose_bones(armature) for bone in data.bones)


def require_changeable(armature: Object) -> None:
    objects.require_editable(armature)
    if data_of(armature).is_editmode:
        raise SplineToolsError(f'"{armature.name}" is in Edit Mode. Switch to Object Mode or Pose Mode.')
