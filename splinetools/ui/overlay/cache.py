"""Keeps a path's marks until it is edited, so that looking round a long one costs nothing."""

from dataclasses import dataclass

import bpy
from bpy.types import Object

from ...blender import edits
from ...blender.types import Context, curve_of
from ...core.errors import SplineToolsError, collected_warnings
from ...tools.path import path_moves
from ...tools.path.curves import points_of
from ..viewport import redraw
from .marks import Marks, path_marks

_MANY_POINTS = 2000  # The marks of a longer path are hidden during a drag, and made again once it pauses.
_PAUSE = 0.3  # Seconds.


@dataclass
class _Entry:
    uid: int
    edit: int
    frame: float | None
    """None if the path is the same on every frame."""
    marks: Marks
    is_slow: bool


_kept: list[_Entry] = []


def marks_of(path: Object, context: Context) -> Marks:
    edit, frame = edits.last_edit(path), context.scene.frame_current_final
    entry = next((each for each in _kept if each.uid == path.session_uid), None)
    if entry and entry.edit == edit and entry.frame in (None, frame):
        return entry.marks
    if entry and entry.is_slow:
        entry.edit, entry.frame, entry.marks = edit, frame, Marks()
        _stop_waiting()
        bpy.app.timers.register(_redraw_afresh, first_interval=_PAUSE)
        return entry.marks
    try:
        with collected_warnings():
            marks, moves = path_marks(path), path_moves(path)
    except SplineToolsError:  # The panel says what is wrong with it.
        marks, moves = Marks(), True
    is_slow = sum(len(points_of(each)) for each in curve_of(path).splines) > _MANY_POINTS
    _kept[:] = [_Entry(path.session_uid, edit, frame if moves else None, marks, is_slow)]
    return marks


def forget() -> None:
    _kept.clear()
    _stop_waiting()


def _stop_waiting() -> None:
    if bpy.app.timers.is_registered(_redraw_afresh):
        bpy.app.timers.unregister(_redraw_afresh)


def _redraw_afresh() -> None:
    _kept.clear()
    redraw()
