"""Settings that hold plain values."""

import math
import numbers
import os
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from ...blender import context, host
from ...blender.types import Properties, Struct
from ...core.errors import SplineToolsError, suggest
from ...core.units import Unit, parse_quantity
from .base import REQUIRED, Setting, Value, declarer, props

_BLENDER_UNITS: dict[Unit, dict[str, Any]] = {
    Unit.FACTOR: {"subtype": "FACTOR"},
    Unit.LENGTH: {"subtype": "DISTANCE", "unit": "LENGTH"},
    Unit.ANGLE: {"subtype": "ANGLE", "unit": "ROTATION"},
    Unit.TIME: {"subtype": "TIME_ABSOLUTE", "unit": "TIME_ABSOLUTE"},
    Unit.SPEED: {"unit": "VELOCITY"},
    Unit.ACCELERATION: {"unit": "ACCELERATION"},
}
_LARGEST = 1e9


def as_typed(value: float) -> float:
    """Undoes Blender's rounding to 32 bits: 0.1 is read back as 0.1."""
    return float(str(np.float32(value)))


def refuse(value: object, mend: str) -> SplineToolsError:
    return SplineToolsError(f"{value!r:.60} cannot be used. {mend}")


@dataclass(frozen=True)
class Number(Setting):
    """If the default is None, Blender stores None as `unset`."""

    _: KW_ONLY
    unit: Unit = Unit.NONE
    min: float = -_LARGEST
    max: float = _LARGEST
    above: float | None = None
    """A lower bound that is itself refused."""
    soft_max: float | None = None
    unset: float = 0
    unset_label: str = "Auto"

    def check(self, value: object) -> float:
        if isinstance(value, str):
            value = parse_quantity(value, self.unit, context.metres_per_unit())
        if isinstance(value, bool) or not isinstance(value, numbers.Real):
            raise refuse(value, f"Give {self.accepts()}.")
        real: Any = value
        slack = 1e-7 * abs(self.max)  # Pi, as Blender stores it, is a little over pi.
        if not self.min <= real <= self.max + slack or (self.above is not None and real <= self.above):
            raise refuse(value, f"Give {self._range(show_all=True)}.")
        return min(float(real), float(self.max))

    def accepts(self) -> str:
        return self._range(show_all=False)

    _NOUN = "a number"

    def _range(self, show_all: bool) -> str:
        low = f" from {self.min:.7g}" if self.min > -_LARGEST else ""
        low = low if self.above is None else f" above {self.above:g}"
        high = f" up to {self.max:.7g}" if self.max < _LARGEST or show_all else ""
        return f"{self._NOUN}{low}{high}{f' ({self.unit.value})' if self.unit.value else ''}"

    @property
    def least(self) -> float:
        """The lowest value that a drag of its field reaches."""
        return self.min if self.above is None else self.above + 1e-3

    def _limits(self) -> dict[str, Any]:
        low = self.min if self.above is None else self.above
        if self.default is None:
            low = min(low, self.unset)
        elif self.above is not None:
            low += 1e-6
        default = (
            self.unset if self.default is None else max(low, 0) if self.default is REQUIRED else self.default
        )
        # A drag stops short of `unset`, where the field would give way to the Auto button.
        soft = {
            "soft_min": self.least if self.default is None else low,
            "soft_max": self.soft_max or self.max,
        }
        return {"default": default, "min": low, "max": self.max, **soft}

    def _described(self, common: dict[str, object]) -> dict[str, object]:
        """The tooltip adds what the field cannot show."""
        parts = [self.description]
        if self.unit is Unit.FRAMES and "frame" not in self.description.lower():
            parts.append("In frames")
        return super()._described({"description": ". ".join(parts), **common})

    def properties(self, **common: object) -> dict[str, object]:
        options = {**self._described(common), **self._limits(), **_BLENDER_UNITS.get(self.unit, {})}
        return {self.name: props.FloatProperty(precision=1 if self.unit is Unit.ANGLE else 3, **options)}

    def write(self, holder: Properties, value: object) -> None:
        setattr(holder, self.name, self.unset if value is None else value)

    def read(self, holder: Properties) -> object:
        value = getattr(holder, self.name)
        if self.default is None and (value == self.unset or value < self.min):  # Either can be typed.
            return None
        return as_typed(value) if isinstance(value, float) else value

    def read_each(self, rows: Any) -> tuple[object, ...]:
        # Most columns are never used, and are read on every edit.
        values: list[float] = [0] * len(rows)
        rows.foreach_get(self.name, values)
        is_blank = values.count(self.unset if self.default is None else self.default) == len(values)
        return (self.default,) * len(rows) if is_blank else super().read_each(rows)


