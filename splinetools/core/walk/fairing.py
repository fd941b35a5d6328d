"""Least squares over time: curves that stay near what is wanted, and bend little from frame to frame."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats


class Term(NamedTuple):
    """An error with a row a frame. It costs its square, and the square of its second difference."""

    errors: Floats
    slopes: dict[int, Floats | float]
    """By the unknowns that it depends on, each on the same frame."""
    weights: Floats | float
    stiffness: Floats | float = 0.0


def best_step(terms: Sequence[Term], is_free: Bools) -> Floats:
    """The change of the unknowns that costs least. Both it and `is_free` are shaped (frames, unknowns).

    The first frame and the last stay as they are, and all is at rest before the one and after the other.
    """
    count, size = is_free.shape
    is_free = np.pad(is_free[1:-1], ((1, 1), (0, 0)))
    bands, pulls = np.zeros((3, count + count % 2, size, size)), np.zeros((count + count % 2, size))
    for term in terms:
        inner = np.pad(np.broadcast_to(term.stiffness, count), 1)
        before, at, after = inner[:-2], inner[1:-1], inner[2:]
        diagonals = (term.weights + before + 4 * at + after, -2 * (at + after)[:-1], after[:-2])
        bends = inner * np.diff(np.pad(term.errors, 2, "edge"), 2)
        gradient = term.weights * term.errors + np.diff(bends, 2)
        slopes = {unknown: slope * is_free[:, unknown] for unknown, slope in term.slopes.items()}
        for row, one in slopes.items():
            pulls[:count, row] -= one * gradient
            for column, other in slopes.items():
                for gap, diagonal in enumerate(diagonals):
                    bands[gap, : count - gap, row, column] += diagonal * one[: count - gap] * other[gap:]
    bands[0] += np.eye(size) * ~np.pad(is_free, ((0, count % 2), (0, 0)))[:, None]

    # Frames in pairs are tied to the next pair alone.
    own, next_one, next_but_one = bands
    middle = np.block([[own[::2], next_one[::2]], [next_one[::2].swapaxes(1, 2), own[1::2]]])
    upper = np.block([[next_but_one[::2], 0 * own[::2]], [next_one[1::2], next_but_one[1::2]]])
    return _cyclic_reduction(middle, upper, pulls.reshape(-1, 2 * size, 1)).reshape(-1, size)[:count]


def _cyclic_reduction(middle: Floats, upper: Floats, right: Floats) -> Floats:
    """Solves a symmetric system of three diagonals of blocks. The last of `upper` is 0."""
    count = len(middle)
    if count == 1:
        return np.asarray(np.linalg.solve(middle, right))
    odd, inverses = count // 2, np.linalg.inv(middle[1::2])
    into, onward = upper[::2][:odd], upper[1::2]
    back, forth, rest = inverses @ into.swapaxes(1, 2), inverses @ onward, inverses @ right[1::2]
    kept, pulls, ties = middle[::2].copy(), right[::2].copy(), np.zeros_like(upper[::2])
    kept[:odd] -= into @ back
    pulls[:odd] -= into @ rest
    ties[:odd] = -into @ forth
    kept[1:] -= (onward.swapaxes(1, 2) @ forth)[: len(kept) - 1]
    pulls[1:] -= (onward.swapaxes(1, 2) @ rest)[: len(kept) - 1]
    found = np.zeros((count + 1, *right.shape[1:]))
    found[:count:2] = _cyclic_reduction(kept, ties, pulls)
    found[1:count:2] = rest - back @ found[::2][:odd] - forth @ found[2::2]
    return found[:count]
