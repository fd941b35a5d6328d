"""`import_path`: a curve from a track file, with the file's widths, times and ups kept beside it."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
from bpy.types import ID, Object
from mathutils import Matrix

from ...blender import context, objects, rollback
from ...blender.dependencies import Part
from ...blender.sampling import current_matrices
from ...blender.types import curve_of
from ...core.arrays import Floats, Y, across, cross, transform, unit
from ...core.digest import digest
from ...core.errors import SplineToolsError, collected_warnings, warn
from ...core.path import Path
from ...core.spline import KINDS, Spline, segments_through
from ...core.tangents import TANGENT_RULES
from ...core.tracks import Datum
from ...core.tracks.track import filled_in
from ...engine.commands import command
from ...engine.inputs import Input, Sampled
from ...engine.recipe import Recipe
from ...engine.tool import Tool
from . import curves, draping, empties, frozen, track_data
from .building import make_path, new_curve
from .findings import figures_of, warn_if_backwards
from .ground import ground_inputs
from .import_settings import Imported, ImportPath
from .placement import Placement, row_tags
from .settings import MAX_WAYPOINTS, BuildPath
from .track_data import with_track_data

__all__ = ["IMPORT", "import_path", "with_track_data"]

_MAX_DRAWN = 500_000
"""Steps of the curve that Blender draws. The tools do not use them."""


class ImportTool(Tool[ImportPath]):
    """The curve is the user's to edit. The file is read again only when a setting calls for it."""

    name = "import_path"
    label = "Imported Path"
    settings = ImportPath
    makes_object = True
    object_type = "CURVE"

    def build(self, recipe: Recipe[ImportPath]) -> None:
        settings, memory = recipe.settings, Imported.of(recipe)
        source = settings.source()
        drawing = digest(source, settings.closed, settings.kind, settings.tangents)
        is_asked_for = recipe.item.fingerprint == recipe.fingerprint() or recipe.problem
        placement = Placement.of(recipe)
        if source != memory.source or (is_asked_for and settings.location().is_file()):
            self._read(recipe, settings, memory)
        elif drawing == memory.drawing and not (is_asked_for or settings.ground or _is_draped(recipe)):
            drawing = ""  # Only `up` has changed, which the curve does not hold.
        for note in memory.notes or ():
            warn(note)
        if drawing:
            self._draw(recipe, settings, placement)
            memory.source, memory.drawing = source, drawing

    def _read(self, recipe: Recipe[ImportPath], settings: ImportPath, memory: Imported) -> None:
        origin_of, datum = digest(settings.changed(simplify=0.0).source(), context.metres_per_unit()), None
        is_same = memory.origin_of == origin_of if memory.origin_of else memory.source == settings.source()
        if is_same and memory.origin and bool(memory.degrees) == memory.geographic:
            datum = Datum(np.array(memory.origin), memory.degrees)
        with collected_warnings() as notes:
            track = settings.load(datum)
        for name in track_data.COLUMNS:
            recipe.keep_array(name, getattr(track, name))
        memory.notes, memory.geographic = notes, bool(track.is_geographic)
        memory.update(
            origin=np.ravel(track.origin).tolist(),
            degrees=track.degrees,
            origin_of=origin_of,
            is_displaced=track.is_displaced,
        )

    def _draw(self, recipe: Recipe[ImportPath], settings: ImportPath, placement: Placement) -> None:
        plain = _plain(recipe, settings.closed, settings.kind, settings.tangents)
        warn_if_backwards(plain, settings.kind, settings.tangents)
        draping.keep(recipe, _draped(recipe, plain, placement) if settings.ground else None)
        fields, straight = (
            _fields(recipe, placement, plain),
            settings.kind == "LINEAR" and not settings.ground,
        )
        curve = objects.own_data(recipe.owner)

        def write() -> None:
            curve.resolution_u = max(1, min(12, _MAX_DRAWN // len(fields["co"])))
            curve.splines.clear()
            curves.write_bezier(curve, fields, settings.closed, straight)
            Imported.of(recipe).contents = _contents(curve)
            placement.keep(recipe)

        # An earlier curve could not be brought back, so it is replaced last of all.
        rollback.on_success(write) if curve.splines else write()

    def inputs(self, recipe: Recipe[ImportPath]) -> Iterator[Input]:
        if ground := recipe.values["ground"]:
            yield from ground_inputs(ground, recipe.owner)
            yield Sampled([Part(recipe.owner)])

    def sync(self, recipe: Recipe[ImportPath]) -> None:
        Placement.note_applied_transform(recipe)

    def edited_by_hand(self, recipe: Recipe[ImportPath]) -> bool:
        """A curve that was only moved as a whole is not: it can be drawn again where it is."""
        curve: Any = recipe.owner.data
        memory = Imported.of(recipe)
        if _contents(curve) == memory.contents:
            return False
        # The settings may have changed since the curve was drawn.
        shapes = product((False, True), KINDS, TANGENT_RULES)
        shape = next((each for each in shapes if digest(memory.source, *each) == memory.drawing), None)
        if shape is None or len(curve.splines) != 1 or curve.splines[0].use_cyclic_u != shape[0]:
            return True
        fields = _fields(recipe, Placement.of(recipe), _plain(recipe, *shape))
        wanted = np.column_stack([fields[name] for name in (*curves.BEZIER_FIELDS, "tilt", "radius")])
        found = curves.read_fields(curve.splines[0])
        if found.shape != wanted.shape:
            return True
        slack = np.append(np.full(9, 1e-5 * np.abs(wanted[:, :9]).max()), (1e-5, 1e-4 * wanted[0, -1]))
        return not (np.abs(found - wanted) <= slack).all()

    def is_displaced(self, recipe: Recipe[ImportPath]) -> bool:
        """Whether its points were moved as a whole, which a new import would not repeat."""
        return Imported.of(recipe).is_displaced or not np.allclose(Placement.of(recipe).matrix, np.eye(4))

    def written(self, recipe: Recipe[ImportPath]) -> tuple[ID | None, tuple[str, ...]]:
        return recipe.owner.data, ("drawing", "contents", draping.DRAPED)

    def freeze(self, recipe: Recipe[ImportPath], frames: range) -> None:
        placement = Placement.of(recipe)
        if placement.radius != 1:  # Nothing will know any more that the radii hold an applied scale.
            curve = objects.own_data(recipe.owner)
            rollback.on_success(lambda: _divide_radii(curve, placement.radius))
        owner, matrix = recipe.owner, current_matrices([recipe.owner])[0]
        if (splines := curve_of(owner).splines) and len(curves.points_of(splines[0])) > 1:
            frozen.keep(owner, with_track_data(recipe, curves.read_spline(splines[0], matrix), matrix))

    def figures(self, recipe: Recipe[ImportPath]) -> dict[str, Any]:
        owner: Any = recipe.owner
        spline = curves.read_spline(
            curves.pick_spline(owner.data, 0, owner.name), np.array(owner.matrix_world)
        )
        return {**figures_of(Path(spline)), "origin": Imported.of(recipe).origin}


IMPORT = ImportTool()


def _plain(recipe: Recipe[ImportPath], closed: bool, kind: str, tangents: str) -> Spline:
    """Through the file's points, in the file's space."""
    control, marks = segments_through(track_data.columns_of(recipe)["points"], kind, tangents, closed)
    return Spline(control, closed, marks)


def _is_draped(recipe: Recipe[ImportPath]) -> bool:
    return recipe.array(draping.DRAPED) is not None


def _draped(recipe: Recipe[ImportPath], plain: Spline, placement: Placement) -> Spline:
    matrix = current_matrices([recipe.owner])[0] @ placement.matrix
    drape = draping.drape_of(recipe.settings, recipe.owner)
    laid = drape(replace(plain, control=transform(matrix, plain.control)))
    if not np.linalg.det(matrix):
        raise SplineToolsError(
            f'"{recipe.owner.name}" is scaled flat, so it cannot lie on a ground. Unscale it.'
        )
    return replace(laid, control=transform(np.linalg.inv(matrix), laid.control))


def _fields(recipe: Recipe[ImportPath], placement: Placement, plain: Spline) -> dict[str, Floats]:
    """Those of the curve. On a ground it has more points than the file, and those have no row."""
    kept, spline = track_data.columns_of(recipe), draping.kept(recipe, plain) or plain
    fields = curves.bezier_fields(transform(placement.matrix, spline.control), spline.closed)
    points, (marks, firsts) = np.arange(len(fields["co"])), np.unique(spline.marks, return_index=True)
    rows = np.full(len(points) + 1, -1)
    rows[marks.astype(int)] = firsts
    rolls = filled_in(kept["rolls"], kept["points"])[firsts] if "rolls" in kept else np.zeros(len(marks))
    fields |= {"tilt": np.interp(points, marks, rolls), "radius": np.full(len(points), placement.radius)}
    return fields | row_tags(rows[:-1])


def _divide_radii(curve: Any, divisor: float) -> None:
    for spline in curve.splines:
        curves.points_of(spline).foreach_set(
            "radius", (curves.read_field(spline, "radius") / divisor).tolist()
        )
    curve.update_tag()


def _contents(curve: Any) -> str:
    return digest([(curves.options_of(each), curves.read_fields(each)) for each in curve.splines])


@command(ImportPath)
def import_path(settings: ImportPath) -> Object:
    """Make a path from a CSV, GPX, KML or GeoJSON file."""
    owner = new_curve(settings.name or settings.location().stem or "Path")
    if settings.empties:
        return make_path(owner, _as_waypoints(owner, settings))
    if not settings.file.startswith("//"):
        settings = settings.changed(file=str(settings.location().absolute()))
    Recipe.add(owner, IMPORT, settings).build()
    return owner


def _as_waypoints(owner: Object, settings: ImportPath) -> BuildPath:
    track = settings.load()
    if len(track.points) > MAX_WAYPOINTS:
        raise SplineToolsError(
            f"{len(track.points):,} empties are past the limit of {MAX_WAYPOINTS:,}. "
            "Raise simplify, or import without empties."
        )
    left, right = (None, None) if track.widths is None else track.widths.T
    rolls = None if track.rolls is None else filled_in(track.rolls, track.points)
    given = {
        "widths_left": left,
        "widths_right": right,
        "rolls": rolls,
        "times": track.times,
        "stops": track.stops,
    }
    columns: dict[str, Any] = {
        name: [None if np.isnan(value) else value for value in values.tolist()]
        for name, values in given.items()
        if values is not None
    }
    waypoints = empties.make_places(owner, track.points.tolist(), owner)
    if track.ups is not None:
        _turn_up(waypoints, track.points, track.ups)
    up = settings.up_mode(track.is_geographic, has_ups=track.ups is not None)
    columns |= {name: getattr(settings, name) for name in ("ground", "clearance", "max_grade")}
    return BuildPath(waypoints, settings.kind, settings.tangents, settings.closed, up, **columns)


def _turn_up(waypoints: list[Object], points: Floats, ups: Floats) -> None:
    """Z is up, and -Y leads, as it does for a follower."""
    ups = np.column_stack([filled_in(np.where(ups.any(axis=1), part, np.nan), points) for part in ups.T])
    backs = unit(across(-np.gradient(points, axis=0), unit(ups)), Y)
    rotations = np.stack([unit(cross(backs, ups)), backs, unit(ups)], axis=-1)
    for waypoint, rotation in zip(waypoints, rotations.tolist(), strict=True):
        waypoint.rotation_euler = Matrix(rotation).to_euler()
    context.view_layer().update()
