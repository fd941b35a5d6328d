"""KML: lines, the rings of polygons, recorded tracks, or else the placemarks' points."""

import re

from ..errors import SplineToolsError
from .markup import XmlReader, limit_points
from .runs import Fix, Run, chosen_track, joined
from .track import MAX_POINTS, Track, error_at, too_many_points

# The end of a tuple of coordinates, or the start of a track's.
_POINT = re.compile(r",-?[\d.]++(?=[\s<])|<(?:\w+:)?coord>")
_SPACED_COMMA = re.compile(r"(?<![ \t])[ \t]*+,[ \t]*+")


def read_kml(text: str, name: str, index: int | None, metres_per_unit: float) -> Track:
    limit_points(_POINT, text, name)
    reader = _KmlReader(name)
    reader.parse(text)
    if reader.has_links and not reader.count:
        raise SplineToolsError(f"{name} only links to other KML files. Download those, and import one.")
    return chosen_track([("track", reader.runs), ("track", [reader.points])], name, index, metres_per_unit)


class _KmlReader(XmlReader):
    root = "kml"

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.runs: list[Run] = []
        self.points = Run()
        self.has_links = False
        self.count = 0
        self.start_line = 0
        self.times: list[str] = []
        self.fixes: list[Fix] = []
        """Those of the open track, whose times stand apart from them."""
        self._start_placemark()

    def _start_placemark(self) -> None:
        self.title, self.stamp, self.first_point = "", "", len(self.points.fixes)
        self.parts: list[Run] = []

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self.start_line = self.line()
        self.has_links |= tag == "NetworkLink"
        if tag == "MultiTrack" or (tag == "Track" and not (self.parts and self.open[-1] == "MultiTrack")):
            self.parts.append(Run(is_recorded=True))

    def end(self, tag: str, text: str) -> None:
        match self.open[-1] if self.open else "", tag:
            case "Placemark", "name":
                self.title = " ".join(text.split())
            case "TimeStamp", "when" if self.open[-2] == "Placemark" and ":" in text:
                self.stamp = text.strip()
            case "LineString" | "LinearRing", "coordinates":
                self.parts.append(Run(fixes=self._tuples(text)))
            case "Point", "coordinates":
                self.points.fixes += self._tuples(text)
            case "Track", "when":
                self.times.append(text.strip())
            case "Track", "coord":
                self.fixes.append(self._fix(self.start_line, text.split()))
            case _, "Track":
                self._end_track()
            case _, "Placemark" | "kml":
                self._end_placemark()

    def _tuples(self, text: str) -> list[Fix]:
        return [
            self._fix(line, each.split(","))
            for line, row in enumerate(text.split("\n"), self.start_line)
            for each in _SPACED_COMMA.sub(",", row).split()
        ]

    def _fix(self, line: int, values: list[str]) -> Fix:
        self.count += 1
        if self.count > MAX_POINTS:
            raise too_many_points(self.name)
        if any(values[3:]):
            problem = "a point has more than longitude, latitude and height. Put spaces between the points."
            raise error_at(self.name, line, problem)
        return Fix(line, *values[:3])

    def _end_track(self) -> None:
        if self.times and len(self.times) != len(self.fixes):
            problem = f"the track has {len(self.times)} times for {len(self.fixes)} points. Export it again."
            raise error_at(self.name, self.line(), problem)
        for fix, time in zip(self.fixes, self.times, strict=False):
            fix.time = time
        if self.parts:
            self.parts[-1].fixes += self.fixes
        self.times, self.fixes = [], []

    def _end_placemark(self) -> None:
        for run in joined(self.parts):
            run.name = self.title
            self.runs.append(run)
        for fix in self.points.fixes[self.first_point :]:
            fix.time = self.stamp
        self._start_placemark()
