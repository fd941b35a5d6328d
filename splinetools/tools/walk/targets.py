"""IK targets that are objects of their own, keyed along with the cycle.

They would stay behind. So what they do to the bones becomes part of the clip, which switches them off.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager

import bpy
import numpy as np
from bpy.types import Action, Object

from ...blender import keys
from ...blender.objects import ancestors
from ...blender.sampling import as_array, evaluated_frames
from ...blender.skeleton import pose_bones
from ...blender.types import Struct
from ...core.arrays import Floats
from ...core.rotations import continuous_quaternions, unscaled
from ...core.walk.clip import LOCATION, PROPERTY, ROTATION, SCALE, Clip, Motion, Track
from .channels import looped, span_of
from .puppet import Puppet, rigged

_POINTERS = ("target", "pole_target")


def read_cycle(puppet: Puppet, cycle: Action) -> Clip:
    samples, frames = puppet.channels.sampled(cycle)
    if targets := targets_of(puppet.armature, cycle):
        samples |= _moved_by(puppet, targets, samples, frames)
    return looped(cycle.name, samples, frames)


def targets_of(armature: Object, cycle: Action) -> list[Object]:
    """With what they hang on. One that is keyed for longer than the cycle is part of the shot."""

    def cycles(holder: Object) -> bool:
        curves, length = keys.fcurves_of(holder), span_of(armature, cycle)
        return bool(curves) and all(
            each.modifiers or np.ptp(each.range()[:]) <= length + 1 for each in curves
        )

    found: dict[Object, None] = {}
    shared = {armature, *ancestors(armature)}
    for bone in pose_bones(armature):
        for solver in (each for each in rigged(bone) if each.type == "IK"):
            aims = [each for name in _POINTERS if (each := getattr(solver, name))]
            holders = [each for aim in aims for each in (aim, *ancestors(aim)) if each not in shared]
            if any(map(cycles, holders)):
                found |= dict.fromkeys(holders)
    return list(found)


def _moved_by(puppet: Puppet, targets: list[Object], motion: Motion, frames: Floats) -> Motion:
    """The tracks that stand in for the targets, where the armature has this motion on these frames."""
    armature = puppet.armature
    tracks: Motion = {}
    names: set[str] = set()
    for bone in pose_bones(armature):
        for each in rigged(bone):
            if any(getattr(each, name, None) in targets for name in _POINTERS):
                tracks[Track(PROPERTY, each.path_from_id("influence"))] = np.zeros((1, 1))
                chain = [bone, *bone.parent_recursive][: getattr(each, "chain_count", 1) or None]
                names |= {link.name for link in chain}
    rows = []
    with (
        puppet.stand_in([puppet.numbers[name] for name in names], targets) as copy,
        _copied(targets) as twins,
    ):
        twins = {**twins, armature: copy}
        for twin in twins.values():
            if twin.parent in twins:
                kept = twin.parent_type, twin.matrix_parent_inverse.copy()
                twin.parent = twins[twin.parent]
                twin.parent_type, twin.matrix_parent_inverse = kept
        for holder in (*twins.values(), *pose_bones(copy)):
            for each, name in ((each, name) for each in holder.constraints for name in _POINTERS):
                if getattr(each, name, None) in twins:
                    setattr(each, name, twins[getattr(each, name)])
        keys.fill_action(copy, puppet.channels.curves(motion, frames))
        with closing(evaluated_frames([copy], frames.tolist())) as depsgraphs:
            for depsgraph in depsgraphs:
                shown = copy.evaluated_get(depsgraph)
                rows.append(as_array([_basis(shown, name) for name in names]))
    for name, bases in zip(names, np.array(rows).swapaxes(0, 1), strict=True):
        node, axes = puppet.numbers[name], bases[:, :3, :3]
        tracks[Track(node, LOCATION)] = bases[:, :3, 3]
        tracks[Track(node, ROTATION)] = continuous_quaternions(unscaled(axes), np.eye(4)[0])
        tracks[Track(node, SCALE)] = np.linalg.norm(axes, axis=1)
    return tracks


def _basis(armature: Struct, name: str) -> Struct:
    bone = armature.pose.bones[name]
    return armature.convert_space(pose_bone=bone, matrix=bone.matrix, from_space="POSE", to_space="LOCAL")


@contextmanager
def _copied(targets: list[Object]) -> Iterator[dict[Object, Object]]:
    twins = {each: each.copy() for each in targets}
    try:
        yield twins
    finally:
        bpy.data.batch_remove(list(twins.values()))
