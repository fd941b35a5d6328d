"""Finds the boxes that hold each of many points, seen from above."""

import numpy as np

from ..arrays import Floats, Ints

_ROW = 2**22  # More than the cells along a side.


def ranges(counts: Ints, firsts: Ints | int = 0) -> tuple[Ints, Ints]:
    """For each of `counts.sum()` entries: whose it is, and its number there, from the first's."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) + (firsts + counts - np.cumsum(counts)).take(owners, mode="wrap")


class Buckets:
    """A grid in which each cell lists the boxes that reach into it."""

    def __init__(self, low: Floats, high: Floats) -> None:
        self._low, self._high, self._origin = low, high, low.min(axis=0)
        extent = (high.max(axis=0) - self._origin).max() or 1.0
        self._cell = max(float(np.median((high - low).max(axis=1))) / 2, extent / 2**20)
        while True:  # A few large boxes among many small ones must not fill the memory.
            first = self._cells(low)
            sizes = self._cells(high) - first + 1
            if sizes.prod(axis=1).sum() <= 16 * len(low) + 4096:
                break
            self._cell *= 2
        boxes, nth = ranges(sizes.prod(axis=1))
        across, along = np.divmod(nth, sizes[:, 1].take(boxes))
        keys = self._keys(first).take(boxes) + across * _ROW + along
        order = np.argsort(keys, kind="stable")  # Quicker on the runs that a mesh's order leaves.
        self._boxes, self._firsts = boxes[order], np.flatnonzero(np.diff(keys[order], prepend=-(2**40)))
        self._filled, self._counts = keys[order][self._firsts], np.diff(self._firsts, append=len(keys))

    def _cells(self, points: Floats) -> Ints:
        plan = np.ascontiguousarray(points.T)  # numpy is slow along the long axis of a narrow array.
        return np.asarray(np.floor((plan - self._origin[:, None]) / self._cell).clip(-1, 2**21), np.int64).T

    @staticmethod
    def _keys(cells: Ints) -> Ints:
        return cells[:, 0] * _ROW + cells[:, 1]

    def candidates(self, points: Floats) -> tuple[Ints, Ints]:
        """Rows of points, ascending, each with a box that reaches into its cell."""
        keys = self._keys(self._cells(points))
        cells = np.searchsorted(self._filled[:-1], keys)
        rows, places = ranges(self._counts[cells] * (self._filled[cells] == keys), self._firsts[cells])
        return rows, self._boxes.take(places, mode="wrap")

    def pairs(self, points: Floats) -> tuple[Ints, Ints]:
        """Those of the `candidates` whose box holds the point."""
        rows, boxes = self.candidates(points)
        at, low, high = (
            points.take(rows, axis=0),
            self._low.take(boxes, axis=0),
            self._high.take(boxes, axis=0),
        )
        within = (at >= low) & (at <= high)
        holds = within[:, 0] & within[:, 1]
        return rows[holds], boxes[holds]
