"""The transform that took a track's points to where they are now, though some were edited on the way."""

import numpy as np

from ..arrays import Bools, Floats, Z, norm, transform

_SAMPLE = 2000
_LEAST_FOR_AFFINE = 7
"""Fewer points can be fitted whatever was done to them."""


def fitted(before: Floats, now: Floats) -> tuple[Floats, float]:
    """The simplest 4 x 4 matrix that explains most of these pairs, or else the identity; and their share."""
    stride = len(now) // _SAMPLE + 1
    before, now = before[::stride], now[::stride]
    best: Floats = np.eye(4)
    if not len(now):
        return best, 0.0
    count = _matches(best, before, now).sum()
    for fit in (_similarity, _affine):
        least = min(3, len(now)) if fit is _similarity else _LEAST_FOR_AFFINE
        least = max(least, len(now) // 2 + 1, 2)
        rows = np.arange(len(now))
        for _ in range(5 if count < len(now) >= least else 0):
            matrix = fit(before[rows], now[rows])
            found = _matches(matrix, before, now).sum()
            if found >= least and found > count and np.linalg.matrix_rank(matrix[:3, :3]) == 3:
                best, count = matrix, found
            # Again, without the points that fit worst: those were edited.
            rows = np.argsort(norm(transform(matrix, before) - now))[: max(least, len(rows) * 3 // 4)]
    return best, float(count / len(now))


def _matches(matrix: Floats, before: Floats, now: Floats) -> Bools:
    """To the precision of Blender's 32 bits, after a few transforms."""
    return norm(transform(matrix, before) - now) <= 1e-5 * float(np.abs(now).max())


def _similarity(before: Floats, now: Floats) -> Floats:
    """Umeyama's method, with mirrors. For a flat or straight track, the answer that keeps Z up."""
    a, b = before - before.mean(axis=0), now - now.mean(axis=0)
    if not (a.any() and b.any()):
        return np.eye(4)
    covariance = b.T @ a
    u, sizes, vt = np.linalg.svd(covariance / np.abs(covariance).max() + 1e-8 * np.outer(Z, Z))
    if sizes[2] < 1e-11 and np.linalg.det(u @ vt) < 0:
        u[:, 2] *= -1
    return _through_centres(u @ vt * np.sqrt((b * b).sum() / (a * a).sum()), before, now)


def _affine(before: Floats, now: Floats) -> Floats:
    """Least squares. What the points leave open is as in the nearest similarity."""
    near = _similarity(before, now)
    rest = np.linalg.lstsq(before - before.mean(axis=0), now - transform(near, before), rcond=1e-5)[0]
    return _through_centres(near[:3, :3] + rest.T, before, now)


def _through_centres(linear: Floats, before: Floats, now: Floats) -> Floats:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = linear, now.mean(axis=0) - linear @ before.mean(axis=0)
    return matrix
