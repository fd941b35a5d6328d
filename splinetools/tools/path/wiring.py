"""The drivers that keep a curve on its waypoints without the add-on.

The waypoints are brought into the curve's own space first, so that the curve stays on them wherever its
object is moved. Those values are kept in a custom property of the curve.

A long path, or one of the Bezier kind, has drivers only for what its animated waypoints move.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from operator import add

import numpy as np
from bpy.types import Object

from ...blender import context, drivers
from ...blender.motion import is_animated
from ...blender.sampling import current_matrices
from ...blender.types import Struct
from ...core import expr, tangents
from ...core.arrays import Bools, Floats, Ints, transform
from ...core.bezier import as_cubics
from ...core.expr import Scalar, Vec
from .curves import BEZIER_FIELDS, bezier_fields
from .waypoints import WaypointPath

MAX_DRIVEN = 300
"""Blender's own work on drivers grows faster than their number."""

_MAX_TERMS = 10_000
"""Of a Bezier path: its curve's points and handles, times its animated waypoints."""
_TERMS_A_DRIVER = 8
_VALUES = "splinetools_values"
_Formulas = Iterator[tuple[str, int, Scalar]]


def can_drive(shape: WaypointPath) -> bool:
    settings = shape.settings
    return settings.kind != "BEZIER" and len(settings.waypoints) <= MAX_DRIVEN and not shape.is_shaped


def driven_points(owner: Object, shape: WaypointPath) -> Ints | None:
    """Those of the curve's points that drivers must hold. None if that takes too many, or no formula can."""
    kept = np.flatnonzero(~shape.skipped)
    if can_drive(shape):
        return np.arange(len(kept))
    moves = _moves_in_curve(owner, shape)
    if not moves.any():
        return np.zeros(0, int)
    if shape.is_shaped:
        return None
    if shape.settings.kind == "BEZIER":
        count = len(bezier_weights(shape)) + (not shape.settings.closed)
        return np.arange(count) if 3 * count * moves.sum() <= _MAX_TERMS else None
    before, after = tangents.neighbours(len(kept), shape.settings.closed)
    points = np.flatnonzero(moves[kept] | moves[kept][before] | moves[kept][after])
    return points if len(points) <= MAX_DRIVEN else None


def _moves_in_curve(owner: Object, shape: WaypointPath) -> Bools:
    """For each waypoint: whether it or a handle of its may move against the curve's object."""
    moves = np.zeros(len(shape.settings.waypoints), bool)
    if not (is_carried := is_animated(owner)) and not shape.moves:
        return moves
    for row, each in (
        *enumerate(shape.settings.waypoints),
        *((row, each) for (_, row), each in shape.handles.items()),
    ):
        rides = each.parent == owner and not (each.animation_data or each.constraints)
        moves[row] |= not rides and (is_carried or is_animated(each))
    return moves


def bezier_weights(shape: WaypointPath) -> Floats:
    """Each waypoint's share in the control points of cubic pieces that are fine enough for any shape."""
    shares = np.eye(len(shape.settings.waypoints))
    return as_cubics(np.vstack([shares, shares[:1]]) if shape.settings.closed else shares)


def wire(owner: Object, shape: WaypointPath, driven: Ints) -> None:
    values = _Values(owner.data)
    inverse, origin = _inverse_of(owner, values), drivers.location(owner)

    def local(each: Object) -> Vec:
        offset = drivers.location(each) - origin
        return Vec.of(values.keep(expr.dot(row, offset)) for row in inverse)

    if shape.settings.kind == "BEZIER":
        formulas = list(_on_bezier(owner, shape, local, values))
    else:
        formulas = list(_on_curve(shape, driven.tolist(), local))
    drivers.drive_many(values.curve, [*values.store(), *formulas])


def unwire(curve: Struct) -> None:
    drivers.undrive(curve, lambda path: path.startswith(("splines[", f'["{_VALUES}"]')))
    curve.pop(_VALUES, None)


def mute(curve: Struct, muted: bool) -> None:
    for each in drivers.drivers_of(curve):
        if each.data_path.startswith("splines["):
            each.mute = muted
    # In Edit Mode the evaluated curve keeps its old drivers, unless a property is set and evaluated at once.
    curve.use_path_clamp = curve.use_path_clamp
    context.active_scene().update_tag()  # Without it, an update from a handler can crash 4.x.
    context.view_layer().update()


def is_muted(curve: Struct) -> bool:
    mutes = {each.mute for each in drivers.drivers_of(curve) if each.data_path.startswith("splines[")}
    return mutes == {True}


def wired_to(curve: Struct) -> Object | None:
    """The object whose matrix the curve's drivers read."""
    driver = curve.animation_data and curve.animation_data.drivers.find(_Values.path(0))
    return driver.driver.variables[0].targets[0].id if driver else None


