"""A path that lies on a ground. Its shape is kept in its recipe, so that readers need not find it again."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from bpy.types import Object

from ...blender import context
from ...core.arrays import Bools, Floats
from ...core.ground.drape import Drape
from ...core.spline import Spline
from ...engine.recipe import AnyRecipe
from ...engine.settings import Unit, Value, number
from .ground import ground_under

DRAPED = "draped"


def clearance_setting() -> Value:
    return number(0.0, "How far above the ground the path lies", unit=Unit.LENGTH, group="Ground")


def grade_setting() -> Value:
    return number(
        None,
        "The steepest that the path may be, as rise over run. If not set, it keeps to the ground",
        above=0,
        max=100,
        soft_max=0.5,
        unset_label="None",
        group="Ground",
    )


def drape_of(settings: Value, path: Object, pinned: Bools | None = None, names: Sequence[str] = ()) -> Drape:
    ground = ground_under(settings.ground, path)
    return Drape(ground, settings.clearance, settings.max_grade, pinned, 1 / context.metres_per_unit(), names)


def keep(recipe: AnyRecipe, spline: Spline | None) -> None:
    if spline:
        recipe.keep_array(DRAPED, np.concatenate([[len(spline.marks)], spline.marks, spline.control.ravel()]))
    elif recipe.array(DRAPED) is not None:
        recipe.keep_array(DRAPED, None)


def kept(recipe: AnyRecipe, plain: Spline) -> Spline | None:
    """`plain` as it was last laid on its ground. None if it was not, or had other waypoints."""
    values = recipe.array(DRAPED)
    if values is None or values[0] != len(plain.marks):
        return None
    marks, control = np.split(values[1:], [len(plain.marks)])
    return replace(plain, control=control.reshape(-1, 4, 3), marks=marks)


def with_points_draped(recipe: AnyRecipe, points: Floats) -> Floats:
    """A file's points, where they were laid."""
    spline = kept(recipe, Spline(np.empty(0), False, np.empty(len(points))))
    if spline is None:
        return points
    return np.vstack([spline.control[:, 0], spline.control[-1, 3]]).take(spline.marks.astype(int), axis=0)
