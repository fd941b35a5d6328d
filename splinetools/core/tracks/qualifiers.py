"""Columns that change what another means: a hemisphere, a unit, a date, or whether there was a fix.

Each is written into the cells that it qualifies, which then read as if the file had spelt them out.
"""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace

from .header import ANGLES, DURATIONS, LENGTHS, Column, named_columns, words_of
from .numbers import MISSING, is_number
from .table import Table
from .track import CellError

_HEMISPHERES = {"latitude": ("n", "s", "north", "south"), "longitude": ("e", "w", "east", "west")}
_HEMISPHERE_WORDS = {"n", "s", "e", "w", "ns", "ew", "hemisphere", "hemi", "hem", "ref", "indicator"}
_AXIS_WORDS = {"lat", "latitude", "lon", "lng", "long", "longitude"}
_LENGTH_ROLES = ("x", "y", "z", "width", "left width", "right width")
_NO_FIX = {"0", "v", "void", "invalid", "false", "no", "none", "no fix", "nofix", "no_fix"}
_FIX_NAME = re.compile(r"(gps |gnss )?(valid|validity|is valid|has fix|fix( type| quality| status| valid)?)")
_PACKED_ANGLE = re.compile(r"(-?\d{1,3})([0-5]\d\.\d+)")
_PACKED_CLOCK = re.compile(r"([01]?\d|2[0-3])([0-5]\d)([0-5]\d(?:\.\d+)?)")


def with_qualifiers(table: Table) -> Table:
    """The table's rows are changed in place."""
    qualifiers = _Qualifiers(table)
    qualifiers.join_angles()
    qualifiers.join_units()
    qualifiers.join_times()
    qualifiers.blank_void_fixes()
    qualifiers.refuse_mixed_zones()
    return replace(table, columns=qualifiers.columns)


