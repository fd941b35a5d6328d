"""A wavelength or a direction that changes, as a row of steady seas that fade into each other.

To stretch or turn the waves themselves would sweep them past a far point at any speed.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints

_CHANGE = 0.3  # From one sea to the next, at least: in radians, and in the logarithm of the wavelength.
_SECONDS = 2.0  # Of a fade, at least.


class Stages(NamedTuple):
    """One row a frame."""

    before: Ints
    """The frame whose sea fades out, counted from the first."""
    after: Ints
    blend: Floats
    """From 0 to 1: on this frame, and on the next."""


def stages_of(wavelengths: Floats, directions: Floats, frame_rate: float) -> Stages:
    change = np.hypot(np.diff(np.log(wavelengths)), np.diff(directions))
    runs = np.flatnonzero(np.diff(change > 0, prepend=False, append=False)).reshape(-1, 2)
    frames = np.arange(len(wavelengths))
    before, after, blend = frames.copy(), frames.copy(), np.zeros((len(frames), 2))
    for first, last in runs.tolist():
        count = min(change[first:last].sum() / _CHANGE, (last - first) / frame_rate / _SECONDS)
        marks = np.linspace(first, last, max(int(count), 1) + 1).round().astype(int)
        stage = np.searchsorted(marks, frames[first:last], "right")
        start, end = marks[stage - 1], marks[stage]
        before[first:last], after[first:last] = start, end
        blend[first:last] = ((frames[first:last] - start)[:, None] + (0, 1)) / (end - start)[:, None]
    return Stages(before, after, blend)
