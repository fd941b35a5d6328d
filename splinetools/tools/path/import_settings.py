"""What an imported path is made from, and what its recipe remembers."""

import json
import numbers
import pathlib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import bpy
from bpy.types import Collection, Object

from ...blender import context
from ...core.digest import digest
from ...core.errors import SplineToolsError
from ...core.spline import KINDS
from ...core.tracks import ChosenColumns, Datum, Track, check_column_key, load_track
from ...core.up import UP_MODES
from ...engine.memory import Memory
from ...engine.settings import (
    REQUIRED,
    Settings,
    Text,
    Unit,
    choice,
    declarer,
    file,
    flag,
    number,
    object_name,
    whole,
)
from ...engine.settings.values import refuse
from .draping import clearance_setting, grade_setting
from .ground import ground_setting
from .settings import closed_setting, tangents_setting

_PAIR = re.compile(r'\s*([^=,;]+?)\s*=\s*("(?:[^"\\]|\\["\\])*"|[^,;="]*[^,;="\s])\s*(?:[,;]|$)')
_EXAMPLE = 'Give pairs such as x=East, y=2 in a field, or {"x": "East", "y": 2} in Python.'


@dataclass(frozen=True)
class ColumnNames(Text):
    """A mapping, which Blender shows and stores as `x=East, y=2`."""

    def check(self, value: object) -> ChosenColumns | None:
        pairs = _parsed(value) if isinstance(value, str) else value
        if not isinstance(pairs, Mapping):
            raise refuse(value, _EXAMPLE)
        checked: dict[str, str | int] = {}
        for key, column in pairs.items():
            check_column_key(str(key))
            if isinstance(column, str) and column.strip() and column.isprintable():
                checked[" ".join(re.split(r"[=,;]", key)).strip()] = column.strip()
            elif isinstance(column, numbers.Integral) and not isinstance(column, bool) and int(column) >= 0:
                checked[" ".join(re.split(r"[=,;]", key)).strip()] = int(column)
            else:
                raise refuse(column, f"Give the header of the {key} column, or its number from 0.")
        return checked or None

    def accepts(self) -> str:
        return 'a header or a number from 0 for each meaning, such as `{"x": "East", "y": 2}`'

    def to_plain(self, value: ChosenColumns | str | None) -> str:
        if not isinstance(value, Mapping):
            return value or ""
        return ", ".join(f"{key}={_spelt(column)}" for key, column in value.items())

    def write(self, holder: Any, value: ChosenColumns | str | None) -> None:
        super().write(holder, self.to_plain(value))

    def read(self, holder: Any) -> ChosenColumns | str | None:
        """Text that was mistyped stays text, for `check` to refuse."""
        typed: str = super().read(holder) or ""
        try:
            return _parsed(typed) or None
        except SplineToolsError:
            return typed


def _parsed(text: str) -> ChosenColumns:
    pairs: dict[str, str | int] = {}
    position, text = 0, text.strip()
    while position < len(text):
        match = _PAIR.match(text, position) if len(text) < 5000 and text.isprintable() else None
        if not match:
            raise refuse(text, _EXAMPLE)
        column, position = match[2], match.end()
        is_number = re.fullmatch(r"-?[0-9]{1,9}", column)
        pairs[match[1]] = int(column) if is_number else json.loads(column) if column[0] == '"' else column
    return pairs


def _spelt(column: str | int) -> str:
    needs_quotes = isinstance(column, str) and re.search(r'[,;="]|^-?\d+$', column)
    return json.dumps(column, ensure_ascii=False) if needs_quotes else str(column)


class ImportPath(Settings):
    file: str = file(REQUIRED, "A CSV, GPX, KML or GeoJSON file")
    closed: bool = closed_setting()
    track: int | None = whole(
        None, "Which of the file's tracks, from 0. If not set, the longest", min=0, unset=-1, group="Points"
    )
    name: str | None = object_name("path")
    kind: str = choice(
        "CUBIC", "The shape between the points", {key: KINDS[key] for key in ("CUBIC", "LINEAR")}
    )
    tangents: str = tangents_setting("CENTRIPETAL")
    up: str = choice(
        "AUTO",
        "Which way is up along the path",
        {
            "AUTO": "Automatic: The file's up vectors; else upright for latitudes and longitudes; else level",
            **{key: UP_MODES[key] for key in ("LEVEL", "MIN_TWIST", "UPRIGHT")},
        },
    )
    simplify: float = number(
        0.0,
        "Drop the points that stray no more than this from the rest",
        unit=Unit.LENGTH,
        min=0,
        group="Points",
    )
    empties: bool = flag(
        False, "Make an empty for each point, to edit the path by", stored=False, group="Points"
    )
    up_axis: str = choice(
        "AUTO",
        "The axis that is up in a table of x, y and z",
        {
            "AUTO": "Automatic: Y if the file's up vectors say so, else Z",
            "Z": "Z: As in Blender",
            "Y": "Y: As in most game engines and coaster programs",
        },
        group="Table",
    )
    columns: ChosenColumns | None = declarer(ColumnNames)(
        None,
        "Which column is which, by header or by number from 0, as in x=East, y=2",
        group="Table",
    )
    ground: Object | Collection | None = ground_setting(
        "What the path lies on, in place of the file's heights"
    )
    clearance: float = clearance_setting()
    max_grade: float | None = grade_setting()

    def location(self) -> pathlib.Path:
        return pathlib.Path(
            bpy.path.abspath(self.file) if self.file.startswith("//") else self.file
        ).expanduser()

    def load(self, datum: Datum | None = None) -> Track:
        scale = context.metres_per_unit()
        return load_track(
            self.location(), self.track, self.closed, scale, self.simplify, self.up_axis, self.columns, datum
        )

    def source(self) -> str:
        """Changes when the file must be read again. Stored recipes hold it, so defaults add nothing to it."""
        table = (self.up_axis, self.columns) if self.columns or self.up_axis != "AUTO" else ()
        return digest(self.file, self.track, self.simplify, *table)

    def up_mode(self, is_geographic: bool, has_ups: bool) -> str:
        if self.up != "AUTO":
            return self.up
        return "WAYPOINTS" if has_ups else "UPRIGHT" if is_geographic else "LEVEL"


class Imported(Memory):
    source: str = ""
    drawing: str = ""
    """A digest of the settings that the curve was last drawn with."""
    contents: str = ""
    """A digest of the curve as it was drawn."""
    notes: list[str] | None = None
    geographic: bool = False
    origin: list[float] | None = None
    degrees: list[float] | None = None
    origin_of: str = ""
    """A digest of the settings and the units that these two are for."""
    is_displaced: bool = False
