"""Where objects are on other frames, found without changing the frame of the user's scene.

Stepping the user's scene would evaluate everything in it and discard every pose that is not yet keyed.
A scratch scene evaluates only what is asked for, and writes nothing back.
"""

from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from itertools import chain
from typing import Any

import bpy
import numpy as np
from bpy.types import Depsgraph, Object

from ..core.arrays import Floats
from . import context, progress
from .motion import is_animated


def evaluated_frames(objects: Iterable[Object], frames: Iterable[float]) -> Generator[Depsgraph, None, None]:
    """Yields, for each frame, a depsgraph in which `object.evaluated_get` works for these objects.

    Run it to its end, or close it: until then the scratch scene exists.
    """
    home = context.scene()
    scratch: Any = bpy.data.scenes.new("Spline Tools sampling")
    # Depending on an object has it evaluated, geometry included, even while it is hidden.
    anchor: Any = bpy.data.objects.new("Spline Tools sampling", None)
    try:
        scratch.render.fps, scratch.render.fps_base = home.render.fps, home.render.fps_base
        scratch.unit_settings.scale_length = home.unit_settings.scale_length
        scratch.collection.objects.link(anchor)
        for each in dict.fromkeys(objects):
            constraint = anchor.constraints.new("COPY_LOCATION")
            constraint.target, constraint.influence = each, 0.0
            if each.data:
                scratch.collection.objects.link(each)
        for frame in progress.shown(frames):
            scratch.frame_set(int(frame // 1), subframe=float(frame % 1))
            yield scratch.view_layers[0].depsgraph
    finally:
        bpy.data.batch_remove([anchor, scratch])


def world_matrices(objects: Sequence[Object], frames: Sequence[float] | Floats) -> Floats:
    """Shaped (frames, objects, 4, 4)."""
    matrices = np.repeat(current_matrices(objects)[None], len(frames), axis=0)
    moving = [index for index, each in enumerate(objects) if is_animated(each)]
    if moving:
        matrices[:, moving] = _sampled([objects[index] for index in moving], frames)
    return matrices


def current_matrices(objects: Sequence[Object]) -> Floats:
    """Shaped (objects, 4, 4). Blender leaves `matrix_world` stale on objects that it does not evaluate."""
    matrices = _as_array([each.matrix_world for each in context.all_evaluated(objects)])
    stale = [index for index, each in enumerate(objects) if not each.visible_get() and not each.hide_get()]
    if stale:
        matrices[stale] = _sampled(
            [objects[index] for index in stale], [context.scene().frame_current_final]
        )[0]
    return matrices


def _sampled(objects: Sequence[Object], frames: Sequence[float] | Floats) -> Floats:
    matrices = np.empty((len(frames), len(objects), 4, 4))
    with closing(evaluated_frames(objects, frames)) as depsgraphs:
        for row, depsgraph in enumerate(depsgraphs):
            matrices[row] = _as_array([each.evaluated_get(depsgraph).matrix_world for each in objects])
    return matrices


def _as_array(matrices: list[Any]) -> Floats:
    rows = (row[:] for each in matrices for row in each.copy()[:])  # Else each row reads the object again.
    return np.fromiter(chain.from_iterable(rows), float).reshape(-1, 4, 4)
