"""The ground as triangles in the world, and its height under any point."""

from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints, Z, cross, dot, norm, rows_of, unit
from .buckets import Buckets

_CELLS = 256
"""Along each side of the coarse grid that rules most triangles out at once."""
_BATCH = 6000  # Points. Their candidates then stay in the processor's cache.


class Footing(NamedTuple):
    height: Floats
    """NaN where there is no ground."""
    normal: Floats


class Ground:
    def __init__(self, vertices: Floats, triangles: Ints) -> None:
        self.vertices, self.triangles = vertices, triangles
        plan = np.ascontiguousarray(vertices[:, :2].T)  # numpy is slow along the long axis of a narrow array.
        corners = np.ascontiguousarray(triangles.T, np.intp)
        x, y = plan.take(corners, axis=1, mode="wrap")
        self._areas = (x[1] - x[0]) * (y[2] - y[0]) - (x[2] - x[0]) * (y[1] - y[0])
        self._origin, self.size = plan.min(axis=1), float(np.ptp(plan, axis=1).max()) or 1.0
        cells = (self._cells(plan[axis], axis).take(corners, mode="wrap") for axis in (0, 1))
        self._reach = [(each.min(axis=0), each.max(axis=0) + 1) for each in cells]

    @cached_property
    def is_floor(self) -> Bools:
        """The triangles that face up. In a sheet that was modelled upside down, those that face down."""
        is_upside_down = self._areas.sum() < -0.5 * np.abs(self._areas).sum()
        return np.asarray((-self._areas if is_upside_down else self._areas) > 0)

    @cached_property
    def is_sheet(self) -> bool:
        """Whether it has no underside, wall or overhang."""
        return bool(self.is_floor.all())

    @cached_property
    def looks_up(self) -> Bools:
        """The floors, seen from outside. In a solid that is inside out, the triangles that face down."""
        if abs(self._areas.sum()) > 0.01 * np.abs(self._areas).sum() or not self._areas.any():
            return self.is_floor
        heights = self.vertices[:, 2][self.triangles] @ np.ones(3)
        volume = self._areas @ (heights - np.average(heights, weights=np.abs(self._areas)))
        return self.is_floor if volume >= 0 else self._areas < 0

    def _cells(self, values: Floats, axis: int) -> Ints:
        return np.asarray(
            ((values - self._origin[axis]) * (_CELLS / self.size)).clip(0, _CELLS - 1), np.int32
        )

    def near(self, low: Floats, high: Floats) -> Bools:
        """The triangles that may reach into any of these boxes."""
        (x0, y0), (x1, y1) = ([self._cells(each[:, axis], axis) for axis in (0, 1)] for each in (low, high))
        side = _CELLS + 1
        x0, x1, y1 = x0 * side, (x1 + 1) * side, y1 + 1
        opened, closed = (
            np.bincount(np.concatenate(each), minlength=side**2)
            for each in ((x0 + y0, x1 + y1), (x1 + y0, x0 + y1))
        )
        marks = (opened - closed).reshape(side, side)
        covered = marks.cumsum(axis=0).cumsum(axis=1)[:-1, :-1] > 0
        table = np.pad(covered.cumsum(axis=0, dtype=np.int32).cumsum(axis=1, dtype=np.int32), (1, 0)).ravel()
        (left, right), (front, back) = self._reach
        left, right, sums = left * side, right * side, partial(table.take, mode="wrap")
        return np.asarray(sums(right + back) + sums(left + front) > sums(left + back) + sums(right + front))

    def around(self, points: Floats, margin: float = 0.0) -> "Floors":
        """For many questions about the same stretch."""
        chosen = self.near(points[:, :2] - margin, points[:, :2] + margin) & self.is_floor
        return Floors(self.vertices[self.triangles[chosen]])

    def under(self, points: Floats, step: float = 0.0) -> Footing:
        return self.around(points).under(points, step)

    def top(self, points: Floats) -> Floats:
        """The height of the land seen from above, whatever caves it has. NaN where there is none."""
        if self.is_sheet:
            return self.under(points).height
        chosen = self.near(points[:, :2], points[:, :2]) & self.looks_up
        return Floors(self.vertices[self.triangles[chosen]]).under(points, np.inf).height


