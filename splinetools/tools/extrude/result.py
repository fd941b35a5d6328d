"""What an extrusion and a placement share: a mesh object that is made from a path, and made again."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import product

import bpy
import numpy as np
from bpy.types import ID, Object

from ...blender import meshes, objects, rollback
from ...blender.nodes.modifiers import find_modifier
from ...blender.shape_keys import freeze_modifiers
from ...core.arrays import Floats, Ints, transform
from ...core.digest import digest
from ...core.errors import SplineToolsError, warn
from ...core.path import Path
from ...core.sweep.joined import joined
from ...core.sweep.motion import Anchored
from ...core.sweep.path_range import PathRange
from ...core.sweep.piece import Layer, Piece, Repeated
from ...core.sweep.surface import MeshArrays
from ...engine.hidden import release_helpers
from ...engine.inputs import Input
from ...engine.recipe import AnyRecipe, Recipe
from ...engine.tool import S, Tool
from ..path import path_inputs, path_moves, read_paths
from ..path.positions import position_inputs, share_of
from ..path.stretches import note_limits, stretch_inputs, stretches_of
from . import instances, modifiers, moving, playback, sharing
from .radius import has_new_path, note_radii, unit_radius, with_unit_radius
from .slots import Slots, fill_slots
from .space import into_own_space, is_pinned, note_follower, note_landmarks, note_move, note_path
from .written import Written, is_edited, means_of, note_written, shading_kept

_NOTHING = Repeated(Piece(np.empty((0, 3))), np.empty((1, 0, 3)))


@dataclass(frozen=True)
class Strand:
    """What is built on one of the curve's splines, in the world."""

    mesh: MeshArrays
    rings: Anchored
    ring_of_vertex: Ints | None
    """Needed on a moving path."""
    layers: list[Layer] = field(default_factory=list)
    normals: Floats | None = None


Strands = Mapping[int, Strand]
"""By the number of the spline."""
Dress = Callable[[Object, Mapping[str, object] | None], None]
"""Gives an object the modifiers that show the result, with the inputs for its motion if it has any."""


def _paths_for(recipe: AnyRecipe) -> dict[int, Path]:
    """The splines to build on, by number."""
    paths = read_paths(recipe.settings.path, recipe.settings.spline)
    note_path(recipe, paths)
    note_radii(recipe)
    if (radius := unit_radius(recipe)) == 1:
        return paths
    return {index: Path(with_unit_radius(each.spline, radius)) for index, each in paths.items()}


