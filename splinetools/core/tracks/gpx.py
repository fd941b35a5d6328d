"""GPX 1.0 and 1.1."""

import re

from .markup import XmlReader, limit_points
from .runs import Fix, Run, chosen_track
from .track import Track, error_at

_POINT_OF = {"trkpt": "trk", "rtept": "rte", "wpt": "gpx"}
_POINT_TAG = re.compile(r"<(?:\w+:)?(?:trkpt|rtept|wpt)\s")


def read_gpx(text: str, name: str, index: int | None, metres_per_unit: float) -> Track:
    limit_points(_POINT_TAG, text, name)
    reader = _GpxReader(name)
    reader.parse(text)
    kinds = [(noun, reader.runs[tag]) for noun, tag in (("track", "trk"), ("route", "rte"), ("track", "gpx"))]
    return chosen_track(kinds, name, index, metres_per_unit)


class _GpxReader(XmlReader):
    root = "gpx"

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.runs: dict[str, list[Run]] = {"trk": [], "rte": [], "gpx": []}
        self.point: tuple[Fix, int] | None = None
        """The open point, and its depth."""
        self.namespaces: dict[str, str] = {}

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if not self.open:
            self.namespaces = attributes
        if tag in self.runs and len(self.open) == (tag != "gpx"):
            self.runs[tag].append(Run(is_recorded=tag == "trk"))
        elif tag in _POINT_OF and not self.point and "extensions" not in self.open[:4]:
            if _POINT_OF[tag] not in self.open[:2] or not self.runs[_POINT_OF[tag]]:
                raise error_at(self.name, self.line(), f"<{tag}> must be inside <{_POINT_OF[tag]}>. Move it.")
            get = attributes.get
            fix = Fix(
                self.line(),
                get("lon", "").strip(),
                get("lat", "").strip(),
                get("ele", "").strip(),
                get("time", "").strip(),
            )
            self.runs[_POINT_OF[tag]][-1].fixes.append(fix)
            self.point = fix, len(self.open)
        elif self.point and "xmlns" in attributes and attributes["xmlns"] != self._namespace(""):
            self.prefixes[-1] = "another namespace"

    def end(self, tag: str, text: str) -> None:
        if self.point:
            fix, depth = self.point
            if len(self.open) == depth:
                self.point = None
            elif len(self.open) == depth + 1 and tag in ("ele", "time") and self._is_gpx(self.prefixes[-1]):
                setattr(fix, tag, text.strip())
        elif tag == "name" and len(self.open) == 2 and self.open[1] in ("trk", "rte"):
            self.runs[self.open[1]][-1].name = " ".join(text.split())

    def _namespace(self, prefix: str) -> str:
        return self.namespaces.get(f"xmlns:{prefix}".rstrip(":"), prefix)

    def _is_gpx(self, prefix: str) -> bool:
        """GPX 1.0 lets an extension put an <x:ele> of its own straight into a point."""
        return not prefix or self._namespace(prefix) == self._namespace(self.prefixes[-2])
