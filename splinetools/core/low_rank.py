"""Many long rows as weighted sums of a few, found in one pass, so that the rows are never all in memory."""

import numpy as np

from .arrays import Floats


class LowRank:
    """Every row comes back within its `tolerance`, which has an entry for each of its numbers."""

    def __init__(self, first: Floats, tolerance: Floats) -> None:
        self._first, self._unit = first, tolerance / 2
        self._basis: Floats = np.zeros((0, first.size))
        self._weights: list[Floats] = [np.zeros(0)]

    @property
    def size(self) -> int:
        """How many numbers it holds."""
        return self._basis.size

    def add(self, row: Floats) -> None:
        """By Gram-Schmidt: what the basis cannot give of a row joins the basis."""
        rest = ((row - self._first) / self._unit).ravel()
        weights = self._basis @ rest
        rest -= weights @ self._basis
        if np.abs(rest).max() > 1:
            again = self._basis @ rest  # Once is not enough to keep the basis orthogonal.
            rest -= again @ self._basis
            length = np.linalg.norm(rest)
            self._basis = np.vstack([self._basis, rest / length])
            weights = np.append(weights + again, length)
        self._weights.append(weights)

    def repeat(self) -> None:
        self._weights.append(self._weights[-1])

    def factors(self) -> tuple[Floats, Floats]:
        """A row of weights for each row, and the shapes that they weigh. The first shape has weight 1."""
        weights = np.zeros((len(self._weights), len(self._basis)))
        for row, each in zip(weights, self._weights, strict=True):
            row[: len(each)] = each
        shapes = self._basis
        if len(shapes):  # The singular vectors say the same in fewer.
            weights, sizes, turn = np.linalg.svd(weights, full_matrices=False)
            shapes = (sizes[:, None] * turn) @ shapes
            errors = np.abs(weights).max(axis=0) * np.abs(shapes).max(axis=1)
            needed = np.cumsum(errors[::-1])[::-1] > 1
            weights, shapes = weights[:, needed], shapes[needed]
        shapes = shapes.reshape(-1, *self._first.shape) * self._unit
        return np.column_stack([np.ones(len(weights)), weights]), np.concatenate([self._first[None], shapes])
