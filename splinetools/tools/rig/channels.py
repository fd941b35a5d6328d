"""A bone's location, rotation and scale as they are keyed, before any constraint."""

from collections.abc import Hashable, Iterable
from itertools import chain

import numpy as np
from bpy.types import FCurve, Object, PoseBone

from ...blender import drivers, edits, keys
from ...blender.data_paths import bone_path
from ...blender.skeleton import pose_bones
from ...blender.transforms import rotation_path

# Imported actions key every channel, with rounding noise of about this size on those that never move.
_NOISE = 2e-6

Channel = tuple[str, str]
"""A bone's name, and "location" or "scale"."""
_Rests = dict[str, tuple[Channel, float, float]]
"""By data path, a channel with its value at rest, and the noise that may lie on that."""

_in_strips: dict[Hashable, tuple[object, set[Channel]]] = {}


def rotation_channel(pose_bone: PoseBone) -> tuple[str, str]:
    """The property that its rotation mode uses, and the letters of that property's components."""
    path = rotation_path(pose_bone)
    return path, "xyz" if path == "rotation_euler" else "wxyz"


def disturbed(armature: Object, names: list[str]) -> set[Channel]:
    """Which channels of these bones ever leave their rest values.

    The others need no drivers, and are most of them.
    """
    found: set[Channel] = set()
    undecided: _Rests = {}
    for name in names:
        posed = pose_bones(armature)[name]
        bone = posed.bone
        link = (bone.head_local - bone.parent.head_local).length if bone.parent else 0.0
        for channel, rest, size in (("location", 0.0, max(link, bone.length)), ("scale", 1.0, 1.0)):
            if channel == "location" and bone.use_connect:
                continue
            undecided[f"{bone_path(name)}.{channel}"] = ((name, channel), rest, _NOISE * size)
            if max(abs(value - rest) for value in getattr(posed, channel)) > _NOISE * size:
                found.add((name, channel))

    paths = (curve.data_path for curve in drivers.drivers_of(armature))
    found |= {undecided[path][0] for path in paths if path in undecided}
    straying = _straying(keys.fcurves_of(armature), undecided) | _straying_in_strips(armature, undecided)
    return found | straying


def _straying(curves: Iterable[FCurve], rests: _Rests) -> set[Channel]:
    found: set[Channel] = set()
    for curve in curves:
        if entry := rests.get(curve.data_path):
            channel, rest, noise = entry
            if channel not in found and _strays(curve, rest, noise):
                found.add(channel)
    return found


def _straying_in_strips(armature: Object, rests: _Rests) -> set[Channel]:
    """An import puts dozens of clips on muted tracks, which an exporter will play. They are read once."""
    strips = [each for each in keys.strips_of(armature, muted=True) if each.action]
    stamp = [
        (each.action.session_uid, getattr(each, "action_slot_handle", 0), edits.last_edit(each.action))
        for each in strips
    ]
    key = armature.session_uid, tuple(rests.values())
    if key not in _in_strips or _in_strips[key][0] != stamp:
        _in_strips[key] = stamp, _straying(chain(*map(keys.strip_fcurves, strips)), rests)
    return _in_strips[key][1]


def _strays(curve: FCurve, rest: float, noise: float) -> bool:
    if curve.modifiers or curve.sampled_points:
        return True
    if len(curve.keyframe_points) < 2:  # Its handles then shape nothing.
        return any(abs(each.co[1] - rest) > noise for each in curve.keyframe_points)
    points = [keys.read_column(curve, name)[:, 1] for name in ("co", "handle_left", "handle_right")]
    return bool(np.abs(np.array(points) - rest).max() > noise)
