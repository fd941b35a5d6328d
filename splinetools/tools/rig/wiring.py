"""A rig's constraints and drivers as plain data, which can be put on an armature and read back from it."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from bpy.types import ID, Object

from ...blender import drivers, rollback
from .bones import pose_bones, rest_bones, tag_of
from .channels import bone_path

INHERITANCE = ("use_inherit_rotation", "inherit_scale", "use_local_location")

_NOT_SETTINGS = ("name", "active", "show_expanded")
_DECOY = "Lets Spline Tools drivers follow a renamed bone"


class Constraint(NamedTuple):
    bone: str
    name: str
    type: str
    settings: dict[str, Any]

    @property
    def path(self) -> str:
        return f"{bone_path(self.bone)}.constraints{drivers.subscript(self.name)}"


@dataclass
class Wiring:
    modes: dict[str, str] = field(default_factory=dict)
    """The rotation mode of each helper."""
    inheritance: dict[str, dict[str, Any]] = field(default_factory=dict)
    steps: list[tuple[str, str]] = field(default_factory=list)
    """The custom properties that hold steps of a formula: a helper's name, and the property's."""
    constraints: list[Constraint] = field(default_factory=list)
    formulas: list[tuple[str, int, drivers.Formula]] = field(default_factory=list)


def settings_of(constraint: Any) -> dict[str, Any]:
    names = (each.identifier for each in constraint.bl_rna.properties if not each.is_readonly)
    values = {name: getattr(constraint, name) for name in names if name not in _NOT_SETTINGS}
    return {
        name: value.copy() if hasattr(value, "copy") and not isinstance(value, ID) else value
        for name, value in values.items()
    }


def is_ours(constraint: Any) -> bool:
    return bool(constraint.name.startswith("Spline Tools ") or helper_read_by(constraint))


def helper_read_by(constraint: Any) -> tuple[int, str] | None:
    """The tag of the helper, in the constraint's own armature, that is its target."""
    if getattr(constraint, "target", None) != constraint.id_data:
        return None
    bone = rest_bones(constraint.id_data).get(getattr(constraint, "subtarget", ""))
    return tag_of(bone) if bone else None


def read(armature: Object, helpers: list[str], on_real_bones: list[tuple[Any, Any]]) -> Wiring:
    """What is there now, given a rig's helpers and the (pose bone, constraint) pairs that they serve."""
    posed = [pose_bones(armature)[name] for name in helpers]
    pairs = on_real_bones + [(bone, each) for bone in posed for each in bone.constraints]
    constraints = [Constraint(bone.name, each.name, each.type, settings_of(each)) for bone, each in pairs]
    # The influence that the others follow is the user's to key or drive.
    follow = {f"{each.path}.influence" for each in constraints}
    prefixes = tuple(map(bone_path, helpers))
    return Wiring(
        {bone.name: bone.rotation_mode for bone in posed},
        {bone.name: {name: getattr(bone.bone, name) for name in INHERITANCE} for bone in posed},
        [(bone.name, step) for bone in posed for step in bone.keys()],  # noqa: SIM118 (not a dict)
        constraints,
        [
            (curve.data_path, curve.array_index, drivers.Formula.read(curve))
            for curve in drivers.drivers_of(armature)
            if curve.data_path.startswith(prefixes) or (curve.data_path in follow and _reads(curve) & follow)
        ],
    )


def _reads(curve: Any) -> set[str]:
    return {variable.targets[0].data_path for variable in curve.driver.variables}


def replace(armature: Object, old: Wiring, new: Wiring) -> None:
    rollback.on_failure(lambda: replace(armature, new, old))
    bones = pose_bones(armature)
    drivers.undrive(armature, {path for path, _, _ in old.formulas}.__contains__)
    # A constraint on a real bone stays if it can: the user may have reordered it, or be dragging its slider.
    staying = {each[:3] for each in new.constraints if each.bone not in new.modes}
    for each in old.constraints:
        if each[:3] not in staying and (constraint := bones[each.bone].constraints.get(each.name)):
            bones[each.bone].constraints.remove(constraint)
    for name, step in old.steps:
        bones[name].pop(step, None)

    for name, mode in new.modes.items():
        bones[name].rotation_mode = mode
        bones[name].matrix_basis.identity()
        for flag, value in new.inheritance.get(name, {}).items():
            _set(bones[name].bone, flag, value)
    for name, step in new.steps:
        bones[name][step] = 0.0
    for each in new.constraints:
        stack = bones[each.bone].constraints
        constraint = stack.get(each.name) or stack.new(each.type)
        if constraint.name != each.name:  # First of all, since a rollback finds it by its name.
            constraint.name = each.name
        _configure(constraint, each.settings)
    for path, index, formula in new.formulas:
        drivers.drive(armature, path, index, formula)
    _place_decoys(armature)
    armature.update_tag()


def _configure(constraint: Any, settings: dict[str, Any]) -> None:
    """The target comes first, since it decides which spaces there are to choose from."""
    for name in sorted(settings, key=lambda name: name not in ("target", "subtarget")):
        if name != "target_space" or settings.get("target"):
            _set(constraint, name, settings[name])


def _set(holder: Any, name: str, value: Any) -> None:
    if getattr(holder, name) != value:
        setattr(holder, name, value)


def _place_decoys(armature: Object) -> None:
    """When a bone is renamed, Blender mends only those variables whose whole path it can resolve.

    It cannot resolve `location[0]`. It resolves `location["x"]` if the bone has a custom property "x".
    """
    paths = {path for curve in drivers.drivers_of(armature) for path in _reads(curve)}
    needed = {(path.rpartition(".")[0], path[-3]) for path in paths if path.endswith('"]')}
    for bone in pose_bones(armature):
        path = bone_path(bone.name)
        for letter in "wxyz":
            if (path, letter) in needed:
                if letter not in bone:
                    bone[letter] = _DECOY
            elif bone.get(letter) == _DECOY:
                del bone[letter]
