"""A frame of many characters, each with a gaze and an arm that follow a moving target."""

import itertools
from collections.abc import Callable
from typing import Any

import bpy

from splinetools.tools.rig import add_gaze, add_ik

from .case import Case, Setup

# Each bone's parent, head and tail.
_BONES: dict[str, tuple[str, tuple[float, ...], tuple[float, ...]]] = {
    "hips": ("", (0, 0, 1), (0, 0, 1.15)),
    "spine": ("hips", (0, 0, 1.15), (0, 0, 1.5)),
    "neck": ("spine", (0, 0, 1.5), (0, 0, 1.6)),
    "head": ("neck", (0, 0, 1.6), (0, 0, 1.8)),
}
for _side, _x in (("L", 1), ("R", -1)):
    _BONES |= {
        f"arm.{_side}": ("spine", (0.2 * _x, 0, 1.45), (0.48 * _x, 0.06, 1.4)),
        f"forearm.{_side}": (f"arm.{_side}", (0.48 * _x, 0.06, 1.4), (0.74 * _x, 0, 1.37)),
        f"hand.{_side}": (f"forearm.{_side}", (0.74 * _x, 0, 1.37), (0.84 * _x, 0, 1.37)),
        f"thigh.{_side}": ("hips", (0.1 * _x, 0, 0.95), (0.1 * _x, -0.04, 0.5)),
        f"shin.{_side}": (f"thigh.{_side}", (0.1 * _x, -0.04, 0.5), (0.1 * _x, 0, 0.08)),
        f"foot.{_side}": (f"shin.{_side}", (0.1 * _x, 0, 0.08), (0.1 * _x, -0.14, 0.02)),
    }


def _character(is_bare: bool) -> tuple[Any, Any]:
    """An armature and a moving target. A bare one has four bones and no keys, and any other keys on all."""
    context: Any = bpy.context
    rig: Any = bpy.data.objects.new("Character", bpy.data.armatures.new("Character"))
    target = bpy.data.objects.new("Target", None)
    for each in (rig, target):
        context.collection.objects.link(each)
    context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    for name in ("head", "arm.L", "forearm.L", "hand.L") if is_bare else _BONES:
        parent, head, tail = _BONES[name]
        bone = rig.data.edit_bones.new(name)
        bone.head, bone.tail, bone.parent = head, tail, rig.data.edit_bones.get(parent)
    bpy.ops.object.mode_set(mode="OBJECT")
    for frame, swing in ((1, -0.1), (50, 0.1)):
        target.location = (0.4 + swing, -0.3, 1.4 + swing)
        target.keyframe_insert("location", frame=frame)
        for bone in () if is_bare else rig.pose.bones:
            bone.rotation_quaternion = (1, swing, 0, 0)
            bone.keyframe_insert("rotation_quaternion", frame=frame)
    return rig, target


def _with_drivers(rig: Any, target: Any) -> None:
    add_gaze(rig, "head", target, axis="Z")
    add_ik(rig, "hand.L", target)


def _with_constraints(rig: Any, target: Any) -> None:
    rig.pose.bones["head"].constraints.new("DAMPED_TRACK").target = target
    ik = rig.pose.bones["forearm.L"].constraints.new("IK")
    ik.target, ik.chain_count = target, 2


def _crowd(rig_up: Callable[[Any, Any], None], is_bare: bool = False) -> Setup:
    def set_up(size: int) -> Callable[[], object]:
        context: Any = bpy.context
        scene = context.scene
        rig, target = _character(is_bare)
        rig_up(rig, target)
        for _ in range(size - 1):
            copy = rig.copy()
            copy.data = rig.data.copy()
            scene.collection.objects.link(copy)
        context.view_layer.update()  # Each copy gets helpers of its own.
        scene.frame_set(1)
        frames = itertools.cycle(range(2, 50))
        return lambda: scene.frame_set(next(frames))

    return set_up


CASES = [
    Case(
        "A frame of 100 rigs",
        "IK and Damped Track constraints",
        _crowd(_with_drivers),
        _crowd(_with_constraints),
        size=100,
        must=4,
        goal=2,
    ),
    Case(
        "A frame of 100 rigs of four bones, with no keys",
        "IK and Damped Track constraints",
        _crowd(_with_drivers, is_bare=True),
        _crowd(_with_constraints, is_bare=True),
        size=100,
        must=4,
        goal=2,
    ),
]
