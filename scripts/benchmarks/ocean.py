"""A frame of water, beside Blender's Ocean modifier. The size is the number of vertices."""

from collections.abc import Callable
from functools import partial
from itertools import count
from math import isqrt
from typing import Any

import bpy

from splinetools.blender import context
from splinetools.tools.ocean import add_ocean

from .case import Case


def _next_frame() -> Callable[[], object]:
    frames = count(2)
    return lambda: context.scene().frame_set(next(frames))


def ours(vertices: int, noise_strength: float) -> Callable[[], object]:
    add_ocean(resolution=isqrt(vertices), waves=8, noise_strength=noise_strength)
    return _next_frame()


def blenders(vertices: int) -> Callable[[], object]:
    sea = bpy.data.objects.new("Ocean", bpy.data.meshes.new("Ocean"))
    context.scene().collection.objects.link(sea)
    modifier: Any = sea.modifiers.new("Ocean", "OCEAN")
    # A side of its grid has the square of the resolution: 16 gives 256.
    modifier.resolution = modifier.viewport_resolution = round(vertices**0.25)
    modifier.driver_add("time").driver.expression = "frame / 24"
    return _next_frame()


_BESIDE = "Ocean modifier, resolution 16"
CASES = [
    Case(
        "A frame of ocean, without noise", _BESIDE, partial(ours, noise_strength=0), blenders, 256**2, 1, 0.5
    ),
    Case(
        "A frame of ocean, with noise", _BESIDE, partial(ours, noise_strength=0.15), blenders, 256**2, 2.5, 1
    ),
]
