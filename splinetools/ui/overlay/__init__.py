"""The viewport overlay: the selected path with its handles, direction and up, and what rigs aim at."""

from collections.abc import Iterator

import bpy
import numpy as np
from bpy.types import Object, SpaceView3D

from ...blender.types import Context, window_context
from ...engine.settings import props
from ...tools.path import waypoints_of
from ..panels import CATEGORY
from ..selection import Selection, holds
from ..tools.rig import shown_rigs
from ..viewport import redraw
from . import cache, painting
from .marks import Marks, rig_marks
from .ticks import shown_timing, tick_marks

SWITCH = "splinetools_overlay"

_handlers: list[object] = []


def _shown_path(selection: Selection) -> Object | None:
    """A curve that no tool made shows only beside our tab, since it may have nothing to do with it."""
    path, regions = selection.path, selection.context.area.regions
    is_tab_open = any(
        each.type == "UI" and each.width > 1 and each.active_panel_category == CATEGORY for each in regions
    )
    return path if path and path.visible_get() and (holds(path) or is_tab_open) else None


def _marks(context: Context, with_rigs: bool) -> Iterator[Marks]:
    is_on = getattr(context.scene, SWITCH) and context.space_data.overlay.show_overlays
    if is_on and context.mode in ("OBJECT", "POSE"):
        selection = Selection(context)
        if path := _shown_path(selection):
            yield cache.marks_of(path, context)
            if (active := selection.active) and active != path and active in waypoints_of(path):
                yield Marks(
                    dots=dict.fromkeys(("halo", "selected"), np.array([active.matrix_world.translation]))
                )
        # Seen through a camera that follows, its own way would lie across the picture.
        if context.region_data.view_perspective != "CAMERA" and (timed := shown_timing(selection)):
            if not path and timed.stored.path and timed.stored.path.visible_get():
                yield Marks(labels=cache.marks_of(timed.stored.path, context).labels)
            yield tick_marks(timed)
        if with_rigs:
            yield from map(rig_marks, shown_rigs(selection))


def _draw_shapes() -> None:
    for marks in _marks(window_context(), with_rigs=True):
        painting.paint_shapes(marks, window_context())


def _draw_labels() -> None:
    for marks in _marks(window_context(), with_rigs=False):
        painting.paint_labels(marks, window_context())


def register() -> None:
    switch = props.BoolProperty(
        name="Spline Tools",
        description="Show the selected path's gizmos, numbers, direction and up, and what rigs aim at",
        default=True,
        options=set(),
        update=lambda scene, context: redraw(),
    )
    setattr(bpy.types.Scene, SWITCH, switch)
    for draw, stage in ((_draw_shapes, "POST_VIEW"), (_draw_labels, "POST_PIXEL")):
        _handlers.append(SpaceView3D.draw_handler_add(draw, (), "WINDOW", stage))


def unregister() -> None:
    while _handlers:
        SpaceView3D.draw_handler_remove(_handlers.pop(), "WINDOW")
    cache.forget()
    delattr(bpy.types.Scene, SWITCH)
