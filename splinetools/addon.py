"""Switching the add-on on and off."""

import atexit
from typing import Any

import bpy

from . import api as api  # Importing the tools enters them in the tables that the rest reads.
from . import ui
from .blender.host import is_bpy_module
from .engine import live, store, undo
from .tools.path import applying

_cli_commands: list[Any] = []


def register() -> None:
    if store.is_registered():
        return
    store.register(live.setting_edited)
    live.register()
    undo.register()
    applying.register()
    ui.register()
    utils: Any = bpy.utils  # The stubs say that it returns nothing.
    _cli_commands.append(utils.register_cli_command("splinetools", _run_command))
    # The bpy module of 4.2 and 4.5 crashes or hangs at exit while Python classes are still registered.
    # The program has freed its editors by then, so there it is unregistering that would crash.
    if is_bpy_module():
        atexit.register(unregister)


def unregister() -> None:
    if not store.is_registered():
        return
    atexit.unregister(unregister)
    bpy.utils.unregister_cli_command(_cli_commands.pop())
    ui.unregister()
    applying.unregister()
    undo.unregister()
    live.unregister()
    store.unregister()


def _run_command(arguments: list[str]) -> int:
    """`blender --command splinetools ...`"""
    from .batch.cli import main

    return main(arguments)
