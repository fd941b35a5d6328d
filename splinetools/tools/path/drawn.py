"""A curve as Blender draws it: what shapes it, and whether that changes with the frame."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from dataclasses import replace

import bpy
import numpy as np
from bpy.types import Curve, Depsgraph, Object

from ...blender.dependencies import (
    Part,
    animation_of,
    changes_over_time,
    direct,
    modifiers_of,
    runs_by_itself,
    shape_of,
)
from ...blender.drivers import drivers_of
from ...blender.keys import fcurves_of, strip_fcurves, strips_of
from ...blender.motion import is_animated
from ...blender.sampling import evaluated_frames, require_baked
from ...blender.types import Struct, curve_of
from ...core.arrays import Floats
from ...core.errors import SplineToolsError
from ...core.spline import Spline
from ...engine.inputs import Input, Measured, Sampled
from ...engine.recipe import recipe_of
from . import curves, frozen, modified
from .importing import IMPORT, with_track_data

Splines = list[Spline | SplineToolsError]
"""A curve's splines in order, each with the reason in its place if it cannot be a path."""


def is_deformed(owner: Object) -> bool:
    return bool(curve_of(owner).shape_keys or modifiers_of(owner))


def splines_of(owner: Object, matrix: Floats, curve: Curve | None = None) -> Splines:
    """Those of its own curve, or else of an evaluated one."""
    found: Splines = []
    for each in (curve or curve_of(owner)).splines:
        try:
            found.append(curves.read_spline(curves.with_points(each, owner.name), matrix))
        except SplineToolsError as error:
            found.append(error)
    if found and isinstance(found[0], Spline):
        imported = recipe_of(owner, IMPORT)
        found[0] = (
            with_track_data(imported, found[0], matrix)
            if imported
            else frozen.with_kept(owner, found[0], matrix)
        )
    return found


def on_frames(
    owner: Object, frames: Sequence[float], through: Iterator[Spline] | None = None
) -> list[Splines]:
    """After keys, shape keys and modifiers. `through` gives the spline that its waypoints make on each."""
    require_baked([Part(owner), shape_of(owner)])
    given = list(through or ())
    found, is_plain = [], not (given or recipe_of(owner, IMPORT))
    own = curve_of(owner).splines
    with (
        _as_edited(owner) as shown,
        modified.line_reader(shown) if modified.has_line_modifiers(owner) else nullcontext() as reader,
        closing(evaluated_frames(filter(None, (shown, reader)), frames)) as depsgraphs,
    ):
        for row, depsgraph in enumerate(depsgraphs):
            matrix = np.array(shown.evaluated_get(depsgraph).matrix_world)
            splines = _deformed(owner, shown, depsgraph, matrix)
            if given and isinstance(splines[0], Spline):
                splines = [_with_control(given[row], splines[0].control)]
            if reader:
                chains = modified.read_chains(reader, depsgraph, matrix, owner.name)
                usable = [each for each in splines if isinstance(each, Spline)]
                splines = list(
                    modified.splines_along(chains, usable, own[0].resolution_u if own else 1, is_plain)
                )
            found.append(splines)
    return found


@contextmanager
def _as_edited(owner: Struct) -> Iterator[Object]:
    """In Edit Mode a passing copy, since `to_curve` there goes by the points that the mode began with."""
    if owner.mode != "EDIT" or owner.data.shape_keys:  # Those have no entries for new points yet.
        yield owner
        return
    copy = owner.copy()
    copy.data = owner.data.copy()
    try:
        curves.copy_splines(owner.data, copy.data)
        yield copy
    finally:
        bpy.data.batch_remove([copy, copy.data])


def _deformed(owner: Object, shown: Object, depsgraph: Depsgraph, matrix: Floats) -> Splines:
    evaluated = shown.evaluated_get(depsgraph)
    try:
        return splines_of(owner, matrix, evaluated.to_curve(depsgraph, apply_modifiers=True))
    finally:
        evaluated.to_curve_clear()


def _with_control(spline: Spline, control: Floats) -> Spline:
    return replace(spline, control=control, marks=spline.marks * len(control) / len(spline.control))


def has_animated_points(owner: Object) -> bool:
    return _has_curves(owner.data, "splines[")


def moves(owner: Object) -> bool:
    return has_animated_points(owner) or is_animated(owner) or deformation_moves(owner)


def deformation_moves(owner: Object) -> bool:
    """Whether its shape keys or modifiers do. The rest of its data, such as a bevel, does not count."""
    shape = shape_of(owner)
    if _has_curves(curve_of(owner).shape_keys, "") or animation_of(shape).curves or runs_by_itself(shape):
        return True
    return changes_over_time(each for each in direct(shape) if each.block != owner.data)


def _has_curves(block: Struct, prefix: str) -> bool:
    if not (block and block.animation_data):
        return False
    in_strips = (each for strip in strips_of(block) for each in strip_fcurves(strip))
    found = (*fcurves_of(block), *drivers_of(block), *in_strips)
    return any(each.data_path.startswith(prefix) and not each.mute for each in found)


def inputs(owner: Object) -> list[Input]:
    found: list[Input] = [Sampled([Part(owner), shape_of(owner)])]
    if imported := recipe_of(owner, IMPORT):
        found.append(Measured(lambda: (imported.settings_digest(), imported.item.memory)))
    return found
