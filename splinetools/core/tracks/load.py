"""From a file to a track that is fit for a path."""

import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, norm
from ..errors import SplineToolsError, warn
from ..textfile import read_text, require_file
from .delimited import read_delimited
from .formats import refuse_other_formats
from .geodesy import seen_from
from .geojson import read_geojson
from .gpx import read_gpx
from .header import ChosenColumns
from .kml import read_kml
from .markup import root_tag
from .simplify import simplified
from .stands import with_steady_stands
from .track import Track

MAX_BYTES = 500 * 10**6
_FAR = 10_000.0
"""From here on, Blender's single precision is coarser than a thousandth of a unit."""
_HEIGHT_DRIFT_METRES = 5.0
_XML = re.compile(r"\s*<")
# Also behind a comment or a code fence, so that the error is one about JSON.
_JSON = re.compile(r'\s*+(?:(?://|```)[^\n]*+\s*+)?(?:\{\s*["}]|\[\s*[\[\]{])')


class Datum(NamedTuple):
    """What a reading of a file put at zero, as its `Track` tells."""

    origin: Floats
    degrees: list[float] | None


def load_track(
    file: Path,
    track: int | None = None,
    closed: bool = False,
    metres_per_unit: float = 1.0,
    simplify: float = 0.0,
    up_axis: str = "AUTO",
    columns: ChosenColumns | None = None,
    datum: Datum | None = None,
) -> Track:
    """What the file holds decides how it is read, not its extension.

    `track` counts from 0; None takes the longest. `up_axis` and `columns` are for tables. With the `datum`
    of an earlier reading, the points that have not changed in the file stay where they were.
    """
    require_file(file)
    refuse_other_formats(file)
    text, name = read_text(file, MAX_BYTES), file.name
    if not text or text.isspace():
        raise SplineToolsError(f"{name} is empty, so it has no points. Export it again.")
    if _XML.match(text) or _JSON.match(text):
        if columns:
            raise SplineToolsError(f"{name} is not a table, so it has no columns. Leave columns unset.")
        read = read_geojson if _JSON.match(text) else read_kml if root_tag(text) == "kml" else read_gpx
        found = read(text, name, track, metres_per_unit)
    elif track:
        raise SplineToolsError(f"{name} has no track {track}: a table holds one. Leave the track unset.")
    else:
        found = read_delimited(text, name, metres_per_unit, up_axis, columns or {})
    found = _near_zero(found, name, datum, metres_per_unit)
    found = _without_repeats(with_steady_stands(found, metres_per_unit), name, metres_per_unit)
    ends = found.points[[0, -1]].astype(np.float32)
    if closed and len(found.points) > 2 and norm(ends[1] - ends[0]) <= 1e-7 * np.abs(found.points).max():
        found = found.only(np.arange(len(found.points)) < len(found.points) - 1)
    if len(found.points) < 2:
        raise SplineToolsError(f"{name} has only one distinct point, and a path needs two. Add more.")
    found = _with_growing_times(found)
    return simplified(found, simplify, closed) if simplify > 0 else found


def _near_zero(track: Track, name: str, datum: Datum | None, metres_per_unit: float) -> Track:
    placed = track if track.is_geographic else _recentred(track)
    if datum and bool(datum.degrees) == track.is_geographic:
        # A recording that has gained or lost its heights has none to go by.
        has_heights = datum.origin[2] and (track.origin[2] or track.points[:, 2].any())
        kept = _with_origin(track, datum.origin) if has_heights or not datum.degrees else track
        if datum.degrees and datum.degrees != track.degrees:
            kept = seen_from(kept, datum.degrees, metres_per_unit)
        if norm(kept.points).min() <= _FAR:
            placed = replace(kept, is_displaced=not np.allclose(kept.points[0], placed.points[0]))
    if placed.origin.any() and not track.is_geographic:
        x, y, z = placed.origin + 0.0
        warn(
            f"{name} lies far from the origin, where Blender is imprecise, so it was recentred: "
            f"({x:.0f}, {y:.0f}, {z:.0f}) was subtracted."
        )
    return placed


def _recentred(track: Track) -> Track:
    points = track.points
    if norm(points).min() <= _FAR:
        return track
    origin = ((points.min(axis=0) + points.max(axis=0)) / 2).round()
    if abs(origin[2]) <= _FAR:
        origin[2] = 0.0
    return _with_origin(track, origin)


def _with_origin(track: Track, origin: Floats) -> Track:
    return replace(track, points=track.points + (track.origin - origin), origin=origin)


def _without_repeats(track: Track, name: str, metres_per_unit: float) -> Track:
    """Keeps the first of each run of equal points, and the time that the run lasts as a stop."""
    is_new = _moves(track, metres_per_unit)
    if is_new.all():
        return track
    count = int((~is_new).sum())
    warn(f"{name}: dropped {count:,} repeated point{'s' * (count > 1)}.")
    kept, starts = track.only(is_new), np.flatnonzero(is_new)
    if track.times is None:
        return kept
    arrivals, departures = np.fmin.reduceat(track.times, starts), np.fmax.reduceat(track.times, starts)
    stops = np.nan_to_num(departures - arrivals)
    return replace(kept, times=arrivals, stops=stops if stops.any() else None)


def _moves(track: Track, metres_per_unit: float) -> Bools:
    """Which points differ from the one before, as Blender will store them."""
    differs = np.diff(track.points.astype(np.float32), axis=0, prepend=np.float32(np.inf)) != 0
    moves: Bools = differs.any(axis=1)
    if track.is_geographic:
        # A receiver that stands still reports a height that drifts.
        travels = differs[:, :2].any(axis=1)
        starts, heights = np.flatnonzero(travels), track.points[:, 2] * metres_per_unit
        climbs = np.maximum.reduceat(heights, starts) - np.minimum.reduceat(heights, starts)
        moves &= travels | (climbs > _HEIGHT_DRIFT_METRES)[np.cumsum(travels) - 1]
    return moves


def _with_growing_times(track: Track) -> Track:
    """A coarse clock gives several points one time: the first keeps it."""
    if track.times is None:
        return track
    departures = np.fmax.accumulate(track.times + (0.0 if track.stops is None else track.stops))
    times = np.where(track.times <= np.append(np.nan, departures[:-1]), np.nan, track.times)
    known = times[~np.isnan(times)]
    if len(known) < 2:
        return replace(track, times=None, stops=None)
    return replace(track, times=times - known[0])
