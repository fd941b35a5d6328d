"""A timing from the frames on which waypoints are reached, and how long the follower stays at each."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Floats, Ints, divide, running_sum
from ..errors import SplineToolsError
from ..interpolate import Hermite, monotone_slopes
from ..path import Path
from .route import Route
from .timing import Pace, Timing


@dataclass(frozen=True)
class Timetable:
    """One entry a waypoint, in frames. A closed path has one more, for coming home."""

    arrivals: Floats
    """NaN where a waypoint is passed on the way. The first is always known."""
    holds: Floats
    name_of: Callable[[int], str]


def stops_of(path: Path) -> Floats:
    """The distances that a Timetable's entries are for."""
    return (
        np.append(path.waypoints, np.asarray(path.length)[..., None], axis=-1)
        if path.closed
        else path.waypoints
    )


def by_timetable(
    route: Route, table: Timetable, pace: Pace | None, rate: float, eased: tuple[bool, bool]
) -> Timing:
    """The route must be the whole path. If the last stop has no frame, `pace` gives it one.

    With no pace either, the follower goes on as fast as it has come.
    """
    arrivals = completed(table, stops_of(route.path), pace, rate)
    kept = np.flatnonzero(
        np.isfinite(table.arrivals) | (table.holds > 0) | (np.arange(len(arrivals)) == len(arrivals) - 1)
    )
    frames = np.column_stack([arrivals[kept], arrivals[kept] + table.holds[kept]]).ravel()
    distinct = np.diff(frames, prepend=-np.inf) > 0
    frames, stops = frames[distinct], np.repeat(kept, 2)[distinct]
    moments = (frames - frames[0]) / rate
    lap, laps = float(moments[-1]), route.length / route.path.length

    def travel(now: Route, times: Floats) -> Floats:
        done = np.clip(np.floor(times / lap), 0, np.ceil(laps) - 1)
        within, is_back = times - done * lap, now.ping_pong & (done % 2 == 1)
        outwards = _curve(moments, stops_of(now.path)[..., stops], now, eased)(
            np.where(is_back, lap - within, within)
        )
        return np.asarray(done * now.path.length + np.where(is_back, now.path.length - outwards, outwards))

    def visits() -> Floats:
        played = np.arange(frames[0], frames[-1] + 1)
        gone = _curve(moments, stops_of(route.path)[stops], route, eased)((played - frames[0]) / rate)
        reached = np.interp(stops_of(route.path), gone, played)
        reached[kept] = arrivals[kept]
        return np.column_stack([reached, reached + table.holds])

    return Timing(lap * laps, travel, round(frames[0]), tuple(np.rint(frames).astype(int).tolist()), visits)


def scaled(table: Timetable, factor: float) -> Timetable:
    """About its first frame. Its frames stay whole ones, unless two of them would then fall together."""
    first, is_due = table.arrivals[0], np.isfinite(table.arrivals)
    arrivals, holds = first + (table.arrivals - first) * factor, table.holds * factor
    whole = np.rint(arrivals)
    whole_holds = np.where(is_due, np.rint(arrivals + holds) - whole, np.rint(holds))
    moving = (whole - running_sum(whole_holds)[:-1])[is_due]
    if (np.diff(moving) > 0).all():
        arrivals, holds = whole, whole_holds
    return replace(table, arrivals=arrivals, holds=holds)


def _curve(moments: Floats, distances: Floats, route: Route, eased: tuple[bool, bool]) -> Hermite:
    slopes = monotone_slopes(moments, distances)
    if route.path.closed and not route.ping_pong:  # One speed on both sides of the seam.
        around = [
            np.stack([each[..., -2] - each[..., -1], 0 * each[..., 0], each[..., 1] - each[..., 0]], axis=-1)
            for each in (moments, distances)
        ]
        slopes[..., [0, -1]] = monotone_slopes(*around)[..., 1:2]
    slopes[..., [0, -1]] *= np.logical_not(eased)
    return Hermite(moments, distances, slopes)


def completed(table: Timetable, distances: Floats, pace: Pace | None, rate: float) -> Floats:
    """Frames for all. The time on the move is shared out by distance."""
    held = running_sum(table.holds)[:-1]
    moving = table.arrivals - held
    known = np.flatnonzero(np.isfinite(moving))
    _check_order(table, known, moving, distances)
    last = known[-1]
    if last < len(moving) - 1:
        left = distances[-1] - distances[last]
        if pace and pace.speed:
            frames = left / pace.speed * rate
        elif pace:
            frames = pace.duration * rate - (moving[last] - moving[0])
            if frames <= 0 < left:
                raise SplineToolsError(
                    f"The duration is over before {table.name_of(int(last))} is left. "
                    "Raise it, or give the last waypoint a frame."
                )
        else:
            frames = left * float(divide(moving[last] - moving[0], distances[last] - distances[0], 1.0))
        moving[-1] = moving[last] + max(np.ceil(frames - 1e-6), left > 0)
        known = np.append(known, len(moving) - 1)
    # A tiny step for each waypoint keeps those in one place apart, and in order.
    along = distances + np.arange(len(distances)) * 1e-12 * distances[-1]
    return np.asarray(np.interp(along, along[known], moving[known]) + held)


def _check_order(table: Timetable, known: Ints, moving: Floats, distances: Floats) -> None:
    spare, way = np.diff(moving[known]), np.diff(distances[known])
    for step in np.flatnonzero((spare < -1e-9) | ((spare <= 0) & (way > 0)))[:1]:
        before, late = int(known[step]), int(known[step + 1])
        free = table.arrivals[before] + table.holds[before:late].sum()
        raise SplineToolsError(
            f"{table.name_of(late)} is due on frame {table.arrivals[late]:g}, but {table.name_of(before)} "
            f"comes before it, and with any holds takes until frame {free:g}. Give it a later frame."
        )
