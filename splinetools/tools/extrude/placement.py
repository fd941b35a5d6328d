"""The place tool."""

from collections.abc import Iterator, Mapping
from dataclasses import astuple, replace

import numpy as np
from bpy.types import Material, Object

from ...blender import context
from ...blender.axes import axes_of, character_in, facing_as_shown
from ...blender.dependencies import Part, shape_of, wholes_of
from ...blender.meshes import read_piece
from ...blender.sampling import current_matrices
from ...blender.skeleton import data_of
from ...core.arrays import Floats
from ...core.ground.drape import STEP_UP
from ...core.rig.skeleton import BLENDERS_FRONT
from ...core.sweep.bending import bend
from ...core.sweep.joined import merged
from ...core.sweep.limits import refuse_too_many
from ...core.sweep.motion import Anchored
from ...core.sweep.path_range import PathRange
from ...core.sweep.piece import Piece, Repeated
from ...core.sweep.placing import Lane, Mount, Scatter, place_copies, refuse_too_many_copies
from ...core.sweep.stations import at_waypoints, spread
from ...engine.commands import command
from ...engine.inputs import Input, Live, Measured, Sampled
from ...engine.memory import Report
from ...engine.recipe import Recipe
from ..path import path_moves
from ..path.ground import ground_inputs, ground_under
from . import extents, family, instances
from .drawings import material_names
from .fields import MESH_LIKE
from .result import MeshAlongPath, Strand, set_motion, spans_for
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
        spans = spans_for(recipe, PathRange)
        fit = _fit_of(settings)
        mount = Mount(
            settings.side,
            settings.offset,
            settings.upright or fit == "HEIGHT",
            settings.along_path,
            ground_under(settings.ground, settings.path, carved=True) if settings.ground else None,
            (0 if fit == "HEIGHT" else STEP_UP) / context.metres_per_unit(),
            fit,
        )
        count = (self._bend if settings.mode == "BEND" else self._instance)(recipe, spans, mount)
        Report.of(recipe).figures = {"length": sum(each.length for each in spans.values()), "copies": count}

    def _bend(self, recipe: Recipe[Place], spans: _Spans, mount: Mount) -> int:
        settings = recipe.settings
        piece, materials = _piece_of(recipe)
        axes = _axes(settings, np.ptp(piece.positions, axis=0) if len(piece.positions) else None)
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
        family.gathered(recipe)

        def dress(shown: Object, motion: Mapping[str, object] | None) -> None:
            instances.clear_modifier(shown)
            set_motion(shown, motion)

        self.store(recipe, strands, {str(index): each for index, each in enumerate(materials)}, dress)
        return count

    def _instance(self, recipe: Recipe[Place], spans: _Spans, mount: Mount) -> int:
        settings, space = recipe.settings, into_own_space(recipe)
        boxes = extents.boxes_of(recipe) if mount.fit else None
        axes = _axes(
            settings, boxes[0, 1] - boxes[0, 0] if boxes is not None and mount.fit == "LENGTH" else None
        )
        boxes = None if boxes is None else np.sort(boxes @ axes, axis=1)
        strands, total = {}, 0
        for index, span in spans.items():
            distances = _distances(settings, span, Lane(span, mount), boxes)
            refuse_too_many_copies(total + len(distances), settings.spacing)
            scatter = Scatter(
                settings.random_offset, settings.random_rotation, settings.random_scale, settings.seed, index
            )
            copies = place_copies(span, distances, mount, scatter, boxes)
            points, turns = copies.points, copies.turns @ axes.T
            total += len(points)
            strands[index] = Strand(
                Repeated(Piece(points), points[None]),
                Anchored(
                    span,
                    copies.distances,
                    copies.poses,
                    turns=not (mount.upright or mount.ground or mount.fit),
                ),
                copies.shown if path_moves(settings.path) else None,
                instances.layers(turns if space is None else space[:3, :3] @ turns, copies.picks),
            )
        source = family.gathered(recipe) or settings.object
        pick_one = settings.pick_one and not isinstance(settings.object, Object)

        def dress(shown: Object, motion: Mapping[str, object] | None) -> None:
            set_motion(shown, None)
            instances.set_modifier(shown, source, pick_one, motion)

        self.store(recipe, strands, {}, dress)
        return total

    def inputs(self, recipe: Recipe[Place]) -> Iterator[Input]:
        yield from super().inputs(recipe)
        source, families = recipe.settings.object, family.families_of(recipe)
        if recipe.settings.mode == "BEND":
            yield Sampled(list(wholes_of(families[0].objects)), still=lambda: _piece_state(recipe))
        elif isinstance(source, Object):
            children = families[0].children
            yield Live([shape_of(source), *wholes_of(children)])
            yield Measured(lambda: len(children) or None, children)
        else:
            yield Live([shape_of(source)])
            names = [[one.name for one in (each.head, *each.children)] for each in families]
            watched = source.objects[:] if recipe.settings.pick_one else []
            yield Measured(lambda: names if family.is_gathered(recipe, families) else None, watched)
        if _fit_of(recipe.settings):
            parts = list(wholes_of(one for each in families for one in each.objects))
            yield Sampled(parts, still=lambda: extents.boxes_of(recipe).astype(np.float32))
        yield from ground_inputs(recipe.settings.ground, recipe.settings.path, carved=True)
        if found := character_in(source):
            yield Sampled(
                [Part(found[0]), shape_of(data_of(found[0]))], still=lambda: facing_as_shown(source)
            )


