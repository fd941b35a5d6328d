"""The channels of a rig over time, and a clip of them made into a loop that stays in place."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, dot, lerp, unit
from .signals import cyclic

OBJECT, PROPERTY = -1, -2
LOCATION, ROTATION, SCALE = "location", "rotation", "scale"


class Track(NamedTuple):
    node: int
    """A bone's number, OBJECT, or PROPERTY for any other channel."""
    name: str
    """LOCATION, ROTATION, which is a quaternion, or SCALE. For a PROPERTY, its data path."""
    element: int = 0
    """Of a PROPERTY that is an array."""


Motion = dict[Track, Floats]
"""A row for each frame, or a single one for a track that does not change."""


def blended(one: Motion, other: Motion, weights: Floats) -> Motion:
    """Both have the same tracks. At a weight of 1 it is the `other`."""
    mixed = {}
    for track, end in other.items():
        start = one[track]
        if track.name == ROTATION:
            start = start * np.sign(dot(start.mean(axis=0), end.mean(axis=0)) or 1)
        is_still = len(start) == len(end) == 1 and np.allclose(start, end, 0, 1e-6)
        mixed[track] = end if is_still else _valid(track, lerp(start, end, weights[:, None]))
    return mixed


def _valid(track: Track, values: Floats) -> Floats:
    return unit(values) if track.name == ROTATION else values


@dataclass(frozen=True)
class Clip:
    """A loop, sampled at even phases from 0 up to 1."""

    name: str
    samples: Motion
    count: int
    first_frame: float
    frames: float
    drift: Motion
    """What each track gained over the clip, which has been taken out. It holds the root motion."""

    @staticmethod
    def looped(name: str, samples: Motion, frames: Floats) -> "Clip":
        """From samples on evenly spaced frames, both ends included."""
        count = len(frames) - 1
        moving = {track: values for track, values in samples.items() if len(values) > 1}
        missing = _missing_steps([values for track, values in moving.items() if track.name == ROTATION])
        known = np.append(np.arange(count + 1.0), count + missing)
        wanted = np.linspace(0, count + missing, count + 1)
        closed, drift = dict(samples), {}
        for track, values in moving.items():
            values = np.vstack([values, values[-1] + missing * _seam_slope(values)])
            values = np.column_stack([np.interp(wanted, known, column) for column in values.T])
            spins = track.name == ROTATION and values[-1] @ values[0] < 0  # A whole turn flips its sign.
            drift[track] = values[-1] - (-values[0] if spins else values[0])
            closed[track] = _valid(track, values - np.outer(wanted / wanted[-1], drift[track]))[:-1]
        length = float(frames[-1] - frames[0]) * (1 + missing / count)
        return Clip(name, closed, count, float(frames[0]), length, drift)

    def at(self, phases: Floats) -> Motion:
        return {
            track: values if len(values) == 1 else _valid(track, cyclic(values, phases))
            for track, values in self.samples.items()
        }

    def mean(self) -> Motion:
        return {
            track: _valid(track, each.mean(axis=0, keepdims=True)) for track, each in self.samples.items()
        }

    def ends(self) -> Motion:
        """Its first pose, and that pose again where the root motion has taken it."""
        return {
            track: values[0] + np.outer([0, track.name == LOCATION], self.drift.get(track, 0 * values[0]))
            for track, values in self.samples.items()
        }


def _seam_slope(values: Floats) -> Floats:
    return np.asarray((values[1] - values[0] + values[-1] - values[-2]) / 2)


def _missing_steps(rotations: list[Floats]) -> float:
    """Many loops stop a frame short of their first pose. The gap is then what their speed would close."""
    if not rotations:
        return 0.0
    values = np.hstack(rotations)
    gap, slope = values[0] - values[-1], _seam_slope(values)
    if gap @ slope <= 0.6 * np.sqrt((gap @ gap) * (slope @ slope)):
        return 0.0
    steps = float(gap @ slope / (slope @ slope))
    return steps if 0.3 < steps < 0.15 * len(values) else 0.0
