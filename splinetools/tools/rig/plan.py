"""A rig's description, built up step by step without changing anything.

A bone's driver cannot read where that bone is: it would be reading its own result. So a rig has
*twins*, helpers that repeat the real bones' own pose, and *probes*, children of a twin that sit on
something else and so give its place in the twin's frame. The real bones copy the helpers
that hold the answer.

A bone turns before it is scaled. So the turn is worked out in a *pivot*, the twin without its own scale,
and the helper that holds the answer gets that scale back: the stretch turns with the bone.
"""

from typing import Any, NamedTuple

from bpy.types import Object

from ...blender import drivers
from ...core.expr import Expr, Scalar, Variable, Vec, maximum
from ...core.rig.turns import AxisAngle, Keep, keep_vec
from .bones import Helper, helpers_of, pose_bones, rest_bones
from .channels import bone_path, disturbed, rotation_channel
from .dependence import NAMES, TWIN, Place, moves_with, targets_of
from .wiring import INHERITANCE, Constraint, Wiring, is_ours, settings_of

_NOT_COPIED = ("IK", "SPLINE_IK", "ARMATURE")


def own_constraints(pose_bone: Any) -> list[Any]:
    """The user's constraints that are part of the pose on which a rig builds."""
    return [each for each in pose_bone.constraints if not is_ours(each) and each.type not in _NOT_COPIED]


def offset(frame: Any, point: Any) -> Vec:
    """A point of the rest pose, in a bone's frame."""
    return tidied(frame.matrix_local.inverted() @ point)


def tidied(values: Any) -> Vec:
    """Without rounding noise, so that terms which are zero drop out of the drivers."""
    noise = 3e-7 * max(map(abs, values))
    return Vec.of(value if abs(value) > noise else 0.0 for value in values)


class Pivot(NamedTuple):
    name: str
    stretch: Vec | None  # The bone's own scale; None if it never has one.

    def of(self, vector: Vec) -> Vec:
        """A vector of the bone's frame, in the pivot's."""
        return Vec.of(each * scale for each, scale in zip(vector, self.stretch or (1, 1, 1), strict=True))


