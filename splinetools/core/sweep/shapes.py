"""Profiles that are written in Python."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from numbers import Integral
from typing import Any, Protocol

import numpy as np

from ..arrays import Floats
from ..errors import SplineToolsError
from .builtin import BuiltInShape
from .limits import refuse_too_many
from .path_range import Rings
from .profile import SMOOTH_ANGLE, Outline, Profile
from .sections import Cut


class Shape(Protocol):
    """Any object with these two is a shape. It may also have:

    - `closed`: whether the last point joins the first. By default it does, from three sides up.
    - `setup(path, segment_count)`: called once, first, with the number of rings.
    - `set_segment(index, t, position, tangent, up)`: called before each ring.
    - `get_positions(rings)`: all points at once, as (side_count, 2) or (len(rings), side_count, 2).
      It takes the place of `set_segment` and `get_position`, and is far faster.
    """

    @property
    def side_count(self) -> int: ...

    def get_position(self, t: float, index: int) -> Sequence[float]: ...


def is_shape(candidate: object) -> bool:
    return hasattr(candidate, "get_position") or hasattr(candidate, "get_positions")


def made(shape: Shape | type[Shape]) -> Shape:
    """A class stands for a new instance of it."""
    with _blamed(shape):
        return shape() if isinstance(shape, type) else shape


@contextmanager
def _blamed(shape: object) -> Iterator[None]:
    try:
        yield
    except SplineToolsError:
        raise
    except Exception as error:
        name = getattr(shape, "__name__", type(shape).__name__)
        raise SplineToolsError(f"The shape {name} failed with {error!r}. Mend its code.") from error


def is_plain_built_in(shape: object) -> bool:
    """False for a subclass that answers for its own points."""
    return (
        isinstance(shape, BuiltInShape)
        and type(shape).get_position is BuiltInShape.get_position
        and not any(hasattr(shape, method) for method in ("setup", "set_segment", "get_positions"))
    )


class ShapeSection:
    """`path` is handed to the shape's `setup`, and `vector` makes the vectors for its `set_segment`."""

    def __init__(
        self,
        shape: Shape,
        path: object,
        path_length: float,
        smooth_angle: float = SMOOTH_ANGLE,
        vector: Callable[[list[float]], object] = tuple,
    ) -> None:
        self._shape: Any = shape
        self._path, self._smooth_angle, self._vector = path, smooth_angle, vector
        self.unpredictable = hasattr(shape, "set_segment") or hasattr(shape, "get_positions")
        # `setup` must be told the number of rings before a point is asked for, so rings go by a guess.
        self._box = np.array([(-1.0, -1.0), (1.0, 1.0)]) * path_length / 200
        self._constant: Cut | None = None
        if not self.unpredictable and not hasattr(shape, "setup"):
            with _blamed(self._shape):
                points = np.array([self._ring(self._side_count(1))], float)
            self._constant = self._as_cut(points)

    @property
    def point_count(self) -> int:
        with _blamed(self._shape):
            sides = getattr(self._shape, "side_count", None)
        return max(int(sides), 2) if isinstance(sides, Integral) else 2  # `setup` may yet set it.

    def box(self, rings: Rings) -> Floats:
        return np.broadcast_to(self._box, (len(rings), 2, 2))

    def cut(self, rings: Rings) -> Cut:
        with _blamed(self._shape):
            if hasattr(self._shape, "setup"):
                self._shape.setup(self._path, len(rings))
            sides = self._side_count(len(rings))
            if self._constant:
                return self._constant
            points = self._all_points(rings, sides)
        return self._as_cut(points)

    def _side_count(self, ring_count: int) -> int:
        sides = self._shape.side_count
        if not isinstance(sides, Integral) or int(sides) < 2:
            raise SplineToolsError(f"The shape's side_count is {sides!r}. Make it a whole number from 2 up.")
        refuse_too_many(ring_count * int(sides), "Lower rings, or the shape's side_count.")
        return int(sides)

    def _all_points(self, rings: Rings, sides: int) -> Floats:
        if hasattr(self._shape, "get_positions"):
            points = np.asarray(self._shape.get_positions(rings), float)
            if points.shape not in {(sides, 2), (len(rings), sides, 2)}:
                raise SplineToolsError(
                    f"The shape's get_positions gave an array of shape {points.shape}. "
                    f"Return ({sides}, 2) or ({len(rings)}, {sides}, 2)."
                )
            return points.reshape(-1, sides, 2)
        if not hasattr(self._shape, "set_segment"):
            return np.array([self._ring(sides)], float)
        points = np.empty((len(rings), sides, 2))
        for index in range(len(rings)):
            frame = (self._vector(v[index].tolist()) for v in (rings.position, rings.forward, rings.up))
            self._shape.set_segment(index, index / (len(rings) - 1), *frame)
            points[index] = self._ring(sides)
        return points

    def _ring(self, sides: int) -> list[tuple[float, float]]:
        ring = [tuple(self._shape.get_position(index / (sides - 1), index)) for index in range(sides)]
        if any(len(point) != 2 for point in ring):
            raise SplineToolsError("The shape's get_position must return two numbers, (x, y).")
        return ring

    def _as_cut(self, points: Floats) -> Cut:
        if not np.isfinite(points).all():
            raise SplineToolsError("The shape gave a point that is not a finite number. Mend its code.")
        # A ring at the tip of a horn has no outline to speak of, so the largest one stands for all.
        samples = points[:: len(points) // 64 + 1]
        largest = int(np.ptp(samples, axis=1).sum(axis=1).argmax())
        closed = bool(getattr(self._shape, "closed", True))
        gap, size = np.abs(points[:, 0] - points[:, -1]).max(), np.ptp(samples[largest], axis=0).max()
        if closed and points.shape[1] > 2 and gap <= 1e-6 * size:
            points = points[:, :-1]
        outline = Outline(samples[largest, : points.shape[1]], closed and points.shape[1] > 2)
        self._box = np.stack([samples.min(axis=(0, 1)), samples.max(axis=(0, 1))])
        return Cut(Profile([outline], self._smooth_angle), points)
