"""Puts marks on the screen."""

from typing import Any

import blf
import gpu
import numpy as np
from bpy_extras.view3d_utils import location_3d_to_region_2d
from gpu_extras.batch import batch_for_shader

from ...blender.types import Context, Struct
from ...core.arrays import Floats
from .marks import Marks

# A colour and a width in pixels. Up is blue, as Blender's Z axis is.
_LINES = {
    "curve": ((1.0, 0.75, 0.25, 1.0), 2.0),
    "arrow": ((1.0, 0.9, 0.6, 1.0), 2.5),
    "up": ((0.3, 0.6, 1.0, 0.9), 1.5),
    "handle": ((0.95, 0.55, 0.7, 0.8), 1.0),
    "sight": ((0.5, 0.95, 0.5, 0.9), 1.5),
    "miss": ((1.0, 0.3, 0.25, 0.9), 1.5),
    "preview": ((1.0, 1.0, 1.0, 0.9), 2.0),
    "roll": ((0.3, 0.6, 1.0, 1.0), 2.0),
    "width": ((0.4, 0.95, 0.55, 0.9), 1.5),
    "axis": ((0.3, 0.6, 1.0, 1.0), 3.0),
}
_DOTS = {
    "handle": ((0.7, 0.7, 0.7, 1.0), 4.0),
    "point": ((1.0, 1.0, 1.0, 1.0), 7.0),
    "tick": ((0.45, 0.9, 1.0, 0.9), 3.5),
    "major tick": ((0.45, 0.9, 1.0, 1.0), 7.0),
    "halo": ((0.0, 0.0, 0.0, 0.9), 18.0),
    "selected": ((1.0, 0.6, 0.1, 1.0), 13.0),
    "handle grip": ((0.95, 0.55, 0.7, 1.0), 11.0),
    "roll grip": ((0.3, 0.6, 1.0, 1.0), 11.0),
    "width grip": ((0.4, 0.95, 0.55, 1.0), 11.0),
    "hovered": ((1.0, 1.0, 1.0, 1.0), 14.0),
}


def paint_shapes(marks: Marks, context: Context) -> None:
    """In front of everything, since a road or a body would hide them."""
    scale = context.preferences.system.ui_scale
    state: Struct = gpu.state
    state.blend_set("ALPHA")
    shader: Any = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    for role, ends in marks.lines.items():
        colour, width = _LINES[role]
        shader.bind()
        shader.uniform_float("viewportSize", state.viewport_get()[2:])
        shader.uniform_float("lineWidth", width * scale)
        _paint(shader, "LINES", ends, colour)
    shader = _dot_shader()
    for role, points in marks.dots.items():
        colour, size = _DOTS[role]
        gpu.state.point_size_set(size * scale)
        _paint(shader, "POINTS", points, colour)
    gpu.state.point_size_set(1.0)
    gpu.state.blend_set("NONE")


def _dot_shader() -> Any:
    """From Blender 4.5, dots have a shader of their own; with Vulkan, no other gives them a size."""
    try:
        return gpu.shader.from_builtin("POINT_UNIFORM_COLOR")
    except ValueError:
        return gpu.shader.from_builtin("UNIFORM_COLOR")


def _paint(shader: Any, kind: str, points: Floats, colour: tuple[float, ...]) -> None:
    shader.bind()
    shader.uniform_float("color", colour)
    content: Any = {"pos": np.ascontiguousarray(points, np.float32)}
    batch_for_shader(shader, kind, content).draw(shader)


def paint_labels(marks: Marks, context: Context) -> None:
    scale = context.preferences.system.ui_scale
    blf.enable(0, blf.SHADOW)
    blf.shadow(0, 6, 0.0, 0.0, 0.0, 1.0)  # An outline, which reads on pale ground too.
    looks = (marks.labels, _DOTS["point"][0], 13, 8), (marks.frames, _DOTS["major tick"][0], 12, -16)
    for labels, colour, size, rise in looks:
        blf.size(0, size * scale)
        blf.color(0, *colour)
        for text, point in labels:
            if spot := location_3d_to_region_2d(context.region, context.region_data, point.tolist()):
                blf.position(0, spot.x + 8 * scale, spot.y + rise * scale, 0)
                blf.draw(0, text)
    blf.disable(0, blf.SHADOW)
