"""When each foot of a clip is on the ground, and how fast the ground passes under it."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats, norm
from .legs import NoSteps
from .signals import cyclic_runs


@dataclass(frozen=True)
class Footwork:
    """One foot over the samples of a cycle."""

    joints: Floats
    """From the ankle on, with the walk going along Y."""
    flat: int
    """The sample on which it stands flat."""
    length: float
    """Of the leg."""

    @staticmethod
    def of(joints: Floats, length: float) -> "Footwork":
        """Flat is the most usual shape among the lowest, since a foot may dip as it lands."""
        heights = joints[..., 2].mean(axis=1)
        down = np.flatnonzero(Footwork(joints, int(heights.argmin()), length).is_down)
        if not down.size:
            raise NoSteps("a foot never rests on the ground")
        low = down[heights[down] <= np.quantile(heights[down], 0.6)][:: 1 + len(down) // 200]
        shapes = joints[low, :, 2]
        return Footwork(joints, int(low[norm(shapes[:, None] - shapes).sum(axis=1).argmin()]), length)

    @property
    def _rises(self) -> Floats:
        return np.asarray(self.joints[..., 2] - self.joints[self.flat, :, 2])

    @property
    def pivots(self) -> tuple[Floats, Floats]:
        """How far the lowest joint is from where it is on the flat foot, and its velocity, a cycle."""
        rows, lowest = np.arange(len(self.joints)), self._rises.argmin(axis=1)
        velocities = (np.roll(self.joints, -1, axis=0) - np.roll(self.joints, 1, axis=0)) * len(rows) / 2
        return (self.joints - self.joints[self.flat])[rows, lowest], velocities[rows, lowest]

    @property
    def is_down(self) -> Bools:
        """Low, and going back with the ground."""
        shifts, velocities = self.pivots
        heights, forward = shifts[:, 2], velocities[:, 1]
        is_low = heights < max(0.02 * self.length, 0.1 * heights.max())
        back = forward[is_low & (forward < 0)]
        return np.asarray(is_low & (forward < 0.3 * (np.median(back) if back.size else 0)))


def find_contacts(feet: list[Footwork]) -> list[Bools]:
    contacts = [_tidied(foot.is_down, foot.pivots[0][:, 1]) for foot in feet]
    speed = -ground_velocity(feet, contacts)[1]
    pushing = [
        down | (foot.pivots[1][:, 1] < -0.4 * speed) for foot, down in zip(feet, contacts, strict=True)
    ]
    # If some foot always goes with the ground, this is a walk, however high a loose hand has keyed it.
    if np.any(pushing, axis=0).mean() > 0.85:
        _close_gaps(feet, contacts)
    return contacts


def _tidied(is_down: Bools, along: Floats) -> Bools:
    """A foot that bounces has one contact, and one that brushes the ground has none there."""
    count, is_down = len(is_down), is_down.copy()
    for first, end in cyclic_runs(~is_down).tolist():
        if along[end % count] - along[first - 1] < 0.1 * np.ptp(along):
            is_down[np.arange(first, end) % count] = True
    if is_down.all() or not is_down.any():
        raise NoSteps("a foot never leaves the ground")
    spans = cyclic_runs(is_down)
    for first, end in spans[np.diff(spans)[:, 0] < 0.3 * np.diff(spans).max()].tolist():
        is_down[np.arange(first, end) % count] = False
    return is_down


def _close_gaps(feet: list[Footwork], contacts: list[Bools]) -> None:
    """The foot that is about to land takes over once it has stopped going forward."""
    count = len(contacts[0])
    for first, end in cyclic_runs(~np.any(contacts, axis=0)).tolist():
        leaving = next(each for each in contacts if each[first - 1])
        foot, landing = next(each for each in zip(feet, contacts, strict=True) if each[1][end % count])
        gap = np.arange(first, end) % count
        handover = int(np.count_nonzero(foot.pivots[1][gap, 1] > 0.2 * foot.pivots[1][landing, 1].mean()))
        if leaving is not landing:
            leaving[np.arange(first, first + handover + 1) % count] = True
            landing[gap[handover:]] = True


def ground_velocity(feet: list[Footwork], contacts: list[Bools]) -> Floats:
    """A cycle. The slowest moments, as a foot lands and leaves, do not count."""
    velocities = np.vstack([foot.pivots[1][down] for foot, down in zip(feet, contacts, strict=True)])
    usual = np.median(velocities[:, 1])
    off = np.abs(velocities[:, 1] - usual)
    is_usual = off <= min(3 * np.median(off), 0.6 * abs(usual))
    return np.asarray((velocities[is_usual] if is_usual.any() else velocities).mean(axis=0) * (1, 1, 0))
