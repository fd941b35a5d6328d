"""What a wheel or a propeller does between frames.

An engine turns the short way from key to key, so with a key a frame a fast wheel would roll backwards.
"""

from functools import reduce

import numpy as np
from bpy.types import Object

from ..blender.channels import rotation_path, still_deltas
from ..blender.dependencies import Part, animation_of
from ..blender.keys import find_fcurve, strips_of
from ..core.arrays import Floats, norm, unit
from ..core.rotations import about, axis_and_angle, matrices_of

_LONGEST_STEP = np.radians(150)
_LONGEST_ORBIT_STEP = np.radians(15)
"""For a wheel whose origin is keyed round its hub, since places are blended along straight lines."""
_MOST = 32  # Keys a frame.
_MOMENT = 1 / 64  # Of a frame.


def between_frames(owner: Object, frames: range, metres: float) -> Floats | None:
    """As `Node.between`. None unless its own keys turn it fast."""
    if len(frames) < 2 or not _only_keys_turn(owner):
        return None
    starts = np.array(frames[:-1], float)
    turns = _rotations(owner, starts).swapaxes(1, 2) @ _rotations(owner, starts + _MOMENT)
    fastest = axis_and_angle(turns)[1].max() / _MOMENT
    if fastest <= _LONGEST_STEP:
        return None
    orbits = owner.parent and norm(np.ptp(_values(owner, "location", starts), axis=0)) > 0
    steps = min(int(np.ceil(fastest / (_LONGEST_ORBIT_STEP if orbits else _LONGEST_STEP))), _MOST)
    moments = (starts[:, None] + np.arange(steps) / steps).ravel()
    matrices = np.tile(np.eye(4), (len(moments), 1, 1))
    matrices[:, :3, :3] = still_deltas(owner)[1] @ _rotations(owner, moments)
    matrices[:, :3, :3] *= _values(owner, "scale", moments)[:, None] * owner.delta_scale[:]
    matrices[:, :3, 3] = _values(owner, "location", moments) * metres
    matrices = matrices.reshape(len(starts), steps, 4, 4)
    return np.linalg.inv(matrices[:, :1]) @ matrices if np.linalg.det(matrices).all() else None


def _only_keys_turn(owner: Object) -> bool:
    keyed, drivers = animation_of(Part(owner))
    is_keyed = any(each.data_path == rotation_path(owner) for each in keyed)
    return is_keyed and not (drivers or owner.constraints or owner.rigid_body or strips_of(owner))


def _values(owner: Object, path: str, frames: Floats) -> Floats:
    values = np.tile(np.array(getattr(owner, path)[:]), (len(frames), 1))
    for index in range(values.shape[1]):
        if (curve := find_fcurve(owner, path, index)) and not curve.mute and not curve.is_empty:
            values[:, index] = list(map(curve.evaluate, frames.tolist()))
    return values


def _rotations(owner: Object, frames: Floats) -> Floats:
    values = _values(owner, rotation_path(owner), frames)
    if owner.rotation_mode == "QUATERNION":
        return matrices_of(values)
    if owner.rotation_mode == "AXIS_ANGLE":
        return about(unit(values[:, 1:]), values[:, 0])
    axes = map("XYZ".index, reversed(owner.rotation_mode))
    return reduce(np.matmul, (about(np.eye(3)[[axis]], values[:, axis]) for axis in axes))
