"""Freezes what constraints and drivers make of an object's or a bone's pose into keys on its own channels."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import closing

import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ..core.arrays import Floats
from ..core.errors import SplineToolsError, warn
from . import rollback
from .channels import inverted, parent_spaces, rotation_values
from .dependencies import CHANNELS, Part, animation_of
from .keys import Keys, replace_keys
from .sampling import evaluated_frames, require_baked
from .shape_keys import key_frames
from .transforms import rotation_path
from .types import Struct

MAX_FRAMES, MAX_POSES = 100_000, 2_000_000
_NO_DELTAS = {
    "delta_location": (0, 0, 0),
    "delta_rotation_euler": (0, 0, 0),
    "delta_rotation_quaternion": (1, 0, 0, 0),
}


def freeze_poses(
    owner: Object, bones: Sequence[str], frames: range, folded: Callable[[Struct], Iterable[Struct]]
) -> None:
    """A bone of "" is the object itself. The keys hold all of the motion, so what else made it is muted.

    `folded` gives those of an object's or a pose bone's constraints that the caller will not remove.
    """
    if len(frames) > MAX_FRAMES or len(frames) * len(bones) > MAX_POSES:
        raise SplineToolsError(
            f"Freezing {len(frames):,} frames is past the limit of {MAX_FRAMES:,} keys a channel, or of "
            f"{MAX_POSES:,} poses in all. Raise the step, or freeze fewer frames."
        )
    _require_keys_would_play(owner)
    parts, times = [Part(owner, name=name) for name in bones], key_frames(frames)
    require_baked(parts)
    solved, keyed = np.empty((len(parts), len(times), 4, 4)), np.empty((len(parts), len(times), 2, 3))
    with closing(evaluated_frames([owner], times)) as depsgraphs:
        for row, depsgraph in enumerate(depsgraphs):
            shown: Struct = owner.evaluated_get(depsgraph)
            for index, name in enumerate(bones):
                holder = shown.pose.bones[name] if name else shown
                solved[index, row] = np.array(_local_matrix(holder) if name else shown.matrix_world)
                keyed[index, row] = holder.location, holder.scale
    for part, matrices, values in zip(parts, solved, keyed, strict=True):
        if not part.name and (spaces := parent_spaces(owner, times)) is not None:
            matrices = inverted(owner, spaces) @ matrices
        _key(part, times, matrices, values)
        _mute(part, folded(part.holder))


def _require_keys_would_play(owner: Object) -> None:
    animation = owner.animation_data
    if animation and (
        animation.use_tweak_mode or animation.action_blend_type != "REPLACE" or animation.action_influence < 1
    ):
        raise SplineToolsError(
            f'New keys on "{owner.name}" would be blended with its NLA strips. Leave Tweak Mode, and set '
            "the action's Blending to Replace and its Influence to 1."
        )


def _local_matrix(posed: Struct) -> Matrix:
    parent = posed.parent
    above = (
        {"parent_matrix": parent.matrix, "parent_matrix_local": parent.bone.matrix_local} if parent else {}
    )
    local: Matrix = posed.bone.convert_local_to_pose(
        posed.matrix, posed.bone.matrix_local, invert=True, **above
    )
    return local


def _drivers(part: Part) -> list[Struct]:
    """Those of its own channels."""
    drivers = animation_of(part).drivers
    return [each for each in drivers if each.data_path.rpartition(".")[2] in CHANNELS and not each.mute]


def _key(part: Part, times: Floats, matrices: Floats, keyed: Floats) -> None:
    holder = part.holder
    turns, scales, shear = [], [], 0.0
    for matrix, signs in zip(matrices, np.where(keyed[:, 1] < 0, -1.0, 1.0), strict=True):
        # What its own scale mirrors keeps that mirror on the same axis.
        _, turn, scale = Matrix((matrix * (*signs, 1)).tolist()).decompose()
        turns.append(np.array(turn.normalized().to_matrix()))
        scales.append(np.array(scale) * signs)
        shear = max(
            shear, np.abs(turns[-1] * scales[-1] - matrix[:3, :3]).max() / max(*map(abs, scale[:]), 1e-9)
        )
    if shear > 1e-3:
        warn(f'An uneven scale skews "{holder.name}", which keys cannot hold. Frozen, it differs a little.')

    turned, driven = rotation_path(holder), {each.data_path.rpartition(".")[2] for each in _drivers(part)}
    channels = {turned: rotation_values(holder, np.array(turns), getattr(holder, turned))}
    locations, sizes = matrices[:, :3, 3], np.array(scales) / getattr(holder, "delta_scale", (1, 1, 1))[:]
    is_still = part.name and (
        holder.bone.use_connect or np.allclose(locations, keyed[:, 0], 0, 1e-4 * holder.bone.length)
    )
    if "location" in driven or not is_still:
        channels["location"] = locations
    if "scale" in driven or not np.allclose(sizes, keyed[:, 1], 1e-4, 0):
        channels["scale"] = sizes
    for name, values in channels.items():
        path, group = holder.path_from_id(name), part.name or "Object Transforms"
        for index, column in enumerate(values.T):
            replace_keys(part.block, path, index, Keys.through(times, column), group)


def _mute(part: Part, constraints: Iterable[Struct]) -> None:
    holder = part.holder
    folded = [*(each for each in constraints if not each.mute), *_drivers(part)]
    for each in (*folded, *(each for each in animation_of(part).keyed if each.data_path in _NO_DELTAS)):
        rollback.assign(each, "mute", True)
    for name, value in () if part.name else _NO_DELTAS.items():
        rollback.assign(holder, name, value)
    if folded:
        warn(
            f'The constraints and drivers that moved "{holder.name}" are in its keys now, and were disabled.'
        )