def spans_for(recipe: AnyRecipe, span_of: Callable[[Path, float, float], PathRange]) -> dict[int, PathRange]:
    """The ranges to build on, by the number of the spline. Stretches never move, and are numbered in turn."""
    settings = recipe.settings
    spans = {
        index: span_of(
            each,
            share_of(settings.start, settings.path, each),
            share_of(settings.end, settings.path, each, True),
        )
        for index, each in _paths_for(recipe).items()
    }
    if settings.only == "ALL":
        return spans
    if path_moves(settings.path):
        raise SplineToolsError(f'"{settings.path.name}" is animated, and has no stretches. Set only to ALL.')
    found = []
    for span in spans.values():
        length = span.path.length
        laps = (-length, 0, length) if span.path.closed and not span.closed else (0,)
        for (start, end), lap in product(stretches_of(recipe, span.path), laps):
            if not span.closed:
                start, end = max(start + lap, span.start), min(end + lap, span.end)
            if end - start > 2e-6 * length:
                found.append(span_of(span.path, start / length % 1, end / length - start // length))
    if not found:
        warn(f"The road has no {settings.only.lower()} here, so this is empty.")
    return dict(enumerate(found))


def _motion_for(recipe: AnyRecipe, strands: Strands) -> dict[str, object] | None:
    """The inputs of the nodes that move it. None on a path that stands still."""
    if path_moves(recipe.settings.path):
        return moving.record(recipe, {index: each.rings for index, each in strands.items()})
    moving.forget(recipe)
    return None


def set_motion(owner: Object, motion: Mapping[str, object] | None) -> None:
    if motion:
        modifiers.ensure(owner, moving.GROUP, playback.move_with_path, motion, playback.VERSION)
    else:
        modifiers.clear(owner, moving.GROUP)


def _layers(strands: list[Strand]) -> list[Layer]:
    layers = [
        same[0]._replace(values=np.concatenate([each.values for each in same]))
        for same in zip(*(each.layers for each in strands), strict=True)
    ]
    rings, first = [], 0
    for each in strands:
        if each.ring_of_vertex is not None:
            rings.append(each.ring_of_vertex + first)
            first += len(each.rings.distances)
    return [*layers, Layer(playback.RING, "INT", "POINT", np.concatenate(rings))] if rings else layers


class MeshAlongPath(Tool[S]):
    makes_object = True
    object_type = "MESH"

    def make(self, settings: S, name: str, path: Object) -> Object:
        owner = objects.new_object(name, rollback.created(bpy.data.meshes.new(name)), beside=path)
        recipe = Recipe.add(owner, self, settings)
        note_radii(recipe)  # During the build, the link that this makes would have the path read again.
        recipe.build()
        return owner

    def sync(self, recipe: Recipe[S]) -> None:
        note_move(recipe)
        note_follower(recipe)
        note_limits(recipe, has_new_path(recipe))

    def store(self, recipe: Recipe[S], strands: Strands, slots: Slots, dress: Dress) -> None:
        """Writes the mesh. An earlier one could not be brought back, so it is replaced last of all."""
        copies = sharing.copies_of(recipe)
        for each in set(sharing.players_of(recipe)) - set(copies):  # A new motion would not fit their meshes.
            sharing.stop(each)
        motion = _motion_for(recipe, strands)
        for each in (recipe.owner, *copies):
            dress(each, motion)
        mesh, parts = objects.own_data(recipe.owner, copies), list(strands.values())
        arrays, layers = joined([each.mesh for each in parts] or [_NOTHING]), _layers(parts)
        normals = [each.normals for each in parts if each.normals is not None]
        layout = digest(arrays.layout(), sorted(each[:3] for each in layers), bool(normals))
        matrix, written = into_own_space(recipe), Written.of(recipe)
        same_layout = layout == written.layout and not self.edited_by_hand(recipe)

        def write() -> None:
            if mesh.shape_keys:
                recipe.owner.shape_key_clear()
            if parts:
                fill_slots(recipe, slots)
            all_normals = np.concatenate(normals) if normals else None
            with nullcontext() if same_layout else shading_kept(recipe):
                contents = meshes.write_mesh(mesh, arrays, layers, same_layout, matrix, all_normals)
            means = means_of(arrays.positions())
            note_written(recipe, contents, means if matrix is None else transform(matrix, means))
            note_landmarks(recipe)
            written.update(layout=layout, groups=len(recipe.owner.vertex_groups))

        if written.layout:
            rollback.on_success(write)
        else:
            write()

    def copies(self, recipe: Recipe[S]) -> list[Object]:
        """They play its motion also after their flock is frozen."""
        return sharing.players_of(recipe)

    def update_copy(self, recipe: Recipe[S], copy: Object) -> None:
        if is_pinned(recipe):
            sharing.stop(copy)

    def edited_by_hand(self, recipe: Recipe[S]) -> bool:
        return is_edited(recipe)

    def written(self, recipe: Recipe[S]) -> tuple[ID | None, tuple[str, ...]]:
        return recipe.owner.data, ("layout", "contents", "unplaced", "shading", "means", "landmarks", "slots")

    def inputs(self, recipe: Recipe[S]) -> Iterator[Input]:
        yield from path_inputs(recipe.settings.values()["path"])
        yield from moving.inputs(recipe)
        yield from position_inputs(*(recipe.values[name] for name in ("path", "start", "end")))
        if recipe.values["only"] != "ALL":
            yield from stretch_inputs(recipe)

    def freeze(self, recipe: Recipe[S], frames: range) -> None:
        """On a path that stands still, the result is plain already, and keeps the helpers that it shows."""
        owner = recipe.owner
        if modifier := find_modifier(owner, moving.GROUP) or find_modifier(owner, instances.MOVING):
            copies = sharing.copies_of(recipe)
            layers = meshes.layers_of(owner.data)
            dropped = [each.name for each in layers if each.name.startswith(playback.RING)]
            dropped += instances.ATTRIBUTES
            freeze_modifiers(owner, [modifier], frames, dropped, instances.realize, copies)
            rollback.assign(owner, "instance_type", "NONE")
            for each in copies:
                set_motion(each, None)
                instances.clear_modifier(each)
        else:
            release_helpers(recipe)
