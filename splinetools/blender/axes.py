"""Which of an object's axes leads, and which is then up."""

from collections.abc import Sequence

import numpy as np
from bpy.types import Collection, Object

from ..core.arrays import Floats, X, Y, Z, across, cross, norm, transform, unit
from ..core.rig.skeleton import BLENDERS_FRONT, Facing, snapped
from . import channels, context
from .sampling import current_matrices, world_matrices
from .skeleton import character_among, data_of

FORWARD_AXES = {
    "AUTO": "Automatic: A skeleton's front, or else -Y as the object stands; -Z for cameras and lights",
    **{
        sign + axis: f"{sign}{axis}: The object's {sign or '+'}{axis} axis leads"
        for axis in "XYZ"
        for sign in ("", "-")
    },
}

_AIMED = ("CAMERA", "LIGHT", "SPEAKER")
# Within so many degrees, an object stands on one of its axes, or a swaying skeleton faces along one.
_NEARLY = 15


def axes_of(body: Object | None, forward: str = "AUTO", facing: Facing = BLENDERS_FRONT) -> Floats:
    """The body's own right, forward and up, as columns. If its up leads, then Y is up, or else Z."""
    if body and body.type in _AIMED:
        facing = Facing(-Z, Z)
    sign = -1 if forward[0] == "-" else 1
    leading = facing.front if forward == "AUTO" else sign * np.eye(3)["XYZ".index(forward[-1])]
    up = next(unit(across(each, leading)) for each in (facing.up, Z, Y) if abs(each @ leading) < 0.9)
    return np.column_stack([cross(leading, up), leading, up])


def facing_in(frame: Floats) -> Facing:
    """That of an object with these axes in the world. If it stands on none, it is tilted, and Z is up."""
    up = snapped(unit(np.linalg.pinv(frame) @ Z), _NEARLY)
    up = up if np.count_nonzero(up) == 1 else Z
    # Where a turn about X has stood it up, the front is what that turn brings to -Y.
    return Facing(cross(X, up) if up[1] else -Y, up)


def facing_as_it_stands(body: Object, rotation: Sequence[float]) -> Facing:
    """Its front and up in its own axes, when its rotation channels hold these values."""
    frame = channels.still_deltas(body)[1] @ channels.rotation_matrix(body, rotation)
    if (spaces := channels.parent_spaces(body, [context.scene().frame_start])) is not None:
        frame = spaces[0, :3, :3] @ frame
    standing = facing_in(frame)
    if not (found := character_among([body, *body.children_recursive])):
        return standing
    armature, facing = found
    own, theirs = current_matrices([body, armature])[:, :3, :3]
    return _levelled(facing, np.diag(body.scale[:]) @ np.linalg.pinv(own) @ theirs, standing.up)


def joints_of(body: Object) -> Floats:
    """Those of the character that it is or carries, at rest in its own space. Or else its origin."""
    if not (found := character_among([body, *body.children_recursive])):
        return np.zeros((1, 3))
    armature, bones = found[0], data_of(found[0]).bones
    own, theirs = current_matrices([body, armature])
    heads = [bone.head_local for bone in [each for each in bones if each.use_deform] or bones]
    return transform(np.linalg.pinv(own) @ theirs, np.array(heads))


def height_above_feet(body: Object, up: Floats) -> float:
    """In its own space, for a character whose origin is at its hips, as in motion capture. Otherwise 0."""
    joints = joints_of(body)
    height = -float((joints @ up).min())
    # A swimmer's fins hang below its origin too, but not so far.
    return height if height > 0.25 * np.ptp(joints, axis=0).max() else 0.0


def character_in(source: Object | Collection) -> tuple[Object, Facing] | None:
    return character_among([source] if isinstance(source, Object) else source.all_objects)


def facing_as_shown(source: Object | Collection) -> Facing | None:
    """Its skeleton's front and up in the world, on the scene's first frame."""
    if not (found := character_in(source)):
        return None
    armature, facing = found
    return _levelled(facing, world_matrices([armature], [context.scene().frame_start])[0, 0, :3, :3], Z)


def _levelled(facing: Facing, matrix: Floats, up: Floats) -> Facing:
    """A character that lies flat, as a swimmer does, goes head first."""
    ways = (across(unit(matrix @ each), up) for each in facing)
    front = next((way for way in ways if norm(way) > 0.3), np.roll(up, 1))
    return Facing(snapped(unit(front), _NEARLY), up)
