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
from bpy.types import Depsgraph, Object, Scene

from ..core.arrays import Floats
from ..core.errors import SplineToolsError
from . import context, progress
from .dependencies import Part, closure, is_rigid_body, shape_of, simulations_of
from .motion import is_animated
from .scene_drivers import reading, scene_readers
from .transforms import keyed_matrices, only_keys_move
from .types import Struct

_NAME = "Spline Tools sampling"


def evaluated_frames(objects: Iterable[Object], frames: Iterable[float]) -> Generator[Depsgraph, None, None]:
    """Yields, for each frame, a depsgraph in which `object.evaluated_get` works for these objects.

    Run it to its end, or close it: until then the scratch scene exists.
    """
    objects, home = list(dict.fromkeys(objects)), context.scene()
    frames = list(frames)
    readers = [] if frames == [context.current_frame()] else scene_readers(objects)
    scratch = _scratch_scene(home, with_rigid_bodies=any(map(is_rigid_body, _parts_of(objects))))
    # Depending on an object has it evaluated, geometry included, even while it is hidden.
    anchor: Struct = bpy.data.objects.new(_NAME, None)
    try:
        scratch.collection.objects.link(anchor)
        for each in objects:
            constraint = anchor.constraints.new("COPY_LOCATION")
            constraint.target, constraint.influence = each, 0.0
            if each.data or each.instance_collection:
                scratch.collection.objects.link(each)
        with reading(scratch, readers):
            for number, frame in enumerate(progress.shown(frames)):
                _keep_from_simulating(scratch, is_new=not number)
                scratch.frame_set(int(frame // 1), subframe=float(frame % 1))
                yield scratch.view_layers[0].depsgraph
    finally:
        bpy.data.batch_remove([anchor, scratch])


def _parts_of(objects: list[Object]) -> list[Part]:
    has_world = context.scene().rigidbody_world is not None
    return closure(part for each in objects for part in (Part(each), shape_of(each))) if has_world else []


def _scratch_scene(home: Scene, with_rigid_bodies: bool) -> Struct:
    if not with_rigid_bodies:
        scratch = bpy.data.scenes.new(_NAME)
        scratch.render.fps, scratch.render.fps_base = home.render.fps, home.render.fps_base
        scratch.unit_settings.scale_length = home.unit_settings.scale_length
        return scratch
    copy: Struct = home.copy()  # Only a copy has the scene's baked simulation.
    for members in (copy.collection.children, copy.collection.objects):
        for each in list(members):
            members.unlink(each)
    for layer in copy.view_layers[1:]:
        copy.view_layers.remove(layer)
    return copy


def _keep_from_simulating(scratch: Struct, is_new: bool) -> None:
    """A step from a rigid body world's first frame to its second makes its bodies anew, even if it is baked.

    The user's scene would then hold freed ones, and crash later. So that step goes by way of its end.
    """
    if (world := scratch.rigidbody_world) and (
        is_new or scratch.frame_current_final <= world.point_cache.frame_start
    ):
        stretch = scratch.render.frame_map_new / scratch.render.frame_map_old
        scratch.frame_set(int((world.point_cache.frame_end + 2) * stretch) + 1)


def require_baked(parts: Iterable[Part]) -> None:
    """Only a baked simulation can be read on any frame."""
    for part in closure(parts):
        if not all(each.is_baked for each in simulations_of(part, context.scene())):
            raise SplineToolsError(
                f'The simulation that moves "{part.block.name}" is not baked, so its motion is unknown. '
                "Bake it, in the Cache panel of the Rigid Body World or of its physics."
            )


def world_matrices(objects: Sequence[Object], frames: Sequence[float] | Floats) -> Floats:
    """Shaped (frames, objects, 4, 4)."""
    matrices = np.repeat(current_matrices(objects)[None], len(frames), axis=0)
    moving = [index for index, each in enumerate(objects) if is_animated(each)]
    keyed = [index for index in moving if only_keys_move(objects[index])]
    matrices[:, keyed] = keyed_matrices([objects[index] for index in keyed], np.asarray(frames, float))
    if others := sorted({*moving} - {*keyed}):
        require_baked(Part(objects[index]) for index in others)
        matrices[:, others] = sampled_matrices([objects[index] for index in others], frames)
    return matrices


def current_matrices(objects: Sequence[Object]) -> Floats:
    """Shaped (objects, 4, 4). Blender leaves `matrix_world` stale on objects that it does not evaluate."""
    matrices = as_array([each.matrix_world for each in context.all_evaluated(objects)])
    stale = [index for index, each in enumerate(objects) if not each.visible_get() and not each.hide_get()]
    if stale:
        matrices[stale] = sampled_matrices([objects[index] for index in stale], [context.current_frame()])[0]
    return matrices


def sampled_matrices(objects: Sequence[Object], frames: Sequence[float] | Floats) -> Floats:
    matrices = np.empty((len(frames), len(objects), 4, 4))
    with closing(evaluated_frames(objects, frames)) as depsgraphs:
        for row, depsgraph in enumerate(depsgraphs):
            matrices[row] = as_array([each.evaluated_get(depsgraph).matrix_world for each in objects])
    return matrices


def as_array(matrices: list[Any]) -> Floats:
    rows = (row[:] for each in matrices for row in each.copy()[:])  # Else each row reads the object again.
    return np.fromiter(chain.from_iterable(rows), float).reshape(-1, 4, 4)
