"""What GPX, KML and GeoJSON have in common: several runs of fixes, of which one becomes the track."""

from dataclasses import dataclass, field

import numpy as np

from ..arrays import norm
from ..errors import SplineToolsError, collected_warnings, warn
from .geodesy import geographic_track
from .numbers import read_numbers
from .times import read_moments
from .track import CellError, Source, Track, error_at


@dataclass(slots=True)
class Fix:
    """One point, as the file spells it."""

    line: int
    lon: str = ""
    lat: str = ""
    ele: str = ""
    time: str = ""


@dataclass
class Run:
    name: str = ""
    is_recorded: bool = False
    """Whether a receiver wrote it. What was drawn on a map may have any shape."""
    fixes: list[Fix] = field(default_factory=list)


def joined(parts: list[Run]) -> list[Run]:
    """The parts of one feature. A part that starts where the last one ended continues it."""
    runs: list[Run] = []
    for part in (each for each in parts if each.fixes):
        end, start = runs[-1].fixes[-1] if runs else None, part.fixes[0]
        if end and (end.lon, end.lat) == (start.lon, start.lat):
            runs[-1].fixes += part.fixes[end.time == start.time :]
        else:
            runs.append(part)
    return runs


def chosen_track(
    kinds: list[tuple[str, list[Run]]], name: str, index: int | None, metres_per_unit: float
) -> Track:
    """From the first kind of run, such as tracks or routes, that has a line to offer."""
    usable = [kind for least in (2, 1) for kind in kinds if any(len(run.fixes) >= least for run in kind[1])]
    if not usable:
        raise SplineToolsError(f"{name} has no points: no track, no line and no waypoint. Export it again.")
    noun, runs = usable[0]
    if index is None:
        index = _longest(runs, noun, name)
    elif not 0 <= index < len(runs):
        raise SplineToolsError(
            f"{name} has no {noun} {index}. They count from 0, and the last is {len(runs) - 1}."
        )
    elif not runs[index].fixes:
        raise SplineToolsError(f"{name}: {noun} {index} has no points. Choose another.")
    return _track(runs[index], name, metres_per_unit)


def _longest(runs: list[Run], noun: str, name: str) -> int:
    filled = {index: run for index, run in enumerate(runs) if run.fixes}
    if len(filled) == 1:
        return next(iter(filled))
    metres = {index: _length(run, name) for index, run in filled.items()}
    longest, *rest = sorted(metres, key=lambda index: -metres[index])

    def label(index: int) -> str:
        title = runs[index].name and f' "{runs[index].name[:40]}"'
        return f"{index}{title} ({metres[index]:,.0f} m)"

    others = ", ".join(map(label, sorted(rest[:20]))) + ", ..." * (len(rest) > 20)
    warn(f"{name}: took the longest {noun}, {label(longest)}. Set the track to choose another: {others}.")
    return longest


def _length(run: Run, name: str) -> float:
    """Only the run that is taken may warn. One that never had a fix has no length."""
    if not any(fix.lat and fix.lon for fix in run.fixes):
        return 0.0
    with collected_warnings():
        return float(norm(np.diff(_track(run, name, 1.0, timed=False).points, axis=0)).sum())


def _track(run: Run, name: str, metres_per_unit: float, timed: bool = True) -> Track:
    source = Source(name, np.array([fix.line for fix in run.fixes]))
    try:
        latitudes, longitudes, heights = (
            # These formats have no thousands separators, so a comma is a decimal one.
            read_numbers([getattr(fix, key).replace(",", ".") for fix in run.fixes], what, {"."}, {})
            for key, what in (("lat", "latitude"), ("lon", "longitude"), ("ele", "elevation"))
        )
        times = read_moments([fix.time for fix in run.fixes]) if timed else None
        fixes = Track(np.column_stack([longitudes, latitudes, heights]), times=times)
        return geographic_track(fixes, source, metres_per_unit, run.is_recorded)
    except CellError as error:
        raise error_at(name, source.lines[error.row], error) from None
