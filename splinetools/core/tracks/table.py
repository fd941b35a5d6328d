"""Delimited text cut into columns: finds the delimiter and the header, and sets titles and comments aside."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

from ..errors import SplineToolsError, warn
from .header import Column, has_position, is_unit, named_columns
from .numbers import is_number
from .track import MAX_POINTS, error_at, too_many_points

_DELIMITERS = ("\t", ";", ",", "|", " ")
_TOP = 200
"""The header is looked for in this many lines."""
_COMMENT = re.compile(
    r"""[^\S\n]*"?(?:#(?!N/A|[A-Z/0]+[!?])|//|%)+\s*(?:(?:columns|fields|format)\s*:)?""", re.IGNORECASE
)
_REMARK = re.compile(r'(?<=[\d.])[ \t]{1,99}#(?!N/A|[A-Z/0]+[!?])[^"]{0,999}$')
_BLANK = ' \t,;|"\u00a0\f'
_ROW = re.compile(rf"\n(?=[-\d]|(?!{_COMMENT.pattern})[{_BLANK}]*[^{_BLANK}\n])", re.IGNORECASE)


class Line(NamedTuple):
    number: int
    text: str
    is_comment: bool


@dataclass(frozen=True)
class Table:
    columns: list[Column]
    rows: list[list[str]]
    lines: list[int]
    delimiter: str

    def cells(self, column: Column) -> list[str]:
        return [row[column.index] for row in self.rows]


def read_table(text: str, name: str) -> Table:
    lines = _lines(text)
    top = list(islice(lines, 2 * _TOP))
    delimiter = _find_delimiter([line.text for line in top if not line.is_comment])
    start, names = _find_header(top[:_TOP], delimiter)
    body = [line for line in top[start:] if not line.is_comment]
    if names:
        columns = named_columns(names)
        units = _split(body[0].text, delimiter) if body else []
        if len(units) == len(names) and all(map(is_unit, units)):
            body = body[1:]
            columns = [replace(c, unit=units[c.index].strip("()[] -").casefold() or c.unit) for c in columns]
    else:
        body, columns = _without_header(body, delimiter, name)
    if not body:
        raise SplineToolsError(f"{name} has no points. Give it a row of x, y and z for each.")
    if _has_rows(text, below=top[-1].number, more_than=MAX_POINTS - len(body)):
        raise too_many_points(name)
    body += lines
    rows, numbers = _rows(body, delimiter, name)
    least = max(column.index for column in columns) + 1
    most = len(names) or max(least, _count(rows[0]))
    for row, number in zip(rows, numbers, strict=True):
        if len(row) < least:
            raise error_at(
                name, number, f"the row has {len(row)} of {most} values. Complete it, or delete it."
            )
        if any(row[most:]):
            mend = "With decimal commas, separate by semicolons." if delimiter == "," else "Mend the row."
            raise error_at(name, number, f"the row has {_count(row)} values for {most} columns. {mend}")
    if {"total", "totals", "sum"} & {cell.casefold().rstrip(":") for cell in rows[-1]}:
        raise error_at(name, numbers[-1], "the row is a total, not a point. Delete it.")
    return Table(columns, rows, numbers, delimiter)


def _has_rows(text: str, below: int, more_than: int) -> bool:
    """Counts the lines that are neither blank nor comments, far faster than `_lines` can read them."""
    if text.count("\n") - below < more_than:
        return False
    rows = _ROW.finditer(text, sum(len(line) + 1 for line in text.split("\n", below)[:below]) - 1)
    return next(islice(rows, more_than, None), None) is not None


def _lines(text: str) -> Iterator[Line]:
    """All but the blank ones, and the comments that are too far down to be the header."""
    number, position, count = 1, 0, 0
    for match in re.finditer(r"[^\n]+", text):
        number += match.start() - position
        position, line = match.end(), match[0]
        if line.strip(_BLANK):
            comment = _COMMENT.match(line)
            count += 1
            if not comment:
                yield Line(number, _REMARK.sub("", line) if "#" in line else line, False)
            elif count <= _TOP:
                yield Line(number, line[comment.end() :], True)


def _reader(texts: Iterable[str], delimiter: str) -> "csv._reader":  # type: ignore[name-defined]
    if delimiter == " ":
        texts = (" ".join(text.split()) for text in texts)
    return csv.reader(texts, delimiter=delimiter, skipinitialspace=True, strict=True)