class Plan:
    def __init__(self, armature: Object, rig: int, label: str, read: list[str], turned: list[str]) -> None:
        """`read` are the real bones whose pose matters, and `label` names our constraints on them."""
        self.armature = armature
        self.rig = rig
        self.helpers: dict[str, Helper] = {}
        self.wiring = Wiring()
        self._label = label
        self._turned = turned
        self._existing = helpers_of(armature, rig)
        self._disturbed = disturbed(armature, read)
        self._twins: dict[str, str] = {}
        self._like: dict[str, str] = {}

    def helper(self, role: str, parent: str, like: str = "") -> str:
        """Returns its name. Unless told otherwise, it lies on its parent, and so shares that frame."""
        name = self._existing.get(role) or self._free_name(f"ST{self.rig} {role}")
        self._like[name] = like or self._like[parent]
        self.helpers[role] = Helper(name, self._like[name], parent, lies_on_parent=not like)
        self.wiring.modes[name] = "QUATERNION"
        return name

    def _free_name(self, name: str) -> str:
        while name in rest_bones(self.armature):
            name += "'"
        return name

    def stand_in(self, role: str, bone: Any, parent: str | None = None) -> str:
        """A helper that inherits as the bone does, from the bone's own parent unless one is given."""
        name = self.helper(role, parent or (bone.parent.name if bone.parent else ""), bone.name)
        self.wiring.inheritance[name] = {flag: getattr(bone, flag) for flag in INHERITANCE}
        return name

    def twins(self, line: list[Any], last_is_a_point: bool = False) -> list[str]:
        """Twins for a line of parents and children. Of a point, only the place of its head matters."""
        names: list[str] = []
        for bone in line:
            names.append(self.stand_in(f"{TWIN} {len(self._twins)}", bone, names[-1] if names else None))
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
                path = f"{bone_path(bone.name)}.{channel}"
                self.drive(twin, channel, *(drivers.prop(self.armature, f'{path}["{i}"]') for i in letters))
            self._copy_constraints(posed, twin)
        return names

    def _copy_constraints(self, posed: Any, twin: str) -> None:
        for constraint in own_constraints(posed):
            settings = settings_of(constraint)
            places = targets_of(constraint)
            for target, bone in (("target", "subtarget"), ("space_object", "space_subtarget")):
                if settings.get(target) == self.armature and settings.get(bone) in self._twins:
                    places.remove(Place(self.armature, settings[bone]))
                    settings[bone] = self._twins[settings[bone]]
            if not any(moves_with(place, self.armature, self._turned) for place in places):
                original = Constraint(posed.name, constraint.name, constraint.type, settings)
                self._add(original._replace(bone=twin), following=original)

    def pivot(self, role: str, twin: str) -> Pivot:
        """For a twin, or another stand-in that repeats a bone's pose."""
        name, bone = self.helper(role, twin), self._like[twin]
        if (bone, "scale") not in self._disturbed and not own_constraints(pose_bones(self.armature)[bone]):
            return Pivot(name, None)
        scales = (drivers.channel(self.armature, f"SCALE_{axis}", twin, "LOCAL_SPACE") for axis in "XYZ")
        stretch = keep_vec(self.keeper(name), "stretch", Vec.of(maximum(each, 1e-6) for each in scales))
        self.drive(name, "scale", *(1 / each for each in stretch))
        return Pivot(name, stretch)

    def stretched(self, helper: str, pivot: Pivot) -> str:
        """Gives a helper under the pivot the bone's scale back, for the bone to copy."""
        if pivot.stretch:
            self.drive(helper, "scale", *pivot.stretch)
        return helper

    def probe(self, role: str, frame: str, place: Place | None, at_tail: bool = False) -> Vec:
        """Where a place is, in a helper's frame. With no place the probe is kept in reserve."""
        name = self.helper(role, frame)
        if place:
            self.constrain(name, "COPY_LOCATION", place, head_tail=float(at_tail))
        return self.location(name)

    def location(self, helper: str) -> Vec:
        return drivers.location(self.armature, helper, "LOCAL_SPACE")

    def joint(self, role: str, line: list[Any], pivot: Pivot, at_tail: bool = False) -> Vec:
        """Where the last of a line of twinned bones is, in the first's pivot. A constant, if it can be."""
        top, last = line[0], line[-1]
        is_fixed = (
            len(line) == 2
            and not (at_tail or pivot.stretch)
            and (last.name, "location") not in self._disturbed
            and not own_constraints(pose_bones(self.armature)[last.name])
        )
        place = None if is_fixed else self.place(self._twins[last.name])
        measured = self.probe(role, pivot.name, place, at_tail)
        return offset(top, last.matrix_local.translation) if is_fixed else measured

    def place(self, bone: str) -> Place:
        return Place(self.armature, bone)

    def keeper(self, helper: str) -> Keep:
        """Steps of a formula go into custom properties of this helper's pose bone."""

        def keep(name: str, value: Scalar) -> Scalar:
            if not isinstance(value, Expr) or isinstance(value, Variable):
                return value
            path = bone_path(helper) + drivers.subscript(name)
            self.wiring.steps.append((helper, name))
            self.wiring.formulas.append((path, 0, drivers.Formula.of(value)))
            return drivers.prop(self.armature, path)

        return keep

    def drive(self, helper: str, channel: str, *values: Scalar) -> None:
        """Constants are driven too, since clearing the pose would wipe them."""
        path = f"{bone_path(helper)}.{channel}"
        self.wiring.formulas += [(path, i, drivers.Formula.of(value)) for i, value in enumerate(values)]

    def turn(self, helper: str, turn: AxisAngle) -> None:
        self.wiring.modes[helper] = "AXIS_ANGLE"
        self.drive(helper, "rotation_axis_angle", turn.angle, *turn.axis)

    def constrain(self, helper: str, kind: str, place: Place, name: str = "", **settings: Any) -> None:
        self._add(Constraint(helper, name or kind, kind, _aimed(place, settings)))

    def lead(self, bone: str, helper: str, influence: float) -> Constraint:
        """The real bone takes the helper's place. This constraint's influence is that of the whole rig."""
        settings = {
            "owner_space": "POSE",
            "target_space": "POSE",
            "mix_mode": "REPLACE",
            "influence": influence,
        }
        return self._add(
            Constraint(bone, self._label, "COPY_TRANSFORMS", _aimed(self.place(helper), settings))
        )

    def follow(self, leader: Constraint, bone: str, kind: str, place: Place, **settings: Any) -> None:
        """Another real bone's constraint, at the leader's influence."""
        self._add(
            Constraint(bone, self._label, kind, _aimed(place, {"mix_mode": "REPLACE", **settings})), leader
        )

    def _add(self, constraint: Constraint, following: Constraint | None = None) -> Constraint:
        self.wiring.constraints.append(constraint)
        if following:
            influence = drivers.prop(self.armature, f"{following.path}.influence")
            self.wiring.formulas.append((f"{constraint.path}.influence", 0, drivers.Formula.of(influence)))
        return constraint

    def track_names(self, places: dict[str, Place]) -> None:
        """Blender renames the bone in a constraint, as it does not in a setting."""
        name = self.helper(NAMES, next(iter(self._twins.values())))
        for setting, place in places.items():
            self.constrain(name, "COPY_LOCATION", place, setting, mute=True)


def _aimed(place: Place, settings: dict[str, Any]) -> dict[str, Any]:
    return {"target": place.object, "subtarget": place.bone, **settings}
