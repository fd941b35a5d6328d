"""Blender's application handlers, by the names of their lists."""

from collections.abc import Callable, Mapping

import bpy

Hooks = Mapping[str, Callable[..., None]]


def add(hooks: Hooks) -> None:
    """They stay when a file is opened."""
    for name, hook in hooks.items():
        getattr(bpy.app.handlers, name).append(bpy.app.handlers.persistent(hook))


def remove(hooks: Hooks) -> None:
    for name, hook in hooks.items():
        getattr(bpy.app.handlers, name).remove(hook)
