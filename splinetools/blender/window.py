"""Blender's windows, for timers, which run in none, and for exporters, which must not touch them."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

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


@contextmanager
def pretending(scene: bpy.types.Scene) -> Iterator[None]:
    """Python code takes this scene for the active one, and cannot switch the window's.

    The glTF exporter would, and a switch discards unkeyed poses and leaves the camera's view. No override
    reaches the window, so `bpy.context` is stood in for, as Blender does while it enables an add-on.
    """
    context: Struct = bpy.context
    stand_in: Struct = _StandIn(context, window=_StandIn(context.window or _windows()[0], scene=scene))
    with context.temp_override(scene=scene, view_layer=scene.view_layers[0], active_object=None):
        bpy.context = stand_in
        try:
            yield
        finally:
            bpy.context = context


class _StandIn:
    """What is assigned to it does not reach the real one."""

    def __init__(self, real: object, **own: object) -> None:
        vars(self).update(own, _real=real)

    def __getattr__(self, name: str) -> object:
        return getattr(self._real, name)


def redraw() -> None:
    for each in _windows():
        for area in each.screen.areas:
            area.tag_redraw()
