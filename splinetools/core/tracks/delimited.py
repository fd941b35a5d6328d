"""The columns of a CSV file, or the like, as a track."""

import math
from collections.abc import Mapping

import numpy as np

from ..arrays import Floats, norm, unit
from ..errors import SplineToolsError, suggest, warn
from .geodesy import geographic_track
from .header import ANGLES, DURATIONS, LENGTHS, ChosenColumns, Column
from .numbers import MISSING, decimal_marks, is_number, read_numbers
from .outliers import placeholders, wild_rows, with_sound_times
from .qualifiers import with_qualifiers
from .table import Table, read_table
from .times import counted_seconds, read_moments
from .track import CellError, Source, Track, error_at, filled_in, refuse_where

_DEGREES = {unit: math.degrees(radians) for unit, radians in ANGLES.items()} | {"e7": 1e-7}
_METRES_A_DEGREE = 111_000.0
_FROM_Y_UP = np.array([(1, 0, 0), (0, 0, 1), (0, -1, 0)])
"""Rows of x, y, z times this are x, -z, y: a quarter turn, as in Blender's own importers."""
_COMPASS = {"latitude": {"n": 1.0, "s": -1.0}, "longitude": {"e": 1.0, "w": -1.0}}


def read_delimited(
    text: str, name: str, metres_per_unit: float, up_axis: str, chosen: ChosenColumns
) -> Track:
    table = read_table(text, name, chosen)
    try:
        return _Reader(with_qualifiers(table), name, metres_per_unit).track(up_axis)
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
        self.source = Source(name, np.array(table.lines))
        sample = [row[column.index] for row in table.rows[:2000] for column in self.columns.values()]
        # Files have semicolons because their numbers have commas.
        has_commas = table.delimiter == ";" and any("," in cell for cell in sample)
        self.marks = decimal_marks(sample) or {"," if has_commas else "."}
        self.is_geographic = self.columns.keys() >= _COMPASS.keys() and (
            not self.columns.keys() >= {"x", "y"} or self.repeats_degrees()
        )

    def repeats_degrees(self) -> bool:
        """Whether x and y are only the longitude and latitude again, as map programs export them."""
        if any(self.columns[role].unit in _DEGREES for role in "xy"):
            return True
        try:
            angles = np.sort(self.angles())
            flat = np.sort(np.column_stack([self.numbers(role, {}) for role in "xy"]))
        except (CellError, SplineToolsError):
            return False  # Lengths have a unit, or the angles are of no use.
        is_same = np.abs(flat - angles).max(axis=1) < 1e-3
        return bool(is_same.sum() > max(1, np.isfinite(flat + angles).all(axis=1).sum() / 2))

    def track(self, up_axis: str) -> Track:
        ups = self.ups()
        if self.is_geographic:
            angles = self.angles()
            steps = norm(np.diff(angles[~np.isnan(angles).any(axis=1)], axis=0))
            points = np.column_stack([angles, self.heights("z") * self.metres_per_unit])
            metres = float(np.median(steps)) * len(steps) * _METRES_A_DEGREE if len(steps) else 0.0
            fixes = self.with_columns(points, ups, np.nan_to_num(angles), metres)
            return geographic_track(fixes, self.source, self.metres_per_unit, is_recorded=True)
        if up_axis == "AUTO":
            up_axis = "Y" if ups is not None and _is_y_up(ups) else "Z"
        points = self.points(up_axis)
        if up_axis == "Y" and ups is not None:
            ups = ups @ _FROM_Y_UP
        metres = float(norm(np.diff(points, axis=0)).sum()) * self.metres_per_unit
        track = with_sound_times(self.with_columns(points, ups, points, metres), self.source)
        in_metres = points * self.metres_per_unit
        is_wild = placeholders(points[:, :2], in_metres) & (points[:, 0] == points[:, 1]) | wild_rows(
            in_metres
        )
        self.source.warn_of(is_wild, "the point leaps far from the track, and was dropped")
        return track.only(~is_wild | is_wild.all())

    def with_columns(self, points: Floats, ups: Floats | None, along: Floats, metres: float) -> Track:
        rolls = self.rolls(along)
        if ups is not None and rolls is not None:
            warn(f"{self.name}: the up vectors give the banking, so the rolls were left out.")
        return Track(points, self.widths(), rolls if ups is None else None, self.times(metres), ups=ups)

    def angles(self) -> Floats:
        """Longitude and latitude."""
        return np.column_stack([self.numbers(role, _DEGREES | _COMPASS[role]) for role in reversed(_COMPASS)])

    def points(self, up_axis: str) -> Floats:
        if up_axis == "Z" and "y" not in self.columns:
            raise SplineToolsError(
                f"{self.name} has x and z, but no y. If its y is up, set the up axis to Y."
            )
        x = self.required("x", self.lengths("x"))
        if up_axis == "Z":
            y = self.required("y", self.lengths("y"))
        else:
            y = 0.0 - self.required("z", self.lengths("z")) if "z" in self.columns else np.zeros(len(x))
        flat = np.column_stack([x, y])
        return np.column_stack([flat, filled_in(self.heights(up_axis.lower()), flat)])

    def heights(self, role: str) -> Floats:
        heights = self.lengths(role)
        if 0 < (missing := int(np.isnan(heights).sum())) < len(heights):
            warn(f"{self.name}: rows with no height got one from their neighbours ({missing:,}).")
        return heights

    def ups(self) -> Floats | None:
        roles = [f"up {axis}" for axis in "xyz"]
        absent = [role for role in roles if role not in self.columns]
        if 0 < len(absent) < 3:
            warn(f"{self.name} has no {absent[0]} column, so its up vectors were left out.")
        if absent:
            return None
        ups = np.column_stack([self.numbers(role, LENGTHS) for role in roles])
        ups[np.isnan(ups).any(axis=1)] = 0
        return unit(ups) if ups.any() else None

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
        if not has_unit and largest > math.pi / 2 + 0.01:  # In radians, it would be upside down.
            assumed = "radians" if _looks_like_radians(known) else "degrees"
            warn(
                f"{self.name}: the rolls have no unit, and were read as {assumed}. "
                "Name the column roll_deg or roll_rad to say which."
            )
            rolls = np.radians(rolls) if assumed == "degrees" else rolls
        rolls[~np.isnan(rolls)] = _unwrapped(rolls[~np.isnan(rolls)])
        return filled_in(rolls, points)

    def times(self, metres: float) -> Floats | None:
        column = self.columns.get("time")
        cells = self.table.cells(column) if column else []
        first = next((cell for cell in cells if cell.casefold() not in MISSING), None)
        if column is None or first is None:
            return None
        if not is_number(first):
            return read_moments(cells)
        times = self.numbers("time", DURATIONS)
        has_unit = column.unit or first[-1].isalpha()
        return times if has_unit else counted_seconds(times, metres)


