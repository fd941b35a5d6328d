"""A curve that has no waypoints: what shapes it, and whether that changes with the frame."""

from typing import Any

from bpy.types import Depsgraph, Object

from ...blender.dependencies import Part, shape_of
from ...blender.drivers import drivers_of
from ...blender.keys import fcurves_of
from ...blender.motion import is_animated
from ...core.arrays import Floats
from ...core.spline import Spline
from ...engine.inputs import Input, Measured, Sampled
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


def inputs(owner: Object) -> list[Input]:
    found: list[Input] = [Sampled([Part(owner), shape_of(owner)])]
    if imported := recipe_of(owner, IMPORT):
        found.append(Measured(lambda: (imported.settings_digest(), imported.item.memory)))
    return found


def _hooks(owner: Object) -> list[Object]:
    """The objects of modifiers that move the curve's own points."""
    modifiers: Any = owner.modifiers
    on_points = (each for each in modifiers if each.type == "HOOK" or each.use_apply_on_spline)
    return [each.object for each in on_points if getattr(each, "object", None)]


def _shape_fcurves(owner: Any) -> list[Any]:
    blocks = [each for each in (owner.data, owner.data.shape_keys) if each]
    found = [fcurve for block in blocks for fcurve in (*fcurves_of(block), *drivers_of(block))]
    return [each for each in found if each.data_path.startswith(("splines[", "key_blocks["))]
