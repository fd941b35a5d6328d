"""Where a follower looks: at its target, and then at each that it switches to."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cache

import numpy as np
from bpy.types import Object

from ...blender import context
from ...blender.dependencies import Aspect, Part, changes_over_time, origin_of, place_of
from ...blender.sampling import evaluated_frames, require_baked, world_matrices
from ...blender.types import Struct
from ...core.arrays import Bools, Floats, Ints, dot, held_over, lerp, running_sum
from ...core.follow import aiming
from ...core.follow import stance as posing
from ...core.switches import share_done
from ...core.up import angle_to, upright_along
from ...engine.inputs import Input, Sampled
from ..subjects.switches import bone_of, require_bone
from . import optics
from .optics import FOCUS, LENS, USE_DOF, Optics
from .settings import Following

Subject = tuple[Object, str | None]


def _first_subject(settings: Following) -> Subject | None:
    target = settings.target if settings.rotation == "TARGET" else None
    return (target, bone_of(target, settings.target_bone)) if target else None


def subjects_of(settings: Following) -> list[Subject]:
    later = [(each.target, each.bone) for each in settings.switches if each.target]
    return [] if settings.rotation == "KEEP" else [*filter(None, [_first_subject(settings)]), *later]


def aim_inputs(settings: Following, bodies: list[Object]) -> Iterator[Input]:
    if subjects := subjects_of(settings):
        parts = [place_of(target, bone) if bone else origin_of(target) for target, bone in subjects]
        yield Sampled(parts, affects=Aspect.PLACE)
        for body in bodies if any(settings.aim_offset) else ():
            yield from optics.picture_inputs(body, with_lens=not settings.lens_marks)


def _points(subject: Subject, frames: Floats) -> Floats:
    target, bone = subject
    if not bone:
        return world_matrices([target], frames)[:, 0, :3, 3]
    require_bone(target, bone)
    parts: list[Part] = [place_of(target, bone)]
    require_baked(parts)
    with closing(evaluated_frames([target], frames[: None if changes_over_time(parts) else 1])) as depsgraphs:
        shown: Iterator[Struct] = (target.evaluated_get(each) for each in depsgraphs)
        points = [(each.matrix_world @ each.pose.bones[bone].head)[:] for each in shown]
    return np.broadcast_to(points, (len(frames), 3))


@dataclass(frozen=True)
class Aim:
    """One row a frame."""

    settings: Following
    body: Object | None
    frames: Floats
    locations: Floats
    along: Floats
    """The basis in which it would face the way it goes."""
    jumps: Ints
    loops: bool

    def at_subjects(self, otherwise: Floats, given: Optics) -> tuple[Floats, Optics]:
        """Its basis, which is `otherwise` while it has no subject, and these optics with its focus."""
        settings, first, free_focus = self.settings, _first_subject(self.settings), given.get(FOCUS)
        done = [
            np.array([share_done(frame, each.frame, each.blend) for frame in self.frames.tolist()], float)
            for each in settings.switches
        ]
        watched = {first: np.ones(len(self.frames), bool)}
        for each, shares in zip(settings.switches, done, strict=True):
            watched = {subject: rows & (shares < 1) for subject, rows in watched.items()}
            subject = (each.target, each.bone) if each.target else None
            watched[subject] = watched.get(subject, False) | (shares > 0)
        look = cache(lambda subject: self._at(subject, watched[subject], given.get(LENS)))
        basis, focus = look(first) if first else (otherwise, free_focus)
        for each, shares in zip(settings.switches, done, strict=True):
            next_basis, next_focus = (
                look((each.target, each.bone)) if each.target else (otherwise, free_focus)
            )
            basis = aiming.blended(basis, next_basis, shares)
            if next_focus is not None:
                focus = next_focus if focus is None else lerp(focus, next_focus, shares)
        if settings.pulls_focus and focus is not None and optics.is_camera(self.body):
            given = {**given, FOCUS: focus, USE_DOF: np.ones(len(focus))}
        return basis, given

    def _at(self, subject: Subject, watched: Bools, lenses: Floats | None) -> tuple[Floats, Floats]:
        """The basis, and the depth of the subject in it. They are right on the rows where it is watched."""
        settings, count = self.settings, len(self.frames)
        window = settings.aim_smoothing * context.frame_rate()
        # Each frame of a subject may cost one of a whole sea, so only those that count are sampled.
        reach = int(window + context.frame_rate() / 2) + 1
        before = running_sum(np.pad(watched, reach, "wrap" if self.loops else "constant").astype(float))
        counts = before[2 * reach + 1 :] > before[:count]
        counts[0] |= not counts.any()
        points = np.zeros((count, 3))
        points[counts] = _points(subject, self.frames[counts])
        sights = held_over(points, counts, 0.0) - self.locations
        basis = posing.looking_along(aiming.steadied(sights, window, self.jumps, self.loops), self.along)
        basis = posing.upright(basis) if settings.yaw_only else basis
        places: Floats = np.zeros((count, 2))
        rolls: Floats = np.zeros(count)
        if any(settings.aim_offset):
            places = optics.picture_sizes(self.body, self.frames, lenses) * settings.aim_offset
        if settings.aim_roll:
            forward = self.along[..., 1]
            rolls = angle_to(self.along[..., 2], upright_along(forward), forward)
        if places.any() or rolls.any():
            basis = aiming.framed(basis, places, rolls)
        return basis, np.abs(dot(sights, basis[..., 1]))
