"""How waves slow down and turn over a sea bed.

Arrays are rasters of square cells. The waves come in along the first axis.
"""

from collections.abc import Sequence

import numpy as np

from ..arrays import Bools, Floats

SHORTER = 0.4
"""Of the main wavelength: the second wave that is solved. The others lie between and beyond the two."""
DEEP = 1.0
"""In main wavelengths: a depth at which no wave feels the bed."""
_SHALLOWEST = 0.012  # In wavelengths. Nearer the shore, waves would shorten without end.
_SIDEWAYS = np.tan(np.radians(np.linspace(-78, 78, 27)))  # The ways that a ray may take to the next row.
_INLAND = 48  # Cells.


def wave_number(deep: float, depth: Floats) -> Floats:
    """Solves deep = k tanh(k depth): the frequency stays as the wave comes in."""
    x = deep * np.maximum(depth, _SHALLOWEST * 2 * np.pi / deep)
    y = x / np.sqrt(np.tanh(x))
    for _ in range(3):
        slope = np.tanh(y)
        y = y - (y * slope - x) / (slope + y * (1 - slope**2))
    return np.asarray(deep * y / x)


def shoaling(deep: float, depth: Floats) -> Floats:
    """How much a wave grows as its energy slows down."""
    k = wave_number(deep, depth)
    twice = 2 * np.arctanh(np.minimum(deep / k, 1 - 1e-12))
    return np.asarray(np.sqrt(k / deep / (1 + twice / np.sinh(twice))))


def joined(box: Floats, others: Sequence[Floats], gap: float) -> Floats:
    """The bounds of a box and of all that it reaches by steps of at most `gap`. Each is a low and a high."""
    found, rest = [box], dict(enumerate(others))
    for low, high in found:  # The list grows as it is walked.
        near = [key for key, (a, b) in rest.items() if np.maximum(a - high, low - b).max() <= gap]
        found += map(rest.pop, near)
    return np.array([np.min(found, axis=(0, 1)), np.max(found, axis=(0, 1))])


def phase_of(deep: float, depth: Floats, cell: float) -> Floats:
    """From 0 on the first row, with a slope of k: each cell takes the quickest way from the row before."""
    cost = wave_number(deep, depth) * cell
    columns = np.arange(depth.shape[1], dtype=float)
    sources, lengths = columns + _SIDEWAYS[:, None], np.hypot(1, _SIDEWAYS)[:, None]
    phase = np.zeros(depth.shape)
    for row in range(1, len(depth)):
        on_the_way = (np.interp(sources, columns, cost[row - 1]) + cost[row]) / 2
        phase[row] = (np.interp(sources, columns, phase[row - 1]) + on_the_way * lengths).min(axis=0)
    return _held_on_land(phase, depth > 0)


def _held_on_land(phase: Floats, is_wet: Bools) -> Floats:
    """A beach takes the phase of its waterline, so that the water runs up it as one sheet."""
    known = np.pad(is_wet, 1).astype(float)
    held = np.pad(phase, 1) * known
    for _ in range(_INLAND):
        count, total = (a[:-2, 1:-1] + a[2:, 1:-1] + a[1:-1, :-2] + a[1:-1, 2:] for a in (known, held))
        is_new = (known[1:-1, 1:-1] == 0) & (count > 0)
        if not is_new.any():
            break
        held[1:-1, 1:-1][is_new], known[1:-1, 1:-1][is_new] = total[is_new] / count[is_new], 1
    return np.where(known[1:-1, 1:-1] > 0, held[1:-1, 1:-1], phase)
