"""A moving mesh as a few morph targets: the leading singular vectors of its frames.

Frames are taken in a block at a time, so memory grows with the number of targets and not of frames.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .arrays import Floats, Ints

MAX_TARGETS = 256
"""Bevy and Filament take no more."""
MAX_POSITIONS = 30_000_000
"""In all the targets of one mesh."""
TOLERANCE = 0.01
"""Of the motion: the root mean square distance from its mean place, of the vertex that moves most."""

_BLOCK = 32
_FINE = 0.03  # Of the tolerance, times the furthest move: what is kept of each frame until the end.
_WORTH_SPARING = 0.25  # Of the vertices. For fewer, a list of the others takes more room than it saves.
_ROUNDING = 1e-6  # Of a coordinate, in 32 bits.


@dataclass(frozen=True)
class Morph:
    """On frame f the vertices are at `base + weights[f] @ targets`. Each weight runs from 0 to 1."""

    base: Floats  # (vertices, 3)
    targets: Floats  # (targets, vertices, 3)
    weights: Floats  # (frames, targets)
    error: float = 0.0
    """A bound on how far a vertex is off, as a share of the motion, if that is past the tolerance."""

    def on_frames(self, frames: Ints) -> Floats:
        return self.base + np.tensordot(self.weights[frames].astype(np.float32), self.targets, 1)

    def transferred(self, corners: Ints, shares: Floats, first: Floats) -> Self:
        """For vertices that start at `first`, and each move as a blend of some of these."""

        def blended(values: Floats) -> Floats:
            return np.asarray(np.einsum("vcx,vc->vx", values[corners], shares), np.float32)

        targets = np.array([blended(each) for each in self.targets], np.float32).reshape(-1, *first.shape)
        return type(self)(
            first + blended(self.base - self.on_frames(np.arange(1))[0]), targets, self.weights, self.error
        )


class MorphFit:
    """`add` each frame's positions, and then ask for the `morph`."""

    def __init__(self, first: Floats, tolerance: float = TOLERANCE) -> None:
        self._tolerance = tolerance
        self._first = first.astype(np.float32).ravel()
        self._limit = int(np.clip(MAX_POSITIONS // max(len(first), 1), 1, MAX_TARGETS))
        self._basis: Floats = np.empty((0, first.size), np.float32)  # Its rows are orthonormal.
        self._coefficients: list[Floats] = [np.empty((1, 0))]  # For each block of frames.
        self._waiting: list[Floats] = []
        self._reach = self._lost = self._noise = 0.0

    def add(self, positions: Floats) -> None:
        self._waiting.append(positions.ravel() - self._first)
        if len(self._waiting) == _BLOCK:
            self._take_in()

    def _take_in(self) -> None:
        """What the basis cannot yet say of the waiting frames is added to it."""
        if not self._waiting:
            return
        rest, self._waiting = np.array(self._waiting, np.float32), []
        self._reach = max(self._reach, float(_furthest(rest).max()))
        # Only of what moves: the still rim of a sea to the horizon would pass its waves off as rounding.
        moving = self._first.reshape(-1, 3)[rest.any(axis=0).reshape(-1, 3).any(axis=1)]
        self._noise = max(self._noise, _ROUNDING * float(np.abs(moving).max(initial=0)))
        known = np.zeros((len(rest), len(self._basis)))
        for _ in range(2):  # Once leaves rounding errors that would soon spoil the basis.
            shares = rest @ self._basis.T
            rest -= shares @ self._basis
            known += shares
        exact = rest.astype(float)
        turn = np.linalg.eigh(exact @ exact.T)[1]  # The least first.
        vectors = (turn.T @ exact).astype(np.float32)
        errors = np.sqrt(np.cumsum((turn * _furthest(vectors)) ** 2, axis=1)).max(axis=0)
        is_needed = errors > max(_FINE * self._tolerance * self._reach, self._noise)
        lengths = np.linalg.norm(vectors[is_needed], axis=1)
        self._coefficients.append(np.hstack([known, turn[:, is_needed] * lengths]))
        if is_needed.any():
            self._basis = np.vstack([self._basis, vectors[is_needed] / lengths[:, None]])
        if len(self._basis) > 1.5 * self._limit + _BLOCK:
            self._shrink()

    def _shrink(self) -> None:
        table = self._table()
        turn = np.linalg.svd(table, full_matrices=False)[2].astype(np.float32)
        table, basis, kept = table @ turn.T, turn @ self._basis, self._limit + 1
        self._lost = float(np.hypot(self._lost, _worst(table[:, kept:], basis[kept:])))
        self._coefficients, self._basis = [table[:, :kept]], basis[:kept].copy()

    def _table(self) -> Floats:
        """Shaped (frames, basis vectors)."""
        self._take_in()
        width = len(self._basis)
        return np.vstack([np.pad(each, ((0, 0), (0, width - each.shape[1]))) for each in self._coefficients])

    @property
    def moves(self) -> bool:
        return self._table().size > 0

    def repeats(self, these: Ints, those: Ints) -> bool:
        """Whether these frames are the same as those."""
        table = self._table()
        gaps = np.linalg.norm(table[these] - table[those], axis=1)
        return bool(gaps.max() <= TOLERANCE / 2 * np.linalg.norm(table, axis=1).max())

    def morph(self, frames: int | None = None) -> Morph:
        """Of the first frames, or of all. It has no targets if nothing moves."""
        table = self._table()[:frames]
        mean = table.mean(axis=0)
        left, values, turn = np.linalg.svd(table - mean, full_matrices=False)
        table, shapes = left * values, turn.astype(np.float32) @ self._basis
        squares = np.einsum("t,tv,tv->v", (values**2 / len(table)).astype(np.float32), shapes, shapes)
        motion = float(np.sqrt(squares.reshape(-1, 3).sum(axis=1).max(initial=0)))
        allowed = max(self._tolerance * motion / 2, self._noise)  # The other half is for what was not kept.
        most = min(self._limit, len(shapes))
        count = next((n for n in range(most) if _worst(table[:, n:], shapes[n:], allowed) <= allowed), most)
        lost = _worst(table[:, count:], shapes[count:]) if count == self._limit else 0.0

        _drop_needless(table, shapes, count, allowed)
        table, shapes = table[:, :count], shapes[:count]
        low, span = table.min(axis=0), np.ptp(table, axis=0)
        base = self._first + mean.astype(np.float32) @ self._basis + low.astype(np.float32) @ shapes
        targets = (shapes * span[:, None].astype(np.float32)).reshape(count, len(base) // 3, 3)
        error = (lost + self._lost) / motion if motion else 0.0
        error *= error > self._tolerance
        return Morph(base.reshape(-1, 3), targets, (table - low) / span, error)


def _drop_needless(table: Floats, shapes: Floats, count: int, allowed: float) -> None:
    """Takes each vertex out of the later targets that it can do without, so that a file can leave it out.

    A wake needs many targets, and the sea round it only the first few.
    """
    vectors = shapes.reshape(len(shapes), shapes.shape[1] // 3, 3)
    needs, spared = np.full(vectors.shape[1], count), np.arange(vectors.shape[1])
    while count:
        count = int(0.8 * count)
        tail, squares = vectors[count:, spared].reshape(len(shapes) - count, -1), np.zeros(len(spared))
        for rows in np.split(table[:, count:].astype(np.float32), range(_BLOCK, len(table), _BLOCK)):
            errors = (rows @ tail).reshape(len(rows), -1, 3)
            squares = np.maximum(squares, np.einsum("fvx,fvx->fv", errors, errors).max(axis=0))
        spared = spared[squares <= allowed**2]
        if len(spared) < _WORTH_SPARING * len(needs):
            break
        needs[spared] = count
    vectors[np.arange(len(vectors))[:, None] >= needs] = 0


def _furthest(rows: Floats) -> Floats:
    """The longest of the vectors in each row."""
    squares = (rows * rows).reshape(len(rows), rows.shape[1] // 3, 3)
    return np.asarray(np.sqrt((squares[..., 0] + squares[..., 1] + squares[..., 2]).max(axis=1, initial=0)))


def _worst(table: Floats, shapes: Floats, enough: float = np.inf) -> float:
    """The longest vector in `table @ shapes`. It stops at the first that is longer than `enough`."""
    order, worst = np.argsort(-np.linalg.norm(table, axis=1)), 0.0
    for rows in np.split(order, range(1, len(order), _BLOCK)):
        worst = max(worst, float(_furthest(table[rows].astype(np.float32) @ shapes).max()))
        if worst > enough:
            break
    return worst
