"""GPX 1.0 and 1.1."""

import re
from dataclasses import dataclass, field, replace
from itertools import islice
from xml.parsers import expat

import numpy as np

from ..arrays import norm
from ..errors import SplineToolsError, warn
from .geodesy import geographic_track
from .numbers import read_numbers
from .times import read_moments
from .track import MAX_POINTS, CellError, Track, error_at, refuse_where, too_many_points

_POINT_OF = {"trkpt": "trk", "rtept": "rte", "wpt": "gpx"}
_POINT_TAG = re.compile(r"<(?:\w+:)?(?:trkpt|rtept|wpt)\s")


@dataclass
class _Run:
    """A track, a route, or all the waypoints, as text."""

    name: str = ""
    lines: list[int] = field(default_factory=list)
    cells: dict[str, list[str]] = field(
        default_factory=lambda: {k: [] for k in ("lat", "lon", "ele", "time")}
    )


def read_gpx(text: str, name: str, index: int | None, metres_per_unit: float) -> Track:
    if next(islice(_POINT_TAG.finditer(text), MAX_POINTS, None), None):
        raise too_many_points(name)
    found = _Parser(name).parse(text)
    kinds = [(noun, found[tag]) for noun, tag in (("track", "trk"), ("route", "rte"), ("track", "gpx"))]
    usable = [kind for least in (2, 1) for kind in kinds if any(len(run.lines) >= least for run in kind[1])]
    if not usable:
        raise SplineToolsError(f"{name} has no points: no track, no route and no waypoint.")
    noun, runs = usable[0]
    if index is None:
        index = _longest(runs, noun, name)
    elif not 0 <= index < len(runs):
        raise SplineToolsError(
            f"{name} has no {noun} {index}. They count from 0, and the last is {len(runs) - 1}."
        )
    elif not runs[index].lines:
        raise SplineToolsError(f"{name}: {noun} {index} has no points. Choose another.")
    return _track(runs[index], name, metres_per_unit, timed=True)


def _longest(runs: list[_Run], noun: str, name: str) -> int:
    filled = {index: run for index, run in enumerate(runs) if run.lines}
    if len(filled) == 1:
        return next(iter(filled))
    metres = {i: float(norm(np.diff(_track(run, name).points, axis=0)).sum()) for i, run in filled.items()}
    longest, *rest = sorted(metres, key=lambda index: -metres[index])

    def label(index: int) -> str:
        title = runs[index].name and f' "{runs[index].name[:40]}"'
        return f"{index}{title} ({metres[index]:,.0f} m)"

    others = ", ".join(map(label, sorted(rest[:20]))) + ", ..." * (len(rest) > 20)
    warn(f"{name}: took the longest {noun}, {label(longest)}. Set the track to choose another: {others}.")
    return longest


def _track(run: _Run, name: str, metres_per_unit: float = 1.0, timed: bool = False) -> Track:
    try:
        latitudes, longitudes, heights = (
            # GPX has no thousands separators, so a comma is a decimal one.
            read_numbers([cell.replace(",", ".") for cell in run.cells[key]], what, {"."}, {})
            for key, what in (("lat", "latitude"), ("lon", "longitude"), ("ele", "elevation"))
        )
        refuse_where(np.isnan(latitudes + longitudes), lambda _: "a point needs both lat and lon. Mend it.")
        track = geographic_track(latitudes, longitudes, heights, metres_per_unit)
        return replace(track, times=read_moments(run.cells["time"])) if timed else track
    except CellError as error:
        raise error_at(name, run.lines[error.row], error) from None


class _Parser:
    """Streams the XML, which keeps memory low and gives each point its line."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.runs: dict[str, list[_Run]] = {"trk": [], "rte": [], "gpx": []}
        self.open: list[str] = []
        self.text: list[str] = []
        self.point: tuple[_Run, int] | None = None
        """The run that the open point belongs to, and the point's depth."""
        self.skipped_lines = 0
        self.expat = expat.ParserCreate()
        self.expat.buffer_text = True
        self.expat.StartElementHandler, self.expat.EndElementHandler = self.start, self.end
        self.expat.CharacterDataHandler = self.text.append
        self.expat.EntityDeclHandler = self.refuse_entity

    def parse(self, text: str) -> dict[str, list[_Run]]:
        start = text.index("<")
        self.skipped_lines = text.count("\n", 0, start)
        try:
            self.expat.Parse(text[start:], True)
        except expat.ExpatError as error:
            problem = (
                f"the XML is broken or cut short ({expat.ErrorString(error.code)}). Mend or export it again."
            )
            raise error_at(self.name, error.lineno + self.skipped_lines, problem) from None
        return self.runs

    def line(self) -> int:
        return self.expat.CurrentLineNumber + self.skipped_lines

    def refuse_entity(self, *_: object) -> None:
        raise error_at(
            self.name, self.line(), "the XML defines entities, which GPX never needs. Remove them."
        )

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        tag = tag.rpartition(":")[2]
        if not self.open and tag != "gpx":
            raise SplineToolsError(
                f"{self.name} is XML, but not GPX: it starts with <{tag[:40]}>. Convert it."
            )
        if tag in self.runs and len(self.open) == (tag != "gpx"):
            self.runs[tag].append(_Run())
        elif tag in _POINT_OF and not self.point and "extensions" not in self.open[:4]:
            if _POINT_OF[tag] not in self.open[:2] or not self.runs[_POINT_OF[tag]]:
                raise error_at(self.name, self.line(), f"<{tag}> must be inside <{_POINT_OF[tag]}>. Move it.")
            run = self.runs[_POINT_OF[tag]][-1]
            run.lines.append(self.line())
            for key, cells in run.cells.items():
                cells.append(attributes.get(key, "").strip())
            self.point = run, len(self.open)
        self.open.append(tag)
        self.text.clear()

    def end(self, _: str) -> None:
        tag = self.open.pop()
        if self.point:
            run, depth = self.point
            if len(self.open) == depth:
                self.point = None
            elif len(self.open) == depth + 1 and tag in ("ele", "time"):
                run.cells[tag][-1] = "".join(self.text).strip()
        elif tag == "name" and len(self.open) == 2 and self.open[1] in ("trk", "rte"):
            self.runs[self.open[1]][-1].name = " ".join("".join(self.text).split())
