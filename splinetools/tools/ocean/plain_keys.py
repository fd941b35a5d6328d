"""Freezes an object's motion into keys on its own location and rotation."""

from typing import Any

import numpy as np
from bpy.types import Constraint
from mathutils import Matrix

from ...blender import rollback
from ...blender.channels import inverted, parent_spaces, rotation_path, rotation_values
from ...blender.drivers import drivers_of
from ...blender.keys import Keys, fcurves_of, replace_keys
from ...blender.motion import CHANNELS
from ...blender.sampling import world_matrices
from ...blender.shape_keys import key_frames
from ...core.errors import SplineToolsError, warn

MAX_KEYS = 100_000
_NO_DELTAS = {
    "delta_location": (0, 0, 0),
    "delta_rotation_euler": (0, 0, 0),
    "delta_rotation_quaternion": (1, 0, 0, 0),
}


def freeze_motion(body: Any, frames: range, leaving: Constraint | None) -> None:
    """The keys hold all of the motion, so all else that moved the body is switched off."""
    if len(frames) > MAX_KEYS:
        raise SplineToolsError(
            f"{len(frames):,} keys are past the limit of {MAX_KEYS:,}. "
            "Raise the step, or freeze fewer frames."
        )
    times = key_frames(frames)
    matrices, spaces = world_matrices([body], times)[:, 0], parent_spaces(body, times)
    if spaces is not None:
        matrices = inverted(body, spaces) @ matrices
    poses = [Matrix(each.tolist()).decompose() for each in matrices]
    turns, turned = np.array([turn.to_matrix() for _, turn, _ in poses]), rotation_path(body)

    folded = [each for each in body.constraints if each != leaving and not each.mute]
    folded += [each for each in drivers_of(body) if each.data_path in CHANNELS and not each.mute]
    channels = {"location": matrices[:, :3, 3], turned: rotation_values(body, turns, getattr(body, turned))}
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
