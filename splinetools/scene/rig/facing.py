"""Which way an armature's character faces at rest, in the armature's own space."""

import numpy as np
from bpy.types import Object

from ...core.arrays import Y, Z
from ...core.rig.skeleton import Facing, find_facing
from .bones import rest_bones, tag_of

BLENDERS_FRONT = Facing(-Y, Z)


def facing_of(armature: Object) -> Facing | None:
    bones = [bone for bone in rest_bones(armature) if bone.parent is None and not tag_of(bone)]
    parents = [-1] * len(bones)
    for index, bone in enumerate(bones):  # The list grows as it is walked, parents first.
        children = [child for child in bone.children if not tag_of(child)]
        bones += children
        parents += [index] * len(children)
    heads, tails = np.array([(bone.head_local, bone.tail_local) for bone in bones]).swapaxes(0, 1)
    return find_facing(heads, tails, parents)
