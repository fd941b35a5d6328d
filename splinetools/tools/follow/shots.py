"""Marks for a camera move, and a camera to go through them."""

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...blender import context, objects, rollback
from ...blender.sampling import current_matrices
from ...blender.types import Struct
from ...core.ordering import natural_key
from ...core.tangents import is_repeat
from ..path import add_waypoints, build_path, paths_of, waypoints_of
from .tool import bake_follow

_MARK = "splinetools_mark"
_SECONDS_A_MARK = 2


def is_mark(each: Object) -> bool:
    return bool(each.get(_MARK))


def _marks() -> list[Object]:
    """Oldest first."""
    marks = filter(is_mark, context.scene().objects)
    return sorted(marks, key=lambda each: (each[_MARK], natural_key(each.name)))


def latest_shot() -> Object | None:
    """The path through the newest mark."""
    return next((path for mark in _marks()[-1:] for path in paths_of(mark)), None)


def _camera(name: str, matrix: Matrix, beside: Object | None) -> Struct:
    camera = objects.new_object(name, rollback.created(bpy.data.cameras.new(name)), beside)
    camera.matrix_world = matrix
    return camera


def add_mark(matrix: Matrix, lens: float, focus: float, path: Object | None, after: int = -1) -> Object:
    """A camera that is a waypoint of the path. With none, it waits for more, and then starts a new path."""
    earlier = _marks()
    number = earlier[-1][_MARK] + 1 if earlier else 1
    mark: Struct = _camera(f"Mark {number}", matrix, path)
    mark[_MARK], mark.hide_render = number, True
    mark.data.lens, mark.data.dof.focus_distance, mark.data.display_size = lens, focus, 0.4
    if path:
        add_waypoints(path, [mark], after)
        return mark  # type: ignore[no-any-return]
    waiting = [mark]
    while earlier and not paths_of(earlier[-1]):
        waiting.insert(0, earlier.pop())
    context.view_layer().update()
    if (~is_repeat(current_matrices(waiting)[:, :3, 3], False)).sum() > 1:
        # Framed views are unevenly spaced, where the usual tangents would overshoot.
        build_path(waiting, tangents="CENTRIPETAL", name="Shot")
    return waiting[-1]  # type: ignore[no-any-return]


def has_marks(path: Object | None) -> bool:
    marks = waypoints_of(path) if path else []
    return bool(marks) and all(each and each.type == "CAMERA" for each in marks)


def shot_settings(path: Object) -> dict[str, object]:
    """For a camera that is to take each mark's view in turn, from rest to rest."""
    step = round(_SECONDS_A_MARK * context.frame_rate())
    arrivals = max(context.scene().frame_start, 0) + step * np.arange(len(waypoints_of(path)))
    return {
        "timing": "WAYPOINTS",
        "rotation": "WAYPOINTS",
        "arrivals": arrivals.tolist(),
        "ease_in": 1,
        "ease_out": 1,
    }


def add_camera(path: Object) -> Object:
    """It becomes the scene's camera."""
    first: Struct = waypoints_of(path)[0]
    camera = _camera(f"{path.name[:50]} Camera", first.matrix_world, path)
    camera.data.clip_end = max(each.data.clip_end for each in waypoints_of(path))  # type: ignore[union-attr]
    rollback.assign(context.scene(), "camera", camera)
    return bake_follow(camera, path, **shot_settings(path))  # type: ignore[arg-type]
