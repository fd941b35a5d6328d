"""Which Blender this is: the program or the bpy module, and what its version takes."""

from typing import Any

import bpy

RELATIVE_PATH_OPTIONS = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5) else set()
"""For a file property. Without them, newer versions warn of a path that starts with //."""


def is_bpy_module() -> bool:
    """Only there is the program's path empty, or open to change: scripts may have filled it in."""
    app: Any = bpy.app
    try:
        if app.binary_path:
            app.binary_path = app.binary_path
    except AttributeError:
        return False
    return True
