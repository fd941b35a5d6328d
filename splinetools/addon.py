"""Switching the add-on on and off."""

import atexit

from . import (
    api,  # noqa: F401 (importing the tools enters them in the tables that the rest reads)
    ui,
)
from .scene import live, store


def register() -> None:
    if store.is_registered():
        return
    store.register(live.setting_edited)
    live.register()
    ui.register()
    # The bpy module of 4.2 and 4.5 crashes or hangs at exit while Python classes are still registered.
    atexit.register(unregister)


def unregister() -> None:
    if not store.is_registered():
        return
    atexit.unregister(unregister)
    ui.unregister()
    live.unregister()
    store.unregister()
