"""Tells the Blender program from the bpy module."""

from typing import Any

import bpy


def is_bpy_module() -> bool:
    """Only there is the program's path empty, or open to change: scripts may have filled it in."""
    app: Any = bpy.app
    try:
        if app.binary_path:
            app.binary_path = app.binary_path
    except AttributeError:
        return False
    return True
