"""A mesh out to the horizon: square rings round the camera, each with larger cells than the one inside it.

Each vertex moves only in steps of its own cell, so it is always on one lattice in the world, and does not
swim through the waves. Between two rings, a strip of triangles takes up the difference.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints

HALF = 100
"""Cells from the middle to the edge, in the inner rings."""
_RINGS = (
    *((2**level, HALF) for level in range(6)), (2**7, 50), (2**9, 26), (2**11, 16), (2**13, 12), (2**15, 10),
)  # fmt: skip
"""The size of a cell, in finest cells, and the cells from the middle to the edge."""
EVEN_REACH = 2**5 * HALF
"""Up to here cells grow as the distance does, and beyond it faster."""
REACH = _RINGS[-1][0] * _RINGS[-1][1]
_GAP = 2  # Cells. Two rings are never a whole cell out of step, so the strip cannot fold.


class Rings(NamedTuple):
    points: Floats
    """X, Y and the size of the cell, all in finest cells."""
    quads: Ints
    triangles: Ints


def rings() -> Rings:
    points: list[Floats] = []
    quads, numbers, holes = [], [], [0]
    holes += [cell * half // larger + _GAP for (cell, half), (larger, _) in pairwise(_RINGS)]
    for (cell, half), hole in zip(_RINGS, holes, strict=True):
        x, y = np.meshgrid(*[np.arange(-half, half + 1)] * 2)
        is_kept = np.maximum(abs(x), abs(y)) >= hole
        number = np.where(is_kept, is_kept.cumsum().reshape(x.shape) - 1 + sum(map(len, points)), -1)
        corners = np.stack([number[:-1, :-1], number[:-1, 1:], number[1:, 1:], number[1:, :-1]], axis=-1)
        quads.append(corners[(corners >= 0).all(axis=-1)])
        points.append(np.stack([x[is_kept], y[is_kept], np.ones(is_kept.sum())], axis=1) * cell)
        numbers.append(number)
    strips = [
        _strip(np.rot90(inner, side)[0], np.rot90(outer, side)[edge, edge:-edge])
        for (inner, outer), hole in zip(pairwise(numbers), holes[1:], strict=True)
        for edge in [len(outer) // 2 - hole]
        for side in range(4)
    ]
    return Rings(np.concatenate(points), np.concatenate(quads), np.concatenate(strips))


def _strip(inner: Ints, outer: Ints) -> Ints:
    """Triangles between two rows of vertices that run the same way."""
    middles = [(np.arange(len(row) - 1) + 0.5) / (len(row) - 1) for row in (inner, outer)]
    across_inner = np.searchsorted(middles[1], middles[0], "right")
    across_outer = np.searchsorted(middles[0], middles[1], "left")
    return np.concatenate(
        [
            np.stack([inner[1:], inner[:-1], outer[across_inner]], axis=1),
            np.stack([outer[:-1], outer[1:], inner[across_outer]], axis=1),
        ]
    )
