"""A rig's constraints and drivers as plain data, which can be put on an armature and read back from it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from bpy.types import ID, Object, PoseBone

from ...blender import drivers, objects, rollback
from ...blender.data_paths import bone_path, subscript
from ...blender.skeleton import data_of, is_gaze_or_ik, pose_bones
from ...blender.types import Struct
from .inner_helpers import tag_of

TRACK = "DAMPED_TRACK"
DIAL = "LIMIT_LOCATION"

_NOT_SETTINGS = ("name", "active", "show_expanded")
_NOT_COPIED = ("IK", "SPLINE_IK", "ARMATURE")
_DECOY = "Lets Spline Tools drivers follow a renamed bone"


class Constraint(NamedTuple):
    bone: str
    name: str
    type: str
    settings: dict[str, Struct]

    @property
    def path(self) -> str:
        return f"{bone_path(self.bone)}.constraints{subscript(self.name)}"


@dataclass
class Wiring:
    """What a rig has on one armature: on its helper, or on the user's."""

    modes: dict[str, str] = field(default_factory=dict)
    """The rotation mode of each helper bone."""
    steps: list[str] = field(default_factory=list)
    """The helper's custom properties that hold steps of a formula."""
    constraints: list[Constraint] = field(default_factory=list)
    formulas: list[tuple[str, int, drivers.Formula]] = field(default_factory=list)


def settings_of(constraint: Struct) -> dict[str, Struct]:
    names = (each.identifier for each in constraint.bl_rna.properties if not each.is_readonly)
    values = {name: getattr(constraint, name) for name in names if name not in _NOT_SETTINGS}
    return {
        name: value.copy() if hasattr(value, "copy") and not isinstance(value, ID) else value
        for name, value in values.items()
    }


def own_constraints(pose_bone: PoseBone) -> list[Struct]:
    """The user's constraints that are part of the pose on which a rig builds."""
    return [each for each in pose_bone.constraints if not is_ours(each) and each.type not in _NOT_COPIED]


def is_ours(constraint: Struct) -> bool:
    target, name = getattr(constraint, "target", None), getattr(constraint, "subtarget", "")
    bone = data_of(target).bones.get(name) if target and target.type == "ARMATURE" else None
    return is_gaze_or_ik(constraint) or bool(bone and tag_of(bone))


def read(
    armature: Object, helpers: list[str], on_real_bones: Iterable[tuple[PoseBone, Struct]] = ()
) -> Wiring:
    """What is there now, on these helper bones and in these constraints of the user's bones."""
    posed = [pose_bones(armature)[name] for name in helpers]
    pairs = [*on_real_bones, *((bone, each) for bone in posed for each in bone.constraints)]
    constraints = [Constraint(bone.name, each.name, each.type, settings_of(each)) for bone, each in pairs]
    # In version 1, drivers tied the influences together. The one that they read is the user's to drive.
    tied = {f"{each.path}.influence" for each in constraints}
    properties = armature.items() if objects.is_helper(armature) else ()
    steps = [name for name, value in properties if isinstance(value, float)]
    prefixes = (*map(bone_path, helpers), *map(subscript, steps))
    return Wiring(
        {bone.name: bone.rotation_mode for bone in posed},
        steps,
        constraints,
        [
            (curve.data_path, curve.array_index, drivers.Formula.read(curve))
            for curve in drivers.drivers_of(armature)
            if curve.data_path.startswith(prefixes) or (curve.data_path in tied and _reads(curve) & tied)
        ],
    )


def _reads(curve: Struct, of: Object | None = None) -> set[str]:
    targets = (variable.targets[0] for variable in curve.driver.variables)
    return {each.data_path for each in targets if of in (None, each.id)}


def replace(armature: Object, old: Wiring, new: Wiring) -> None:
    rollback.on_failure(lambda: replace(armature, new, old))
    bones: Struct = pose_bones(armature)
    drivers.undrive(armature, {path for path, _, _ in old.formulas}.__contains__)
    # A constraint on a real bone stays if it can: the user may have reordered it, or be dragging its slider.
    staying = {each[:2] for each in new.constraints if each.bone not in new.modes}
    for each in old.constraints:
        if each[:2] not in staying and (constraint := bones[each.bone].constraints.get(each.name)):
            if _is_the_librarys(armature, each):  # It would come back when the file is opened.
                constraint.mute = True
            else:
                bones[each.bone].constraints.remove(constraint)
    for step in old.steps:
        armature.pop(step, None)

    for name, mode in new.modes.items():
        bones[name].rotation_mode = mode
        bones[name].matrix_basis.identity()
    for step in new.steps:
        armature[step] = 0.0
    for each in new.constraints:
        stack = bones[each.bone].constraints
        constraint = stack.get(each.name) or stack.new(each.type)
        if constraint.name != each.name:  # First of all, since a rollback finds it by its name.
            constraint.name = each.name
        if constraint.type != each.type:
            constraint = _retyped(armature, stack, constraint, each.type)
        _configure(constraint, each.settings)
    for path, index, formula in new.formulas:
        drivers.drive(armature, path, index, formula)
    armature.update_tag()


def _retyped(armature: Object, stack: Struct, old: Struct, kind: str) -> Struct:
    """One of another type in its place. Keys follow the name, but Blender would remove its drivers."""
    name, index, mute, path = old.name, stack.find(old.name), old.mute, old.path_from_id() + "."
    driven = [
        (each, each.data_path) for each in drivers.drivers_of(armature) if each.data_path.startswith(path)
    ]
    for curve, _ in driven:
        curve.data_path = "name"  # Any path that is not the constraint's.
    stack.remove(old)
    new = stack.new(kind)
    new.name, new.mute = name, mute
    stack.move(len(stack) - 1, index)
    for curve, data_path in driven:
        curve.data_path = data_path
    return new


def _is_the_librarys(armature: Object, constraint: Constraint) -> bool:
    linked: Struct = armature.override_library and armature.override_library.reference
    bone = linked and linked.pose.bones.get(constraint.bone)
    return bool(bone and constraint.name in bone.constraints)


def _configure(constraint: Struct, settings: dict[str, Struct]) -> None:
    """The target comes first, since it decides which spaces there are to choose from."""
    for name in sorted(settings, key=lambda name: name not in ("target", "subtarget")):
        if (name != "target_space" or settings.get("target")) and getattr(constraint, name) != settings[name]:
            setattr(constraint, name, settings[name])


def place_decoys(armature: Object, readers: Iterable[Object]) -> None:
    """When a bone is renamed, Blender mends only those variables whose whole path it can resolve.

    It cannot resolve `location[0]`. It resolves `location["x"]` if the bone has a custom property "x".
    """
    if armature.override_library:  # Its bones cannot be renamed.
        return
    paths = {
        path for each in readers for curve in drivers.drivers_of(each) for path in _reads(curve, armature)
    }
    needed = {(path.rpartition(".")[0], path[-3]) for path in paths if path.endswith('"]')}
    for bone in pose_bones(armature):
        path = bone_path(bone.name)
        for letter in "wxyz":
            if (path, letter) in needed:
                if bone.get(letter) is None:
                    bone[letter] = _DECOY
            elif bone.get(letter) == _DECOY:
                del bone[letter]
