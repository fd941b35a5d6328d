"""The drivers that keep a curve on its waypoints without the add-on.

The waypoints are brought into the curve's own space first, so that the curve stays on them wherever its
object is moved. Those values are kept in a custom property of the curve.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from bpy.types import Object

from ...blender import drivers
from ...blender.sampling import current_matrices
from ...core import expr, tangents
from ...core.expr import Scalar, Vec
from .waypoints import WaypointPath

MAX_DRIVEN = 300
"""Blender's own work on drivers grows faster than their number."""

_VALUES = "splinetools_values"
_Formulas = Iterator[tuple[str, int, Scalar]]


def can_drive(shape: WaypointPath) -> bool:
    return shape.settings.kind != "BEZIER" and len(shape.settings.waypoints) <= MAX_DRIVEN


def wire(owner: Object, shape: WaypointPath) -> None:
    values = _Values(owner.data)
    inverse, origin = _inverse_of(owner, values), drivers.location(owner)

    def local(each: Object) -> Vec:
        offset = drivers.location(each) - origin
        return Vec.of(values.keep(expr.dot(row, offset)) for row in inverse)

    kept = np.flatnonzero(~shape.skipped).tolist()
    points = [local(shape.settings.waypoints[row]) for row in kept]
    placed = {key: local(each) for key, each in shape.handles.items()}
    drivers.drive_many(values.curve, [*values.store(), *_on_curve(shape, kept, points, placed)])


def unwire(curve: Any) -> None:
    drivers.undrive(curve, lambda path: path.startswith(("splines[", f'["{_VALUES}"]')))
    curve.pop(_VALUES, None)


def wired_to(curve: Any) -> Object | None:
    """The object whose matrix the curve's drivers read."""
    driver = curve.animation_data and curve.animation_data.drivers.find(_Values.path(0))
    return driver.driver.variables[0].targets[0].id if driver else None


def is_switched(curve: Any) -> bool:
    """Whether Switch Direction has been used. Blender then hands each point's drivers to its opposite."""
    found = curve.animation_data.drivers if curve.animation_data else None
    firsts = [found and found.find(f"splines[0].bezier_points[{index}].co") for index in (0, 1)]
    reading = [each.driver for each in firsts if each and each.driver.variables]
    reads = [driver.variables[0].targets[0].data_path for driver in reading]
    numbers = [int(path.split('"')[-2]) for path in reads if _VALUES in path]
    return len(numbers) == 2 and numbers[0] > numbers[1]


class _Values:
    """Driven numbers that other drivers read. Blender walks a list to find one, so lists are short."""

    def __init__(self, curve: Any) -> None:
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


def _on_curve(
    shape: WaypointPath, kept: list[int], points: list[Vec], placed: dict[tuple[int, int], Vec]
) -> _Formulas:
    settings = shape.settings
    rule = "LINEAR" if settings.kind == "LINEAR" else settings.tangents
    neighbours = [side.tolist() for side in tangents.neighbours(len(kept), settings.closed)]
    is_straight = tangents.is_straight(len(kept), settings.closed, rule, shape.corners[kept])
    objects = [settings.waypoints[row] for row in kept]

    def handle(index: int, side: int) -> Any:
        toward, away = neighbours[side][index], neighbours[1 - side][index]
        point = points[index]
        if (side, kept[index]) in placed:
            return placed[side, kept[index]]
        if toward == index:  # The outer handle of an open end.
            return point + (point - tangents.straight(point, points[away], rule))
        if is_straight[index]:
            return tangents.straight(point, points[toward], rule)
        if rule == "SIXTH":
            return tangents.sixth(point, points[toward], points[away])
        near, far = (drivers.distance(objects[index], objects[other]) for other in (toward, away))
        onward, inward = tangents.centripetal_weights(near, far, expr.sqrt(near * far))
        return point + (points[toward] - point) * onward + (point - points[away]) * inward

    for index, point in enumerate(points):
        for name, vector in (
            ("co", point),
            ("handle_left", handle(index, 0)),
            ("handle_right", handle(index, 1)),
        ):
            for axis, value in enumerate(vector):
                yield f"splines[0].bezier_points[{index}].{name}", axis, value
