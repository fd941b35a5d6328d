"""Kinds of setting that only steps have."""

import re
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any

from ...core.errors import SplineToolsError
from ...engine.settings import REQUIRED, File, Number, Setting, Unit, Vector, column, declarer
from ...engine.settings.values import refuse


@dataclass(frozen=True)
class FileOfKind(File):
    _: KW_ONLY
    suffixes: tuple[str, ...]

    def check(self, value: object) -> str:
        file: str = super().check(value)
        if Path(file).suffix.lower() not in self.suffixes:
            raise SplineToolsError(f'"{Path(file).name[:80]}" is of no known kind. Give {self.accepts()}.')
        return file

    def accepts(self) -> str:
        return f"a file that ends with {', '.join(self.suffixes)}"


@dataclass(frozen=True)
class OutputFile(FileOfKind):
    """The step is handed another path, which takes this one's place when the whole run has worked."""


@dataclass(frozen=True)
class Color(Setting):
    def check(self, value: object) -> tuple[float, ...]:
        if not isinstance(value, str):
            return tuple(
                Number(0, "", min=0).check(part) for part in Vector(None, "", unit=Unit.NONE).check(value)
            )
        if not re.fullmatch(r"#?[0-9a-fA-F]{6}", value):
            raise refuse(value, f"Give {self.accepts()}.")
        parts = (part / 255 for part in bytes.fromhex(value.lstrip("#")))
        return tuple(part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in parts)

    def accepts(self) -> str:
        return 'a hex colour such as "#d03020", or 3 linear numbers'


@dataclass(frozen=True)
class Table(Setting):
    def check(self, value: object) -> dict[str, object]:
        if not isinstance(value, dict):
            raise refuse(value, f"Give {self.accepts()}.")
        return value

    def accepts(self) -> str:
        return "a table, such as { width = 2 }"


file_of_kind = declarer(FileOfKind)
output_file = declarer(OutputFile)
color = declarer(Color)
table = declarer(Table)


def list_of(default: object, description: str, item: Setting) -> Any:
    return column(default, description, item, table="")


def triples(description: str, unit: Unit) -> Any:
    return list_of(None, description, Vector(REQUIRED, "", unit=unit))
