"""An object's matrix on any frame, read from its keys without having Blender evaluate that frame."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
from bpy.types import Object, PoseBone

from ..core.arrays import Floats, unit
from ..core.rotations import about, matrices_of
from .dependencies import Aspect, Part, animation_of
from .keys import fcurves_of, strips_of
from .objects import ancestors
from .types import curve_of

_NO_QUATERNION = np.array([0.0, 1, 0, 0])  # What Blender makes of four zeros.


def rotation_path(part: Object | PoseBone) -> str:
    """The property that holds an object's or a pose bone's rotation in its mode."""
    paths = {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}
    return paths.get(part.rotation_mode, "rotation_euler")


def rotation_matrices(part: Object | PoseBone, values: Floats) -> Floats:
    """What these rows of values for `rotation_path` mean."""
    if part.rotation_mode == "QUATERNION":
        return matrices_of(unit(values, _NO_QUATERNION))
    if part.rotation_mode == "AXIS_ANGLE":
        return about(unit(values[:, 1:]), values[:, 0])
    axes = map("XYZ".index, reversed(part.rotation_mode))
    return reduce(np.matmul, (about(np.eye(3)[[axis]], values[:, axis]) for axis in axes))


def keyed_values(owner: Object, path: str, frames: Floats) -> Floats:
    """A row for each frame, or only one if the property has no keys."""
    curves = [
        each for each in fcurves_of(owner) if each.data_path == path and not (each.mute or each.is_empty)
    ]
    values = np.tile(getattr(owner, path)[:], (len(frames) if curves else 1, 1))
    for curve in curves:
        if curve.array_index < values.shape[1]:
            values[:, curve.array_index] = list(map(curve.evaluate, frames.tolist()))
    return values


def own_matrices(owner: Object, frames: Floats) -> Floats:
    """In its parent's space, with its deltas. Rows as in `keyed_values`."""

    def values(path: str) -> Floats:
        return keyed_values(owner, path, frames)

    turn = rotation_path(owner)
    linear = rotation_matrices(owner, values(turn)) * (values("scale") * values("delta_scale"))[:, None]
    if hasattr(owner, f"delta_{turn}"):
        linear = rotation_matrices(owner, values(f"delta_{turn}")) @ linear
    location = values("location") + values("delta_location")
    matrices = np.tile(np.eye(4), (max(len(linear), len(location)), 1, 1))
    matrices[:, :3, :3], matrices[:, :3, 3] = linear, location
    return matrices


def only_keys_move(child: Object) -> bool:
    """Whether `keyed_matrices` gives what Blender would."""
    return all(map(_is_plain, (child, *ancestors(child))))


def only_keys_set(owner: Object) -> bool:
    """Whether `own_matrices` gives what Blender would."""
    data, (curves, drivers) = owner.animation_data, animation_of(Part(owner))
    return not (
        drivers
        or owner.constraints
        or owner.rigid_body
        or strips_of(owner)
        or (data and (data.use_tweak_mode or any(track.is_solo for track in data.nla_tracks)))
        or animation_of(Part(owner, Aspect.PROPERTY, "rotation_mode")).curves
        or any(each.group and each.group.mute for each in curves)  # Some versions of Blender play them.
    )


def _is_plain(owner: Object) -> bool:
    parent = owner.parent
    rides_curve = parent and parent.type == "CURVE" and curve_of(parent).use_path
    return not (rides_curve or (parent and owner.parent_type != "OBJECT")) and only_keys_set(owner)


def keyed_matrices(objects: Sequence[Object], frames: Floats) -> Floats:
    """In the world, shaped (frames, objects, 4, 4)."""
    found: dict[Object, Floats] = {}
    matrices = np.empty((len(frames), len(objects), 4, 4), np.float32)  # As exact as Blender's own.
    for column, child in enumerate(objects):
        for each in (*reversed(ancestors(child)), child):
            if each not in found:
                space = (
                    found[each.parent] @ np.array(each.matrix_parent_inverse) if each.parent else np.eye(4)
                )
                found[each] = space @ own_matrices(each, frames)
        matrices[:, column] = found[child]
    return matrices
