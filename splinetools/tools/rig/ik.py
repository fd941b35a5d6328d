"""Two-bone IK: the hinge bends until the limb spans the distance to a target, and the ball aims it there."""

import math
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from bpy.types import Bone, Object
from mathutils import Matrix, Vector

from ...blender import context
from ...blender.skeleton import data_of, pose_bones
from ...core import arrays
from ...core.errors import SplineToolsError, warn
from ...core.expr import Vec, length
from ...core.rig.limb import Hinge, Link, bend_limb, unsoftened
from ...core.rig.turns import keep_vec, swivel_across, turn_onto
from ...engine import settings as declare
from ...engine.commands import command
from ...engine.memory import Memory
from ...engine.recipe import Recipe
from ...engine.settings import REQUIRED, Unit, Values
from ..subjects.switches import Switching
from . import empties, reach
from .bones import line_between
from .dependence import Place
from .helper import AIM, BENT, PIVOT, SWIVEL, helpers_of
from .limb import Limb, limb_of
from .plan import IN_POSE, LOCALLY, Pivot, Plan, tidied
from .switching import Targets
from .tool import AXES, RigSettings, RigTool, axis_vector
from .wiring import is_ours


class _IK(RigSettings):
    armature: Object = declare.owner("The character's armature", types=("ARMATURE",))
    bone: str = declare.bone(REQUIRED, "The hand or foot, or its control", shown=False)
    target: Object | None = declare.reference(
        None, "What to reach for; if not given, an empty is made where the pose does not change"
    )
    pole: Object | None = declare.reference(None, "What the elbow or knee points at")
    bend_axis: str = declare.choice(
        "AUTO",
        "The hinge's own axis about which it bends, anticlockwise",
        {"AUTO": "Automatic: The way that the limb is bent at rest", **AXES},
        group="Joints",
    )
    influence: float = declare.number(
        1.0, "How much of the reach is made; it can be keyed", unit=Unit.FACTOR, min=0, max=1, stored=False
    )
    soft: float = declare.number(
        0.0,
        "The part of the limb's length over which it straightens gently instead of snapping",
        unit=Unit.FACTOR,
        min=0,
        max=1,
        soft_max=0.25,
    )
    target_bone: str | None = declare.bone(
        None, "The bone to reach for, if the target is an armature", of="target"
    )
    pole_bone: str | None = declare.bone(None, "The bone to point at, if the pole is an armature", of="pole")
    match_rotation: bool = declare.flag(False, "Give the hand the target's rotation", when={"tip": (False,)})
    tip: bool = declare.flag(
        False, "Reach with the bone's tail, for a limb without a hand bone", label="Use Tip", group="Joints"
    )
    hinge: str | None = declare.bone(
        None, "The bone that starts at the elbow or knee; found if not given", group="Joints"
    )
    ball: str | None = declare.bone(
        None, "The bone that starts at the shoulder or hip; found if not given", group="Joints"
    )
    name: str | None = declare.object_name("empty that is made as the target")

    @property
    def limb(self) -> Limb:
        return limb_of(self.armature, self.bone, self.hinge, self.ball, self.tip)


class IK(Switching, _IK):
    pass


class Bent(Memory):
    """What the pose or the pole showed, so that a rebuild on another frame changes nothing."""

    bend: tuple[Sequence[Sequence[float]], Sequence[float]] | None = None
    """The links of the limb at rest, and the bend axis that was found for them."""
    overstretches: bool = False


class Found(Memory):
    joints: Sequence[str] = ()
    """The hinge and the ball at the last build."""
    joints_for: str = ""
    """The digest of the settings then."""


