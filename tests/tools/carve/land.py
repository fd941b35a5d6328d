"""Terrains to test on, and heights of what Blender evaluated."""

import bpy
import numpy as np
from mathutils.bvhtree import BVHTree

from tests.support import add_object, evaluated, vertices


def hills(x, y):
    return 6 * np.sin(x / 17) * np.cos(y / 23) + 1.5 * np.sin(x / 5 + y / 7)


def flat(x, y):
    return 0 * x


def ridge_and_valley(x, y):
    return 20 * np.exp(-(((x + 40) / 16) ** 2)) - 16 * np.exp(-(((x - 40) / 16) ** 2))


def terrain(height=hills, cells=50, size=200, name="Terrain"):
    x, y = np.meshgrid(*[np.linspace(-size / 2, size / 2, cells + 1)] * 2)
    firsts = (np.arange(cells)[:, None] * (cells + 1) + np.arange(cells)).ravel()
    mesh = bpy.data.meshes.new(name)
    points = np.stack([x, y, height(x, y)], axis=-1).reshape(-1, 3)
    mesh.from_pydata(points.tolist(), [], np.add.outer(firsts, (0, 1, cells + 2, cells + 1)).tolist())
    return add_object(name, mesh)


def tree_of(thing):
    points = vertices(thing).tolist()
    return BVHTree.FromPolygons(points, [each.vertices[:] for each in evaluated(thing).data.loop_triangles])


def heights(thing, points):
    """Of its top over each point; NaN where it has none."""
    tree = tree_of(thing)
    hits = (tree.ray_cast((x, y, 300), (0, 0, -1))[0] for x, y, *_ in np.asarray(points).tolist())
    return np.array([hit.z if hit else np.nan for hit in hits])


def along(path, count=400):
    return path.positions(np.linspace(0, path.length, count))
