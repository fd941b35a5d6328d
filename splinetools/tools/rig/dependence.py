"""What moves with what, so that a rig that would chase its own tail is refused."""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from bpy.types import Object

from ...blender.dependencies import closure, place_of, shape_of
from ...core.errors import SplineToolsError
from .bones import helpers_of, pose_bones, real_bone, rest_bones
from .wiring import helper_read_by

NAMES = "names"  # The role of the helper that only keeps track of bones' names.
TWIN = "pose"  # How the role of a twin starts.


class Place(NamedTuple):
    object: Object
    bone: str = ""


def targets_of(constraint: Any) -> list[Place]:
    fields = (("target", "subtarget"), ("pole_target", "pole_subtarget"), ("space_object", "space_subtarget"))
    return [
        Place(getattr(holder, target), getattr(holder, bone, ""))
        for holder in (constraint, *getattr(constraint, "targets", ()))
        for target, bone in fields
        if getattr(holder, target, None)
    ]


def moves_with(start: Place, armature: Object, bones: Collection[str]) -> bool:
    parts = [place_of(*start), *([shape_of(start.object)] if start.bone and not start.object.pose else [])]
    return not {place_of(armature, name) for name in bones}.isdisjoint(closure(parts))


def independent(target: Object | None, bone: str | None, armature: Object, turned: list[str]) -> Place | None:
    """What to aim at for this target. It must not move with the bones that turn towards it."""
    if target is None:
        return None
    if bone and target.type != "ARMATURE":
        bone = None  # Left over from an earlier target.
    place = Place(target, real_bone(target, bone).name if bone else "")
    if not moves_with(place, armature, turned):
        return place
    # Of two heads that look at each other, the second looks at where the first is before it turns.
    if bone and not (target == armature and bone in turned):
        for twin in _twins(target, bone):
            if not moves_with(twin, armature, turned):
                return twin
    raise SplineToolsError(
        f'"{bone or target.name}" moves with "{turned[0]}", so that bone cannot be aimed at it. Clear its '
        "parent or constraint, or choose another target. Two characters can look at each other's head bones."
    )


def _twins(armature: Object, name: str) -> Iterator[Place]:
    """The helpers that hold this bone's pose, in the rig that turns it."""
    bones = rest_bones(armature)
    for constraint in pose_bones(armature)[name].constraints:
        if tag := helper_read_by(constraint):
            twins = (twin for role, twin in helpers_of(armature, tag[0]).items() if role.startswith(TWIN))
            nearest = min(twins, key=lambda twin: (bones[twin].head_local - bones[name].head_local).length)
            yield Place(armature, nearest)


def require_no_solver(armature: Object, chain: list[str]) -> None:
    """Blender's own IK is solved after all other constraints, and would undo ours."""
    for bone in pose_bones(armature):
        for constraint in bone.constraints:
            if constraint.type in ("IK", "SPLINE_IK") and not constraint.mute:
                line = [bone, *bone.parent_recursive][0 if getattr(constraint, "use_tail", True) else 1 :]
                for each in line[: constraint.chain_count or None]:
                    if each.name in chain:
                        raise SplineToolsError(
                            f'"{each.name}" is already moved by the constraint "{constraint.name}" on '
                            f'"{bone.name}". Remove or disable that constraint first.'
                        )
