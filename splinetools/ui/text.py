"""Sentences and measures in a panel."""

import blf
import bpy

from ..blender import context
from ..blender.types import Layout, window_context

_MARGINS = 75  # Pixels of a sidebar that its tabs and the padding of a panel and a box take.
_ICON = 22
_DEFAULT_WIDTH = 280


def paragraph(layout: Layout, text: str, icon: str = "NONE") -> None:
    """Blender cuts a long label short, so each line gets its own."""
    column = layout.column(align=True)
    column.scale_y = 0.8
    for number, line in enumerate(_wrapped(text, _MARGINS + (icon != "NONE") * _ICON)):
        column.label(text=line, icon="BLANK1" if number and icon != "NONE" else icon, translate=False)


def hint(layout: Layout, text: str) -> None:
    dimmed = layout.column()
    dimmed.active = False
    paragraph(dimmed, text)


def _wrapped(text: str, margins: float) -> list[str]:
    preferences = window_context().preferences
    scale = preferences.system.ui_scale or 1.0
    width = (bpy.context.region.width if bpy.context.region else _DEFAULT_WIDTH) - margins * scale
    blf.size(0, preferences.ui_styles[0].widget.points * scale)

    def fits(line: str) -> bool:
        return bool(blf.dimensions(0, line)[0] <= width)

    lines: list[str] = []
    for word in text.split():
        if lines and fits(f"{lines[-1]} {word}"):
            lines[-1] += f" {word}"
            continue
        lines.append("")
        for letter in word:  # A file's path may be longer than a line.
            if lines[-1] and not fits(lines[-1] + letter):
                lines.append("")
            lines[-1] += letter
    return lines


def measure(value: float, kind: str = "LENGTH") -> str:
    """A length or a speed, in the scene's units."""
    units = context.scene().unit_settings
    if units.system == "NONE":
        return f"{value:.4g}"
    return str(bpy.utils.units.to_string(units.system, kind, value * units.scale_length, precision=4))
