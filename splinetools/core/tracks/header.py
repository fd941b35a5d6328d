"""What the names in a header mean."""

import re
import unicodedata
from dataclasses import dataclass

from ..units import METRES, RADIANS, SECONDS

LENGTHS = {
    **METRES,
    **dict.fromkeys(("metre", "metres", "meter", "meters"), 1.0),
    **dict.fromkeys(("feet", "foot"), METRES["ft"]),
    **dict.fromkeys(("inch", "inches"), METRES["in"]),
    **dict.fromkeys(("kilometres", "kilometers"), METRES["km"]),
    **dict.fromkeys(("centimetres", "centimeters"), METRES["cm"]),
    **dict.fromkeys(("millimetres", "millimeters"), METRES["mm"]),
    "miles": METRES["mi"],
}
ANGLES = {**RADIANS, "radians": 1.0, "degree": RADIANS["deg"]}
DURATIONS = {**SECONDS, "secs": 1.0, "minutes": 60.0, "hours": 3600.0, "us": 1e-6, "ns": 1e-9}
UNITS = {*LENGTHS, *ANGLES, *DURATIONS}

# Of two columns for one role, the one whose name comes first here is read. Words stand in sorted order.
_NAMES = {
    "x": ("x", "easting", "east", "px"),
    "y": ("y", "northing", "north", "py"),
    "z": ("z", "ele", "elevation", "elev", "altitude", "alt", "height", "up", "pz"),
    "latitude": ("latitude", "lat"),
    "longitude": ("longitude", "lon", "lng", "long"),
    "width": ("width", "w"),
    "left width": ("left width", "left w", "l w", "l width", "wl", "left"),
    "right width": ("right width", "right w", "r w", "r width", "wr", "right"),
    "roll": ("roll", "bank", "banking", "tilt"),
    "time": ("time", "t", "timestamp", "stamp time", "datetime", "date time", "elapsed", "elapsed time"),
}
_ROLES = {name: (role, rank) for role, names in _NAMES.items() for rank, name in enumerate(names)}
_FILLERS = re.compile(
    r"pos|position|loc|location|coords?|coordinates?|point|world|gps|utm|utc|wgs84|dd|"
    r"tr|track|road|cent(re|er)|angle|in|bu|units?"
)
_BRACKETS = re.compile(r"[(\[]([^()\[\]]*)[)\]]")


@dataclass(frozen=True)
class Column:
    index: int
    role: str
    unit: str = ""
    """As the header spells it, in lower case. It may be one that is not known."""
    rank: int = 0


def named_columns(names: list[str]) -> list[Column]:
    """The columns that mean something here, the best named first."""
    found = (_column(index, name) for index, name in enumerate(names) if len(name) < 100)
    return sorted(filter(None, found), key=lambda column: column.rank)


def has_position(columns: list[Column]) -> bool:
    roles = {column.role for column in columns}
    return roles >= {"x", "y"} or roles >= {"latitude", "longitude"}


def is_unit(cell: str) -> bool:
    return cell.strip("()[] ").casefold() in {*UNITS, "", "-"}


def _column(index: int, name: str) -> Column | None:
    name = unicodedata.normalize("NFKC", name)
    bracketed = [word for inside in _BRACKETS.findall(name) for word in _words(inside)]
    outside = _BRACKETS.sub(" ", name)
    for spelling in (outside, re.sub(r"(?<=[a-z])(?=[A-Z])", " ", outside)):
        words, unit = _words(spelling), ""
        if len(words) > 1 and words[-1] in UNITS:
            unit = words.pop()
        for word in bracketed:
            if word in ("left", "right"):
                words.append(word)
            elif word in UNITS or (unit not in UNITS and not _FILLERS.fullmatch(word)):
                unit = word
        if meaning := _ROLES.get(" ".join(sorted(w for w in words if not _FILLERS.fullmatch(w)))):
            return Column(index, meaning[0], unit, meaning[1])
    return None


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+|°", text.casefold())
