"""Stores how a result moves with its animated path, frame by frame, for `playback` to play."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import bpy
import numpy as np
from bpy.types import Object

from ...blender import context, meshes, rollback
from ...blender.types import mesh_of
from ...core.arrays import Floats
from ...core.errors import SplineToolsError
from ...core.spline import Spline
from ...core.sweep.limits import refuse_too_many_poses
from ...core.sweep.motion import Anchored, motion_of
from ...engine.hidden import drop_helper, helper_object
from ...engine.inputs import Input, Measured
from ...engine.recipe import AnyRecipe
from ..path import all_splines_on_frames, control_points_of, path_moves, period_of_path
from . import playback
from .radius import unit_radius, with_unit_radius
from .space import into_own_space, is_pinned

GROUP = "Move with Path"
TABLE = "Motion"


def inputs(recipe: AnyRecipe) -> Iterator[Input]:
    """Besides the path."""
    path = recipe.settings.path
    if path_moves(path):
        period, goes_by_scene = period_of_path(path)
        yield Measured(lambda: is_pinned(recipe) or None)
        if goes_by_scene:
            yield Measured(lambda: period, [context.scene()])


def record(recipe: AnyRecipe, anchored: Mapping[int, Anchored]) -> dict[str, object]:
    """Takes the rings on each spline, by its number. Gives the inputs for `playback.motion`."""
    path = recipe.settings.path
    period, points = period_of_path(path)[0], control_points_of(path)
    frames = range(period.first, period.last + 1)
    refuse_too_many_poses(sum(len(each.distances) for each in anchored.values()), len(frames))
    rings = [replace(each, points=points[index]) if points else each for index, each in anchored.items()]
    space = into_own_space(recipe)
    space = np.eye(4) if space is None else space
    weights, shapes = motion_of(
        rings, _splines(path, frames, anchored, unit_radius(recipe)), np.linalg.pinv(space)
    )

    table = helper_object(recipe, TABLE)
    rollback.on_success(lambda: _fill(mesh_of(table), playback.table_of(weights, shapes, space)))
    return {
        "Path": path if points else None,
        "Points": points[-1].stop if points else 0,
        "Table": table,
        "Pinned": is_pinned(recipe),
        **playback.inputs_for(period, shapes),
    }


def forget(recipe: AnyRecipe) -> None:
    drop_helper(recipe, TABLE)


def _splines(
    path: Object, frames: range, anchored: Mapping[int, Anchored], radius: float
) -> Iterator[list[Spline]]:
    for frame, splines in zip(frames, all_splines_on_frames(path, frames), strict=True):
        found = [splines[index] for index in anchored if index < len(splines)]
        usable = [each for each in found if isinstance(each, Spline)]
        if len(usable) < len(anchored):
            raise SplineToolsError(
                f'On frame {frame}, "{path.name}" has lost a spline, and a mesh cannot follow that. '
                "Keep its splines the same on every frame."
            )
        yield usable if radius == 1 else [with_unit_radius(each, radius) for each in usable]


def _fill(mesh: bpy.types.Mesh, points: Floats) -> None:
    mesh.clear_geometry()
    mesh.vertices.add(len(points))
    meshes.write_attribute(mesh, "position", points, "FLOAT_VECTOR")
    mesh.update()
