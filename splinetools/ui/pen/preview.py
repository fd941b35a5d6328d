"""What the next click of the Draw Path tool would do, drawn at the pointer."""

from contextlib import suppress

import gpu
import numpy as np

from ...blender.types import Context, Struct
from ...core import bezier
from ...core.arrays import Floats
from ...core.errors import SplineToolsError
from ...core.spline import segments_through
from ..overlay import painting
from ..overlay.marks import Marks, between
from ..pointer import Pixel
from .sketch import TANGENTS, Sketch

stroke: list[Floats] = []
"""The freehand line that is being drawn."""


def draw_cursor(context: Context, _tool: object, in_window: Pixel) -> None:
    region = context.region
    if not context.region_data or context.mode != "OBJECT":
        return
    sketch = Sketch(context)
    marks = marks_at(sketch, (in_window[0] - region.x, in_window[1] - region.y))
    for group in (marks.lines, marks.dots):
        for role, points in group.items():
            group[role] = np.pad(sketch.view.pixels(points), ((0, 0), (0, 1)))
    matrix: Struct = gpu.matrix
    with matrix.push_pop():
        matrix.translate((region.x, region.y))
        painting.paint_shapes(marks, context)


def marks_at(sketch: Sketch, pixel: Pixel) -> Marks:
    if stroke:
        return Marks({"preview": between(np.array(stroke[:-1]), np.array(stroke[1:]))})
    waypoint = sketch.waypoint_at(pixel)
    tip = np.array(waypoint.matrix_world.translation) if waypoint else sketch.spot(pixel).position
    marks = Marks(dots={"selected" if waypoint else "point": np.vstack([tip, sketch.so_far[-1:]])})
    if len(sketch.so_far) and (not waypoint or sketch.closes(waypoint)):
        kind, tangents = (
            (sketch.recipe.stored.kind, sketch.recipe.stored.tangents) if sketch.recipe else ("", TANGENTS)
        )
        with suppress(SplineToolsError):  # The pointer is on the last point.
            points = np.vstack([sketch.so_far[-2:], tip])
            last = segments_through(points, "LINEAR" if kind == "LINEAR" else "CUBIC", tangents)[0][-1:]
            line = bezier.polynomial(last.repeat(25, axis=0), np.linspace(0, 1, 25))
            marks.lines["preview"] = between(line[:-1], line[1:])
    return marks
