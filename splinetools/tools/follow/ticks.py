"""Where a follower or a walker is on its frames, kept with the recipe for the overlay to tick."""

import itertools

import numpy as np

from ...core.arrays import Floats
from ...engine.recipe import AnyRecipe

_TICKS = "ticks"
MAX_TICKS = 200


def round_step(least: float) -> int:
    """The first of 1, 2, 5, 10, 20 and so on that is as large."""
    steps = (each * 10**power for power in itertools.count() for each in (1, 2, 5))
    return int(next(each for each in steps if each >= least))


def note_ticks(recipe: AnyRecipe, first_frame: int, points: Floats) -> None:
    frames = first_frame + np.arange(len(points))
    kept = frames % round_step(len(points) / MAX_TICKS) == 0
    recipe.keep_array(_TICKS, np.column_stack([frames[kept], points[kept]]))


def ticks_of(recipe: AnyRecipe) -> tuple[Floats, Floats]:
    """The frames, and the points in the world."""
    kept = recipe.array(_TICKS)
    rows = np.empty((0, 4)) if kept is None else kept.reshape(-1, 4)
    return rows[:, 0], rows[:, 1:]
