"""A path on many frames at once, for a follower on animated waypoints.

The arithmetic of a `Route` and of a `Timing` is row by row. So where a `Path` has one length, this has one
for each frame, and the same code places a follower on all the frames in one go.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import groupby

import numpy as np

from .. import bezier
from ..arc import Arc
from ..arrays import Bools, Floats, Ints, cross, dot, norm, rows_of
from ..interpolate import Hermite
from ..path import CORNER, Frames
from ..spline import Spline
from ..up import STEEP, level_up, turned
from .route import Route

_TURNS_BACK = np.cos(np.radians(160))
_MAX_SEGMENTS = 4000
"""In one batch: more would only leave the processor's cache."""


def batches(splines: Iterable[Spline]) -> Iterator[list[Spline]]:
    """Runs of frames that one MovingPath can hold."""

    def layout(spline: Spline) -> object:
        has_length = (spline.control[:, 0] != spline.control[:, 3]).any()
        return has_length and spline.up in ("LEVEL", "UPRIGHT") and (len(spline.control), len(spline.marks))

    for fits, run in groupby(splines, layout):
        alike = list(run)
        size = _MAX_SEGMENTS // len(alike[0].control) + 1
        for batch in (alike[start : start + size] for start in range(0, len(alike), size)):
            yield from [batch] if fits else (list(same) for _, same in groupby(batch, id))


class MovingPath:
    """One row a frame. The splines must have the same number of segments and of waypoints."""

    def __init__(self, splines: Sequence[Spline]) -> None:
        self.spline, self.closed, self._splines = splines[0], splines[0].closed, splines
        self._control = np.concatenate([each.control for each in splines])
        self._arc = arc = Arc(self._control)  # All the frames' segments, end to end.
        self._first_segments = np.arange(len(splines)) * len(self.spline.control)
        self._firsts = np.searchsorted(arc.segment, self._first_segments)
        self._lasts = np.append(self._firsts[1:], len(arc.segment)) - 1
        self._starts, self._ends = arc.distance[self._firsts], arc.distance[self._lasts]
        self.length = self._ends - self._starts

    @cached_property
    def _steps(self) -> tuple[Ints, Floats, Floats]:
        """Each station's row, and the directions there and at the next station of the same frame."""
        following = np.arange(1, len(self._arc.segment) + 1)
        following[self._lasts] = self._firsts if self.closed else self._lasts
        return self._arc.segment // len(self.spline.control), self._arc.forward, self._arc.forward[following]

    def _rows_with(self, stations: Bools) -> Bools:
        return np.bincount(self._steps[0][stations], minlength=len(self.length)) > 0

    @cached_property
    def is_level(self) -> Bools:
        """The rows that `frames` is right for: those whose up does not depend on the way that led there."""
        _, forward, onward = self._steps
        flat, flat_onward = forward[:, :2], onward[:, :2]
        turns_back = dot(flat, flat_onward) < _TURNS_BACK * norm(flat) * norm(flat_onward)
        is_distinct = (np.diff(self.waypoints, append=self.length[:, None] + (not self.closed)) > 0).all(
            axis=1
        )
        is_odd = self._rows_with(turns_back | (np.abs(forward[:, 2]) >= np.cos(STEEP)))
        return np.asarray(~is_odd & (is_distinct | (self._rolls is None)))

    def near_turns(self, route: Route, travel: Floats, reach: float) -> Bools:
        """The rows on which the follower is this close to a sharp corner or a reversal."""
        outwards, reach = route.split(travel)[1], reach + 1e-9 * self.length.max()
        is_reversing = route.ping_pong & (np.minimum(outwards, route.leg - outwards) <= reach)
        rows, forward, onward = self._steps
        gaps = np.abs(self._arc.distance - (self._starts + self._on_path(route.distances(travel)))[rows])
        gaps = np.minimum(gaps, self.length[rows] - gaps) if self.closed else gaps
        is_corner = ~np.append(self._arc.is_smooth, False) & (dot(forward, onward) < CORNER)
        return np.asarray(is_reversing | self._rows_with(is_corner & (gaps <= reach)))

    @cached_property
    def waypoints(self) -> Floats:
        return np.stack(
            [self.distances(marks) for marks in np.array([each.marks for each in self._splines]).T], axis=1
        )

    def distances(self, parameters: Floats) -> Floats:
        return np.clip(self._arc.distances(self._first_segments + parameters) - self._starts, 0, self.length)

    def parameters(self, distances: Floats) -> Floats:
        segment, t = self._locate(distances)
        return np.asarray(segment - self._first_segments + t)

    def positions(self, distances: Floats) -> Floats:
        segment, t = self._locate(distances)
        return bezier.polynomial(rows_of(self._control, segment), t)

    def frames(self, distances: Floats, de_casteljau: bool = False) -> Frames:
        """Without radii and widths, which a follower does not use."""
        segment, t = self._locate(distances)
        position = (bezier.de_casteljau if de_casteljau else bezier.polynomial)(
            rows_of(self._control, segment), t
        )
        forward = self._arc.direction(segment, t)
        up = level_up(forward)
        if self._rolls is not None:
            up = turned(up, forward, self._roll_curve(self._rolls)(self._on_path(distances)))
        unused, curvature = np.full(len(t), np.nan), partial(self._arc.curvature, segment, t)
        return Frames(position, forward, cross(forward, up), up, unused, unused, unused, curvature)

    @cached_property
    def _rolls(self) -> Floats | None:
        rolls = None if self.spline.rolls is None else np.array([each.rolls for each in self._splines])
        return rolls if rolls is not None and rolls.any() else None

    def _roll_curve(self, rolls: Floats) -> Hermite:
        distances = self.waypoints
        if self.closed:
            lap = 2 * np.pi * np.round((rolls[:, -1:] - rolls[:, :1]) / (2 * np.pi))
            distances = np.hstack([distances + shift * self.length[:, None] for shift in (-1, 0, 1, 2)])
            rolls = np.hstack([rolls + shift * lap for shift in (-1, 0, 1, 2)])
        return Hermite.through(distances, rolls, self.spline.smooth)

    def _on_path(self, distances: Floats) -> Floats:
        is_beyond = self.closed & ((distances < 0) | (distances > self.length))
        return np.clip(np.where(is_beyond, distances % self.length, distances), 0, self.length)

    def _locate(self, distances: Floats) -> tuple[Ints, Floats]:
        along = np.minimum(self._starts + self._on_path(distances), self._ends)
        station, t = self._arc.locate(along, before=along == self._ends)
        return self._arc.segment[station], t
