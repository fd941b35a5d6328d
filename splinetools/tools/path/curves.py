"""Blender's splines as arrays, and back."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from ...blender.types import Struct
from ...core import tangents
from ...core.arrays import Floats, transform
from ...core.errors import SplineToolsError
from ...core.nurbs import knot_vector, nurbs_as_cubics
from ...core.spline import Spline

BEZIER_FIELDS = ("co", "handle_left", "handle_right")
_FREE, _VECTOR = 0, 2
_SPLINE_OPTIONS = (
    "use_cyclic_u", "order_u", "use_endpoint_u", "use_bezier_u", "resolution_u", "tilt_interpolation",
    "radius_interpolation",
)  # fmt: skip
T = TypeVar("T")


def points_of(spline: Struct) -> Struct:
    return spline.bezier_points if spline.type == "BEZIER" else spline.points


def read_field(spline: Struct, name: str) -> Floats:
    """One row a point. A poly or NURBS point's `co` has its weight as a fourth number."""
    points = points_of(spline)
    width = 1 if name in ("tilt", "radius") else 3 if spline.type == "BEZIER" else 4
    values = np.empty(len(points) * width, np.float32)
    points.foreach_get(name, values)
    return values.astype(float).reshape(len(points), width) if width > 1 else values.astype(float)


def read_fields(spline: Struct) -> Floats:
    """Everything that shapes the spline, one row a point."""
    places = BEZIER_FIELDS if spline.type == "BEZIER" else ("co",)
    return np.column_stack([read_field(spline, name) for name in (*places, "tilt", "radius")])


def options_of(spline: Struct) -> tuple[object, ...]:
    return spline.type, spline.use_cyclic_u, spline.order_u, spline.use_endpoint_u, spline.use_bezier_u


def pick_spline(curve: Struct, index: int | None, name: str) -> Struct:
    return with_points(pick(curve.splines, index, name), name)


def pick(splines: Sequence[T], index: int | None, name: str) -> T:
    if not splines:
        raise SplineToolsError(f'The curve "{name}" is empty. Draw a spline in it, or choose another.')
    if (index or 0) >= len(splines):
        raise SplineToolsError(
            f'The curve "{name}" has no spline {index}. They count from 0: choose up to {len(splines) - 1}.'
        )
    return splines[index or 0]


def with_points(spline: Struct, name: str) -> Struct:
    if len(points_of(spline)) < 2:
        raise SplineToolsError(f'The curve "{name}" has only one point here. Add another.')
    return spline


def read_spline(spline: Struct, matrix: Floats) -> Spline:
    """Any spline of Blender's, through its object's matrix. Tilt is roll."""
    fields, closed = read_fields(spline), bool(spline.use_cyclic_u)
    points, extras = transform(matrix, fields[:, :3]), fields[:, -2:]
    if spline.type == "BEZIER":
        left, right = transform(matrix, fields[:, 3:6]), transform(matrix, fields[:, 6:9])
        control = tangents.segments(points, left, right, closed)
    elif spline.type == "POLY":
        control = tangents.segments(points, *tangents.handles(points, closed, "LINEAR"), closed)
    else:
        pieces = _nurbs_pieces(spline, np.hstack([points, extras]), fields[:, 3])
        control = pieces[..., :3]
        extras = (pieces[:, 0] if closed else np.vstack([pieces[:, 0], pieces[-1:, 3]]))[:, 3:]
    marks = np.arange(len(extras), dtype=float)
    rolls = -extras[:, 0] if is_mirror(matrix) else extras[:, 0]
    return Spline(control, closed, marks, rolls=rolls, radii=extras[:, 1], smooth=False)


def is_mirror(matrix: Floats) -> bool:
    """A mirror swaps left and right."""
    return bool(np.linalg.det(matrix[:3, :3]) < 0)


def _nurbs_pieces(spline: Struct, points: Floats, weights: Floats) -> Floats:
    order = max(2, min(spline.order_u, len(points)))
    knots = knot_vector(len(points), order, spline.use_cyclic_u, spline.use_endpoint_u, spline.use_bezier_u)
    if knots[order - 1] == knots[len(knots) - order] or not (weights > 0).all():
        raise SplineToolsError(
            "This NURBS spline has too few points for its order, or a weight of 0. "
            "Add points, lower its order, or raise the weight."
        )
    if spline.use_bezier_u and spline.use_cyclic_u and len(points) % (order - 1):
        raise SplineToolsError(
            f"A cyclic NURBS spline of order {order} with Bezier knots needs a multiple of {order - 1} "
            f"points, and this one has {len(points)}. Add points, or switch Bezier off."
        )
    return nurbs_as_cubics(points, weights, knots, order)


def bezier_fields(control: Floats, closed: bool) -> dict[str, Floats]:
    """The points and handles of these segments. An open end's outer handle mirrors the inner one."""
    if closed:
        return dict(
            zip(BEZIER_FIELDS, (control[:, 0], np.roll(control[:, 2], 1, 0), control[:, 1]), strict=True)
        )
    return {
        "co": np.vstack([control[:, 0], control[-1, 3]]),
        "handle_left": np.vstack([2 * control[0, 0] - control[0, 1], control[:, 2]]),
        "handle_right": np.vstack([control[:, 1], 2 * control[-1, 3] - control[-1, 2]]),
    }


def copy_splines(source: Struct, target: Struct) -> None:
    """In place of the target's own."""
    target.splines.clear()
    for each in source.splines:
        copy = target.splines.new(each.type)
        points_of(copy).add(len(points_of(each)) - 1)
        is_bezier = each.type == "BEZIER"
        for name in ("handle_left_type", "handle_right_type") if is_bezier else ():
            types = np.empty(len(each.bezier_points), np.int32)
            each.bezier_points.foreach_get(name, types)
            copy.bezier_points.foreach_set(name, types)
        for name in (*BEZIER_FIELDS[: 3 if is_bezier else 1], "tilt", "radius"):
            points_of(copy).foreach_set(name, read_field(each, name).astype(np.float32).ravel())
        for name in _SPLINE_OPTIONS:
            setattr(copy, name, getattr(each, name))


def write_bezier(curve: Struct, fields: dict[str, Floats], closed: bool, straight: bool = False) -> None:
    """Makes the curve's first spline hold these points, and leaves the curve's other settings alone."""
    count = len(fields["co"])
    spline = curve.splines[0] if curve.splines else None
    if spline is None or spline.type != "BEZIER" or len(spline.bezier_points) != count:
        resolution = spline.resolution_u if spline else curve.resolution_u
        curve.splines.clear()
        spline = curve.splines.new("BEZIER")
        spline.bezier_points.add(count - 1)
        spline.resolution_u = resolution
    spline.use_cyclic_u = closed
    for name in ("handle_left_type", "handle_right_type"):
        spline.bezier_points.foreach_set(name, np.full(count, _VECTOR if straight else _FREE, np.int32))
    for name, values in {"radius": np.ones(count), "tilt": np.zeros(count), **fields}.items():
        spline.bezier_points.foreach_set(name, values.astype(np.float32).ravel())
    curve.update_tag()
