"""Any curve as a path. This is all that the other tools know of paths."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any

import numpy as np
from bpy.types import Object

from ...blender import context, rollback
from ...blender.cache import cached
from ...blender.dependencies import Part
from ...blender.motion import is_animated
from ...blender.sampling import current_matrices, evaluated_frames, world_matrices
from ...core.errors import SplineToolsError, warn
from ...core.path import Path
from ...core.spline import Spline
from ...engine.inputs import Input, Measured, Result, Sampled
from ...engine.recipe import recipe_of
from ...engine.settings import REQUIRED, Settings, reference, whole
from . import drawn
from .settings import TABLE, objects_of
from .tool import PATH, shape_of
from .waypoints import WaypointPath


def spline_setting() -> Any:
    return whole(
        None, "Which of the curve's splines, from 0. If not set, the first", min=0, unset=-1, group="Path"
    )


class _ReadPath(Settings):
    path: Object = reference(REQUIRED, "The curve to read", types=("CURVE",))
    spline: int | None = spline_setting()


def read_path(path: Object, spline: int | None = None) -> Path:
    """The path as it stands now, in world space: its length, frames at distances and nearest points."""
    if not rollback.in_progress():  # A tool has updated the scene already.
        context.view_layer().update()
    checked = _ReadPath(path, spline)
    path, spline = checked.path, checked.spline
    if shape := _shape_of(path, spline):
        return Path(shape.spline())
    if drawn.is_deformed(path):
        (now,) = paths_on_frames(path, [context.current_frame()], spline)
        return now
    return Path(drawn.spline_of(path, spline, current_matrices([path])[0]))


def path_as_it_stands(path: Object) -> Path:
    """For drawing code, which may neither update nor change anything. Hooks and shape keys do not count."""
    shape = _waypoint_shape(path)
    if shape is None:
        return Path(drawn.spline_of(path, 0, np.array(path.matrix_world)))
    as_drawn = WaypointPath(
        shape.settings, locate=lambda objects: np.array([each.matrix_world for each in objects])
    )
    return Path(as_drawn.spline())


def paths_on_frames(path: Object, frames: Sequence[float], spline: int | None = None) -> Iterator[Path]:
    """The path as it stands on each frame. While it stands still, it is the same Path each time."""
    standing = None
    for frame, each in zip(frames, splines_on_frames(path, frames, spline), strict=True):
        standing = standing if standing and standing.spline is each else path_on_frame(each, frame)
        yield standing


def path_on_frame(spline: Spline, frame: float) -> Path:
    try:
        return Path(spline)
    except SplineToolsError as error:
        raise SplineToolsError(f"On frame {frame:g}: {error}") from None


def splines_on_frames(path: Object, frames: Sequence[float], spline: int | None = None) -> Iterator[Spline]:
    """As `paths_on_frames`, but unmeasured, which is most of the work."""
    shape = _shape_of(path, spline)
    if shape is None:
        with closing(evaluated_frames([path], frames)) as depsgraphs:
            splines = [
                drawn.spline_of(path, spline, np.array(path.evaluated_get(each).matrix_world), each)
                for each in depsgraphs
            ]
        yield from splines
        return
    matrices = world_matrices(shape.objects, frames)
    for row, now in enumerate(matrices):
        if not row or (now != matrices[row - 1]).any():
            standing = shape.spline(now)
        yield standing


def _waypoint_shape(path: Object) -> WaypointPath | None:
    """None for a curve that was drawn, imported or reshaped by hand."""
    recipe = recipe_of(path, PATH)
    return shape_of(recipe) if recipe and not PATH.edited_by_hand(recipe) else None


def _shape_of(path: Any, spline: int | None) -> WaypointPath | None:
    if shape := _waypoint_shape(path):
        if spline:
            raise SplineToolsError(f'"{path.name}" has only spline 0. Leave the spline setting out.')
        return shape
    count = len(path.data.splines)
    if count > 1 and spline is None:
        warn(f'"{path.name}" has {count} splines, and the first is used. Set spline, from 0, to pick one.')
    return None


def path_moves(path: Object) -> bool:
    """Whether it may be different on another frame."""
    recipe = recipe_of(path, PATH)
    if recipe is None:
        return drawn.moves(path)
    try:
        return shape_of(recipe).moves
    except SplineToolsError:  # It has lost waypoints.
        return is_animated(*objects_of(recipe))


@cached
def path_inputs(path: Object) -> list[Input]:
    """What a result that is made from this path reads."""
    recipe = recipe_of(path, PATH)
    if recipe is None or PATH.edited_by_hand(recipe):
        return drawn.inputs(path)
    return [
        Result(recipe),
        Measured(recipe.settings_digest, [path.data]),
        Sampled(list(map(Part, objects_of(recipe))), still=lambda: shape_of(recipe).matrices),
    ]


def waypoints_of(path: Object) -> list[Object]:
    """None of them, for a curve that was drawn or imported."""
    recipe = recipe_of(path, PATH)
    return [row.object for row in getattr(recipe.stored, TABLE)] if recipe else []


def paths_of(waypoint: Object) -> list[Object]:
    """The scene's paths that have this object as a waypoint or a handle."""
    if waypoint.users < 2:  # A recipe counts as a user.
        return []
    recipes = (recipe_of(each, PATH) for each in context.scene().objects if each.type == "CURVE")
    return [recipe.owner for recipe in recipes if recipe and waypoint in objects_of(recipe)]