class IKTool(RigTool[IK]):
    name = "add_ik"
    label = "IK"
    settings = IK
    goals = ("target", "pole")

    def read_bones(self, settings: IK) -> list[Bone]:
        limb = settings.limb
        if limb.control:
            return [limb.control]
        lines = (line_between(limb.ball, each) for each in limb.pinned)
        return list(dict.fromkeys([*limb.bones, *(bone for line in lines for bone in line)]))

    def turned_bones(self, settings: IK) -> list[str]:
        limb = settings.limb
        if limb.control:
            return [limb.control.name]
        bones = limb.bones if settings.match_rotation or limb.tip else limb.bones[:-1]
        return list(dict.fromkeys(bone.name for bone in bones + limb.pinned))

    def leader(self, settings: IK) -> str:
        limb = settings.limb
        return (limb.control or limb.ball).name

    def build(self, recipe: Recipe[IK]) -> None:
        super().build(recipe)
        limb = recipe.settings.limb
        Found.of(recipe).update(joints=[limb.hinge.name, limb.ball.name], joints_for=recipe.settings_digest())

    def sync(self, recipe: Recipe[IK]) -> None:
        """Names the joints that it has, once an edit such as Subdivide would have others found."""
        super().sync(recipe)
        found = Found.of(recipe)
        if found.joints_for != recipe.settings_digest() or data_of(recipe.owner).is_editmode:
            return
        with suppress(SplineToolsError):  # They are gone, or no longer make a limb.
            settings, (hinge, ball) = recipe.settings, found.joints
            limb = settings.limb
            is_other = (limb.hinge.name, limb.ball.name) != (hinge, ball)
            if is_other and limb_of(recipe.owner, settings.bone, hinge, ball, settings.tip).end == limb.end:
                recipe.amend(hinge=hinge, ball=ball)

    def describe(self, recipe: Recipe[IK], plan: Plan, targets: Targets, pole: Place | None) -> None:
        settings = recipe.settings
        if control := settings.limb.control:
            _steer(settings, plan, control, targets)
            return
        limb, pinned = settings.limb, settings.limb.pinned
        matches = settings.match_rotation and not limb.tip
        moves_hand = bool(matches or pinned)
        is_direct = _is_simple_hinge(plan, limb) and not (moves_hand or plan.may_be_mutual)
        if is_direct:
            twins = plan.twins([limb.ball])
        else:
            twins = plan.twins(limb.bones, last_is_a_point=not (limb.tip or moves_hand))
        target, influence = targets.place(), plan.influence(limb.ball)
        pivot = plan.pivot(PIVOT, twins[0])
        frame = pivot.name
        a = plan.joint("elbow", limb.upper, pivot)
        b = _turned_link(plan, limb) if is_direct else _probed_link(plan, limb, pivot, a)
        t = plan.probe("target", frame, target)

        bent, aim = plan.helper(BENT, frame), plan.helper(AIM, frame)
        keep = plan.keeper(bent)
        bend = bend_limb(a, b, _found_hinge(recipe), length(t), settings.soft, keep)
        plan.turn(bent, bend.turn.times(influence))
        if not is_direct:
            _add_pose(plan, bent, plan.twin_of(limb.hinge), pivot)
        nudge = Vec(1.0, 2.0, 5.0) * 10.0 ** round(math.log10(limb.ball.length) - 10)
        turn = turn_onto(bend.reach, t, nudge)._replace(angle=bend.angle_to(t))
        if pole:
            plan.turn(aim, turn)
            p, swivel = plan.probe("pole", aim, pole), plan.helper(SWIVEL, aim)
            plan.turn(swivel, swivel_across(bend.reach, keep_vec(keep, "normal", bend.normal), p))
            plan.lead(limb.ball, twins[0], plan.stretched(swivel, pivot))
        else:  # One turn can be weakened by its angle, which spares a helper.
            plan.turn(aim, turn.times(plan.strength))
            plan.copy(limb.ball, plan.stretched(aim, pivot), **IN_POSE)
        in_ball = {"owner_space": "CUSTOM", "space_object": plan.armature, "space_subtarget": limb.ball.name}
        mix = "BEFORE_SPLIT" if is_direct else "REPLACE"
        plan.copy(limb.hinge, bent, target_space="LOCAL", mix_mode=mix, **in_ball)

        for bone in pinned:
            if not (matches and bone == limb.end):
                plan.copy(bone, plan.twin_of(bone), **LOCALLY)
        if matches:
            matched = plan.stand_in("matched", limb.end)
            plan.constrain(matched, "COPY_TRANSFORMS", plan.place(twins[-1]), **LOCALLY)
            if target:
                plan.constrain(matched, "COPY_ROTATION", target)
                plan.drive_influence(influence)
            plan.copy(limb.end, matched, **IN_POSE)

    def figures(self, recipe: Recipe[IK]) -> Values:
        if recipe.problem or recipe.stored.target is None or recipe.settings.limb.control:
            return {}
        scene = context.scene()
        reaches = gauge_of(recipe).over(range(scene.frame_start, scene.frame_end + 1))
        return {
            "frames_out_of_reach": sum(each.shortfall != 0 for each in reaches),
            "largest_miss": max((each.target - each.effector).length for each in reaches),
        }


