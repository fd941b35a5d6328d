"""Carving hills of 1 km square for 2 km of road. The size is the terrain's number of vertices."""

import itertools
import math
from collections.abc import Callable

import bpy
import numpy as np
from bpy.types import Object

from splinetools.blender import context, meshes, objects
from splinetools.blender.types import Struct, mesh_of
from splinetools.tools.carve import carve
from splinetools.tools.extrude import extrude
from splinetools.tools.path import build_path, waypoints_of

from .case import Case


def hills(vertices: int) -> Object:
    side = round(math.sqrt(vertices))
    x, y = np.meshgrid(*[np.linspace(0, 1000, side)] * 2)
    z = (
        14 * np.sin(x / 90) * np.cos(y / 70)
        + 4 * np.sin(x / 23 + y / 31)
        + 0.4 * np.sin(x / 4) * np.sin(y / 5)
    )
    firsts = (np.arange(side - 1)[:, None] * side + np.arange(side - 1)).ravel()
    mesh: Struct = bpy.data.meshes.new("Hills")
    mesh.vertices.add(side**2)
    mesh.loops.add(4 * len(firsts))
    mesh.polygons.add(len(firsts))
    mesh.polygons.foreach_set("loop_start", np.arange(0, 4 * len(firsts), 4, dtype=np.uint32))
    meshes.write_attribute(mesh, "position", np.stack([x, y, z], axis=-1).reshape(-1, 3), "FLOAT_VECTOR")
    meshes.write_attribute(
        mesh, ".corner_vert", np.add.outer(firsts, (0, 1, side + 1, side)), "INT", "CORNER"
    )
    mesh.update(calc_edges=True)
    mesh.uv_layers.new()
    return objects.new_object("Hills", mesh)


def _scene(vertices: int) -> tuple[Object, Object]:
    land = hills(vertices)
    points = [(60 + 44 * step, 500 + 195 * math.sin(0.7 * step), 30) for step in range(21)]
    return land, build_path(points, ground=land, max_grade=0.08)


def _nudging(moved: Object) -> Callable[[], None]:
    steps = itertools.cycle((1, -1))

    def nudge() -> None:
        moved.location.y += next(steps)
        context.view_layer().update()

    return nudge


def carved(vertices: int) -> Callable[[], None]:
    hills, path = _scene(vertices)
    carve(hills, extrude(path, "ROAD", width=8))
    return _nudging(waypoints_of(path)[10])


def shrinkwrapped(vertices: int) -> Callable[[], None]:
    hills, path = _scene(vertices)
    road = objects.new_object("Copy", mesh_of(extrude(path, "ROAD", width=8)).copy())
    bpy.data.batch_remove([each for each in bpy.data.objects if each not in (hills, road)])
    modifier: Struct = hills.modifiers.new("Shrinkwrap", "SHRINKWRAP")
    modifier.target, modifier.wrap_method = road, "NEAREST_SURFACEPOINT"
    return _nudging(road)


CASES = [
    Case(
        "Move a waypoint of 2 km of road, which carves 250,000 vertices",
        "Shrinkwrap onto the road",
        carved,
        shrinkwrapped,
        250_000,
        3,
        1.5,
    )
]
