"""All that a vehicle needs to know of its course, which may be another on each moment."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints, divide, norm
from ..follow.stance import basis_of
from .chassis import Placed, Tyres
from .tracking import Course, swings


@dataclass(frozen=True)
class Unit:
    """The first is measured from the ground between its axles, and a trailer from its hitch."""

    tyres: Tyres
    hitch: Floats
    """Where the next one hangs."""

    @property
    def has_wheels(self) -> bool:
        return bool(self.tyres.radii.any())


def _links_of(units: Sequence[Unit]) -> list[tuple[float, complex]]:
    """See `swings`."""
    size = float(norm(units[0].tyres.hubs).max())
    return [(max(-each.tyres.pivot, 0.02 * size), complex(each.hitch[1], -each.hitch[0])) for each in units]


class Survey(NamedTuple):
    """One row a moment."""

    angles: Floats
    """Of each unit, to the left of the course."""
    curvature: Floats
    """Of the first one's way, to the left."""
    points: Floats
    """On the course: at the front of each unit, and then at each wheel, unless it drives on a ground."""
    forwards: Floats
    ups: Floats
    left_at: Floats
    """Where the course has taken the place that the vehicle had a moment ago. Empty on a ground."""
    left_as: Floats
    """The basis there."""

    def rows(self, chosen: Ints) -> "Survey":
        return Survey(*(each[chosen] for each in self))

    def steps(self, points: Floats) -> Floats:
        """From each moment to the next, how far these (moments, n, 3) points go over the course."""
        if not self.left_at.size:
            return np.diff(points, axis=0)
        own = (points - self.points[:, :1]) @ basis_of(self.forwards[:, 0], self.ups[:, 0])
        return np.asarray(points[1:] - Placed(self.left_at[1:], self.left_as[1:]).points(own[:-1]))


def surveyed(
    units: Sequence[Unit], runs: Iterable[tuple[Course, slice, Floats]], count: int, on_ground: bool
) -> Survey:
    """A run is a course, its moments, and how far the vehicle is from its start on each."""
    links, outwards, whole = _links_of(units), np.empty(count), None
    fronts = np.cumsum([0.0, *(hitch.real for _, hitch in links[:-1])])
    wheels = [front + each.tyres.hubs[:, 1] for front, each in zip(fronts, units, strict=True)]
    for course, rows, own in runs:
        outwards[rows] = own
        ahead = (fronts if on_ground else np.concatenate([fronts, *wheels]))[:, None]
        if not on_ground:  # In a bend, a lane is longer or shorter than the path.
            points = course.at(own + ahead)[0]
            ahead = ahead * divide(np.abs(ahead), norm(points - points[0]), 1.0).clip(0.5, 2)
        points, forwards, ups = (each.swapaxes(0, 1) for each in course.at(own + ahead))
        angles, lag = swings(course, own, forwards[:, 0], links)
        curvature = np.tan(((lag + np.pi) % (2 * np.pi) - np.pi).clip(-1.4, 1.4)) / links[0][0]
        if not on_ground:
            left_at, *directions = course.at(outwards[np.maximum(np.arange(rows.start, rows.stop) - 1, 0)])
            left_as = basis_of(*directions)
        else:
            left_at = left_as = np.empty((len(own), 0))
        part = Survey(angles.T, curvature, points, forwards, ups, left_at, left_as)
        whole = whole or Survey(*(np.empty((count, *each.shape[1:])) for each in part))
        for column, values in zip(whole, part, strict=True):
            column[rows] = values
    assert whole
    return whole
