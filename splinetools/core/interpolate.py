"""Smooth curves through values that never overshoot them."""

from dataclasses import dataclass

import numpy as np

from .arrays import Floats, divide, interval_of


def monotone_slopes(x: Floats, y: Floats) -> Floats:
    """Fritsch and Butland's slopes: a weighted harmonic mean of the two secants, zero at an extreme."""
    gaps = np.diff(x)
    secants = divide(np.diff(y), gaps)
    gaps, secants = (np.pad(each, 1, "edge") for each in (gaps, secants))
    before, after = secants[:-1], secants[1:]
    w_before, w_after = 2 * gaps[1:] + gaps[:-1], gaps[1:] + 2 * gaps[:-1]
    product = np.maximum(before * after, 0)
    return divide((w_before + w_after) * product, w_before * after + w_after * before)


@dataclass(frozen=True)
class Hermite:
    """Cubic pieces with these values and slopes at ascending x. Level beyond both ends."""

    x: Floats
    y: Floats
    slopes: Floats | None
    """None: straight from value to value."""

    @staticmethod
    def through(x: Floats, y: Floats, smooth: bool = True) -> "Hermite":
        return Hermite(x, y, monotone_slopes(x, y) if smooth and len(x) > 2 else None)

    def __call__(self, x: Floats) -> Floats:
        if len(self.x) == 1:
            return np.full(np.shape(x), self.y[0], float)
        if self.slopes is None:
            return np.asarray(np.interp(x, self.x, self.y))
        i = interval_of(self.x, x)
        gap, rise = self.x[i + 1] - self.x[i], self.y[i + 1] - self.y[i]
        t = np.clip(divide(x - self.x[i], gap, 1.0), 0, 1)
        start, end = self.slopes[i] * gap - rise, self.slopes[i + 1] * gap - rise
        values: Floats = self.y[i] + t * rise + t * (1 - t) * ((1 - t) * start - t * end)
        return values