def is_switched(curve: Struct) -> bool | None:
    """Whether Switch Direction has handed each point's drivers to its opposite. None without drivers."""
    found = curve.animation_data.drivers if curve.animation_data else None
    firsts = [found and found.find(f"splines[0].bezier_points[{index}].co") for index in (0, 1)]
    reading = [each.driver for each in firsts if each and each.driver.variables]
    reads = [driver.variables[0].targets[0].data_path for driver in reading]
    numbers = [int(path.split('"')[-2]) for path in reads if _VALUES in path]
    return numbers[0] > numbers[1] if len(numbers) == 2 else None


class _Values:
    """Driven numbers that other drivers read. Blender walks a list to find one, so lists are short."""

    def __init__(self, curve: Struct) -> None:
        self.curve = curve
        self.formulas: list[tuple[Scalar, float]] = []

    @staticmethod
    def path(index: int) -> str:
        return f'["{_VALUES}"]["{index // 32}"]["{index}"]'

    def keep(self, formula: Scalar, start: float = 0.0) -> Scalar:
        """`start` is its value until its driver has run."""
        self.formulas.append((formula, float(start)))
        return drivers.prop(self.curve, self.path(len(self.formulas) - 1))

    def store(self) -> _Formulas:
        self.curve[_VALUES] = {}
        for index, (formula, start) in enumerate(self.formulas):
            if not index % 32:
                self.curve[_VALUES][str(index // 32)] = {}
            self.curve[_VALUES][str(index // 32)][str(index)] = start
            yield self.path(index), 0, formula


def _inverse_of(owner: Object, values: _Values) -> list[Vec]:
    """The rows of the inverse of the object's 3 x 3 matrix, by Cramer's rule."""
    x, y, z = (
        Vec.of(drivers.prop(owner, f"matrix_world[{axis}][{part}]") for part in range(3)) for axis in range(3)
    )
    volume = expr.dot(x, expr.cross(y, z))
    now = current_matrices([owner])[0, :3, :3]
    volume = values.keep(expr.where(abs(volume) > 1e-30, volume, 1.0), np.linalg.det(now) or 1.0)
    normals = expr.cross(y, z), expr.cross(z, x), expr.cross(x, y)
    return [
        Vec.of(values.keep(part / volume, start) for part, start in zip(normal, row, strict=True))
        for normal, row in zip(normals, np.linalg.pinv(now), strict=True)
    ]


def _on_bezier(
    owner: Object, shape: WaypointPath, local: Callable[[Object], Vec], values: _Values
) -> _Formulas:
    moves = _moves_in_curve(owner, shape)
    moving = [local(shape.settings.waypoints[row]) for row in np.flatnonzero(moves).tolist()]
    still = transform(np.linalg.pinv(current_matrices([owner])[0]), shape.points[~moves])
    for name, rows in bezier_fields(bezier_weights(shape), shape.settings.closed).items():
        for index, weights in enumerate(rows):
            terms = [each * weight for each, weight in zip(moving, weights[moves].tolist(), strict=True)]
            total = Vec.of((weights[~moves] @ still).tolist())
            for first in range(0, len(terms), _TERMS_A_DRIVER):
                total = reduce(
                    add,
                    terms[first : first + _TERMS_A_DRIVER],
                    Vec.of(map(values.keep, total)) if first else total,
                )
            yield from _at_point(index, name, total)


def _at_point(index: int, name: str, vector: Iterable[Scalar]) -> _Formulas:
    return ((f"splines[0].bezier_points[{index}].{name}", axis, value) for axis, value in enumerate(vector))


def _on_curve(shape: WaypointPath, driven: list[int], local: Callable[[Object], Vec]) -> _Formulas:
    settings, kept = shape.settings, np.flatnonzero(~shape.skipped).tolist()
    rule = "LINEAR" if settings.kind == "LINEAR" else settings.tangents
    neighbours = [side.tolist() for side in tangents.neighbours(len(kept), settings.closed)]
    is_straight = tangents.is_straight(len(kept), settings.closed, rule, shape.corners[kept])
    objects = [settings.waypoints[row] for row in kept]
    needed = sorted({*driven, *(side[index] for side in neighbours for index in driven)})
    points = {index: local(objects[index]) for index in needed}

    def handle(index: int, side: int) -> Vec:
        toward, away = neighbours[side][index], neighbours[1 - side][index]
        point = points[index]
        if (side, kept[index]) in shape.handles:
            return local(shape.handles[side, kept[index]])
        if toward == index:  # The outer handle of an open end.
            return point + (point - tangents.straight(point, points[away], rule))
        if is_straight[index]:
            return tangents.straight(point, points[toward], rule)
        if rule == "SIXTH":
            return tangents.sixth(point, points[toward], points[away])
        near, far = (drivers.distance(objects[index], objects[other]) for other in (toward, away))
        onward, inward = tangents.centripetal_weights(near, far, expr.sqrt(near * far))
        smooth: Vec = point + (points[toward] - point) * onward + (point - points[away]) * inward
        return smooth

    for index in driven:
        for name, vector in zip(
            BEZIER_FIELDS, (points[index], handle(index, 0), handle(index, 1)), strict=True
        ):
            yield from _at_point(index, name, vector)
