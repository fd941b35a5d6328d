"""The bones of a limb, and the way that it bends."""

import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from bpy.types import Object
from mathutils import Vector

from ...blender.skeleton import facing_of
from ...core.arrays import Floats, across, cross, dot, norm, unit
from ...core.errors import SplineToolsError
from ...core.rig.skeleton import BLENDERS_FRONT
from .bones import line_between, pose_bones, real_bone
from .plan import own_constraints

# A limb that is bent by less than this does not show which way it is meant to bend.
_STRAIGHT = math.sin(math.radians(0.5))
# A pose that bends this far against the rest pose is meant; one that bends less is a locked knee.
_BACKWARDS = math.sin(math.radians(20))


@dataclass(frozen=True)
class Limb:
    upper: list[Any]  # The rest bones from the ball down to the hinge.
    lower: list[Any]  # From the hinge down to the effector, or to the bone whose tip is the effector.
    tip: bool

    @staticmethod
    def of(armature: Object, bone: str, hinge: str | None, ball: str | None, tip: bool) -> "Limb":
        end = real_bone(armature, bone)
        middle = real_bone(armature, hinge) if hinge else _joint_at(end if tip else end.parent, end, tip)
        top = real_bone(armature, ball) if ball else middle and _joint_at(middle.parent, middle, False)
        if top is None:
            raise SplineToolsError(
                f'"{bone}" has no {"parent" if tip else "grandparent"}, so it cannot end a two-bone limb. '
                "Choose the hand or the foot; if there is none, choose the lower bone and turn on tip."
            )
        limb = Limb(
            line_between(top, middle), [end] if tip and middle == end else line_between(middle, end), tip
        )
        links = norm(np.array(limb.links()))
        if links.min() <= 1e-5 * links.max():
            raise SplineToolsError(
                f'The link from "{(top, middle)[links.argmin()].name}" to the next joint has no length. '
                "Move the joints apart, or choose other bones as the hinge and the ball."
            )
        for carried in (*limb.upper[1:-1], *limb.lower[1:]):
            _require_unpinned(pose_bones(armature)[carried.name])
        return limb

    @property
    def ball(self) -> Any:
        return self.upper[0]

    @property
    def hinge(self) -> Any:
        return self.lower[0]

    @property
    def bones(self) -> list[Any]:
        return self.upper + self.lower[1:]

    def effector(self, posed: dict[str, Any] | None = None) -> Any:
        """At rest, or wherever these bone matrices put it."""
        end = self.lower[-1]
        return (posed[end.name] if posed else end.matrix_local) @ Vector((0, end.length * self.tip, 0))

    def links(self, posed: dict[str, Any] | None = None) -> tuple[Floats, Floats]:
        """From ball to hinge and from hinge to effector, in the ball's frame."""
        ball, hinge = (posed[each.name] if posed else each.matrix_local for each in (self.ball, self.hinge))
        into_ball = ball.inverted_safe()
        a = np.array(into_ball @ hinge.translation)
        return a, np.array(into_ball @ self.effector(posed)) - a

    def rest_axis(self) -> Floats | None:
        """None if the limb is straight at rest."""
        normal = cross(*map(unit, self.links()))
        return unit(normal) if norm(normal) > _STRAIGHT else None

    def hinge_axis(self, axis: Floats) -> Floats:
        """One of the hinge's own axes, in the ball's frame."""
        h: Floats = np.array((self.ball.matrix_local.inverted() @ self.hinge.matrix_local).to_3x3()) @ axis
        if min(norm(cross(unit(link), h)) for link in self.links()) < 0.1:
            raise SplineToolsError(
                f'That axis of "{self.hinge.name}" runs along the limb, so turning about it cannot bend it. '
                "Choose another bend_axis."
            )
        return h

    def likely_axis(self, armature: Object, posed: dict[str, Any], pole: Any) -> Floats:
        """The bend axis, from the best evidence there is: the rest pose, the pole, the pose, the skeleton."""
        a, b = map(unit, self.links(posed))
        if (h := self.rest_axis()) is not None:
            return -h if dot(cross(a, b), h) < -_BACKWARDS else h
        if norm(cross(a, b)) > (_BACKWARDS if pole else _STRAIGHT):
            return unit(cross(a, b))
        if pole:
            towards = unit(np.array(posed[self.ball.name].inverted_safe() @ pole))
            if norm(cross(towards, a)) > _STRAIGHT:
                return unit(cross(towards, a))
        # Knees point to the front and elbows to the back. A leg is a limb that hangs straight down.
        front, up = np.array(facing_of(armature) or BLENDERS_FRONT) @ np.array(
            self.ball.matrix_local.to_3x3()
        )
        outwards = front if dot(a, up) < -0.9 else -front
        return unit(cross(outwards if norm(across(outwards, a)) > 0.1 else -up, a))


def _require_unpinned(posed: Any) -> None:
    """The deforming bones of a generated rig are held in place like this, each for itself."""
    for each in own_constraints(posed):
        copies_place = each.type in ("COPY_TRANSFORMS", "COPY_LOCATION") and each.target and each.influence
        if copies_place and each.enabled and each.owner_space in ("WORLD", "POSE"):
            raise SplineToolsError(
                f'The constraint "{each.name}" holds "{posed.name}" in place, so the limb cannot carry it. '
                "Add IK to the control bones that move it, or disable that constraint."
            )


def _joint_at(bone: Any, below: Any, at_tail: bool) -> Any:
    """The bone, or the first above it that is neither a twist bone nor a mechanism at the joint below.

    One that lies on a straight link could as well be a straight elbow, so here the name must say so too.
    """
    point = below.tail_local if at_tail else below.head_local
    while bone and bone.parent:
        before, after = bone.head_local - bone.parent.head_local, point - bone.head_local
        is_straight = before.cross(after).length <= 0.02 * (before + after).length_squared
        is_mechanism = not bone.use_deform and after.length <= 1e-5 * before.length
        if not (is_mechanism or (is_straight and _is_named_as_twist(bone))):
            break
        bone = bone.parent
    return bone


def _is_named_as_twist(bone: Any) -> bool:
    """Rigify calls the second half of DEF-forearm.L DEF-forearm.L.001."""
    is_second_half = bone.name.startswith("DEF-") and bone.name == f"{bone.parent.name}.001"
    return is_second_half or bool(re.search(r"twist|(?<!t)roll", bone.name, re.IGNORECASE))
