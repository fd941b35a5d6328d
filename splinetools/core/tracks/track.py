"""What the readers give, and how they refuse."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..errors import SplineToolsError, warn

MAX_POINTS = 1_000_000


@dataclass(frozen=True, eq=False)
class Track:
    points: Floats
    """(n, 3), in Blender units."""
    widths: Floats | None = None
    """(n, 2): to the left and to the right. NaN where a row has none."""
    rolls: Floats | None = None
    """Radians."""
    times: Floats | None = None
    """When each point is reached, in seconds from the first. They only grow; NaN where one is missing."""
    stops: Floats | None = None
    """The seconds spent standing at each point, after reaching it."""
    ups: Floats | None = None
    """(n, 3): which way is up at each point. Zero where a row does not say."""
    is_geographic: bool = False
    origin: Floats = field(default_factory=lambda: np.zeros(3))
    """What was subtracted from the points. A geographic track starts at zero, and this holds its height."""
    degrees: list[float] | None = None
    """Of a geographic track, the longitude and latitude at zero."""
    is_displaced: bool = False
    """Whether it keeps the origin of an earlier reading, which is not the one that it would get now."""

    def only(self, kept: Bools) -> "Track":
        def some(values: Floats | None) -> Floats | None:
            return None if values is None else values[kept]

        return replace(
            self,
            points=self.points[kept],
            widths=some(self.widths),
            rolls=some(self.rolls),
            times=some(self.times),
            stops=some(self.stops),
            ups=some(self.ups),
        )


@dataclass(frozen=True, eq=False)
class Source:
    """The file's name, and the line of each row."""

    name: str
    lines: Ints

    def only(self, kept: Bools) -> "Source":
        return Source(self.name, self.lines[kept])

    def warn_of(self, rows: Bools, finding: str) -> None:
        if not rows.any():
            return
        first, *rest = np.unique(self.lines[rows]).tolist()
        others = ", ".join(f"line {line}" for line in rest[:5])
        others += f" and {len(rest) - 5:,} more" * (len(rest) > 5)
        warn(f"{self.name}, line {first}: {finding}." + f" So too on {others}." * bool(rest))


class CellError(ValueError):
    """A value that cannot be read. Whoever asked for it knows the file, and the line of this row."""

    def __init__(self, row: int, problem: str) -> None:
        super().__init__(problem)
        self.row = row


def refuse_where(wrong: Bools, problem: Callable[[int], str]) -> None:
    if wrong.any():
        row = int(wrong.argmax())
        raise CellError(row, problem(row))


def error_at(name: str, line: int, problem: object) -> SplineToolsError:
    return SplineToolsError(f"{name}, line {line}: {problem}")


def too_many_points(name: str) -> SplineToolsError:
    return SplineToolsError(
        f"{name} has more than {MAX_POINTS:,} points, which is the limit. Split or thin it."
    )


def filled_in(values: Floats, along: Floats) -> Floats:
    """Each NaN replaced from its neighbours, by distance along these points. Zeros, if all are missing."""
    known = ~np.isnan(values)
    if not known.any():
        return np.zeros(len(values))
    distances = np.cumsum(np.linalg.norm(np.diff(along, axis=0, prepend=along[:1]), axis=1))
    return np.where(known, values, np.interp(distances, distances[known], values[known]))
