"""Two-bone IK: the hinge bends until the limb spans the distance to a target, and the ball aims it there."""

import math
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Object
from mathutils import Matrix, Vector

from ...blender import context
from ...blender.sampling import evaluated_frames
from ...core import arrays
from ...core.errors import warn
from ...core.expr import Vec, cross, length
from ...core.rig.limb import Bend, bend_and_straighten, bend_strictly, unsoftened
from ...core.rig.turns import keep_vec, swivel, turn_onto
from ...engine import settings as declare
from ...engine.commands import command
from ...engine.recipe import Recipe
from ...engine.settings import REQUIRED, Unit
from . import empties
from .bones import pose_bones
from .dependence import TWIN, Place
from .limb import Limb
from .plan import Plan, tidied
from .tool import AIM, AXES, PIVOT, SWIVEL, RigSettings, RigTool, axis_vector, helpers


class IK(RigSettings):
    armature: Object = declare.owner("The character's armature", types=("ARMATURE",))
    bone: str = declare.bone(
        REQUIRED, "The hand or foot; its parent is the hinge, and its grandparent the ball", shown=False
    )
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
        None, "The bone that starts at the elbow or knee, if twist bones come after it", group="Joints"
    )
    ball: str | None = declare.bone(
        None, "The bone that starts at the shoulder or hip, if twist bones come after it", group="Joints"
    )
    name: str | None = declare.object_name("empty that is made as the target")

    @property
    def limb(self) -> Limb:
        return Limb.of(self.armature, self.bone, self.hinge, self.ball, self.tip)


class Reach(NamedTuple):
    """How a limb stands on one frame, in the world."""

    ball: Any
    hinge: Any
    effector: Any
    target: Any
    axis: Any  # About which the hinge bends.
    outwards: Any  # The way that the elbow points at full influence.
    shortfall: float  # The part of the way to the target that the limb cannot span; negative if too close.


class IKTool(RigTool[IK]):
    name = "add_ik"
    label = "IK"
    settings = IK
    goals = ("target", "pole")

    def read_bones(self, settings: IK) -> list[Any]:
        return settings.limb.bones

    def turned_bones(self, settings: IK) -> list[str]:
        limb = settings.limb
        return [
            bone.name for bone in (limb.bones if settings.match_rotation or limb.tip else limb.bones[:-1])
        ]

    def describe(self, recipe: Recipe[IK], plan: Plan, goals: dict[str, Place | None]) -> None:
        settings, target, pole = recipe.settings, goals["target"], goals["pole"]
        limb = settings.limb
        twins = plan.twins(limb.bones, last_is_a_point=not limb.tip)
        pivot, hinge = plan.pivot(PIVOT, twins[0]), twins[len(limb.upper) - 1]
        frame = pivot.name
        a, effector = (
            plan.joint("elbow", limb.upper, pivot),
            plan.joint("effector", limb.bones, pivot, limb.tip),
        )
        t = plan.probe("target", frame, target)

        bent, aim = plan.helper("bent", frame), plan.helper(AIM, frame)
        keep = plan.keeper(bent)
        bend = _solver(settings)(a, effector, _bend_axis(recipe), length(t), settings.soft, keep)
        plan.drive(bent, "rotation_quaternion", *bend.turn)
        # On top of that turn comes the hinge's pose, so `bent` ends up as the hinge in the ball's frame.
        posed: dict[str, Any] = {
            "target_space": "CUSTOM",
            "space_object": plan.armature,
            "space_subtarget": frame,
        }
        plan.constrain(
            bent, "COPY_TRANSFORMS", plan.place(hinge), owner_space="LOCAL", mix_mode="AFTER_SPLIT", **posed
        )
        if pivot.stretch:  # The real ball, in whose frame the real hinge copies this, is stretched.
            local = {"owner_space": "LOCAL", "target_space": "LOCAL", "mix_mode": "BEFORE_FULL"}
            plan.constrain(bent, "COPY_TRANSFORMS", plan.place(frame), "unstretch", **local)
        nudge = Vec(1.0, 2.0, 5.0) * 10.0 ** round(math.log10(limb.ball.length) - 10)
        plan.turn(aim, turn_onto(bend.reach, t, nudge))

        swivelled, p = plan.helper(SWIVEL, aim), plan.probe("pole", aim, pole)
        if pole:
            plan.turn(swivelled, swivel(bend.reach, keep_vec(keep, "normal", bend.normal), p))
        leader = plan.lead(
            limb.ball.name, plan.stretched(swivelled if pole else aim, pivot), settings.influence
        )
        in_ball = {"owner_space": "CUSTOM", "space_object": plan.armature, "space_subtarget": limb.ball.name}
        plan.follow(
            leader, limb.hinge.name, "COPY_TRANSFORMS", plan.place(bent), target_space="LOCAL", **in_ball
        )
        if target and settings.match_rotation and not limb.tip:
            plan.follow(leader, settings.bone, "COPY_ROTATION", target)

    def figures(self, recipe: Recipe[IK]) -> dict[str, Any]:
        scene = context.scene()
        frames = range(scene.frame_start, scene.frame_end + 1)
        if recipe.problem or recipe.stored.target is None:
            return {}
        with closing(evaluated_frames([recipe.owner], frames)) as depsgraphs:
            reaches = [reach_of(recipe, recipe.owner.evaluated_get(each)) for each in depsgraphs]
        return {
            "frames_out_of_reach": sum(each.shortfall != 0 for each in reaches),
            "largest_miss": max((each.target - each.effector).length for each in reaches),
        }