def _split(text: str, delimiter: str) -> list[str]:
    try:
        return [cell.strip() for cell in next(_reader([text], delimiter))]
    except (csv.Error, StopIteration):
        return [cell.strip(' "') for cell in text.split(delimiter)]


def _rows(body: list[Line], delimiter: str, name: str) -> tuple[list[list[str]], list[int]]:
    """A quoted cell may run over several lines, so the rows get their own line numbers."""
    reader = _reader((line.text.rstrip(" ") for line in body), delimiter)
    rows, numbers, done = [], [], 0
    try:
        for row in reader:
            rows.append([cell.strip() for cell in row])
            numbers.append(body[done].number)
            done = reader.line_num
    except csv.Error:
        raise error_at(name, body[done].number, "a quotation mark is out of place. Mend the row.") from None
    return rows, numbers


def _count(cells: list[str]) -> int:
    """Without the empty cells that a spreadsheet pads a row with."""
    return max((index + 1 for index, cell in enumerate(cells) if cell), default=0)


def _find_delimiter(texts: list[str]) -> str:
    """The one under which the most text reads as numbers, two or more to a row."""

    def score(delimiter: str) -> tuple[int, int]:
        rows = [_split(text[:5000], delimiter) for text in texts]
        numbers = [list(filter(is_number, row)) for row in rows]
        return sum(len("".join(row)) for row in numbers if len(row) > 1), sum(len(row) > 1 for row in rows)

    return max(_DELIMITERS, key=score)


def _find_header(top: list[Line], delimiter: str) -> tuple[int, list[str]]:
    """Where the rows start, and the names of their columns, if a line above the first point has them."""
    start, header = 0, list[str]()
    for index, line in enumerate(top):
        cells = [cell for cell in _split(line.text, delimiter) if cell]
        numbers = sum(map(is_number, cells))
        if not line.is_comment and numbers > (0 if header else max(len(cells) - 1, 1)):
            break
        is_weaker = header and line.is_comment and not top[start - 1].is_comment
        if not is_weaker and (names := _names_in(line, delimiter)):
            start, header = index + 1, names
    return start, header


def _names_in(line: Line, delimiter: str) -> list[str]:
    for each in (delimiter, *_DELIMITERS):
        names = _split(re.sub(r"\s(?=[(\[])", "", line.text) if each == " " else line.text, each)
        columns = named_columns(names)
        # A sentence such as "x and y are in metres" is no header.
        is_prose = each == " " and len(columns) < len(names) and (each != delimiter or "and" in names)
        if has_position(columns) and not is_prose:
            return names
    return []


def _without_header(body: list[Line], delimiter: str, name: str) -> tuple[list[Line], list[Column]]:
    """The lines below any title, and their columns of numbers as x, y and z."""
    top = [_split(line.text, delimiter) for line in body[:_TOP]]
    full = [row for row in top if sum(map(is_number, row)) > 1]
    if not full:
        if any(is_number(cell) for row in top for cell in row):
            raise SplineToolsError(f"{name} has no points: no row has two numbers, x and y.")
        return [], []
    typical = sorted(full, key=_count)[len(full) // 2]

    def is_title(row: list[str]) -> bool:
        if _count(row) == _count(typical):
            return not any(is_number(a) and is_number(b) for a, b in zip(row, typical, strict=False))
        return not (row and is_number(row[0]))

    start = next(index for index, row in enumerate(top) if not is_title(row))
    indices = [
        index
        for index in range(_count(typical))
        if any(index < len(row) and is_number(row[index]) for row in top[start:])
    ]
    names = top[start - 1] if start and _count(top[start - 1]) == _count(typical) else []
    if names and (len(indices) > 3 or named_columns(names)):
        problem = "the header needs columns named x and y, or latitude and longitude. Rename them."
        raise error_at(name, body[start - 1].number, problem)
    if len(indices) > 3:
        problem = f"{len(indices)} columns and no header to say what they are. Add one, such as x,y,z,width."
        raise error_at(name, body[start].number, problem)
    if names:
        shown = ", ".join(names[index][:20] for index in indices)
        warn(f"{name}: the columns {shown} were read as {', '.join('xyz'[: len(indices)])}.")
    return body[start:], [Column(index, role) for index, role in zip(indices, "xyz", strict=False)]
