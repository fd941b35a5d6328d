"""Blender's windows, for timers, which run in none."""

from contextlib import AbstractContextManager

import bpy

from .types import Struct, window_context

_JOBS = ("RENDER", "OBJECT_BAKE")
_DRAGS = ("TRANSFORM_OT_", "GIZMOGROUP_OT_", "SPLINETOOLS_OT_")


def _windows() -> list[Struct]:
    return list(window_context().window_manager.windows)


def is_busy() -> bool:
    """Whether the user is dragging something, or a job is reading the scene in another thread."""
    running = (operator.bl_idname for each in _windows() for operator in each.modal_operators)
    app: Struct = bpy.app
    return any(name.startswith(_DRAGS) for name in running) or any(map(app.is_job_running, _JOBS))


def as_context() -> AbstractContextManager[object]:
    """That of the window in which the user last worked."""
    context: Struct = bpy.context
    chosen = max(_windows(), key=lambda each: each.scene == context.scene)
    override: AbstractContextManager[object] = context.temp_override(window=chosen)
    return override


def redraw() -> None:
    for each in _windows():
        for area in each.screen.areas:
            area.tag_redraw()
