"""Armatures, and the meshes that an engine can skin to them."""

import numpy as np
from bpy.types import Armature, Depsgraph, Object
from mathutils import Matrix

from ..blender import objects
from ..blender.dependencies import Part, animation_of, direct, modifiers_of
from ..blender.motion import is_animated
from ..blender.types import Struct
from ..core.arrays import Floats
from ..tools.rig.inner_helpers import tag_of

_COMMUTE = {
    "SUBSURF", "MULTIRES", "SOLIDIFY", "BEVEL", "TRIANGULATE", "WEIGHTED_NORMAL", "EDGE_SPLIT", "WELD",
    "DECIMATE", "MASK", "CORRECTIVE_SMOOTH", "COLLISION", "PARTICLE_SYSTEM", "UV_WARP",
}  # fmt: skip
"""Modifiers that do about the same before an Armature modifier as after it."""
_SHADING = ("Smooth by Angle", "Auto Smooth")


def skin_of(owner: Object) -> Struct:
    """Its Armature modifier, if an engine can do that work. Or else None, and the mesh is morphed."""
    stack = modifiers_of(owner) if owner.type == "MESH" else []
    skin = next((each for each in stack if each.type == "ARMATURE" and each.object), None)
    if not skin or skin.vertex_group or skin.use_bone_envelopes or not skin.use_vertex_groups:
        return None
    if objects.is_helper(skin.object) or not all(map(_commutes, stack[stack.index(skin) + 1 :])):
        return None
    return skin if _carrier(owner) == _carrier(skin.object) else None


def _commutes(modifier: Struct) -> bool:
    group = getattr(modifier, "node_group", None)
    return modifier.type in _COMMUTE or bool(group and group.name.startswith(_SHADING))


def _carrier(owner: Object) -> Object | None:
    """The object that it moves rigidly with; None if it stands still."""
    if not is_animated(owner):
        return None
    return _carrier(owner.parent) if owner.parent and is_carried(owner) else owner


def in_armature_space(owner: Object, armature: Object, depsgraph: Depsgraph) -> Floats:
    """The mesh's matrix. What carries both is left out of it, since that may have no size yet."""
    carrier = _carrier(owner)

    def below_carrier(each: Struct) -> Floats:
        shown = each.evaluated_get(depsgraph)
        if carrier is None:
            return np.array(shown.matrix_world)
        if each == carrier:
            return np.eye(4)
        local = np.array(shown.matrix_parent_inverse @ shown.matrix_basis)
        return np.asarray(below_carrier(each.parent) @ local)

    return np.asarray(np.linalg.pinv(below_carrier(armature)) @ below_carrier(owner))


def is_carried(owner: Object) -> bool:
    """Whether nothing but its parent moves it."""
    has_own_motion = owner.constraints or owner.rigid_body or animation_of(Part(owner)).curves
    return (
        direct(Part(owner)) == [Part(owner.parent)] and owner.parent_type == "OBJECT" and not has_own_motion
    )


def real_bones(owner: Struct) -> list[Struct]:
    return [each for each in owner.data.bones if not tag_of(each)]


def skeleton_of(owner: Struct, metres: float) -> Armature:
    """A copy, of which the exporters are to take the deforming bones."""
    copy = owner.data.copy()
    copy.animation_data_clear()
    copy.pose_position = "REST"
    for bone in copy.bones:
        bone.use_deform = not tag_of(bone)
    if metres != 1:
        copy.transform(Matrix.Scale(metres, 4))
    skeleton: Armature = copy
    return skeleton


def keep_deforming_groups(skinned: Object, armature: Struct) -> None:
    deforming = {each.name for each in real_bones(armature) if each.use_deform}
    for group in [each for each in skinned.vertex_groups if each.name not in deforming]:
        skinned.vertex_groups.remove(group)
