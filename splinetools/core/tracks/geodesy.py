"""Latitude and longitude as metres east and north."""

import numpy as np

from ..arrays import Floats, divide
from .track import Track, filled_in, refuse_where

# The WGS 84 ellipsoid, which GPS uses.
_RADIUS = 6378137.0
_FLATTENING = 1 / 298.257223563
_ECCENTRICITY_SQUARED = _FLATTENING * (2 - _FLATTENING)


def geographic_track(
    latitudes: Floats, longitudes: Floats, metres_up: Floats, metres_per_unit: float
) -> Track:
    """X east, Y north and Z up from the first point. Angles are degrees; a missing height is NaN."""
    refuse_where(
        np.abs(latitudes) > 90,
        lambda row: f"latitude {latitudes[row]:g} is past 90 degrees. Are latitude and longitude swapped?",
    )
    refuse_where(
        np.abs(longitudes) > 360, lambda row: f"longitude {longitudes[row]:g} is out of range. Give degrees."
    )
    flat = _east_and_north(np.radians(latitudes), np.radians(longitudes))
    points = np.column_stack([flat, filled_in(metres_up, flat)]) / metres_per_unit
    return Track(points - points[0], is_geographic=True, origin=points[0])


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
