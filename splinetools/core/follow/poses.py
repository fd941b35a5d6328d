"""Poses one at a time, as generators yield them, and many at once."""

from array import array
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Floats, held_over, norm
from ..errors import SplineToolsError
from ..rotations import continuous_quaternions, matrices_of


class Pose(NamedTuple):
    """In world space. A part that is None stays as it was."""

    location: Any
    rotation: Any = None
    """(w, x, y, z)."""


_NO_POSE = Pose(None)
_SIZES = 3, 4


class Opening(Pose):
    """The first pose of a move. Where another has just ended, it is that one's last, and is left out."""

    __slots__ = ()


@dataclass(frozen=True)
class Poses:
    """One row a frame."""

    locations: Floats | None
    rotations: Floats | None
    """3 x 3 matrices."""

    def __len__(self) -> int:
        return next((len(part) for part in (self.locations, self.rotations) if part is not None), 0)

    def __getitem__(self, rows: Any) -> "Poses":
        return Poses(*(None if part is None else part[rows] for part in (self.locations, self.rotations)))


@dataclass(frozen=True)
class Run:
    """The poses of several frames in a row, in the numbers that a `Pose` has."""

    parts: tuple[Floats | None, ...]
    """The locations and the quaternions."""

    @staticmethod
    def of(poses: Poses) -> "Run":
        turns = None if poses.rotations is None else continuous_quaternions(poses.rotations, np.eye(4)[0])
        return Run((poses.locations, turns))

    def __len__(self) -> int:
        return max(len(part) for part in self.parts if part is not None)

    def __getitem__(self, rows: slice) -> "Run":
        return Run(tuple(None if part is None else part[rows] for part in self.parts))

    def pose(self, row: int) -> Pose:
        return Pose(*(None if part is None else part[row].tolist() for part in self.parts))


class Recording:
    """Gathers poses into arrays, as copies: a generator may change one vector and yield it again."""

    def __init__(self, first_frame: int, before: Pose = _NO_POSE) -> None:
        self.first_frame = first_frame
        self.count = 0
        self.has_begun = False
        """Whether there has been a pose, and not just waiting."""
        self._before, self._latest = before, list(before)
        self._numbers = array("d"), array("d")
        self._given = bytearray(), bytearray()

    @property
    def frame(self) -> int:
        """That of the next pose."""
        return self.first_frame + self.count

    @property
    def last(self) -> Pose:
        """Each part as it was last given, or else as it was before the recording."""
        return Pose(*self._latest)

    def add(self, pose: Any) -> None:
        """A pose, None to hold the last one, or a `Run`."""
        if isinstance(pose, Run):
            self._add_run(pose)
        elif not (isinstance(pose, Opening) and self.has_begun):
            self._add_pose(pose)

    def _add_run(self, run: Run) -> None:
        for part, (numbers, size) in enumerate(zip(run.parts, _SIZES, strict=True)):
            self._numbers[part].frombytes(
                (np.zeros((len(run), size)) if numbers is None else numbers).tobytes()
            )
            self._given[part].extend(bytes([numbers is not None]) * len(run))
            if numbers is not None:
                self._latest[part] = numbers[-1].tolist()
        self.count += len(run)
        self.has_begun = True

    def _add_pose(self, pose: Any) -> None:
        try:
            location, rotation = _NO_POSE if pose is None else pose
            if hasattr(rotation, "to_quaternion"):
                rotation = rotation.to_quaternion()
            self._add_part(0, location)
            self._add_part(1, rotation)
        except (TypeError, ValueError):
            raise SplineToolsError(
                f"The pose for frame {self.frame}, {pose!r:.80}, cannot be used. "
                "Yield Pose((x, y, z), (w, x, y, z)), or None to hold the last one."
            ) from None
        self.count += 1
        self.has_begun |= pose is not None

    def _add_part(self, part: int, numbers: Iterable[float] | None) -> None:
        size = _SIZES[part]
        self._numbers[part].extend((0.0,) * size if numbers is None else numbers)
        self._given[part].append(numbers is not None)
        if len(self._numbers[part]) != size * (self.count + 1):
            raise ValueError
        if numbers is not None:
            self._latest[part] = self._numbers[part][-size:]

    def poses(self) -> Poses:
        """Frames before the first pose hold that one. A part that it lacks starts as it was before."""
        locations, turns = (self._part(part) for part in (0, 1))
        return Poses(locations, None if turns is None else matrices_of(turns))

    def _part(self, part: int) -> Floats | None:
        given = np.array(self._given[part], bool)
        other = np.array(self._given[1 - part], bool)
        if not given.any() and (other.any() or self._before[part] is None):
            return None
        values = np.array(self._numbers[part]).reshape(self.count, -1)
        if self._before[part] is not None and not given[(given | other).argmax()]:
            values[0], given[0] = self._before[part], True
        values = np.asfortranarray(held_over(values, given, 0.0))  # Laid out as `rows_of` explains.
        with np.errstate(over="ignore"):
            sizes = norm(values)
        is_wrong = ~(sizes < 1e30) | (bool(part) & (sizes == 0))
        if is_wrong.any():
            raise SplineToolsError(
                f"The pose for frame {self.first_frame + is_wrong.argmax()} has a number that is not finite, "
                "or a rotation of four zeros. Mend the generator."
            )
        return values