@dataclass(frozen=True)
class Whole(Number):
    _NOUN = "a whole number"

    def check(self, value: object) -> int:
        real = super().check(value)
        if real != math.floor(real):
            raise refuse(value, f"Give {self.accepts()}.")
        return int(real)

    def properties(self, **common: object) -> dict[str, object]:
        limits: dict[str, Any] = {key: math.ceil(value) for key, value in self._limits().items()}
        return {self.name: props.IntProperty(**self._described(common), **limits)}


@dataclass(frozen=True)
class Vector(Setting):
    _: KW_ONLY
    unit: Unit = Unit.LENGTH
    size: int = 3

    def check(self, value: object) -> tuple[float, ...]:
        parts: Struct = value
        if isinstance(value, str | Mapping) or not hasattr(value, "__len__") or len(value) != self.size:
            raise refuse(value, f"Give {self.accepts()}.")
        return tuple(Number(0, "", unit=self.unit).check(part) for part in parts)

    def accepts(self) -> str:
        return f"{self.size} numbers{f' ({self.unit.value})' if self.unit.value else ''}"

    def properties(self, **common: object) -> dict[str, object]:
        subtypes = {Unit.LENGTH: "TRANSLATION", Unit.ANGLE: "EULER"}
        options = {**self._described(common), "subtype": subtypes.get(self.unit, "XYZ")}
        return {self.name: props.FloatVectorProperty(size=self.size, default=self.default, **options)}

    def read(self, holder: Properties) -> object:
        return tuple(as_typed(part) for part in getattr(holder, self.name))


@dataclass(frozen=True)
class Flag(Setting):
    def check(self, value: object) -> bool:
        if not isinstance(value, bool | np.bool_ | int) or value not in (0, 1):
            raise refuse(value, "Give true or false, without quotes.")
        return bool(value)

    def accepts(self) -> str:
        return "true or false"

    def properties(self, **common: object) -> dict[str, object]:
        return {self.name: props.BoolProperty(default=self.default, **self._described(common))}


@dataclass(frozen=True)
class Choice(Setting):
    options: Mapping[str, str]
    """Each name with its "Label: tooltip". Files store the position, so add new ones at the end."""

    def check(self, value: object) -> str:
        if isinstance(value, str) and value.strip().upper() in self.options:
            return value.strip().upper()
        raise refuse(value, suggest(value, self.options))

    def accepts(self) -> str:
        return ", ".join(f"`{name}`" for name in self.options)

    def items(self) -> list[tuple[str, str, str, int]]:
        parts = [(name, *text.partition(": ")) for name, text in self.options.items()]
        return [(name, label, tip or label, index) for index, (name, label, _, tip) in enumerate(parts)]

    def properties(self, **common: object) -> dict[str, object]:
        default = self.default if self.default in self.options else next(iter(self.options))
        return {self.name: props.EnumProperty(items=self.items(), default=default, **self._described(common))}


@dataclass(frozen=True)
class Text(Setting):
    """If the default is None, Blender shows and stores None as no text."""

    def check(self, value: object) -> Value:
        if not isinstance(value, str) or "\0" in value:
            raise refuse(value, "Give text, in quotes.")
        return value or self.default if self.default is not REQUIRED else value

    def accepts(self) -> str:
        return "text"

    def properties(self, **common: object) -> dict[str, object]:
        default = self.default if isinstance(self.default, str) else ""
        return {self.name: props.StringProperty(default=default, **self._described(common))}

    def write(self, holder: Properties, value: Value) -> None:
        setattr(holder, self.name, value or "")

    def read(self, holder: Properties) -> Value:
        return getattr(holder, self.name) or (None if self.default is None else "")


@dataclass(frozen=True)
class File(Text):
    def check(self, value: object) -> Value:
        return super().check(os.fspath(value) if isinstance(value, os.PathLike) else value)

    def accepts(self) -> str:
        return "a file's path"

    def properties(self, **common: Any) -> dict[str, object]:
        options = {*common.pop("options", ()), *host.RELATIVE_PATH_OPTIONS}
        return super().properties(subtype="FILE_PATH", options=options, **common)


number = declarer(Number)
whole = declarer(Whole)
vector = declarer(Vector)
flag = declarer(Flag)
choice = declarer(Choice)
text = declarer(Text)
file = declarer(File)


def object_name(of: str) -> Any:
    """The `name` that every function which makes an object takes."""
    return text(None, f"Name of the {of}", stored=False, shown=False)
