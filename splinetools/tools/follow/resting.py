"""Where the parts of a model stood before any of them was keyed, and keys for a rigid motion from there."""

import numpy as np
from bpy.types import Object

from ...blender import channels
from ...blender.bounds import points_of
from ...blender.cache import cached
from ...blender.keys import fcurves_of
from ...blender.meshes import positions_of
from ...blender.transforms import rotation_path
from ...blender.types import mesh_of
from ...core.arrays import Floats, transform
from ...core.rotations import unscaled
from .layers import values_at_rest

SOLID = ("MESH", "CURVE", "FONT", "SURFACE")


def rotation_at_rest(part: Object) -> Floats:
    return channels.rotation_matrix(part, values_at_rest(part, rotation_path(part)))


def space_at_rest(part: Object) -> Floats:
    """What its parent gave it."""
    if part.parent and part.parent_type == "OBJECT":
        return np.asarray(matrix_at_rest(part.parent) @ np.array(part.matrix_parent_inverse))
    return channels.first_space(part)


def _full_scale(part: Object) -> Floats:
    """One that is keyed to grow or shrink counts at its largest, whichever frame is shown."""
    scale = np.array(channels.first_values(part, "scale"))
    for each in fcurves_of(part):
        if each.data_path == "scale" and each.keyframe_points and not each.mute:
            scale[each.array_index] = max((key.co.y for key in each.keyframe_points), key=abs)
    return scale


@cached
def matrix_at_rest(part: Object) -> Floats:
    own, (shift, turn) = np.eye(4), channels.still_deltas(part)
    delta_scale = channels.first_values(part, "delta_scale")
    own[:3, :3] = turn @ rotation_at_rest(part) * _full_scale(part) * delta_scale
    own[:3, 3] = shift + values_at_rest(part, "location")
    return np.asarray(space_at_rest(part) @ own)


@cached
def points_at_rest(*parts: Object) -> Floats:
    """Their vertices, in the world."""
    found = (transform(matrix_at_rest(each), _own_points(each)) for each in parts if each.type in SOLID)
    return np.concatenate([np.empty((0, 3)), *found])


@cached
def _own_points(part: Object) -> Floats:
    """One that is deformed as it goes counts as it was modelled."""
    if part.type == "MESH" and any(each.type in ("ARMATURE", "NODES") for each in part.modifiers):
        return positions_of(mesh_of(part))
    return points_of(part)


def family(root: Object, without: tuple[Object, ...] = ()) -> list[Object]:
    return [
        root,
        *(each for child in root.children if child not in without for each in family(child, without)),
    ]


def channels_for(part: Object, motion: Floats, frames: Floats, back: Floats | None) -> tuple[Floats, Floats]:
    """Its own locations and rotations, to move so from rest. `back` undoes such a motion of its parents."""
    space, (shift, turn) = space_at_rest(part), channels.still_deltas(part)
    spaces = channels.parent_spaces(part, frames) if back is None else space[None]
    relative = motion if back is None else back @ motion
    relative = relative if spaces is None else channels.inverted(part, spaces) @ relative
    # One product for all the frames is quicker than a stack of them.
    rows = relative[:, :3].reshape(-1, 4)
    locations = (rows @ matrix_at_rest(part)[:, 3]).reshape(-1, 3) - shift
    turned = rows[:, :3]
    if spaces is not None:
        turned = unscaled((turned @ space[:3, :3]).reshape(-1, 3, 3)).reshape(-1, 3)
    rotations = (turned @ (turn @ rotation_at_rest(part))).reshape(-1, 3, 3)
    return locations, rotations if (turn == np.eye(3)).all() else turn.T @ rotations
