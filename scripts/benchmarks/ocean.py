"""A frame of water, beside Blender's Ocean modifier. The size is the number of vertices."""

from collections.abc import Callable
from functools import partial
from itertools import count, cycle
from math import isqrt
from typing import Any

import bpy
import numpy as np

from splinetools.blender import context
from splinetools.samples.building import add_sample
from splinetools.tools.follow import bake_follow
from splinetools.tools.ocean import add_float, add_ocean, add_wake
from splinetools.tools.path import build_path

from .case import Case

_SWITCHED_OFF = {"waves": 8, "irregularity": 0, "foam_trail": 0}


def _next_frame() -> Callable[[], object]:
    frames = count(2)
    return lambda: context.scene().frame_set(next(frames))


def ours(vertices: int, **settings: Any) -> Callable[[], object]:
    add_ocean(resolution=isqrt(vertices), **settings)
    return _next_frame()


def with_wake_and_ground(vertices: int) -> Callable[[], object]:
    """A boat crosses the sea in a bend, towards a beach."""
    beach = add_sample("PLANE", "Beach", 200)
    beach.location.x, beach.rotation_euler.y = 20, -0.1
    sea, boat = add_ocean(resolution=isqrt(vertices), ground=beach), add_sample("BOAT", "Boat")
    bake_follow(boat, build_path([(-70, -50, 0), (-20, -15, 0), (5, 0, 0), (5, 25, 0)]), duration=20)
    add_wake(boat, sea)
    frames = cycle(range(380, 460))
    return lambda: context.scene().frame_set(next(frames))


def with_floaters(vertices: int) -> Callable[[], object]:
    sea, random = add_ocean(resolution=isqrt(vertices)), np.random.default_rng(1)
    for _ in range(50):
        boat = add_sample("BOAT", "Boat")
        boat.location.xy, boat.rotation_euler.z = random.uniform(-20, 20, 2).tolist(), random.uniform(0, 6)
        add_float(boat, sea)
    return _next_frame()


def blenders(vertices: int) -> Callable[[], object]:
    sea = bpy.data.objects.new("Ocean", bpy.data.meshes.new("Ocean"))
    context.scene().collection.objects.link(sea)
    modifier: Any = sea.modifiers.new("Ocean", "OCEAN")
    # A side of its grid has the square of the resolution: 16 gives 256.
    modifier.resolution = modifier.viewport_resolution = round(vertices**0.25)
    modifier.driver_add("time").driver.expression = "frame / 24"
    return _next_frame()


_BESIDE, _SIZE = "Ocean modifier, resolution 16", 256**2
_PLAIN = partial(ours, **_SWITCHED_OFF)
CASES = [
    Case(
        "A frame of a plain ocean, without noise",
        _BESIDE,
        partial(_PLAIN, noise_strength=0),
        blenders,
        _SIZE,
        1,
        0.5,
    ),
    Case("A frame of a plain ocean, with noise", _BESIDE, _PLAIN, blenders, _SIZE, 1.5, 1),
    Case("A frame of the default ocean", _BESIDE, ours, blenders, _SIZE, 2, 1),
    Case("A frame of ocean with a wake and a ground", _BESIDE, with_wake_and_ground, blenders, _SIZE, 5, 3),
    Case(
        "A frame of ocean with 50 floating boats", "the same ocean alone", with_floaters, ours, _SIZE, 2, 1.5
    ),
]
