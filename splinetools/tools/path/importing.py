"""`import_path`: a curve from a CSV or GPX file, with the file's widths and times kept beside it."""

import dataclasses
import pathlib
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Object
from mathutils.kdtree import KDTree

from ...blender import context, objects, rollback
from ...core.arrays import Floats, cross, norm, transform
from ...core.digest import digest
from ...core.errors import SplineToolsError, collected_warnings, warn
from ...core.path import Path
from ...core.spline import KINDS, Spline, segments_through
from ...core.tracks import Track, load_track
from ...core.tracks.track import filled_in
from ...core.up import UP_MODES
from ...engine.commands import command
from ...engine.recipe import Recipe
from ...engine.settings import REQUIRED, Settings, Unit, choice, file, flag, number, object_name, whole
from ...engine.tool import Tool
from . import curves
from .building import make_path, new_curve
from .findings import figures_of, warn_if_backwards
from .settings import MAX_WAYPOINTS, BuildPath, closed_setting, tangents_setting

_COLUMNS = {"points": (-1, 3), "widths": (-1, 2), "rolls": (-1,), "times": (-1,), "stops": (-1,)}
_MAX_DRAWN = 500_000
"""Steps of the curve that Blender draws. The tools do not use them."""


class ImportPath(Settings):
    file: str = file(REQUIRED, "A CSV or GPX file")
    closed: bool = closed_setting()
    track: int | None = whole(
        None, "Which of a GPX file's tracks, from 0. If not set, the longest", min=0, unset=-1, group="Points"
    )
    name: str | None = object_name("path")
    kind: str = choice(
        "CUBIC", "The shape between the points", {key: KINDS[key] for key in ("CUBIC", "LINEAR")}
    )
    tangents: str = tangents_setting("CENTRIPETAL")
    up: str = choice(
        "AUTO",
        "Which way is up along the path",
        {
            "AUTO": "Automatic: Upright for latitudes and longitudes, else level",
            **{key: UP_MODES[key] for key in ("LEVEL", "MIN_TWIST", "UPRIGHT")},
        },
    )
    simplify: float = number(
        0.0,
        "Drop the points that stray no more than this from the rest",
        unit=Unit.LENGTH,
        min=0,
        group="Points",
    )
    empties: bool = flag(
        False, "Make an empty for each point, to edit the path by", stored=False, group="Points"
    )

    def location(self) -> pathlib.Path:
        return pathlib.Path(
            bpy.path.abspath(self.file) if self.file.startswith("//") else self.file
        ).expanduser()

    def load(self) -> Track:
        return load_track(self.location(), self.track, self.closed, context.metres_per_unit(), self.simplify)

    def up_mode(self, is_geographic: bool) -> str:
        return self.up if self.up != "AUTO" else "UPRIGHT" if is_geographic else "LEVEL"


