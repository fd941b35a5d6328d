"""The one place that says where a path is, and which way is forward and up, at any distance along it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import bezier
from .arc import Arc
from .arrays import Bools, Floats, Ints, across, cross, divide, dot, lerp, norm, rows_of, running_sum
from .errors import SplineToolsError
from .interpolate import Hermite
from .spline import Spline, segments_through
from .up import angle_to, is_gentle, keep_level, level_steps, level_up, parallel_transport, turned, wrapped

CORNER = np.cos(np.radians(1.0))
"""A smaller kink is taken for the rounding of a smooth curve's handles."""


@dataclass(frozen=True)
class Frames:
    """One row a distance. Right, forward and up are a right-handed set of unit vectors."""

    position: Floats
    forward: Floats
    right: Floats
    up: Floats
    radius: Floats
    """The curve's radius, which scales a profile."""
    width_left: Floats
    width_right: Floats
    _curvature: Callable[[], Floats] = field(repr=False)

    @cached_property
    def curvature(self) -> Floats:
        """Points at the centre of the bend; its length is 1 / radius."""
        return self._curvature()

    def straight_on(self, distances: Floats) -> "Frames":
        """Each moved that far along its own forward."""
        ahead = distances[:, None]
        position = self.position + self.forward * ahead
        return replace(self, position=position, _curvature=lambda: self.curvature * (ahead == 0))


@dataclass(frozen=True)
class Nearest:
    distance: Floats
    """Along the path."""
    position: Floats


