"""Normals for morph targets.

An engine blends normals as it blends positions, though they do not change in proportion. So they are
fitted to the true normals of all frames, by least squares.
"""

from collections.abc import Iterator

import numpy as np
from bpy.types import Mesh
from mathutils.kdtree import KDTree

from ..blender import progress
from ..blender.meshes import positions_of, read_attribute
from ..blender.shape_keys import set_positions
from ..blender.types import Struct
from ..core.arrays import Floats, Ints, Z, norm, unit
from ..core.morph_basis import Morph

_BLOCK = 32
_UNSEEN = 0.02  # Radians, from a weight of 0 to one of 1.


def fitted_normals(mesh: Mesh, morph: Morph, tile: float) -> tuple[Floats, Floats]:
    """The base's and the targets', for each vertex, or for each corner of a mesh with sharp edges."""
    frames = len(morph.weights)
    solver = np.linalg.pinv(np.column_stack([np.ones(frames), morph.weights])).astype(np.float32)
    fitted = np.zeros((len(solver), _normals(mesh).size), np.float32)
    for rows in progress.shown(np.split(np.arange(frames), range(_BLOCK, frames, _BLOCK))):
        normals = []
        for positions in morph.on_frames(rows):
            set_positions(mesh, positions)
            normals.append(_normals(mesh))
        fitted += solver[:, rows] @ np.array(normals)
    set_positions(mesh, morph.on_frames(np.arange(1))[0])
    shapes = fitted.reshape(len(solver), -1, 3)
    for these, those in _seams(mesh, tile) if tile and is_smooth(mesh) else ():
        shapes[:, these] = shapes[:, those] = (shapes[:, these] + shapes[:, those]) / 2
    base, vertices = shapes[0], vertices_of_normals(mesh)
    for target, turns, weight in zip(morph.targets, shapes[1:], morph.weights.mean(axis=0), strict=True):
        is_idle = ~target.any(axis=1)[vertices] & (norm(turns) < _UNSEEN)  # A file can leave those out.
        base[is_idle] += weight * turns[is_idle]
        turns[is_idle] = 0
    # The base's must have length 1. Scaling all of a vertex's alike turns none of their blends.
    lengths = np.linalg.norm(base, axis=1, keepdims=True)
    return unit(base, Z).astype(np.float32), shapes[1:] / np.maximum(lengths, 1e-6)


def _seams(mesh: Mesh, tile: float) -> Iterator[tuple[list[int], list[int]]]:
    """For X and for Y, the vertices that meet when tiles are laid. Each has only half of its faces."""
    faces = np.bincount(
        read_attribute(mesh, ".corner_edge", "INT", len(mesh.loops)), minlength=len(mesh.edges)
    )
    rim = np.unique(read_attribute(mesh, ".edge_verts", "INT32_2D", len(mesh.edges))[faces == 1]).tolist()
    points = positions_of(mesh)
    tree: Struct = KDTree(len(rim))
    for index in rim:
        tree.insert(points[index], index)
    tree.balance()
    for shift in tile * np.eye(3)[:2]:
        found = ((index, tree.find_range(points[index] + shift, 1e-4 * tile)) for index in rim)
        pairs = [(index, near[0][1]) for index, near in found if near]
        yield [first for first, _ in pairs], [second for _, second in pairs]


def _normals(mesh: Struct) -> Floats:
    source = mesh.vertex_normals if is_smooth(mesh) else mesh.corner_normals
    normals = np.empty(3 * len(source), np.float32)
    source.foreach_get("vector", normals)
    return normals


def is_smooth(mesh: Struct) -> bool:
    return bool(mesh.normals_domain == "POINT" and not mesh.has_custom_normals)


def vertices_of_normals(mesh: Mesh) -> Ints:
    if is_smooth(mesh):
        return np.arange(len(mesh.vertices))
    return np.asarray(read_attribute(mesh, ".corner_vert", "INT", len(mesh.loops)))
