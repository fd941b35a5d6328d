"""Which bones to key so that a leg moves. On a rig with constraints, each is tried, and so found."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, norm, unit
from ..errors import SplineToolsError
from ..rotations import about, unscaled
from .clip import Clip
from .legs import Leg
from .rig import Matrices, Rig, apply, inverse

_NUDGE = 0.03
_TURN = about(unit(np.array([[0.8, 0.5, 0.33]])), np.array([_NUDGE]))[0]


@dataclass(frozen=True)
class Controls:
    turners: tuple[int | None, ...]
    """For each of the leg's bones, the one that turns it and all below it."""
    mover: int | None = None
    """The IK control, which takes the ankle along. The rig then bends the leg by itself."""

    @property
    def bones(self) -> list[int]:
        return [each for each in (*self.turners, self.mover) if each is not None]


class _Trial(NamedTuple):
    """Each bone that a leg depends on is moved on one frame, and turned on the next."""

    tried: list[int]
    shift: Floats
    before: Matrices
    after: Matrices

    @staticmethod
    def of(rig: Rig, clip: Clip, leg: Leg) -> "_Trial":
        tried = rig.controls_of(leg.bones)
        # The pose in which the leg is most bent leaves an IK room either way.
        joints = leg.joints(rig.pose(clip.at(np.arange(8) / 8), 8, leg.bones))
        motion = clip.at(np.array([norm(joints[:, leg.ankle] - joints[:, 0]).argmin() / 8]))
        before = rig.pose(motion, 1, [*leg.bones, *tried])
        joints = leg.joints(before)[0]
        shift, count = (joints[0] - joints[leg.ankle]) * _NUDGE, 2 * len(tried)
        for row, bone in enumerate(tried):
            shifts, turns = np.zeros((count, 3)), np.tile(np.eye(3), (count, 1, 1))
            shifts[2 * row], turns[2 * row + 1] = shift, _TURN
            rig.move(motion, bone, before[bone], shifts)
            rig.turn(motion, bone, before[bone], turns)
        return _Trial(tried, shift, before, rig.pose(motion, count, leg.bones))


def find_turners(rig: Rig, clip: Clip, chain: Leg) -> dict[int, int]:
    """By the joint, for those of a tail that have one, a bone that turns it. Later links may curl further."""
    if rig.is_plain[list(chain.bones)].all():
        return dict(enumerate(chain.bones)) if chain.tip is not None else {}
    tried, _, before, after = _Trial.of(rig, clip, chain)
    joints, turned = chain.joints(before)[0], chain.joints(after)[1::2]
    found = (_first(tried, _pivots(joints[: n + 2], turned[:, : n + 2], n)) for n in range(len(joints) - 1))
    return {joint: bone for joint, bone in enumerate(found) if bone is not None}


def find_controls(rig: Rig, clip: Clip, leg: Leg) -> Controls:
    if rig.is_plain[list(leg.bones)].all():
        return Controls(leg.bones)
    tried, shift, before, after = _Trial.of(rig, clip, leg)
    joints, moved, turned = leg.joints(before)[0], leg.joints(after)[::2], leg.joints(after)[1::2]
    turners = [
        _first(
            tried, _pivots(joints, turned, joint) & (_is_turned(before, after, bone) | (joint < leg.ankle))
        )
        for joint, bone in enumerate(leg.bones)
    ]
    if None not in turners[: leg.ankle]:
        return Controls(tuple(turners))
    slack = 0.15 * norm(shift)
    links = [norm(np.diff(each[..., : leg.ankle + 1, :], axis=-2)) for each in (joints, moved)]
    takes_ankle = (norm(moved[:, leg.ankle] - joints[leg.ankle] - shift) < slack) & (
        np.abs(links[1] - links[0]).max(axis=1) < 3 * slack
    )
    takes_ankle &= norm(moved[:, 0] - joints[0]) < slack
    takes_foot = takes_ankle & _is_turned(before, after, leg.named) & (leg.ankle < len(leg.bones))
    mover = _first(tried, takes_foot if takes_foot.any() else takes_ankle)
    if mover is None:
        raise SplineToolsError(
            f'No control of this rig moves the leg of "{rig.names[leg.named]}" by itself. '
            "Switch the leg wholly to IK or to FK, or mute the constraints on it."
        )
    turners[: leg.ankle] = [None] * leg.ankle
    if takes_foot.any():
        turners[leg.ankle] = mover
    return Controls(tuple(turners), mover)


def _first(tried: list[int], works: Bools) -> int | None:
    return tried[int(works.argmax())] if works.any() else None


def _is_turned(before: Matrices, after: Matrices, bone: int) -> Bools:
    turns = unscaled(after[bone][1::2, :3, :3]) @ inverse(unscaled(before[bone][:, :3, :3]))
    return np.asarray(np.abs(turns - _TURN).max(axis=(1, 2)) < 0.1 * _NUDGE)


def _pivots(joints: Floats, turned: Floats, joint: int) -> Bools:
    """Whether the joints below this one swung round it, and the others stayed."""
    wanted = np.vstack([joints[:joint], joints[joint] + apply(_TURN, joints[joint:] - joints[joint])])
    return np.asarray(norm(turned - wanted).max(axis=1) < 0.03 * _NUDGE * norm(joints[0] - joints[-1]))
