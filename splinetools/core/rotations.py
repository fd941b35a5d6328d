"""Rotations in bulk: 3 x 3 matrices, quaternions (w, x, y, z), Euler angles, and axis with angle.

A series is made continuous: each entry is the form of its rotation that is nearest to the one before.
"""

import numpy as np

from .arrays import (
    Bools,
    Floats,
    X,
    Y,
    across,
    cross,
    dot,
    held_over,
    norm,
    rows_of,
    side_by_side,
    unit,
)

_TURN = 2 * np.pi


def matrices_of(quaternions: Floats) -> Floats:
    w, x, y, z = unit(quaternions).T
    rows = [
        [1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)],
        [2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)],
        [2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)],
    ]
    return np.moveaxis(np.array(rows), -1, 0)


def quaternions_of(matrices: Floats) -> Floats:
    """Each row below is the quaternion times one of its own parts. The largest loses the fewest digits."""
    (a, b, c), (d, e, f), (g, h, i) = np.moveaxis(matrices, 0, -1)
    rows = np.array(
        [
            [1 + a + e + i, h - f, c - g, d - b],
            [h - f, 1 + a - e - i, b + d, c + g],
            [c - g, b + d, 1 - a + e - i, f + h],
            [d - b, c + g, f + h, 1 - a - e + i],
        ]
    )
    largest = np.diagonal(rows).argmax(axis=1) * len(matrices) + np.arange(len(matrices))
    return unit(rows_of(rows.reshape(4, -1).T, largest))  # The table is its own transpose.


def about(axes: Floats, angles: Floats) -> Floats:
    """The matrices that turn by these angles about these unit axes."""
    return matrices_of(np.column_stack([np.cos(angles / 2), axes * np.sin(angles / 2)[:, None]]))


def axis_and_angle(matrices: Floats) -> tuple[Floats, Floats]:
    """The shortest turn for each."""
    turns = quaternions_of(matrices)
    turns *= np.where(turns[:, :1] < 0, -1, 1)
    return unit(turns[:, 1:], Y), 2 * np.arctan2(norm(turns[:, 1:]), turns[:, 0])


def slerp(start: Floats, end: Floats, t: Floats) -> Floats:
    """From matrix to matrix, the short way, at an even rate."""
    axes, angles = axis_and_angle(end @ start.swapaxes(-1, -2))
    return about(axes, angles * t) @ start


def unscaled(matrices: Floats) -> Floats:
    """The rotation in matrices that may scale, skew or mirror. A mirror is taken to be along X."""
    y = unit(matrices[..., 1], Y)
    z = across(matrices[..., 2], y)
    is_flat = not (norm(z) > 1e-9).all()
    z = unit(z, unit(cross(X, y), cross(y, Y) + np.array([0.0, 0.0, 1.0]))) if is_flat else unit(z)
    return np.stack([cross(y, z), y, z], axis=-1)


def continuous_quaternions(matrices: Floats, before: Floats) -> Floats:
    return _same_side(quaternions_of(matrices), before)


def continuous_axis_angles(matrices: Floats, before: Floats) -> Floats:
    """Rows of angle, x, y, z, as Blender stores them."""
    turns = quaternions_of(matrices)
    axes = _same_side(held_over(unit(turns[:, 1:]), norm(turns[:, 1:]) > 1e-7, Y), before[1:])
    angles = 2 * np.arctan2(dot(turns[:, 1:], axes), turns[:, 0])
    return np.column_stack([_unwrapped(angles, before[:1]), axes])


def continuous_eulers(matrices: Floats, order: str, before: Floats) -> Floats:
    """Rows of x, y, z. `order` names the axis that turns first, as Blender's rotation modes do."""
    axes = ["XYZ".index(letter) for letter in order]
    parity = 1 if order in "XYZXY" else -1
    m = matrices.transpose(1, 2, 0)[np.ix_(axes, axes)].transpose(2, 0, 1)  # Laid out as `rows_of` explains.
    level = np.sqrt(m[:, 0, 0] ** 2 + m[:, 1, 0] ** 2)
    # In gimbal lock only the sum of the outer angles is fixed, so the last one stays as it was.
    last = held_over(np.arctan2(m[:, 1, 0], m[:, 0, 0]), level > 1e-5, parity * before[axes[2]])
    sine, cosine = np.sin(last), np.cos(last)
    first = np.arctan2(sine * m[:, 0, 2] - cosine * m[:, 1, 2], cosine * m[:, 1, 1] - sine * m[:, 0, 1])
    middle = np.arctan2(-m[:, 2, 0], cosine * m[:, 0, 0] + sine * m[:, 1, 0])
    angles = parity * side_by_side(first, middle, last)
    twins = np.pi + angles * (1, -1, 1)
    previous = np.vstack([before[axes], angles[:-1]])
    swapped = _toggled(_gap(twins, previous) < _gap(angles, previous) - 1e-6)
    return _unwrapped(np.where(swapped[:, None], twins, angles), before[axes])[:, np.argsort(axes)]


def _gap(a: Floats, b: Floats) -> Floats:
    turns = (a - b) / _TURN
    return np.asarray(np.abs(turns - np.rint(turns)).sum(axis=1))


def _toggled(switches: Bools) -> Bools:
    return np.logical_xor.accumulate(switches)


def _same_side(vectors: Floats, before: Floats) -> Floats:
    flipped = _toggled(dot(vectors, np.vstack([before, vectors[:-1]])) < 0)
    return np.where(flipped[:, None], -vectors, vectors)


def _unwrapped(angles: Floats, before: Floats) -> Floats:
    steps = np.diff(angles, axis=0, prepend=before.reshape(1, *angles.shape[1:]))
    return np.asarray(angles - _TURN * np.cumsum(np.rint(steps / _TURN), axis=0))
