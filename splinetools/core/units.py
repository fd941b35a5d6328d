"""What a number measures, and numbers typed with a unit: "200 km/h"."""

import math
import re
from enum import Enum

from .errors import SplineToolsError, suggest


class Unit(Enum):
    NONE = ""
    FACTOR = "factor"
    FRAMES = "frames"
    LENGTH = "units"
    ANGLE = "radians"
    TIME = "seconds"
    SPEED = "units/s"
    ACCELERATION = "units/s²"


GRAVITY = 9.81
METRES = {
    "m": 1.0,
    "km": 1e3,
    "cm": 1e-2,
    "mm": 1e-3,
    "ft": 0.3048,
    "in": 0.0254,
    "yd": 0.9144,
    "mi": 1609.344,
}
RADIANS = {"rad": 1.0, "deg": math.pi / 180, "degrees": math.pi / 180, "°": math.pi / 180, "turns": math.tau}
SECONDS = {"s": 1.0, "sec": 1.0, "seconds": 1.0, "ms": 1e-3, "min": 60.0, "h": 3600.0}

_IN_SI = {
    Unit.FACTOR: {"%": 0.01},
    Unit.FRAMES: {"frames": 1.0},
    Unit.LENGTH: METRES,
    Unit.ANGLE: RADIANS,
    Unit.TIME: SECONDS,
    Unit.SPEED: {
        "m/s": 1.0,
        "km/h": 1 / 3.6,
        "kph": 1 / 3.6,
        "mph": 0.44704,
        "ft/s": 0.3048,
        "kn": 1852 / 3600,
    },
    Unit.ACCELERATION: {"m/s2": 1.0, "m/s^2": 1.0, "m/s²": 1.0, "ft/s2": 0.3048, "g": GRAVITY},
}
_SCALED_BY_SCENE = {Unit.LENGTH, Unit.SPEED, Unit.ACCELERATION}
_QUANTITY = re.compile(r"([-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?)([^\d.,].*)?")


def parse_quantity(text: str, unit: Unit, metres_per_unit: float = 1.0) -> float:
    """A number, with or without a unit's symbol. Blender's own parser would run the text as Python."""
    match = _QUANTITY.fullmatch(text.strip().lower().replace("\N{MINUS SIGN}", "-"))
    if not match:
        mend = "Write decimals with a point, as in 1.5." if "," in text else "Give one, such as 1.5."
        raise SplineToolsError(f'"{text[:60]}" is not a number. {mend}')
    number, symbol = float(match[1]), "".join((match[2] or "").split())
    if not symbol:
        return number
    known = _IN_SI.get(unit, {})
    if symbol not in known:
        mend = suggest(symbol, known) if known else "Give a plain number."
        raise SplineToolsError(f'"{symbol[:20]}" is not a unit that fits here. {mend}')
    return number * known[symbol] / (metres_per_unit if unit in _SCALED_BY_SCENE else 1.0)
