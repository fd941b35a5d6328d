"""Apply Transform moves a curve's scale into its radii, where it would scale every profile."""

import numpy as np
from bpy.types import Object

from ...blender.types import curve_of
from ...core.arrays import Floats
from ...engine.recipe import recipes_of
from . import curves

_DELIBERATE = 4.0
"""Radii that all differ are taken as they are, unless all are further from 1 than this factor."""


def radii_of(path: Object) -> Floats:
    """Of a plain curve. A path that a tool made keeps its own record of applied scales, and gives 1."""
    if any(recipe.tool.makes_object for recipe in recipes_of(path)):
        return np.ones(1)
    radii = np.concatenate([[], *(curves.read_field(each, "radius") for each in curve_of(path).splines)])
    return radii[radii > 0] if radii.any() else np.ones(1)


def usual_radius(radii: Floats) -> float:
    """The one that was 1 before any scale was applied: the commonest, or else the first."""
    if radii.min() <= 1 <= radii.max():
        return 1.0
    _, firsts, counts = np.unique(np.log(radii).round(4), return_index=True, return_counts=True)
    if counts.max() == 1 and np.abs(np.log(radii)).min() <= np.log(_DELIBERATE):
        return 1.0
    return float(radii[firsts[counts == counts.max()].min()])
