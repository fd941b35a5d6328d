"""Baking a follower, beside baking Blender's Follow Path constraint."""

import math
from collections.abc import Callable
from typing import Any

import bpy

import splinetools as st

from .case import Case

_POINTS = [(10.0 * index, 8 * math.sin(index), 2 * math.cos(index / 2)) for index in range(20)]


def _body() -> Any:
    context: Any = bpy.context
    body = bpy.data.objects.new("Body", None)
    context.scene.collection.objects.link(body)
    body.select_set(True)
    context.view_layer.objects.active = body
    return body


def bake_follow(frames: int) -> Callable[[], object]:
    path, body = st.build_path(_POINTS), _body()
    return lambda: st.bake_follow(body, path, duration=(frames - 1) / 24)


def _swaying_path(frames: int) -> bpy.types.Object:
    path = st.build_path(_POINTS)
    waypoint = st.waypoints_of(path)[10]
    for frame in (1, frames):
        waypoint.keyframe_insert("location", frame=frame)
        waypoint.location.y += 4
    return path


def bake_follow_swaying(frames: int) -> Callable[[], object]:
    path, body = _swaying_path(frames), _body()
    return lambda: st.bake_follow(body, path, duration=(frames - 1) / 24)


def bake_constraint_swaying(frames: int) -> Callable[[], object]:
    return _bake_over(_swaying_path(frames), frames)


def bake_constraint(frames: int) -> Callable[[], object]:
    path = st.build_path(_POINTS)
    st.freeze(path)  # A plain curve: Blender's side pays for no drivers.
    bpy.data.batch_remove(path.children)
    return _bake_over(path, frames)


def _bake_over(path: Any, frames: int) -> Callable[[], object]:
    path.data.use_path = True
    constraint = _body().constraints.new("FOLLOW_PATH")
    constraint.target, constraint.use_curve_follow, constraint.use_fixed_location = path, True, True
    for frame, share in ((1, 0), (frames, 1)):
        constraint.offset_factor = share
        constraint.keyframe_insert("offset_factor", frame=frame)
    return lambda: bpy.ops.nla.bake(
        frame_start=1,
        frame_end=frames,
        visual_keying=True,
        clear_constraints=True,
        bake_types={"OBJECT"},
        channel_types={"LOCATION", "ROTATION"},
    )


CASES = [
    Case(
        "Bake 10,000 frames",
        "`nla.bake` over Follow Path",
        bake_follow,
        bake_constraint,
        10_000,
        0.2,
        0.07,
        repeatable=False,
    ),
    Case(
        "Bake 1,000 frames on animated waypoints",
        "`nla.bake` over Follow Path",
        bake_follow_swaying,
        bake_constraint_swaying,
        1000,
        repeatable=False,
    ),
]
