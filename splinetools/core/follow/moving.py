"""A path on many frames at once, for a follower on animated waypoints.

The arithmetic of a `Route` and of a `Timing` is row by row. So where a `Path` has one length, this has one
for each frame, and the same code places a follower on all the frames in one go.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..arc import Arc
from ..arrays import Bools, Floats, Ints, running_sum
from ..path import Path
from ..spline import Spline
from ..up import is_gentle, keep_level
from .route import Route

_MAX_SEGMENTS = 4000
"""In one batch: more would only leave the processor's cache."""


def batches(splines: Iterable[Spline]) -> Iterator[list[Spline]]:
    """Runs of frames that one MovingPath can hold."""

    def layout(spline: Spline) -> object:
        has_length = (spline.control[:, 0] != spline.control[:, 3]).any()
        return has_length and (len(spline.control), len(spline.marks), spline.up)

    for fits, run in groupby(splines, layout):
        batch: list[Spline] = []
        for spline in run:
            # One with no length shares a batch only with itself, on the frames that it stands still.
            if batch and (
                len(batch) * len(spline.control) > _MAX_SEGMENTS if fits else spline is not batch[0]
            ):
                yield batch
                batch = []
            batch.append(spline)
        yield batch


class MovingPath(Path):
    """One row a frame. Its arc has all the frames' segments, end to end.

    `frames` takes distances shaped (n, frames) too, and gives them in one run.
    """

    length: Any

    def __init__(self, splines: Sequence[Spline]) -> None:
        self.spline, self.closed, self._splines = splines[0], splines[0].closed, splines
        self._arc = arc = Arc(self._control)
        self._first_segments = np.arange(len(splines)) * len(self.spline.control)
        self._firsts = np.searchsorted(arc.segment, self._first_segments)
        self._lasts = np.append(self._firsts[1:], len(arc.segment)) - 1
        self._rows = arc.segment // len(self.spline.control)
        self._starts, self._ends = arc.distance[self._firsts], arc.distance[self._lasts]
        self.length = self._ends - self._starts
        self.is_odd = np.zeros(len(splines), bool)
        """The rows on which `frames` was wrong, since other waypoints count there than on the first."""

    def per_waypoint(self, name: str) -> Floats | None:
        is_given = getattr(self.spline, name) is not None
        return np.array([getattr(each, name) for each in self._splines]) if is_given else None

    @cached_property
    def waypoints(self) -> Floats:
        return self.distances(np.array([each.marks for each in self._splines]).T).T

    @cached_property
    def stills(self) -> list[Path]:
        """The path on each frame."""
        sharp = self._sharp_stations
        corners = np.split(
            self._sharp - self._starts[self._rows[sharp]], np.searchsorted(sharp, self._firsts[1:])
        )
        return list(map(_Still, self._splines, self.length.tolist(), self.waypoints, corners))

    def route_on(self, row: int, route: Route) -> Route:
        """One frame of a route along it."""
        start, span = (np.asarray(each)[row] for each in (route.start, route.span))
        return Route(self.stills[row], start, span, route.legs, route.ping_pong)

    def near_turns(self, route: Route, travel: Floats, reach: float) -> Bools:
        """The rows on which the follower is this close to a sharp corner or a reversal."""
        outwards, reach = route.split(travel)[1], reach + 1e-9 * self.length.max()
        is_reversing = route.ping_pong & (np.minimum(outwards, route.leg - outwards) <= reach)
        rows = self._rows[self._sharp_stations]
        gaps = np.abs(self._sharp - self._along_arc(self._on_path(route.distances(travel)))[rows])
        gaps = np.minimum(gaps, self.length[rows] - gaps) if self.closed else gaps
        return np.asarray(is_reversing | (np.bincount(rows[gaps <= reach], minlength=len(travel)) > 0))

    def parameters(self, distances: ArrayLike) -> Floats:
        return np.asarray(super().parameters(distances) - self._first_segments)

    def distances(self, parameters: ArrayLike) -> Floats:
        along = self._first_segments + np.asarray(parameters)
        return np.clip(self._arc.distances(along.ravel()).reshape(along.shape) - self._starts, 0, self.length)

    def _along_arc(self, distances: Floats) -> Floats:
        return np.asarray(np.minimum(self._starts + distances, self._ends))

    def _locate(self, distances: Floats, before: bool | Bools = False) -> tuple[Ints, Floats]:
        along = self._along_arc(distances)
        station, t = self._arc.locate(along.ravel(), (before | (along == self._ends)).ravel())
        return station, t

    @cached_property
    def _control(self) -> Floats:
        return np.asfortranarray(np.concatenate([each.control for each in self._splines]))

    @cached_property
    def _step_directions(self) -> tuple[Floats, Floats]:
        following = np.arange(1, len(self._rows) + 1)
        following[self._lasts] = self._firsts if self.closed else self._lasts
        return self._arc.forward, self._arc.forward[following]

    @cached_property
    def _level_angles(self) -> tuple[Floats, Floats]:
        totals = running_sum(self._level_steps)
        return totals[:-1] - totals[self._firsts][self._rows], totals[self._lasts + 1] - totals[self._firsts]

    @cached_property
    def _level(self) -> tuple[Floats, Bools]:
        """Steep stretches are crossed one by one, so this goes frame by frame."""
        arc, angle, is_level = self._arc, self._level_angles[0].copy(), np.ones(len(self._rows), bool)
        forward, onward = self._step_directions
        for row in np.unique(self._rows[~is_gentle(forward, onward)]).tolist():
            first, last = self._firsts[row], self._lasts[row]
            stations, steps = slice(first, last + 1), slice(first, last + self.closed)
            found = keep_level(
                np.append(arc.distance[steps], self._ends[row]) - self._starts[row],
                np.vstack([forward[first], onward[steps]]),
                self._level_steps[steps],
                self.closed,
                self.spline.up != "UPRIGHT",
            )
            angle[stations], is_level[stations] = (each[: last + 1 - first] for each in found)
        return angle, is_level

    def _chosen(self, waypoints: Bools) -> Bools:
        self.is_odd |= (waypoints != waypoints[0]).any(axis=1)
        return np.asarray(waypoints[0])


class _Still(Path):
    """One frame of a MovingPath. It is measured again only if more is asked of it than this."""

    def __init__(self, spline: Spline, length: float, waypoints: Floats, sharp: Floats) -> None:
        self.spline, self.closed, self.length = spline, spline.closed, length
        self.waypoints, self._sharp = waypoints, sharp
