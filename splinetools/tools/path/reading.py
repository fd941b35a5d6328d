"""Any curve as a path. This is all that the other tools know of paths."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise

import numpy as np
from bpy.types import Object

from ...blender import context, rollback
from ...blender.cache import cached
from ...blender.dependencies import Part
from ...blender.motion import is_animated
from ...blender.sampling import current_matrices, world_matrices
from ...blender.timeline import Period, period_of
from ...blender.types import curve_of
from ...core.errors import SplineToolsError, warn
from ...core.path import Path
from ...core.spline import Spline
from ...engine.inputs import Input, Measured, Result, Sampled
from ...engine.recipe import Recipe, recipe_of
from ...engine.settings import REQUIRED, Settings, reference, whole
from . import curves, drawn, modified, swinging, wiring
from .draping import DRAPED
from .ground import ground_inputs
from .settings import TABLE, BuildPath, objects_of
from .tool import PATH, shape_of
from .waypoints import DrapedPath, WaypointPath, shape_in


def spline_setting(otherwise: str = "the first") -> int | None:
    description = f"Which of the curve's splines, from 0. If not set, {otherwise}"
    setting: int | None = whole(None, description, min=0, unset=-1, group="Path")
    return setting


class _ReadPath(Settings):
    path: Object = reference(REQUIRED, "The curve to read", types=("CURVE",))
    spline: int | None = spline_setting()


def read_path(path: Object, spline: int | None = None) -> Path:
    """The path as it stands now, in world space: its length, frames at distances and nearest points."""
    if not rollback.in_progress():  # A tool has updated the scene already.
        context.view_layer().update()
    checked = _ReadPath(path, spline)
    return Path(_picked(checked.path, _splines_now(checked.path), checked.spline))


def read_paths(path: Object, spline: int | None = None) -> dict[int, Path]:
    """That one of its splines, or else each that has a length, by its number."""
    splines = _splines_now(path)
    if spline is not None or len(splines) < 2:
        return {spline or 0: Path(_picked(path, splines, spline))}
    paths = {}
    for index in range(len(splines)):
        try:
            paths[index] = Path(_picked(path, splines, index))
        except SplineToolsError as error:
            if not paths and index == len(splines) - 1:
                raise
            warn(f"Spline {index} is left out. {error}")
    return paths


def unmodified_spline(path: Object, spline: int | None) -> Spline:
    """As its waypoints or control points give it."""
    if shape := _waypoint_shape(path):
        return shape.spline()
    return _picked(path, drawn.splines_of(path, current_matrices([path])[0]), spline or 0)


def _splines_now(path: Object) -> drawn.Splines:
    if drawn.is_deformed(path):
        return next(all_splines_on_frames(path, [context.current_frame()]))
    shape = _waypoint_shape(path)
    now: drawn.Splines = [shape.spline()] if shape else drawn.splines_of(path, current_matrices([path])[0])
    return next(swinging.without_spin([now], lambda: _through_motion(path)))


def path_as_it_stands(path: Object, plain: bool = False) -> Path:
    """For drawing code, which may not update or change anything. Modifiers and shape keys do not count.

    A `plain` one is without its ground, arcs and sag.
    """
    recipe = recipe_of(path, PATH)
    if recipe is None or PATH.edited_by_hand(recipe):
        return Path(_picked(path, drawn.splines_of(path, np.array(path.matrix_world)), 0))
    shape = shape_in(recipe, locate=lambda objects: np.array([each.matrix_world for each in objects]))
    return Path(shape.plain if plain else shape.as_built if isinstance(shape, DrapedPath) else shape.spline())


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
    return (_picked(path, each, spline) for each in all_splines_on_frames(path, frames))


def all_splines_on_frames(path: Object, frames: Sequence[float]) -> Iterator[drawn.Splines]:
    return swinging.without_spin(_on_frames(path, frames), lambda: _through_motion(path))


def _through_motion(path: Object) -> list[drawn.Splines]:
    if not path_moves(path):
        return []
    first, last, _ = period_of_path(path)[0]
    return list(_on_frames(path, np.linspace(first, last, swinging.SAMPLES).tolist()))


def _on_frames(path: Object, frames: Sequence[float]) -> Iterator[drawn.Splines]:
    shape = _waypoint_shape(path)
    through = shape.splines(world_matrices(shape.objects, frames)) if shape else None
    if through and not drawn.is_deformed(path):
        return ([each] for each in through)
    return iter(drawn.on_frames(path, frames, through))


def _waypoint_shape(path: Object) -> WaypointPath | None:
    """None for a curve that was drawn, imported or reshaped by hand."""
    recipe = recipe_of(path, PATH)
    return shape_of(recipe) if recipe and not PATH.edited_by_hand(recipe) else None


def _picked(path: Object, splines: drawn.Splines, index: int | None) -> Spline:
    if index and len(splines) == 1:
        raise SplineToolsError(f'"{path.name}" has only spline 0, and no spline {index}. Leave that out.')
    if len(splines) > 1 and index is None:
        warn(
            f'"{path.name}" has {len(splines)} splines, and the first is used. '
            "Set spline, from 0, to pick one."
        )
    found = curves.pick(splines, index, path.name)
    if isinstance(found, SplineToolsError):
        raise found
    return found


@cached
def path_moves(path: Object) -> bool:
    """Whether it may be different on another frame."""
    recipe = recipe_of(path, PATH)
    if recipe is None or PATH.edited_by_hand(recipe):
        return drawn.moves(path)
    if drawn.is_deformed(path) and (is_animated(path) or drawn.deformation_moves(path)):
        return True
    try:
        return shape_of(recipe).moves
    except SplineToolsError:  # It has lost waypoints.
        return is_animated(*objects_of(recipe))


def period_of_path(path: Object) -> tuple[Period, bool]:
    """The frames over which it moves, and whether those go by the scene's range."""
    return period_of(part for each in path_inputs(path) for part in each.parts)


def path_may_bend(path: Object) -> bool:
    """Whether what is straight between two of its points now may be bent on another frame."""
    return not modified.has_line_modifiers(path) and any(
        each.type == "NURBS" or any(point.handle_right_type != "VECTOR" for point in each.bezier_points)
        for each in curve_of(path).splines
    )


def control_points_of(path: Object) -> list[range] | None:
    """For each spline, its points among those that nodes see. None unless they are always the path."""
    splines, shape = curve_of(path).splines, _waypoint_shape(path)
    if modified.has_line_modifiers(path) or any(each.type == "NURBS" for each in splines):
        return None
    if shape and not wiring.can_drive(shape):
        return None
    ends = accumulate((len(curves.points_of(each)) for each in splines), initial=0)
    return [range(*pair) for pair in pairwise(ends)]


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
        *(drawn.inputs(path) if drawn.is_deformed(path) else ()),
        *_ground_inputs(recipe),
    ]


def _ground_inputs(recipe: Recipe[BuildPath]) -> Iterable[Input]:
    """A path that stands still is read as it was laid, so an edit to far-off land rebuilds nothing on it."""
    if not recipe.values["ground"]:
        return ()
    if path_moves(recipe.owner):
        return ground_inputs(recipe.values["ground"], recipe.owner)
    return [Measured(lambda: recipe.array(DRAPED))]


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
