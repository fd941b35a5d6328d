"""The recipe of a path through waypoints: how it is built, and mended when its waypoints change."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...blender import cache, context, objects, rollback
from ...blender.dependencies import Part
from ...blender.motion import is_animated
from ...blender.sampling import current_matrices
from ...core.bezier import runs_backwards
from ...core.corners import rounded
from ...core.errors import SplineToolsError, warn
from ...core.path import Path
from ...engine.inputs import Input, Measured, Sampled
from ...engine.memory import Memory
from ...engine.recipe import Recipe, recipe_of
from ...engine.tool import Tool
from . import aligning, applying, draping, drawing, empties, frozen, wiring
from .findings import figures_of, listed, warn_if_backwards
from .ground import ground_inputs
from .settings import COLUMNS, TABLE, BuildPath, objects_of
from .waypoints import WaypointPath, shape_in

_OBJECT_COLUMNS = ("waypoints", *empties.HANDLE_COLUMNS)


class Family(Memory):
    children: Sequence[int] = ()
    """The rows whose waypoints were the path's own children when it was built."""


class PathTool(Tool[BuildPath]):
    name = "build_path"
    label = "Path"
    settings = BuildPath
    makes_object = True
    object_type = "CURVE"

    def build(self, recipe: Recipe[BuildPath]) -> None:
        owner, stored = recipe.owner, recipe.settings
        if owner in stored.waypoints:
            raise SplineToolsError(f'"{owner.name}" cannot be its own waypoint. Choose another object.')
        settings = empties.with_handles(stored)
        if settings is not stored:
            recipe.write(settings)
        if not settings.ground:
            draping.keep(recipe, None)
        aligning.align_handles(recipe)
        shape = shape_in(recipe)
        Path(shape.plain)  # Refuses one of no length.
        spline = shape.shaped(shape.plain)
        if settings.ground:
            draping.keep(recipe, spline)
        _warn_of(shape)
        drawing.draw(owner, shape, spline)
        Family.of(recipe).children = [
            row for row, each in enumerate(settings.waypoints) if each.parent == owner
        ]

    def write(self, recipe: Recipe[BuildPath], values: dict[str, Any]) -> None:
        active = getattr(recipe.stored, f"{TABLE}_index")
        if any(isinstance(place, tuple) for name in _OBJECT_COLUMNS for place in values[name] or ()):
            values = empties.with_objects(recipe.owner, BuildPath(**values)).values()
        super().write(recipe, values)
        setattr(recipe.stored, f"{TABLE}_index", max(0, min(active, len(values["waypoints"]) - 1)))

    def inputs(self, recipe: Recipe[BuildPath]) -> Iterator[Input]:
        owner = recipe.owner
        yield Sampled(list(map(Part, (owner, *objects_of(recipe)))), still=lambda: self._layout(recipe))
        if len(getattr(recipe.stored, TABLE)) > 1:
            yield Measured(lambda: drawing.state(owner, shape_of(recipe)), [owner.data])
        yield from ground_inputs(recipe.values["ground"], owner)

    def _layout(self, recipe: Recipe[BuildPath]) -> object:
        if len(getattr(recipe.stored, TABLE)) < 2:
            return None
        shape = shape_of(recipe)
        if not wiring.can_drive(shape) or "ALIGNED" in (shape.settings.handles or ()):
            return shape.matrices, current_matrices([recipe.owner])
        # The drivers see to a waypoint's moves. Only what they cannot do calls for a rebuild.
        backwards = runs_backwards(shape.spline().control) if (~shape.skipped).sum() > 1 else None
        carried = [each.parent == recipe.owner for each in shape.settings.waypoints]
        return shape.skipped, backwards, carried, drawing.scale_of(recipe.owner)

    def edited_by_hand(self, recipe: Recipe[BuildPath]) -> bool:
        return drawing.is_reshaped(recipe.owner)

    def sync(self, recipe: Recipe[BuildPath]) -> None:
        drawing.yield_to_edit_mode(recipe.owner)
        self._copy_children(recipe)
        self._drop_deleted(recipe)
        applying.keep_keyed_children(recipe)
        if drawing.was_transformed(recipe.owner) or aligning.was_posed(recipe):
            recipe.set(fingerprint="")
        settings = recipe.settings
        edited = drawing.with_curve_edits(recipe.owner, settings)
        if edited is not settings:
            recipe.write(edited)

    def _copy_children(self, recipe: Recipe[BuildPath]) -> None:
        """A path that was duplicated without the waypoints that it carried gets copies of them."""
        owner, rows = recipe.owner, getattr(recipe.stored, TABLE)
        copied = False
        for row in (rows[index] for index in Family.of(recipe).children if index < len(rows)):
            original = row.object
            if empties.is_made(original) and original.parent != owner and recipe_of(original.parent, self):
                rollback.assign(row, "object", empties.copy_under(original, owner))
                for name in ("left_handle", "right_handle"):
                    if getattr(row, name) and getattr(row, name).parent == original:
                        rollback.assign(row, name, empties.copy_under(getattr(row, name), row.object))
                copied = True
        if copied:
            context.view_layer().update()

    def _drop_deleted(self, recipe: Recipe[BuildPath]) -> None:
        values = dict(recipe.values)
        deleted = objects.deleted_among(
            each for name in _OBJECT_COLUMNS for each in values[name] or () if each
        )
        if not deleted and None not in values["waypoints"]:
            return
        kept = [row for row, each in enumerate(values["waypoints"]) if each and each not in deleted]
        before = set(objects_of(recipe))
        for name in COLUMNS:
            if values[name]:
                entries = (values[name][row] for row in kept)
                values[name] = tuple(
                    None if isinstance(each, Object) and each in deleted else each for each in entries
                )
        recipe.write(BuildPath(**values))
        Family.of(recipe).children = []
        discard(recipe.owner, before - set(objects_of(recipe)))
        if len(kept) < 2 or (~WaypointPath(recipe.settings).skipped).sum() < 2:
            drawing.draw_remains(recipe.owner, list(values["waypoints"]))

    def remove(self, recipe: Recipe[BuildPath]) -> None:
        used = objects_of(recipe)
        discard(recipe.owner, [each for each in used if each.parent == recipe.owner or each.parent in used])
        for child in recipe.owner.children:
            objects.keep_in_place_without_parent(child)

    def freeze(self, recipe: Recipe[BuildPath], frames: range) -> None:
        if is_animated(*objects_of(recipe)):
            raise SplineToolsError(
                f'The waypoints of "{recipe.owner.name}" are animated, and no exporter carries a curve. '
                "Freeze what was made from the path instead."
            )
        rollback.on_success(lambda: drawing.release(recipe.owner))
        if not (recipe.problem or self.edited_by_hand(recipe)):
            frozen.keep(recipe.owner, shape_of(recipe).spline())

    def figures(self, recipe: Recipe[BuildPath]) -> dict[str, Any]:
        return figures_of(Path(shape_of(recipe).spline()))


