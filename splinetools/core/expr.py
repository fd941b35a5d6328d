"""Formulas that are written once and either computed or turned into the text of a driver.

Every function takes floats and `Expr`s alike. With floats alone it returns a float, so constants fold
away and the same formula can be tested with numbers. Only Blender's "simple expression" syntax is
written, which plays with scripts off.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TypeAlias

# How tightly each kind of expression binds, as in Python.
_COMPARISON, _SUM, _PRODUCT, _ATOM = range(4)


class Expr:
    """A number that is known only when a driver runs. `parts` are text, constants and other `Expr`s."""

    __slots__ = ("binding", "parts")
    __array_ufunc__ = None  # Makes a numpy scalar on the left defer to the reflected operators.

    def __init__(self, binding: int, *parts: str | Scalar) -> None:
        self.binding = binding
        self.parts = parts

    def __add__(self, other: Scalar) -> Scalar:
        if other == 0:
            return self
        if _is_negative(other):
            return self - (-other)
        return Expr(_SUM, _tight(self, _SUM), "+", _tight(other, _SUM))

    def __sub__(self, other: Scalar) -> Scalar:
        if other == 0:
            return self
        if _is_negative(other):
            return self + (-other)
        return Expr(_SUM, _tight(self, _SUM), "-", _tight(other, _PRODUCT))

    def __mul__(self, other: Scalar) -> Scalar:
        if other == 0:
            return 0.0
        if other == 1:
            return self
        if _is_negative(self):
            return -(-self * other)
        if _is_negative(other):
            return -(self * -other)
        return Expr(_PRODUCT, _tight(self, _PRODUCT), "*", _tight(other, _PRODUCT))

    def __truediv__(self, other: Scalar) -> Scalar:
        return self if other == 1 else Expr(_PRODUCT, _tight(self, _PRODUCT), "/", _tight(other, _ATOM))

    def __neg__(self) -> Scalar:
        return _Negated(self)

    def __radd__(self, other: float) -> Scalar:
        return self + other

    def __rsub__(self, other: float) -> Scalar:
        return -self + other

    def __rmul__(self, other: float) -> Scalar:
        return self * other

    def __rtruediv__(self, other: float) -> Scalar:
        return 0.0 if other == 0 else Expr(_PRODUCT, other, "/", _tight(self, _ATOM))

    def __abs__(self) -> Scalar:
        return Expr(_ATOM, "abs(", self, ")")

    def __lt__(self, other: Scalar) -> Expr:
        return Expr(_COMPARISON, _tight(self, _SUM), "<", _tight(other, _SUM))

    def __gt__(self, other: Scalar) -> Expr:
        return Expr(_COMPARISON, _tight(self, _SUM), ">", _tight(other, _SUM))

    def __bool__(self) -> bool:
        raise TypeError("An expression has no value until its driver runs: use where().")


Scalar: TypeAlias = Expr | float


FRAME = Expr(_ATOM, "frame")
"""The scene's, which a driver knows without a variable."""


class Variable(Expr):
    """A value read from outside. Variables with equal sources share one name."""

    __slots__ = ("source",)

    def __init__(self, source: Hashable) -> None:
        super().__init__(_ATOM)
        self.source = source


class _Negated(Expr):
    """Kept apart so that a + -b is written a-b."""

    __slots__ = ("positive",)

    def __init__(self, positive: Expr) -> None:
        super().__init__(_PRODUCT, "-", _tight(positive, _PRODUCT))
        self.positive = positive

    def __neg__(self) -> Scalar:
        return self.positive


def _is_negative(value: Scalar) -> bool:
    return isinstance(value, _Negated) if isinstance(value, Expr) else value < 0


def _tight(value: Scalar, binding: int) -> Scalar:
    """The value, in brackets if it binds less tightly than its place needs."""
    return Expr(_ATOM, "(", value, ")") if isinstance(value, Expr) and value.binding < binding else value


def _function(name: str, compute: Callable[..., float]) -> Callable[..., Scalar]:
    def call(first: Scalar, *rest: Scalar) -> Scalar:
        if not any(isinstance(argument, Expr) for argument in (first, *rest)):
            return compute(first, *rest)
        return Expr(_ATOM, f"{name}(", first, *(part for value in rest for part in (",", value)), ")")

    return call


