"""Keeps results current where Blender does not call the handler in `live`.

A frame change evaluates pending edits without a word, so a waypoint that is dragged during playback could
go unnoticed. A switch of scenes is as silent, and the new scene may share objects that were edited in the
old one.
"""

from typing import Any

import bpy

from ..engine import live
from .selection import Selection
from .viewport import redraw

_INTERVAL = 0.25  # Seconds.

_was_playing: set[int] = set()
_shown: dict[int, int] = {}
"""Each window's scene."""


def _tick() -> float:
    global _was_playing, _shown
    blender: Any = bpy
    if blender.app.is_job_running("RENDER"):
        return _INTERVAL
    windows = {each.as_pointer(): each for each in blender.context.window_manager.windows}
    playing = {key for key, each in windows.items() if each.screen.is_animation_playing}
    shown = {key: each.scene.session_uid for key, each in windows.items()}
    for key, window in windows.items():
        if key in playing | _was_playing or shown[key] != _shown.get(key, shown[key]):
            with blender.context.temp_override(window=window):
                live.recheck(Selection(blender.context).objects)
            if key not in playing:
                redraw()
    _was_playing, _shown = playing, shown
    return _INTERVAL


def register() -> None:
    if not bpy.app.background:
        bpy.app.timers.register(_tick, persistent=True)


def unregister() -> None:
    if bpy.app.timers.is_registered(_tick):
        bpy.app.timers.unregister(_tick)
