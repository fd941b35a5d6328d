"""Gaze: a bone turns, on top of its pose, until its line of sight passes through a target."""

import math
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np
from bpy.types import Bone, Object
from mathutils import Vector

from ...blender import context
from ...blender.axes import facing_in
from ...blender.sampling import current_matrices
from ...blender.skeleton import data_of, facing_of
from ...core import arrays
from ...core.errors import SplineToolsError, warn
from ...core.expr import Vec, length, maximum
from ...core.rig.limb import TINY
from ...core.rig.skeleton import Facing
from ...core.rig.turns import AxisAngle, keep_vec, limited, stand_upright, turn_onto
from ...engine import settings as declare
from ...engine.commands import command
from ...engine.memory import Memory
from ...engine.recipe import Recipe
from ...engine.settings import REQUIRED, Unit
from ..subjects.switches import Switching
from . import empties
from .bones import are_being_renamed, line_between, real_bone
from .controls import carrier_of
from .dependence import Place
from .helper import AIM, PIVOT, SWIVEL
from .plan import IN_POSE, LOCALLY, Plan, tidied
from .switching import Sight, Targets
from .tool import AXES, RigSettings, RigTool, axis_vector


class _Gaze(RigSettings):
    armature: Object = declare.owner("The character's armature", types=("ARMATURE",))
    bone: str = declare.bone(REQUIRED, "The bone that turns, such as the head", shown=False)
    target: Object | None = declare.reference(
        None, "What to look at; if not given, an empty is made where the pose does not change"
    )
    look: str | None = declare.bone(
        None,
        "A bone under the one that turns, such as the nose, whose head shows the line of sight",
        label="Look Bone",
        group="Line of Sight",
    )
    axis: str = declare.choice(
        "AUTO",
        "The bone's own axis that looks, if there is no look bone",
        {"AUTO": "Front: The direction that faces the character's front at rest", **AXES},
        group="Line of Sight",
    )
    limit: float = declare.number(
        math.pi,
        "Furthest turn from the pose. The gaze is exact up to 80% of it; 180 degrees is no limit",
        unit=Unit.ANGLE,
        min=0,
        max=math.pi,
    )
    influence: float = declare.number(
        1.0, "How much of the turn is made; it can be keyed", unit=Unit.FACTOR, min=0, max=1, stored=False
    )
    target_bone: str | None = declare.bone(
        None, "The bone to look at, if the target is an armature", of="target", label="Bone"
    )
    upright: bool = declare.flag(False, "Keep the head from tilting sideways against the world's up")
    chain: int = declare.whole(
        1,
        "How many bones share the turn: this one, and then its parents",
        min=1,
        max=16,
        group="Spine and Eyes",
    )
    left_eye: str | None = declare.bone(None, "An eye bone that finishes the turn", group="Spine and Eyes")
    right_eye: str | None = declare.bone(None, "The other eye bone", group="Spine and Eyes")
    eye_share: float = declare.number(
        0.3,
        "The part of the turn that is left to the eyes, if there are any",
        unit=Unit.FACTOR,
        min=0,
        max=1,
        group="Spine and Eyes",
    )
    name: str | None = declare.object_name("empty that is made as the target")


class Gaze(Switching, _Gaze):
    pass


class Stood(Memory):
    facing: Sequence[Sequence[float]] = ((0, -1, 0), (0, 0, 1))
    """The armature's front and up when the gaze was added, for a skeleton that shows neither."""
    was_shown: bool = False
    """Whether the skeleton showed them then. If not, they are as the armature stood."""
    rests: Sequence[Sequence[Sequence[float]]] = ()
    """`_rests_of` the head, for that facing. None are known while the bones are being edited."""

    def facing_now(self, head: Bone) -> Facing:
        """Apply Rotation turns all the bones alike, and their front with them."""
        facing = np.array(self.facing, float)
        if self.rests:
            first, last = _rests_of(head) @ np.array(self.rests).swapaxes(1, 2)
            if np.allclose(first, last, atol=2e-3) and not np.allclose(first, np.eye(3), atol=2e-3):
                facing = facing @ first.T
        return Facing(*facing)


