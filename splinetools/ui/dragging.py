"""A press of the mouse, perhaps a drag, and a release: one undo step, or with Escape none."""

import math
from collections.abc import Callable
from typing import Any

from bpy.types import Object

from ..blender.keys import find_fcurve
from ..blender.types import Context, Operator, Struct
from ..core.arrays import Floats
from ..core.errors import SplineToolsError, collected_warnings
from ..tools.path import empties
from .pointer import Pixel, pixel_of


def move(each: Object, position: Floats) -> None:
    """As Blender's own tools do, it leaves the locked axes alone."""
    before = each.location.copy()
    empties.move(each, position)
    for axis in (axis for axis in range(3) if each.lock_location[axis]):
        each.location[axis] = before[axis]


def auto_key(context: Context, moved: Object) -> None:
    """For the end of a drag, by the Timeline's Auto Keying and its preferences."""
    tools = context.scene.tool_settings
    if not tools.use_keyframe_insert_auto:
        return
    options = {"INSERTKEY_REPLACE"} if tools.auto_keying_mode == "REPLACE_KEYS" else set[Any]()
    for axis in range(3):
        if find_fcurve(moved, "location", axis) or not (
            options or context.preferences.edit.use_keyframe_insert_available
        ):
            moved.keyframe_insert("location", index=axis, group="Object Transforms", options=options)


class DragOperator(Operator):
    bl_options = {"UNDO", "INTERNAL", "BLOCKING"}

    def press(self, context: Context, event: Struct) -> bool:
        """Gives whether to wait for the release."""
        raise NotImplementedError

    def drag(self, context: Context, pixel: Pixel) -> None:
        raise NotImplementedError

    def release(self, context: Context, was_dragged: bool) -> None:
        """Nothing is left to do, unless a subclass says so."""

    def revert(self, context: Context) -> None:
        raise NotImplementedError

    @classmethod
    def poll(cls, context: Context) -> bool:
        return bool(context.mode == "OBJECT" and context.region_data)

    def invoke(self, context: Context, event: Struct) -> set[str]:
        self.pressed_at, self.was_dragged = pixel_of(event), False
        result = self._attempt(lambda: "RUNNING_MODAL" if self.press(context, event) else "FINISHED")
        if result == {"RUNNING_MODAL"}:
            context.window_manager.modal_handler_add(self)
        return result

    def modal(self, context: Context, event: Struct) -> set[str]:
        result = self._attempt(lambda: self._handle(context, event))
        if result == {"CANCELLED"}:
            self.revert(context)
        context.area.tag_redraw()
        return result

    def _handle(self, context: Context, event: Struct) -> str:
        if event.type in ("ESC", "RIGHTMOUSE"):
            return "CANCELLED"
        if event.type == "LEFTMOUSE" and event.value == "RELEASE":
            self.release(context, self.was_dragged)
            return "FINISHED"
        if event.type == "MOUSEMOVE":
            least = context.preferences.inputs.drag_threshold_mouse * context.preferences.system.ui_scale
            self.was_dragged |= math.dist(pixel_of(event), self.pressed_at) > least
            if self.was_dragged:
                self.drag(context, pixel_of(event))
        return "RUNNING_MODAL"

    def _attempt(self, step: Callable[[], str]) -> set[str]:
        """Warnings stay in the result's panel, since a drag would repeat them at every step."""
        try:
            with collected_warnings():
                return {step()}
        except SplineToolsError as error:
            self.report({"WARNING"}, str(error))
            return {"CANCELLED"}
