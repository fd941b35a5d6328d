"""The frames of a follower or a walker, ticked along its way. Where they crowd, it is slow."""

import numpy as np

from ...core.arrays import norm
from ...engine.recipe import AnyRecipe
from ...tools.follow.progress import Retimable
from ...tools.follow.ticks import round_step, ticks_of
from ..selection import Selection, results_on
from ..tools.timing import timed_in
from .marks import Marks

_MAX_LABELS = 14


def shown_timing(selection: Selection) -> AnyRecipe | None:
    """The selected one, or else the only one on the selected path."""
    timed = timed_in(selection)
    if not timed and selection.path:
        timed = [each for each in results_on(selection.path) if isinstance(each.tool, Retimable)]
        timed = timed if len(timed) == 1 else []
    return timed[-1] if timed else None


def tick_marks(recipe: AnyRecipe) -> Marks:
    frames, points = ticks_of(recipe)
    if recipe.problem or len(frames) < 2:
        return Marks()
    step = frames[1] - frames[0]
    is_major = frames % (step * round_step(len(frames) / _MAX_LABELS)) == 0
    marks = Marks(dots={"tick": points, "major tick": points[is_major]})
    near = 0.02 * float(norm(np.ptp(points, axis=0)))
    for frame, point in zip(frames[is_major], points[is_major], strict=True):
        if all(norm(point - other) > near for _, other in marks.frames):  # As in a hold, or on a later lap.
            marks.frames.append((f"{frame:.0f}", point))
    return marks
