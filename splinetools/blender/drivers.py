"""Drivers in one call each, from the formulas of `core.expr`. All are simple expressions."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import bpy
from bpy.types import ID, DriverVariable, FCurve, Object

from ..core.expr import Scalar, Variable, Vec, write

# Blender cuts a longer expression without a word.
LONGEST_EXPRESSION = 255

_TARGET_FIELDS = {
    "SINGLE_PROP": ("id_type", "id", "data_path"),
    "TRANSFORMS": ("id", "bone_target", "transform_type", "transform_space"),
}


@dataclass(frozen=True)
class _Source:
    """A driver variable's type, and the settings of each of its targets in the order they must be set."""

    type: Any
    targets: tuple[tuple[tuple[str, Any], ...], ...]

    def fill(self, variable: DriverVariable) -> None:
        if variable.type != self.type:
            variable.type = self.type
        for target, settings in zip(variable.targets, self.targets, strict=True):
            for name, value in settings:
                # Each assignment walks all of the owner's drivers, so skip those that change nothing.
                if getattr(target, name) != value:
                    setattr(target, name, value)


def _variable(kind: str, *targets: dict[str, Any]) -> Variable:
    return Variable(_Source(kind, tuple(tuple(target.items()) for target in targets)))


def prop(owner: ID, data_path: str) -> Variable:
    """One property, as it is stored or keyed: before parents and constraints."""
    return _variable("SINGLE_PROP", {"id_type": owner.id_type, "id": owner, "data_path": data_path})


def channel(obj: Object, name: str, bone: str = "", space: str = "WORLD_SPACE") -> Variable:
    """One evaluated transform channel of an object or its bone, such as "LOC_X" or "SCALE_AVG"."""
    target = {"id": obj, "bone_target": bone, "transform_type": name, "transform_space": space}
    return _variable("TRANSFORMS", target)


def location(obj: Object, bone: str = "", space: str = "WORLD_SPACE") -> Vec:
    return Vec.of(channel(obj, f"LOC_{axis}", bone, space) for axis in "XYZ")


def distance(a: Object, b: Object, bone_a: str = "", bone_b: str = "") -> Variable:
    """The distance in the world between two objects, or the heads of their bones."""
    return _variable("LOC_DIFF", {"id": a, "bone_target": bone_a}, {"id": b, "bone_target": bone_b})


@dataclass(frozen=True)
class Formula:
    """A driver as plain data: its text, and what each name in it reads."""

    expression: str
    variables: dict[str, Any]

    @staticmethod
    def of(value: Scalar, inlined: Mapping[Hashable, Scalar] = {}) -> "Formula":
        expression, names = write(value, inlined)
        if len(expression) > LONGEST_EXPRESSION:
            raise ValueError(f"A driver cannot be longer than {LONGEST_EXPRESSION} characters: {expression}")
        return Formula(expression, {name: source for source, name in names.items()})

    @staticmethod
    def read(curve: Any) -> "Formula":
        """What `drive` needs to make this driver again."""

        def source(variable: Any) -> object:
            fields = _TARGET_FIELDS.get(variable.type, ("id", "bone_target"))
            targets = ({name: getattr(target, name) for name in fields} for target in variable.targets)
            return _variable(variable.type, *targets).source

        return Formula(curve.driver.expression, {each.name: source(each) for each in curve.driver.variables})


def drive(owner: ID, data_path: str, index: int, value: Scalar | Formula) -> FCurve:
    """Makes a property follow `value`, in place of any driver it had. `index` is 0 for a lone number."""
    formula = value if isinstance(value, Formula) else Formula.of(value)
    curves = _animation(owner).drivers
    if old := curves.find(data_path, index=index):
        curves.remove(old)
    curve: FCurve = curves.new(data_path, index=index)
    # A new curve has two keys, which would snap small values to zero. Only driver_add adds a modifier.
    curve.keyframe_points.clear()
    driver = curve.driver
    assert driver is not None
    driver.type = "SCRIPTED"
    for name, source in formula.variables.items():
        variable = driver.variables.new()
        variable.name = name
        source.fill(variable)
    driver.expression = formula.expression
    return curve


def drive_many(owner: ID, formulas: Iterable[tuple[str, int, Scalar]]) -> None:
    """As `drive`, for thousands of properties that have no driver yet.

    Each change to a driver walks all the others of its owner, so each is made alone elsewhere and copied.
    """
    bench = bpy.data.curves.new("Spline Tools drivers", "CURVE")
    try:
        for data_path, index, value in formulas:
            curve = drive(bench, "eval_time", 0, value)
            copy = _animation(owner).drivers.from_existing(src_driver=curve)
            copy.data_path, copy.array_index = data_path, index
    finally:
        bpy.data.curves.remove(bench)
    owner.update_tag()


def drivers_of(owner: ID) -> Iterator[FCurve]:
    animation = getattr(owner, "animation_data", None)
    return iter(animation.drivers if animation else ())


def undrive(owner: ID, chosen: Callable[[str], bool]) -> None:
    """Takes off the drivers whose data paths are `chosen`, and the animation data if nothing else uses it."""
    doomed = [curve for curve in drivers_of(owner) if chosen(curve.data_path)]
    if not doomed:
        return
    animation = _animation(owner)
    for curve in doomed:
        animation.drivers.remove(curve)
    if not (animation.drivers or animation.action or animation.nla_tracks):
        owner.animation_data_clear()
    owner.update_tag()


def _animation(owner: Any) -> Any:
    return owner.animation_data or owner.animation_data_create()
