"""From whatever was chosen as a profile to the section that is swept."""

import dataclasses
from functools import lru_cache
from typing import Any

from bpy.types import Object
from mathutils import Vector

from ...core.path import Path
from ...core.sweep.builtin import BUILT_IN
from ...core.sweep.path_range import PathRange
from ...core.sweep.profile import Profile
from ...core.sweep.sections import FixedSection, Section, built_in_section, fitted_section
from ...core.sweep.shapes import ShapeSection, is_plain_built_in, made
from .drawings import read_drawing
from .registry import REGISTERED
from .settings import Extrude


def section_of(profile: Any, settings: Extrude, path: Path) -> tuple[Section, list[Any]]:
    """With its materials, of which stock ones go by name."""
    follow_widths = settings.width is None and path.has_widths
    width = settings.width or (_mean_width(path) if follow_widths else 1.0)
    if isinstance(profile, Object):
        drawing = read_drawing(profile)
        outlines = drawing.outlines(settings.smooth_angle)
        section = (
            fitted_section(outlines, width, follow_widths)
            if settings.fit_width
            else FixedSection(Profile(outlines))
        )
        return section, drawing.materials or ["Extrusion"]
    if isinstance(profile, str) and profile in BUILT_IN:
        sizes: dict[str, Any] = {
            field.name: getattr(settings, field.name, field.default)
            for field in dataclasses.fields(BUILT_IN[profile])
        }
        section = _built_in(profile, follow_widths, settings.smooth_angle, **{**sizes, "width": width})
        return section, list(BUILT_IN[profile](**sizes).materials)
    shape: Any = made(REGISTERED[profile] if isinstance(profile, str) else profile)
    if is_plain_built_in(shape):
        return built_in_section(shape, False, settings.smooth_angle), list(shape.materials)
    return ShapeSection(shape, settings.path, path.length, settings.smooth_angle, Vector), ["Extrusion"]


@lru_cache(maxsize=16)  # The path changes on every step of a drag, and the profile does not.
def _built_in(name: str, follow_widths: bool, smooth_angle: float, **sizes: Any) -> FixedSection:
    return built_in_section(BUILT_IN[name](**sizes), follow_widths, smooth_angle)


def _mean_width(path: Path) -> float:
    rings = PathRange(path).rings(PathRange(path).evenly(64))
    return float((rings.width_left + rings.width_right).mean()) or 1.0
