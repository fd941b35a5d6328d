"""GeoJSON: lines, the rings of polygons, or else the points."""

import json
import re
from collections.abc import Iterator

from ..errors import SplineToolsError, suggest
from .markup import limit_points
from .runs import Fix, Run, chosen_track, joined
from .track import Track, error_at

_POSITION = re.compile(r"\[\s*+[-\d]")
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.)*+"|[\[\n]')
_DEPTHS = {
    "Point": 0,
    "MultiPoint": 1,
    "LineString": 1,
    "MultiLineString": 2,
    "Polygon": 2,
    "MultiPolygon": 3,
}
"""How many arrays lie round a position."""


def read_geojson(text: str, name: str, index: int | None, metres_per_unit: float) -> Track:
    limit_points(_POSITION, text, name)
    try:
        # Numbers stay text, to be read as those of the other formats are.
        document = json.loads(text, parse_float=str, parse_int=str, parse_constant=str)
        reader = _Reader(name, dict(zip(map(id, _arrays(document)), _array_lines(text), strict=False)))
        reader.read(document)
    except json.JSONDecodeError as error:
        problem = f"the JSON is broken or cut short ({error.msg}). Mend or export it again."
        raise error_at(name, error.lineno, problem) from None
    except RecursionError:
        raise SplineToolsError(f"{name} is nested too deeply to be GeoJSON. Export it again.") from None
    if not reader.is_geojson:
        kind = "TopoJSON" if _member(document, "type") == "Topology" else "JSON"
        raise SplineToolsError(f"{name} is {kind}, but not GeoJSON. Convert it to GeoJSON, GPX, KML or CSV.")
    return chosen_track([("track", reader.runs), ("track", [reader.points])], name, index, metres_per_unit)


def _arrays(value: object) -> Iterator[object]:
    """In the order of their opening brackets."""
    if isinstance(value, list):
        yield value
    for part in value.values() if isinstance(value, dict) else _items(value):
        if not isinstance(part, str):
            yield from _arrays(part)


def _array_lines(text: str) -> Iterator[int]:
    """The line of each opening bracket, which the parser does not tell."""
    line = 1
    for match in _STRING_OR_BRACKET.finditer(text):
        line += match[0] == "\n"
        if match[0] == "[":
            yield line


def _member(value: object, *keys: str) -> object:
    """The first of these that is there."""
    return next((value[key] for key in keys if value.get(key)), None) if isinstance(value, dict) else None


def _items(value: object) -> list[object]:
    return value if isinstance(value, list) else []


def _leaves(value: object) -> list[str]:
    if isinstance(value, list):
        return [leaf for part in value for leaf in _leaves(part)]
    return [_text(value)]


def _text(value: object) -> str:
    return "" if value is None else str(value).strip()


class _Reader:
    def __init__(self, name: str, lines: dict[int, int]) -> None:
        self.name, self.lines = name, lines
        self.runs: list[Run] = []
        self.points = Run()
        self.is_geojson = False

    def read(self, node: object, properties: object = None) -> None:
        kind = _text(_member(node, "type"))
        self.is_geojson |= kind in (*_DEPTHS, "Feature", "FeatureCollection", "GeometryCollection")
        if kind in _DEPTHS:
            self._geometry(kind, _member(node, "coordinates"), properties)
        elif _member(node, "geometry"):  # A feature, however its type is spelt.
            self.read(_member(node, "geometry"), _member(node, "properties"))
        elif _member(node, "coordinates"):
            line = self.lines.get(id(_member(node, "coordinates")), 1)
            raise error_at(self.name, line, f'"{kind[:40]}" is no type of geometry. {suggest(kind, _DEPTHS)}')
        for part in _items(node) or _items(_member(node, "features", "geometries")):
            self.read(part, properties)

    def _geometry(self, kind: str, coordinates: object, properties: object) -> None:
        lists = [coordinates] if _DEPTHS[kind] or not coordinates else [[coordinates]]
        for _ in range(_DEPTHS[kind] - 1):
            lists = [part for each in lists for part in _items(each)]
        title = " ".join(_text(_member(properties, "name", "Name", "NAME", "title")).split())
        parts = [Run(title, fixes=[self._fix(each, part) for each in _items(part)]) for part in lists]
        fixes = [fix for part in parts for fix in part.fixes]
        # GeoJSON has no times. These are where converters from GPX put them.
        times = _leaves(
            _member(_member(properties, "coordinateProperties"), "times")
            or _member(properties, "coordTimes", "times", "timestamps", "time", "timestamp")
        )
        is_timed = len(times) == len(fixes) and any(
            ":" in each or each.replace(".", "").isdigit() for each in times
        )
        for fix, time in zip(fixes, times if is_timed else (), strict=False):
            fix.time = time
        if kind.endswith("Point"):
            self.points.fixes += fixes
        else:
            self.runs += [Run(title, True, fixes)] if is_timed else joined(parts)

    def _fix(self, position: object, part: object) -> Fix:
        line = self.lines.get(id(position)) or self.lines.get(id(part), 1)
        if position is not None and not isinstance(position, list):
            raise error_at(self.name, line, "a position must be [longitude, latitude]. Mend it.")
        return Fix(line, *map(_text, _items(position)[:3]))
