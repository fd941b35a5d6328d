"""Which way an armature's character faces at rest, in the armature's own space."""

from typing import Any

import numpy as np
from bpy.types import Object

from ...core.arrays import Y, Z
from ...core.rig.skeleton import Facing, find_facing
from .bones import rest_bones, tag_of

BLENDERS_FRONT = Facing(-Y, Z)


def facing_of(armature: Object) -> Facing | None:
    """The deforming bones are asked first, since a rig's controls can look like limbs too."""
    bones = [bone for bone in rest_bones(armature) if not tag_of(bone)]
    bones.sort(key=lambda bone: len(bone.parent_recursive))
    deforming = [bone for bone in bones if bone.use_deform]
    return (_facing(deforming) if deforming else None) or _facing(bones)


def _facing(bones: list[Any]) -> Facing | None:
    """Each bone hangs on the nearest of its ancestors that is among them."""
    index = {bone: number for number, bone in enumerate(bones)}
    parents = [next((index[each] for each in bone.parent_recursive if each in index), -1) for bone in bones]
    heads, tails = np.array([(bone.head_local, bone.tail_local) for bone in bones]).swapaxes(0, 1)
    return find_facing(heads, tails, parents)
