"""Delimited text cut into columns: finds the delimiter and the header, and sets titles and comments aside."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

from ..errors import SplineToolsError, suggest, warn
from .header import ChosenColumns, Column, has_position, index_of, is_unit, named_columns
from .numbers import is_number
from .track import MAX_POINTS, error_at, too_many_points

_DELIMITERS = ("\t", ";", ",", "|", " ")
_TOP = 200
"""The header is looked for in this many lines."""
_COMMENT = re.compile(
    r"""[^\S\n]*"?(?:#(?!N/A|[A-Z/0]+[!?])|//|%)+\s*(?:(?:columns|fields|format)\s*:)?""", re.IGNORECASE
)
_TIGHT_MARK = re.compile(r'"?(?:#|//|%)[^\s#/%]')
"""Starts a comment, or a name such as "#2 gate"."""
_REMARK = re.compile(r'(?<=[\d.])[ \t]{1,99}#(?!N/A|[A-Z/0]+[!?])[^"]{0,999}$')
_BLANK = ' \t,;|"\u00a0\f'
_ROW = re.compile(rf"\n(?=[-\d]|(?!{_COMMENT.pattern})[{_BLANK}]*[^{_BLANK}\n])", re.IGNORECASE)


class Line(NamedTuple):
    number: int
    text: str
    is_comment: bool
    whole: str
    """With its comment mark, or the remark at its end."""


@dataclass(frozen=True)
class Table:
    columns: list[Column]
    rows: list[list[str]]
    lines: list[int]
    delimiter: str
    names: list[str]
    """The header; empty if there is none."""

    def cells(self, column: Column) -> list[str]:
        return [row[column.index] for row in self.rows]


def read_table(text: str, name: str, chosen: ChosenColumns) -> Table:
    lines = _lines(text)
    top = list(islice(lines, 2 * _TOP))
    delimiter = _find_delimiter([line.text for line in top if not line.is_comment])
    start, names = _find_header(top[:_TOP], delimiter, chosen)
    _check_chosen(chosen, names, top[:_TOP], delimiter, name)
    columns = named_columns(names, chosen)
    has_labels = all(each.index for each in columns) and not any(
        is_number(cell)
        for line in top[start:]
        if not line.is_comment
        for cell in _split(line.text, delimiter)[:1]
    )
    body = list(_data(top[start:], delimiter, len(names), has_labels))
    if names:
        units = _split(body[0].text, delimiter) if body else []
        if len(units) == len(names) > max(each.index for each in columns) and all(map(is_unit, units)):
            body = body[1:]
            columns = [replace(c, unit=units[c.index].strip("()[] -").casefold() or c.unit) for c in columns]
    else:
        body, columns = _without_header(body, delimiter, name, columns)
    if not body:
        raise SplineToolsError(f"{name} has no points. Give it a row of x, y and z for each.")
    if _has_rows(text, below=top[-1].number, more_than=MAX_POINTS - len(body)):
        raise too_many_points(name)
    body += _data(lines, delimiter, len(names), has_labels)
    if len(body) > MAX_POINTS:
        raise too_many_points(name)
    rows, numbers = _rows(body, delimiter, name)
    least = max(column.index for column in columns) + 1
    most = len(names) or _count(rows[0])
    if chosen and least > most:
        raise SplineToolsError(
            f"{name} has no column {least - 1}. They count from 0, and the last is {most - 1}."
        )
    most = max(least, most)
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
    return Table(columns, rows, numbers, delimiter, names)


def _check_chosen(
    chosen: ChosenColumns, names: list[str], top: list[Line], delimiter: str, name: str
) -> None:
    rows = [_split(line.text, delimiter) for line in top]
    known = names or [cell for row in rows for cell in row if cell and not is_number(cell)]
    for value in chosen.values():
        if index_of(value, known) is None:
            raise SplineToolsError(f'{name} has no column "{str(value)[:40]}". {suggest(value, known)}')
    if not names and any(isinstance(value, str) for value in chosen.values()):
        raise SplineToolsError(f"{name}: columns must give x and y, or latitude and longitude. Add them.")