def _rests_of(head: Bone) -> arrays.Floats:
    """The axes of the head and of its root, at rest."""
    return np.array([bone.matrix_local.to_3x3() for bone in (head, [head, *head.parent_recursive][-1])])


class _Head(NamedTuple):
    spine: list[Bone]  # The bones that share the turn, the head last.
    nose: list[Bone]  # From the head down to the look bone; empty without one.
    eyes: list[Bone]

    @staticmethod
    def of(settings: Gaze) -> "_Head":
        head = real_bone(settings.armature, settings.bone)
        # Bones that the user names with the head must hang from it.
        if not (settings.look or settings.left_eye or settings.right_eye):
            head = carrier_of(settings.armature, head)
        spine = [head, *head.parent_recursive][: settings.chain][::-1]
        if len(spine) < settings.chain:
            raise SplineToolsError(f'"{head.name}" has too few parents. Set chain to {len(spine)} or less.')
        nose = line_between(head, real_bone(settings.armature, settings.look)) if settings.look else []
        if nose and (nose[-1].head_local - head.head_local).length < 1e-5 * head.length:
            raise SplineToolsError(
                f'"{settings.look}" starts at the joint of "{head.name}", so it shows no line of sight. '
                "Choose another look bone, or an axis."
            )
        names = dict.fromkeys(name for name in (settings.left_eye, settings.right_eye) if name)
        return _Head(
            spine, nose, [line_between(head, real_bone(settings.armature, name))[-1] for name in names]
        )

    def eye_level(self, ahead: Vec) -> Vec:
        """From the head's line of sight to the one between its eyes, in the head's frame."""
        into_head = self.spine[-1].matrix_local.inverted()
        middle = np.array([into_head @ eye.head_local for eye in self.eyes]).mean(axis=0)
        return tidied(arrays.across(middle, np.array(tuple(ahead))))


class _Sight(NamedTuple):
    """The line of sight at rest, and a direction that is level across it, in the armature's space."""

    ahead: arrays.Floats
    side: arrays.Floats

    @staticmethod
    def of(recipe: Recipe[Gaze], head: _Head) -> "_Sight":
        settings = recipe.settings
        bone, facing = head.spine[-1], facing_of(settings.armature)
        front, up = facing or Stood.of(recipe).facing_now(bone)
        ahead = front
        if head.nose:
            ahead = arrays.unit(np.array(head.nose[-1].head_local - bone.head_local))
        elif settings.axis != "AUTO":
            ahead = np.array(bone.matrix_local.to_3x3()) @ axis_vector(settings.axis)
        elif facing is None and not Stood.of(recipe).was_shown:
            warn(
                f'"{settings.armature.name}" has no pair of legs with feet to show its front, so it is taken '
                "to face -Y as it stands. If that is wrong, choose an axis or a look bone."
            )
        side = arrays.cross(up, ahead)
        if arrays.norm(side) < 1e-3:
            side = arrays.cross(np.roll(up, 1), ahead) + arrays.cross(-front, ahead)
        return _Sight(ahead, arrays.unit(side))

    def within(self, bone: Bone) -> tuple[Vec, Vec]:
        rest = np.array(bone.matrix_local.to_3x3())
        return tidied(self.ahead @ rest), tidied(self.side @ rest)


