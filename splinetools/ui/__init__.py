"""The sidebar, its operators, the menus and the overlay. They gather input, make one call, and report."""

import bpy

from . import lists, menus, overlay
from .tools import carve, export, extrude, follow, jobs, ocean, path, results, rig, waypoints

# Panels appear in the order in which they are registered.
CLASSES = [
    each
    for module in (path, waypoints, follow, extrude, carve, rig, ocean, results, export, jobs, lists, menus)
    for each in module.CLASSES
]
_HOOKS = (waypoints, menus, overlay)


def register() -> None:
    for each in CLASSES:
        bpy.utils.register_class(each)
    for module in _HOOKS:
        module.register()


def unregister() -> None:
    for module in reversed(_HOOKS):
        module.unregister()
    for each in reversed(CLASSES):
        bpy.utils.unregister_class(each)
