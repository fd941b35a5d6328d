"""The mesh under the water: a new grid, or what the user's own needs."""

import math
from typing import Any

import numpy as np
from bpy.types import Mesh, Object

from ...blender import context, rollback
from ...blender.meshes import read_attribute
from ...core.arrays import norm
from .settings import MAX_SUBDIVISIONS

_OUTLINE_FACES = 100_000


def replace_with_grid(mesh: Mesh, size: float, resolution: int) -> None:
    """Fills the mesh with a smooth square about its origin, with UVs from 0 to 1."""
    side = np.linspace(0, 1, resolution, dtype=np.float32)
    uv = np.stack(np.meshgrid(side, side), axis=-1).reshape(-1, 2)
    points = np.pad((uv - np.float32(0.5)) * np.float32(size), ((0, 0), (0, 1)))
    index = np.arange(resolution**2, dtype=np.int32).reshape(resolution, resolution)
    corners = np.stack([index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]], axis=-1).ravel()

    def fill() -> None:
        data: Any = mesh
        data.clear_geometry()
        data.vertices.add(len(points))
        data.loops.add(len(corners))
        data.polygons.add(len(corners) // 4)
        data.attributes["position"].data.foreach_set("vector", points.ravel())
        data.attributes[".corner_vert"].data.foreach_set("value", corners)
        data.polygons.foreach_set("loop_start", np.arange(0, len(corners), 4, dtype=np.uint32))
        data.uv_layers.new(name="UVMap").uv.foreach_set("vector", uv[corners].ravel())
        data.update(calc_edges=True)

    rollback.on_success(fill)


def spacing_of(sea: Object) -> float:
    """The mean length of its edges, in the world."""
    mesh: Any = sea.data
    ends = read_attribute(mesh, ".edge_verts", "INT32_2D", len(mesh.edges))[:: len(mesh.edges) // 1000 + 1]
    a, b = read_attribute(mesh, "position", "FLOAT_VECTOR", len(mesh.vertices))[ends.T]
    return (
        float(norm((b - a) @ np.array(context.evaluated(sea).matrix_world)[:3, :3].T).mean())
        if len(ends)
        else 0.0
    )


def subdivisions_for(mesh: Mesh) -> int:
    """0, unless every vertex is on the rim, as in an outline or a ribbon, which leaves waves no room."""
    # Without inner vertices, the faces join as a tree or a ring: by no more edges than there are faces.
    inner_edges = len(mesh.loops) - len(mesh.edges)
    if not mesh.polygons or inner_edges > len(mesh.polygons):
        return 0
    return min(max(math.floor(math.log(4 * _OUTLINE_FACES / len(mesh.loops), 4)), 0), MAX_SUBDIVISIONS)
