"""Freezes a moving surface into shape keys, which glTF and FBX carry."""

from contextlib import closing
from typing import Any

import bpy
import numpy as np
from bpy.types import Mesh, Modifier, Object

from ...core.arrays import Floats
from ...core.errors import SplineToolsError, warn
from .. import objects, rollback
from ..keys import Keys, set_keys
from ..sampling import evaluated_frames
from .modifier import remove_modifier
from .waves import FOAM

MOST_POSITIONS = 30_000_000
MOST_SHAPE_KEYS = 2_000


def key_frames(frames: range) -> Floats:
    """The last frame is one, wherever the step lands."""
    return np.unique([*frames, frames.stop - 1]).astype(float)


def freeze_surface(sea: Any, modifier: Modifier, frames: range) -> None:
    """The modifiers up to this one become a new mesh, and those after it stay."""
    if sea.mode == "EDIT":
        raise SplineToolsError(f'"{sea.name}" is in Edit Mode. Leave it, and freeze again.')
    times = key_frames(frames)
    stack = list(sea.modifiers)
    applied = [each for each in stack[: stack.index(modifier)] if each.show_viewport]
    later = [each for each in stack[stack.index(modifier) + 1 :] if each.show_viewport]
    _require_room(len(sea.data.vertices), len(times))
    rollback.assign(modifier, "show_viewport", True)
    for each in later:
        rollback.assign(each, "show_viewport", False)

    mesh, shapes = _sampled(sea, times)
    if applied:
        names = ", ".join(each.name for each in applied)
        warn(f'The modifiers before the ocean were applied to "{sea.name}": {names}.')
    old, name = sea.data, sea.data.name
    rollback.assign(sea, "data", mesh)
    _add_shape_keys(sea, times, shapes)
    for each in later:
        each.show_viewport = True
    for each in (*applied, modifier):
        remove_modifier(sea, each)
    if not old.users:
        objects.delete(old)
        rollback.on_success(lambda: setattr(mesh, "name", name))


def _require_room(vertices: int, keys: int) -> None:
    if keys > MOST_SHAPE_KEYS or vertices * keys > MOST_POSITIONS:
        raise SplineToolsError(
            f"{keys:,} shape keys of {vertices:,} vertices are too many: the limits are {MOST_SHAPE_KEYS:,} "
            f"keys and {MOST_POSITIONS:,} positions in all. Raise the step, or lower the resolution or the "
            "number of frames."
        )


def _sampled(sea: Object, times: Floats) -> tuple[Mesh, list[Floats]]:
    """The mesh on the first frame, and its positions on each."""
    shapes: list[Floats] = []
    with closing(evaluated_frames([sea], times)) as depsgraphs:
        for depsgraph in depsgraphs:
            shown: Any = sea.evaluated_get(depsgraph)
            count = len(shown.data.vertices)
            if not shapes:
                _require_room(count, len(times))
                mesh = rollback.created(bpy.data.meshes.new_from_object(shown))
            if count != len(mesh.vertices) or not count:
                raise SplineToolsError(
                    f'"{sea.name}" does not keep its vertices from frame to frame, as shape keys need. '
                    "Remove the keys or the modifiers that change their number."
                )
            shapes.append(np.empty(3 * count, np.float32))
            shown.data.attributes["position"].data.foreach_get("vector", shapes[-1])
    return mesh, shapes


def _add_shape_keys(sea: Any, times: Floats, shapes: list[Floats]) -> None:
    """Each key's weight rises from the frame before its own, and falls to the one after."""
    mesh = sea.data
    # Foam cannot follow shape keys, and would stand still on moving water.
    if FOAM in mesh.attributes:
        mesh.attributes.remove(mesh.attributes[FOAM])
    if mesh.shape_keys:
        sea.shape_key_clear()
    sea.shape_key_add(name="Basis", from_mix=False)
    for index, frame in enumerate(times):
        key = sea.shape_key_add(name=f"Frame {frame:.0f}", from_mix=False)
        key.points.foreach_set("co", shapes.pop(0))
        near = times[max(index - 1, 0) : index + 2]
        set_keys(mesh.shape_keys, key.path_from_id("value"), 0, Keys.through(near, 1.0 * (near == frame)))
