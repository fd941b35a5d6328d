"""Keeps the place that a keyed object had before its keys, through Clear Parent and Apply Transform.

Blender changes the parent or the bones, and makes up for that in values which the keys then override. The
values at rest are given the same change here.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Object

from ...blender import channels, context, undo_log
from ...blender.skeleton import data_of
from ...blender.transforms import keyed_values, rotation_path
from ...core.arrays import Floats
from ...core.rotations import unscaled
from ...engine.memory import Memory
from ...engine.recipe import AnyRecipe
from .layers import layers_of

Rows = list[list[float]]
Rest = Mapping[str, Any]
_MAX_BONES = 24


class Anchor(NamedTuple):
    """What gives an object's own channels their meaning in the world."""

    parent_inverse: Rows | None
    space: Rows
    scale: list[float]
    joints: Rows


class Anchored(Memory):
    anchor: Sequence[Any] | None = None
    """The `Anchor` that the values at rest go by."""


def sync_layers(owner: Object, only_unparented: bool = False) -> None:
    layers = layers_of(owner)
    if not layers:
        return
    anchor = anchor_of(owner)
    for layer in layers:
        if only_unparented and owner.parent:
            Anchored.of(layer.recipe).anchor = list(anchor)
        elif changes := moved_rest(layer.recipe, layer.rest, anchor):
            layer.facts.rest = layer.rest | changes


def anchor_of(owner: Object, with_bones: bool = False) -> Anchor:
    """Bones that are moved in Edit Mode are meant to move, so they count only outside it."""
    bones = list(data_of(owner).bones) if with_bones and owner.mode != "EDIT" else []
    chosen = bones[:: 1 + len(bones) // _MAX_BONES]
    return Anchor(
        np.array(owner.matrix_parent_inverse).tolist() if owner.parent else None,
        channels.first_space(owner).tolist(),
        list(owner.scale[:]),
        [list(end[:]) for bone in chosen for end in (bone.head_local, bone.tail_local)],
    )


def moved_rest(recipe: AnyRecipe, rest: Rest, now: Anchor) -> dict[str, list[float]]:
    """The values at rest that must change for the owner to stand where it stood. It notes the new anchor."""
    owner, facts = recipe.owner, Anchored.of(recipe)
    before = Anchor(*facts.anchor) if facts.anchor else now
    if before == now and facts.anchor:
        return {}
    facts.anchor = list(now)
    applied = _applied(before.joints, now.joints)
    is_rehung = before.parent_inverse is not None and before.parent_inverse != now.parent_inverse
    if not (is_rehung or applied is not None or _was_kept_in_place(owner, before, now)):
        return {}
    stood = np.array(before.space) @ _matrix(owner, {"scale": before.scale, **rest})
    own = np.linalg.pinv(now.space) @ stood @ np.linalg.pinv(np.eye(4) if applied is None else applied)
    undo_log.note_lasting_change()  # A quick undo would keep the new values beside the old anchor.
    return {path: values for path, values in _values(owner, own, rest).items() if path in rest}


def _applied(before: Rows, now: Rows) -> Floats | None:
    """The one matrix that has moved all the joints, if there is one."""
    if not before or len(before) != len(now):
        return None
    old, new = (np.column_stack([each, np.ones(len(each))]) for each in (before, now))
    fitted, _, rank, _ = np.linalg.lstsq(old, new, rcond=1e-6)
    is_applied = rank == 4 and _is_close(old @ fitted, new) and not _is_close(old, new)
    return np.asarray(fitted.T) if is_applied else None


def _was_kept_in_place(owner: Object, before: Anchor, now: Anchor) -> bool:
    """Whether its space has changed, and Blender has moved it off its keys by as much."""
    old, new = np.array(before.space), np.array(now.space)
    if _is_close(old, new):
        return False
    frame = np.array([context.current_frame()])
    keyed = {path: keyed_values(owner, path, frame)[0] for path in ("location", rotation_path(owner))}
    return _is_close(old @ _matrix(owner, {**keyed, "scale": before.scale}), new @ _matrix(owner, {}))


def _is_close(one: Floats, other: Floats) -> bool:
    return bool(np.abs(one - other).max() <= 1e-5 * np.abs(other).max())


def _matrix(owner: Object, values: Rest) -> Floats:
    """In its parent's space, with these values in place of its own."""
    location, rotation, scale = (
        values.get(path, getattr(owner, path)[:]) for path in ("location", rotation_path(owner), "scale")
    )
    matrix, (shift, turn) = np.eye(4), channels.still_deltas(owner)
    matrix[:3, :3] = turn @ channels.rotation_matrix(owner, rotation) * scale * owner.delta_scale[:]
    matrix[:3, 3] = shift + location
    return matrix


def _values(owner: Object, matrix: Floats, near: Rest) -> dict[str, list[float]]:
    """The inverse of `_matrix`. An axis that is mirrored now stays so."""
    path, (shift, turn) = rotation_path(owner), channels.still_deltas(owner)
    axes = turn.T @ matrix[:3, :3] / [each or 1.0 for each in owner.delta_scale[:]]
    signs = np.copysign(1.0, owner.scale[:])
    before = near.get(path, getattr(owner, path)[:])
    return {
        "location": (matrix[:3, 3] - shift).tolist(),
        path: channels.rotation_values(owner, unscaled(axes * signs)[None], before)[0].tolist(),
        "scale": (np.linalg.norm(axes, axis=0) * signs).tolist(),
    }
