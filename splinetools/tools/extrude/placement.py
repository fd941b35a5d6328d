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
from ...core.errors import warn
from ...core.rig.skeleton import BLENDERS_FRONT
from ...core.sweep import spacing
from ...core.sweep.bending import bend
from ...core.sweep.course import Course, nearest_index
from ...core.sweep.piece import Piece, Repeated
from ...core.sweep.placing import Mount, Scatter, place_copies, spread
from ...engine.commands import command
from ...engine.inputs import Input, Live, Sampled
from ...engine.recipe import Recipe
from ..path import path_moves
from . import instances, moving
from .drawings import material_names
from .result import MeshAlongPath
from .settings import Place
from .space import into_own_space

_DEFAULT_COUNT = 10


class PlaceTool(MeshAlongPath[Place]):
    name = "place"
    label = "Placement"
    settings = Place

    def build(self, recipe: Recipe[Place]) -> None:
        settings = recipe.settings
        course = Course(self.path_for(recipe), settings.start, settings.end)
        link = moving.Link(settings.path, settings.spline, course) if path_moves(settings.path) else None
        mount = Mount(settings.side, settings.offset, settings.upright)
        count = (self._bend if settings.mode == "BEND" else self._instance)(recipe, course, mount, link)
        recipe.remember(figures={"length": course.length, "copies": count})

    def _bend(self, recipe: Recipe[Place], course: Course, mount: Mount, link: moving.Link | None) -> int:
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
        bent = bend(course, piece.transformed(axes.T), mount, settings.spacing, settings.count)
        attributes = link.attributes(course.rings(bent.distances), bent.rings) if link else {}
        instances.clear_modifier(recipe.owner)
        moving.set_modifier(recipe.owner, link)
        self.store(recipe, bent.mesh, {str(index): each for index, each in enumerate(materials)}, attributes)
        return len(bent.mesh.vertices)

    def _instance(self, recipe: Recipe[Place], course: Course, mount: Mount, link: moving.Link | None) -> int:
        settings = recipe.settings
        if isinstance(settings.object, Object) and settings.object.children:
            warn(
                f'The children of "{settings.object.name}" are not copied with it. '
                "Put them all in a collection, and place that."
            )
        count = settings.count or (None if settings.spacing else _DEFAULT_COUNT)
        scatter = Scatter(
            settings.random_offset, settings.random_rotation, settings.random_scale, settings.seed
        )
        copies = place_copies(course, spread(course, settings.spacing, count), mount, scatter)
        axes = axes_of(None, settings.forward, facing_as_shown(settings.object) or BLENDERS_FRONT)
        copies.matrices[:, :3, :3] = copies.matrices[:, :3, :3] @ axes.T

        points, attributes = copies.matrices[:, :3, 3], {}
        if link:
            # A few copies say too little about the path between them, so vertices are added that do.
            marks = (
                spacing.for_bending(course) if link.may_bend else [course.start, *course.knots, course.end]
            )
            distances = spacing.ascending(course, np.array(marks), copies.distances)[
                : -1 if course.closed else None
            ]
            rings = course.rings(distances)
            points = np.concatenate([points, rings.position])
            ring_of_vertex = np.append(nearest_index(distances, copies.distances), np.arange(len(rings)))
            attributes = link.attributes(rings, ring_of_vertex)
        elif (matrix := into_own_space(recipe)) is not None:
            copies.matrices[:, :3, :3] = matrix[:3, :3] @ copies.matrices[:, :3, :3]
        attributes |= instances.attributes(copies, len(points))
        moving.set_modifier(recipe.owner, None)
        instances.set_modifier(recipe.owner, settings.object, settings.pick_one, settings.upright, link)
        self.store(recipe, Repeated(Piece(points), points[None]), {}, attributes)
        return len(copies.distances)

    def inputs(self, recipe: Recipe[Place]) -> Iterator[Input]:
        yield from super().inputs(recipe)
        source = recipe.settings.object
        if recipe.settings.mode == "BEND" and isinstance(source, Object):
            yield Sampled([Part(source), shape_of(source)], still=lambda: _piece_state(source))
        else:
            yield Live([shape_of(source)])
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
