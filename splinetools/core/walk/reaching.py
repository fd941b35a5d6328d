"""Bends a leg of any number of links until its foot is where it should be, starting from the clip's pose."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, X, across, cross, dot, norm, unit
from ..rotations import about, axis_and_angle, unscaled
from .clip import Motion
from .controls import Controls
from .feet import FootPose, with_turns
from .legs import Leg
from .rig import Matrices, Rig, apply, inverse


@dataclass(frozen=True)
class Hinges:
    """For each joint between the hip and the ankle. A straight leg does not show which way it bends."""

    axes: Floats
    """In the frame of the bone above."""
    bends: Floats
    """The usual angles."""

    @staticmethod
    def of(leg: Leg, matrices: Matrices, right: Floats) -> "Hinges":
        """From a whole cycle. A joint that never bends in it bends as a knee does."""
        ways = unit(np.diff(leg.joints(matrices)[:, : leg.ankle + 1], axis=1))
        normals = cross(ways[:, :-1], ways[:, 1:]) - 0.003 * right[:, None]
        axes = unit(apply(inverse(_frames(leg, matrices)), normals).mean(axis=0), X)
        return Hinges(
            axes, np.maximum(np.arccos(np.clip(dot(ways[:, :-1], ways[:, 1:]), -1, 1)).mean(axis=0), 0.1)
        )


def _frames(leg: Leg, matrices: Matrices) -> Floats:
    return np.stack([unscaled(matrices[bone][:, :3, :3]) for bone in leg.bones[: leg.ankle - 1]], axis=1)


def reach(
    rig: Rig,
    motion: Motion,
    leg: Leg,
    hinges: Hinges,
    controls: Controls,
    matrices: Matrices,
    goal: FootPose,
    anchors: Floats,
) -> None:
    """Changes the motion, of which `matrices` is the pose. All is in the armature's space."""
    joints, foot = leg.joints(matrices), FootPose.of(leg, matrices)
    of_foot, ankles = goal.turns @ inverse(foot.turns), _ankles(foot, goal, anchors)
    turns = _link_turns(
        joints[:, : leg.ankle + 1], apply(_frames(leg, matrices), hinges.axes), hinges.bends, ankles
    )
    if leg.ankle < len(leg.bones):  # The knee goes half way to where the foot points.
        line = unit(ankles - joints[:, 0], X)
        axes, angles = axis_and_angle(of_foot[:, 0] @ inverse(turns[-1]))
        twist = about(line, 0.5 * angles * dot(axes, line))
        turns = [twist @ each for each in turns]
    turns += list(of_foot.swapaxes(0, 1))

    if controls.mover is not None:
        arms = matrices[controls.mover][:, :3, 3] - joints[:, leg.ankle]
        swing = apply(of_foot[:, 0], arms) - arms if controls.mover in controls.turners else 0
        rig.move(motion, controls.mover, matrices[controls.mover], ankles - joints[:, leg.ankle] + swing)
    above: Floats = np.eye(3)
    for joint, (bone, turn) in enumerate(zip(controls.turners, turns, strict=False)):
        if bone is not None:
            rig.turn(motion, bone, matrices[bone], turn if bone == controls.mover else inverse(above) @ turn)
        if bone is not None or joint < leg.ankle:
            above = turn


def anchors_of(goal: FootPose) -> Floats:
    """A weight for each frame and joint of a foot in the world, nearly all of it on the stillest."""
    steps = np.pad(norm(np.diff(goal.joints, axis=0)), ((1, 1), (0, 0)), "edge")
    weights = 1 / (np.minimum(steps[1:], steps[:-1]) + 1e-6 * steps.max() + 1e-30) ** 2
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def _ankles(foot: FootPose, goal: FootPose, anchors: Floats) -> Floats:
    """Under an uneven scale a foot changes shape as it turns, and the joint that it stands on comes first."""
    turned = with_turns(foot, goal.turns).joints
    return np.asarray(turned[:, 0] + ((goal.joints - turned) * anchors[..., None]).sum(axis=1))


def _link_turns(joints: Floats, axes: Floats, usual: Floats, ankles: Floats) -> list[Floats]:
    """All joints open or close together until the leg is long enough, and then it swings from the hip."""
    links, wanted = np.diff(joints, axis=1), ankles - joints[:, 0]
    # A joint that is well bent opens in its own plane, or it could never be quite straight.
    own = cross(unit(links[:, :-1]), unit(links[:, 1:]))
    axes = unit(axes * 0.1 + own * dot(own, axes)[..., None])
    upper, lower = across(links[:, :-1], axes), across(links[:, 1:], axes)
    bends = np.arctan2(dot(cross(upper, lower), axes), dot(upper, lower))

    def changes(amounts: Floats) -> Floats:
        """From -1, which is straight, through 0, which is the clip's, to 1, which is folded."""
        opened = np.abs(bends) * (1 + np.minimum(amounts, 0)[:, None])
        closed = np.maximum(amounts, 0)[:, None] * np.maximum(2.8 - np.abs(bends), 0) * usual / usual.max()
        return np.asarray(opened + closed - bends)

    def span(angles: Floats) -> Floats:
        below = links[:, -1]
        for joint in reversed(range(len(usual))):
            axis, angle = axes[:, joint], angles[:, joint, None]
            below = (
                links[:, joint]
                + below
                + across(below, axis) * (np.cos(angle) - 1)
                + cross(axis, below) * np.sin(angle)
            )
        return below

    amounts, distances = np.zeros(len(joints)), norm(wanted)
    for step in 0.5 ** np.arange(1, 21):
        amounts += np.where(norm(span(changes(amounts))) > distances, step, -step)
    angles = changes(amounts)
    start, end = unit(span(angles)), unit(wanted)
    normals = cross(start, end)
    turns = [about(unit(normals, X), np.arctan2(norm(normals), dot(start, end)))]
    for joint in range(len(usual)):
        turns.append(turns[-1] @ about(axes[:, joint], angles[:, joint]))
    return turns
