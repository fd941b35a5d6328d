"""Keeps results current while the animation plays.

A frame change evaluates pending edits without telling the handler in `live`, so a waypoint that is dragged
during playback could go unnoticed. What the user can be editing is therefore checked a few times a second.
"""

from typing import Any

import bpy

from ..scene import live
from .selection import Selection

_INTERVAL = 0.25  # Seconds.

_was_playing = False


def _tick() -> float:
    global _was_playing
    blender: Any = bpy
    windows = blender.context.window_manager.windows
    window = next((each for each in windows if each.screen.is_animation_playing), None)
    if (window or _was_playing) and not blender.app.is_job_running("RENDER"):
        with blender.context.temp_override(window=window or windows[0]):
            live.recheck(Selection(blender.context).objects)
    _was_playing = window is not None
    return _INTERVAL


def register() -> None:
    if not bpy.app.background:
        bpy.app.timers.register(_tick, persistent=True)


def unregister() -> None:
    if bpy.app.timers.is_registered(_tick):
        bpy.app.timers.unregister(_tick)
