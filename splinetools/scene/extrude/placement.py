"""The place tool."""

from collections.abc import Iterable
from dataclasses import astuple
from typing import Any

import numpy as np
from bpy.types import ID, Collection, Object

from ...core.arrays import Floats
from ...core.errors import SplineToolsError, warn
from ...core.sweep import spacing
from ...core.sweep.bending import Piece, Repeated, bend
from ...core.sweep.course import Course, nearest_index
from ...core.sweep.placing import Scatter, Stance, Triple, facing, place_copies, spread
from ..commands import command
from ..meshes import read_piece
from ..path import path_moves, read_path, spline_setting
from ..recipe import Recipe
from ..sampling import current_matrices
from ..settings import REQUIRED, Settings, Unit, choice, flag, number, object_name, reference, vector, whole
from . import instances, moving
from .drawings import material_names
from .extrusion import fraction
from .fields import MESH_LIKE, source_field
from .result import MeshAlongPath, into_own_space

_DEFAULT_COUNT = 10
_INSTANCES = {"mode": ("INSTANCES",)}
_NOTHING = (0.0, 0.0, 0.0)


class Place(Settings):
    object: Object | Collection = source_field(REQUIRED, "What to place along the path")
    path: Object = reference(REQUIRED, "The curve to place it along", types=("CURVE",))
    spacing: float | None = number(
        None, "From one copy to the next. With a count too, at most that many", unit=Unit.LENGTH, above=0
    )
    count: int | None = whole(
        None,
        "How many copies. With no spacing either: 10 instances, or bent copies end to end",
        min=1,
        soft_max=1000,
    )
    name: str | None = object_name("object that holds the copies")
    mode: str = choice(
        "INSTANCES",
        "How the copies are made",
        {
            "INSTANCES": "Instances: Rigid copies that share their data, such as sleepers, posts and trees",
            "BEND": "Bend: One mesh of copies bent along the path, such as a guard rail or a chain",
        },
    )
    upright: bool = flag(False, "Stand straight up, whatever the path's slope and roll")
    forward: str = choice(
        "AUTO",
        "The object's axis that points along the path",
        {
            "AUTO": "Auto: -Y, Blender's front. For bending, X if the mesh is longer that way",
            **{
                axis: f"{axis}: The {axis} axis points along the path"
                for axis in ("X", "Y", "Z", "-X", "-Y", "-Z")
            },
        },
        group="Position",
    )
    side: str = choice(
        "CENTRE",
        "What the offset counts from",
        {
            "CENTRE": "Centre: The path itself",
            "LEFT": "Left Edge: The path's own width to the left",
            "RIGHT": "Right Edge: The path's own width to the right",
        },
        group="Position",
    )
    offset: Triple = vector(_NOTHING, "To the right, along the path, and up", group="Position")
    start: float = fraction(0.0, "Where to start, as a share of the path's length", "Position")
    end: float = fraction(1.0, "Where to end. On a closed path it may lie before the start", "Position")
    random_offset: Triple = vector(
        _NOTHING,
        "The most that a copy strays right, along and up",
        label="Offset",
        group="Random",
        when=_INSTANCES,
    )
    random_rotation: Triple = vector(
        _NOTHING,
        "The most that a copy pitches, rolls and turns",
        unit=Unit.ANGLE,
        label="Rotation",
        group="Random",
        when=_INSTANCES,
    )
    random_scale: float = number(
        0.0,
        "The most that a copy's size differs",
        unit=Unit.FACTOR,
        min=0,
        max=1,
        label="Scale",
        group="Random",
        when=_INSTANCES,
    )
    pick_one: bool = flag(
        False,
        "Place one member of the collection at a time, chosen at random",
        group="Random",
        when=_INSTANCES,
    )
    seed: int = whole(
        0, "Another number gives another random arrangement", min=0, group="Random", when=_INSTANCES
    )
    spline: int | None = spline_setting()

    def check(self) -> None:
        source = self.object
        if self.mode == "BEND" and not (isinstance(source, Object) and source.type in MESH_LIKE):
            raise SplineToolsError(f'"{source.name}" cannot be bent. Choose a mesh, or place instances.')
        if isinstance(source, Collection) and not source.all_objects:
            raise SplineToolsError(f'The collection "{source.name}" is empty. Put something in it.')


