"""A bone's location, rotation and scale as they are keyed, before any constraint."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from bpy.types import Object

from ...blender import drivers, keys
from ...blender.channels import rotation_path
from .bones import pose_bones

# Imported actions key every channel, with rounding noise of about this size on those that never move.
_NOISE = 2e-6


def bone_path(name: str) -> str:
    return f"pose.bones{drivers.subscript(name)}"


def rotation_channel(pose_bone: Any) -> tuple[str, str]:
    """The property that its rotation mode uses, and the letters of that property's components."""
    path = rotation_path(pose_bone)
    return path, "xyz" if path == "rotation_euler" else "wxyz"


def disturbed(armature: Object, names: list[str]) -> set[tuple[str, str]]:
    """Which ("bone", "location") and ("bone", "scale") ever leave their rest values.

    The others need no drivers, and are most of them.
    """
    found: set[tuple[str, str]] = set()
    undecided: dict[str, tuple[tuple[str, str], float, float]] = {}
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
    for curve in _fcurves(armature):
        if curve.data_path in undecided:
            key, rest, noise = undecided[curve.data_path]
            if key not in found and (curve.modifiers or _strays(curve, rest, noise)):
                found.add(key)
    return found


def _strays(curve: Any, rest: float, noise: float) -> bool:
    points = (keys.read_column(curve, name)[:, 1] for name in ("co", "handle_left", "handle_right"))
    return bool(curve.sampled_points) or any((np.abs(values - rest) > noise).any() for values in points)


def _fcurves(armature: Object) -> Iterator[Any]:
    yield from keys.fcurves_of(armature)
    tracks = armature.animation_data.nla_tracks if armature.animation_data else ()
    strips = [strip for track in tracks for strip in track.strips]
    for strip in strips:
        strips += strip.strips  # Those inside a meta strip.
        yield from keys.strip_fcurves(strip)
