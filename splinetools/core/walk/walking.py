"""A gait, a course and a distance for each frame, made into the rig's channels."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Z, lerp, norm, smoothstep
from ..errors import warn
from ..rotations import unscaled
from .clip import Motion, blended
from .controls import Controls, find_controls
from .course import Course
from .footfalls import Footfalls, place_footfalls
from .gait import FootPose, Gait, in_world
from .reaching import Hinges, anchors_of, reach
from .rig import Matrices, Rig, apply, composed
from .signals import envelope, smoothed
from .standing import Standing
from .stepping import Stepping
from .steps import Stances, Steps, plan_steps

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

        rows = slice(lap, 2 * lap + 1) if loops else slice(None)
        kept = {track: values if len(values) == 1 else values[rows] for track, values in motion.items()}
        return Walk(
            kept, places[rows], *self._faults(world, [each.stances for each in stepping], distances, rows)
        )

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
        middles = np.concatenate([(each.first + each.last) // 2 for each in steps.stances])
        stands = np.concatenate([each.contact < 0 for each in steps.stances])
        shifts = np.concatenate([each.shifts for each in footfalls])
        treads = self.course.treads(distances[middles])
        frames, lates, before = [], [], 0.0
        for row in np.argsort(middles).tolist():
            climbs = treads[row] and not stands[row]
            late = shifts[row] / treads[row] if climbs else 0.0
            before = late + round(before - late) if climbs else 0.0
            if climbs or stands[row]:
                frames.append(middles[row])
                lates.append(before / 2)
        return smoothed(np.interp(np.arange(len(distances)), frames, lates), self.gait.stride_frames / 2)

    def _goals(
        self, world: Matrices, bodies: Floats, steps: Steps, footfalls: list[Footfalls], distances: Floats
    ) -> tuple[list[Stepping], Floats]:
        """The feet in the world, and how far the hips rise."""
        gait = self.gait
        rolls = steps.weights * np.minimum(self.course.freedom(distances), 1) ** 0.7
        rises = self.standing.rise * (1 - steps.weights) + self._support(steps, footfalls)
        deepest = _CROUCH * gait.length * min(2 * gait.duty, 1)  # A runner takes to the air sooner.
        legs = [
            Stepping.planted(foot, world, fall, stances, steps, rolls).released(rises, deepest)
            for foot, fall, stances in zip(gait.feet, footfalls, steps.stances, strict=True)
        ]

        def spread(needs: list[Floats]) -> Floats:
            """It leaves the first and the last pose alone, so that another walk can join on."""
            most = np.clip(np.max(needs, axis=0), 0, 2 * _CROUCH * gait.length)
            rows = np.arange(len(most))
            fade = smoothstep(np.minimum(rows, rows[::-1]) / (gait.stride_frames / 4))
            return lerp(most, envelope(most, max(gait.stride_frames * 0.45, 4)), fade)

        drops = [np.where(each.stances.of_frames()[1], each.drops(rises), -np.inf) for each in legs]
        low = rises - spread(drops)
        highest = np.maximum(rises - np.max(drops, axis=0), low)
        rises = np.minimum(low + spread([each.lifts(low) for each in legs]), highest)
        legs = [each.swinging(rises, bodies, self.course, distances, gait.length) for each in legs]
        return legs, rises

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
        self, world: Matrices, all_stances: list[Stances], distances: Floats, rows: slice
    ) -> tuple[float, float]:
        """The slide and the sinking, of the feet as they came out."""
        slide = sinking = 0.0
        for foot, stances in zip(self.gait.feet, all_stances, strict=True):
            joints = foot.leg.joints(world)[rows, foot.leg.ankle :]
            latest, is_down = (each[rows] for each in stances.of_frames())
            stays = is_down[1:] & (latest[1:] == latest[:-1])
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
