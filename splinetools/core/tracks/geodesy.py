"""Latitude and longitude as metres east and north."""

from dataclasses import replace

import numpy as np

from ..arrays import Bools, Floats, divide, unit
from .outliers import placeholders, wild_fixes, wild_heights, with_sound_times
from .track import Source, Track, filled_in, refuse_where

# The WGS 84 ellipsoid, which GPS uses.
_RADIUS = 6378137.0
_FLATTENING = 1 / 298.257223563
_ECCENTRICITY_SQUARED = _FLATTENING * (2 - _FLATTENING)


def geographic_track(fixes: Track, source: Source, metres_per_unit: float, is_recorded: bool) -> Track:
    """X east, Y north and Z up from the first sound fix.

    The points of `fixes` are longitude and latitude in degrees and height in metres, NaN where missing.
    """
    kept = _in_range(fixes.points[:, 1], fixes.points[:, 0])
    kept[kept] = ~placeholders(fixes.points[kept, :2], _on_globe(fixes.points[kept]))
    source.warn_of(~kept, "the point has no fix, and was dropped")
    source = source.only(kept)
    fixes = with_sound_times(fixes.only(kept), source)

    is_wild = wild_fixes(_on_globe(fixes.points), fixes.times, is_recorded)
    is_wild &= not is_wild.all()
    source.warn_of(is_wild, "the fix leaps far from the track, and was dropped")
    fixes, source = fixes.only(~is_wild), source.only(~is_wild)

    longitudes, latitudes, heights = fixes.points.T
    flat = _east_and_north(np.radians(latitudes), np.radians(longitudes))
    is_wild = wild_heights(flat, heights)
    source.warn_of(is_wild, "the height leaps far from the track, and was taken from its neighbours")
    points = np.column_stack([flat, filled_in(np.where(is_wild, np.nan, heights), flat)]) / metres_per_unit
    degrees = fixes.points[0, :2].tolist()
    return replace(fixes, points=points - points[0], is_geographic=True, origin=points[0], degrees=degrees)


def seen_from(track: Track, degrees: list[float], metres_per_unit: float) -> Track:
    """A geographic track, moved and turned as a whole so that this longitude and latitude are at zero."""
    east, north = track.degrees or degrees
    longitudes, latitudes = np.radians([degrees, [east, north], [east, north + 1e-4]]).T
    _, start, ahead = _east_and_north(latitudes, longitudes) / metres_per_unit
    sine, cosine = unit(ahead - start)
    flat = track.points[:, :2] @ [(cosine, -sine), (sine, cosine)] + start
    return replace(track, points=np.column_stack([flat, track.points[:, 2]]), degrees=degrees)


def _in_range(latitudes: Floats, longitudes: Floats) -> Bools:
    """A few values out of range, such as 91 or -999, stand for no fix. Many are a mistake in the file."""
    valid: Bools = (np.abs(latitudes) <= 90) & (np.abs(longitudes) <= 360)
    is_past = ~valid & ~np.isnan(latitudes + longitudes)
    distinct = len(np.unique(latitudes[is_past] + 1j * longitudes[is_past]))
    if valid.sum() < 2 or distinct > max(3, valid.sum() // 10):
        refuse_where(
            is_past & (np.maximum(np.abs(latitudes), np.abs(longitudes)) > 360),
            lambda row: (
                f"latitude {latitudes[row]:g}, longitude {longitudes[row]:g} is out of range. "
                "Give degrees, in WGS 84."
            ),
        )
        refuse_where(
            is_past,
            lambda row: (
                f"latitude {latitudes[row]:g} is past 90 degrees. Are latitude and longitude swapped?"
            ),
        )
    if valid.sum() < 2:
        refuse_where(~valid, lambda _: "a point needs both a latitude and a longitude. Mend it.")
    return valid


def _on_globe(fixes: Floats) -> Floats:
    """On a sphere, where distances need no first point that can be trusted."""
    longitudes, latitudes = np.radians(fixes[:, :2].T)
    across = np.cos(latitudes)
    points: Floats = _RADIUS * np.column_stack(
        [across * np.cos(longitudes), across * np.sin(longitudes), np.sin(latitudes)]
    )
    return points


def _east_and_north(latitudes: Floats, longitudes: Floats) -> Floats:
    """On the plane that touches the Earth at the first point, unrolled so that distances from it are true."""
    turn = longitudes - longitudes[0]
    sine, cosine = np.sin(latitudes), np.cos(latitudes)
    radius = _RADIUS / np.sqrt(1 - _ECCENTRICITY_SQUARED * sine**2)
    east, outward = radius * cosine * np.sin(turn), radius * cosine * np.cos(turn)
    polar = radius * (1 - _ECCENTRICITY_SQUARED) * sine
    outward, polar = outward - outward[0], polar - polar[0]
    north, up = cosine[0] * polar - sine[0] * outward, sine[0] * polar + cosine[0] * outward
    level = np.hypot(east, north)
    arc = _RADIUS * np.arctan2(level, _RADIUS + up)
    stretch = divide(arc, level, 1.0)
    return np.column_stack([east * stretch, north * stretch])
