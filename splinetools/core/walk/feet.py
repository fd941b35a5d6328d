"""The shape of a foot: its joints, the points of its skin that meet the ground, and the floor under them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints, X, Z, cross, norm, unit
from ..rotations import unscaled
from .legs import Leg
from .rig import Matrices, Rig, apply, inverse

_OUTWARDS = np.array(
    [*product((-1, 1), (-1, 1), (-2, 0)), (0, -1, 0), (0, 1, 0), *product([0], (-1, 1), (-1, -9))]
)
"""The skin's furthest points these ways stand for the sole."""


class FootPose(NamedTuple):
    """For each joint from the ankle on. Either may have a row for each frame in front."""

    joints: Floats
    turns: Floats

    @staticmethod
    def of(leg: Leg, matrices: Matrices) -> "FootPose":
        turns = np.stack([unscaled(matrices[bone][:, :3, :3]) for bone in leg.foot], axis=1)
        return FootPose(leg.joints(matrices)[:, leg.ankle :], turns)

    def on(self, rows: int | Ints | Bools) -> "FootPose":
        return FootPose(self.joints[rows], self.turns[rows])

    def moved(self, shifts: Floats) -> "FootPose":
        return FootPose(self.joints + shifts[..., None, :], self.turns)


class Sole(NamedTuple):
    """Points of a foot that must stay out of the ground, each in a joint's frame. The joints come first."""

    joints: Ints
    offsets: Floats

    def points(self, pose: FootPose) -> Floats:
        return pose.joints[..., self.joints, :] + apply(pose.turns[..., self.joints, :, :], self.offsets)

    def grounded(self, pose: FootPose) -> FootPose:
        return pose.moved(-Z * self.points(pose)[:, 2].min())


def foot_skin(rig: Rig, leg: Leg, world: Matrices, flat: int) -> list[Floats]:
    """For each bone of the foot, with the other toes that it carries: its skin while the foot is flat."""
    own = list(dict.fromkeys(leg.foot))
    carried = {bone: next((each for each in rig.ancestors(bone) if each in own), None) for bone in world}
    skins = rig.skin_of([bone for bone, carrier in carried.items() if carrier is not None])
    return [
        np.vstack(
            [np.empty((0, 3))]
            + [apply(world[bone][flat], points) for bone, points in skins.items() if carried[bone] == carrier]
        )
        for carrier in own
    ]


def with_true_tip(leg: Leg, world: Matrices, flat: int, skin: list[Floats]) -> Leg:
    """An importer guesses where a last bone ends. If that is outside the foot, the skin knows better."""
    if leg.tip is None or not len(points := skin[-1]):
        return leg
    matrix = world[leg.bones[-1]][flat]
    tip, head = apply(matrix, leg.tip), matrix[:3, 3]
    if (tip > points.min(axis=0)).all() and (tip < points.max(axis=0)).all():
        return leg
    outwards = unit((points.mean(axis=0) - head) * (1, 1, 0)) * (leg.ankle < len(leg.bones)) - Z
    scores = points @ outwards
    tip = points[scores >= scores.max() - 0.03 * np.ptp(scores)].mean(axis=0)
    return replace(leg, tip=apply(np.linalg.inv(matrix), tip))


def find_floor(
    flats: list[FootPose], skins: list[list[Floats]], usual: Sequence[float], length: float
) -> float:
    """One of the `usual` heights, if the soles are about there."""
    points = [np.vstack([flat.joints, *skin]) for flat, skin in zip(flats, skins, strict=True)]
    lowest = float(np.mean([each[:, 2].min() for each in points]))
    has_skin = any(len(each) for skin in skins for each in skin)
    under = 0.03 if has_skin else 0.15
    fitting = (each for each in usual if -0.03 * length < lowest - each < under * length)
    return next(fitting, lowest if has_skin else lowest - 0.02 * length)


def find_sole(flat: FootPose, skin: list[Floats]) -> Sole:
    """Without a skin, the floor under each joint, and a heel."""
    count = len(flat.joints)
    if any(map(len, skin)):
        groups = [
            each[np.unique((each @ _OUTWARDS.T).argmax(axis=0))] if len(each) else each for each in skin
        ]
        # An edge must not slip in between the heel and the toes.
        groups = [np.vstack([each, _along_bottom(each)]) if len(each) else each for each in groups]
    else:
        groups = list((flat.joints * (1, 1, 0))[:, None])
        groups[0] = groups[0] - np.outer([0, 0.25], (flat.joints[-1] - flat.joints[0]) * (1, 1, 0))
    joints = np.concatenate([np.arange(count), np.repeat(np.arange(len(groups)), list(map(len, groups)))])
    points = np.vstack([flat.joints, *groups])
    return Sole(joints, apply(inverse(flat.turns[joints]), points - flat.joints[joints]))


def _along_bottom(points: Floats) -> Floats:
    heel, toe = points[(points @ _OUTWARDS[[-3, -1]].T).argmax(axis=0)]
    return np.linspace(heel, toe, 5)[1:-1]


def pointing(joints: Floats) -> Floats:
    """The level way from heel to toe. That of the walk, for a foot that points straight down."""
    span = joints[..., -1, :] - joints[..., 0, :]
    level = span * (1, 1, 0)
    return np.where((norm(level) > 0.3 * norm(span))[..., None], unit(level), cross(Z, X))


def with_turns(base: FootPose, turns: Floats) -> FootPose:
    """Its bones turned another way, from the same ankle."""
    links = apply((turns @ inverse(base.turns))[:, :-1], np.diff(base.joints, axis=1))
    return FootPose(np.cumsum(np.concatenate([base.joints[:, :1], links], axis=1), axis=1), turns)
