"""The timing modes. To add one, write its function at the end: files store a mode by its position."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from bpy.types import Object

from ...blender import context
from ...core.arrays import Floats
from ...core.errors import SplineToolsError
from ...core.follow import physics
from ...core.follow.route import Route
from ...core.follow.timetable import Timetable, by_timetable, completed, scaled, stops_of
from ...core.follow.timing import Pace, Timing, by_segments, constant
from ...core.path import Path
from ...core.units import GRAVITY
from ..path import waypoints_of

if TYPE_CHECKING:
    from .settings import Following

    Plan = Callable[[Route, Following], Timing]

USUAL_DURATION = 3.0


@dataclass(frozen=True)
class Mode:
    text: str
    plan: Plan


TIMINGS: dict[str, Mode] = {}


def mode(name: str, text: str) -> Callable[[Plan], Plan]:
    return lambda plan: TIMINGS.setdefault(name, Mode(text, plan)).plan


def frames_in(duration: float) -> int:
    return round(duration * context.frame_rate())


def in_units(metres: float) -> float:
    return metres / context.metres_per_unit()


def _pace(settings: Following) -> Pace:
    duration = max(1, frames_in(settings.duration or USUAL_DURATION)) / context.frame_rate()
    return Pace(duration, settings.speed, settings.ease_in, settings.ease_out)


@mode("CONSTANT", "Constant: The same speed all the way")
def _constant(route: Route, settings: Following) -> Timing:
    return constant(route, _pace(settings))


@mode("SEGMENTS", "Segments: The same time from each waypoint to the next")
def _segments(route: Route, settings: Following) -> Timing:
    return by_segments(route, _pace(settings))


@mode("WAYPOINTS", "Waypoints: Reach waypoints on the frames that you give, or at a track's own times")
def _waypoints(route: Route, settings: Following) -> Timing:
    table = timetable_of(settings.path, route.path, settings.arrivals, settings.holds)
    arrivals, holds, rate = table.arrivals, table.holds, context.frame_rate()
    times, stops = route.path.spline.times, route.path.spline.stops
    if np.isnan(arrivals).all() and times is not None and np.isfinite(times).sum() > 1:
        times = times - np.nanmin(times)
        stands = np.zeros(len(times)) if stops is None else stops
        scale = rate / settings.speed_up
        if settings.duration:
            scale = frames_in(settings.duration) / np.nanmax(times + stands)
        # The user's holds put off all that comes after them.
        arrivals[: len(times)] = (
            settings.first_frame + times * scale + (np.cumsum(holds) - holds)[: len(times)]
        )
        holds[: len(times)] += stands * scale
        pace = None
        arrivals[: np.argmax(np.isfinite(arrivals))] = np.nan
        arrivals[0] = np.nan_to_num(arrivals[0], nan=settings.first_frame)
    else:
        is_paced = settings.duration or settings.speed or np.isnan(arrivals[1:]).all()
        pace = _pace(settings) if is_paced else None
        arrivals[0] = np.nan_to_num(arrivals[0], nan=settings.first_frame)
        completed(table, stops_of(route.path), pace, rate)  # So that an error names the frames as given.
        if (factor := _scale_of(table, route, settings)) != 1:
            table, pace = scaled(table, factor), pace and replace(pace, duration=pace.duration * factor)
    return by_timetable(route, table, pace, rate, (settings.ease_in > 0, settings.ease_out > 0))


def _scale_of(table: Timetable, route: Route, settings: Following) -> float:
    """A duration or a speed gives the last waypoint its frame. If that has one, they scale the table."""
    if not (settings.duration or settings.speed):
        return 1 / settings.speed_up
    lap = table.arrivals[-1] + table.holds[-1] - table.arrivals[0]
    if np.isnan(lap):
        return 1.0
    if settings.speed:
        return float(route.path.length / settings.speed * context.frame_rate() / (lap - table.holds.sum()))
    return float(max(1, frames_in(settings.duration or 0)) * route.path.length / route.length / lap)


def timetable_of(
    curve: Object, path: Path, arrivals: Sequence[int | None] | None, holds: Sequence[int] | None
) -> Timetable:
    names = [f'"{each.name}"' for each in waypoints_of(curve) if each]
    count = len(stops_of(path))

    def name_of(row: int) -> str:
        return f"{names[row % len(names)]} (waypoint {row + 1})" if names else f"Point {row + 1} of {count}"

    due = _entries("arrivals", arrivals or (), path)
    return Timetable(due, np.nan_to_num(_entries("holds", holds or (), path)), name_of)


def _entries(name: str, given: Sequence[int | None], path: Path) -> Floats:
    """NaN where there is none. A closed path may have one more, for coming home."""
    entries, count = np.full(len(stops_of(path)), np.nan), len(path.waypoints)
    if given and len(given) not in (count, len(entries)):
        raise SplineToolsError(f"{name} has {len(given)} entries, for {count} waypoints. Give one for each.")
    entries[: len(given)] = np.array(given, float)
    return entries


@mode("DRIVE", "Drive: As fast as it can, braking for the bends")
def _drive(route: Route, settings: Following) -> Timing:
    return physics.drive(
        route,
        top_speed=settings.top_speed or settings.speed or in_units(30),
        grip=settings.grip or in_units(8),
        acceleration=settings.acceleration or in_units(4),
        braking=settings.braking or in_units(8),
        end_speeds=(settings.start_speed, settings.end_speed),
    )


@mode("COAST", "Coast: Roll under gravity")
def _coast(route: Route, settings: Following) -> Timing:
    start_speed = settings.speed or in_units(1) if settings.start_speed is None else settings.start_speed
    return physics.coast(route, start_speed, in_units(GRAVITY), settings.friction)


@mode("CURVE", "Curve: An F-curve of the share of the way, to edit in the Graph Editor")
def _curve(route: Route, settings: Following) -> Timing:
    """`Journey` reads the curve itself, where there is one."""
    raise SplineToolsError("A generator has no timing curve. Use bake_follow, or another timing.")
