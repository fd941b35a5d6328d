"""Lets Python exit cleanly under the bpy module.

Blender 4 shuts itself down when the `bpy` module is freed, and crashes or hangs if that never happens. It
does not while a class that `typing` has cached can reach `bpy` through the globals of its methods, as
ours and those of the glTF exporter can.
"""

import atexit
import gc
import sys
from types import ModuleType

import bpy

from .host import is_bpy_module


def release_bpy_at_exit() -> None:
    if is_bpy_module():  # The Blender program needs no help.
        atexit.register(_release_bpy)


def _release_bpy() -> None:
    """Gives every module a copy in its place, which serves for whatever is left to do.

    Scripts that were run, as Rigify's are, are not in `sys.modules`, so the collector is asked for them.
    """
    original, copy = bpy, ModuleType("bpy")
    vars(copy).update(vars(original))
    for names in gc.get_referrers(original):
        if isinstance(names, dict) and names is not sys.modules and names.get("bpy") is original:
            names["bpy"] = copy