INVERSE_KINEMATICS = IKTool()


def _has_fixed_forearm(plan: Plan, limb: Limb) -> bool:
    """Whether no pose changes the length from the hinge to the effector."""
    is_one_bone = len(limb.lower) == 2 - limb.tip
    return is_one_bone and plan.keeps_sizes(limb.upper) and (limb.tip or plan.stays(limb.end))


def _is_simple_hinge(plan: Plan, limb: Limb) -> bool:
    """Whether the hinge's quaternion alone says where the effector is. No twin need repeat it then."""
    posed = pose_bones(plan.armature)[limb.hinge.name]
    is_quaternion = posed.rotation_mode == "QUATERNION" and all(map(is_ours, posed.constraints))
    return (
        is_quaternion and len(limb.upper) == 2 and plan.stays(limb.hinge) and _has_fixed_forearm(plan, limb)
    )


def _turned_link(plan: Plan, limb: Limb) -> Link:
    turn = np.array((limb.hinge.matrix_local.inverted() @ limb.ball.matrix_local).to_3x3())
    w, *v = plan.channel(limb.hinge, "rotation_quaternion", "wxyz")
    past_tail = Vector() if limb.tip else limb.end.head
    b = tidied((past_tail + Vector((0, limb.hinge.length, 0)))[:])
    return Link.turned(b, w, Vec.of(v), lambda vector: tidied(turn @ np.array(tuple(vector))))


def _probed_link(plan: Plan, limb: Limb, pivot: Pivot, a: Vec) -> Link:
    fixed = float(arrays.norm(limb.links()[1])) if _has_fixed_forearm(plan, limb) else None
    return Link.of(plan.joint("effector", limb.bones, pivot, limb.tip) - a, fixed)


def _add_pose(plan: Plan, bent: str, hinge: str, pivot: Pivot) -> None:
    """On top of its turn comes the hinge's pose, so `bent` ends up as the hinge in the ball's frame."""
    spaces = {"owner_space": "LOCAL", "target_space": "CUSTOM"}
    custom = {"space_object": plan.holder, "space_subtarget": pivot.name}
    plan.constrain(
        bent, "COPY_TRANSFORMS", plan.place(hinge), "pose", mix_mode="AFTER_SPLIT", **spaces, **custom
    )
    if pivot.stretch:  # The real ball, in whose frame the real hinge copies this, is stretched.
        plan.constrain(
            bent, "COPY_TRANSFORMS", plan.place(pivot.name), "unstretch", mix_mode="BEFORE_FULL", **LOCALLY
        )


def _steer(settings: IK, plan: Plan, control: Bone, targets: Targets) -> None:
    """Blender's own IK cannot be overruled, so its control goes to the target, and it does the bending."""
    if settings.pole or settings.soft or settings.bend_axis != "AUTO":
        raise SplineToolsError(
            f'Blender\'s own IK bends this limb towards "{control.name}", so it takes no pole, soft or '
            "bend_axis. Set those on that constraint, or disable it."
        )
    (twin,) = plan.twins([control])
    aim = plan.helper(AIM, twin)
    if target := targets.place():
        plan.constrain(aim, "COPY_LOCATION", target)
        if settings.match_rotation:
            plan.constrain(aim, "COPY_ROTATION", target)
    plan.lead(control, twin, aim)


def gauge_of(recipe: Recipe[IK]) -> reach.Gauge:
    settings = recipe.settings
    if control := settings.limb.control:
        raise SplineToolsError(
            f'Blender\'s own IK bends this limb towards "{control.name}". Give that constraint the pole.'
        )
    return reach.Gauge(settings.limb, _hinge(recipe), settings.soft, bool(settings.pole), helpers_of(recipe))


