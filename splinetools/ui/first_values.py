"""The number that a field starts from when it leaves Auto: close to the tool's choice, so little jumps."""

from typing import Any

import numpy as np

from ..blender import context
from ..blender.types import Properties
from ..core.arrays import running_sum
from ..core.follow.timetable import stops_of
from ..engine.memory import Report
from ..engine.recipe import AnyRecipe
from ..engine.settings import Number, Values
from ..tools.follow.retiming import visits_of
from ..tools.path import read_path

_PLAIN = {"end_speed": 0, "spline": 0, "track": 0, "rings": 32, "count": 10, "delay": 0.5, "duration": 3}
_IN_METRES = {
    "top_speed": 30,
    "grip": 8,
    "acceleration": 4,
    "braking": 8,
    "start_speed": 1,
    "wheel_radius": 0.35,
    "bridge_height": 5,
    "tunnel_depth": 8,
}
_THICKNESSES = {"ROAD": 0.025, "RAILS": 0.07, "TUBES": 0.12}
_OF_WIDTH = {"kerb_width": 0.03, "kerb_height": 0.01, "tolerance": 0.002, "tile": 1}


def first_value(setting: Number, recipe: AnyRecipe | None) -> float:
    """`recipe` is the result as it now is, if there is one."""
    known: dict[str, float] = {name: each / context.metres_per_unit() for name, each in _IN_METRES.items()}
    known |= _PLAIN | {"max_grade": 0.08}
    known |= {"frame_start": context.scene().frame_start, "frame_end": context.scene().frame_end}
    if recipe and (measure := _MEASURES.get(recipe.tool.name)) and (figures := Report.of(recipe).figures):
        known |= measure(recipe.stored, figures)
    return known.get(setting.name, 1)


def _of_follower(stored: Properties, figures: Values) -> dict[str, float]:
    seconds = max(figures["frame_end"] - figures["frame_start"], 1) / context.frame_rate()
    speed = figures["length"] / seconds
    starts = {"start_speed": 0} if stored.timing == "DRIVE" else {}
    return {"duration": seconds, "speed": speed, "turn_distance": speed / 3, **starts}


def _of_extrusion(stored: Properties, figures: Values) -> dict[str, float]:
    path = read_path(stored.path) if stored.path and not stored.width else None
    width = stored.width or 1.0
    if path and path.has_widths:
        frames = path.frames(path.waypoints)
        width = float((frames.width_left + frames.width_right).mean())
    return {
        **{name: share * width for name, share in _OF_WIDTH.items()},
        "width": width,
        "thickness": _THICKNESSES.get(stored.profile, 0.1) * width,
        "height": width if stored.profile == "SQUARE" else 0.09 * width,
        "rings": figures["rings"],
        "spacing": figures["length"] / figures["rings"],
    }


def _of_placement(stored: Properties, figures: Values) -> dict[str, float]:
    return {"count": figures["copies"], "spacing": figures["length"] / max(figures["copies"], 1)}


def _of_walk(stored: Properties, figures: Values) -> dict[str, float]:
    return {"speed": figures["cycle_speed"], "stride": figures["stride"]}


_MEASURES = {
    "bake_follow": _of_follower,
    "bake_walk": _of_walk,
    "extrude": _of_extrusion,
    "place": _of_placement,
}


def first_entry(item: Number, recipe: AnyRecipe, rows: Any, index: int) -> float:
    """For one row of a table, from the rows around it."""
    entries = np.array(item.read_each(rows), float)
    if item.name == "arrival":
        visits = visits_of(recipe)
        if len(visits) == len(rows):
            return float(visits[index, 0])
        return _passing_frame(recipe, entries, np.array([row.hold for row in rows], float), index)
    if item.name in ("land", "lift"):
        found = (each for each in Report.of(recipe).figures["contacts"] if each[0] == rows[index].foot)
        return float(next(found, (0, 0, 0))[1 + (item.name == "lift")])
    known = np.flatnonzero(np.isfinite(entries))
    if item.name == "time":  # Times must rise, so beyond the known ones a waypoint takes a second.
        within = np.clip(index, known[0], known[-1]) if known.size else 0
        return float(max(index - within + (np.interp(index, known, entries[known]) if known.size else 0), 0))
    if item.name != "width":
        return 0.5 * float(rows[index].width if rows[index].width >= 0 else 1)
    return float(np.interp(index, known, entries[known])) if known.size else 1.0


def _passing_frame(recipe: AnyRecipe, arrivals: Any, holds: Any, index: int) -> float:
    """For a result that an earlier release built. The time on the move is shared out by distance."""
    figures, stored = Report.of(recipe).figures, recipe.stored
    first = figures["frame_start"]
    lap_end = (
        first
        + (figures["frame_end"] - first) / stored.laps / (1 + getattr(stored, "ping_pong", 0))
        - holds[-1]
    )
    arrivals[[0, -1]] = np.where(np.isnan(arrivals[[0, -1]]), (first, lap_end), arrivals[[0, -1]])
    stops = stops_of(read_path(stored.path)) if stored.path else ()
    along = stops if len(stops) == len(arrivals) else np.arange(len(arrivals))
    held, known = running_sum(holds)[:-1], np.isfinite(arrivals)
    return float(np.interp(along[index], along[known], (arrivals - held)[known]) + held[index])
