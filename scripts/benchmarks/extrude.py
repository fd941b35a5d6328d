"""Extruding, beside a bevelled curve of as many vertices."""

import itertools
import math
from collections.abc import Callable
from typing import Any

import bpy
import numpy as np

from splinetools.tools.extrude import extrude
from splinetools.tools.path import build_path

from .case import Case

_WAYPOINTS = 41
_TUBE_SIDES = 64
_ROAD_POINTS = 9


def _add(name: str, data: Any = None) -> Any:
    made = bpy.data.objects.new(name, data)
    bpy.data.scenes[0].collection.objects.link(made)
    return made


def _update() -> None:
    bpy.data.scenes[0].view_layers[0].update()


def _waypoints(count: int = _WAYPOINTS) -> list[Any]:
    empties = [_add(f"Waypoint.{index}") for index in range(count)]
    for index, empty in enumerate(empties):
        empty.location = (40 * index, 25 * math.sin(index), 4 * math.cos(0.7 * index))
    _update()
    return empties


def _curve_and_bevel(empties: list[Any], vertices: int, sides: int) -> tuple[Any, Any]:
    bevel: Any = bpy.data.curves.new("Bevel", "CURVE")
    outline = bevel.splines.new("POLY")
    outline.use_cyclic_u = True
    outline.points.add(sides - 1)
    for point, angle in zip(outline.points, np.linspace(0, math.tau, sides, endpoint=False), strict=True):
        point.co = (math.cos(angle), math.sin(angle), 0, 1)

    curve: Any = bpy.data.curves.new("Curve", "CURVE")
    curve.dimensions, curve.bevel_mode = "3D", "OBJECT"
    # Blender allows 1024 steps a segment, so a larger size takes more points between the waypoints.
    between = math.ceil(vertices / sides / (len(empties) - 1) / 1024)
    segments = between * (len(empties) - 1)
    spline = curve.splines.new("BEZIER")
    spline.bezier_points.add(segments)
    for index, point in enumerate(spline.bezier_points):
        before, after = empties[index // between], empties[-(-index // between)]
        point.co = before.location.lerp(after.location, index % between / between)
        point.handle_left_type = point.handle_right_type = "AUTO"
    spline.resolution_u = round(vertices / sides / segments)
    return _add("Curve", curve), _add("Bevel", bevel)


def _dragging(empty: Any) -> Callable[[], object]:
    steps = itertools.cycle((0.5, -0.5))

    def drag() -> None:
        empty.location.y += next(steps)
        _update()

    _update()
    return drag


def extrude_tube(vertices: int) -> Callable[[], object]:
    path = build_path(_waypoints())
    return lambda: extrude(path, sides=_TUBE_SIDES, rings=vertices // _TUBE_SIDES)


def bevel(vertices: int) -> Callable[[], object]:
    curve, outline = _curve_and_bevel(_waypoints(), vertices, _TUBE_SIDES)
    _update()

    def work() -> None:
        curve.data.bevel_object = outline
        _update()

    return work


def drag_road(vertices: int) -> Callable[[], object]:
    empties = _waypoints()
    extrude(build_path(empties), "ROAD", width=8, rings=vertices // _ROAD_POINTS)
    return _dragging(empties[_WAYPOINTS // 2])


def drag_hooked_curve(vertices: int) -> Callable[[], object]:
    empties = _waypoints()
    curve, outline = _curve_and_bevel(empties, vertices, _ROAD_POINTS)
    curve.data.bevel_object = outline
    between = (len(curve.data.splines[0].bezier_points) - 1) // (_WAYPOINTS - 1)
    for index, empty in enumerate(empties):
        hook = curve.modifiers.new("Hook", "HOOK")
        hook.object = empty
        hook.vertex_indices_set([3 * between * index + part for part in range(3)])
    return _dragging(empties[_WAYPOINTS // 2])


def drag_tube(vertices: int) -> Callable[[], object]:
    empties = _waypoints(20)
    extrude(build_path(empties), rings=vertices // 16)
    return _dragging(empties[10])


def drag_round_bevel(vertices: int) -> Callable[[], object]:
    empties = _waypoints(20)
    curve, outline = _curve_and_bevel(empties, vertices, 16)
    bpy.data.objects.remove(outline)
    curve.data.bevel_mode, curve.data.bevel_depth, curve.data.bevel_resolution = "ROUND", 0.5, 6
    point = (len(curve.data.splines[0].bezier_points) - 1) // 19 * 10
    hook = curve.modifiers.new("Hook", "HOOK")
    hook.object = empties[10]
    hook.vertex_indices_set([3 * point + part for part in range(3)])
    return _dragging(empties[10])


CASES = [
    Case(
        "Extrude a million vertices, with UVs",
        "a bevelled curve",
        extrude_tube,
        bevel,
        1_000_000,
        0.4,
        0.2,
        repeatable=False,
    ),
    Case(
        "Drag a waypoint under a 100,000-vertex road",
        "a hooked, bevelled curve",
        drag_road,
        drag_hooked_curve,
        100_000,
        1,
        0.5,
    ),
    Case(
        "Drag one of 20 waypoints under a 100,000-vertex tube",
        "a round bevel with one hook",
        drag_tube,
        drag_round_bevel,
        100_000,
        1,
        0.5,
    ),
]
