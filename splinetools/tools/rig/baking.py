"""Keys on the real bones that hold what the rigs made of their pose."""

from contextlib import closing
from typing import Any

import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...blender import drivers, keys, rollback
from ...blender.channels import rotation_path, rotation_values
from ...blender.sampling import evaluated_frames
from ...blender.shape_keys import key_frames
from ...core.arrays import Floats
from ...core.errors import SplineToolsError, warn
from .bones import pose_bones
from .channels import bone_path
from .plan import own_constraints

MAX_KEYED_POSES = 2_000_000


def bake_bones(armature: Object, names: list[str], frames: range) -> None:
    _require_keys_would_play(armature, names)
    if len(frames) * len(names) > MAX_KEYED_POSES:
        raise SplineToolsError(
            f"Freezing {len(names)} bones over {len(frames):,} frames is past the limit of "
            f"{MAX_KEYED_POSES:,} poses. Choose fewer frames, or a larger step."
        )
    times = key_frames(frames)
    solved: dict[str, list[Any]] = {name: [] for name in names}
    keyed: dict[str, list[Any]] = {name: [] for name in names}
    with closing(evaluated_frames([armature], times)) as depsgraphs:
        for depsgraph in depsgraphs:
            bones = pose_bones(armature.evaluated_get(depsgraph))
            for name in names:
                solved[name].append(_local_matrix(bones[name]))
                keyed[name].append((*bones[name].location, *bones[name].scale))
    for name in names:
        _key_bone(armature, name, times, solved[name], np.array(keyed[name]))


def _require_keys_would_play(armature: Object, names: list[str]) -> None:
    animation = armature.animation_data
    if animation and (
        animation.use_tweak_mode or animation.action_blend_type != "REPLACE" or animation.action_influence < 1
    ):
        raise SplineToolsError(
            f'New keys on "{armature.name}" would be blended with its NLA strips. Leave Tweak Mode, and set '
            "the action's Blending to Replace and its Influence to 1."
        )
    driven = {curve.data_path for curve in drivers.drivers_of(armature)}
    for name in names:
        if f"{bone_path(name)}.{rotation_path(pose_bones(armature)[name])}" in driven:
            raise SplineToolsError(
                f'The rotation of "{name}" has a driver, which overrides keys. Delete it first.'
            )


def _local_matrix(posed: Any) -> Any:
    parent = posed.parent
    above = (
        {"parent_matrix": parent.matrix, "parent_matrix_local": parent.bone.matrix_local} if parent else {}
    )
    return posed.bone.convert_local_to_pose(posed.matrix, posed.bone.matrix_local, invert=True, **above)


def _key_bone(armature: Object, name: str, times: Floats, matrices: list[Any], keyed: Floats) -> None:
    posed = pose_bones(armature)[name]
    locations, turns, scales = [], [], []
    shear = 0.0
    for matrix, signs in zip(matrices, np.where(keyed[:, 3:] < 0, -1.0, 1.0), strict=True):
        # A bone that its own scale mirrors keeps that mirror on the same axis.
        location, turn, scale = (matrix @ Matrix.Diagonal((*signs, 1))).decompose()
        locations.append(location)
        turns.append(turn.normalized())
        scales.append(np.array(scale) * signs)
        shear = max(
            shear, np.abs(np.array(Matrix.LocRotScale(location, turns[-1], scales[-1]) - matrix)).max()
        )
    if shear > 1e-3:
        warn(f'"{name}" is skewed by an uneven scale, which keys cannot hold. Frozen, it differs a little.')

    turned, rotations = rotation_path(posed), np.array([turn.to_matrix() for turn in turns])
    channels = {turned: rotation_values(posed, rotations, getattr(posed, turned))}
    if not posed.bone.use_connect and not np.allclose(locations, keyed[:, :3], 0, 1e-4 * posed.bone.length):
        channels["location"] = np.array(locations)
    if not np.allclose(scales, keyed[:, 3:], 1e-4, 0):
        channels["scale"] = np.array(scales)
    for channel, values in channels.items():
        for index, column in enumerate(values.T):
            keys.replace_keys(
                armature, f"{bone_path(name)}.{channel}", index, keys.Keys.through(times, column), name
            )

    for constraint in own_constraints(posed):
        if not constraint.mute:
            rollback.assign(constraint, "mute", True)
            warn(f'The constraint "{constraint.name}" on "{name}" is now part of its keys, and was disabled.')
