"""Turns a mesh that moves with its path into one shape key a frame."""

from contextlib import closing
from typing import Any

import bpy
import numpy as np

from ...core.arrays import Floats
from ...core.errors import SplineToolsError
from .. import objects, rollback
from ..keys import Keys, set_keys
from ..meshes import evaluated_mesh, read_attribute
from ..nodes.modifiers import ModifierInput
from ..sampling import evaluated_frames
from . import instances, modifiers, moving

MAX_POSITIONS = 50_000_000


def freeze(owner: Any, frames: range) -> None:
    """On a path that stands still, the result is plain already."""
    modifier = modifiers.find(owner, moving.GROUP) or modifiers.find(owner, instances.MOVING)
    if modifier is None:
        return
    keyed = sorted({*frames, frames.stop - 1})
    stand_in = _with_only(owner, modifier.name)
    try:
        mesh = _keyed_mesh(stand_in, keyed)
    finally:
        bpy.data.objects.remove(stand_in)
    built = owner.data
    rollback.assign(owner, "data", mesh)
    rollback.on_success(lambda: objects.delete(None if built.users else built))
    moving.set_modifier(owner, None)
    instances.clear_modifier(owner)


def _with_only(owner: Any, modifier_name: str) -> Any:
    """The user's own modifiers stay on the frozen mesh, so they must not be baked into it."""
    stand_in = owner.copy()
    stand_in.hide_viewport = False
    for modifier in list(stand_in.modifiers):
        if modifier.name != modifier_name:
            stand_in.modifiers.remove(modifier)
    stand_in.modifiers[0].show_viewport = True
    if modifiers.find(stand_in, instances.MOVING):
        ModifierInput(stand_in.modifiers[0], "Realize").set(True)
    return stand_in


def _keyed_mesh(stand_in: Any, frames: list[int]) -> Any:
    poses: list[Floats] = []
    with closing(evaluated_frames([stand_in], frames)) as depsgraphs:
        for depsgraph in depsgraphs:
            if not poses:
                mesh: Any = rollback.created(
                    bpy.data.meshes.new_from_object(stand_in.evaluated_get(depsgraph))
                )
                if len(mesh.vertices) * len(frames) > MAX_POSITIONS:
                    raise SplineToolsError(
                        f"{len(frames):,} shape keys of {len(mesh.vertices):,} vertices are more than "
                        f"{MAX_POSITIONS:,} positions. Raise step, or freeze fewer frames."
                    )
            with evaluated_mesh(stand_in, depsgraph) as posed:
                poses.append(read_attribute(posed, "position", "FLOAT_VECTOR", len(mesh.vertices)))

    for name in (*moving.ATTRIBUTES, *instances.ATTRIBUTES):
        if name in mesh.attributes:
            mesh.attributes.remove(mesh.attributes[name])
    stand_in.data = mesh
    stand_in.shape_key_add(name="Basis")
    for index, (frame, pose) in enumerate(zip(frames, poses, strict=True)):
        key = stand_in.shape_key_add(name=f"Frame {frame}", from_mix=False)
        key.points.foreach_set("co", pose.ravel())
        around = np.array(frames[max(index - 1, 0) : index + 2], float)
        set_keys(mesh.shape_keys, key.path_from_id("value"), 0, Keys.through(around, 1.0 * (around == frame)))
    return mesh