INVERSE_KINEMATICS = IKTool()


def _solver(settings: IK) -> Any:
    return bend_and_straighten if settings.bend_axis == "AUTO" else bend_strictly


def _bend_axis(recipe: Recipe[IK]) -> Vec:
    """What the pose or the pole showed is remembered, so that a rebuild on another frame changes nothing."""
    settings = recipe.settings
    limb = settings.limb
    if settings.bend_axis != "AUTO":
        return tidied(limb.hinge_axis(axis_vector(settings.bend_axis)))
    links = np.array(limb.links())
    shape, h = recipe.recall("bend") or (np.zeros((2, 3)), None)
    if not np.allclose(shape, links, 0, 1e-4 * np.abs(links).max()):
        pole = settings.pole and _world_place(settings.pole, settings.pole_bone)
        h = limb.likely_axis(settings.armature, empties.posed_matrices(settings.armature), pole)
        recipe.remember(bend=(links.tolist(), h.tolist()))
    return tidied(arrays.unit(arrays.across(np.array(h), arrays.unit(links[0]))))


def _world_place(target: Object, bone: str | None) -> Any:
    if bone and target.type == "ARMATURE":
        return empties.posed_matrices(target)[bone].translation
    return context.evaluated(target).matrix_world.translation


def reach_of(recipe: Recipe[IK], evaluated: Object | None = None) -> Reach:
    """Measured on the armature as it is now, or on an evaluated copy of it."""
    armature = evaluated or recipe.owner
    return reach_in(recipe, {each.name: armature.matrix_world @ each.matrix for each in pose_bones(armature)})


def reach_in(recipe: Recipe[IK], posed: dict[str, Any]) -> Reach:
    """Measured on these matrices of the bones, in the world."""
    settings, names = recipe.settings, helpers(recipe)
    limb = settings.limb
    twins = {bone.name: posed[names[f"{TWIN} {index}"]] for index, bone in enumerate(limb.bones)}
    pivot = posed[names.get(PIVOT, names[f"{TWIN} 0"])]
    unstretch = twins[limb.ball.name].inverted_safe() @ pivot
    a, b = limb.links({**twins, limb.ball.name: pivot})
    target, h = posed[names["target"]].translation, _bend_axis(recipe)
    distance = (pivot.inverted_safe() @ target).length

    def bend(soft: float) -> Bend:
        solved: Bend = _solver(settings)(Vec.of(a), Vec.of(a + b), h, distance, soft, lambda _, value: value)
        return solved

    def in_world(frame: str, direction: Any) -> Any:
        return ((posed[frame] @ unstretch).to_3x3() @ Vector(tuple(direction))).normalized()

    span: Any = length(bend(0.0).reach)
    _, reach, normal = bend(settings.soft)
    return Reach(
        posed[limb.ball.name].translation,
        posed[limb.hinge.name].translation,
        limb.effector(posed),
        target,
        in_world(limb.ball.name, h),
        in_world(names[SWIVEL], cross(reach, normal)),
        (distance - span) / max(distance, span) if abs(distance - span) > 1e-4 * arrays.norm(a) else 0.0,
    )


@command(IK)
def add_ik(settings: IK) -> Object:
    """Bend an arm or a leg so that its hand or foot lands on a target.

    Returns the target.
    """
    recipe = INVERSE_KINEMATICS.start(settings)
    recipe.remember(bend=None)
    target = settings.target or _make_target(recipe, settings)
    recipe.build()
    empties.delete_unused(recipe, keeping=[target, settings.pole])
    return target


def _make_target(recipe: Recipe[IK], settings: IK) -> Object:
    limb, posed = settings.limb, empties.posed_matrices(settings.armature)
    posed[limb.ball.name] = ball = _unstretched(settings.armature, limb.ball.name, posed[limb.ball.name])
    a, b = limb.links(posed)
    span, longest = float(arrays.norm(a + b)), float(arrays.norm(a) + arrays.norm(b))
    if arrays.dot(arrays.cross(a, b), np.array(tuple(_bend_axis(recipe)))) < -1e-3 * longest**2:
        warn(
            f'"{limb.hinge.name}" was bent backwards, and now bends the other way. '
            "Choose a bend_axis to change that."
        )
    # A straight limb would bend visibly for a target that rounding had put a hair too close.
    distance = unsoftened(span, longest, settings.soft) + (
        3e-6 * longest if span > (1 - 1e-6) * longest else 0
    )
    place = ball @ Vector((arrays.unit(a + b) * distance).tolist())
    size = 0.1 * longest * ball.median_scale
    return empties.make(recipe, "target", settings.name, place, size, posed[settings.bone].decompose()[1])


def _unstretched(armature: Object, bone: str, in_world: Any) -> Any:
    """A bone's matrix, without the bone's own scale."""
    local = armature.convert_space(
        pose_bone=pose_bones(armature)[bone], matrix=in_world, from_space="WORLD", to_space="LOCAL"
    )
    return in_world @ Matrix.Diagonal((*(1 / max(abs(each), 1e-6) for each in local.to_scale()[:]), 1))
