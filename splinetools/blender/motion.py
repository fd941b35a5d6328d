"""What decides where an object is: its own values and keys, and those of all that it hangs on."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from bpy.types import ID, FCurve, Object

from .drivers import drivers_of
from .keys import action_of, fcurves_of, read_column, strip_fcurves

CHANNELS = (
    "location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale",
    "delta_location", "delta_rotation_euler", "delta_rotation_quaternion", "delta_scale",
)  # fmt: skip
_COSMETIC = {"rna_type", "name", "active", "show_expanded", "is_valid", "error_location", "error_rotation"}


def dependencies(objects: Iterable[Object]) -> list[Object]:
    """These objects, and all that they depend on through parents, constraints and drivers."""
    found = list(dict.fromkeys(objects))
    seen = set(found)
    for each in found:
        for other in _depends_on(each):
            if isinstance(other, Object) and other not in seen:
                seen.add(other)
                found.append(other)
    return found


def _depends_on(each: Any) -> Iterator[ID | None]:
    yield each.parent
    for holder in _posed_parts(each):
        for constraint in holder.constraints:
            yield getattr(constraint, "target", None)
            yield getattr(constraint, "pole_target", None)
            yield from (entry.target for entry in getattr(constraint, "targets", ()))
    for fcurve in drivers_of(each):
        if fcurve.driver:
            yield from (target.id for variable in fcurve.driver.variables for target in variable.targets)


def _posed_parts(each: Any) -> list[Any]:
    return [each, *(each.pose.bones if each.pose else ())]


def _strips(block: Any) -> list[Any]:
    tracks = block.animation_data.nla_tracks if block.animation_data else ()
    return [strip for track in tracks if not track.mute for strip in track.strips]


def _fcurves(block: ID) -> list[FCurve]:
    return [*fcurves_of(block), *(each for strip in _strips(block) for each in strip_fcurves(strip))]


def _changes_by_itself(each: Any) -> bool:
    # Follow Path runs on the curve's own keys, and a vertex parent on whatever moves its mesh.
    follows_geometry = each.parent and "VERTEX" in each.parent_type
    follows_curve = each.type == "CURVE" and each.data.use_path and action_of(each.data)
    has_curves = each.animation_data and (any(drivers_of(each)) or _fcurves(each))
    return bool(follows_geometry or follows_curve or each.rigid_body or has_curves)


def is_animated(*objects: Object) -> bool:
    """Whether any of them may be somewhere else on another frame."""
    return any(_changes_by_itself(each) for each in dependencies(objects))


def motion_inputs(*objects: Object) -> list[ID | None]:
    """The data-blocks whose edits can change `motion_state`."""
    chain = dependencies(objects)
    keyed = [each for each in chain if each.animation_data]
    return [*chain, *map(action_of, keyed), *(strip.action for each in keyed for strip in _strips(each))]


def motion_state(*objects: Object) -> Iterator[object]:
    """For a fingerprint: changes when the objects' motion is edited, and not with the frame."""
    chain = dependencies(objects)
    position = {each: index for index, each in enumerate(chain)}
    for each in chain:
        fcurves, drivers = _fcurves(each), list(drivers_of(each))
        animated = {(fcurve.data_path, fcurve.array_index) for fcurve in (*fcurves, *drivers)}
        for part in _posed_parts(each):
            yield _own_values(part, animated)
            yield [_plain_values(constraint, animated, position) for constraint in part.constraints]
        if each.parent:
            yield (
                position[each.parent],
                each.parent_type,
                each.parent_bone,
                np.array(each.matrix_parent_inverse),
            )
        yield [fcurve_state(fcurve) for fcurve in fcurves]
        yield [fcurve.driver.expression for fcurve in drivers if fcurve.driver]
        yield [_plain_values(strip, set(), position) for strip in _strips(each)]


def _own_values(part: Any, animated: set[tuple[str, int]]) -> str:
    values = [(name, getattr(part, name)[:]) for name in CHANNELS if hasattr(part, name)]
    if animated:
        values = [
            (
                name,
                [
                    value
                    for index, value in enumerate(vector)
                    if (part.path_from_id(name), index) not in animated
                ],
            )
            for name, vector in values
        ]
    return f"{part.rotation_mode}{values}"


def _plain_values(
    struct: Any, animated: set[tuple[str, int]], position: dict[Object, int]
) -> Iterator[object]:
    """The settings of a constraint, a strip or an F-curve's modifier."""
    keyed = {path.rpartition(".")[2] for path, _ in animated}
    for prop in struct.bl_rna.properties:
        name = prop.identifier
        if prop.is_readonly or name in _COSMETIC or name in keyed or name in ("select", "strip_time"):
            continue
        value = getattr(struct, name)
        if prop.type == "POINTER":
            yield position.get(value) if isinstance(value, Object) else None
        elif not (name == "influence" and hasattr(struct, "strip_time")):  # A strip's changes with the frame.
            yield np.array(value) if getattr(prop, "is_array", False) else value


def fcurve_state(fcurve: FCurve) -> Iterator[object]:
    yield fcurve.data_path, fcurve.array_index, fcurve.mute, fcurve.extrapolation
    yield [
        read_column(fcurve, name) for name in ("co", "handle_left", "handle_right", "interpolation", "easing")
    ]
    yield [_plain_values(modifier, set(), {}) for modifier in fcurve.modifiers]
