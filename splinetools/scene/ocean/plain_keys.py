"""Freezes an object's motion into keys on its own location and rotation."""

from itertools import pairwise
from typing import Any

import numpy as np
from bpy.types import Constraint, Object
from mathutils import Euler, Matrix, Quaternion

from ...core.arrays import Floats
from ...core.errors import SplineToolsError, warn
from .. import objects, rollback
from ..drivers import drivers_of
from ..keys import Keys, fcurves_of, replace_keys
from ..sampling import world_matrices
from ..shape_keys import key_frames
from .course import CHANNELS, share_parent

MOST_KEYS = 100_000
_NO_DELTAS = {
    "delta_location": (0, 0, 0),
    "delta_rotation_euler": (0, 0, 0),
    "delta_rotation_quaternion": (1, 0, 0, 0),
}


def freeze_motion(body: Any, frames: range, leaving: Constraint | None) -> None:
    """The keys hold all of the motion, so all else that moved the body is switched off."""
    if len(frames) > MOST_KEYS:
        raise SplineToolsError(
            f"{len(frames):,} keys are past the limit of {MOST_KEYS:,}. "
            "Raise the step, or freeze fewer frames."
        )
    times = key_frames(frames)
    space = objects.new_object("Parent space", beside=body)
    share_parent(body, space)
    objects.delete(space)
    world, parent = world_matrices([body, space], times).swapaxes(0, 1)
    poses = [Matrix(each.tolist()).decompose() for each in np.linalg.pinv(parent) @ world]

    folded = [each for each in body.constraints if each != leaving and not each.mute]
    folded += [each for each in drivers_of(body) if each.data_path in CHANNELS and not each.mute]
    channels = {"location": np.array([location for location, _, _ in poses])}
    channels |= _rotations(body, [rotation for _, rotation, _ in poses])
    if folded or body.matrix_basis.is_negative or min(body.scale) < 0:
        channels["scale"] = np.array([scale for _, _, scale in poses]) / np.array(body.delta_scale)
    for path, values in channels.items():
        for index, column in enumerate(values.T):
            replace_keys(body, path, index, Keys.through(times, column), "Object Transforms")
    for each in (*folded, *(each for each in fcurves_of(body) if each.data_path in _NO_DELTAS)):
        rollback.assign(each, "mute", True)
    for name, value in _NO_DELTAS.items():
        rollback.assign(body, name, value)
    if folded:
        warn(f'The constraints and drivers that moved "{body.name}" are in its keys now, and were disabled.')


def _rotations(body: Object, turns: list[Quaternion]) -> dict[str, Floats]:
    """In the body's rotation mode, each the short way from the one before."""
    mode: Any = body.rotation_mode
    for before, turn in pairwise(turns):
        if turn.dot(before) < 0:
            turn.negate()
    if mode == "QUATERNION":
        return {"rotation_quaternion": np.array(turns)}
    if mode == "AXIS_ANGLE":
        return {"rotation_axis_angle": np.array([(turn.angle, *turn.axis[:]) for turn in turns])}
    eulers: list[Euler] = [body.rotation_euler]
    for turn in turns:
        eulers.append(turn.to_euler(mode, eulers[-1]))
    return {"rotation_euler": np.array(eulers[1:])}
