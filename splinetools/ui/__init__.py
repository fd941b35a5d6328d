"""The sidebar, its operators, the menus and the overlay. They gather input, make one call, and report."""

import bpy

from . import gizmos, lists, menus, overlay, pen
from .panels import ToolPanel, leading
from .tools import (
    carve,
    export,
    extrude,
    follow,
    jobs,
    ocean,
    path,
    results,
    rig,
    shots,
    switches,
    timing,
    walk,
    waypoints,
)

# Panels appear in the order in which they are registered.
CLASSES = [
    each
    for module in (
        path,
        waypoints,
        follow,
        walk,
        shots,
        switches,
        timing,
        extrude,
        carve,
        rig,
        ocean,
        results,
        export,
        jobs,
        lists,
        menus,
        pen,
        gizmos,
    )
    for each in module.CLASSES
]
_LEADING = [each for each in CLASSES if issubclass(each, ToolPanel) and each.shows]
# The marks' button is clicked again and again, so no list that grows may come above it.
CLASSES[:0] = map(leading, sorted(_LEADING, key=lambda each: each is not shots.ShotPanel))
_HOOKS = (waypoints, menus, overlay, pen)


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
