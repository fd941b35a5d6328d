"""What an operator does to the window, and never to the scene."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import bpy
from mathutils import Vector

from ..blender.types import Context

_DEPTH_RANGE = 1e5  # From the near clip to the far one, as by default. With more, surfaces flicker.


def views() -> list[Any]:
    """The 3D views of every window."""
    manager: Any = bpy.context.window_manager
    return [area for window in manager.windows for area in window.screen.areas if area.type == "VIEW_3D"]


def redraw() -> None:
    for area in views():
        area.tag_redraw()


def bring_into_view(shown: Any) -> None:
    """A race track is larger than the view reaches by default, so this moves the clipping too."""
    if not views():
        return
    space = max(views(), key=lambda area: area.width * area.height).spaces.active
    low, high = (shown.matrix_world @ Vector(shown.bound_box[corner]) for corner in (0, 6))
    size = (high - low).length
    space.clip_end = max(space.clip_end, 10 * size)
    space.clip_start = max(space.clip_start, space.clip_end / _DEPTH_RANGE)
    if space.region_3d.view_perspective != "CAMERA":
        space.region_3d.view_location, space.region_3d.view_distance = (low + high) / 2, 1.8 * size


def keep_surfaces_apart(size: float) -> None:
    """In a scene of this size, the default near clip makes a road flicker against the land just under it."""
    for area in views():
        space = area.spaces.active
        space.clip_start, space.clip_end = max(space.clip_start, size / 1000), max(space.clip_end, 5 * size)


def show_curves() -> None:
    """Unless a Graph Editor or a Dope Sheet is open, the Timeline becomes a Graph Editor."""
    context: Any = bpy.context
    areas = context.screen.areas if context.screen else ()
    timeline = next((each for each in areas if each.ui_type == "TIMELINE"), None)
    if timeline is None or any(each.ui_type in ("FCURVES", "DOPESHEET") for each in areas):
        return
    timeline.ui_type = "FCURVES"
    window = context.window

    def frame_all() -> None:
        with suppress(RuntimeError, ReferenceError, TypeError):  # The user may have closed it meanwhile.
            region = next(each for each in timeline.regions if each.type == "WINDOW")
            with context.temp_override(window=window, area=timeline, region=region):
                bpy.ops.graph.view_all()

    bpy.app.timers.register(frame_all, first_interval=0.1)  # It has no size until it has been drawn.


@contextmanager
def busy_pointer(context: Context) -> Iterator[None]:
    """Work that can count its steps replaces it with a percentage."""
    window = None if bpy.app.background else context.window
    if window:
        window.cursor_modal_set("WAIT")
    try:
        yield
    finally:
        if window:
            window.cursor_modal_restore()
