"""Smooth curves through values that never overshoot them."""

from dataclasses import dataclass

import numpy as np

from .arrays import Floats, divide, interval_of


def monotone_slopes(x: Floats, y: Floats) -> Floats:
    """Fritsch and Butland's slopes: a weighted harmonic mean of the two secants, zero at an extreme."""
    gaps = np.diff(x)
    secants = divide(np.diff(y), gaps)
    gaps, secants = (
        np.concatenate([each[..., :1], each, each[..., -1:]], axis=-1) for each in (gaps, secants)
    )
    before, after = secants[..., :-1], secants[..., 1:]
    w_before, w_after = 2 * gaps[..., 1:] + gaps[..., :-1], gaps[..., 1:] + 2 * gaps[..., :-1]
    product = np.maximum(before * after, 0)
    return divide((w_before + w_after) * product, w_before * after + w_after * before)


@dataclass(frozen=True)
class Hermite:
    """Cubic pieces with these values and slopes at ascending x. Level beyond both ends.

    With a row of y for each x that is asked for, it is as many curves.
    """

    x: Floats
    y: Floats
    slopes: Floats | None
    """None: straight from value to value."""

    @staticmethod
    def through(x: Floats, y: Floats, smooth: bool = True) -> "Hermite":
        return Hermite(x, y, monotone_slopes(x, y) if smooth and x.shape[-1] > 2 else None)

    def __call__(self, x: Floats) -> Floats:
        if self.x.shape[-1] == 1:
            return np.full(np.shape(x), self.y[..., 0], float)
        if self.slopes is None and self.y.ndim == 1:
            return np.asarray(np.interp(x, self.x, self.y))
        i = interval_of(self.x, x) if self.x.ndim == 1 else (self.x[:, 1:-1] <= x[..., None]).sum(axis=-1)

        def ends(table: Floats) -> tuple[Floats, Floats]:
            rows = () if table.ndim == 1 else (np.arange(len(table)),)
            return table[(*rows, i)], table[(*rows, i + 1)]

        (x0, x1), (y0, y1) = ends(self.x), ends(self.y)
        gap, rise = x1 - x0, y1 - y0
        t = np.clip(divide(x - x0, gap, 1.0), 0, 1)
        start, end = (0, 0) if self.slopes is None else (slope * gap - rise for slope in ends(self.slopes))
        values: Floats = y0 + t * rise + t * (1 - t) * ((1 - t) * start - t * end)
        return values
