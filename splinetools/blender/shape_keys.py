"""Freezes a mesh that modifiers move into one shape key a frame, which glTF and FBX carry."""

from collections.abc import Callable, Collection
from contextlib import closing
from typing import Any

import bpy
import numpy as np
from bpy.types import Modifier, Object

from ..core.arrays import Floats
from ..core.errors import SplineToolsError
from . import objects, rollback
from .keys import Keys, set_keys
from .meshes import read_attribute
from .nodes.modifiers import remove_modifier
from .sampling import evaluated_frames

MAX_POSITIONS = 30_000_000
MAX_SHAPE_KEYS = 2_000


def key_frames(frames: range) -> Floats:
    """The last frame is one, wherever the step lands."""
    return np.unique([*frames, frames.stop - 1]).astype(float)


def freeze_modifiers(
    owner: Any,
    modifiers: Collection[Modifier],
    frames: range,
    dropped: Collection[str],
    prepare: Callable[[Object], None] = lambda _: None,
) -> None:
    """These modifiers become a new mesh, without the `dropped` attributes. The others stay.

    They are evaluated on a copy of the owner, which `prepare` may change first.
    """
    if owner.mode == "EDIT":
        raise SplineToolsError(f'"{owner.name}" is in Edit Mode. Leave it, and freeze again.')
    times = key_frames(frames)
    _require_room(len(owner.data.vertices), len(times))
    stand_in = owner.copy()
    try:
        stand_in.hide_viewport = False
        for original, copy in zip(owner.modifiers, stand_in.modifiers, strict=True):
            copy.show_viewport = original in modifiers
        prepare(stand_in)
        mesh, shapes = _sampled(stand_in, times, owner.name)
    finally:
        bpy.data.objects.remove(stand_in)
    for name in dropped:
        if name in mesh.attributes:
            mesh.attributes.remove(mesh.attributes[name])

    old, name = owner.data, owner.data.name
    rollback.assign(owner, "data", mesh)
    _add_shape_keys(owner, times, shapes)
    for each in modifiers:
        remove_modifier(owner, each)
    if not old.users:
        objects.delete(old)
        rollback.on_success(lambda: setattr(mesh, "name", name))


def _require_room(vertices: int, keys: int) -> None:
    if keys > MAX_SHAPE_KEYS or vertices * keys > MAX_POSITIONS:
        raise SplineToolsError(
            f"{keys:,} shape keys of {vertices:,} vertices are too many: the limits are {MAX_SHAPE_KEYS:,} "
            f"keys and {MAX_POSITIONS:,} positions in all. Raise the step, or use fewer vertices or frames."
        )


def _sampled(source: Object, times: Floats, name: str) -> tuple[Any, list[Floats]]:
    """The mesh on the first frame, and its positions on each."""
    shapes: list[Floats] = []
    with closing(evaluated_frames([source], times)) as depsgraphs:
        for depsgraph in depsgraphs:
            shown: Any = source.evaluated_get(depsgraph)
            count = len(shown.data.vertices)
            if not shapes:
                _require_room(count, len(times))
                mesh = rollback.created(bpy.data.meshes.new_from_object(shown))
            if count != len(mesh.vertices) or not count:
                raise SplineToolsError(
                    f'"{name}" does not keep its vertices from frame to frame, as shape keys need. '
                    "Remove the keys or the modifiers that change their number."
                )
            shapes.append(read_attribute(shown.data, "position", "FLOAT_VECTOR", count))
    return mesh, shapes


def _add_shape_keys(owner: Any, times: Floats, shapes: list[Floats]) -> None:
    """Each key's weight rises from the frame before its own, and falls to the one after."""
    if owner.data.shape_keys:
        owner.shape_key_clear()
    owner.shape_key_add(name="Basis", from_mix=False)
    for index, frame in enumerate(times):
        key = owner.shape_key_add(name=f"Frame {frame:.0f}", from_mix=False)
        key.points.foreach_set("co", shapes.pop(0).ravel())
        near = times[max(index - 1, 0) : index + 2]
        weights = Keys.through(near, 1.0 * (near == frame))
        set_keys(owner.data.shape_keys, key.path_from_id("value"), 0, weights)
