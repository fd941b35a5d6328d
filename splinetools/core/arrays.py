"""Array types, and vector algebra along the last axis."""

from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Triple = tuple[float, float, float]

X, Y, Z = np.eye(3)


def dot(a: Floats, b: Floats) -> Floats:
    product: Floats = np.einsum("...i,...i->...", a, b)
    return product


def cross(a: Floats, b: Floats) -> Floats:
    """As `np.cross`, without its overhead, which dominates on short arrays."""
    ax, ay, az, bx, by, bz = a[..., 0], a[..., 1], a[..., 2], b[..., 0], b[..., 1], b[..., 2]
    parts = np.array([ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx])
    return parts.transpose(*range(1, parts.ndim), 0)  # Laid out as `rows_of` explains.


def rows_of(table: Floats, rows: Ints) -> Floats:
    """`table[rows]`, with each column in one piece of memory: arithmetic on that is several times faster."""
    return table.T.take(rows, axis=-1, mode="wrap").T  # numpy 1 is slow to check the bounds.


def side_by_side(*columns: Floats) -> Floats:
    """`np.stack` along a new last axis, laid out as `rows_of` explains."""
    return np.array([column.T for column in columns]).T


def norm(a: Floats) -> Floats:
    return np.sqrt(dot(a, a))


def divide(a: Floats | float, b: Floats, otherwise: Floats | float = 0.0) -> Floats:
    """a / b, and `otherwise` where b is zero."""
    zero = np.asarray(b == 0)
    if not zero.any() and np.ndim(otherwise) <= np.ndim(a):
        return np.asarray(a / b)
    return np.where(zero, otherwise, a / np.where(zero, 1.0, b))


def unit(a: Floats, otherwise: Floats | float = 0.0) -> Floats:
    """a at length one, and `otherwise` where it has no length."""
    return divide(a, norm(a)[..., None], otherwise)


def across(a: Floats, axis: Floats) -> Floats:
    """The part of a at right angles to the unit vector `axis`."""
    return a - dot(a, axis)[..., None] * axis


def lerp(a: Floats, b: Floats, t: Floats | float) -> Floats:
    return a + (b - a) * t


def smoothstep(t: Floats) -> Floats:
    t = np.clip(t, 0.0, 1.0)
    return t * t * (3 - 2 * t)


def running_sum(steps: Floats) -> Floats:
    """The totals before the first step and after each."""
    return np.concatenate([[0.0], np.cumsum(steps)])


def interval_of(edges: Floats, values: Floats, before: bool = False) -> Ints:
    """Which interval holds each value. One on an edge gets the next interval, or the one `before`."""
    return np.searchsorted(edges[1:-1], values, "left" if before else "right")


def transform(matrix: Floats, points: Floats) -> Floats:
    """Points through one 4 x 4 matrix."""
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def box_corners(low: Floats, high: Floats) -> Floats:
    return np.array(list(product(*zip(low, high, strict=True))))


def translation(offset: Floats) -> Floats:
    matrix = np.eye(4)
    matrix[:3, 3] = offset
    return matrix


def is_image(points: Floats, matrix: Floats, originals: Floats) -> bool:
    """Whether they are the originals through the matrix, as far as Blender's 32 bits can tell."""
    if points.shape != originals.shape:
        return False
    size = np.abs(originals).max(initial=0) * np.abs(matrix[:3, :3]).max() + np.abs(matrix[:3, 3]).max()
    return bool(np.abs(transform(matrix, originals) - points).max(initial=0) <= 4e-6 * size)


def held_over(values: Floats, known: Bools, otherwise: Floats | float) -> Floats:
    """Rows that are not known take the last that is, or else the first. With none known, `otherwise`."""
    if known.all() or not known.any():
        return values if known.all() else np.broadcast_to(otherwise, values.shape)
    source = np.maximum.accumulate(np.where(known, np.arange(len(known)), known.argmax()))
    held: Floats = values[source]
    return held
