"""How a walker stands: as its idle clip does, or else in the mean of its cycle, on flat feet."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, X, Y, translation
from ..rotations import unscaled
from .clip import Clip, Motion
from .feet import FootPose
from .gait import Gait, in_world
from .rig import Rig

_RUNNING = 0.35
"""A foot that is down for less of the time is a runner's."""


@dataclass(frozen=True)
class Standing:
    idle: Clip
    feet: list[FootPose]
    shift: Floats
    """Brings an idle that was keyed somewhere else to where the cycle is."""
    rise: float = 0.0
    """Of the hips, which are lower in a walk."""

    def on(self, frames: Floats, lap: int = 0) -> Motion:
        """In a walk that loops, the idle fits a `lap` a whole number of times."""
        period = lap / max(round(lap / self.idle.frames), 1) if lap else self.idle.frames
        return self.idle.at(frames / period)

    def heading(self, rig: Rig, gait: Gait, turn: Floats) -> float:
        """The way that it faces, as an angle from Y, when its object has this rotation in the world."""
        own = unscaled((gait.frame @ rig.place(self.idle.at(np.zeros(1)), 1))[:, :3, :3])[0]
        x, y, _ = turn @ own[1]
        return float(np.arctan2(-x, y))


def find_standing(rig: Rig, gait: Gait, idle: Clip | None) -> Standing:
    motion = idle.at(np.zeros(1)) if idle else gait.clip.mean()
    bones = [bone for foot in gait.feet for bone in foot.leg.bones]
    world = in_world(gait.frame @ rig.place(motion, 1), rig.pose(motion, 1, bones))
    if idle:
        shift = np.mean([foot.hip - world[foot.leg.bones[0]][0, :3, 3] for foot in gait.feet], axis=0)
        shift *= np.abs(shift) > 0.6 * gait.length
        world = in_world(translation(shift), world)
        return Standing(
            idle, [foot.sole.grounded(FootPose.of(foot.leg, world).on(0)) for foot in gait.feet], shift
        )
    feet, rises, unposed = [], [], in_world(gait.frame @ rig.place(motion, 1), rig.unposed(bones))
    for foot in gait.feet:
        hip, flat = world[foot.leg.bones[0]][0, :3, 3], foot.flat
        # A runner's heel may never come down, so the foot as it was modelled can be flatter.
        modelled = foot.sole.grounded(FootPose.of(foot.leg, unposed).on(0))
        if gait.duty < _RUNNING and modelled.joints[0, 2] < flat.joints[0, 2]:
            flat = modelled.moved((flat.joints[0] - modelled.joints[0]) * (1, 1, 0))
        joints = flat.joints + foot.spots.mean(axis=0)
        # A walk puts the feet nearly in one line, and standing sets them under the hips.
        side = np.sign(hip[0] - np.mean([each.hip[0] for each in gait.feet]))
        joints = joints + X * side * max(side * (hip[0] - joints[0, 0]), 0)
        arch = 0.7 * joints[0, 1] + 0.3 * joints[-1, 1]
        joints = joints + Y * (hip[1] - arch) * (1 - gait.pitching[1])
        feet.append(FootPose(joints, flat.turns))
        gap = hip - joints[0]
        rises.append(np.sqrt(max(min(foot.extension, foot.reach) ** 2 - gap[:2] @ gap[:2], 0)) - gap[2])
    rise = float(np.clip(min(rises), 0, 0.06 * gait.length)) * (1 - gait.pitching[1])
    return Standing(Clip("", motion, 1, 0, 1, {}), feet, np.zeros(3), rise)
