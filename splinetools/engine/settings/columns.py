"""Settings that hold a list. Lists that run in step are stored as the columns of one table."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass

from bpy.types import ID, Object

from ...blender.types import Properties
from ...core.errors import SplineToolsError
from .base import REQUIRED, Setting, Values, declarer
from .values import refuse

NO_VALUE = "-"
"""Stands for None in a job file's list, since TOML has no word for it."""


@dataclass(frozen=True)
class Column(Setting):
    """The table's first column sets its length. A column that holds only defaults reads as None."""

    item: Setting
    """One entry. Its `name` is its property in a row."""
    _: KW_ONLY
    table: str
    shown: bool = False
    rows_for: Callable[[Values], Sequence[Object | int] | None] | None = None
    """For a table's first column: what each row belongs to, if that follows from another setting."""

    def check(self, value: object) -> tuple[object, ...]:
        if isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable):
            raise refuse(value, f"Give {self.accepts()}.")
        return tuple(self._check_entry(index, entry) for index, entry in enumerate(value))

    def _check_entry(self, index: int, entry: object) -> object:
        if entry is None and self.item.default is not REQUIRED:
            return self.item.default
        try:
            return self.item.check(entry)
        except SplineToolsError as error:
            raise SplineToolsError(f"entry {index + 1}: {error}") from None

    def accepts(self) -> str:
        return f"a list, each {self.item.accepts()}"

    def properties(self, **common: object) -> dict[str, object]:
        """Those of a row."""
        item = dataclasses.replace(self.item, description=self.item.description or self.description)
        return item.properties(**common)

    def operator_properties(self, **common: object) -> dict[str, object]:
        return {}

    def write(self, holder: Properties, value: Sequence[object] | None) -> None:
        """Adds rows as needed, so the table must have been cleared first."""
        rows = getattr(holder, self.table)
        for _ in range(len(value or ()) - len(rows)):
            rows.add()
        for row, entry in zip(rows, value or (), strict=False):
            if entry != self.item.default:
                self.item.write(row, entry)

    def overwrite(self, holder: Properties, value: Sequence[object] | None) -> None:
        rows = getattr(holder, self.table)
        for row, entry in zip(rows, value or [self.item.default] * len(rows), strict=True):
            if entry != self.item.read(row):
                self.item.write(row, entry)

    def read(self, holder: Properties) -> object:
        return self.as_read(self.item.read_each(getattr(holder, self.table)))

    def as_read(self, entries: tuple[object, ...]) -> object:
        is_leading = self.default is not None
        return entries if is_leading or entries.count(self.item.default) < len(entries) else None

    def from_plain(self, value: object, find: Callable[[str, type[ID]], ID]) -> object:
        if not isinstance(value, list):
            return value
        return [None if entry == NO_VALUE else self.item.from_plain(entry, find) for entry in value]

    def to_plain(self, value: Sequence[object]) -> object:
        return [NO_VALUE if entry is None else self.item.to_plain(entry) for entry in value]


column = declarer(Column)
