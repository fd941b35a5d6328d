"""The mesh under the water: a new grid, or what the user's own needs."""

import math
from collections.abc import Sequence

import numpy as np
from bpy.types import Mesh, Object
from mathutils import Matrix

from ...blender import objects, rollback
from ...blender.meshes import layers_of, positions_of, read_attribute, write_attribute
from ...blender.sampling import current_matrices
from ...blender.types import Struct, mesh_of
from ...core.arrays import Floats, Ints, lerp, norm, translation
from ...core.errors import SplineToolsError
from .settings import MAX_SUBDIVISIONS
from .spectrum import GOLDEN

_OUTLINE_FACES = 100_000


def middle_of(sea: Object) -> Floats:
    """Of its mesh at rest, in its own space. Unlike the origin, it stays when a transform is applied."""
    points = positions_of(mesh_of(sea))
    return np.round(points.mean(axis=0, dtype=float), 5) + 0.0 if len(points) else np.zeros(3)


def set_grid(sea: Object, size: float, resolution: int, before: Sequence[float] | None) -> Floats:
    """Makes the mesh a smooth square. What was painted or sculpted on it stretches along, about its centre.

    `before` is the size and the resolution that it has, if it is a grid already. The mesh changes only when
    all else has worked, so this returns the stretch to come: of the mesh, or for a new one of a unit square.
    """
    mesh = objects.own_data(sea)
    if not before:
        rollback.on_success(lambda: _fill(mesh, size, resolution))
        return np.diag((size, size, 1, 1))
    old_size, count = before[0], int(before[1])
    if count != resolution and (mesh.shape_keys or not _is_grid(mesh, count)):
        raise SplineToolsError(
            f'The grid of "{sea.name}" has shape keys or was cut by hand, which another resolution would '
            f"lose. Set it back to {count}, and raise the subdivisions for a finer mesh."
        )
    points = positions_of(mesh)
    centre = (points.min(axis=0) + points.max(axis=0)) / 2 if len(points) else np.zeros(3)
    stretch = translation(centre) @ np.diag((size / old_size, size / old_size, 1, 1)) @ translation(-centre)

    def change() -> None:
        mesh.transform(Matrix(stretch.tolist()), shape_keys=True)
        if count != resolution:
            _resample(sea, size, count, resolution)
        mesh.update()

    rollback.on_success(change)
    return stretch


def _uvs(resolution: int) -> Floats:
    side = np.linspace(0, 1, resolution, dtype=np.float32)
    return np.stack(np.meshgrid(side, side), axis=-1).reshape(-1, 2)


def _points(size: float, resolution: int) -> Floats:
    return np.pad((_uvs(resolution) - np.float32(0.5)) * np.float32(size), ((0, 0), (0, 1)))


def _corners(resolution: int) -> Ints:
    index = np.arange(resolution**2, dtype=np.int32).reshape(resolution, resolution)
    return np.stack([index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]], axis=-1).ravel()


def _is_grid(mesh: Mesh, resolution: int) -> bool:
    corners = read_attribute(mesh, ".corner_vert", "INT", len(mesh.loops))
    return len(mesh.vertices) == resolution**2 and np.array_equal(corners, _corners(resolution))


def _fill(mesh: Struct, size: float, resolution: int) -> None:
    points, corners = _points(size, resolution), _corners(resolution)
    mesh.clear_geometry()
    mesh.vertices.add(len(points))
    mesh.loops.add(len(corners))
    mesh.polygons.add(len(corners) // 4)
    write_attribute(mesh, "position", points, "FLOAT_VECTOR")
    write_attribute(mesh, ".corner_vert", corners, "INT", "CORNER")
    mesh.polygons.foreach_set("loop_start", np.arange(0, len(corners), 4, dtype=np.uint32))
    mesh.uv_layers.new(name="UVMap").uv.foreach_set("vector", _uvs(resolution)[corners].ravel())
    mesh.update(calc_edges=True)


def _resample(sea: Struct, size: float, before: int, after: int) -> None:
    mesh = sea.data
    layers = [each for each in layers_of(mesh) if each.domain != "EDGE" and not each.name.startswith(".")]
    weights = {group.name: np.zeros(before**2) for group in sea.vertex_groups}
    columns = list(weights.values())
    for vertex in mesh.vertices if weights else ():
        for each in vertex.groups:
            columns[each.group][vertex.index] = each.weight
    colors = mesh.color_attributes.active_color_name, mesh.color_attributes.default_color_name

    _fill(mesh, size, after)
    for name, kind, domain, values in layers:
        if name == "position":  # Only how far it was sculpted, so that a flat grid stays exact.
            values = _points(size, after) + _stretched(values - _points(size, before), before, after)
        elif domain == "FACE":
            cells = ((np.arange(after - 1) + 0.5) * (before - 1) / (after - 1)).astype(int)
            values = values[(cells[:, None] * (before - 1) + cells).ravel()]
        elif domain == "CORNER":
            on_vertices = np.empty((before**2, *values.shape[1:]), values.dtype)
            on_vertices[_corners(before)] = values
            values = _stretched(on_vertices, before, after)[_corners(after)]
        else:
            values = _stretched(values, before, after)
        write_attribute(mesh, name, values, kind, domain)
    mesh.color_attributes.active_color_name, mesh.color_attributes.default_color_name = colors
    for name, column in weights.items():
        group, stretched = (
            sea.vertex_groups.get(name) or sea.vertex_groups.new(name=name),
            _stretched(column, before, after),
        )
        for index in np.flatnonzero(stretched).tolist():
            group.add([index], stretched[index], "REPLACE")


def _stretched(values: Struct, before: int, after: int) -> Struct:
    """From one value a vertex of a grid to the same for another: bilinear, or nearest for whole numbers."""
    at = np.linspace(0, before - 1, after)
    rows = values.reshape(before, before, -1)
    if values.dtype.kind != "f":
        nearest = np.rint(at).astype(int)
        return rows[nearest][:, nearest].reshape(after**2, *values.shape[1:])
    low = np.minimum(at.astype(int), before - 2)
    for _ in range(2):
        rows = lerp(rows[low], rows[low + 1], (at - low).astype(values.dtype)[:, None, None]).swapaxes(0, 1)
    return rows.reshape(after**2, *values.shape[1:])


def spacing_of(sea: Object) -> float:
    """The longer side of its finest faces, in the world, from a sample of them."""
    mesh = mesh_of(sea)
    picks = np.unique(np.arange(200) * GOLDEN % 1 * len(mesh.polygons) // 1) if mesh.polygons else ()
    corners = [[mesh.vertices[each].co for each in mesh.polygons[int(face)].vertices[:3]] for face in picks]
    if not corners:
        return 0.0
    sides = norm(np.diff(np.array(corners), axis=1) @ current_matrices([sea])[0, :3, :3].T)
    return float(np.quantile(sides.max(axis=1), 0.1))


def subdivisions_for(mesh: Mesh) -> int:
    """0, unless every vertex is on the rim, as in an outline or a ribbon, which leaves waves no room."""
    # Without inner vertices, the faces join as a tree or a ring: by no more edges than there are faces.
    inner_edges = len(mesh.loops) - len(mesh.edges)
    if not mesh.polygons or inner_edges > len(mesh.polygons):
        return 0
    return min(max(math.floor(math.log(4 * _OUTLINE_FACES / len(mesh.loops), 4)), 0), MAX_SUBDIVISIONS)
