"""A gait, a course and a distance for each frame, made into the rig's channels."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Z, divide, norm
from ..errors import warn
from ..rotations import unscaled
from .clip import Motion, blended
from .controls import Controls, find_controls
from .course import Course
from .easing import eased
from .feet import FootPose
from .footfalls import Footfalls, place_footfalls
from .gait import Gait, in_world
from .reaching import Hinges, anchors_of, reach
from .rig import Matrices, Rig, apply, composed
from .signals import envelope, smoothed
from .standing import Standing
from .stepping import Stepping, deepest_drops
from .steps import Steps, plan_steps
from .tails import curl, find_tails

_CROUCH = 0.27
"""Of a leg's length. A foot that the hips would have to drop further for leaves the ground instead."""
LOOPED_LAPS = 3
"""A loop is the middle one of so many laps, which knows nothing of a start or a stop."""
_FEWEST_FRAMES = 5
_PASSES = 4
"""A plain leg needs one. Through a rig's own constraints, a foot may have to be brought nearer again."""


@dataclass(frozen=True)
class Walk:
    motion: Motion
    places: Floats
    """The object's matrices in the world."""
    slide: float
    """The furthest that a planted foot moves in one step."""
    sinking: float
    """The deepest that a joint of a foot is under the ground."""


@dataclass(frozen=True)
class Walker:
    rig: Rig
    gait: Gait
    standing: Standing
    course: Course

    def walk(self, distances: Floats, first_frame: int, spaces: Floats, loops: bool = False) -> Walk:
        """`spaces` are those of the object's parent, on each frame or on all."""
        lap = (len(distances) - 1) * loops
        if loops:
            length = distances[-1]
            distances = np.concatenate([distances[:-1], distances[:-1] + length, distances + 2 * length])
            spaces = spaces if len(spaces) == 1 else np.concatenate([spaces[:-1], spaces[:-1], spaces])
        rig, gait, count = self.rig, self.gait, len(distances)
        steps, footfalls = self._plan(distances, lap)
        if (
            np.abs(np.diff(steps.phases)) * (np.diff(distances) != 0)
        ).max() * gait.strides > 1 / _FEWEST_FRAMES:
            warn(
                f"A stride takes under {_FEWEST_FRAMES} frames, too few to plant the feet. "
                "Lower the speed, or give it more frames."
            )
        idle = self.standing.on(first_frame + np.arange(count, dtype=float), lap)
        motion = blended(idle, gait.clip.at(steps.phases), steps.weights)
        bodies = self.course.bodies(distances)
        centring = composed(np.outer(1 - steps.weights, self.standing.shift), np.eye(3)[None])
        rig.set_place(motion, bodies @ centring @ gait.frame @ rig.place(motion, count), spaces)
        places = rig.place(motion, count, spaces)

        legs = [foot.leg for foot in gait.feet]
        controls = [find_controls(rig, gait.clip, leg) for leg in legs]
        bones = [
            *rig.carriers,
            *(bone for leg, each in zip(legs, controls, strict=True) for bone in (*leg.bones, *each.bones)),
        ]
        pose = rig.pose(motion, count, bones)
        stepping, rises = self._goals(in_world(places, pose), bodies, steps, footfalls, distances)
        inverses = np.linalg.inv(places)
        shifts = apply(inverses[:, :3, :3], np.outer(rises, Z))
        for bone in rig.carriers if rises.any() else ():
            rig.move(motion, bone, pose[bone], shifts)
        pose = in_world(composed(shifts, np.eye(3)[None]), pose)
        world = in_world(
            places, self._reach(motion, pose, places, controls, [each.goal for each in stepping])
        )
        floors = composed(np.outer(rises, Z), np.eye(3)[None]) @ bodies
        for tail in find_tails(rig, gait):
            curl(rig, gait, tail, motion, places, floors, self.course, distances)

        rows = slice(lap, 2 * lap + 1) if loops else slice(None)
        kept = {track: values if len(values) == 1 else values[rows] for track, values in motion.items()}
        return Walk(kept, places[rows], *self._faults(world, stepping, distances, rows))

    def _plan(self, distances: Floats, lap: int) -> tuple[Steps, list[Footfalls]]:
        """Where treads move the footfalls, the steps are timed again, to bring the body over them."""
        gait, delays = self.gait, np.zeros(len(distances))
        for _ in range(3):
            steps = plan_steps(gait, self.course, distances, lap, delays)
            footfalls = [
                place_footfalls(gait, *each, steps, self.course, distances)
                for each in zip(gait.feet, self.standing.feet, steps.stances, strict=True)
            ]
            late = self._lateness(steps, footfalls, distances)
            if not late.any():
                break
            delays = delays + late
        return steps, footfalls

    def _lateness(self, steps: Steps, footfalls: list[Footfalls], distances: Floats) -> Floats:
        """In strides. On a flight, each step keeps in time with the last, so that no tread is skipped."""
        # The hind pair sets the time. Other pairs are on the treads at another phase.
        hind = np.argsort([foot.hip[1] for foot in self.gait.feet])[:2].tolist()
        middles = np.concatenate([(steps.stances[n].first + steps.stances[n].last) // 2 for n in hind])
        stands = np.concatenate([steps.stances[n].contact < 0 for n in hind])
        shifts = np.concatenate([footfalls[n].shifts for n in hind])
        treads = self.course.treads(distances[middles])
        rows = np.flatnonzero(stands | (treads > 0))
        rows = rows[np.argsort(middles[rows])]
        # A whole step late is in time again, so there is never more than half a step to make up.
        lates = np.unwrap(divide(shifts, treads * ~stands)[rows], period=1) / 2
        return smoothed(
            np.interp(np.arange(len(distances)), middles[rows], lates), self.gait.stride_frames / 2
        )

    def _goals(
        self, world: Matrices, bodies: Floats, steps: Steps, footfalls: list[Footfalls], distances: Floats
    ) -> tuple[list[Stepping], Floats]:
        """The feet in the world, and how far the hips rise."""
        gait = self.gait
        rolls = steps.weights * np.minimum(self.course.freedom(distances), 1) ** 0.7
        rises = self.standing.rise * (1 - steps.weights) + self._support(steps, footfalls)
        deepest = _CROUCH * gait.length * min(2 * gait.duty, 1)  # A runner takes to the air sooner.
        legs = [
            Stepping.planted(foot, world, fall, stances, steps, rolls)
            for foot, fall, stances in zip(gait.feet, footfalls, steps.stances, strict=True)
        ]
        down = np.sum([each.of_frames()[1] for each in steps.stances], axis=0)
        is_spare = (np.minimum(down, np.roll(down, 1)) > len(legs) / 2) & (steps.weights > 0.5)
        legs = [each.released(rises, deepest, is_spare) for each in legs]

        low = rises - self._drops(legs, rises)
        legs = [each.swinging(low, bodies, self.course, distances, gait.length) for each in legs]
        return eased(legs, rises, low, gait.length, gait.stride_frames)

    def _drops(self, legs: list[Stepping], rises: Floats) -> Floats:
        """A first guess for the hips. The first and the last are exact, so that another walk can join on."""
        drops = np.minimum(deepest_drops(legs, rises), 2 * _CROUCH * self.gait.length)
        drops[1:-1] = envelope(drops, max(self.gait.stride_frames / 4, 4))[1:-1]
        return drops

    def _support(self, steps: Steps, footfalls: list[Footfalls]) -> Floats:
        """The body rides as high over its footfalls as the clip has it over its feet."""
        frames = np.arange(len(steps.phases))
        heights = [
            np.interp(frames, np.column_stack([each.first, each.last]).ravel(), np.repeat(fall.rises, 2))
            + foot.sunk
            for foot, fall, each in zip(self.gait.feet, footfalls, steps.stances, strict=True)
        ]
        return smoothed(np.mean(heights, axis=0), self.gait.stride_frames / 3)

    def _reach(
        self, motion: Motion, pose: Matrices, places: Floats, controls: list[Controls], goals: list[FootPose]
    ) -> Matrices:
        """Changes the motion, and returns its pose."""
        rig, gait, inverses = self.rig, self.gait, np.linalg.inv(places)
        legs, samples = [foot.leg for foot in gait.feet], gait.clip.at(np.arange(16) / 16)
        cycle = rig.pose(samples, 16, [bone for leg in legs for bone in leg.bones])
        right = np.linalg.inv(gait.frame @ rig.place(samples, 16))[:, :3, 0]
        hinges = [Hinges.of(leg, cycle, right / norm(right)[:, None]) for leg in legs]
        own = [
            FootPose(
                apply(inverses[:, None], goal.joints), _seen(inverses, places, leg.foot, pose, goal.turns)
            )
            for leg, goal in zip(legs, goals, strict=True)
        ]
        anchors, missed = list(map(anchors_of, goals)), np.inf
        for _ in range(_PASSES):
            for leg, hinge, control, goal, anchor in zip(legs, hinges, controls, own, anchors, strict=True):
                reach(rig, motion, leg, hinge, control, pose, goal, anchor)
            pose = rig.pose(motion, len(places), pose)
            world = in_world(places, pose)
            before, missed = (
                missed,
                max(
                    norm(leg.joints(world)[:, leg.ankle :] - goal.joints).max()
                    for leg, goal in zip(legs, goals, strict=True)
                ),
            )
            if missed < 3e-4 * gait.length or missed > 0.7 * before:
                break
        return pose

    def _faults(
        self, world: Matrices, legs: list[Stepping], distances: Floats, rows: slice
    ) -> tuple[float, float]:
        """The slide and the sinking, of the feet as they came out."""
        slide = sinking = 0.0
        for each in legs:
            leg, latest = each.foot.leg, each.stances.of_frames()[0][rows]
            joints, is_down = leg.joints(world)[rows, leg.ankle :], ~each.is_loose[rows]
            stays = is_down[1:] & is_down[:-1] & (latest[1:] == latest[:-1])
            moves = norm(np.diff(joints, axis=0)).min(axis=1) * stays
            slide = max(slide, float(np.bincount(latest[1:], moves).max()))
            sinking = max(
                sinking, float((self.course.under(joints, distances[rows]).height - joints[..., 2]).max())
            )
        return slide, sinking


def _seen(inverses: Floats, places: Floats, bones: tuple[int, ...], pose: Matrices, turns: Floats) -> Floats:
    """The rotations in the armature's space that give these in the world, under a mirror too."""
    found = []
    for joint, bone in enumerate(bones):
        axes = places[:, :3, :3] @ pose[bone][:, :3, :3]
        found.append(unscaled(inverses[:, :3, :3] @ turns[:, joint] @ unscaled(axes).swapaxes(1, 2) @ axes))
    return np.stack(found, axis=1)