class ImportTool(Tool[ImportPath]):
    """The curve is the user's to edit. The file is read again only when a setting calls for it."""

    name = "import_path"
    label = "Imported Path"
    settings = ImportPath
    order = 10
    makes_object = True

    def build(self, recipe: Recipe[ImportPath]) -> None:
        settings = recipe.settings
        source = digest(settings.file, settings.track, settings.simplify)
        drawing = digest(source, settings.closed, settings.kind, settings.tangents)
        is_asked_for = recipe.item.fingerprint == recipe.fingerprint() or recipe.problem
        if source != recipe.recall("source") or (is_asked_for and settings.location().is_file()):
            self._read(recipe, settings)
        elif drawing == recipe.recall("drawing") and not is_asked_for:
            drawing = ""  # Only `up` has changed, which the curve does not hold.
        for note in recipe.recall("notes", []):
            warn(note)
        if drawing:
            self._draw(recipe, settings)
            recipe.remember(source=source, drawing=drawing)

    def _read(self, recipe: Recipe[ImportPath], settings: ImportPath) -> None:
        with collected_warnings() as notes:
            track = settings.load()
        for name in _COLUMNS:
            recipe.keep_array(name, getattr(track, name))
        recipe.remember(
            notes=notes, geographic=bool(track.is_geographic), origin=np.ravel(track.origin).tolist()
        )

    def _draw(self, recipe: Recipe[ImportPath], settings: ImportPath) -> None:
        kept = _kept(recipe)
        control, marks = segments_through(kept["points"], settings.kind, settings.tangents, settings.closed)
        warn_if_backwards(Spline(control, settings.closed, marks), settings.kind, settings.tangents)
        fields = curves.bezier_fields(control, settings.closed)
        if "rolls" in kept:
            fields["tilt"] = filled_in(kept["rolls"], kept["points"])[np.unique(marks, return_index=True)[1]][
                : len(fields["co"])
            ]
        curve = objects.own_data(recipe.owner)

        def write() -> None:
            curve.resolution_u = max(1, min(12, _MAX_DRAWN // len(control)))
            curve.splines.clear()
            curves.write_bezier(curve, fields, settings.closed, straight=settings.kind == "LINEAR")
            recipe.remember(contents=_contents(curve))

        # An earlier curve could not be brought back, so it is replaced last of all.
        rollback.on_success(write) if curve.splines else write()

    def edited_by_hand(self, recipe: Recipe[ImportPath]) -> bool:
        return bool(_contents(recipe.owner.data) != recipe.recall("contents"))

    def written(self, recipe: Recipe[ImportPath]) -> tuple[ID | None, tuple[str, ...]]:
        return recipe.owner.data, ("drawing", "contents")

    def freeze(self, recipe: Recipe[ImportPath], frames: range) -> None:
        if lost := [name for name in ("widths", "times") if recipe.array(name) is not None]:
            warn(
                f'"{recipe.owner.name}" is now a plain curve, without the {" and ".join(lost)} of its file. '
                "To keep them in what is made from the path, freeze that first."
            )

    def figures(self, recipe: Recipe[ImportPath]) -> dict[str, Any]:
        owner: Any = recipe.owner
        spline = curves.read_spline(
            curves.pick_spline(owner.data, 0, owner.name), np.array(owner.matrix_world)
        )
        return {**figures_of(Path(spline)), "origin": recipe.recall("origin")}


IMPORT = ImportTool()


def with_track_data(recipe: Recipe[ImportPath], spline: Spline, matrix: Floats) -> Spline:
    """The curve as it now is, with what the file said about its points."""
    columns: dict[str, Any] = _kept(recipe)
    before = transform(matrix, columns.pop("points"))
    now = np.vstack([spline.control[:, 0], spline.control[-1, 3]])[: len(spline.marks)]
    columns.pop("rolls", None)  # They are the curve's tilts.
    if "widths" in columns:
        columns["widths"] *= np.sqrt(norm(cross(matrix[:3, 0], matrix[:3, 1])))
        columns["widths"] = columns["widths"][:, :: -1 if curves.is_mirror(matrix) else 1]
    if columns and (len(now) != len(before) or norm(now - before[::-1]).sum() < norm(now - before).sum()):
        columns = _carried_over(columns, before, now)
    settings = recipe.settings
    up = settings.up_mode(recipe.recall("geographic", False))
    return dataclasses.replace(spline, up=up, smooth=settings.kind != "LINEAR", **columns)


def _carried_over(columns: dict[str, Floats], before: Floats, now: Floats) -> dict[str, Floats]:
    """For a curve that gained or lost points, or was reversed: each row goes to the point nearest to it."""
    tree = KDTree(len(before))
    for index, point in enumerate(before.tolist()):
        tree.insert(point, index)
    tree.balance()
    rows = np.array([tree.find(point)[1] for point in now.tolist()])
    by_gap = np.argsort(norm(now - before[rows]), kind="stable")
    is_new = np.ones(len(now), bool)
    is_new[by_gap[np.unique(rows[by_gap], return_index=True)[1]]] = False
    carried = {name: values[rows] for name, values in columns.items()}
    for name, values in carried.items():
        values[is_new] = 0 if name == "stops" else np.nan
    if np.sign(np.diff(rows)).sum() < 0:
        if "widths" in carried:
            carried["widths"] = carried["widths"][:, ::-1]
        if "times" in carried:
            carried["times"] = -(carried["times"] + carried.get("stops", 0))
    return carried


def _kept(recipe: Recipe[ImportPath]) -> dict[str, Floats]:
    arrays = {name: recipe.array(name) for name in _COLUMNS}
    return {name: values.reshape(_COLUMNS[name]) for name, values in arrays.items() if values is not None}


def _contents(curve: Any) -> str:
    return digest([(curves.options_of(each), curves.read_fields(each)) for each in curve.splines])


@command(ImportPath)
def import_path(settings: ImportPath) -> Object:
    """Make a path from a CSV or GPX file."""
    owner = new_curve(settings.name or settings.location().stem or "Path")
    if settings.empties:
        return make_path(owner, _as_waypoints(settings))
    if not settings.file.startswith("//"):
        settings = settings.changed(file=str(settings.location().absolute()))
    Recipe.add(owner, IMPORT, settings).build()
    return owner


def _as_waypoints(settings: ImportPath) -> BuildPath:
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
    up = settings.up_mode(track.is_geographic)
    return BuildPath(track.points.tolist(), settings.kind, settings.tangents, settings.closed, up, **columns)
