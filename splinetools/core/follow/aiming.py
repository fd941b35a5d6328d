"""What a camera operator does: frame a subject, go over to another, steady the aim, and sway a little.

A basis has the columns right, forward and up, and there is one a frame.
"""

import numpy as np

from ..arrays import Floats, Ints, X, Y, Z, divide, norm, side_by_side, unit
from ..rotations import about

# The sway of a camera in the hand at a strength of 1: its root mean square about right, forward and up,
# and its slowest and quickest waves, in cycles a second.
_SWAY, _SLOWEST, _QUICKEST, _WAVES = np.radians([0.35, 0.2, 0.35]), 0.15, 2.5, 12


def _pan_cant_tilt(basis: Floats) -> Floats:
    """The cant is how far the right axis dips. Unlike a roll, it keeps its meaning looking straight down."""
    cant = -np.arcsin(np.clip(basis[:, 2, 0], -1, 1))
    pan, tilt = np.arctan2(basis[:, 1, 0], basis[:, 0, 0]), np.arctan2(basis[:, 2, 1], basis[:, 2, 2])
    return side_by_side(pan, cant, tilt)


def _canted(angles: Floats) -> Floats:
    return np.asarray(about(Z, angles[:, 0]) @ about(Y, angles[:, 1]) @ about(X, angles[:, 2]))


def _pan_tilt_roll(basis: Floats) -> Floats:
    tilt = np.arcsin(np.clip(basis[:, 2, 1], -1, 1))
    pan, roll = np.arctan2(-basis[:, 0, 1], basis[:, 1, 1]), np.arctan2(-basis[:, 2, 0], basis[:, 2, 2])
    return side_by_side(pan, tilt, roll)


def _rolled(angles: Floats) -> Floats:
    return np.asarray(about(Z, angles[:, 0]) @ about(X, angles[:, 1]) @ about(Y, angles[:, 2]))


ANGLES = ((_pan_cant_tilt, _canted), (_pan_tilt_roll, _rolled))
"""Two ways from a basis to three angles, and back. Each fails where its middle angle nears a right one."""


def blended(start: Floats, end: Floats, shares: Floats) -> Floats:
    """Level if both are. It pans the way that is shorter when it is half done, though both may move."""
    result = np.where((shares >= 1)[:, None, None], end, start)
    if (rows := np.flatnonzero((shares > 0) & (shares < 1))).size:
        both = np.concatenate([start[rows], end[rows]])
        split, join = min(ANGLES, key=lambda way: np.abs(way[0](both)[:, 1]).max())
        first = split(start[rows])
        turns = np.unwrap(split(end[rows]) - first, axis=0)
        turns -= 2 * np.pi * np.rint(turns[len(rows) // 2] / (2 * np.pi))
        result[rows] = join(first + turns * shares[rows, None])
    return result


def framed(basis: Floats, places: Floats, rolls: Floats) -> Floats:
    """From a basis that looks at the subject, one that is rolled, and sees it off centre.

    `places` are how far to the right and up it is to be seen, at a distance of 1. It pans and tilts to
    get there, so that the horizon stays level.
    """
    roll = about(Y, rolls)
    seen = unit(side_by_side(places[:, 0], np.ones(len(places)), places[:, 1]))
    right, ahead, above = np.einsum("nij,nj->in", roll, seen)
    height = np.clip(basis[:, 2, 1], -1, 1)
    tilt = np.arcsin(np.clip(height / np.hypot(ahead, above), -1, 1)) - np.arctan2(above, ahead)
    pan = np.arctan2(right, np.cos(tilt) * ahead - np.sin(tilt) * above)
    return np.asarray(basis @ about(X, -np.arcsin(height)) @ about(Z, pan) @ about(X, tilt) @ roll)


def steadied(sights: Floats, window: float, jumps: Ints, loops: bool) -> Floats:
    """Averaged over this many frames, as far ahead as behind, so that an even motion stays as it is."""
    reach = int(window / 2)
    weights = np.hanning(2 * reach + 3)[1:-1]

    def averaged(run: Floats) -> Floats:
        if loops and len(run) > 1:
            padded = run[np.arange(-reach, len(run) + reach) % (len(run) - 1)]
        else:
            padded = np.concatenate([_carried_on(run[::-1], reach)[::-1], run, _carried_on(run, reach)])
        return side_by_side(*(np.convolve(each, weights / weights.sum(), "valid") for each in padded.T))

    return np.concatenate([averaged(run) for run in np.split(sights, jumps)]) if reach else sights


def _carried_on(run: Floats, count: int) -> Floats:
    """Beyond its end, along the straight line that fits its last rows."""
    last = run[-2 * count - 1 :]
    times = np.arange(len(last)) - (len(last) - 1) / 2
    slope = divide(times @ last, np.asarray(times @ times))
    return np.asarray(last.mean(axis=0) + slope * (times[-1] + 1 + np.arange(count))[:, None])


def handheld(seconds: Floats, strength: float, seed: tuple[int, ...], period: float | None) -> Floats:
    """A small turn at each of these times: a sum of waves, the slow ones largest. It can repeat."""
    random = np.random.default_rng(seed)
    bands = (np.arange(_WAVES)[:, None] + random.random((_WAVES, 3))) / _WAVES
    rates, phases = _SLOWEST * (_QUICKEST / _SLOWEST) ** bands, random.random((_WAVES, 3))
    if period:
        rates = np.maximum(np.rint(rates * period), 1) / period
    sizes = np.maximum(rates, 0.4) ** -1.5
    sizes *= strength * _SWAY * np.sqrt(2) / norm(sizes.T)
    turns = np.zeros((len(seconds), 3))
    for size, rate, phase in zip(sizes, rates, phases, strict=True):
        turns += size * np.sin(2 * np.pi * (seconds[:, None] * rate + phase))
    return about(unit(turns, Z), norm(turns))
