"""Which Blender this is: the program or the bpy module, and what its version takes."""

from typing import Any

import bpy

RELATIVE_PATH_OPTIONS = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5) else set()
"""For a file property. Without them, newer versions warn of a path that starts with //."""
EEVEE = "BLENDER_EEVEE_NEXT" if bpy.app.version < (5, 0) else "BLENDER_EEVEE"
LEAVES_LEGACY_COPIES = bpy.app.version >= (5, 0)
"""Of an add-on's properties in an older file, as custom properties."""
REPORTS_FOREACH_SET = bpy.app.version >= (4, 4)
"""As an edit. In older versions a script can change a mesh unnoticed."""
GLTF_LEAVES_NEED_EVERY_BONE = bpy.app.version < (5, 2)


def literal_output(file: str) -> str:
    """From 4.5, Blender reads braces in an output path as a template."""
    return file.replace("{", "{{").replace("}", "}}") if bpy.app.version >= (4, 5) else file


def raw_values(group: Any) -> object:
    """All that a property group holds, in one call. Blender 5 keeps that apart from custom properties."""
    holder = group if bpy.app.version < (5, 0) else group.bl_system_properties_get()
    return holder.id_properties_ensure().to_dict()


def is_bpy_module() -> bool:
    """Only there is the program's path empty, or open to change: scripts may have filled it in."""
    app: Any = bpy.app
    try:
        if app.binary_path:
            app.binary_path = app.binary_path
    except AttributeError:
        return False
    return True