class _Qualifiers:
    def __init__(self, table: Table) -> None:
        self.table, self.columns = table, list(table.columns)
        self.by_role = {column.role: column for column in reversed(table.columns)}
        used = {column.index for column in self.by_role.values()}
        self.spare = {index: words_of(name) for index, name in enumerate(table.names) if index not in used}

    def cells(self, index: int) -> list[str]:
        return [row[index] if index < len(row) else "" for row in self.table.rows]

    def named(self, pattern: str | re.Pattern[str]) -> Iterator[int]:
        return (index for index, words in self.spare.items() if re.fullmatch(pattern, " ".join(words)))

    def holds_only(self, index: int, allowed: Collection[str]) -> bool:
        values = {cell.casefold() for cell in set(self.cells(index))} - MISSING
        return bool(values) and all(value in allowed for value in values)

    def rewrite(self, column: Column, index: int, join: Callable[[str, str], str]) -> None:
        """Joins each cell that has a value with its qualifier, if that has one."""
        for row, qualifier in zip(self.table.rows, self.cells(index), strict=True):
            if row[column.index].casefold() not in MISSING and qualifier.casefold() not in MISSING:
                row[column.index] = join(row[column.index], qualifier)

    def join_angles(self) -> None:
        for role, letters in _HEMISPHERES.items():
            if column := self.by_role.get(role):
                for unit, mark in (("min(utes)?", "'"), ("sec(onds)?", '"')):
                    for index in self.named(rf"{role[:3]}[a-z]* {unit}"):
                        self.rewrite(column, index, _appending(mark))
                for index, words in self.spare.items():
                    # A heading of N or S is no hemisphere, so the name or the place must tell.
                    is_beside = abs(index - column.index) == 1 and not {"heading", "course", "wind"} & {
                        *words
                    }
                    is_named = (_HEMISPHERE_WORDS | _AXIS_WORDS) & {*words}
                    if (is_beside or is_named) and self.holds_only(index, letters):
                        self._unpack(column)
                        self.rewrite(column, index, _with_hemisphere)
                        break
                    if is_named and index == column.index + 1:
                        self._refuse_strays(index, letters)

    def _refuse_strays(self, index: int, letters: Collection[str]) -> None:
        cells = [cell.casefold() for cell in self.cells(index)]
        if any(cell in letters for cell in cells):
            row = next(row for row, cell in enumerate(cells) if cell not in {*letters, *MISSING})
            raise CellError(row, f'"{cells[row][:20]}" is no hemisphere. Give N or S, and E or W.')

    def _unpack(self, column: Column) -> None:
        """Beside a hemisphere, receivers write 48 degrees 7.038 minutes as 4807.038."""
        cells = [cell for cell in self.table.cells(column) if cell.strip("0.")]
        if all(map(_PACKED_ANGLE.fullmatch, cells)) and all(cell.index(".") > 3 for cell in cells):
            for row in self.table.rows:
                row[column.index] = _PACKED_ANGLE.sub(r"\1°\2'", row[column.index])

    def join_units(self) -> None:
        for index in self.named(r"(.* )?(units?|uom)"):
            subject = [each.role for each in named_columns([" ".join(self.spare[index][:-1])], {})]
            if not subject and len(self.spare[index]) > 1 and self.spare[index][0] not in ("length", "pos"):
                continue  # The unit of something that is not read.
            for roles, units in ((_LENGTH_ROLES, LENGTHS), (("roll",), ANGLES), (("time",), DURATIONS)):
                if subject or self.holds_only(index, units):
                    for role in self.by_role.keys() & roles & {*(subject or roles)}:
                        self.rewrite(self.by_role[role], index, _with_unit)

    def join_times(self) -> None:
        dates = list(self.named(r"(utc |gps |local )?(date|day)( utc)?"))
        column = self.by_role.get("time")
        if column is None:
            timed = (index for index in dates if any(":" in cell for cell in self.cells(index)))
            self.columns += [Column(index, "time") for index in timed][:1]
            return
        cells = [cell for cell in self.table.cells(column) if cell.casefold() not in MISSING]
        if (
            dates
            and not column.unit
            and all(len(cell) > 5 and _PACKED_CLOCK.fullmatch(cell) for cell in cells)
        ):
            self.rewrite(column, dates[0], lambda cell, _: _PACKED_CLOCK.sub(r"\1:\2:\3", cell))
        elif not all(re.match(r"\d\d?:", cell) for cell in cells):
            for index in self.named(r"nsecs?|nanosecs?|nanoseconds|nanos"):
                self.rewrite(column, index, _with_fraction(9))
            dates = []
        for index in self.named(r"ms|msec|millis|milliseconds?"):
            if all(len(cell) < 4 for cell in self.cells(index)):
                self.rewrite(column, index, _with_fraction(3))
        for index in self.named(r"am ?pm|meridiem"):
            self.rewrite(column, index, "{} {}".format)
        for index in self.named(r"(time ?)?zone|tz|(utc )?offset"):
            self.rewrite(column, index, _with_zone)
        for index in dates[:1]:
            if all(
                re.search(r"\d[-/. ]\w+[-/., ]+\d|[a-z]{3} \d", each)
                for each in set(self.cells(index))
                if each
            ):
                self.rewrite(column, index, lambda cell, date: f"{date.removesuffix(' 00:00:00')} {cell}")

    def blank_void_fixes(self) -> None:
        flags = [*self.named(_FIX_NAME), *(i for i in self.named("status") if self.holds_only(i, ("a", "v")))]
        for index in flags if "latitude" in self.by_role else ():
            cells = self.cells(index)
            # A column that only counts the fixes is no flag, nor is one that was never set.
            if len(set(cells)) < min(len(cells), 8) and not all(cell.casefold() in _NO_FIX for cell in cells):
                for row, cell in zip(self.table.rows, cells, strict=True):
                    if cell.casefold() in _NO_FIX:
                        row[self.by_role["latitude"].index] = ""

    def refuse_mixed_zones(self) -> None:
        east = self.by_role.get("x")
        is_grid = (
            east and east.index < len(self.table.names) and "east" in self.table.names[east.index].casefold()
        )
        for index in self.named("(utm )?zone( number)?" if is_grid else "utm zone( number)?"):
            zones = [
                (row, zone[0])
                for row, cell in enumerate(self.cells(index))
                if (zone := re.match(r"\d+", cell))
            ]
            row = next((row for row, zone in zones if zone != zones[0][1]), None)
            if row is not None and self.by_role.keys() >= _HEMISPHERES.keys():
                self.columns = [each for each in self.columns if each.role not in ("x", "y")]
            elif row is not None:
                raise CellError(
                    row, "the UTM zone changes. Export in one zone, or as latitude and longitude."
                )


def _appending(mark: str) -> Callable[[str, str], str]:
    return lambda cell, part: f"{cell}{'°' * ('°' not in cell)}{part}{mark}"


def _with_hemisphere(cell: str, hemisphere: str) -> str:
    """A sign and an S say the same thing twice."""
    is_negative = hemisphere[0].upper() in "SW"
    if not (is_negative and is_number(cell)):
        return cell
    return cell.lstrip("-+\u2212").rstrip("SW ") + hemisphere[0].upper()


def _with_unit(cell: str, unit: str) -> str:
    return f"{cell} {unit}" if is_number(cell) and cell[-1].isdigit() else cell


def _with_fraction(digits: int) -> Callable[[str, str], str]:
    return lambda cell, part: (
        f"{cell}.{part:0>{digits}}" if re.search(r"(^|:)\d+$", cell) and part.isdigit() else cell
    )


def _with_zone(cell: str, zone: str) -> str:
    offset = re.fullmatch(r"(?:UTC|GMT)?([-+])(\d\d?):?(\d\d)?", zone)
    is_bare = re.search(r":[\d.]+( [AP]M)?$", cell) and not re.search(r":\d\d[-+]", cell)
    return f"{cell}{offset[1]}{offset[2]:0>2}:{offset[3] or '00'}" if offset and is_bare else cell
