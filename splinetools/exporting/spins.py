"""What a wheel or a propeller does between frames.

An engine turns the short way from key to key, so with a key a frame a fast wheel would roll backwards.
"""

import numpy as np
from bpy.types import Object

from ..blender.keys import fcurves_of
from ..blender.transforms import keyed_values, only_keys_set, own_matrices, rotation_matrices, rotation_path
from ..core.arrays import Floats, norm
from ..core.rotations import axis_and_angle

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
    orbits = owner.parent and norm(np.ptp(keyed_values(owner, "location", starts), axis=0)) > 0
    steps = min(int(np.ceil(fastest / (_LONGEST_ORBIT_STEP if orbits else _LONGEST_STEP))), _MOST)
    moments = (starts[:, None] + np.arange(steps) / steps).ravel()
    matrices = own_matrices(owner, moments)
    matrices[:, :3, 3] *= metres
    matrices = matrices.reshape(len(starts), steps, 4, 4)
    return np.linalg.inv(matrices[:, :1]) @ matrices if np.linalg.det(matrices).all() else None


def _only_keys_turn(owner: Object) -> bool:
    is_keyed = any(each.data_path == rotation_path(owner) for each in fcurves_of(owner))
    return is_keyed and only_keys_set(owner)


def _rotations(owner: Object, frames: Floats) -> Floats:
    return rotation_matrices(owner, keyed_values(owner, rotation_path(owner), frames))
