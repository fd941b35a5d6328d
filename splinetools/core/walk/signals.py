"""Smoothing without lag, of values at even steps."""

import numpy as np

from ..arrays import Bools, Floats, Ints


def smoothed(values: Floats, reach: float) -> Floats:
    """Over `reach` steps to either side. A straight line stays as it is, and so do both ends."""
    half = int(reach)
    if half < 1 or len(values) < 2:
        return values
    window = np.hanning(2 * half + 3)[1:-1]
    padded = np.pad(values, half, "reflect", reflect_type="odd")
    return np.convolve(padded, window / window.sum(), "valid")


def _windows(values: Floats, half: int) -> Floats:
    return np.lib.stride_tricks.sliding_window_view(np.pad(values, half, "edge"), 2 * half + 1)


def running_max(values: Floats, reach: float) -> Floats:
    return np.asarray(_windows(values, int(reach)).max(axis=1))


def envelope(values: Floats, reach: float) -> Floats:
    """Smooth, and nowhere under these values, of 0 or more. It comes down from a peak over `reach`."""
    bell, half = np.hanning(2 * int(reach) + 1), max(int(reach / 5), 1)
    peaks = running_max((_windows(values, int(reach)) * bell).max(axis=1), half)
    return smoothed(np.pad(peaks, half, "edge"), half)[half:-half]


def runs(flags: Bools) -> Ints:
    """For each run of true values, its first index and the one after its last."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def cyclic_runs(flags: Bools) -> Ints:
    """As `runs`, round a loop. The run that crosses the seam ends past the length."""
    start = int(np.argmin(flags))
    found = runs(np.roll(flags, -start)) + start
    found -= found[:, :1] // len(flags) * len(flags)
    return np.asarray(found[np.argsort(found[:, 0])])


def cyclic(samples: Floats, phases: Floats) -> Floats:
    """Straight between the rows of one cycle, which has the length 1."""
    whole, share = np.divmod(phases * len(samples), 1)
    first, second = (samples[(whole.astype(int) + step) % len(samples)] for step in (0, 1))
    return np.asarray(first + (second - first) * share.reshape(-1, *[1] * (samples.ndim - 1)))