class GazeTool(RigTool[Gaze]):
    name = "add_gaze"
    label = "Gaze"
    settings = Gaze

    def sync(self, recipe: Recipe[Gaze]) -> None:
        """Bones that are rolled in Edit Mode look like those of an applied rotation, but keep their front."""
        super().sync(recipe)
        stood, is_edited = Stood.of(recipe), data_of(recipe.owner).is_editmode
        if is_edited == bool(stood.rests) and not are_being_renamed(recipe.owner):
            with suppress(SplineToolsError):
                head = _Head.of(recipe.settings).spine[-1]
                rests = [] if is_edited else _rests_of(head).tolist()
                stood.update(facing=np.array(stood.facing_now(head)).tolist(), rests=rests)

    def read_bones(self, settings: Gaze) -> list[Bone]:
        head = _Head.of(settings)
        return head.spine + head.nose[1:] + head.eyes

    def turned_bones(self, settings: Gaze) -> list[str]:
        head = _Head.of(settings)
        return [bone.name for bone in head.spine + head.eyes]

    def leader(self, settings: Gaze) -> str:
        return _Head.of(settings).spine[-1].name

    def track_axis(self, recipe: Recipe[Gaze]) -> str | None:
        settings = recipe.settings
        head = _Head.of(settings)
        bone = head.spine[-1]
        is_plain = head == _Head([bone], [], []) and not (
            settings.upright or settings.switches or _is_limit(settings.limit)
        )
        # Blender disables a bone's constraint that aims at the origin of its own armature.
        is_own_origin = settings.target == settings.armature and not settings.target_bone
        if not is_plain or is_own_origin or bone.inherit_scale != "FULL" or not bone.use_inherit_rotation:
            return None
        ahead, side = (np.array(tuple(each)) for each in _Sight.of(recipe, head).within(bone))
        axis = int(np.abs(ahead).argmax())
        # To look straight behind, Damped Track goes by way of the next axis. That must be round, not over.
        if np.count_nonzero(ahead) > 1 or abs(side[(axis + 1) % 3]) < 0.7:
            return None
        return "-" * bool(ahead[axis] < 0) + "XYZ"[axis]

    def describe(self, recipe: Recipe[Gaze], plan: Plan, targets: Targets, pole: Place | None) -> None:
        settings = recipe.settings
        head = _Head.of(settings)
        *spine, bone = head.spine
        sight = _Sight.of(recipe, head)
        ahead, side = sight.within(bone)
        nudge = _nudge(side, bone)

        posed = twin = plan.twins(head.spine + head.nose[1:], last_is_a_point=bool(head.nose))[len(spine)]
        pivot = plan.pivot(PIVOT, twin)
        frame = pivot.name
        r = _direction(plan, frame, plan.joint("nose", head.nose, pivot) if head.nose else pivot.of(ahead))
        level = pivot.of(head.eye_level(ahead)) if head.eyes and settings.eye_share else None
        turn, distance = targets.sight(
            frame, partial(_towards, plan, frame, "target", r, nudge, settings.limit, level)
        )
        turn = turn.times(1 - settings.eye_share if head.eyes else 1)

        if spine:
            # The parents take their parts of the turn. That moves the head, which then aims afresh.
            part, whole = plan.helper("part", frame), plan.helper("whole", frame)
            plan.turn(part, turn.times(plan.influence(bone) / len(head.spine)))
            plan.turn(whole, turn)
            goal = plan.helper("goal", whole)
            plan.drive(goal, "location", *(r * distance))
            posed = carried = plan.stand_in("carried", bone)
            plan.constrain(carried, "COPY_TRANSFORMS", plan.place(twin), **LOCALLY)
            pivot = plan.pivot(f"carried {PIVOT}", carried)
            frame = pivot.name
            turn = turn_onto(r, plan.probe("carried goal", frame, plan.place(goal)), nudge)

        aim = plan.helper(AIM, frame)
        plan.turn(aim, turn)
        if settings.upright:
            swivel, above = plan.helper(SWIVEL, aim), plan.helper("above", aim)
            # A Transformation constraint with no range adds a constant: here, a step up in the world.
            step = 100 * bone.length * context.evaluated(settings.armature).matrix_world.median_scale
            plan.constrain(above, "TRANSFORM", plan.place(aim), to_min_z=step, to_max_z=step)
            if pivot.stretch:  # Divided, so that it stays across the line of sight.
                across = Vec.of(each / scale for each, scale in zip(side, pivot.stretch, strict=True))
                side = keep_vec(plan.keeper(frame), "side", across)
            plan.turn(swivel, stand_upright(r, side, plan.location(above), plan.keeper(swivel)))
            aim = swivel
        plan.lead(bone, posed, plan.stretched(aim, pivot))

        for each in spine:
            spaces = {"owner_space": "LOCAL", "target_space": "LOCAL_OWNER_ORIENT"}
            plan.copy(each, part, mix_mode="AFTER", **spaces)
        for number, eye in enumerate(head.eyes):
            ahead, side = sight.within(eye)
            pivot = plan.pivot(f"eye {number} {PIVOT}", *plan.twins([eye]))
            frame = pivot.name
            r = _direction(plan, frame, pivot.of(ahead))
            towards = partial(
                _towards, plan, frame, f"eye {number} target", r, _nudge(side, eye), settings.limit, None
            )
            turn = targets.sight(frame, towards).turn
            aim = plan.stretched(plan.helper(f"eye {number} aim", frame), pivot)
            plan.turn(aim, turn.times(plan.influence(bone)))
            plan.copy(eye, aim, **IN_POSE)


