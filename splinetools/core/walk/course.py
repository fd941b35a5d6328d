"""The path as a walker takes it: its heading, the ground under it, and where it has to slow down.

`effort` is the distance that the legs would cover on straight, level ground in the same time. It runs ahead
of the distance at a corner, where the walker steps round, and on stairs, where its steps are short.
"""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Z, divide, dot, norm, running_sum, smoothstep, unit
from ..errors import SplineToolsError, warn
from ..follow.route import frames_beyond
from ..ground.surface import Footing, Ground
from ..path import Path
from ..rotations import about
from .gait import Gait
from .rig import composed
from .signals import smoothed

MAX_LEG_LENGTHS = 100_000
MAX_STRIDES = 100_000
_SAMPLES = 24
"""To a leg's length."""
_EASY_GRADE = 0.3


class Land(NamedTuple):
    ground: Ground
    clearance: float | None = None
    """Of a path that lies on this ground. Where it leaves the ground, as on a bridge, the walker does too."""


class Course:
    """From distance 0 to `length`, which may be several laps. It turns out of `first_heading`, if given."""

    def __init__(
        self, path: Path, length: float, gait: Gait, land: Land | None, first_heading: float | None = None
    ) -> None:
        if length > MAX_LEG_LENGTHS * gait.length:
            raise SplineToolsError(
                f"The walk is {length:.4g} long, for legs of {gait.length:.4g}, which is past the limit of "
                f"{MAX_LEG_LENGTHS:,} times their length. Shorten the path, or scale the character up."
            )
        if length > MAX_STRIDES * gait.stride:
            raise SplineToolsError(
                f"The walk would take {length / gait.stride:,.0f} strides, which is past the limit of "
                f"{MAX_STRIDES:,}. Shorten the path, or lengthen the stride."
            )
        self.path, self._gait = path, gait
        leg, (hind, fore) = gait.length, gait.hips
        self._radius = 0.8 * float(np.clip(gait.stride / 2, leg, 3 * leg)) + 0.5 * (fore - hind)
        """Of the tightest turn that it takes at full speed."""
        self._step = path.length / math.ceil(path.length * _SAMPLES / leg)
        self._step = max(self._step, leg / _SAMPLES / 2)
        margin = math.ceil((4 * self._radius + 2 * leg) / self._step)
        self._along = np.arange(-margin, math.ceil(length / self._step) + margin + 1) * self._step
        self._points = frames_beyond(path, self._along).position.copy()
        self._floors = land and land.ground.around(self._points, 2 * leg + fore - hind)
        self._points[:, 2] += self._ground_over_path(land.clearance if land else None)
        self._heights = smoothed(self._points[:, 2], 0.7 * leg / self._step)
        self._tangents = np.gradient(self._points, self._step, axis=0)
        self._shortening, self._treads = self._short_steps()
        self._efforts, self._distances, self._headings = self._turns()
        if first_heading is not None:
            off = (first_heading - np.interp(0, self._efforts, self._headings) + np.pi) % (2 * np.pi) - np.pi
            room = min(leg + self._radius * abs(off), float(self.effort(np.array(length))))
            self._headings = self._headings + off * (1 - smoothstep(self._efforts / room))

    def _ground_over_path(self, clearance: float | None) -> Floats | float:
        """Over a gap in the ground, the path carries the walker."""
        if self._floors is None:
            return 0.0
        rises = self._floors.along(self._points, 0.6 * self._gait.length).height - self._points[:, 2]
        known = np.isfinite(rises)
        if not known.any():
            warn("No part of the path is over the ground, so it walks on the path. Move one to the other.")
            return 0.0
        if clearance is not None:
            off = rises + clearance
            rises = rises - off * smoothstep(np.abs(off) / (0.4 * self._gait.length) - 1)
        return np.asarray(np.interp(self._along, self._along[known], rises[known]))

    def _short_steps(self) -> tuple[Floats, Floats]:
        """A step's length as a share of the usual one, and on stairs the length itself."""
        leg, step = self._gait.length, self._gait.stride / 2
        grades = np.abs(self.grades(self._along))
        shares, stairs = _EASY_GRADE / np.clip(grades, _EASY_GRADE, 1), np.zeros(len(grades))
        rises = np.diff(self._points[:, 2])
        risers = np.flatnonzero(np.abs(rises) > 1.5 * self._step) if self._floors else np.empty(0, int)
        for first, end in zip(risers[:-1].tolist(), risers[1:].tolist(), strict=True):
            tread = (end - first) * self._step
            if 0.1 * leg < tread < 1.3 * step and rises[first] * rises[end] > 0:
                treads = round(0.2 * math.sqrt(leg * step) / abs(rises[first]))
                flight = slice(max(2 * first - end, 0), 2 * end - first)  # It gets in step a tread early.
                stairs[flight] = tread * np.clip(treads, 1, 1.3 * step // tread)
                shares[flight] = stairs[flight] / step
        return 1 / smoothed(1 / shares, 0.5 * leg / self._step), stairs

    def _turns(self) -> tuple[Floats, Floats, Floats]:
        """Even efforts, with the distance and the heading at each."""
        chords = np.diff(self._points[:, :2], axis=0)
        moves = np.flatnonzero(norm(chords) > 0.05 * self._step)
        if not moves.size:
            raise SplineToolsError(
                "The path goes straight up or down, which cannot be walked. Lay it flatter."
            )
        middles = self._along[moves] + self._step / 2
        headings = np.interp(self._along, middles, np.unwrap(np.arctan2(-chords[moves, 0], chords[moves, 1])))
        headings = smoothed(headings, 1)
        turning = self._radius * np.abs(np.diff(headings))
        efforts = running_sum(np.maximum(self._step / self._shortening[1:], turning))
        even = np.arange(0, efforts[-1], self._step)
        distances, reach = np.interp(even, efforts, self._along), 1.1 * self._radius / self._step
        # A little of a wider window keeps it from ever quite stopping, so that a distance has one effort.
        distances = 0.95 * smoothed(distances, reach) + 0.05 * smoothed(distances, 2 * reach)
        headings = smoothed(np.interp(even, efforts, headings), reach)
        return even - np.interp(0, distances, even), distances, headings

    def effort(self, distances: Floats) -> Floats:
        return np.asarray(np.interp(distances, self._distances, self._efforts))

    def distance(self, efforts: Floats) -> Floats:
        return np.asarray(np.interp(efforts, self._efforts, self._distances))

    def freedom(self, distances: Floats) -> Floats:
        """The distance that a unit of effort covers there."""
        return np.asarray(np.interp(distances, self._distances, np.gradient(self._distances, self._step)))

    def grades(self, distances: Floats) -> Floats:
        return np.asarray(np.interp(distances, self._along, np.gradient(self._heights, self._step)))

    def treads(self, distances: Floats) -> Floats:
        """The length of a step where stairs set it, and elsewhere 0."""
        return np.asarray(self._treads[np.searchsorted(self._along, distances)])

    def bodies(self, distances: Floats) -> Floats:
        """The body's frame in the world, as 4 x 4 matrices."""
        gait, (hind, fore) = self._gait, self._gait.hips
        spare = max(gait.length * gait.pitching[1] - (fore - hind), 0.01 * gait.length) / 2
        hind, fore = hind - spare, fore + spare
        behind, ahead = (np.interp(distances + each, self._along, self._heights) for each in (hind, fore))
        level = np.interp(distances, self._along, norm(self._tangents[:, :2]))
        slopes = (ahead - behind) / (fore - hind)
        locations = frames_beyond(self.path, distances).position.copy()
        locations[:, 2] = behind - slopes * hind
        headings = np.interp(distances, self._distances, self._headings)
        pitches = np.arctan2(slopes, np.maximum(level, 0.5)) * np.where(slopes > 0, *gait.pitching)
        return composed(locations, about(Z, headings) @ about(np.eye(3)[0], pitches))

    def under(self, points: Floats, distances: Floats) -> Footing:
        """The ground at points that are near these distances. `distances` has one axis fewer, or two."""
        shape = points.shape[:-1]
        along = np.broadcast_to(distances.reshape(distances.shape + (1,) * (len(shape) - 1)), shape).ravel()
        points, reach = points.reshape(-1, 3), 2 * self._radius + self._gait.length
        for _ in range(3):
            rows = np.clip(
                np.rint((along - self._along[0]) / self._step).astype(int), 0, len(self._along) - 1
            )
            tangents = self._tangents[rows, :2]
            ahead = divide(dot(points[:, :2] - self._points[rows, :2], tangents), dot(tangents, tangents))
            along = self._along[rows] + np.clip(ahead, -reach, reach)
        heights = np.interp(along, self._along, self._points[:, 2])
        grades = np.clip(divide(self._tangents[rows, 2], norm(tangents)), -1, 1)
        normals = unit(np.column_stack([-unit(tangents) * grades[:, None], np.ones(len(points))]))
        if self._floors:
            leg = self._gait.length
            found = self._floors.under(np.column_stack([points[:, :2], heights]), 0.6 * leg)
            is_near = np.abs(found.height - heights) < 0.7 * leg  # Else it is the drop beside a bridge.
            heights, normals = (
                np.where(is_near, found.height, heights),
                np.where(is_near[:, None], found.normal, Z),
            )
        return Footing(heights.reshape(shape), normals.reshape(*shape, 3))
