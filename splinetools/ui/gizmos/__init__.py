"""Gizmos on the selected waypoint, for its handles, its roll and its widths."""

import math

import bpy
import gpu
import numpy as np

from ...blender.types import Context, Struct
from ...engine.settings import props
from ..dragging import DragOperator
from ..overlay import SWITCH, painting
from ..overlay.marks import Marks
from ..pen import is_drawing
from ..pen.sketch import Sketch
from ..pointer import Pixel, View, pixel_of
from .grips import PARTS, Grips
from .shaping import Shaping

_REACH = 9  # Pixels.


class DragGrip(DragOperator):
    """Drag to shape the path at this waypoint"""

    bl_idname = "splinetools.drag_grip"
    bl_label = "Shape Waypoint"
    __annotations__ = {"part": props.StringProperty(description="Which gizmo", options={"HIDDEN"})}

    @classmethod
    def description(cls, context: Context, properties: Struct) -> str:
        return PARTS.get(properties.part, "")

    def press(self, context: Context, event: Struct) -> bool:
        grips = Grips.of(context)
        if not grips or self.part not in grips.places:
            return False
        self.shaping = Shaping(grips, self.part)
        self.offset = View(context).pixels(grips.places[self.part]) - pixel_of(event)
        return True

    def drag(self, context: Context, pixel: Pixel) -> None:
        self.shaping.drag(View(context), tuple(self.offset + pixel))

    def release(self, context: Context, was_dragged: bool) -> None:
        self.shaping.finish(context)

    def revert(self, context: Context) -> None:
        self.shaping.revert()


class Grip(bpy.types.Gizmo):
    """A dot that keeps its size on the screen, on a stalk from the waypoint."""

    bl_idname = "SPLINETOOLS_GT_grip"
    __slots__ = ("part", "stalk")

    def draw(self: Struct, context: Struct) -> None:
        role = self.part.rpartition("_")[2].lower()
        marks = Marks(
            {role: self.stalk}, {"hovered" if self.is_highlight else f"{role} grip": self.stalk[-1:]}
        )
        gpu.state.depth_test_set("NONE")
        painting.paint_shapes(marks, context)

    def test_select(self: Struct, context: Struct, location: Struct) -> int:
        view = View(context)
        gaps = view.gaps(self.stalk[[0, -1]], location)
        return 0 if gaps[1] < min(_REACH, gaps[0]) else -1


class WaypointGizmos(bpy.types.GizmoGroup):
    bl_idname = "SPLINETOOLS_GGT_waypoint"
    bl_label = "Waypoint"
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"
    bl_options = {"3D", "PERSISTENT", "SHOW_MODAL_ALL"}

    @classmethod
    def poll(cls, context: Struct) -> bool:
        return bool(getattr(context.scene, SWITCH) and context.mode == "OBJECT" and context.object)

    def setup(self, context: Struct) -> None:
        for part in PARTS:
            gizmo: Struct = self.gizmos.new(Grip.bl_idname)
            gizmo.part, gizmo.stalk = part, np.full((2, 3), math.nan)
            gizmo.use_draw_modal = gizmo.hide = True
            gizmo.target_set_operator(DragGrip.bl_idname).part = part

    def draw_prepare(self, context: Struct) -> None:
        # While a path is carried on, they would take the clicks.
        grips = None if is_drawing(context) and Sketch(context).end is not None else Grips.of(context)
        gizmos: Struct = self.gizmos
        for gizmo in gizmos:
            gizmo.hide = not grips or gizmo.part not in grips.places
            if grips and not gizmo.hide:
                gizmo.stalk = grips.stalk(gizmo.part)


CLASSES = (DragGrip, Grip, WaypointGizmos)