class PlaceTool(MeshAlongPath[Place]):
    name = "place"
    label = "Placement"
    settings = Place

    def build(self, recipe: Recipe[Place]) -> None:
        settings = recipe.settings
        _refuse_copying_itself(recipe.owner, settings.object)
        course = Course(read_path(settings.path, settings.spline), settings.start, settings.end)
        link = moving.Link(settings.path, settings.spline, course) if path_moves(settings.path) else None
        stance = Stance(settings.side, settings.offset, settings.upright)
        count = (self._bend if settings.mode == "BEND" else self._instance)(recipe, course, stance, link)
        recipe.remember(figures={"length": course.length, "copies": count})

    def _bend(self, recipe: Recipe[Place], course: Course, stance: Stance, link: moving.Link | None) -> int:
        settings = recipe.settings
        assert isinstance(settings.object, Object)
        piece, materials = read_piece(settings.object)
        piece = piece.transformed(_shown_as(settings.object))
        forward = settings.forward
        if forward == "AUTO":
            forward = (
                "X" if len(piece.positions) and np.diff(np.ptp(piece.positions, axis=0))[0] < 0 else "-Y"
            )
        bent = bend(course, piece.transformed(facing(forward)), stance, settings.spacing, settings.count)
        attributes = link.attributes(course.rings(bent.distances), bent.rings) if link else {}
        instances.clear_modifier(recipe.owner)
        moving.set_modifier(recipe.owner, link)
        self.store(recipe, bent.mesh, {str(index): each for index, each in enumerate(materials)}, attributes)
        return len(bent.mesh.vertices)

    def _instance(
        self, recipe: Recipe[Place], course: Course, stance: Stance, link: moving.Link | None
    ) -> int:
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
        copies = place_copies(course, spread(course, settings.spacing, count), stance, scatter)
        copies.matrices[:, :3, :3] = copies.matrices[:, :3, :3] @ facing(
            settings.forward.replace("AUTO", "-Y")
        )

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
        elif (matrix := into_own_space(recipe.owner)) is not None:
            copies.matrices[:, :3, :3] = matrix[:3, :3] @ copies.matrices[:, :3, :3]
        attributes |= instances.attributes(copies, len(points))
        moving.set_modifier(recipe.owner, None)
        instances.set_modifier(recipe.owner, settings.object, settings.pick_one, settings.upright, link)
        self.store(recipe, Repeated(Piece(points), points[None]), {}, attributes)
        return len(copies.distances)

    def inputs(self, recipe: Recipe[Place]) -> Iterable[ID | None]:
        return [*super().inputs(recipe), getattr(recipe.stored.object, "data", None)]

    def state(self, recipe: Recipe[Place]) -> object:
        """Instances show their source as it is, with no rebuild."""
        settings = recipe.settings
        if settings.mode != "BEND" or not isinstance(settings.object, Object):
            return super().state(recipe)
        piece, materials = read_piece(settings.object)
        return super().state(recipe), astuple(piece), material_names(materials), _shown_as(settings.object)


def _shown_as(source: Object) -> Floats:
    """Its rotation and scale."""
    return current_matrices([source])[0, :3, :3]


def _refuse_copying_itself(owner: Object, source: Any) -> None:
    if owner == source or (isinstance(source, Collection) and owner in source.all_objects[:]):
        raise SplineToolsError(
            f'The copies would be part of "{source.name}", and so copy themselves. '
            "Move the path and the copies to another collection."
        )


PLACE = PlaceTool()


@command(Place)
def place(settings: Place) -> Object:
    """Set copies of an object or a collection along the path, or bend a mesh along it."""
    return PLACE.make(settings, settings.name or f"{settings.object.name} Copies", settings.path)