def _is_y_up(ups: Floats) -> bool:
    """A track is upright for more of its way than it is on its side, and most of all where it starts."""
    _, y, z = ups.mean(axis=0) + ups[ups.any(axis=1).argmax()]
    return bool(y > abs(z))


def _looks_like_radians(rolls: Floats) -> bool:
    """Past half a turn, radians go right round, or peak at whole quarter turns."""
    largest = float(np.abs(rolls).max())
    if largest <= math.pi:
        return bool((2 * rolls % 1).any())
    if largest > 4.001 * math.tau or np.all(rolls == rolls.round()):
        return False
    turns = (rolls[-1] - rolls[0]) / math.tau
    goes_round = round(turns) != 0 and abs(turns - round(turns)) < 0.03
    wraps = largest <= math.tau and np.abs(np.diff(rolls)).max(initial=0) > 5.5
    return bool(goes_round or wraps or abs(math.remainder(largest, math.pi / 2)) < 0.01)


def _unwrapped(rolls: Floats) -> Floats:
    """Rolls that are kept within one turn step from 179 to -179 degrees the short way."""
    steps = np.diff(rolls, prepend=rolls[0])
    wraps = (np.abs(steps) > 5.5) & (np.abs(steps) < math.tau - 0.01) & (np.ptp(rolls) <= math.tau)
    unwrapped: Floats = rolls - math.tau * np.cumsum(np.sign(steps) * wraps)
    return unwrapped
