"""A section that turns from one profile into another along the path."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats, Ints, divide, interval_of, lerp, norm, running_sum
from ..errors import SplineToolsError
from .limits import refuse_too_many
from .path_range import Rings
from .profile import Chain, Outline, Profile, signed_area
from .sections import Cut, Section

_SAME_POINT = 1e-4  # Of the way round an outline.


@dataclass(frozen=True)
class MorphSection:
    first: Section
    last: Section
    blend: Callable[[Floats], Floats]

    @property
    def point_count(self) -> int:
        return max(self.first.point_count, self.last.point_count)

    @property
    def unpredictable(self) -> bool:
        return self.first.unpredictable or self.last.unpredictable

    def box(self, rings: Rings) -> Floats:
        return lerp(self.first.box(rings), self.last.box(rings), self.blend(rings.t)[:, None, None])

    def cut(self, rings: Rings) -> Cut:
        first, last = self.first.cut(rings), self.last.cut(rings)
        outlines, from_first, from_last = [], [], []
        for a, b in _paired(first.profile, last.profile):
            b.line_up_with(a)
            marks = _distinct(np.concatenate([a.marks(), b.marks()]), a.closed)
            sharp = a.is_sharp(marks) | b.is_sharp(marks)
            middles = (marks + np.append(marks[1:], 1.0))[: len(marks) - (not a.closed)] / 2
            outlines.append(Outline(a.at(marks, first.profile.points), a.closed, sharp, a.materials(middles)))
            refuse_too_many(len(rings) * sum(len(o.points) for o in outlines), "Lower rings or sides.")
            from_first.append(a.at(marks, first.points))
            from_last.append(b.at(marks, last.points))
        start, end = np.concatenate(from_first, axis=1), np.concatenate(from_last, axis=1)
        return Cut(Profile(outlines), lerp(start, end, self.blend(rings.t)[:, None, None]))


class _Lap:
    """An outline, addressed by the fraction of the way round it."""

    def __init__(self, profile: Profile, chain: Chain, first_edge: int) -> None:
        self._profile, self._walk, self._first_edge = profile, chain.walk, first_edge
        self.closed = chain.closed
        points = profile.points[self._walk]
        arc = running_sum(norm(np.diff(points, axis=0)))
        self._fractions = divide(arc, arc[-1:], np.linspace(0, 1, len(arc)))
        self._offset = 0.0
        self.kind = (self.closed, self.closed and signed_area(points) < 0)
        self.centre = tuple(points.mean(axis=0).round(6))

    def marks(self) -> Floats:
        return (self._fractions[:-1] - self._offset) % 1 if self.closed else self._fractions

    def at(self, marks: Floats, points: Floats) -> Floats:
        edge, t = self._locate(marks)
        return lerp(points[..., self._walk[edge], :], points[..., self._walk[edge + 1], :], t[:, None])

    def is_sharp(self, marks: Floats) -> Bools:
        sharp = self._profile.sharp[self._walk[: len(self._walk) - self.closed]]
        corners = np.sort(self.marks()[sharp])
        if self.closed:
            corners = np.concatenate([corners - 1, corners])
        return np.searchsorted(corners, marks + 2 * _SAME_POINT) > np.searchsorted(
            corners, marks - 2 * _SAME_POINT
        )

    def materials(self, marks: Floats) -> Ints:
        return self._profile.materials[self._first_edge + self._locate(marks)[0]]

    def line_up_with(self, other: "_Lap") -> None:
        """Starts this loop where the two lie closest, so that the surface between them does not twist."""
        if self.closed:
            probes = np.arange(64) / 64
            goal = other.at(probes, other._profile.points)
            goal -= goal.mean(axis=0)
            offsets = np.concatenate([self._fractions[: -1 : len(self._fractions) // 64 + 1], probes])
            fits = [np.sum(self.at(probes + offset, self._profile.points) * goal) for offset in offsets]
            self._offset = offsets[np.argmax(fits)]

    def _locate(self, marks: Floats) -> tuple[Ints, Floats]:
        fractions = (marks + self._offset) % 1 if self.closed else marks
        edge = interval_of(self._fractions, fractions)
        return edge, divide(fractions - self._fractions[edge], np.diff(self._fractions)[edge])


def _paired(first: Profile, last: Profile) -> list[tuple[_Lap, _Lap]]:
    """Open outlines with open ones, holes with holes, and each kind from left to right."""

    def laps(profile: Profile) -> list[_Lap]:
        starts = np.cumsum([0, *(len(chain.walk) - 1 for chain in profile.chains)])
        found = [_Lap(profile, chain, start) for chain, start in zip(profile.chains, starts, strict=False)]
        return sorted(found, key=lambda lap: (lap.kind, lap.centre))

    a, b = laps(first), laps(last)
    if [lap.kind for lap in a] != [lap.kind for lap in b]:
        raise SplineToolsError(
            "One profile cannot morph into the other. Give both the same number of closed outlines, "
            "of holes, and of open outlines."
        )
    return list(zip(a, b, strict=True))


def _distinct(marks: Floats, closed: bool) -> Floats:
    marks = np.sort(marks)
    marks = marks[(np.diff(marks, prepend=-1) > _SAME_POINT) & (marks < 1 - _SAME_POINT)]
    return marks if closed else np.append(marks, 1.0)
