"""What a path through waypoints is made from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from bpy.types import ID, Collection, Object

from ...blender.objects import in_natural_order
from ...core.errors import SplineToolsError
from ...core.spline import KINDS
from ...core.tangents import TANGENT_RULES
from ...core.up import UP_MODES
from ...engine.recipe import AnyRecipe
from ...engine.settings import (
    REQUIRED,
    Choice,
    Column,
    Flag,
    Number,
    Reference,
    Setting,
    Settings,
    Unit,
    Vector,
    choice,
    column,
    declarer,
    flag,
    number,
    object_name,
)
from ...engine.settings.references import find_block
from .draping import clearance_setting, grade_setting
from .ground import ground_setting

MAX_WAYPOINTS = 10_000
TABLE = "rows"
HANDLES = {
    "AUTO": "Automatic: The path's tangent rule places the handles",
    "CORNER": "Corner: The path turns sharply here",
    "ALIGNED": "Aligned: Two empties are the handles, and stay in line with the waypoint",
    "FREE": "Free: Two empties are the handles, and move each by itself",
}
BY_HAND = ("ALIGNED", "FREE")
_LINEAR = {"kind": ("LINEAR",)}

Place = Any
"""An object, or three coordinates at which an empty is to be made."""


@dataclass(frozen=True)
class PlaceSetting(Reference):
    def check(self, value: Any) -> Any:
        if value is None or isinstance(value, str | ID) or not hasattr(value, "__len__"):
            return super().check(value)
        return Vector(None, "").check(value)

    def accepts(self) -> str:
        return "an object or 3 coordinates"

    def to_plain(self, value: Any) -> Any:
        return list(value) if isinstance(value, tuple) else super().to_plain(value)


@dataclass(frozen=True)
class Places(Column):
    """A collection stands for its objects, in the order of their names."""

    def check(self, value: Any) -> Any:
        if isinstance(value, str):
            value = find_block(value, Collection)
        if isinstance(value, Collection):
            objects = list(value.all_objects)
            value = in_natural_order([each for each in objects if each.type == "EMPTY"] or objects)
        if hasattr(value, "__len__") and len(value) > MAX_WAYPOINTS:
            raise SplineToolsError(
                f"{len(value):,} are past the limit of {MAX_WAYPOINTS:,}. "
                "Use fewer, or import the points from a file, without empties."
            )
        return super().check(value)

    def accepts(self) -> str:
        return f"a collection, or {super().accepts()}"

    def from_plain(self, value: Any, find: Callable[[str, type[ID]], Any]) -> Any:
        return find(value, Collection) if isinstance(value, str) else super().from_plain(value, find)


def places(description: str) -> Any:
    item = PlaceSetting(REQUIRED, "", name="object", label="Waypoint")
    return declarer(Places)(REQUIRED, description, item, table=TABLE)


def _each(description: str, item: Setting) -> Any:
    return column(None, description, item, table=TABLE)


def _width(description: str, name: str, label: str) -> Any:
    return _each(description, Number(None, "", name=name, label=label, unit=Unit.LENGTH, min=0, unset=-1))


def kind_setting() -> Any:
    return choice("CUBIC", "The shape between the waypoints", KINDS)


def tangents_setting(default: str) -> Any:
    return choice(default, "Where automatic handles go", TANGENT_RULES, when={"kind": ("CUBIC",)})


def closed_setting() -> Any:
    return flag(False, "Join the last point to the first")


class BuildPath(Settings):
    waypoints: Sequence[Place] = places("The points of the path, in order")
    kind: str = kind_setting()
    tangents: str = tangents_setting("SIXTH")
    closed: bool = closed_setting()
    up: str = choice("LEVEL", "Which way is up along the path", UP_MODES)
    rolls: Sequence[float] | None = _each(
        "Turn about the direction of travel at a waypoint. Positive lowers the right side",
        Number(0.0, "", name="roll", unit=Unit.ANGLE),
    )
    name: str | None = object_name("path")
    widths: Sequence[float | None] | None = _width(
        "Width of an extrusion at a waypoint. If not set, it comes from the other waypoints", "width", "Width"
    )
    widths_left: Sequence[float | None] | None = _width(
        "Width to the left of a waypoint. If not set, it is half the width", "width_left", "Left Width"
    )
    widths_right: Sequence[float | None] | None = _width(
        "Width to the right of a waypoint. If not set, it is half the width", "width_right", "Right Width"
    )
    radii: Sequence[float] | None = _each(
        "Scale of an extrusion's profile at a waypoint", Number(1.0, "", name="radius", min=0)
    )
    handles: Sequence[str] | None = _each(
        "How a cubic path passes a waypoint", Choice("AUTO", "", HANDLES, name="handles")
    )
    left_handles: Sequence[Place] | None = _each(
        "The handle before an aligned or free waypoint. If not given, an empty is made",
        PlaceSetting(None, "", name="left_handle"),
    )
    right_handles: Sequence[Place] | None = _each(
        "The handle after an aligned or free waypoint. If not given, an empty is made",
        PlaceSetting(None, "", name="right_handle"),
    )
    times: Sequence[float | None] | None = _each(
        "When a recorded track reached a waypoint. If not set, it is not known",
        Number(None, "", name="time", unit=Unit.TIME, min=0, unset=-1),
    )
    stops: Sequence[float] | None = _each(
        "How long a recorded track stood at a waypoint", Number(0.0, "", name="stop", unit=Unit.TIME, min=0)
    )
    ground: Object | Collection | None = ground_setting("What the path lies on, between the waypoints too")
    clearance: float = clearance_setting()
    max_grade: float | None = grade_setting()
    corner_radius: float = number(
        0.0, "Round the corners with arcs of this radius", unit=Unit.LENGTH, min=0, soft_max=50, when=_LINEAR
    )
    sag: float = number(
        0.0,
        "Hang each span, with its middle this share of its length lower",
        min=-10,
        max=10,
        soft_max=0.5,
        when=_LINEAR,
    )
    pinned: Sequence[bool] | None = _each(
        "Keep a waypoint at its own height, off the ground", Flag(False, "", name="pinned")
    )

    def check(self) -> None:
        for name in COLUMNS:
            entries = getattr(self, name)
            if entries is not None and len(entries) != len(self.waypoints):
                raise SplineToolsError(
                    f"{name} has {len(entries)} entries, for {len(self.waypoints)} waypoints. "
                    "Give one for each."
                )

    def entries(self, name: str) -> list[Any]:
        """A column, with its default for each waypoint if it was not given."""
        return list(getattr(self, name) or [COLUMNS[name].item.default] * len(self.waypoints))

    def rows(self) -> list[dict[str, Any]]:
        """One a waypoint, by the columns' names."""
        return [dict(zip(COLUMNS, row, strict=True)) for row in zip(*map(self.entries, COLUMNS), strict=True)]

    def rows_reversed(self) -> list[dict[str, Any]]:
        """Those of the same path in the world, run the other way."""
        rows = self.rows()[::-1]
        end = max((row["times"] + row["stops"] for row in rows if row["times"] is not None), default=0)
        for row in rows:
            row["rolls"] = -row["rolls"]
            row["times"] = None if row["times"] is None else max(0.0, end - row["times"] - row["stops"])
            for left, right in (("widths_left", "widths_right"), ("left_handles", "right_handles")):
                row[left], row[right] = row[right], row[left]
        return rows

    def with_rows(self, rows: Sequence[dict[str, Any]]) -> "BuildPath":
        return self.changed(**{name: [row.get(name) for row in rows] for name in COLUMNS})


COLUMNS = {name: each for name, each in BuildPath.declared.items() if isinstance(each, Column)}


def objects_of(recipe: AnyRecipe) -> list[Object]:
    """A path's waypoints and handles."""
    rows = getattr(recipe.stored, TABLE)
    return [each for row in rows for each in (row.object, row.left_handle, row.right_handle) if each]