def _found_hinge(recipe: Recipe[IK]) -> Hinge:
    """Looks for the bend axis, unless it is known for a limb of this shape."""
    settings, bent = recipe.settings, Bent.of(recipe)
    limb, links = settings.limb, np.array(settings.limb.links())
    is_known = bent.bend and np.allclose(bent.bend[0], links, 0, 1e-4 * np.abs(links).max())
    if settings.bend_axis == "AUTO" and not is_known:
        posed = empties.current_pose(settings.armature)
        h = limb.likely_axis(
            posed, _world_place(settings.pole, settings.pole_bone) if settings.pole else None
        )
        bent.bend, bent.overstretches = (links.tolist(), h.tolist()), _is_backwards(*limb.links(posed), h)
    return _hinge(recipe)


def _hinge(recipe: Recipe[IK]) -> Hinge:
    settings, bent = recipe.settings, Bent.of(recipe)
    if settings.bend_axis != "AUTO":
        return Hinge(tidied(settings.limb.hinge_axis(axis_vector(settings.bend_axis))), is_strict=True)
    if bent.bend is None:
        raise SplineToolsError(f'The IK of "{settings.bone}" is not built yet. Rebuild it.')
    a, b = map(arrays.unit, settings.limb.links())
    h = arrays.unit(arrays.across(np.array(bent.bend[1]), a))
    sideways = float(b @ h)
    kink = (1.05 * math.acos(min(float(a @ b), 1)), sideways) if abs(sideways) > 0.01 else (0.0, 0.0)
    return Hinge(tidied(h), overstretches=bent.overstretches, kink=kink)


def _is_backwards(a: arrays.Floats, b: arrays.Floats, h: arrays.Floats) -> bool:
    return bool(arrays.cross(arrays.unit(a), arrays.unit(b)) @ h < -1e-4)


def _world_place(target: Object, bone: str | None) -> Vector:
    if bone and target.type == "ARMATURE":
        return empties.current_pose(target)[bone].translation
    return Vector(context.evaluated(target).matrix_world.translation)


@command(IK)
def add_ik(settings: IK) -> Object:
    """Bend an arm or a leg so that its hand or foot lands on a target.

    Returns the target.
    """
    recipe = INVERSE_KINEMATICS.start(settings)
    Bent.of(recipe).bend, Found.of(recipe).joints_for = None, ""
    target = settings.target or _make_target(recipe, settings)
    recipe.build()
    empties.delete_unused(recipe, keeping=[target, settings.pole])
    return target


def _make_target(recipe: Recipe[IK], settings: IK) -> Object:
    limb, posed = settings.limb, empties.current_pose(settings.armature)
    posed[limb.ball.name] = ball = _unstretched(settings.armature, limb.ball.name, posed[limb.ball.name])
    a, b = limb.links(posed)
    span, longest = float(arrays.norm(a + b)), float(arrays.norm(a) + arrays.norm(b))
    if settings.bend_axis != "AUTO" and _is_backwards(a, b, limb.hinge_axis(axis_vector(settings.bend_axis))):
        warn(
            f'"{limb.hinge.name}" was bent backwards, and now bends the other way. '
            "Choose another bend_axis to change that."
        )
    # A straight limb would bend visibly for a target that rounding had put a hair too close.
    distance = unsoftened(span, longest, settings.soft) + (
        3e-6 * longest if span > (1 - 1e-6) * longest else 0
    )
    end = posed[(limb.control or limb.end).name]
    place = end.translation if limb.control else ball @ Vector((arrays.unit(a + b) * distance).tolist())
    size = 0.1 * longest * ball.median_scale
    return empties.make(recipe, "target", settings.name, place, size, end.decompose()[1])


def _unstretched(armature: Object, bone: str, in_world: Matrix) -> Matrix:
    """A bone's matrix, without the bone's own scale."""
    local = armature.convert_space(
        pose_bone=pose_bones(armature)[bone], matrix=in_world, from_space="WORLD", to_space="LOCAL"
    )
    return in_world @ Matrix.Diagonal((*(1 / max(abs(each), 1e-6) for each in local.to_scale()[:]), 1))