class Floors:
    """Triangles that can be stood on, shaped (triangles, 3, 3)."""

    def __init__(self, corners: Floats) -> None:
        self._corners = corners
        a, b, c = corners[..., :2].swapaxes(0, 1)
        low, high = np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)
        self._slack = 1e-6 * float(np.abs(corners).max(initial=1))
        self._buckets = Buckets(low - self._slack, high + self._slack) if len(corners) else None
        self.resolution = float(np.median((high - low).max(axis=1))) if len(corners) else np.inf
        """About the size of a triangle."""

    def _hits(self, points: Floats) -> tuple[Ints, Floats, Floats, Ints]:
        """Where plumb lines meet floors, ascending: the point's row, the height, the normal and the floor."""
        if self._buckets is None or not len(points):
            return np.empty(0, int), np.empty(0), np.empty((0, 3)), np.empty(0, int)
        found = (self._within(points, first) for first in range(0, len(points), _BATCH))
        rows, triangles, u, v = map(np.concatenate, zip(*found, strict=True))
        start, rise_u, rise_v = rows_of(self._terms[:, 6:9], triangles).T
        heights = start + u * rise_u + v * rise_v
        if (shared := np.flatnonzero(np.bincount(rows)[rows] > 1)).size:
            order = shared[np.lexsort((heights[shared], rows[shared]))]
            heights[shared], triangles[shared] = heights[order], triangles[order]
        return rows, heights, rows_of(self._terms[:, 9:], triangles), triangles

    def _within(self, points: Floats, first: int) -> tuple[Ints, Ints, Floats, Floats]:
        """For a batch of the points: their rows, the triangles that hold them, and their u and v there."""
        assert self._buckets
        plan = points[first : first + _BATCH, :2]
        rows, triangles = self._buckets.candidates(plan)
        start_x, start_y, ux, uy, vx, vy = rows_of(self._terms[:, :6], triangles).T
        x, y = plan[:, 0].take(rows) - start_x, plan[:, 1].take(rows) - start_y
        u, v = ux * x + uy * y, vx * x + vy * y
        hits = np.flatnonzero((u >= -1e-5) & (v >= -1e-5) & (u + v <= 1 + 1e-5))
        return rows[hits] + first, triangles[hits], u[hits], v[hits]

    @cached_property
    def _terms(self) -> Floats:
        """A row a triangle: a corner in plan, what gives u and v from that, heights, and a normal."""
        a, b, c = self._corners.swapaxes(0, 1)
        first, second, normals = (b - a).T, (c - a).T, cross(b - a, c - a)
        plan = np.array([second[1], -second[0], -first[1], first[0]]) / normals[:, 2]
        return np.vstack(
            [a[:, :2].T, plan, a[:, 2], first[2], second[2], unit(normals * np.sign(normals[:, 2:])).T]
        ).T

    def under(self, points: Floats, step: float = 0.0) -> Footing:
        """The floor that each point is over, or at most `step` under. Failing that, the lowest."""
        return self._chosen(points, step, climbs=False)

    def bumps(self, width: float, height: float) -> "Floors":
        """Those that are narrower than `width`, and stand out by `height` from the floors that far around.

        Of small ones that lie within a quarter of `width` of each other, the highest stands for all.
        """
        narrow = _thinned(self._corners[norm(self._inwards).max(axis=1, initial=0) * width > 1], width / 4)
        middles = narrow.mean(axis=1)
        steps = width * np.array([[(1, 0, 0), (-1, 0, 0)], [(0, 1, 0), (0, -1, 0)]])
        climb = 3 * width  # Over a steep slope, but not onto a floor above.
        around = self.under((middles + steps[:, :, None]).reshape(-1, 3), climb).height.reshape(2, 2, -1)
        return Floors(narrow[(middles[:, 2] - around.mean(axis=1) > height).any(axis=0)])

    def are_near(self, points: Floats, margin: float) -> Bools:
        """Whether each point is within about `margin` of a floor, seen from above."""
        if not len(self._corners):
            return np.zeros(len(points), bool)
        plan = self._corners[..., :2]
        rows, floors = Buckets(plan.min(axis=1) - margin, plan.max(axis=1) + margin).pairs(points[:, :2])
        within = dot(points[rows, None, :2] - plan[floors][:, (0, 0, 1)], unit(self._inwards[floors]))
        return np.bincount(rows[(within > -margin).all(axis=1)], minlength=len(points)) > 0

    @property
    def _inwards(self) -> Floats:
        """In plan, across each edge. Each is as long as one over the triangle's width that way."""
        u, v = self._terms[:, 2:4], self._terms[:, 4:6]
        return np.stack([u, v, -u - v], axis=1)

    def over(self, points: Floats) -> tuple[Ints, Floats, Ints]:
        """The points that have a floor above them, with the height and the number of the lowest."""
        rows, heights, _, triangles = self._hits(points)
        above = np.flatnonzero(heights > points[rows, 2])
        lowest = above[np.unique(rows[above], return_index=True)[1]]
        return rows[lowest], heights[lowest], triangles[lowest]

    def along(self, points: Floats, step: float) -> Footing:
        """As `under`, for points in a row. From a floor, they keep to it up a hill or stairs."""
        return self._chosen(points, step, climbs=True)

    def _chosen(self, points: Floats, step: float, climbs: bool) -> Footing:
        rows, heights, normals, _ = self._hits(points)
        counts = np.bincount(rows, minlength=len(points))
        if (counts == 1).all():
            return Footing(heights, normals)
        first = np.cumsum(counts) - counts
        ceilings = points[:, 2] + step + self._slack
        chosen = first + np.maximum(
            np.bincount(rows, heights <= ceilings[rows], len(points)).astype(int) - 1, 0
        )
        heights, normals = np.append(heights, np.nan), np.hstack([normals.T, Z[:, None]]).T
        chosen[counts == 0] = -1
        if climbs:
            rises = step + 2 * norm(np.diff(points[:, :2], axis=0))
            has_choice = (counts > 1) & (heights[first + counts - 1] - heights[first] > self._slack)
            for row in (np.flatnonzero(has_choice[1:]) + 1).tolist():
                own = heights[first[row] : first[row] + counts[row]]
                reached = np.count_nonzero(own <= heights[chosen[row - 1]] + rises[row - 1])
                chosen[row] = max(chosen[row], first[row] + reached - 1)
        return Footing(heights[chosen], rows_of(normals, chosen))


def _thinned(corners: Floats, cell: float) -> Floats:
    """The triangles that are larger than a cell, and the highest of the others in each cell."""
    a, b, c = corners.swapaxes(0, 1)
    is_small = np.maximum(norm(b - a), norm(c - a)) < cell
    small, middles = corners[is_small], (a + b + c)[is_small] / 3
    order = np.argsort(-middles[:, 2])
    keys = np.floor(middles[order] / cell).astype(np.int64) @ (2**42, 2**21, 1)
    return np.concatenate([corners[~is_small], small[order[np.unique(keys, return_index=True)[1]]]])
