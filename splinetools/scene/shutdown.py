"""Lets Python exit cleanly under the bpy module.

Blender 4 shuts itself down when the `bpy` module is freed, and crashes or hangs if that never happens. It
does not while a class that `typing` has cached can reach `bpy` through the globals of its methods.
"""

import atexit
import sys

import bpy


def release_bpy_at_exit(package: str) -> None:
    if not bpy.app.binary_path:  # The Blender program needs no help.
        atexit.register(_release_bpy, package)


def _release_bpy(package: str) -> None:
    for name, module in list(sys.modules.items()):
        # The glTF exporter of 4.2 has such classes too.
        if name.startswith((f"{package}.", "io_scene_gltf2.blender.exp.")):
            vars(module).pop("bpy", None)
