"""The columns of a CSV file, or the like, as a track."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ..arrays import Floats
from ..errors import SplineToolsError, suggest, warn
from .geodesy import geographic_track
from .header import ANGLES, DURATIONS, LENGTHS, Column
from .numbers import MISSING, decimal_marks, is_number, read_numbers
from .table import Table, read_table
from .times import read_moments
from .track import CellError, Track, error_at, filled_in, refuse_where

_DEGREES = {unit: math.degrees(radians) for unit, radians in ANGLES.items()}
_COMPASS = {"latitude": {"n": 1.0, "s": -1.0}, "longitude": {"e": 1.0, "w": -1.0}}


def read_delimited(text: str, name: str, metres_per_unit: float) -> Track:
    table = read_table(text, name)
    try:
        return _Reader(table, name, metres_per_unit).track()
    except CellError as error:
        raise error_at(name, table.lines[error.row], error) from None


class _Reader:
    def __init__(self, table: Table, name: str, metres_per_unit: float) -> None:
        self.table, self.name, self.metres_per_unit = table, name, metres_per_unit
        self.columns: dict[str, Column] = {}
        for column in table.columns:
            first = self.columns.setdefault(column.role, column)
            if first is not column and first.rank == column.rank:
                raise SplineToolsError(
                    f"{name}: columns {first.index + 1} and {column.index + 1} are both the {column.role}. "
                    "Rename the one that is not meant."
                )
        self.is_geographic = not self.columns.keys() >= {"x", "y"}
        sample = [row[column.index] for row in table.rows[:2000] for column in self.columns.values()]
        # Files have semicolons because their numbers have commas.
        has_commas = table.delimiter == ";" and any("," in cell for cell in sample)
        self.marks = decimal_marks(sample) or {"," if has_commas else "."}

    def track(self) -> Track:
        heights = self.lengths("z")
        if 0 < (missing := int(np.isnan(heights).sum())) < len(heights):
            warn(f"{self.name}: rows with no height got one from their neighbours ({missing:,}).")
        if self.is_geographic:
            angles = [self.required(role, self.numbers(role, _DEGREES | _COMPASS[role])) for role in _COMPASS]
            track = geographic_track(
                angles[0], angles[1], heights * self.metres_per_unit, self.metres_per_unit
            )
        else:
            flat = np.column_stack([self.required(role, self.lengths(role)) for role in "xy"])
            track = Track(np.column_stack([flat, filled_in(heights, flat)]))
        return replace(track, widths=self.widths(), rolls=self.rolls(track.points), times=self.times())

    def numbers(self, role: str, units: Mapping[str, float], bare: float = 1.0) -> Floats:
        column = self.columns.get(role)
        if column is None:
            return np.full(len(self.table.rows), np.nan)
        if column.unit and column.unit not in units:
            raise SplineToolsError(
                f'{self.name}: "{column.unit}" in the header is no unit for the {role}. '
                f"{suggest(column.unit, units)}"
            )
        return read_numbers(self.table.cells(column), role, self.marks, units, units.get(column.unit, bare))

    def lengths(self, role: str) -> Floats:
        units = {unit: metres / self.metres_per_unit for unit, metres in LENGTHS.items()}
        return self.numbers(role, units, units["m"] if self.is_geographic else 1.0)

    @staticmethod
    def required(role: str, values: Floats) -> Floats:
        refuse_where(np.isnan(values), lambda _: f"the {role} is missing. Fill it in, or delete the row.")
        return values

    def widths(self) -> Floats | None:
        whole, left, right = (self.lengths(role) for role in ("width", "left width", "right width"))
        refuse_where((whole < 0) | (left < 0) | (right < 0), lambda _: "a width is negative. Mend the row.")
        sides = np.column_stack([left, right])
        other = sides[:, ::-1]
        # A side that is not given is the rest of the whole width, or half of it, or as wide as the other.
        for guess in (np.maximum(whole[:, None] - other, 0), whole[:, None] / 2, other):
            sides = np.where(np.isnan(sides), guess, sides)
        return None if np.isnan(sides).all() else sides

    def rolls(self, points: Floats) -> Floats | None:
        rolls = self.numbers("roll", ANGLES)
        known = rolls[~np.isnan(rolls)]
        if not len(known):
            return None
        column, largest = self.columns["roll"], np.abs(known).max()
        has_unit = column.unit or any(
            cell.lower().endswith(tuple(ANGLES)) for cell in self.table.cells(column)
        )
        if not has_unit and largest > math.pi:
            is_degrees = largest > 4.001 * math.tau or bool(np.all(known == known.round()))
            unit = "degrees" if is_degrees else "radians"
            warn(
                f"{self.name}: the rolls have no unit, and were read as {unit}. "
                "Name the column roll_deg or roll_rad to say which."
            )
            rolls = np.radians(rolls) if is_degrees else rolls
        return filled_in(rolls, points)

    def times(self) -> Floats | None:
        column = self.columns.get("time")
        cells = self.table.cells(column) if column else []
        first = next((cell for cell in cells if cell.casefold() not in MISSING), None)
        if column is None or first is None:
            return None
        if not is_number(first):
            return read_moments(cells)
        times = self.numbers("time", DURATIONS)
        # Counted from 1970, seconds stay under 1e11 for three thousand years: more are a smaller unit.
        while not column.unit and np.nanmin(times) > 1e11:
            times = times / 1000
        return times
