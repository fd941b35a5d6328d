"""Dates and times of day as seconds. Only their differences matter."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime

import numpy as np

from ..arrays import Floats
from .numbers import MISSING
from .track import CellError

_DAY = 86400.0
_MOMENT = re.compile(
    r"(?:(?P<date>\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}),?[T\s]\s*)?"
    r"(?P<first>\d{1,4}):(?P<second>[0-5]?\d(?:[.,]\d+)?)(?::(?P<third>[0-6]?\d(?:[.,]\d+)?))?\s*"
    r"(?:(?P<half>[AP])\.?M\.?)?\s*(?:Z|UTC|GMT)?(?:(?P<sign>[-+])(?P<hours>\d\d):?(?P<minutes>\d\d)?)?",
    re.IGNORECASE,
)


def read_moments(cells: Sequence[str]) -> Floats:
    """Seconds, with NaN where a time is missing. A time with no zone is taken for UTC."""
    readings, errors = [], []
    for day_first in (True, False):
        try:
            readings.append(_read_all(cells, day_first))
        except CellError as error:
            errors.append(error)
        if not any(re.match(r"\d\d?[-/]", cell) for cell in cells):
            break
    if not readings:
        raise max(errors, key=lambda error: error.row)
    # Of 01/02 and 02/02 as days or as months, a track means the reading that keeps its points together.
    return min(readings, key=lambda seconds: np.nansum(np.abs(np.diff(seconds[~np.isnan(seconds)]))))


def _read_all(cells: Sequence[str], day_first: bool) -> Floats:
    seconds = np.empty(len(cells))
    for row, cell in enumerate(cells):
        try:
            seconds[row] = _read(cell, day_first)
        except (ValueError, OverflowError):
            problem = (
                f'the time "{cell[:40]}" cannot be read. Give seconds, 14:30:05 or 2024-05-31T14:30:05Z.'
            )
            raise CellError(row, problem) from None
    known = ~np.isnan(seconds)
    if np.all((seconds[known] >= 0) & (seconds[known] <= _DAY)):
        # Times of day start again at midnight.
        seconds[known] += _DAY * np.cumsum(np.diff(seconds[known], prepend=0) < -_DAY / 2)
    return seconds


def _read(cell: str, day_first: bool) -> float:
    if cell.casefold() in MISSING:
        return np.nan
    if cell[:4].isdigit():
        try:
            moment = datetime.fromisoformat(cell)
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        except ValueError:
            pass
    match = _MOMENT.fullmatch(cell)
    if not match:
        raise ValueError(cell)
    first, second, third = (
        float((match[key] or "0").replace(",", ".")) for key in ("first", "second", "third")
    )
    if not (match["third"] or match["date"] or match["half"]):
        return first * 60 + second  # A lap time, 1:23.4.
    if match["half"]:
        first = first % 12 + 12 * (match["half"].upper() == "P")
    zone = int(match["hours"] or 0) * 3600 + int(match["minutes"] or 0) * 60
    clock = first * 3600 + second * 60 + third + (zone if match["sign"] == "-" else -zone)
    return clock + (_midnight(match["date"], day_first) if match["date"] else 0.0)


def _midnight(date: str, day_first: bool) -> float:
    parts = re.split(r"[-/.]", date)
    a, b, c = map(int, parts)
    year, month, day = (a, b, c) if len(parts[0]) > 2 else (c, b, a) if day_first else (c, a, b)
    return datetime(year + 2000 * (year < 100), month, day, tzinfo=UTC).timestamp()
