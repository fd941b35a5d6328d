"""The Draw Path tool."""

import bpy

from ...blender.types import Panel, Struct
from .operators import TOOL, DrawPath, FinishPath, PenClick
from .preview import draw_cursor


class DrawPathTool(bpy.types.WorkSpaceTool):
    bl_space_type = "VIEW_3D"
    bl_context_mode = "OBJECT"
    bl_idname = TOOL
    bl_label = "Draw Path"
    bl_description = "Click to add waypoints on the surface under the pointer, or drag to draw freehand"
    bl_icon = "ops.curve.pen"
    bl_cursor = "CROSSHAIR"
    bl_keymap = (
        (PenClick.bl_idname, {"type": "LEFTMOUSE", "value": "PRESS"}, None),
        (PenClick.bl_idname, {"type": "LEFTMOUSE", "value": "PRESS", "ctrl": True}, None),
        *((FinishPath.bl_idname, {"type": key, "value": "PRESS"}, None) for key in ("ESC", "RET")),
    )
    draw_cursor = staticmethod(draw_cursor)


def is_drawing(context: Struct) -> bool:
    tool = context.workspace.tools.from_space_view3d_mode(context.mode)
    return bool(tool and tool.idname == TOOL)


def _in_status_bar(header: Panel, context: Struct) -> None:
    """Blender lists a tool's keys by their operators' names, which do not say what they do here."""
    if is_drawing(context):
        for icons, text in _KEYS:
            row = header.layout.row(align=True)
            for icon in icons:
                row.label(text="", icon=icon)
                row.separator(factor=1.5 * icon.startswith("EVENT"))  # A key's icon is wider.
            row.label(text=text)


_KEYS = (
    (("MOUSE_LMB",), "Add or Close"),
    (("MOUSE_LMB_DRAG",), "Freehand or Move"),
    (("EVENT_CTRL", "MOUSE_LMB"), "Insert or Delete"),
    (("EVENT_ESC",), "Finish"),
)
CLASSES = (DrawPath, PenClick, FinishPath)


def register() -> None:
    bpy.utils.register_tool(DrawPathTool, separator=True)
    bpy.types.STATUSBAR_HT_header.prepend(_in_status_bar)


def unregister() -> None:
    bpy.types.STATUSBAR_HT_header.remove(_in_status_bar)
    bpy.utils.unregister_tool(DrawPathTool)
