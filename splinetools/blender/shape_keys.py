"""Freezes a mesh that modifiers move into a few shape keys, which glTF and FBX carry."""

import re
from collections.abc import Callable, Collection
from contextlib import closing

import bpy
import numpy as np
from bpy.types import Modifier, Object

from ..core.arrays import Floats
from ..core.errors import SplineToolsError, warn
from ..core.morph_basis import Morph, MorphFit
from . import objects, rollback
from .keys import Keys, set_keys
from .meshes import positions_of, write_attribute
from .nodes.modifiers import remove_modifier
from .sampling import evaluated_frames
from .types import Struct

MAX_FRAMES = 100_000
MAX_SAMPLES = 2_000_000_000
"""Vertices times frames."""

_CLOCK = "splinetools_frozen_frame"


def key_frames(frames: range) -> Floats:
    """The last frame is one, wherever the step lands."""
    return np.unique([*frames, frames.stop - 1]).astype(float)


def freeze_modifiers(
    owner: Struct,
    modifiers: Collection[Modifier],
    frames: range,
    dropped: Collection[str],
    prepare: Callable[[Object], None] = lambda _: None,
    sharing: Collection[Object] = (),
) -> None:
    """These modifiers become a new mesh, without the `dropped` attributes. The others stay.

    They are evaluated on a copy of the owner, which `prepare` may change first. Those `sharing` its mesh
    get the new one too.
    """
    if owner.mode == "EDIT":
        raise SplineToolsError(f'"{owner.name}" is in Edit Mode. Leave it, and freeze again.')
    times = key_frames(frames)
    require_room(owner.name, len(owner.data.vertices), len(times))
    stand_in = owner.copy()
    try:
        stand_in.hide_viewport = False
        for original, copy in zip(owner.modifiers, stand_in.modifiers, strict=True):
            copy.show_viewport = original in modifiers
        prepare(stand_in)
        mesh, morph = _sampled(stand_in, times, owner.name)
    finally:
        bpy.data.objects.remove(stand_in)
    for name in dropped:
        if name in mesh.attributes:
            mesh.attributes.remove(mesh.attributes[name])
    warn_if_rough(owner.name, morph)

    old, name = owner.data, owner.data.name
    for user in (owner, *sharing):
        rollback.assign(user, "data", mesh)
    for key, weights in zip(add_shape_keys(owner, morph), morph.weights.T, strict=True):
        set_keys(mesh.shape_keys, key.path_from_id("value"), 0, Keys.through(times, weights))
    if len(morph.targets):
        _key_clock(owner, times[[0, -1]])
    for each in modifiers:
        remove_modifier(owner, each)
    if not old.users:
        objects.delete(old)
        rollback.on_success(lambda: setattr(mesh, "name", name))


def require_room(name: str, vertices: int, frames: int) -> None:
    if frames > MAX_FRAMES or vertices * frames > MAX_SAMPLES:
        raise SplineToolsError(
            f'{frames:,} frames of the {vertices:,} vertices of "{name}" are too many: the limits are '
            f"{MAX_FRAMES:,} frames and {MAX_SAMPLES:,} positions in all. Raise the step, or use fewer "
            "vertices or frames."
        )


def warn_if_rough(name: str, morph: Morph) -> None:
    if morph.error:
        warn(
            f'"{name}" needs more than the {len(morph.targets)} morph targets that it can have, and is off '
            f"by up to {morph.error:.0%} of its motion. Use fewer frames, or make it loop."
        )


def set_positions(mesh: Struct, positions: Floats) -> None:
    write_attribute(mesh, "position", positions, "FLOAT_VECTOR")
    mesh.vertices[0].co = positions[0]  # Only this tells Blender 4.2 that its normals are out of date.


def _sampled(source: Object, times: Floats, name: str) -> tuple[Struct, Morph]:
    """The mesh on the first frame, and its motion."""
    fit = None
    with closing(evaluated_frames([source], times)) as depsgraphs:
        for depsgraph in depsgraphs:
            shown: Struct = source.evaluated_get(depsgraph)
            positions = positions_of(shown.data)
            if fit is None:
                require_room(name, len(positions), len(times))
                mesh = rollback.created(bpy.data.meshes.new_from_object(shown))
            if len(positions) != len(mesh.vertices) or not len(positions):
                raise SplineToolsError(
                    f'"{name}" does not keep its vertices from frame to frame, as shape keys need. '
                    "Remove the keys or the modifiers that change their number."
                )
            if fit:
                fit.add(positions)
            fit = fit or MorphFit(positions)
    assert fit
    return mesh, fit.morph()


def target_names(morph: Morph) -> list[str]:
    return [f"Motion {number}" for number in range(1, len(morph.targets) + 1)]


def is_frozen_key(name: str) -> bool:
    """Version 1 made one for each frame."""
    return bool(re.fullmatch(r"(Motion|Frame) -?\d+", name))


def add_shape_keys(owner: Struct, morph: Morph) -> list[Struct]:
    """In place of any that it has, with the weights of the first frame."""
    if owner.data.shape_keys:
        owner.shape_key_clear()
    set_positions(owner.data, morph.base)
    if len(morph.targets):
        owner.shape_key_add(name="Basis", from_mix=False)
    keys = [owner.shape_key_add(name=name, from_mix=False) for name in target_names(morph)]
    for key, target, weight in zip(keys, morph.targets, morph.weights[0], strict=True):
        key.points.foreach_set("co", (morph.base + target).ravel())
        key.value = weight
    return keys


def _key_clock(owner: Object, ends: Floats) -> None:
    """By default the FBX exporter plays shape keys only during an action of some object's own."""
    owner[_CLOCK] = 0.0
    rollback.on_failure(lambda: owner.pop(_CLOCK))
    set_keys(owner, f'["{_CLOCK}"]', 0, Keys.through(ends, ends))
