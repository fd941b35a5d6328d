"""The curve radius at which a profile has its own size: 1, times the scales that were applied to the curve.

A new result can only judge that by the radii. From then on it sees each scale as it is applied, and any
other change to the radii counts in full.
"""

from dataclasses import replace

from ...core.spline import Spline
from ...engine.memory import Memory
from ...engine.recipe import AnyRecipe
from ..path.radii import radii_of, usual_radius

_CURVE = "curve of the radius"


class Radius(Memory):
    unit_radius: float = 1.0
    mean_radius: float = 1.0
    was_scaled: bool = False
    """Whether the curve's object had a scale that could be applied."""


def unit_radius(recipe: AnyRecipe) -> float:
    return Radius.of(recipe).unit_radius


def has_new_path(recipe: AnyRecipe) -> bool:
    """Since it was last built."""
    return bool(recipe.linked(_CURVE) != recipe.values["path"])


def note_radii(recipe: AnyRecipe, unit: float | None = None) -> None:
    path, noted = recipe.settings.path, Radius.of(recipe)
    radii, is_scaled = radii_of(path), tuple(path.scale) != (1, 1, 1)
    mean = float(radii.mean())
    if has_new_path(recipe):
        recipe.link(_CURVE, path)
        noted.unit_radius = unit or usual_radius(radii)
    elif noted.was_scaled and not is_scaled:
        noted.unit_radius *= mean / noted.mean_radius
    if (noted.mean_radius, noted.was_scaled) != (mean, is_scaled):
        noted.mean_radius, noted.was_scaled = mean, is_scaled


def with_unit_radius(spline: Spline, radius: float) -> Spline:
    return spline if spline.radii is None else replace(spline, radii=spline.radii / radius)
