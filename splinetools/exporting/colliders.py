"""Plain meshes for an engine's physics, under the names by which it knows them."""

from collections.abc import Iterator

import bmesh
import bpy
import numpy as np
from bpy.types import Mesh, Object
from mathutils.bvhtree import BVHTree

from ..blender import context, progress
from ..blender.meshes import positions_of, read_attribute
from ..blender.types import Struct
from ..core.arrays import Floats, Ints, cross, dot, norm, unit
from ..engine.memory import Report
from ..engine.recipe import recipe_of, recipes_of
from ..tools.extrude.extrusion import EXTRUDE
from ..tools.ocean.tool import OCEAN
from .model import Model, Node
from .surfaces import triangles_of

_TOLERANCE = 0.002  # Of the distance round the profile.

Solid = tuple[Floats, Ints]
"""Points and triangles."""


def add_colliders(model: Model, nodes: dict[Object, Node], convex: bool) -> None:
    """Godot takes any mesh. Unreal takes the convex hull of each, so it gets many small ones."""
    for owner, node in nodes.items():
        recipe = recipe_of(owner, EXTRUDE)
        if not recipe or not isinstance(node.data, Mesh) or recipes_of(owner, OCEAN):  # A river is not solid.
            continue
        if convex:
            length = Report.of(recipe).figures["length"] * context.metres_per_unit()
            pieces = _Pieces(node.data, length).solids()
            solids = {f"UCX_{node.name}_{number:02}": each for number, each in enumerate(pieces)}
        else:
            solids = {f"{node.name}-colonly": (positions_of(node.data), triangles_of(node.data))}
        for name, (points, triangles) in solids.items():
            mesh = bpy.data.meshes.new(f"Collider {len(model.names)}")
            mesh.from_pydata(points.tolist(), [], triangles.tolist(), shade_flat=False)
            model.names[mesh] = name
            model.nodes.append(Node(name, node.world, node, mesh))


class _Pieces:
    """Halves the faces until the hull of each part lies close to the surface."""

    def __init__(self, mesh: Struct, length: float) -> None:
        self._points, self._triangles = positions_of(mesh).astype(float), triangles_of(mesh)
        corners = self._points[self._triangles]
        areas = cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) / 2
        self._normals, self._centres = unit(areas), corners.mean(axis=1)
        self._tolerance = _TOLERANCE * float(norm(areas).sum()) / length
        self._is_closed = len(mesh.loops) == 2 * len(mesh.edges)
        self._tree: Struct = BVHTree.FromPolygons(self._points.tolist(), self._triangles.tolist())
        self._faces = np.empty(len(corners), np.int32)
        mesh.loop_triangle_polygons.foreach_get("value", self._faces)
        self._materials = read_attribute(mesh, "material_index", "INT", len(mesh.polygons))[self._faces]
        self._has_area = norm(areas) > 0

    def solids(self) -> Iterator[Solid]:
        chosen = (
            np.flatnonzero((self._materials == each) & self._has_area) for each in np.unique(self._materials)
        )
        waiting = [island for each in chosen for island in self._islands(each)]
        for island in progress.shown(waiting):
            yield from self._split(island)

    def _split(self, part: Ints) -> Iterator[Solid]:
        hull = self._hull(part)
        faces, face_of = np.unique(self._faces[part], return_inverse=True)
        if len(faces) == 1 or self._fits(hull, part):
            yield from [hull] if len(hull[1]) else []
            return
        sums = np.column_stack([np.bincount(face_of, each) for each in self._centres[part].T])
        centres = sums / np.bincount(face_of)[:, None]
        centres -= centres.mean(axis=0)
        along = centres @ np.linalg.eigh(centres.T @ centres)[1][:, -1]
        # The widest gap near the middle lies between two rings.
        order, quarter = np.argsort(along), len(faces) // 4
        cut = quarter + 1 + np.diff(along[order][quarter : len(faces) - quarter]).argmax()
        is_first = np.isin(face_of, order[:cut])
        for half in (part[is_first], part[~is_first]):
            yield from self._split(half)

    def _islands(self, part: Ints) -> list[Ints]:
        triangles, labels = self._triangles[part], np.arange(len(self._points))
        while len(part) and (np.ptp(labels[triangles], axis=1) > 0).any():
            np.minimum.at(labels, labels[triangles], labels[triangles].min(axis=1, keepdims=True))
            while (labels != labels[labels]).any():
                labels = labels[labels]
        of_triangle = labels[triangles[:, 0]]
        return [part[of_triangle == each] for each in np.unique(of_triangle)]

    def _hull(self, part: Ints) -> Solid:
        """A flat part is given some thickness, behind it."""
        points = self._points[np.unique(self._triangles[part])]
        middle, facing = points.mean(axis=0), unit(self._normals[part].sum(axis=0))
        if np.ptp(points @ facing) < 2 * self._tolerance and (self._normals[part] @ facing).min() > 0.9:
            points = np.vstack([points, points - self._tolerance * facing])
        shell: Struct = bmesh.new()
        try:
            vertices = [shell.verts.new(each) for each in (points - middle).tolist()]
            shell.verts.index_update()
            bmesh.ops.convex_hull(shell, input=vertices)
            triangles = np.array([[each.index for each in face.verts] for face in shell.faces], int).reshape(
                -1, 3
            )
        finally:
            shell.free()
        used, triangles = np.unique(triangles, return_inverse=True)
        return points[used], triangles.reshape(-1, 3)

    def _fits(self, hull: Solid, part: Ints) -> bool:
        """Neither does it bury a face, nor does it stand out into the air."""
        points, triangles = hull
        if not len(triangles):
            return False
        skin: Struct = BVHTree.FromPolygons(points.tolist(), triangles.tolist())
        lifted = self._centres[part] + self._normals[part] * self._tolerance
        for point, normal in zip(lifted.tolist(), self._normals[part].tolist(), strict=True):
            if skin.ray_cast(point, normal)[0] is not None:
                return False
        corners = points[triangles]
        probes = np.vstack(
            [corners.mean(axis=1), ((corners + np.roll(corners, 1, axis=1)) / 2).reshape(-1, 3)]
        )
        for probe in probes:
            place, normal, _, distance = self._tree.find_nearest(probe.tolist())
            is_behind = dot(probe - place[:], np.array(normal)) < -distance / 2
            if distance > self._tolerance * (1 + is_behind) and not (is_behind and self._is_closed):
                return False
        return True
