"""From poses to the keys of an object's channels."""

from dataclasses import dataclass

import numpy as np
from bpy.types import Object

from ...blender import channels
from ...blender.keys import Keys, find_fcurve, read_column
from ...blender.transforms import rotation_path
from ...core.arrays import Floats, norm
from ...core.follow.fitting import needed_keys, slopes_of
from ...core.follow.poses import Poses
from ...core.rotations import axis_and_angle, slerp

KeysByPath = dict[str, list[Keys]]
"""For each data path, the keys of each of its channels."""


@dataclass(frozen=True)
class Reduction:
    """At 0, every key is kept."""

    distance: float = 0.0
    angle: float = 0.0
    pinned: tuple[int, ...] = ()
    jumps: tuple[int, ...] = ()
    """The frames on which it is somewhere else at once. It does not glide there from the frame before."""


_ALL = Reduction()


def keys_for(body: Object, first_frame: int, poses: Poses, axes: Floats, reduction: Reduction) -> KeysByPath:
    frames = first_frame + np.arange(len(poses), dtype=float)
    spaces = channels.parent_spaces(body, frames)
    inverses = None if spaces is None else channels.inverted(body, spaces)
    found = {}
    if poses.locations is not None:
        scale = 1.0 if spaces is None else float(norm(spaces[:, :3, :3].swapaxes(1, 2)).max())
        locations = channels.local_locations(body, inverses, poses.locations)
        found["location"] = channel_keys(frames, locations, reduction.distance / scale, reduction)
    if poses.rotations is not None:
        matrices = channels.local_rotations(body, inverses, poses.rotations, axes)
        found |= rotation_keys(body, frames, matrices, reduction)
    return found


def optics_keys(first_frame: int, optics: dict[str, Floats], reduction: Reduction) -> KeysByPath:
    """One that never changes gets a key at either end."""
    found = {}
    for path, values in optics.items():
        share = 1e-3 if reduction.distance or np.ptp(values) < 1e-9 else 0.0
        frames = first_frame + np.arange(len(values), dtype=float)
        found[path] = channel_keys(frames, values[:, None], share * max(values.min(), 1e-3), reduction)
    return found


def rotation_keys(body: Object, frames: Floats, matrices: Floats, reduction: Reduction) -> KeysByPath:
    path = rotation_path(body)
    before = _keyed_before(body, path, frames[0])
    values = channels.rotation_values(body, matrices, before)
    # Near gimbal lock the values swing much further than the object turns, and need keys between frames.
    for _ in range(3):
        swings = norm(np.diff(values, axis=0))
        wide = np.flatnonzero((swings > 0.2) & ~np.isin(frames[1:], reduction.jumps))
        if wide.size:
            turns = axis_and_angle(matrices[wide + 1] @ matrices[wide].swapaxes(1, 2))[1]
            wide = wide[swings[wide] > 2 * turns]
        if not wide.size:
            break
        halfway = slerp(matrices[wide], matrices[wide + 1], np.full(len(wide), 0.5))
        frames = np.insert(frames, wide + 1, (frames[wide] + frames[wide + 1]) / 2)
        matrices = np.insert(matrices, wide + 1, halfway, axis=0)
        values = channels.rotation_values(body, matrices, before)
    # In every mode, a rotation is off by no more than 2.3 times what its values are.
    return {path: channel_keys(frames, values, reduction.angle / 2.3, reduction)}


def _keyed_before(body: Object, path: str, frame: float) -> list[float]:
    """The values that the new keys carry on from, so that nothing spins on the way to them."""
    values = list(body.bl_rna.properties[path].default_array)  # type: ignore[attr-defined]
    for index in range(len(values)):
        fcurve = find_fcurve(body, path, index)
        keys = read_column(fcurve, "co") if fcurve else np.empty((0, 2))
        earlier = keys[keys[:, 0] < frame, 1]
        values[index] = float(earlier[-1]) if earlier.size else values[index]
    return values


def channel_keys(
    frames: Floats, values: Floats, tolerance: float = 0.0, reduction: Reduction = _ALL
) -> list[Keys]:
    leaps = np.flatnonzero(np.isin(frames[1:], reduction.jumps))
    before, after = slopes_of(frames, values)
    for row in leaps.tolist():  # The keys on either side take their slopes from their own side alone.
        for key, other in ((row, row - 1), (row + 1, row + 2)):
            if 0 <= other < len(frames):
                before[key] = after[key] = (values[key] - values[other]) / (frames[key] - frames[other])
    held = frames[leaps]
    if tolerance:
        pinned = np.isin(frames, [*reduction.pinned, *reduction.jumps, *held])
        kept = needed_keys(frames, values, (before, after), tolerance, pinned)
        frames, values, before, after = frames[kept], values[kept], before[kept], after[kept]
    columns = zip(values.T, before.T, after.T, strict=True)
    found = [Keys.through(frames, column, (into, out)).holding(held) for column, into, out in columns]
    return [each.with_free_handles() for each in found] if tolerance else found
