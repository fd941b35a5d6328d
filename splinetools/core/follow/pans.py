"""Pans on the spot. Two marks in one place have no way between them, and so would get no time.

The follower is therefore timed on a longer path, on which each such pair is an average stretch apart.
"""

from typing import cast

import numpy as np

from ..arrays import Bools, Floats, running_sum
from ..interpolate import Hermite, monotone_slopes
from ..path import Path
from .route import Route
from .timetable import stops_of


def twins_on(path: Path) -> Bools:
    """For each stretch from one waypoint to the next, whether both are in one place."""
    return np.diff(stops_of(path)) <= 1e-6 * path.length


class Lengthened:
    """As much of a `Path` as an even timing, a timetable and a timing curve ask for."""

    def __init__(self, path: Path, is_pan: Bools, evenly: bool) -> None:
        """`evenly` gives every stretch the same length."""
        stops = stops_of(path)
        longer = running_sum(np.where(is_pan | evenly, path.length / (~is_pan).sum(), np.diff(stops)))
        self.spline, self.closed, self.length = path.spline, path.closed, float(longer[-1])
        self.waypoints = longer[: len(path.waypoints)]
        slopes = monotone_slopes(longer, stops)  # Zero at a pan, so that it eases to a stop there.
        slopes[[0, -1]] *= not (path.closed and is_pan[[0, -1]].any())
        self._real, self._real_length = Hermite(longer, stops, slopes), path.length

    def real(self, distances: Floats) -> Floats:
        laps = np.floor(distances / self.length) * self.closed
        return np.asarray(self._real(distances - laps * self.length) + laps * self._real_length)

    def distance_of(self, real: float) -> float:
        """A pan at the very start or end of the path lies within the way."""
        laps, within = divmod(real, self._real_length)
        if not 1e-9 < within / self._real_length < 1 - 1e-9:
            return round(real / self._real_length) * self.length
        fine = np.linspace(0, self.length, 200 * len(self.waypoints))
        return laps * self.length + float(np.interp(within, self._real(fine), fine))


def lengthened(route: Route, is_pan: Bools, evenly: bool) -> Route:
    path = Lengthened(route.path, is_pan, evenly)
    first, last = (path.distance_of(each) for each in (route.start, route.start + route.span))
    return Route(cast(Path, path), first, last - first, route.legs, route.ping_pong)


def real_travel(route: Route, longer: Route, travel: Floats) -> Floats:
    """On `route`, for this travel on its `lengthened` one."""
    distances = cast(Lengthened, longer.path).real(longer.distances(travel))
    # Short of the end, which would count as the start of the next lap.
    outwards = np.clip((distances - route.start) * np.sign(route.span), 0, route.leg * (1 - 1e-12))
    return route.join(longer.split(travel)[0], outwards)