PATH = PathTool()


@cache.cached
def shape_of(recipe: Recipe[BuildPath]) -> WaypointPath:
    return shape_in(recipe)


def discard(owner: Object, unused: Iterable[Object]) -> None:
    """Of what the path no longer uses, deletes the empties that it made and no other path needs."""
    unused = list(unused)
    others = (recipe_of(each, PATH) for each in bpy.data.objects if each != owner)
    needed = {each for recipe in others if recipe for each in objects_of(recipe)}
    objects.delete(*(each for each in unused if empties.is_made(each) and each not in needed))
    objects.delete(*objects.deleted_among(unused))


def _warn_of(shape: WaypointPath) -> None:
    settings = shape.settings
    names = [f'"{each.name}"' for each in settings.waypoints]
    warn_if_backwards(shape.plain, settings.kind, settings.tangents, names)
    if settings.kind == "LINEAR" and settings.corner_radius:
        rows = np.flatnonzero(np.isin(shape.plain.marks, rounded(shape.plain, settings.corner_radius)[1]))
        if tight := [names[row] for row in rows.tolist()]:
            warn(f"There is no room for that radius at {listed(tight)}, so the arc is tighter there.")
    # One that is turned another way, or has a lens of its own, is a pan or a zoom on the spot.
    turns = shape.matrices[: len(names), :3, :3]
    is_mark = ~np.isclose(turns, np.roll(turns, 1, axis=0), atol=1e-5).all(axis=(1, 2))
    is_mark |= np.array([each.type == "CAMERA" for each in settings.waypoints])
    repeats = [names[row] for row in np.flatnonzero(shape.skipped & ~is_mark).tolist()]
    if repeats:
        warn(f"Skipped for repeating a neighbouring waypoint: {listed(repeats)}. Move or remove the repeat.")
