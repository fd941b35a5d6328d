"""A rig's description, built up step by step without changing anything.

A bone's driver cannot read where that bone is: it would be reading its own result. So a rig has
*twins*, helpers that repeat the real bones' own pose, and *probes*, children of a twin that sit on
something else and so give its place in the twin's frame. The real bones copy the helpers
that hold the answer. The first twin of a line hangs on an *anchor*, which copies the real parent.

A bone turns before it is scaled. So the turn is worked out in a *pivot*, the twin without its own scale,
and the helper that holds the answer gets that scale back: the stretch turns with the bone.

An override cannot keep drivers of its own. So one real bone's constraint, the *leader*, has the rig's
influence, and the helpers that the other real bones copy hold only that share of their turns. What else
weakens the rig, its `strength`, is in the helper that the leader copies too.
"""

from collections.abc import Iterable
from typing import NamedTuple

from bpy.types import Bone, Object, PoseBone

from ...blender import drivers
from ...blender.data_paths import bone_path
from ...blender.skeleton import pose_bones
from ...core.expr import Expr, Scalar, Vec, maximum, where
from ...core.rig.turns import AxisAngle, Keep, keep_vec
from .channels import disturbed, rotation_channel
from .dependence import Place, moves_with, targets_of
from .formulas import Formulas
from .helper import MIXED, TWIN, HelperBone
from .wiring import DIAL, TRACK, Constraint, Wiring, own_constraints, settings_of

IN_POSE = {"owner_space": "POSE", "target_space": "POSE"}
LOCALLY = {"owner_space": "LOCAL", "target_space": "LOCAL"}
_AT_REST = {
    "location": (0, 0, 0),
    "scale": (1, 1, 1),
    "rotation_euler": (0, 0, 0),
    "rotation_quaternion": (1, 0, 0, 0),
    "rotation_axis_angle": (0, 0, 1, 0),
}


def tidied(values: Iterable[float]) -> Vec:
    """Without rounding noise, so that terms which are zero drop out of the drivers."""
    values = list(values)
    noise = 3e-7 * max(map(abs, values))
    return Vec.of(value if abs(value) > noise else 0.0 for value in values)


class Pivot(NamedTuple):
    name: str
    stretch: Vec | None  # The bone's own scale; None if it never has one.

    def of(self, vector: Vec) -> Vec:
        """A vector of the bone's frame, in the pivot's."""
        return Vec.of(each * scale for each, scale in zip(vector, self.stretch or (1, 1, 1), strict=True))