def _is_limit(angle: float) -> bool:
    return angle <= math.pi - 1e-6


def _direction(plan: Plan, frame: str, vector: Vec) -> Vec:
    return keep_vec(plan.keeper(frame), "sight", vector / maximum(length(vector), TINY))


def _nudge(side: Vec, bone: Bone) -> Vec:
    """To the side, so that a head turns round to look straight behind it, and not over."""
    return Vec.of(float(f"{value:.0e}") for value in side * (1e-9 * bone.length))


def _towards(
    plan: Plan,
    frame: str,
    role: str,
    r: Vec,
    nudge: Vec,
    limit: float,
    level: Vec | None,
    end: str,
    target: Place | None,
) -> Sight:
    """`level` is the way from the joint to the line of sight, if that does not pass through it."""
    keep, t = plan.keeper(frame), plan.probe(role + end, frame, target)
    if level is not None:
        t = keep_vec(keep, f"seen{end}", t - level)
    turn = turn_onto(r, t, nudge)
    if _is_limit(limit):
        turn = AxisAngle(limited(keep(f"angle{end}", turn.angle), limit), turn.axis)
    return Sight(turn, length(t))


GAZE = GazeTool()


@command(Gaze)
def add_gaze(settings: Gaze) -> Object:
    """Turn a bone, such as the head, to look at a target.

    Returns the target.
    """
    recipe = GAZE.start(settings)
    shown = facing_of(settings.armature)
    Stood.of(recipe).update(
        facing=np.array(shown or facing_in(current_matrices([settings.armature])[0, :3, :3])).tolist(),
        was_shown=bool(shown),
        rests=_rests_of(_Head.of(settings).spine[-1]).tolist(),
    )
    target = settings.target or empties.make(recipe, "target", settings.name, *_looked_at(recipe))
    recipe.build()
    empties.delete_unused(recipe, keeping=[target])
    return target


def _looked_at(recipe: Recipe[Gaze]) -> tuple[Vector, float]:
    """A point on the present line of sight, a little way off, and a size for an empty there."""
    settings = recipe.settings
    head, posed = _Head.of(settings), empties.current_pose(settings.armature)
    bone = head.spine[-1]
    frame, sight = posed[bone.name], _Sight.of(recipe, head).within(bone)[0]
    level = head.eye_level(sight) if head.eyes and settings.eye_share else (0, 0, 0)
    start = frame @ Vector(np.array(tuple(level)).tolist())
    if head.nose:
        ahead = posed[head.nose[-1].name].translation - frame.translation
    else:
        ahead = frame.to_3x3() @ Vector(np.array(tuple(sight)).tolist())
    size = np.ptp([matrix.translation[:] for matrix in posed.values()], axis=0).max()
    distance = max(0.6 * float(size), 3 * bone.length * frame.median_scale)
    return start + ahead.normalized() * distance, distance / 15
