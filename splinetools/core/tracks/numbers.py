"""Numbers as people write them: 1.5, 1,5, 1 234,5, "12 m", 45°16'24"N."""

import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from ..arrays import Floats
from .track import CellError, refuse_where

MISSING = {"", "-", "--", "\N{EM DASH}", "na", "n/a", "#n/a", "nan", "null", "none"}
_LARGEST = 1e19

_GAP = "[ '\u2019\u00a0\u202f\u2009]"
_SIGN = "[-+\u2212\u2013]?"
_DIGITS = (
    rf"\d{{1,3}}(?:{_GAP}\d{{3}})+(?:[.,]\d+)?"
    r"|\d{1,3}(?:,\d{2,3})*,\d{3}(?:\.\d+)?|\d{1,3}(?:\.\d{3})+(?:,\d+)?"
    r"|\d+(?:[.,]\d+|\.)?|[.,]\d+"
)
_NUMBER = re.compile(rf"'?({_SIGN})({_DIGITS})([eE][-+]?\d+)?\s*([A-Za-z°]{{1,12}})?")
_COULD_BE_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_PART = r"(\d+(?:[.,]\d+)?)"
_BEARING = re.compile(
    rf"""([NSEW-])?\s?{_PART}\s?°(?:\s?{_PART}\s?['\u2032\u2019])?(?:\s?{_PART}\s?(?:["\u2033\u201d]|''))?\s?([NSEW])?"""
)


def is_number(cell: str) -> bool:
    return len(cell) < 64 and bool(_NUMBER.fullmatch(cell) or _BEARING.fullmatch(cell))


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The marks that these cells show to be decimal ones. 1,234 shows nothing."""
    marks = set()
    for match in filter(None, map(_NUMBER.fullmatch, cells)):
        if match[3] or not _COULD_BE_THOUSANDS.fullmatch(match[2]):
            marks.add(_last_single_mark(match[2]))
    return marks - {""}


def read_numbers(
    cells: Sequence[str], what: str, marks: set[str], units: Mapping[str, float], scale: float = 1.0
) -> Floats:
    """A column, with NaN where a value is missing.

    `marks` are the file's decimal marks. A number is multiplied by its own unit, or else by `scale`.
    """
    values = _plain(cells) if marks == {"."} else None
    if values is None:
        own = decimal_marks(cells)
        values = np.empty(len(cells))
        for row, cell in enumerate(cells):
            try:
                values[row] = _read(cell, own, marks, units, scale)
            except ValueError as error:
                raise CellError(row, f'the {what} "{cell[:40]}" {error}') from None
    else:
        values = np.clip(values, -1e99, 1e99) * scale
    refuse_where(
        np.abs(values) > _LARGEST, lambda row: f"the {what} {cells[row][:40]} is too large. Mend it."
    )
    return values


def _plain(cells: Sequence[str]) -> Floats | None:
    """The usual case, at numpy's speed."""
    try:
        return None if "_" in "".join(cells) else np.fromiter(map(float, cells), float, len(cells))
    except ValueError:
        return None


def _read(cell: str, own: set[str], marks: set[str], units: Mapping[str, float], scale: float) -> float:
    if cell.casefold() in MISSING:
        return np.nan
    if "°" in units and (bearing := _BEARING.fullmatch(cell)):
        parts = (float((part or "0").replace(",", ".")) for part in bearing.group(2, 3, 4))
        sign = -1 if {bearing[1], bearing[5]} & {"S", "W", "-"} else 1
        return sign * sum(part / 60**place for place, part in enumerate(parts)) * units["°"]
    match = _NUMBER.fullmatch(cell)
    if not match or (match[4] and match[4].lower() not in units):
        raise ValueError("is not a number. Mend the row, or start it with # to leave it out.")
    sign_text, digits, exponent, unit = match.groups("")
    mark = _last_single_mark(digits)
    if not exponent and _COULD_BE_THOUSANDS.fullmatch(digits):
        if len(own) == 1:
            mark = mark if mark in own else ""
        elif marks != {mark}:
            raise ValueError("could be decimals or thousands. Save the file without thousands separators.")
    whole, fraction = digits.rsplit(mark, 1) if mark else (digits, "")
    value = float(f"{''.join(filter(str.isdigit, whole))}.{fraction}{exponent}")
    return (value if sign_text in "+" else -value) * (units[unit.lower()] if unit else scale)


def _last_single_mark(digits: str) -> str:
    mark = "," if digits.rfind(",") > digits.rfind(".") else "."
    return mark if digits.count(mark) == 1 else ""
