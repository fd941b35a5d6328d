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
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_DAY_OF_MONTH = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_WORDED_DATES = [
    re.compile(rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s+)?{pattern}", re.IGNORECASE)
    for pattern in (
        rf"{_DAY_OF_MONTH}[-/ ]?{_MONTH}[-/, ]*(?P<year>\d{{4}}|\d\d)(?:,? at |,?[T:\s])(?P<clock>.*)",
        rf"{_MONTH}[-/ ]{_DAY_OF_MONTH}[-/, ]+(?P<year>\d{{4}}|\d\d)(?:,? at |,?\s)(?P<clock>.*)",
        rf"(?P<year>\d{{4}})[-/ ]{_MONTH}[-/ ]{_DAY_OF_MONTH}[T\s](?P<clock>.*)",
        rf"{_MONTH}\s+{_DAY_OF_MONTH} (?P<clock>.*) (?P<year>\d{{4}})",
    )
]
_DAY_OR_MONTH_FIRST = re.compile(r"\d\d?[-/]")
_UNSET_CLOCK = re.compile(r"\d{2,4}[-/]00[-/]00\b.*|0{2,4}[-/]00[-/]00T.*|00[-/.]00[-/.]0{2,4}\b.*")
_COUNT = re.compile(r"\d{1,19}(?:\.\d{1,19})?")
_SERIAL_DAYS = (20_000, 80_000)
"""1954 to 2119, as spreadsheets count."""
_TOO_FAST = 1000.0


def counted_seconds(counts: Floats, metres: float) -> Floats:
    """Numbers with no unit, as seconds. `metres` is the length of the track."""
    known = counts[~np.isnan(counts)]
    middle = float(np.median(known)) if len(known) else 0.0
    near = known[np.abs(known - middle) <= 30]  # One wild time must not count.
    span = float(np.ptp(near)) if len(near) > 1 else np.inf
    # The seconds of a day look alike, but no track is over in one second, or moves that fast.
    if _SERIAL_DAYS[0] < middle < _SERIAL_DAYS[1] and span < max(1, metres / _TOO_FAST):
        seconds = counts * _DAY
        # Six decimals of a day are a twentieth of a second.
        return seconds.round() if np.nanmax(np.abs(seconds - seconds.round())) < 0.05 else seconds
    # Counted from 1970, seconds stay under 1e11 for three thousand years: more are a smaller unit.
    while middle > 1e11:
        counts, middle = counts / 1000, middle / 1000
    return counts


def read_moments(cells: Sequence[str]) -> Floats:
    """Seconds: NaN where a time is missing, and infinite where the clock was not set. No zone means UTC."""
    if any(cells) and all(not cell or _COUNT.fullmatch(cell) for cell in cells):
        return counted_seconds(np.array([float(cell or "nan") for cell in cells]), 0.0)
    readings, errors = [], []
    for day_first in (True, False):
        try:
            readings.append(_read_all(cells, day_first))
        except CellError as error:
            errors.append(error)
        if not any(map(_DAY_OR_MONTH_FIRST.match, cells)):
            break
    if not readings:
        raise max(errors, key=lambda error: error.row)
    # Of 01/02 and 02/02 as days or as months, a track means the reading that keeps its points together.
    return min(readings, key=lambda seconds: np.nansum(np.abs(np.diff(seconds[np.isfinite(seconds)]))))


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
    known = np.isfinite(seconds)
    if known.any() and np.all((seconds[known] >= 0) & (seconds[known] <= _DAY)):
        # Times of day start again at midnight. A running median keeps one wild time from passing for that.
        padded = np.pad(seconds[known], 1, mode="edge")
        steady = np.median([padded[:-2], padded[1:-1], padded[2:]], axis=0)
        seconds[known] += _DAY * np.cumsum(np.diff(steady, prepend=0) < -_DAY / 2)
    return seconds


def _read(cell: str, day_first: bool) -> float:
    if cell.casefold() in MISSING:
        return np.nan
    if cell[:4].isdigit():
        try:
            moment = datetime.fromisoformat(cell)
            return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
        except ValueError:
            pass
    if _UNSET_CLOCK.fullmatch(cell):
        return np.inf
    match = _MOMENT.fullmatch(cell) or _MOMENT.fullmatch(_in_figures(cell[:100]))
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


def _in_figures(cell: str) -> str:
    """With a date such as 4 Mar 2024 as 2024-3-4. `strptime` would go by the user's language."""
    for pattern in _WORDED_DATES:
        if date := pattern.fullmatch(cell):
            month = _MONTHS.index(date["month"].casefold()) + 1
            return f"{date['year']:0>4}-{month}-{date['day']} {date['clock'].strip()}"
    return cell


def _midnight(date: str, day_first: bool) -> float:
    parts = re.split(r"[-/.]", date)
    a, b, c = map(int, parts)
    year, month, day = (a, b, c) if len(parts[0]) > 2 else (c, b, a) if day_first else (c, a, b)
    return datetime(year + 2000 * (year < 100), month, day, tzinfo=UTC).timestamp()
