"""One leg over a whole walk: where its foot is to be, and what that asks of the hips."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..arrays import Bools, Floats, Z, norm, unit
from .course import Course
from .feet import FootPose
from .footfalls import Footfalls, heel_lifts, planted
from .gait import Foot
from .rig import Matrices
from .steps import Stances, Steps
from .swings import clearances, levelled, swung, timed_for_steps, within_reach


@dataclass(frozen=True)
class Stepping:
    """In the world, a row a frame. `rises` lift the hips from where the clip has them."""

    foot: Foot
    stances: Stances
    hips: Floats
    base: FootPose
    """As the clip has it."""
    goal: FootPose
    reaches: Floats
    """How far the ankle may be from the hip."""
    floors: Floats
    """Where the foot `is_loose`, the least that its goal must be lifted by to be clear of the ground."""

    @classmethod
    def planted(
        cls,
        foot: Foot,
        world: Matrices,
        footfalls: Footfalls,
        stances: Stances,
        steps: Steps,
        rolls: Floats,
    ) -> Self:
        """Its goal is right only while it is down, until it is `swinging`."""
        base, hips = FootPose.of(foot.leg, world), world[foot.leg.bones[0]][:, :3, 3]
        # Only a leg that stands may be as straight as the clip has it.
        beyond = np.maximum(norm(hips - base.joints[:, 0]) - foot.reach, 0) * (1 - steps.weights)
        goal = planted(foot, footfalls, stances, steps.phases, rolls, base)
        return cls(
            foot, stances, hips, base, goal, foot.reach + beyond, heel_lifts(foot, footfalls, stances, goal)
        )

    @property
    def tightest(self) -> float:
        """The least from hip to ankle."""
        return min(self.foot.tucked, 0.5 * self.foot.reach)

    @property
    def is_loose(self) -> Bools:
        """In the air, or still coming down on its heel."""
        return np.asarray(~self.stances.of_frames()[1] | (self.floors > 0))

    def gaps(self, rises: Floats) -> Floats:
        """From the ankle to the hip."""
        return np.asarray(self.hips + np.outer(rises, Z) - self.goal.joints[:, 0])

    def drops(self, rises: Floats) -> Floats:
        """How far the hips must come down for the leg to reach."""
        gaps = self.gaps(rises)
        return np.asarray(gaps[:, 2] - np.sqrt(np.maximum(self.reaches**2 - norm(gaps[:, :2]) ** 2, 0)))

    def released(self, rises: Floats, deepest: float, is_spare: Bools) -> Self:
        """Off the ground where the hips would drop too far. Where it `is_spare`, they do not drop for it."""
        drops = self.drops(rises)
        can_reach = (norm(self.gaps(rises)[:, :2]) < 0.9 * self.reaches) & (drops < deepest)
        can_stay = can_reach & ~(is_spare & (drops > 0))
        return replace(self, stances=self.stances.within(can_reach, can_stay))

    def swinging(
        self, rises: Floats, bodies: Floats, course: Course, distances: Floats, length: float
    ) -> Self:
        foot, stances, lift = self.foot, self.stances, np.outer(rises, Z)
        hips, base = self.hips + lift, self.base.moved(lift)
        goal = swung(base, self.goal, stances, bodies)
        goal = timed_for_steps(foot, goal, stances, course, distances, length)
        goal = within_reach(foot, goal, hips, self.reaches, stances)
        floors = clearances(foot, goal, stances, course, distances, length)
        cramps = self.tightest - norm(goal.joints[:, 0] + np.outer(np.maximum(floors, 0), Z) - hips)
        if (cramps > 0).any():
            goal = levelled(foot, goal, stances, bodies, cramps)
            floors = clearances(foot, goal, stances, course, distances, length)
        return replace(self, goal=goal, floors=np.where(stances.of_frames()[1], self.floors, floors))

    def lifted(self, lifts: Floats, rises: Floats) -> Self:
        """By no less than clears the ground. In the air, the foot then comes to where the leg reaches."""
        lifts = np.maximum(lifts, self.floors) * self.is_loose
        gaps = self.gaps(rises - lifts)
        excess = np.maximum(norm(gaps) - self.reaches, 0) * self.is_loose
        return replace(self, goal=self.goal.moved(np.outer(lifts, Z) + unit(gaps) * excess[:, None]))


def deepest_drops(legs: Sequence[Stepping], rises: Floats) -> Floats:
    """How far the hips must come down for every planted foot to be reached."""
    return np.asarray(np.max([each.drops(rises) * ~each.is_loose for each in legs], axis=0).clip(0))
