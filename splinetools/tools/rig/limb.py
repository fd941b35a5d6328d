"""The bones of a limb, and the way that it bends."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from bpy.types import Bone, Object
from mathutils import Vector

from ...blender import cache
from ...blender.skeleton import Pose, data_of, facing_of
from ...core.arrays import Floats, across, cross, dot, norm, unit
from ...core.errors import SplineToolsError
from ...core.rig.skeleton import BLENDERS_FRONT
from .bones import line_between, real_bone
from .controls import carrier_of, deformer_at, left_behind
from .dependence import solvers_of
from .joints import hinge_and_ball, joints_above

# Each is the sine of a bend. A limb that is bent by less than this does not show which way it should bend.
_STRAIGHT = math.sin(math.radians(0.5))
# A leg that is modelled as bent backwards by less than this has its knee locked.
_LOCKED = math.sin(math.radians(5))
# A pose that bends this far against the rest pose is meant.
_BACKWARDS = math.sin(math.radians(20))
# A leg that is bent by less than this may owe it to bow legs or knock knees.
_STANDING = math.sin(math.radians(30))
# The cosine of the angle by which a knee may be meant to point past the front.
_TURNED_OUT = math.cos(math.radians(12))


@dataclass(frozen=True)
class Limb:
    armature: Object
    upper: list[Bone]  # The rest bones from the ball down to the hinge.
    lower: list[Bone]  # From the hinge down to the effector, or to the bone whose tip is the effector.
    tip: bool

    @property
    def ball(self) -> Bone:
        return self.upper[0]

    @property
    def hinge(self) -> Bone:
        return self.lower[0]

    @property
    def end(self) -> Bone:
        return self.lower[-1]

    @property
    def bones(self) -> list[Bone]:
        return self.upper + self.lower[1:]

    @cached_property
    def pinned(self) -> list[Bone]:
        """The bones that must be made to go along, parents first."""
        return left_behind(self.armature, self.bones, [self.ball.name, self.hinge.name])

    @cached_property
    def control(self) -> Bone | None:
        """The bone that the limb reaches for already, through Blender's own IK."""
        for _, _, solver in solvers_of(self.armature, [self.hinge.name]):
            bone = data_of(self.armature).bones.get(solver.subtarget) if solver.type == "IK" else None
            if bone and solver.target == self.armature and solver.influence == 1:
                gap = bone.head_local - self.effector()
                return bone if gap.length < 1e-2 * self.hinge.length else None
        return None

    def effector(self, posed: Pose | None = None) -> Vector:
        """At rest, or wherever these bone matrices put it."""
        end = self.end
        return (posed[end.name] if posed else end.matrix_local) @ Vector((0, end.length * self.tip, 0))

    def links(self, posed: Pose | None = None) -> tuple[Floats, Floats]:
        """From ball to hinge and from hinge to effector, in the ball's frame."""
        ball, hinge = (posed[each.name] if posed else each.matrix_local for each in (self.ball, self.hinge))
        into_ball = ball.inverted_safe()
        a = np.array(into_ball @ hinge.translation)
        return a, np.array(into_ball @ self.effector(posed)) - a

    def hinge_axis(self, axis: Floats) -> Floats:
        """One of the hinge's own axes, in the ball's frame."""
        h: Floats = np.array((self.ball.matrix_local.inverted() @ self.hinge.matrix_local).to_3x3()) @ axis
        if min(norm(cross(unit(link), h)) for link in self.links()) < 0.1:
            raise SplineToolsError(
                f'That axis of "{self.hinge.name}" runs along the limb, so turning about it cannot bend it. '
                "Choose another bend_axis."
            )
        return h

    def likely_axis(self, posed: Pose, pole: Vector | None) -> Floats:
        """The bend axis, from the best evidence there is: the rest pose, the pole, the pose, the skeleton."""
        bare = self._without_extremities()
        at_rest, in_pose = (cross(*map(unit, links)) for links in (bare.links(), bare.links(posed)))
        knee = self._knee_axis(at_rest)
        if norm(at_rest) > _STRAIGHT:
            h = unit(at_rest) if knee is None else knee
            return -h if dot(in_pose, h) < -_BACKWARDS else h
        if norm(in_pose) > (_STRAIGHT if pole is None and knee is None else _BACKWARDS):
            return unit(in_pose)
        a = unit(self.links(posed)[0])
        if pole is not None:
            towards = unit(np.array(posed[self.ball.name].inverted_safe() @ pole))
            if norm(cross(towards, a)) > _STRAIGHT:
                return unit(cross(towards, a))
        # Knees point to the front and elbows to the back.
        front, up = self._facing()
        outwards = front if self._is_leg() else -front
        return unit(cross(outwards if norm(across(outwards, a)) > 0.1 else -up, a))

    def _without_extremities(self) -> "Limb":
        """Up to the wrist or the ankle: a toe lies ahead of the shin, as if the knee bent backwards."""
        gaps = [(each.head_local - self.hinge.head_local).length for each in self.lower]
        shorter = norm(np.array(self.links())).min()
        last = next((n for n, gap in enumerate(gaps) if gap > 0.55 * shorter), None)
        return Limb(self.armature, self.upper, self.lower[: last + 1], tip=False) if last else self

    def _facing(self) -> Floats:
        """The body's front and up, in the ball's frame."""
        facing = np.array(facing_of(self.armature) or BLENDERS_FRONT)
        return np.asarray(facing @ np.array(self.ball.matrix_local.to_3x3()))

    def _is_leg(self) -> bool:
        """Whether it hangs down, to about the skeleton's lowest joint."""
        span, up = np.add(*self.links()), (facing_of(self.armature) or BLENDERS_FRONT).up
        heads = [each.head_local for each in data_of(self.armature).bones if each.use_deform]
        heights = np.array([self.effector(), *heads]) @ up
        return bool(
            dot(unit(span), self._facing()[1]) < -0.8 and heights[0] - heights.min() < 0.7 * norm(span)
        )

    def _knee_axis(self, at_rest: Floats) -> Floats | None:
        """For a leg that stands nearly straight: the axis that bends it in the body's front-to-back plane."""
        if norm(at_rest) > _STANDING or dot(*self.links()) < 0 or not self._is_leg():
            return None
        h = unit(cross(self._facing()[0], self.links()[0]))
        forwards = dot(at_rest, h)
        if forwards > _TURNED_OUT * norm(at_rest):
            return unit(at_rest) if norm(at_rest) > _STRAIGHT else h
        if facing_of(self.armature):
            return h if forwards > -_LOCKED else -h
        # Blender's front is only a guess, which the leg's own bend must bear out.
        return h * np.sign(forwards) if abs(forwards) > np.maximum(0.35 * norm(at_rest), _STRAIGHT) else None


