"""How fast a river runs along its path."""

import numpy as np

from ..arrays import Bools, Floats

_SLOPE = 0.04  # At which the water runs the root of two times as fast as on the level.
_SLOWEST, _FASTEST = 0.4, 4.0


def pace_of(widths: Floats, falls: Floats, step: float, closed: bool) -> Floats:
    """The speed at even steps, over that on the level at the river's usual width.

    The same water must pass where it is narrow, and Chezy's law speeds it by the root of the slope.
    """
    usual = float(np.median(widths))
    pace = np.clip(usual / widths * np.sqrt(1 + np.maximum(falls, 0) / _SLOPE), _SLOWEST, _FASTEST)
    reach = int(np.clip(usual / step, 1, len(pace) - 1))  # Water takes about a width to change its speed.
    window = np.hanning(2 * reach + 1)
    return np.convolve(np.pad(pace, reach, "wrap" if closed else "edge"), window / window.sum(), "valid")


def widths_of(is_wet: Bools, step: float) -> Floats:
    """For each row of samples across the river: the wet stretch round the middle one. NaN if that is dry."""
    middle = is_wet.shape[1] // 2
    sides = (is_wet[:, middle:], is_wet[:, middle::-1])
    count = sum(np.cumprod(side, axis=1).sum(axis=1) for side in sides) - 1
    return np.where(is_wet[:, middle], count * step, np.nan)
