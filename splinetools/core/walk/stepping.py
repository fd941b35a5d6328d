"""One leg over a whole walk: where its foot is to be, and what that asks of the hips."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..arrays import Floats, Z, norm
from .course import Course
from .footfalls import Footfalls, planted
from .gait import Foot, FootPose
from .rig import Matrices
from .steps import Stances, Steps
from .swings import cleared, levelled, swung, timed_for_steps, within_reach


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
        reaches = foot.reach + np.maximum(norm(hips - base.joints[:, 0]) - foot.reach, 0) * (
            1 - steps.weights
        )
        return cls(
            foot, stances, hips, base, planted(foot, footfalls, stances, steps.phases, rolls, base), reaches
        )

    @property
    def _tightest(self) -> float:
        return min(self.foot.tucked, 0.5 * self.foot.reach)

    def drops(self, rises: Floats) -> Floats:
        """How far the hips must come down for the leg to reach."""
        gaps = self.hips - self.goal.joints[:, 0]
        return np.asarray(
            gaps[:, 2] + rises - np.sqrt(np.maximum(self.reaches**2 - norm(gaps[:, :2]) ** 2, 0))
        )

    def lifts(self, rises: Floats) -> Floats:
        """How far the hips must go up for the leg not to fold too far, while it is down."""
        gaps = self.hips - self.goal.joints[:, 0]
        room = np.sqrt(np.maximum(self._tightest**2 - norm(gaps[:, :2]) ** 2, 0))
        return np.asarray((room - gaps[:, 2] - rises) * self.stances.of_frames()[1])

    def released(self, rises: Floats, deepest: float) -> Self:
        is_near = norm((self.hips - self.goal.joints[:, 0])[:, :2]) < 0.9 * self.reaches
        return replace(self, stances=self.stances.within(is_near & (self.drops(rises) < deepest)))

    def swinging(
        self, rises: Floats, bodies: Floats, course: Course, distances: Floats, length: float
    ) -> Self:
        foot, stances, lift = self.foot, self.stances, np.outer(rises, Z)
        hips, base = self.hips + lift, FootPose(self.base.joints + lift[:, None], self.base.turns)
        free = timed_for_steps(
            foot, swung(base, self.goal, stances, bodies), stances, course, distances, length
        )
        free = within_reach(foot, free, hips, self.reaches, stances)
        goal = cleared(foot, free, stances, course, distances, length)
        cramps = self._tightest - norm(goal.joints[:, 0] - hips)
        if (cramps > 0).any():
            goal = cleared(
                foot, levelled(foot, free, stances, bodies, cramps), stances, course, distances, length
            )
        return replace(self, goal=goal)