class Plan:
    def __init__(
        self, armature: Object, holder: Object, label: str, read: list[str], turned: list[str]
    ) -> None:
        """`read` are the real bones whose pose matters, and `label` names our constraints on them."""
        self.armature = armature
        self.holder = holder
        """The helper armature."""
        self.bones: dict[str, HelperBone] = {}
        self.wiring = Wiring()
        self.formulas = Formulas(holder)
        self.on_real_bones: list[Constraint] = []
        self.strength: Scalar = 1.0
        """The share of the rig that its dial and its switches leave."""
        self.may_be_mutual = False
        """Whether it aims at bones. Their rig may then aim back at one of ours, and need its twin."""
        self.label = label
        self._turned = turned
        self._disturbed = disturbed(armature, read)
        self._twins: dict[str, str] = {}

    def helper(self, role: str, parent: str) -> str:
        """One that lies on its parent, and so shares that frame. Returns its name."""
        return self._add_bone(role, HelperBone(self.bones[parent].like, parent))

    def loose(self, role: str) -> str:
        """One with no parent."""
        return self._add_bone(role, HelperBone(next(iter(self.bones.values())).like, ""))

    def _add_bone(self, role: str, bone: HelperBone) -> str:
        self.bones[role], self.wiring.modes[role] = bone, "QUATERNION"
        return role

    def stand_in(self, role: str, bone: Bone, parent: str = "") -> str:
        """A helper that inherits as the bone does, from the bone's own parent unless a helper is given."""
        if bone.parent and not parent:
            parent = self._add_bone(f"anchor of {role}", HelperBone(bone.parent, ""))
            self.constrain(parent, "COPY_TRANSFORMS", Place(self.armature, bone.parent.name), **IN_POSE)
        return self._add_bone(role, HelperBone(bone, parent, inherits_alike=True))

    def twins(self, line: list[Bone], last_is_a_point: bool = False, under: str = "") -> list[str]:
        """Twins for a line of parents and children. Of a point, only the place of its head matters."""
        names: list[str] = []
        for bone in line:
            number = sum(role.startswith(TWIN) for role in self.bones)
            names.append(self.stand_in(f"{TWIN} {number}", bone, names[-1] if names else under))
            self._twins[bone.name] = twin = names[-1]
            posed = pose_bones(self.armature)[bone.name]
            channels = [
                (name, "xyz") for name in ("location", "scale") if (bone.name, name) in self._disturbed
            ]
            if last_is_a_point and bone == line[-1]:
                channels = [each for each in channels if each[0] == "location"]
            else:
                channels.append(rotation_channel(posed))
            self.wiring.modes[twin] = posed.rotation_mode
            for channel, letters in channels:
                values = self.channel(bone, channel, letters)
                self.drive(twin, channel, *(_over_w(*values) if channel == "rotation_quaternion" else values))
            self._copy_constraints(posed, twin)
        return names

    def channel(self, bone: Bone, name: str, letters: str) -> list[Scalar]:
        """A real bone's, as it is keyed."""
        return [drivers.prop(self.armature, f'{bone_path(bone.name)}.{name}["{i}"]') for i in letters]

    def twin_of(self, bone: Bone) -> str:
        """For a bone that has one, or that hangs from one that has."""
        if bone.name not in self._twins:
            assert bone.parent
            self.twins([bone], under=self.twin_of(bone.parent))
        return self._twins[bone.name]

    def _copy_constraints(self, posed: PoseBone, twin: str) -> None:
        for constraint in own_constraints(posed):
            settings = settings_of(constraint)
            places = targets_of(constraint)
            for target, bone in (("target", "subtarget"), ("space_object", "space_subtarget")):
                if settings.get(target) == self.armature and settings.get(bone) in self._twins:
                    places.remove(Place(self.armature, settings[bone]))
                    settings[target], settings[bone] = self.holder, self._twins[settings[bone]]
                    if target == "target" and "head_tail" in settings:
                        settings["head_tail"] *= self._real_tail(settings[bone])
            if not any(moves_with(place, self.armature, self._turned) for place in places):
                original = Constraint(posed.name, constraint.name, constraint.type, settings)
                self.wiring.constraints.append(original._replace(bone=twin))
                self.drive_influence(self._influence_of(original))
        if posed.bone.use_connect and own_constraints(posed):  # No constraint moves it off its parent.
            limits = {f"use_{end}_{axis}": True for end in ("min", "max") for axis in "xyz"}
            self.wiring.constraints.append(
                Constraint(twin, self.label, "LIMIT_LOCATION", {"owner_space": "LOCAL", **limits})
            )

    def _real_tail(self, twin: str) -> float:
        """How far along a twin its real bone ends."""
        return self.bones[twin].like.length / self.bones[twin].length

    def pivot(self, role: str, twin: str) -> Pivot:
        """For a twin, or another stand-in that repeats a bone's pose."""
        if not self._may_change(self.bones[twin].like.name, "scale"):
            return Pivot(twin, None)
        name = self.helper(role, twin)
        scales = (drivers.channel(self.holder, f"SCALE_{axis}", twin, "LOCAL_SPACE") for axis in "XYZ")
        stretch = keep_vec(self.keeper(name), "stretch", Vec.of(maximum(each, 1e-6) for each in scales))
        self.drive(name, "scale", *(1 / each for each in stretch))
        return Pivot(name, stretch)

    def stretched(self, helper: str, pivot: Pivot) -> str:
        """Gives a helper under the pivot the bone's scale back, for the bone to copy."""
        if pivot.stretch:
            self.drive(helper, "scale", *pivot.stretch)
        return helper

    def probe(self, role: str, frame: str, place: Place | None, along: float = 0.0) -> Vec:
        """Where a place is, in a helper's frame. With no place it is that frame's origin."""
        name = self.helper(role, frame)
        if place:
            self.constrain(name, "COPY_LOCATION", place, head_tail=along)
        return self.location(name)

    def location(self, helper: str) -> Vec:
        return drivers.location(self.holder, helper, "LOCAL_SPACE")

    def joint(self, role: str, line: list[Bone], pivot: Pivot, at_tail: bool = False) -> Vec:
        """Where the last of a line of twinned bones is, in the first's pivot. A constant, if it can be."""
        top, last = line[0], line[-1]
        is_fixed = len(line) > 1 and not at_tail and self.stays(last)
        if is_fixed and len(line) == 2 and not pivot.stretch:
            return tidied((top.matrix_local.inverted() @ last.matrix_local.translation)[:])
        if is_fixed and not any(last.head[:]):  # On its parent's tail, so its own twin need not be evaluated.
            last, at_tail = line[-2], True
        twin = self._twins[last.name]
        return self.probe(role, pivot.name, self.place(twin), self._real_tail(twin) * at_tail)

    def keeps_sizes(self, line: list[Bone]) -> bool:
        """Whether no pose changes the size of the last of these bones, in the first one's frame."""
        inherit = all(each.inherit_scale == "FULL" and each.use_inherit_rotation for each in line[1:])
        return inherit and not any(self._may_change(each.name, "scale") for each in line)

    def stays(self, bone: Bone) -> bool:
        """At its place on its parent."""
        return not self._may_change(bone.name, "location")

    def _may_change(self, bone: str, channel: str) -> bool:
        return (bone, channel) in self._disturbed or bool(own_constraints(pose_bones(self.armature)[bone]))

    def place(self, helper: str) -> Place:
        return Place(self.holder, helper)

    def keeper(self, helper: str) -> Keep:
        return lambda name, value: self.formulas.keep(f"{helper} {name}", value)

    def drive(self, helper: str, channel: str, *values: Scalar) -> None:
        """Each driver costs time on every frame, so a channel that stays at rest gets none."""
        path, at_rest = f"{bone_path(helper)}.{channel}", _AT_REST[channel]
        for index, value in enumerate(values):
            if isinstance(value, Expr) or value != at_rest[index]:
                self.formulas.drive(path, index, value)

    def turn(self, helper: str, turn: AxisAngle) -> None:
        self.wiring.modes[helper] = "AXIS_ANGLE"
        self.drive(helper, "rotation_axis_angle", turn.angle, *turn.axis)

    def constrain(self, helper: str, kind: str, place: Place, name: str = "", **settings: object) -> None:
        self.wiring.constraints.append(Constraint(helper, name or kind, kind, _aimed(place, settings)))

    def drive_influence(self, influence: Scalar) -> None:
        """That of the newest constraint on a helper."""
        self.formulas.drive(f"{self.wiring.constraints[-1].path}.influence", 0, influence)

    def _influence_of(self, on_real_bone: Constraint) -> Scalar:
        return drivers.prop(self.armature, f"{on_real_bone.path}.influence")

    def lead(self, bone: Bone, posed: str, helper: str) -> None:
        """The real bone takes the helper's place. `posed` is a helper that lies as it would without that."""
        if isinstance(self.strength, Expr):
            mixed = self.helper(MIXED, posed)
            self.constrain(mixed, "COPY_TRANSFORMS", self.place(helper), **IN_POSE)
            self.drive_influence(self.strength)
            helper = mixed
        self.copy(bone, helper, **IN_POSE)

    def influence(self, leader: Bone) -> Scalar:
        return self._influence_of(Constraint(leader.name, self.label, "COPY_TRANSFORMS", {})) * self.strength

    def dial(self, bone: str, name: str, influence: float, kind: str = DIAL) -> None:
        """A constraint that does nothing but hold the influence, on a bone that the rig may not turn."""
        mark = {"space_object": self.holder} if kind == DIAL else {}  # Unused, but known under any name.
        self.on_real_bones.append(
            Constraint(bone, name, kind, {"influence": influence, "mute": True, **mark})
        )
        self.strength *= self._influence_of(self.on_real_bones[-1])

    def copy(self, bone: Bone, helper: str, **settings: object) -> None:
        """Has a real bone copy a helper."""
        settings = _aimed(self.place(helper), {"mix_mode": "REPLACE", "influence": 1.0, **settings})
        self.on_real_bones.append(Constraint(bone.name, self.label, "COPY_TRANSFORMS", settings))

    def track(self, bone: Bone, axis: str, target: Place | None) -> None:
        """Has Blender turn a real bone's axis to the target, and so needs no driver to be evaluated.

        It turns in the parent's frame, as a pose does, or an uneven scale above it would skew the bone.
        """
        (twin,) = self.twins([bone], last_is_a_point=not self.may_be_mutual)
        settings = {
            "track_axis": "TRACK_" + axis.replace("-", "NEGATIVE_"),
            "owner_space": "CUSTOM",
            "target_space": "CUSTOM",
            "space_object": self.holder,
            "space_subtarget": self.bones[twin].parent,
        }
        self.on_real_bones.append(Constraint(bone.name, self.label, TRACK, _aimed(target, settings)))


def _over_w(w: Scalar, *rest: Scalar) -> list[Scalar]:
    """The same rotation in three drivers, since Blender normalises a bone's quaternion."""
    return [1.0, *(each / where(abs(w) > 1e-12, w, 1e-12) for each in rest)]


def _aimed(place: Place | None, settings: dict[str, object]) -> dict[str, object]:
    target, bone = place or (None, "")
    return {"target": target, "subtarget": bone, **settings}
