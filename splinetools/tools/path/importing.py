"""`import_path`: a curve from a track file, with the file's widths, times and ups kept beside it."""

from itertools import product
from typing import Any

import numpy as np
from bpy.types import ID, Object
from mathutils import Matrix

from ...blender import context, objects, rollback
from ...core.arrays import Floats, Y, across, cross, transform, unit
from ...core.digest import digest
from ...core.errors import SplineToolsError, collected_warnings, warn
from ...core.path import Path
from ...core.spline import KINDS, Spline, segments_through
from ...core.tangents import TANGENT_RULES
from ...core.tracks.track import filled_in
from ...engine.commands import command
from ...engine.recipe import Recipe
from ...engine.tool import Tool
from . import curves, empties, track_data
from .building import make_path, new_curve
from .findings import figures_of, warn_if_backwards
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

    def build(self, recipe: Recipe[ImportPath]) -> None:
        settings, memory = recipe.settings, Imported.of(recipe)
        source = settings.source()
        drawing = digest(source, settings.closed, settings.kind, settings.tangents)
        is_asked_for = recipe.item.fingerprint == recipe.fingerprint() or recipe.problem
        placement = Placement.of(recipe)
        if source != memory.source or (is_asked_for and settings.location().is_file()):
            self._read(recipe, settings, memory)
        elif drawing == memory.drawing and not is_asked_for:
            drawing = ""  # Only `up` has changed, which the curve does not hold.
        for note in memory.notes or ():
            warn(note)
        if drawing:
            self._draw(recipe, settings, placement)
            memory.source, memory.drawing = source, drawing

    def _read(self, recipe: Recipe[ImportPath], settings: ImportPath, memory: Imported) -> None:
        with collected_warnings() as notes:
            track = settings.load()
        for name in track_data.COLUMNS:
            recipe.keep_array(name, getattr(track, name))
        memory.notes, memory.geographic = notes, bool(track.is_geographic)
        memory.origin = np.ravel(track.origin).tolist()

    def _draw(self, recipe: Recipe[ImportPath], settings: ImportPath, placement: Placement) -> None:
        spline, fields = _drawing(recipe, placement, settings.closed, settings.kind, settings.tangents)
        warn_if_backwards(spline, settings.kind, settings.tangents)
        curve = objects.own_data(recipe.owner)

        def write() -> None:
            curve.resolution_u = max(1, min(12, _MAX_DRAWN // len(spline.control)))
            curve.splines.clear()
            curves.write_bezier(curve, fields, settings.closed, straight=settings.kind == "LINEAR")
            Imported.of(recipe).contents = _contents(curve)
            placement.keep(recipe)

        # An earlier curve could not be brought back, so it is replaced last of all.
        rollback.on_success(write) if curve.splines else write()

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
        fields = _drawing(recipe, Placement.of(recipe), *shape)[1]
        wanted = np.column_stack([fields[name] for name in (*curves.BEZIER_FIELDS, "tilt", "radius")])
        found = curves.read_fields(curve.splines[0])
        if found.shape != wanted.shape:
            return True
        slack = np.append(np.full(9, 1e-5 * np.abs(wanted[:, :9]).max()), (1e-5, 1e-4 * wanted[0, -1]))
        return not (np.abs(found - wanted) <= slack).all()

    def is_displaced(self, recipe: Recipe[ImportPath]) -> bool:
        """Whether its points were moved as a whole, which a new import would not repeat."""
        placement = Placement.of(recipe)
        return not np.allclose(placement.matrix, np.eye(4))

    def written(self, recipe: Recipe[ImportPath]) -> tuple[ID | None, tuple[str, ...]]:
        return recipe.owner.data, ("drawing", "contents")

    def freeze(self, recipe: Recipe[ImportPath], frames: range) -> None:
        placement = Placement.of(recipe)
        if placement.radius != 1:  # Nothing will know any more that the radii hold an applied scale.
            curve = objects.own_data(recipe.owner)
            rollback.on_success(lambda: _divide_radii(curve, placement.radius))
        if lost := [name for name in ("widths", "times", "ups") if recipe.array(name) is not None]:
            warn(
                f'"{recipe.owner.name}" is now a plain curve, without the {" and ".join(lost)} of its file. '
                "To keep them in what is made from the path, freeze that first."
            )

    def figures(self, recipe: Recipe[ImportPath]) -> dict[str, Any]:
        owner: Any = recipe.owner
        spline = curves.read_spline(
            curves.pick_spline(owner.data, 0, owner.name), np.array(owner.matrix_world)
        )
        return {**figures_of(Path(spline)), "origin": Imported.of(recipe).origin}


IMPORT = ImportTool()


def _drawing(
    recipe: Recipe[ImportPath], placement: Placement, closed: bool, kind: str, tangents: str
) -> tuple[Spline, dict[str, Floats]]:
    """The file's points as a spline, and as the fields of the curve."""
    kept = track_data.columns_of(recipe)
    control, marks = segments_through(kept["points"], kind, tangents, closed)
    fields = curves.bezier_fields(transform(placement.matrix, control), closed)
    rows = np.unique(marks, return_index=True)[1][: len(fields["co"])]
    fields["tilt"] = (
        filled_in(kept["rolls"], kept["points"])[rows] if "rolls" in kept else np.zeros(len(rows))
    )
    fields["radius"] = np.full(len(rows), placement.radius)
    return Spline(control, closed, marks), fields | row_tags(rows)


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
    return BuildPath(waypoints, settings.kind, settings.tangents, settings.closed, up, **columns)


def _turn_up(waypoints: list[Object], points: Floats, ups: Floats) -> None:
    """Z is up, and -Y leads, as it does for a follower."""
    ups = np.column_stack([filled_in(np.where(ups.any(axis=1), part, np.nan), points) for part in ups.T])
    backs = unit(across(-np.gradient(points, axis=0), unit(ups)), Y)
    rotations = np.stack([unit(cross(backs, ups)), backs, unit(ups)], axis=-1)
    for waypoint, rotation in zip(waypoints, rotations.tolist(), strict=True):
        waypoint.rotation_euler = Matrix(rotation).to_euler()
    context.view_layer().update()
