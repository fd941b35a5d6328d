"""What the names in a header mean."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass

from ..errors import SplineToolsError, suggest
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
DURATIONS = {
    **SECONDS,
    **{"secs": 1.0, "minutes": 60.0, "hours": 3600.0, "days": 86400.0},
    **{"millis": 1e-3, "milliseconds": 1e-3, "us": 1e-6, "ns": 1e-9},
}
UNITS = {*LENGTHS, *ANGLES, *DURATIONS, "e7"}

ChosenColumns = Mapping[str, str | int]
"""What a column means, as a header would say it, with its name in the file or its number from 0."""

# Of two columns for one role, the one whose name comes first here is read. Words stand in sorted order.
_NAMES = {
    "x": ("x", "easting", "east", "px", "tx"),
    "y": ("y", "northing", "north", "py", "ty"),
    "z": ("z", "ele", "elevation", "elev", "altitude", "alt", "height", "up", "pz", "tz"),
    "latitude": ("latitude", "lat"),
    "longitude": ("longitude", "lon", "lng", "long"),
    "width": ("width", "w"),
    "left width": ("left width", "left w", "l w", "l width", "wl", "left"),
    "right width": ("right width", "right w", "r w", "r width", "wr", "right"),
    "roll": ("roll", "bank", "banking", "tilt"),
    "time": ("time", "t", "timestamp", "stamp time", "datetime", "date time", "elapsed", "elapsed time"),
    **{f"up {axis}": (f"up {axis}", f"up{axis}") for axis in "xyz"},
}
_KEYS = [role.replace(" ", "_") for role in _NAMES]
_ROLES = {name: (role, rank) for role, names in _NAMES.items() for rank, name in enumerate(names)}
_FILLERS = re.compile(
    r"pos|position|loc|location|coords?|coordinates?|point|world|gps|utm|utc|wgs84|dd|"
    r"tr|track|road|cent(re|er)|angle|in|bu|units?"
)
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_BRACKETS = re.compile(r"[(\[]([^()\[\]]*)[)\]]")


@dataclass(frozen=True)
class Column:
    index: int
    role: str
    unit: str = ""
    """As the header spells it, in lower case. It may be one that is not known."""
    rank: int = 0


def named_columns(names: list[str], chosen: ChosenColumns) -> list[Column]:
    """The columns that mean something here, the best named first. Those that were chosen overrule names."""
    picked = [each for key, value in chosen.items() if (each := _chosen_column(key, value, names))]
    roles = {each.role for each in picked}
    for position, other in ({"x", "y"}, {"latitude", "longitude"}), ({"latitude", "longitude"}, {"x", "y"}):
        roles |= other if roles >= position else set()
    found = (_column(index, name) for index, name in enumerate(names) if len(name) < 100)
    rest = [
        each
        for each in found
        if each and each.role not in roles and all(each.index != other.index for other in picked)
    ]
    # RollM beside Roll is some other measure, not a roll in metres.
    fitting = {each.role for each in rest if _fits(each)}
    rest = [each for each in rest if _fits(each) or each.role not in fitting]
    return picked + sorted(rest, key=lambda column: column.rank)


def check_column_key(key: str) -> None:
    if len(key) >= 100 or not _column(0, key):
        raise SplineToolsError(f'no column can be the "{key[:40]}". {suggest(key, _KEYS)}')


def index_of(value: str | int, names: list[str]) -> int | None:
    """Where a chosen column is. Letter case counts only if it must."""
    if isinstance(value, int):
        return value
    for spelling in (str, str.casefold):
        cells = [spelling("".join(name.split())) for name in names]
        if (wanted := spelling("".join(value.split()))) in cells:
            return cells.index(wanted)
    return None


def _chosen_column(key: str, value: str | int, names: list[str]) -> Column | None:
    meaning, index = _column(0, key), index_of(value, names)
    if meaning is None or index is None:
        return None
    words = words_of(names[index]) if index < len(names) else []
    named = Column(index, meaning.role, words[-1] if len(words) > 1 else "", rank=-1)
    return named if _fits(named) and not meaning.unit else Column(index, meaning.role, meaning.unit, rank=-1)


def _fits(column: Column) -> bool:
    angles = {*ANGLES, "e7"}
    units = {"time": DURATIONS, "roll": ANGLES, "latitude": angles, "longitude": angles}
    return not column.unit or column.unit in units.get(column.role, LENGTHS)


def has_position(columns: list[Column]) -> bool:
    roles = {column.role for column in columns}
    return roles >= {"x", "y"} or roles >= {"x", "z"} or roles >= {"latitude", "longitude"}


def is_unit(cell: str) -> bool:
    return cell.strip("()[] ").casefold() in {*UNITS, "", "-"}


def _column(index: int, name: str) -> Column | None:
    name = re.sub(r"(?i)\b(n/s|e/w)\b", " ", unicodedata.normalize("NFKC", name))
    if re.fullmatch(r"(?i)[a-z]+[ _]?unit", name):  # It holds the unit of another column.
        return None
    bracketed = [word for inside in _BRACKETS.findall(name) for word in _words(inside)]
    outside = _BRACKETS.sub(" ", name)
    for spelling in (outside, _CAMEL_HUMP.sub(" ", outside)):
        words, unit = _words(spelling), ""
        if len(words) > 1 and words[-1] in UNITS:
            unit = words.pop()
        elif numbered := re.fullmatch(r"(lat|lon)\w*(e7)", "".join(words)):
            words, unit = [numbered[1]], numbered[2]
        for word in bracketed:
            if word in ("left", "right"):
                words.append(word)
            elif word in UNITS or (unit not in UNITS and not _FILLERS.fullmatch(word)):
                unit = word
        if meaning := _ROLES.get(" ".join(sorted(w for w in words if not _FILLERS.fullmatch(w)))):
            return Column(index, meaning[0], unit, meaning[1])
    return None


def words_of(name: str) -> list[str]:
    """In lower case, from snake_case and camelCase alike."""
    return _words(_CAMEL_HUMP.sub(" ", name))


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+|°", text.casefold())
