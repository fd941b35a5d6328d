"""A body on damped springs, and its flight over a crest. Time is in frames."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints, X, Y, cross, divide, norm, smoothstep
from ..rotations import about
from .chassis import Placed

_HERTZ, _DAMPING = 1.3, 0.35
_ROLL, _PITCH = np.radians(5), np.radians(3)
"""At an acceleration of one g. These and the frequency are those of a softness of 1: a family car."""
TRAVEL = 0.4  # Of a wheel's radius.
_HOP = 8  # Frames.


@dataclass(frozen=True)
class Springs:
    softness: float
    gravity: float
    """In units a frame squared."""
    rate: float
    loops: bool

    @property
    def _frequency(self) -> float:
        return float(2 * np.pi * _HERTZ / self.rate / np.sqrt(self.softness))

    @property
    def settling_frames(self) -> int:
        return int(np.ceil(6 / (_DAMPING * self._frequency)))

    def _changes(self, steps: Floats) -> Floats:
        """For each moment, from the step before it to the step after."""
        around = (steps[-1:], steps, steps[:1]) if self.loops else (steps[:1], steps, steps[-1:])
        return np.diff(np.concatenate(around), axis=0)

    def _response(self, rest: Floats) -> Floats:
        """Of a spring whose place of rest moves so. Each column is one."""
        frequency, frames = self._frequency, np.arange(self.settling_frames + 1) + 0.5
        weights = np.exp(-_DAMPING * frequency * frames) * np.sin(
            min(frequency, 1.5) * np.sqrt(1 - _DAMPING**2) * frames
        )
        before = np.pad(rest[:-1], ((len(frames) - 1, 0), (0, 0)), "wrap" if self.loops else "constant")
        padded = np.vstack([before, rest[-1:]])
        return np.column_stack([np.convolve(each, weights / weights.sum(), "valid") for each in padded.T])

    def sprung(self, chassis: Placed, reach: Floats, travel: float, weight: Floats) -> Placed:
        """`reach` is how far its wheels are to the side and ahead. It has no `weight` while it flies."""
        pushes = np.einsum("nij,ni->nj", chassis.basis, self._changes(np.diff(chassis.position, axis=0)))
        turned = cross(chassis.basis[:-1].swapaxes(1, 2), chassis.basis[1:].swapaxes(1, 2)).sum(axis=1) / 2
        jolts = np.einsum("nij,ni->nj", chassis.basis, self._changes(turned)) / self._frequency**2
        loads = pushes * weight[:, None] * self.softness / self.gravity
        rest = np.column_stack(
            [
                -_ROLL * loads[:, 0] - jolts[:, 1],
                _PITCH * loads[:, 1] - jolts[:, 0],
                -pushes[:, 2] / self._frequency**2,
            ]
        )
        limits = travel / np.append(np.maximum(reach, travel * 3), 1)  # The bump stops.
        roll, pitch, heave = (limits * np.tanh(self._response(rest) / limits)).T
        position = chassis.position + chassis.basis[..., 2] * heave[:, None]
        return Placed(position, chassis.basis @ about(X, pitch) @ about(Y, roll))

    def flown(self, settling: Floats, heights: Floats, course: Floats, travel: float) -> Floats:
        """Where the ground falls away faster than a stone, by more than the springs reach, it flies."""
        laps = 2 if self.loops else 1
        ground = np.concatenate([heights[:-1]] * laps + [heights[-1:]])
        result, speeds = np.vstack([settling[:-1]] * laps + [settling[-1:]]), np.diff(ground)
        # On a ramp that is steeper than its course, it rises no faster than its own speed allows.
        steps = np.tile(np.diff(course, axis=0), (laps, 1))
        rises = np.minimum(speeds, norm(steps) * divide(speeds.clip(0), np.hypot(norm(steps[:, :2]), speeds)))
        starts = np.flatnonzero(np.diff(speeds) < -self.gravity) + 1
        # A kerb throws it up for one frame, and is no ramp.
        throws = np.minimum(rises[starts - 1], rises[np.maximum(starts - 2, 0)])

        def clearance(start: Ints, speed: Floats, frames: Ints) -> Floats:
            below = ground[np.minimum(start + frames, len(ground) - 1)]
            return np.asarray(ground[start] + speed * frames - self.gravity * frames**2 / 2 - below)

        # Most are hops within the springs' reach, which are over at once.
        early = clearance(starts[:, None], throws[:, None], np.arange(1, _HOP + 1))
        aloft = np.logical_and.accumulate(early > 0, axis=1)
        flies, landed = aloft[:, -1] | (aloft & (early > travel)).any(axis=1), 0
        for start, speed in zip(starts[flies], throws[flies], strict=True):
            if start < landed:
                continue
            frames = np.arange(1, min(len(ground) - start, int(20 * self.rate)))
            over = clearance(start, speed, frames)
            count = int(np.argmax(np.append(over, 0) <= 0))
            if count and over[:count].max() > travel:
                landed, rows = start + count + 1, start + frames[:count]
                ends = result[[start, min(landed, len(result) - 1)], :2]
                result[rows, :2] = ends[0] + (ends[1] - ends[0]) * smoothstep(
                    frames[:count, None] / (count + 1)
                )
                result[rows, 2] += over[:count]
        return result[-len(settling) :]
