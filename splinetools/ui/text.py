"""Sentences and measures in a panel."""

from typing import Any

import blf
import bpy

_MARGINS = 75  # Pixels of a sidebar that its tabs and the padding of a panel and a box take.
_ICON = 22


def paragraph(layout: Any, text: str, icon: str = "NONE") -> None:
    """Blender cuts a long label short, so each line gets its own."""
    column = layout.column(align=True)
    column.scale_y = 0.8
    for number, line in enumerate(_wrapped(text, _MARGINS + (icon != "NONE") * _ICON)):
        column.label(text=line, icon="BLANK1" if number and icon != "NONE" else icon, translate=False)


def hint(layout: Any, text: str) -> None:
    dimmed = layout.column()
    dimmed.active = False
    paragraph(dimmed, text)


def _wrapped(text: str, margins: float) -> list[str]:
    context: Any = bpy.context
    scale = context.preferences.system.ui_scale or 1.0
    width = (context.region.width if context.region else 280) - margins * scale
    blf.size(0, context.preferences.ui_styles[0].widget.points * scale)
    lines: list[str] = []
    for word in text.split():
        if lines and blf.dimensions(0, f"{lines[-1]} {word}")[0] <= width:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines


def length(value: float) -> str:
    """In the scene's units."""
    units: Any = bpy.context.scene.unit_settings  # type: ignore[union-attr]
    if units.system == "NONE":
        return f"{value:.4g}"
    return str(bpy.utils.units.to_string(units.system, "LENGTH", value * units.scale_length, precision=4))
