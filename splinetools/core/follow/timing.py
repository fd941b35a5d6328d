"""How far a follower has come at each moment, and the two even ways to time it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, divide, interval_of, lerp
from ..path import Path
from .route import Route


@dataclass(frozen=True)
class Timing:
    seconds: float
    travel: Callable[[Route, Floats], Floats]
    """At these times. It takes the route, since the path may have changed shape since it was timed."""
    first_frame: int | None = None
    """For a timing that is tied to the scene's frames."""
    exact_frames: tuple[int, ...] = ()
    """Those on which the follower must be just where it is told."""
    visits: Callable[[], Floats] | None = None
    """For each row of a timetable, the frames on which it is reached and left in the first lap."""


@dataclass(frozen=True)
class Pace:
    """A duration or a speed, with the seconds taken to get up to speed and to stop."""

    duration: float
    speed: float | None = None
    ease_in: float = 0
    ease_out: float = 0

    def over(self, length: float) -> tuple[float, Callable[[Floats], Floats]]:
        """The seconds that this length takes, and the share of it that is done at each time."""
        eases = self.ease_in + self.ease_out
        room = 2 * length / self.speed if self.speed else self.duration
        shrink = min(1.0, room / eases) if eases else 0.0
        rise, fall = self.ease_in * shrink, self.ease_out * shrink
        seconds = length / self.speed + (rise + fall) / 2 if self.speed else self.duration

        def progress(times: Floats) -> Floats:
            lost = (rise / 2 - _still_to_lose(times, rise)) + _still_to_lose(seconds - times, fall)
            return np.asarray(np.clip((times - lost) / (seconds - (rise + fall) / 2), 0, 1))

        return seconds, progress


def _still_to_lose(times: Floats, ramp: float) -> Floats:
    """The time that a smoothstep up to full speed has yet to lose against full speed."""
    left = 1 - np.clip(times / ramp, 0, 1) if ramp else np.zeros(1)
    return np.asarray(ramp * left**3 * (1 - left / 2))


def constant(route: Route, pace: Pace) -> Timing:
    seconds, progress = pace.over(route.length)
    return Timing(seconds, lambda now, times: now.length * progress(times))


def by_segments(route: Route, pace: Pace) -> Timing:
    """Equal time a segment, with its Bezier t running evenly."""
    seconds, progress = pace.over(route.length)

    def travel(now: Route, times: Floats) -> Floats:
        leg, outwards, _ = now.split(now.length * progress(times))
        first, last = (
            _parameters(now.path, np.atleast_1d(each)) for each in (now.start, now.start + now.span)
        )
        distances = _distances(now.path, first + (last - first) * outwards / now.leg)
        return now.join(leg, np.clip(np.abs(distances - now.start), 0, now.leg))

    return Timing(seconds, travel)


def _uneven_marks(path: Path) -> Floats | None:
    """A ground or arcs cut a path into many pieces. The pace is then even from waypoint to waypoint."""
    marks = np.union1d(path.spline.marks, [0, len(path.spline.control)])
    return marks if np.ptp(np.diff(marks)) > 1e-6 else None


def _parameters(path: Path, distances: Floats) -> Floats:
    """Counting on over the laps of a closed path."""
    laps, marks = np.floor(distances / path.length) * path.closed, _uneven_marks(path)
    distances = distances - laps * path.length
    if marks is None:
        return np.asarray(path.parameters(distances) + laps * len(path.spline.control))
    row = interval_of(marks, path.parameters(distances))
    start, end = path.distances(marks[row]), path.distances(marks[row + 1])
    return np.asarray(row + divide(distances - start, end - start) + laps * (len(marks) - 1))


def _distances(path: Path, parameters: Floats) -> Floats:
    marks = _uneven_marks(path)
    count = len(path.spline.control) if marks is None else len(marks) - 1
    laps = np.floor(parameters / count) * path.closed
    parameters = parameters - laps * count
    if marks is None:
        return np.asarray(path.distances(parameters) + laps * path.length)
    row = np.clip(parameters.astype(int), 0, count - 1)
    along = lerp(path.distances(marks[row]), path.distances(marks[row + 1]), parameters - row)
    return np.asarray(along + laps * path.length)