def _smoothstep(start: float, end: float, x: float) -> float:
    t = min(max((x - start) / (end - start), 0.0), 1.0)
    return t * t * (3 - 2 * t)


sqrt = _function("sqrt", math.sqrt)
exp = _function("exp", math.exp)
sin = _function("sin", math.sin)
cos = _function("cos", math.cos)
tan = _function("tan", math.tan)
asin = _function("asin", math.asin)
acos = _function("acos", math.acos)
atan2 = _function("atan2", math.atan2)
power = _function("pow", operator.pow)
minimum = _function("min", min)
maximum = _function("max", max)
clamp = _function("clamp", lambda x, low=0.0, high=1.0: min(max(x, low), high))
lerp = _function("lerp", lambda a, b, t: a + (b - a) * t)
smoothstep = _function("smoothstep", _smoothstep)


def square(x: Scalar) -> Scalar:
    """x * x, without writing a long x twice."""
    return x * x if isinstance(x, Variable) else power(x, 2)


def where(condition: Expr | bool, then: Scalar, otherwise: Scalar) -> Scalar:
    """A driver computes only the branch it takes; with floats, Python has computed both."""
    if not isinstance(condition, Expr):
        return then if condition else otherwise
    return Expr(_ATOM, "(", then, " if ", condition, " else ", otherwise, ")")


@dataclass(frozen=True, slots=True)
class Vec:
    x: Scalar
    y: Scalar
    z: Scalar

    @staticmethod
    def of(values: Iterable[Scalar]) -> Vec:
        return Vec(*(value if isinstance(value, Expr) else float(value) for value in values))

    def __iter__(self) -> Iterator[Scalar]:
        return iter((self.x, self.y, self.z))

    def __getitem__(self, index: int) -> Scalar:
        return (self.x, self.y, self.z)[index]

    def __add__(self, other: Vec) -> Vec:
        return Vec(self.x + other.x, self.y + other.y, self.z + other.z)

    def __sub__(self, other: Vec) -> Vec:
        return Vec(self.x - other.x, self.y - other.y, self.z - other.z)

    def __neg__(self) -> Vec:
        return Vec(-self.x, -self.y, -self.z)

    def __mul__(self, factor: Scalar) -> Vec:
        return Vec(self.x * factor, self.y * factor, self.z * factor)

    def __truediv__(self, divisor: Scalar) -> Vec:
        return Vec(self.x / divisor, self.y / divisor, self.z / divisor)


def dot(a: Vec, b: Vec) -> Scalar:
    return a.x * b.x + a.y * b.y + a.z * b.z


def cross(a: Vec, b: Vec) -> Vec:
    return Vec(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)


def length(a: Vec) -> Scalar:
    return sqrt(square(a.x) + square(a.y) + square(a.z))


def write(value: Scalar, inlined: Mapping[Hashable, Scalar] = {}) -> tuple[str, dict[Hashable, str]]:
    """The value as text, and the name that the text gives to each variable's source.

    A variable whose source is `inlined` is written out as that value.
    """
    names: dict[Hashable, str] = {}

    def text(part: str | Scalar) -> str:
        if isinstance(part, str):
            return part
        if isinstance(part, Variable):
            if part.source in inlined:
                return text(_tight(inlined[part.source], _ATOM))
            return names.setdefault(part.source, _variable_name(len(names)))
        if isinstance(part, Expr):
            return "".join(map(text, part.parts))
        return _number(part)

    return text(value), names


def _variable_name(index: int) -> str:
    return chr(ord("a") + index % 26) + (str(index // 26) if index >= 26 else "")


def _number(value: float) -> str:
    """Eight digits, one more than Blender's single precision keeps, in as few characters as hold them."""
    if not math.isfinite(value):
        raise ValueError(f"A driver cannot hold {value}.")
    text = f"{value:.8g}".replace("e-0", "e-").replace("e+0", "e").replace("e+", "e")
    return text.replace("0.", ".", 1) if text.startswith(("0.", "-0.")) else text