def _fit_of(settings: Place) -> str:
    return {"SPANS": "LENGTH", "INSTANCES": "HEIGHT" * settings.stretch}.get(settings.mode, "")


def _axes(settings: Place, size: Floats | None) -> Floats:
    """What runs along the path, and so has a `size`, leads with its longer side unless it has a front."""
    forward, facing = settings.forward, facing_as_shown(settings.object)
    if forward == "AUTO" and not facing and size is not None:
        forward = "X" if size[0] > size[1] else "-Y"
    return axes_of(None, forward, facing or BLENDERS_FRONT)


def _distances(settings: Place, span: PathRange, lane: Lane, boxes: Floats | None) -> Floats:
    spacing, count = settings.spacing, settings.count
    if settings.at == "WAYPOINTS":
        return at_waypoints(span, lane, spacing, count)
    if not (spacing or count):
        count = _DEFAULT_COUNT
        if (
            settings.mode == "SPANS"
            and boxes is not None
            and (length := np.ptp(boxes[..., 1], axis=1).mean())
        ):
            count = max(round(lane.length / length), 3 if span.closed else 1) + (not span.closed)
    return spread(span, lane, spacing, count, centred=settings.only != "ALL")


def _pieces_of(recipe: Recipe[Place]) -> Iterator[tuple[Piece, list[Material | None], Floats, Floats]]:
    """Of the object and its children: each with its rotation and scale, and its place beside the object."""
    members = family.families_of(recipe)[0].objects
    matrices = current_matrices(members)
    for member, matrix in zip(members, matrices, strict=True):
        if member.type in MESH_LIKE:
            yield *read_piece(member), matrix[:3, :3], matrix[:3, 3] - matrices[0, :3, 3]


def _piece_of(recipe: Recipe[Place]) -> tuple[Piece, list[Material | None]]:
    """All of them as one mesh, as they are shown."""
    pieces, materials = list[Piece](), list[Material | None]()
    for own, slots, turn, shift in _pieces_of(recipe):
        piece, rows = own.transformed(turn), list[int]()
        for material in slots or [None]:
            if not pieces or material not in materials:  # The first keeps its slots as they are.
                materials.append(material)
            rows.append(materials.index(material) if pieces else len(rows))
        pieces.append(
            replace(piece, positions=piece.positions + shift, materials=np.take(rows, piece.materials))
        )
    return merged(pieces), materials if any(materials) or len(materials) > 1 else []


def _piece_state(recipe: Recipe[Place]) -> object:
    found = [
        (astuple(piece), material_names(slots), turn, *[shift.round(4) + 0.0] * bool(shift.any()))
        for piece, slots, turn, shift in _pieces_of(recipe)
    ]
    return found[0] if len(found) == 1 else found


PLACE = PlaceTool()


@command(Place)
def place(settings: Place) -> Object:
    """Set copies of an object or a collection along the path, or bend a mesh along it."""
    return PLACE.make(settings, settings.name or f"{settings.object.name} Copies", settings.path)
