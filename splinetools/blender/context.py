"""The scene that the tools work in, and its measures."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import bpy

from ..core.errors import SplineToolsError

_working_in: list[bpy.types.Scene] = []


def active_scene() -> bpy.types.Scene:
    current = bpy.context.scene
    assert current is not None
    return current


def scene() -> bpy.types.Scene:
    """The one whose measures, frame range and collections apply. Objects are evaluated in the active one."""
    return _working_in[-1] if _working_in else active_scene()


@contextmanager
def working_in(chosen: bpy.types.Scene) -> Iterator[None]:
    _working_in.append(chosen)
    try:
        yield
    finally:
        _working_in.pop()


def current_frame() -> float:
    return active_scene().frame_current_final


def view_layer() -> bpy.types.ViewLayer:
    current = bpy.context.view_layer
    assert current is not None
    return current


def evaluated(original: bpy.types.Object) -> Any:
    """The one to read a matrix from: after a switch of scenes, Blender may leave the original's blank."""
    return all_evaluated([original])[0]


def all_evaluated(originals: Iterable[bpy.types.Object]) -> list[Any]:
    depsgraph = view_layer().depsgraph
    return [each.evaluated_get(depsgraph) if depsgraph else each for each in originals]


def measures_of(chosen: bpy.types.Scene) -> tuple[float, float]:
    """Its frames a second, and its metres a unit."""
    # Both are 32-bit floats: rounding gives back the 1.001 that the user chose.
    rate = chosen.render.fps / round(chosen.render.fps_base, 6)
    return rate, float(f"{chosen.unit_settings.scale_length:.7g}")


def frame_rate() -> float:
    return measures_of(scene())[0]


def time_stretch() -> float:
    """How many of the scene's frames go by for each frame of its keys."""
    return scene().render.frame_map_new / scene().render.frame_map_old


def keyed_frames(first: int | None, last: int | None) -> range:
    """The frames of keys that play in this range, or else the scene's. They differ under Time Stretching."""
    first = scene().frame_start if first is None else first
    last = scene().frame_end if last is None else last
    if last < first:
        raise SplineToolsError(f"The last frame, {last}, is before the first, {first}. Swap them.")
    return range(math.floor(first / time_stretch()), math.ceil(last / time_stretch()) + 1)


def metres_per_unit() -> float:
    return measures_of(scene())[1]