@cache.cached
def limb_of(armature: Object, bone: str, hinge: str | None, ball: str | None, tip: bool) -> Limb:
    picked = end = real_bone(armature, bone)
    middle, top = (real_bone(armature, name) if name else None for name in (hinge, ball))
    carrier = carrier_of(armature, picked if middle or top else deformer_at(armature, picked))
    if carrier != picked and (
        not tip or (carrier.tail_local - picked.tail_local).length < 1e-3 * picked.length
    ):
        end, middle, top = carrier, middle and carrier_of(armature, middle), top and carrier_of(armature, top)

    first, point = (end, end.tail_local) if tip else (end.parent, end.head_local)
    if middle:
        found = [middle, *joints_above(middle.parent, middle.head_local)]
    else:
        facing = facing_of(armature)
        found = hinge_and_ball(first, point, facing.up if facing else None)
    if top and top in found[:1]:  # What looked like a wrist is the hinge of the limb that the user means.
        found = list(joints_above(first, point))
    if len(found) < (1 if top else 2):
        raise SplineToolsError(
            f'"{bone}" has no {"parent" if tip else "grandparent"}, so it cannot end a two-bone limb. '
            "Choose the hand or the foot; if there is none, choose the lower bone and turn on tip."
        )
    middle, top = found[0], top or found[1]
    lower = [end] if tip and middle == end else line_between(middle, end)
    limb = Limb(armature, line_between(top, middle), lower, tip)
    links = norm(np.array(limb.links()))
    if links.min() <= 1e-5 * links.max():
        raise SplineToolsError(
            f'The link from "{(top, middle)[links.argmin()].name}" to the next joint has no length. '
            "Move the joints apart, or choose other bones as the hinge and the ball."
        )
    return limb
