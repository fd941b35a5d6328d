"""The Draw Path tool's button, and what its clicks, drags and keys do."""

import bpy
import numpy as np

from ...blender.types import Context, Operator, Struct
from ...core.arrays import Floats
from ...core.stroke import waypoints_for
from ..dragging import DragOperator, auto_key, move
from ..pointer import Pixel, Spot, pixel_of
from ..selection import select_only
from . import preview
from .sketch import REACH, TANGENTS, Sketch

TOOL = "splinetools.pen"
_TOLERANCE = 5  # Pixels between a stroke and its path.


class DrawPath(Operator):
    """Click in the viewport to add waypoints, or drag to draw freehand. Select an end first to carry on"""

    bl_idname = "splinetools.draw_path"
    bl_label = "Draw Path"
    icon = "GREASEPENCIL"

    @classmethod
    def poll(cls, context: Context) -> bool:
        if context.mode != "OBJECT" or not context.area or context.area.type != "VIEW_3D":
            cls.poll_message_set("Switch to Object Mode, in a 3D view")
            return False
        return True

    def execute(self, context: Context) -> set[str]:
        Sketch(context).forget_start()
        bpy.ops.wm.tool_set_by_id(name=TOOL)
        return {"FINISHED"}


class FinishPath(Operator):
    """Select the path that was drawn, and put the tool away"""

    bl_idname = "splinetools.finish_path"
    bl_label = "Finish Path"
    bl_options = {"INTERNAL"}

    def execute(self, context: Context) -> set[str]:
        sketch = Sketch(context)
        if sketch.recipe and sketch.end is not None:
            select_only(context, sketch.recipe.owner)
        sketch.forget_start()
        bpy.ops.wm.tool_set_by_id(name="builtin.select_box")
        return {"FINISHED"}


class PenClick(DragOperator):
    """Add, move, insert or delete a waypoint, draw freehand, or close the path"""

    bl_idname = "splinetools.pen_click"
    bl_label = "Draw Path"

    def press(self, context: Context, event: Struct) -> bool:
        sketch, pixel = Sketch(context), pixel_of(event)
        self.waypoint = sketch.waypoint_at(pixel)
        if event.ctrl:
            sketch.delete(self.waypoint) if self.waypoint else sketch.insert(pixel)
            return False
        self.closes = sketch.closes(self.waypoint)
        self.spots = [sketch.spot(pixel)]
        if self.waypoint:
            self.location = self.waypoint.location.copy()
            self.place = np.array(self.waypoint.matrix_world.translation)
            self.offset = sketch.view.pixels(self.place) - pixel
        return True

    def drag(self, context: Context, pixel: Pixel) -> None:
        if self.waypoint and self.waypoint != context.object:
            select_only(context, self.waypoint)
        sketch = Sketch(context)
        if self.waypoint:
            move(self.waypoint, sketch.spot(tuple(self.offset + pixel), self.place, True).position)
        else:
            self.spots.append(sketch.spot(pixel, self.spots[-1].position))
            preview.stroke[:] = [each.position for each in self.spots]

    def release(self, context: Context, was_dragged: bool) -> None:
        sketch = Sketch(context)
        preview.stroke.clear()
        if self.closes and not was_dragged:
            sketch.close()
        elif self.waypoint:
            select_only(context, self.waypoint)
            if was_dragged:
                auto_key(context, self.waypoint)
        else:
            _add_stroke(sketch, self.spots)

    def revert(self, context: Context) -> None:
        preview.stroke.clear()
        if self.waypoint:
            self.waypoint.location = self.location


def _add_stroke(sketch: Sketch, spots: list[Spot]) -> None:
    """It is fitted as it was seen, so that bumps in the ground do not count."""
    pixels: Floats = sketch.view.pixels(np.array([each.position for each in spots])) / sketch.view.ui_scale
    size, gap = np.ptp(pixels, axis=0).max(), np.hypot(*(pixels[-1] - pixels[0]))
    if size < REACH:
        sketch.add(spots[:1])
        return
    closed = bool(not len(sketch.so_far) and size > 4 * REACH and gap < REACH)
    if closed:
        pixels = pixels[: np.flatnonzero(np.hypot(*(pixels - pixels[0]).T) > REACH)[-1] + 1]
    rows = waypoints_for(np.pad(pixels, ((0, 0), (0, 1))), _TOLERANCE, TANGENTS, closed)
    sketch.add([spots[row] for row in rows.tolist()])
    if closed:
        Sketch(sketch.context).close()
