"""A hilly island on its sea bed, with the sea's level at Z = 0."""

import bmesh
import numpy as np

from ..blender.types import Struct
from ..core.arrays import Floats, lerp, smoothstep
from .solids import BEACH, LAND, Body

_SIDE, _CELLS = 200.0, 100
_DEPTH = 16.0
_GRASS_LINE = 1.6
_HEADLAND, _HEADLAND_HEIGHT = (37.0, -39.0), 6.0
# X, Y, radius and height.
_HILLS = ((-40, 12, 11, 14), (-12, 19, 17, 19), (22, 18, 15, 11), (-24, -16, 15, 5), (26, -16, 14, 5))


def hills() -> Body:
    steps = np.linspace(-1, 1, _CELLS + 1)
    steps = _SIDE / 2 * steps * (0.75 + 0.25 * steps**4)  # The deep water needs fewer faces.
    x, y = (each.ravel() for each in np.meshgrid(steps, steps))
    number = np.arange(x.size).reshape(_CELLS + 1, -1)
    quads = np.stack([number[:-1, :-1], number[:-1, 1:], number[1:, 1:], number[1:, :-1]], -1).reshape(-1, 4)
    mesh: Struct = bmesh.new()
    vertices = [mesh.verts.new(each) for each in np.column_stack([x, y, _height(x, y)]).tolist()]
    faces = [mesh.faces.new([vertices[each] for each in quad]) for quad in quads.tolist()]
    # Cut along the edge of the grass, which whole faces would make a row of teeth.
    bmesh.ops.bisect_plane(
        mesh,
        geom=[*vertices, *mesh.edges, *faces],
        dist=0.04,
        plane_co=(0, 0, _GRASS_LINE),
        plane_no=(0, 0, 1),
    )
    mesh.verts.index_update()
    # In 64ths, which are exact in few bits, so that a saved file is small.
    points = np.round(np.array([each.co[:] for each in mesh.verts]) * 64) / 64
    body = Body(
        list(map(tuple, points.tolist())),
        [tuple(each.index for each in face.verts) for face in mesh.faces],
        [LAND if face.calc_center_median().z > _GRASS_LINE else BEACH for face in mesh.faces],
    )
    mesh.free()
    return body


def _height(x: Floats, y: Floats) -> Floats:
    def within(east: float, north: float, wide: float, deep: float) -> Floats:
        """About how far inside an ellipse."""
        return np.asarray((1 - np.hypot((x - east) / wide, (y - north) / deep)) * min(wide, deep))

    def either(*distances: Floats) -> Floats:
        return np.asarray(3 * np.logaddexp.reduce(np.array(distances) / 3))

    coast = either(within(-2, 8, 66, 48), within(-34, -24, 26, 22), within(35, -31, 14, 20))
    inland = -either(-coast, within(2, -38, 13, 32)) + 1.2 * _bumps(x / 7, y / 7)
    # The south-west has a beach, and the rest is steep.
    steepness = lerp(np.array(0.5), np.array(0.12), smoothstep(np.clip(within(-48, -44, 48, 36) / 12, 0, 1)))
    shelf = 5.5 * np.tanh(np.maximum(inland, 0) * steepness / 5.5)
    bed = _DEPTH * np.tanh(
        (np.minimum(inland, 0) * steepness**1.3 - np.minimum(inland, 0) ** 2 / 170) / _DEPTH
    )
    rise = sum(h * np.exp(-((x - a) ** 2 + (y - b) ** 2) / r**2) for a, b, r, h in _HILLS)
    rough = 1 + 0.09 * _bumps(x / 5 + 3, y / 5) + 0.03 * _bumps(y / 2, x / 2)
    land = bed + (shelf + rise * smoothstep(np.clip(inland / 16, 0, 1))) * rough
    from_edge = within(*_HEADLAND, 15, 15) + 0.7 * _bumps(x / 2.5, y / 2.5)
    return lerp(land, np.array(_HEADLAND_HEIGHT), smoothstep(np.clip(from_edge / 5, 0, 1)))


def _bumps(x: Floats, y: Floats) -> Floats:
    return np.asarray(np.sin(x + 1.3 * np.sin(0.7 * y)) * np.cos(1.1 * y + np.sin(0.6 * x + 2)))
