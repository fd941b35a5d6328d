"""What moves with what, so that a rig that would chase its own tail is refused."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from bpy.types import Object

from ...blender.dependencies import Aspect, closure, place_of, shape_of
from ...blender.skeleton import data_of, pose_bones
from ...blender.types import Struct
from ...core.errors import SplineToolsError
from ...engine.recipe import recipes_of
from .bones import real_bone
from .helper import TWIN, helpers_of
from .holds import reads


class Place(NamedTuple):
    object: Object
    bone: str = ""


def targets_of(constraint: Struct) -> list[Place]:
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


def hangs_on_bones(place: Place) -> bool:
    return any(part.name and part.aspect is Aspect.PLACE for part in closure([place_of(*place)]))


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
        "parent or constraint, or choose another target. Two characters can look at each other's head bones, "
        "and hold hands by reaching for one empty."
    )


def _twins(armature: Object, name: str) -> Iterator[Place]:
    """The helper bones that hold this bone's pose, in the rigs that turn it."""
    head = real_bone(armature, name).head_local
    for helpers in map(helpers_of, recipes_of(armature)):
        if any(reads(each, helpers) for each in pose_bones(armature)[name].constraints):
            holder, names = helpers
            twins = [data_of(holder).bones[twin] for role, twin in names.items() if role.startswith(TWIN)]
            yield Place(holder, min(twins, key=lambda twin: (twin.head_local - head).length).name)


def solvers_of(armature: Object, chain: Collection[str]) -> Iterator[tuple[str, str, Struct]]:
    """Each of these bones that Blender's own IK moves, with the bone that holds it and the constraint."""
    bones: Struct = pose_bones(armature)
    for bone in bones:
        for constraint in bone.constraints:
            if constraint.type in ("IK", "SPLINE_IK") and not constraint.mute:
                line = [bone, *bone.parent_recursive][0 if getattr(constraint, "use_tail", True) else 1 :]
                moved = (each.name for each in line[: constraint.chain_count or None])
                yield from ((name, bone.name, constraint) for name in moved if name in chain)


def require_no_solver(armature: Object, chain: list[str]) -> None:
    """Blender's own IK is solved after all other constraints, and would undo ours."""
    for name, holder, constraint in solvers_of(armature, chain):
        raise SplineToolsError(
            f'"{name}" is already moved by the constraint "{constraint.name}" on "{holder}". '
            "Remove or disable that constraint first."
        )
