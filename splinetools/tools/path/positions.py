"""A place along a path, given as a share of its length, as a distance or as a waypoint."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from bpy.types import ID, Object

from ...blender import context
from ...blender.types import Properties
from ...core.errors import SplineToolsError
from ...core.path import Path
from ...engine.inputs import Input, Measured
from ...engine.settings import Choice, Number, Reference, Unit, Value, declarer
from .reading import waypoints_of

PathPosition = float | str | Object
"""A distance is text, such as "12 m". Below 0 it counts back from the path's end."""

_HAS_UNIT = re.compile(r"\s*[-+\N{MINUS SIGN}]?[\d.]+(e[-+]?\d+)?\s*(?!e[-+]?\d)[a-z]+\s*", re.I)
_WAYS = {
    "SHARE": "Share: As a share of the path's length",
    "DISTANCE": "Distance: From the path's start, or below 0 from its end",
    "WAYPOINT": "Waypoint: At one of the path's waypoints",
}


@dataclass(frozen=True)
class Position(Number):
    """Blender holds `<name>_by`, `<name>_distance` and `<name>_waypoint` beside the share."""

    @property
    def by(self) -> Choice:
        return Choice("SHARE", "How it is given", _WAYS, name=f"{self.name}_by", label="Given As")

    @property
    def distance(self) -> Number:
        tip = "From the path's start, or below 0 from its end"
        return Number(0.0, tip, name=f"{self.name}_distance", label=self.title, unit=Unit.LENGTH)

    @property
    def waypoint(self) -> Reference:
        return Reference(None, "One of the path's waypoints", name=f"{self.name}_waypoint", label=self.title)

    def check(self, value: object) -> Value:
        if isinstance(value, ID):
            return self.waypoint.check(value)
        if isinstance(value, str) and _HAS_UNIT.fullmatch(value):
            return _in_metres(self.distance.check(value))
        return self.waypoint.check(value) if _is_name(value) else super().check(value)

    def accepts(self) -> str:
        return f'{super().accepts()}, a distance such as `"12 m"`, or a waypoint'

    def properties(self, **common: object) -> dict[str, object]:
        parts = (each.properties(**common) for each in (self.by, self.distance, self.waypoint))
        return super().properties(**common) | {name: prop for each in parts for name, prop in each.items()}

    def operator_properties(self, **common: object) -> dict[str, object]:
        return self.properties(**common) | self.waypoint.operator_properties(**common)

    def write(self, holder: Properties, value: object) -> None:
        if isinstance(value, Object):
            self.by.write(holder, "WAYPOINT")
            self.waypoint.write(holder, value)
        elif isinstance(value, str):
            self.by.write(holder, "DISTANCE")
            self.distance.write(holder, self.distance.check(value))
        else:
            super().write(holder, value)

    def read(self, holder: Properties) -> object:
        by = self.by.read(holder)
        if by == "SHARE":
            return super().read(holder)
        distance: Value = self.distance.read(holder)
        found = self.waypoint.read(holder) if by == "WAYPOINT" else distance and _in_metres(distance)
        return found or self.default

    def from_plain(self, value: object, find: Callable[[str, type[ID]], ID]) -> object:
        return self.waypoint.from_plain(value, find) if _is_name(value) else value


def _is_name(value: object) -> bool:
    return isinstance(value, str) and not re.match(r"\s*[-+.\d\N{MINUS SIGN}]", value)


def _in_metres(distance: float) -> str:
    return f"{distance * context.metres_per_unit():.7g} m"


def position(default: float | None, description: str, **details: Value) -> Value:
    return declarer(Position)(default, description, unit=Unit.FACTOR, min=0, max=1, unset=-1, **details)


def share_of(given: PathPosition, owner: Object, path: Path, is_end: bool = False) -> float:
    """`owner` is the path's object."""
    if isinstance(given, Object):
        rows = [row for row, each in enumerate(waypoints_of(owner)) if each == given]
        if not rows or rows[-1] >= len(path.waypoints):
            raise SplineToolsError(f'"{given.name}" is no waypoint of "{owner.name}". Choose one that is.')
        share = float(path.waypoints[rows[-is_end]] / path.length)
        return share or float(is_end and path.closed)
    if not isinstance(given, str):
        return given
    distance = Number(0, "", unit=Unit.LENGTH).check(given)
    if abs(distance) > path.length * (1 + 1e-6):
        raise SplineToolsError(
            f'"{owner.name}" is only {_in_metres(path.length)} long. Give less than {given}.'
        )
    return min(max(distance / path.length + (distance < 0), 0.0), 1.0)


def position_inputs(owner: Object, *given: PathPosition | None) -> list[Input]:
    """A fingerprint does not tell one object in a setting from another."""
    chosen = [each for each in given if isinstance(each, Object)]
    rows = [row for each in chosen for row, waypoint in enumerate(waypoints_of(owner)) if waypoint == each]
    return [Measured(lambda: rows)] if chosen else []
