"""The stretch of a path that is built on, with the twist and taper laid over it."""

import copy
import math
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np

from ..arrays import Bools, Floats, Ints, across, cross, interval_of, lerp, norm, unit
from ..bezier import de_casteljau
from ..errors import SplineToolsError, warn
from ..path import Path

SAME_PLACE = 1e-9  # Of the path's length.
_CHUNK = 1 << 14  # Frames asked for at once, which bounds the memory that working them out takes.


@dataclass(frozen=True)
class Rings:
    """Where the cross-sections stand, in world space. Every array has one row a ring."""

    distance: Floats  # Along the path.
    t: Floats  # From 0 at the start to 1 at the end.
    position: Floats
    forward: Floats
    right: Floats
    up: Floats
    scale: Floats  # The curve's radius times the taper.
    width_left: Floats
    width_right: Floats

    def __len__(self) -> int:
        return len(self.distance)

    def __getitem__(self, rows: slice | Ints | Bools) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    def at(self, distances: Floats) -> Ints:
        """The rows of the rings that stand exactly there."""
        return np.flatnonzero(np.isin(self.distance, distances)) if len(distances) else np.zeros(0, int)

    def rolled(self, angles: Floats) -> Self:
        """Turned about the path. A positive angle lowers the right side."""
        if not angles.any():
            return self
        cos, sin = np.cos(angles)[:, None], np.sin(angles)[:, None]
        return replace(self, right=self.right * cos - self.up * sin, up=self.up * cos + self.right * sin)


class PathRange:
    """`start` and `end` are fractions of the path. On a closed one, they may run through the seam."""

    def __init__(
        self,
        path: Path,
        start: float = 0.0,
        end: float = 1.0,
        twist: float = 0.0,
        scales: tuple[float, float] = (1.0, 1.0),
        least_scale: float = -math.inf,
    ) -> None:
        if end < start and path.closed:
            end += 1
        if end - start < 1e-6:
            raise SplineToolsError(f"The start, {start:g}, must come before the end, {end:g}. Raise the end.")
        self.path = path
        self.start, self.end = start * path.length, end * path.length
        self.length = self.end - self.start
        self.closed = path.closed and end - start == 1
        self.corners = self._passed(path.corners)
        self._scales, self._least_scale = scales, least_scale
        self._bridges: Floats = np.zeros((0, 2))
        self._twist = math.tau * round(twist / math.tau) if self.closed else twist
        if abs(self._twist - twist) > 1e-4:
            warn(
                f"A closed path takes whole turns of twist, so {math.degrees(twist):g} degrees "
                f"became {math.degrees(self._twist):g}."
            )

    @cached_property
    def knots(self) -> Floats:
        return self._passed(self.path.knots[:-1])

    @cached_property
    def waypoints(self) -> Floats:
        return self._passed(self.path.waypoints)

    def bridged(self, stretches: Floats) -> Self:
        """With a short smooth curve in place of the path, from the start to the end of each."""

        def outside(marks: Floats) -> Floats:
            return marks.compress(np.searchsorted(stretches.ravel(), marks) % 2 == 0)

        span = copy.copy(self)
        span._bridges, span.corners = stretches, outside(self.corners)
        span.knots = np.union1d(outside(self.knots), stretches)
        return span

    def blend(self, t: Floats) -> Floats:
        """How far a change from start to end has come. Round a loop it goes there and back."""
        return 1 - np.abs(2 * t - 1) if self.closed else t

    def rings(self, distances: Floats, before: Bools | bool = False) -> Rings:
        """At a corner, `before` picks the side that arrives."""
        if not len(distances):
            return Rings(distances, distances, *np.empty((4, 0, 3)), *np.empty((3, 0)))
        arriving = np.broadcast_to(before, len(distances))
        if not self.closed:
            arriving = arriving | (distances >= self.end)
        on_path = self.on_path(distances, arriving)
        # Each column in one piece of memory, on which numpy is fastest.
        vectors, numbers = np.empty((4, 3, len(distances))).swapaxes(1, 2), np.empty((3, len(distances)))
        for first in range(0, len(distances), _CHUNK):
            rows = slice(first, first + _CHUNK)
            frames = self.path.frames(on_path[rows], before=arriving[rows])
            for index, values in enumerate((frames.position, frames.forward, frames.right, frames.up)):
                vectors[index, rows] = values
            numbers[:, rows] = frames.radius, frames.width_left, frames.width_right
        if len(self._bridges):
            self._cross_bridges(distances, vectors)
        t = (distances - self.start) / self.length
        at_start, at_end = self._scales
        numbers[0] *= at_start if at_start == at_end else np.interp(self.blend(t), (0, 1), self._scales)
        np.maximum(numbers[0], self._least_scale, out=numbers[0])
        rings = Rings(distances, t, *vectors, *numbers)
        return rings.rolled(self._twist * t) if self._twist else rings

    def _cross_bridges(self, distances: Floats, vectors: Floats) -> None:
        """Rewrites position, forward, right and up for the rings that are on one."""
        ends = self._bridges.ravel()
        following = np.searchsorted(ends, distances)
        rows = np.flatnonzero(following % 2)
        if not rows.size:
            return
        starts, stops = ends[following[rows] - 1], ends[following[rows]]
        first, last = (self.path.frames(self.on_path(each)) for each in (starts, stops))
        third, t = (
            norm(last.position - first.position)[:, None] / 3,
            (distances[rows] - starts) / (stops - starts),
        )
        inner = first.position + first.forward * third, last.position - last.forward * third
        control = np.stack([first.position, *inner, last.position], axis=1)
        forward = unit(de_casteljau(np.diff(control, axis=1), t))
        up = unit(across(lerp(first.up, last.up, t[:, None]), forward), first.up)
        vectors[:, rows] = de_casteljau(control, t), forward, cross(forward, up), up

    def on_path(self, distances: Floats, before: Bools | bool = False) -> Floats:
        """Distances that have run past a closed path's seam, brought back onto it."""
        length = self.path.length
        if not self.path.closed:
            return distances
        past = np.where(before, distances > length, distances >= length)
        wrapped = distances.copy()
        wrapped[past] = self.snapped(distances[past] - length, self.path.knots)
        return np.where(before & (wrapped == 0), length, wrapped)

    def snapped(self, distances: Floats, marks: Floats) -> Floats:
        """Rounding must not put a ring on the wrong side of the corner that it stands on."""
        if not len(marks):
            return distances
        nearest = marks[nearest_index(marks, distances)]
        return np.where(np.abs(nearest - distances) < SAME_PLACE * self.path.length, nearest, distances)

    def evenly(self, count: int) -> Floats:
        """Distances of `count` evenly spaced rings, and for a loop the first once more at the end."""
        distances = lerp(np.array(self.start), np.array(self.end), np.linspace(0, 1, count + self.closed))
        distances[-1] = self.end
        return self.snapped(distances, self.corners)

    def _passed(self, marks: Floats) -> Floats:
        """Those of the path's marks that the range runs through. A loop's seam counts at both ends."""
        if self.path.closed:
            marks = np.concatenate([marks, marks + self.path.length])
        margin = SAME_PLACE * self.path.length * (-1 if self.closed else 1)
        return marks[(marks > self.start + margin) & (marks < self.end - margin)]


def nearest_index(ascending: Floats, values: Floats) -> Ints:
    halfway = np.concatenate([[-np.inf], (ascending[1:] + ascending[:-1]) / 2, [np.inf]])
    return interval_of(halfway, values)
