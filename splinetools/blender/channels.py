"""From poses in the world to the values of an object's own location and rotation channels."""

from collections.abc import Sequence
from contextlib import closing

import bpy
import numpy as np
from bpy.types import Object, PoseBone
from mathutils import Euler

from ..core import rotations
from ..core.arrays import Floats, across, cross, unit
from ..core.errors import SplineToolsError
from . import context
from .cache import cached
from .dependencies import CHANNELS, Aspect, Part, animation_of, changes_over_time, space_of
from .keys import fcurves_of, strips_of
from .sampling import current_matrices, evaluated_frames, world_matrices
from .transforms import keyed_values, rotation_matrices, rotation_path

PARENTING = ("parent", "parent_type", "parent_bone", "parent_vertices", "matrix_parent_inverse")


def rotation_values(part: Object | PoseBone, matrices: Floats, before: Sequence[float]) -> Floats:
    """Values for `rotation_path`, each the short way on from the one before."""
    if part.rotation_mode == "QUATERNION":
        return rotations.continuous_quaternions(matrices, np.array(before))
    if part.rotation_mode == "AXIS_ANGLE":
        return rotations.continuous_axis_angles(matrices, np.array(before))
    return rotations.continuous_eulers(matrices, part.rotation_mode, np.array(before))


def rotation_matrix(part: Object | PoseBone, values: Sequence[float]) -> Floats:
    """What these values of `rotation_path` mean."""
    if part.rotation_mode in ("QUATERNION", "AXIS_ANGLE"):
        return np.asarray(rotation_matrices(part, np.array([values], float))[0])
    # In Blender's own precision, since stored fingerprints hold these numbers.
    return np.array(Euler(values, part.rotation_mode).to_matrix())


def parent_spaces(child: Object, frames: Sequence[float] | Floats) -> Floats | None:
    """On each frame, the matrix from the object's own channels to the world. None without a parent."""
    if child.parent is None:
        return None
    if child.parent_type == "OBJECT" and child.parent.type != "CURVE":
        return np.asarray(
            world_matrices([child.parent], frames)[:, 0] @ np.array(child.matrix_parent_inverse)
        )
    # A bone, a vertex or a curve has rules of its own, so ask Blender through a stand-in.
    stand_in = bpy.data.objects.new("Spline Tools parent space", None)
    try:
        for name in PARENTING:
            setattr(stand_in, name, getattr(child, name))
        if changes_over_time(space_of(child)):
            return world_matrices([stand_in], frames)[:, 0]
        return np.repeat(current_matrices([stand_in]), len(frames), axis=0)
    finally:
        bpy.data.objects.remove(stand_in)


def first_space(child: Object) -> Floats:
    """From its channels to the world, on the scene's first frame."""
    spaces = parent_spaces(child, [context.scene().frame_start])
    return np.eye(4) if spaces is None else spaces[0]


def first_values(owner: Object, path: str) -> list[float]:
    """Those of one of its `CHANNELS`, on the scene's first frame."""
    animation = animation_of(Part(owner, Aspect.PROPERTY, path)) if owner.animation_data else None
    if not (animation and animation.curves):
        return list(getattr(owner, path))
    if animation.drivers or strips_of(owner):
        return list(_first_sample(owner)[path])
    first = keyed_values(owner, path, np.array([context.scene().frame_start], float))[0]
    return list(map(float, first))


@cached
def _first_sample(owner: Object) -> dict[str, tuple[float, ...]]:
    with closing(evaluated_frames([owner], [context.scene().frame_start])) as depsgraphs:
        evaluated = owner.evaluated_get(next(depsgraphs))
        return {path: getattr(evaluated, path)[:] for path in CHANNELS}


def inverted(child: Object, spaces: Floats) -> Floats:
    try:
        return np.linalg.inv(spaces)
    except np.linalg.LinAlgError:
        raise SplineToolsError(
            f'The parent of "{child.name}" has a scale of 0 on some frame. Give it a small scale instead.'
        ) from None


def local_locations(child: Object, inverses: Floats | None, locations: Floats) -> Floats:
    if inverses is not None:
        locations = np.einsum("nij,nj->ni", inverses[:, :3, :3], locations) + inverses[:, :3, 3]
    return np.asarray(locations - still_deltas(child)[0])


def local_rotations(child: Object, inverses: Floats | None, matrices: Floats, axes: Floats) -> Floats:
    """Under a parent that skews its child, the forward column of `axes` is kept true, and up nearly."""
    if inverses is not None:
        seen = inverses[:, :3, :3] @ matrices @ axes
        forward = unit(seen[..., 1])
        up = unit(across(seen[..., 2], forward))
        matrices = np.stack([cross(forward, up), forward, up], axis=-1) @ axes.T
    delta = still_deltas(child)[1]
    return matrices if (delta == np.eye(3)).all() else delta.T @ matrices


def still_deltas(child: Object) -> tuple[Floats, Floats]:
    """Its delta location and rotation. Keyed ones are motion that the user lays on top, and count as none."""
    keyed = {fcurve.data_path for fcurve in fcurves_of(child)}
    turn = f"delta_{rotation_path(child)}"
    has_turn = hasattr(child, turn) and turn not in keyed
    shift = np.zeros(3) if "delta_location" in keyed else np.array(child.delta_location)
    return shift, rotation_matrix(child, getattr(child, turn)[:]) if has_turn else np.eye(3)


def space_state(child: Object) -> object:
    """For a fingerprint, beside the parent's own motion."""
    parenting = (
        child.parent_type,
        child.parent_bone,
        child.parent_vertices[:],
        np.array(child.matrix_parent_inverse),
    )
    return child.rotation_mode, still_deltas(child), parenting if child.parent else None
