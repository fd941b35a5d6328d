"""The scene that the tools work in, and its measures."""

from collections.abc import Iterable
from typing import Any

import bpy


def scene() -> bpy.types.Scene:
    current = bpy.context.scene
    assert current is not None
    return current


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


def frame_rate() -> float:
    render = scene().render
    # fps_base is a 32-bit float: rounding gives back the 1.001 that the user chose.
    return render.fps / round(render.fps_base, 6)


def metres_per_unit() -> float:
    return float(f"{scene().unit_settings.scale_length:.7g}")
