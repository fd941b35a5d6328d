"""A curve that has no waypoints: what shapes it, and whether that changes with the frame."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from bpy.types import ID, Depsgraph, Object

from ...blender.drivers import drivers_of
from ...blender.keys import action_of, fcurves_of
from ...blender.motion import fcurve_state, is_animated, motion_inputs, motion_state
from ...core.arrays import Floats
from ...core.spline import Spline
from ...engine.recipe import recipe_of
from . import curves
from .importing import IMPORT, with_track_data


def is_deformed(owner: Any) -> bool:
    return bool(owner.data.shape_keys or _hooks(owner))


def spline_of(owner: Any, index: int | None, matrix: Floats, depsgraph: Depsgraph | None = None) -> Spline:
    """With a depsgraph, it is as keys, hooks and shape keys have left it there."""
    evaluated = owner.evaluated_get(depsgraph) if depsgraph else None
    curve = evaluated.to_curve(depsgraph, apply_modifiers=True) if evaluated else owner.data
    try:
        spline = curves.read_spline(curves.pick_spline(curve, index, owner.name), matrix)
    finally:
        if evaluated:
            evaluated.to_curve_clear()
    imported = recipe_of(owner, IMPORT)
    return with_track_data(imported, spline, matrix) if imported and not index else spline


def moves(owner: Object) -> bool:
    return bool(_shape_fcurves(owner)) or is_animated(owner, *_hooks(owner))


def inputs(owner: Any) -> list[ID | None]:
    blocks = [each for each in (owner.data, owner.data.shape_keys) if each]
    return [*blocks, *map(action_of, blocks), *motion_inputs(owner, *_hooks(owner))]


def state(owner: Any, index: int | None) -> Iterator[object]:
    spline = curves.pick_spline(owner.data, index, owner.name)
    fields, animated = curves.read_fields(spline), _shape_fcurves(owner)
    for fcurve in animated:  # Keys write into the curve, and the state must not change with the frame.
        if point := re.match(rf"splines\[{index or 0}\]\.\w+\[(\d+)\]", fcurve.data_path):
            fields[int(point[1]) : int(point[1]) + 1] = 0
    yield curves.options_of(spline), fields, [fcurve_state(fcurve) for fcurve in animated]
    yield motion_state(owner, *_hooks(owner))
    keyed = {fcurve.data_path for fcurve in animated}
    for key in owner.data.shape_keys.key_blocks if owner.data.shape_keys else ():
        yield (
            key.mute,
            key.path_from_id("value") in keyed or key.value,
            np.array([point.co for point in key.data]),
        )
    imported = recipe_of(owner, IMPORT)
    yield imported and (imported.item.fingerprint, imported.item.memory)


def _hooks(owner: Object) -> list[Object]:
    """The objects of modifiers that move the curve's own points."""
    modifiers: Any = owner.modifiers
    on_points = (each for each in modifiers if each.type == "HOOK" or each.use_apply_on_spline)
    return [each.object for each in on_points if getattr(each, "object", None)]


def _shape_fcurves(owner: Any) -> list[Any]:
    blocks = [each for each in (owner.data, owner.data.shape_keys) if each]
    found = [fcurve for block in blocks for fcurve in (*fcurves_of(block), *drivers_of(block))]
    return [each for each in found if each.data_path.startswith(("splines[", "key_blocks["))]
