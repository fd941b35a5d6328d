"""Baking a walk, beside baking the same rig and cycle over Blender's Follow Path constraint."""

import math
from collections.abc import Callable
from typing import Any

import bpy

import splinetools as st
from splinetools.blender import keys
from splinetools.samples.building import add_sample

from .case import Case


def _stage(frames: int) -> tuple[Any, Any]:
    """The sample character, and a winding path that takes it about so many frames."""
    length = frames / 24
    path = st.build_path([(length * n / 19, math.sin(n), 0.2 * math.cos(n / 2)) for n in range(20)])
    return add_sample("CHARACTER", "Walker"), path


def bake_walk(frames: int) -> Callable[[], object]:
    rig, path = _stage(frames)
    return lambda: st.bake_walk(rig, path, arrivals=[1, *[None] * 18, frames])


def bake_constraint(frames: int) -> Callable[[], object]:
    context: Any = bpy.context
    rig, path = _stage(frames)
    st.freeze(path)  # A plain curve: Blender's side pays for no drivers.
    bpy.data.batch_remove(path.children)
    path.data.use_path = True
    strip = rig.animation_data.nla_tracks[0].strips[0]
    keys.assign_action(rig, strip.action, getattr(strip, "action_slot", None))
    for fcurve in keys.fcurves_of(rig):
        fcurve.modifiers.new("CYCLES")
    constraint = rig.constraints.new("FOLLOW_PATH")
    constraint.target, constraint.use_curve_follow, constraint.use_fixed_location = path, True, True
    for frame, share in ((1, 0), (frames, 1)):
        constraint.offset_factor = share
        constraint.keyframe_insert("offset_factor", frame=frame)
    rig.select_set(True)
    context.view_layer.objects.active = rig
    return lambda: bpy.ops.nla.bake(
        frame_start=1,
        frame_end=frames,
        only_selected=False,
        visual_keying=True,
        clear_constraints=True,
        bake_types={"OBJECT", "POSE"},
        channel_types={"LOCATION", "ROTATION"},
    )


CASES = [
    Case(
        "Walk 1,000 frames",
        "`nla.bake` of the rig over Follow Path",
        bake_walk,
        bake_constraint,
        1000,
        1,
        0.5,
        repeatable=False,
    )
]
