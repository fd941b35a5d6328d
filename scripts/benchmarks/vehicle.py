"""A car's lap over hills, and a flock."""

import math
from collections.abc import Callable

import bpy
from bpy.types import Object

from splinetools.blender import context
from splinetools.blender.types import Struct
from splinetools.engine.results import freeze
from splinetools.samples.building import add_sample
from splinetools.tools.follow import bake_follow
from splinetools.tools.path import build_path

from .case import Case
from .ground import hills

_HUBS = [(x, y, 0.5) for x in (-0.9, 0.9) for y in (-1.4, 1.4)]


def _lap() -> Object:
    turns = (math.tau * step / 24 for step in range(24))
    places = ((each, 350 + 60 * math.sin(5 * each)) for each in turns)
    return build_path([(500 + r * math.cos(a), 500 + r * math.sin(a), 30) for a, r in places], closed=True)


def _car() -> list[Object]:
    body, wheels = add_sample("CAR", "Car"), [add_sample("WHEEL", "Wheel") for _ in _HUBS]
    for wheel, hub in zip(wheels, _HUBS, strict=True):
        wheel.location = hub
    return [body, *wheels]


def drive(frames: int) -> Callable[[], object]:
    ground, path, (body, *wheels) = hills(40_000), _lap(), _car()
    return lambda: bake_follow(
        body, path, duration=(frames - 1) / 24, wheels=wheels, ground=ground, suspension=1
    )


def bake_constraints(frames: int) -> Callable[[], object]:
    ground, path = hills(40_000), _lap()
    freeze(path)
    bpy.data.batch_remove(path.children)
    parts: Struct = _car()
    for each in parts:
        follow, wrap = (each.constraints.new(kind) for kind in ("FOLLOW_PATH", "SHRINKWRAP"))
        follow.target, follow.use_curve_follow, follow.use_fixed_location = path, True, True
        wrap.target, wrap.shrinkwrap_type, wrap.project_axis = ground, "PROJECT", "NEG_Z"
        for frame, share in ((1, 0), (frames, 1)):
            follow.offset_factor = share
            follow.keyframe_insert("offset_factor", frame=frame)
        each.select_set(True)
    context.view_layer().objects.active = parts[0]
    return lambda: bpy.ops.nla.bake(
        frame_start=1,
        frame_end=frames,
        visual_keying=True,
        bake_types={"OBJECT"},
        channel_types={"LOCATION", "ROTATION"},
    )


def flock(count: int) -> Callable[[], object]:
    path, bird = _lap(), add_sample("SHIP", "Bird")
    return lambda: bake_follow(bird, path, duration=10, copies=count - 1, spread=20)


CASES = [
    Case(
        "A car's lap of 3,000 frames on a ground",
        "`nla.bake` of five objects with Follow Path and Shrinkwrap",
        drive,
        bake_constraints,
        3000,
        0.5,
        0.25,
        repeatable=False,
    ),
    Case("A flock of 20", "one of 2", flock, lambda count: flock(count // 10), 20, 15, 10, repeatable=False),
]
