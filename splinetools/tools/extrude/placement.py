"""The place tool."""

from collections.abc import Iterator
from dataclasses import astuple

import numpy as np
from bpy.types import Object

from ...blender.axes import axes_of, character_in, facing_as_shown
from ...blender.dependencies import Part, shape_of
from ...blender.meshes import read_piece
from ...blender.sampling import current_matrices
from ...blender.skeleton import data_of
from ...core.arrays import Floats
from ...core.rig.skeleton import BLENDERS_FRONT
from ...core.sweep.bending import bend
from ...core.sweep.limits import refuse_too_many
from ...core.sweep.motion import Anchored
from ...core.sweep.path_range import PathRange
from ...core.sweep.piece import Piece, Repeated
from ...core.sweep.placing import Lane, Mount, Scatter, place_copies, refuse_too_many_copies, spread
from ...engine.commands import command
from ...engine.inputs import Input, Live, Measured, Sampled
from ...engine.memory import Report
from ...engine.recipe import Recipe
from ..path import path_moves
from . import family, instances
from .drawings import material_names
from .result import MeshAlongPath, Strand, motion_for, paths_for, set_motion
from .settings import Place
from .space import into_own_space

_DEFAULT_COUNT = 10
_Spans = dict[int, PathRange]


class PlaceTool(MeshAlongPath[Place]):
    name = "place"
    label = "Placement"
    settings = Place

    def build(self, recipe: Recipe[Place]) -> None:
        settings = recipe.settings
        spans = {
            index: PathRange(each, settings.start, settings.end) for index, each in paths_for(recipe).items()
        }
        mount = Mount(settings.side, settings.offset, settings.upright, settings.along_path)
        count = (self._bend if settings.mode == "BEND" else self._instance)(recipe, spans, mount)
        Report.of(recipe).figures = {"length": sum(each.length for each in spans.values()), "copies": count}

    def _bend(self, recipe: Recipe[Place], spans: _Spans, mount: Mount) -> int:
        settings = recipe.settings
        assert isinstance(settings.object, Object)
        piece, materials = read_piece(settings.object)
        piece = piece.transformed(_shown_as(settings.object))
        forward, facing = settings.forward, facing_as_shown(settings.object)
        if forward == "AUTO" and not facing:
            forward = (
                "X" if len(piece.positions) and np.diff(np.ptp(piece.positions, axis=0))[0] < 0 else "-Y"
            )
        axes = axes_of(None, forward, facing or BLENDERS_FRONT)
        piece, moves = piece.transformed(axes.T), path_moves(settings.path)
        strands, count = {}, 0
        for index, span in spans.items():
            bent = bend(span, piece, mount, settings.spacing, settings.count)
            rings = Anchored(span, bent.distances, bent.poses, turns=not mount.upright)
            strands[index] = Strand(
                bent.mesh, rings, bent.rings if moves else None, bent.mesh.layers(), bent.normals
            )
            count += len(bent.mesh.vertices)
            refuse_too_many(count * len(piece.positions), "Lower count, raise spacing, or pick one spline.")
        instances.clear_modifier(recipe.owner)
        family.gathered(recipe)
        set_motion(recipe.owner, motion_for(recipe, strands))
        self.store(recipe, strands, {str(index): each for index, each in enumerate(materials)})
        return count

    def _instance(self, recipe: Recipe[Place], spans: _Spans, mount: Mount) -> int:
        settings, space = recipe.settings, into_own_space(recipe)
        count = settings.count or (None if settings.spacing else _DEFAULT_COUNT)
        axes = axes_of(None, settings.forward, facing_as_shown(settings.object) or BLENDERS_FRONT)
        strands, total = {}, 0
        for index, span in spans.items():
            distances = spread(span, Lane(span, mount), settings.spacing, count)
            total += len(distances)
            refuse_too_many_copies(total, settings.spacing)
            scatter = Scatter(
                settings.random_offset, settings.random_rotation, settings.random_scale, settings.seed, index
            )
            copies = place_copies(span, distances, mount, scatter)
            points, turns = copies.matrices[:, :3, 3], copies.matrices[:, :3, :3] @ axes.T
            strands[index] = Strand(
                Repeated(Piece(points), points[None]),
                Anchored(span, copies.distances, copies.poses, turns=not mount.upright),
                np.arange(len(points)) if path_moves(settings.path) else None,
                instances.layers(turns if space is None else space[:3, :3] @ turns, copies.picks),
            )
        set_motion(recipe.owner, None)
        source = family.gathered(recipe) or settings.object
        instances.set_modifier(recipe.owner, source, settings.pick_one, motion_for(recipe, strands))
        self.store(recipe, strands, {})
        return total

    def inputs(self, recipe: Recipe[Place]) -> Iterator[Input]:
        yield from super().inputs(recipe)
        source = recipe.settings.object
        if recipe.settings.mode == "BEND" and isinstance(source, Object):
            yield Sampled([Part(source), shape_of(source)], still=lambda: _piece_state(source))
        else:
            children = family.children_of(recipe)
            yield Live(
                [shape_of(source), *(part for each in children for part in (Part(each), shape_of(each)))]
            )
            yield Measured(lambda: len(children) or None, children)
        if found := character_in(source):
            yield Sampled(
                [Part(found[0]), shape_of(data_of(found[0]))], still=lambda: facing_as_shown(source)
            )


def _piece_state(source: Object) -> object:
    piece, materials = read_piece(source)
    return astuple(piece), material_names(materials), _shown_as(source)


def _shown_as(source: Object) -> Floats:
    """Its rotation and scale."""
    return current_matrices([source])[0, :3, :3]


PLACE = PlaceTool()


@command(Place)
def place(settings: Place) -> Object:
    """Set copies of an object or a collection along the path, or bend a mesh along it."""
    return PLACE.make(settings, settings.name or f"{settings.object.name} Copies", settings.path)