class Path:
    """Distances wrap round a closed path, and stop at the ends of an open one."""

    def __init__(self, spline: Spline) -> None:
        self.spline = spline
        self.closed = spline.closed
        self.length = float(self._arc.distance[-1])

    @staticmethod
    def through(
        points: ArrayLike,
        kind: str = "CUBIC",
        tangents: str = "SIXTH",
        closed: bool = False,
        up: str = "LEVEL",
        **per_waypoint: ArrayLike | None,
    ) -> "Path":
        """`per_waypoint` takes the arrays of a Spline, such as `rolls` and `widths`."""
        control, marks = segments_through(np.asarray(points, float), kind, tangents, closed)
        arrays: dict[str, Any] = {k: np.asarray(v, float) for k, v in per_waypoint.items() if v is not None}
        return Path(Spline(control, closed, marks, up, smooth=kind != "LINEAR", **arrays))

    @cached_property
    def has_widths(self) -> bool:
        return self.spline.widths is not None and bool(np.isfinite(self.spline.widths).any())

    @cached_property
    def knots(self) -> Floats:
        """The distance at which each segment starts, and the length."""
        return self.distances(np.arange(len(self.spline.control) + 1.0))

    @cached_property
    def waypoints(self) -> Floats:
        """The distance of each waypoint."""
        return self.distances(self.spline.marks)

    @cached_property
    def stations(self) -> Floats:
        """Ascending distances, with at most 6 degrees of bend from one to the next."""
        return np.unique(self._arc.distance)

    @cached_property
    def corners(self) -> Floats:
        """The distances of the sharp corners."""
        at = self._sharp
        return np.unique(at % self.length if self.closed else at[(at > 0) & (at < self.length)])

    def per_waypoint(self, name: str) -> Floats | None:
        """One of its spline's arrays."""
        values: Floats | None = getattr(self.spline, name)
        return values

    def parameters(self, distances: ArrayLike) -> Floats:
        """Segment index + Bezier t."""
        station, t = self._locate(self._on_path(distances))
        return np.asarray(self._arc.segment[station] + t)

    def distances(self, parameters: ArrayLike) -> Floats:
        return self._arc.distances(np.atleast_1d(np.asarray(parameters, float)))

    def positions(self, distances: ArrayLike, de_casteljau: bool = False) -> Floats:
        station, t = self._locate(self._on_path(distances))
        return self._positions(station, t, de_casteljau)

    def frames(
        self, distances: ArrayLike, before: bool | Bools = False, de_casteljau: bool = False
    ) -> Frames:
        """At a corner, the frame that leaves it, or the one `before` it."""
        distances = self._on_path(distances)
        if self.closed and np.any(before):
            distances = np.where(np.asarray(before) & (distances == 0), self.length, distances)
        station, t = self._locate(distances, before)
        segment = self._arc.segment[station]
        forward = self._arc.direction(segment, t)
        up = self._unrolled_up(station, t, forward, distances)
        roll, radius, left, right = (along(distances).ravel() for along in self._along)
        if roll.any():
            up = turned(up, forward, roll)
        position, curvature = (
            self._positions(station, t, de_casteljau),
            partial(self._arc.curvature, segment, t),
        )
        return Frames(position, forward, cross(forward, up), up, radius, left, right, curvature)

    def rolls(self, distances: ArrayLike) -> Floats:
        """The angle that comes on top of the up mode."""
        return self._along[0](self._on_path(distances))

    def nearest(self, points: ArrayLike) -> Nearest:
        """The point of the path that is nearest to each of these."""
        wanted = np.asarray(points, float).reshape(-1, 3)
        corners = self.positions(self.stations)
        start, chord = corners[:-1], np.diff(corners, axis=0)
        batch = max(1, 1_000_000 // len(chord))
        found = [self._nearest(wanted[i : i + batch], start, chord) for i in range(0, len(wanted), batch)]
        distance = np.concatenate(found or [np.empty(0)])
        return Nearest(distance, self.positions(distance))

    def _nearest(self, points: Floats, start: Floats, chord: Floats) -> Floats:
        offset = points[:, None] - start
        gap = norm(offset - chord * np.clip(divide(dot(offset, chord), dot(chord, chord)), 0, 1)[..., None])
        # The curve bulges a little from its chords, so the nearest chord may not hold the nearest point.
        slack = 0.02 * norm(chord)
        point, step = np.nonzero(gap - slack <= (gap + slack).min(axis=1, keepdims=True))
        station, _ = self._arc.locate((self.stations[step] + self.stations[step + 1]) / 2)
        segment, low, high = self._arc.segment[station], self._arc.t[station], self._arc.t[station + 1]
        for _ in range(36):
            t = (low + high) / 2
            is_past = dot(self._positions(station, t) - points[point], self._arc.velocity(segment, t)) > 0
            low, high = np.where(is_past, low, t), np.where(is_past, t, high)
        order = np.lexsort((norm(self._positions(station, t) - points[point]), point))
        best = order[np.flatnonzero(np.diff(point[order], prepend=-1))]
        return self.distances(segment[best] + t[best])

    def _on_path(self, distances: ArrayLike) -> Floats:
        along = np.atleast_1d(np.asarray(distances, float))
        if along.ndim > 1 + np.ndim(self.length) or not np.isfinite(along).all():
            raise SplineToolsError("Distances along a path must be a finite number, or a list of them.")
        if self.closed:
            along = np.where((along < 0) | (along > self.length), along % self.length, along)
        return np.asarray(np.clip(along, 0, self.length))

    def _positions(self, station: Ints, t: Floats, de_casteljau: bool = False) -> Floats:
        evaluate = bezier.de_casteljau if de_casteljau else bezier.polynomial
        return evaluate(rows_of(self._control, self._arc.segment[station]), t)

    def _along_arc(self, distances: Floats) -> Floats:
        return distances

    def _locate(self, distances: Floats, before: bool | Bools = False) -> tuple[Ints, Floats]:
        return self._arc.locate(distances, before)

    @cached_property
    def _arc(self) -> Arc:
        return Arc(self.spline.control)

    @cached_property
    def _control(self) -> Floats:
        """Laid out for `rows_of`, which would otherwise copy all of it each time."""
        return np.asfortranarray(self.spline.control)

    @cached_property
    def _track(self) -> tuple[Floats, Floats]:
        """The stations' distances and directions, and the first again if closed."""
        distance, forward = self._arc.distance, self._arc.forward
        if self.closed:
            distance, forward = np.append(distance, self.length), np.vstack([forward, forward[:1]])
        return distance, forward

    @cached_property
    def _step_directions(self) -> tuple[Floats, Floats]:
        """At the start and at the end of each step."""
        forward = self._track[1]
        return forward[:-1], forward[1:]

    @cached_property
    def _sharp(self) -> Floats:
        """The distances at which the direction jumps."""
        return np.asarray(self._arc.distance[self._sharp_stations])

    @property
    def _sharp_stations(self) -> Ints:
        forward, onward = self._step_directions
        is_join = ~np.append(self._arc.is_smooth, False)[: len(forward)]
        return np.flatnonzero(is_join & (dot(forward, onward) < CORNER))

    @cached_property
    def _level_steps(self) -> Floats:
        arc, (forward, onward) = self._arc, self._step_directions
        # Round a corner, the shortest turn. Where the path goes straight back, up stays as it is.
        chords = forward + onward
        chords[norm(chords) < 1e-3] = 0
        smooth = np.flatnonzero(arc.is_smooth)
        chords[smooth] = arc.chord(arc.segment[smooth], arc.t[smooth], arc.t[smooth + 1])
        return level_steps(forward, onward, chords)

    @cached_property
    def _level_angles(self) -> tuple[Floats, Floats]:
        """How far level up has turned from a carried normal: at each station, and by the very end."""
        totals = running_sum(self._level_steps)
        return totals[: len(self._arc.t)], totals[-1]

    @cached_property
    def _normals(self) -> Floats:
        """Carried without twist from level at the start."""
        forward = self._arc.forward
        return np.asfortranarray(turned(level_up(forward), forward, -self._level_angles[0]))

    @cached_property
    def _level(self) -> tuple[Floats, Bools]:
        """At each station: up's angle from the carried normal, and whether the sides are level."""
        distance, forward = self._track
        angle, is_level = keep_level(
            distance, forward, self._level_steps, self.closed, self.spline.up != "UPRIGHT"
        )
        return angle[: len(self._arc.t)], is_level[: len(self._arc.t)]

    @cached_property
    def _twist(self) -> Hermite | None:
        """The angle from the carried normal by distance, for the modes that do not keep level."""
        ups = self.per_waypoint("ups") if self.spline.up == "WAYPOINTS" else None
        if ups is None and self.spline.up != "MIN_TWIST":
            return None
        closing = wrapped(self._level_angles[1]) * self.closed
        if ups is None:
            return Hermite(np.multiply.outer(self.length, [0, 1]), np.multiply.outer(closing, [0, 1]), None)
        station, t = self._locate(self.waypoints.T)
        by_row = np.arange(t.size).reshape(self.waypoints.T.shape).T.ravel()
        station, t = station[by_row], t[by_row]
        forward, ups = self._arc.direction(self._arc.segment[station], t), ups.reshape(-1, 3)
        usable = self._chosen((norm(across(ups, forward)) > 1e-3 * norm(ups)).reshape(self.waypoints.shape))
        if not usable.any():
            return None
        angles = angle_to(ups, self._carried(station, t, forward), forward).reshape(self.waypoints.shape)
        angles = np.unwrap(angles[..., usable])
        gain = angles[..., -1] - angles[..., 0]
        return self._between_waypoints(usable, angles, gain + wrapped(closing - gain), smooth=True)

    def _carried(self, station: Ints, t: Floats, forward: Floats) -> Floats:
        chord = self._arc.chord(self._arc.segment[station], self._arc.t[station], t)
        chord = np.where(norm(chord)[:, None] > 0, chord, forward)
        return parallel_transport(
            rows_of(self._normals, station), rows_of(self._arc.forward, station), forward, chord
        )

    def _unrolled_up(self, station: Ints, t: Floats, forward: Floats, distances: Floats) -> Floats:
        if self._twist:
            return turned(self._carried(station, t, forward), forward, self._twist(distances).ravel())
        if self._is_gentle:
            return level_up(forward)
        sign = self._level_signs[station]
        up = level_up(forward) * sign[:, None]
        if (rest := np.flatnonzero(sign == 0)).size:
            up[rest] = self._ridden_up(
                station[rest], t[rest], forward[rest], self._along_arc(distances).ravel()[rest]
            )
        return up

    @cached_property
    def _is_gentle(self) -> bool:
        return bool(is_gentle(*self._step_directions).all())

    @cached_property
    def _level_signs(self) -> Floats:
        """For each step: 1 where it is plainly level, -1 if upside down as well, and otherwise 0."""
        angle, is_level = self._level
        sign = np.round(np.cos(angle - self._level_angles[0])) * is_level
        sign[np.abs(self._arc.forward[:, 2]) > 0.95] = 0
        return np.where(sign[:-1] == sign[1:], sign[1:], 0.0)

    def _ridden_up(self, station: Ints, t: Floats, forward: Floats, distances: Floats) -> Floats:
        normal = self._carried(station, t, forward)
        angle, is_level = self._level
        start, end = self._arc.distance[station], self._arc.distance[station + 1]
        up = turned(
            normal, forward, lerp(angle[station], angle[station + 1], divide(distances - start, end - start))
        )
        level = level_up(forward)
        agreement = dot(level, up)[:, None]
        exact = (is_level[station] & is_level[station + 1])[:, None] & (np.abs(agreement) > 0.9)
        return np.where(exact, level * np.sign(agreement), up)

    @cached_property
    def _along(self) -> list[Hermite]:
        """Roll, radius, and width to the left and right, by distance."""
        widths = self.per_waypoint("widths")
        left, right = (None, None) if widths is None else np.moveaxis(widths, -1, 0)
        columns = [(self.per_waypoint("radii"), 1.0), (left, 0.5), (right, 0.5)]
        return [self._roll_curve(), *(self._column(*column) for column in columns)]

    def _roll_curve(self) -> Hermite:
        """Rolls that climb to a full turn do not unwind in the closing segment."""
        rolls = self.per_waypoint("rolls")
        turns = 0.0 if rolls is None else np.round((rolls[..., -1] - rolls[..., 0]) / (2 * np.pi))
        return self._column(rolls, 0.0, 2 * np.pi * turns)

    def _column(self, values: Floats | None, default: float, lap: Floats | float = 0.0) -> Hermite:
        known = np.zeros(0, bool) if values is None else self._chosen(np.isfinite(values))
        if values is None or not known.any() or not np.ptp(values[..., known]):
            constant = values[..., known].flat[0] if values is not None and known.any() else default
            return Hermite(np.zeros(1), np.full(1, constant), None)
        return self._between_waypoints(known, values[..., known], lap, self.spline.smooth)

    def _between_waypoints(self, which: Bools, values: Floats, lap: Floats | float, smooth: bool) -> Hermite:
        """`lap` is what the value gains once round a closed path."""
        distances = self.waypoints[..., which]
        length, lap = np.asarray(self.length)[..., None], np.asarray(lap)[..., None]
        distinct = np.diff(distances, prepend=-1) > 0
        if self.closed:
            distinct &= distances < distances[..., :1] + length
        distinct = self._chosen(distinct)
        distances, values = distances[..., distinct], values[..., distinct]
        if self.closed:
            distances = np.concatenate([distances + shift * length for shift in (-1, 0, 1, 2)], axis=-1)
            values = np.concatenate([values + shift * lap for shift in (-1, 0, 1, 2)], axis=-1)
        return Hermite.through(distances, values, smooth=smooth)

    def _chosen(self, waypoints: Bools) -> Bools:
        """A path that moves has a row of them for each frame, and must go by one."""
        return waypoints
