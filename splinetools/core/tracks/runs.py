"""What GPX, KML and GeoJSON have in common: several runs of fixes, of which one becomes the track."""

from collections import defaultdict, deque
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
    """The parts of one feature, joined where their ends touch. Without times, in any order and direction."""
    unused = {index: part for index, part in enumerate(parts) if part.fixes}
    by_end = defaultdict[tuple[str, str, int], deque[int]](deque)
    for index, part in unused.items():
        for end in (0,) if part.fixes[0].time else (0, -1):
            by_end[part.fixes[end].lon, part.fixes[end].lat, end].append(index)

    def extend(fixes: list[Fix]) -> bool:
        for end, step in ((0, 1), (-1, -1)):  # At a junction, one that runs the same way comes first.
            waiting = by_end[fixes[-1].lon, fixes[-1].lat, end]
            while waiting:
                if part := unused.pop(waiting.popleft(), None):
                    onward = part.fixes[::step]
                    fixes += onward[fixes[-1].time == onward[0].time :]
                    return True
        return False

    runs = []
    for run in filter(None, (unused.pop(index, None) for index in list(unused))):
        for _ in range(2):  # Onwards from each end.
            while extend(run.fixes):
                pass
            if run.fixes[0].time:
                break
            run.fixes.reverse()
        runs.append(run)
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