def _data(lines: Iterable[Line], delimiter: str, width: int, has_labels: bool) -> Iterator[Line]:
    """Without the comments. A name may hold a comment mark too, which shows by the values after it."""
    for line in lines:
        if line.is_comment:
            if has_labels and _TIGHT_MARK.match(line.whole):
                cells = _split(line.whole, delimiter)
                if sum(map(is_number, cells)) > 1 and len(cells) == (width or len(cells)):
                    yield line._replace(text=line.whole, is_comment=False)
        elif (
            line.text != line.whole and len(_split(line.text, delimiter)) < max(width, 2) and delimiter != " "
        ):
            yield line._replace(text=line.whole)
        else:
            yield line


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
        if line.strip(_BLANK) and not line.startswith("```"):
            comment = _COMMENT.match(line)
            count += 1
            if not comment:
                yield Line(number, _REMARK.sub("", line) if "#" in line else line, False, line)
            elif count <= _TOP or _TIGHT_MARK.match(line):
                yield Line(number, line[comment.end() :], True, line)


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
    """The one that fits the header to the rows, or else under which the most text reads as numbers."""

    def score(delimiter: str) -> tuple[bool, int, int]:
        rows = [_split(text[:5000], delimiter) for text in texts]
        numbers = [list(filter(is_number, row)) for row in rows]
        figures = sum(len("".join(row)) for row in numbers if len(row) > 1)
        is_named = any(has_position(named_columns(row, {})) for row in rows[:3] if len(row) == len(rows[-1]))
        return is_named and figures > 0, figures, sum(len(row) > 1 for row in rows)

    return max(_DELIMITERS, key=score)


def _find_header(top: list[Line], delimiter: str, chosen: ChosenColumns) -> tuple[int, list[str]]:
    """Where the rows start, and the names of their columns, if a line above the first point has them."""
    start, header = 0, list[str]()
    widths = {len(_split(line.text, delimiter)) for line in top[-2:] if not line.is_comment}
    for index, line in enumerate(top):
        cells = [cell for cell in _split(line.text, delimiter) if cell]
        numbers = sum(map(is_number, cells))
        if not line.is_comment and numbers > (0 if header else max(len(cells) - 1, 1)):
            break
        is_weaker = header and (
            all(map(is_unit, cells)) or (line.is_comment and not top[start - 1].is_comment)
        )
        if not is_weaker and (names := _names_in(line, delimiter, chosen)):
            # Numbers for the columns fit any line, so the header must also look like one.
            is_plain = has_position(named_columns(names, {}))
            if (
                is_plain
                or not has_position(named_columns([], chosen))
                or (len(names) in widths and not numbers)
            ):
                start, header = index + 1, names
    return start, header


def _names_in(line: Line, delimiter: str, chosen: ChosenColumns) -> list[str]:
    for each in (delimiter, *_DELIMITERS):
        names = _split(re.sub(r"\s(?=[(\[])", "", line.text) if each == " " else line.text, each)
        columns = named_columns(names, chosen)
        # A sentence such as "x and y are in metres" is no header.
        is_prose = each == " " and len(columns) < len(names) and (each != delimiter or "and" in names)
        if has_position(columns) and not is_prose:
            return names
    return []


def _without_header(
    body: list[Line], delimiter: str, name: str, chosen: list[Column]
) -> tuple[list[Line], list[Column]]:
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
    if has_position(chosen):
        return body[start:], chosen
    indices = [
        index
        for index in range(_count(typical))
        if any(index < len(row) and is_number(row[index]) for row in top[start:])
        and all(index != each.index for each in chosen)
    ]
    names = top[start - 1] if start and _count(top[start - 1]) == _count(typical) else []
    if names and (len(indices) > 3 or named_columns(names, {})):
        problem = (
            "the header needs columns named x and y, or latitude and longitude. Rename them, or set columns."
        )
        raise error_at(name, body[start - 1].number, problem)
    if len(indices) > 3:
        problem = f"{len(indices)} columns and no header to say what they are. Add one, or set columns."
        raise error_at(name, body[start].number, problem)
    if names:
        shown = ", ".join(names[index][:20] for index in indices)
        warn(f"{name}: the columns {shown} were read as {', '.join('xyz'[: len(indices)])}.")
    roles = [role for role in "xyz" if all(role != each.role for each in chosen)]
    return body[start:], chosen + [Column(index, role) for index, role in zip(indices, roles, strict=False)]
