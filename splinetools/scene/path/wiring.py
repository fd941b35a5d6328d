"""The drivers that keep a curve on its waypoints without the add-on.

The waypoints are brought into the curve's own space first, so that the curve stays on them wherever its
object is moved. Those values are kept in a custom property of the curve.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from bpy.types import Object

from ...core import expr, tangents
from ...core.expr import Scalar, Vec
from .. import drivers
from .shape import Shape

MOST_DRIVEN = 300
"""Blender's own work on drivers grows faster than their number."""

_VALUES = "splinetools_values"
_Formulas = Iterator[tuple[str, int, Scalar]]


def can_drive(shape: Shape) -> bool:
    return shape.settings.kind != "BEZIER" and len(shape.settings.waypoints) <= MOST_DRIVEN


def plan(owner: Object, shape: Shape) -> list[tuple[str, int, Scalar]]:
    """Every driver, as `drive_many` takes them."""
    values: dict[str, Scalar] = {}
    inverse, origin = _inverse_of(owner, values)

    def local(each: Object, name: str) -> Vec:
        offset = drivers.location(each) - origin
        return Vec.of(
            _kept(owner, values, f"{name}{axis}", expr.dot(row, offset))
            for axis, row in zip("xyz", inverse, strict=True)
        )

    kept = np.flatnonzero(~shape.skipped).tolist()
    points = [local(shape.settings.waypoints[row], f"p{index}") for index, row in enumerate(kept)]
    placed = {key: local(each, f"{'lr'[key[0]]}{key[1]}") for key, each in shape.handles.items()}
    on_curve = list(_on_curve(shape, kept, points, placed))
    return [*((_path(name), 0, value) for name, value in values.items()), *on_curve]


def wire(owner: Object, shape: Shape) -> None:
    curve: Any = owner.data
    formulas = plan(owner, shape)
    curve[_VALUES] = {path.split('"')[3]: 0.0 for path, _, _ in formulas if path.startswith("[")}
    drivers.drive_many(curve, formulas)


def unwire(curve: Any) -> None:
    drivers.undrive(curve, lambda path: path.startswith(("splines[", f'["{_VALUES}"]')))
    curve.pop(_VALUES, None)


def wired_to(curve: Any) -> Object | None:
    """The object whose matrix the curve's drivers read."""
    driver = curve.animation_data and curve.animation_data.drivers.find(_path("volume"))
    return driver.driver.variables[0].targets[0].id if driver else None


def _path(name: str) -> str:
    return f'["{_VALUES}"]["{name}"]'


def _kept(owner: Any, values: dict[str, Scalar], name: str, value: Scalar) -> Scalar:
    values[name] = value
    return drivers.prop(owner.data, _path(name))


def _inverse_of(owner: Object, values: dict[str, Scalar]) -> tuple[list[Vec], Vec]:
    """The rows of the inverse of the object's 3 x 3 matrix, by Cramer's rule, and its origin."""
    x, y, z = (
        Vec.of(drivers.prop(owner, f"matrix_world[{axis}][{part}]") for part in range(3)) for axis in range(3)
    )
    volume = expr.dot(x, expr.cross(y, z))
    volume = _kept(owner, values, "volume", expr.where(abs(volume) > 1e-30, volume, 1.0))
    rows = [
        Vec.of(
            _kept(owner, values, f"inverse{row}{column}", part / volume) for column, part in enumerate(normal)
        )
        for row, normal in enumerate((expr.cross(y, z), expr.cross(z, x), expr.cross(x, y)))
    ]
    return rows, drivers.location(owner)


def _on_curve(
    shape: Shape, kept: list[int], points: list[Vec], placed: dict[tuple[int, int], Vec]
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
