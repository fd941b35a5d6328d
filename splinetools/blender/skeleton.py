"""What an armature's bones at rest say of its character."""

from collections.abc import Iterable

import numpy as np
from bpy.types import Armature, Bone, Object

from ..core.rig.skeleton import Facing, find_facing
from . import cache


def data_of(armature: Object) -> Armature:
    assert isinstance(armature.data, Armature)
    return armature.data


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
