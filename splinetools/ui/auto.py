"""Numbers that may be left to the tool. Blender has no empty number field, so a button takes its place.

What is stored stays a number, `Number.unset`, which the user never sees.
"""

from collections.abc import Callable
from typing import TypeGuard

from ..blender.types import Layout, Properties
from ..engine.settings import Number, Setting, Whole

Switch = Callable[..., object]
"""Draws the button between Auto and a number: `switch(layout, setting, is_auto, text=..., icon=...)`."""


def is_optional(setting: Setting) -> TypeGuard[Number]:
    return isinstance(setting, Number) and setting.default is None


def draw_optional(row: Layout, setting: Number, holder: Properties, switch: Switch) -> None:
    """The Auto button, or else the number with a cross that goes back to it."""
    if setting.read(holder) is None:
        switch(row, setting, True, text=setting.unset_label, icon="NONE")
    else:
        row.prop(holder, setting.name, text="")
        switch(row, setting, False, text="", icon="X")


def flip(setting: Number, holder: Properties, first: Callable[[], float]) -> None:
    """To Auto, or from there to the number that `first` gives."""
    if setting.read(holder) is not None:
        setting.write(holder, None)
        return
    value = min(max(first(), setting.least), setting.max)
    setting.write(holder, round(value) if isinstance(setting, Whole) else value)
