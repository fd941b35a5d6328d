"""One mesh, sampled over the clip."""

from contextlib import closing

import bpy
import numpy as np
from bpy.types import Depsgraph, Key, Object
from mathutils import Matrix
from mathutils.bvhtree import BVHTree
from mathutils.interpolate import poly_3d_calc

from ..blender.dependencies import modifiers_of
from ..blender.meshes import positions_of, read_attribute
from ..blender.sampling import evaluated_frames
from ..blender.shape_keys import is_frozen_key, require_room, warn_if_rough
from ..blender.types import Struct
from ..core.arrays import Floats, Ints
from ..core.errors import SplineToolsError, warn
from ..core.morph_basis import MAX_TARGETS, TOLERANCE, Morph, MorphFit
from .clip import Clip
from .model import Deformation


def take_materials(mesh: Struct, shown: Struct) -> None:
    """A slot that is linked to the object overrides the mesh's material, as in a linked duplicate."""
    for index, slot in enumerate(shown.material_slots[: len(mesh.materials)]):
        if slot.link == "OBJECT":
            mesh.materials[index] = slot.material and slot.material.original


class Surface:
    """A copy of an evaluated mesh on the first frame, through `matrix`."""

    def __init__(self, name: str, mesh: Struct, matrix: Floats) -> None:
        self.name, self.mesh, self.matrix = name, mesh, matrix
        if (matrix != np.eye(4)).any():
            mesh.transform(Matrix(matrix.tolist()), shape_keys=True)
        if np.linalg.det(matrix) < 0:
            mesh.flip_normals()

    def add(self, shown: Struct, depsgraph: Depsgraph) -> None:
        """The next sample. None, for an instance that is absent."""

    def repeats(self, these: Ints, those: Ints) -> bool:
        """Whether these samples are the same as those."""
        return True

    def deformation(self, samples: int) -> Deformation | None:
        return None


class Keyed(Surface):
    """A mesh that only the user's shape keys move. They keep their names, so that a game can play them."""

    def __init__(self, source: Struct, matrix: Floats, depsgraph: Depsgraph) -> None:
        super().__init__(source.data.name, source.data.copy(), matrix)
        self._key: Key = source.data.shape_keys
        self._weights: list[list[float]] = []
        self.add(None, depsgraph)
        self.mesh.shape_keys.animation_data_clear()
        for block in self.mesh.shape_keys.key_blocks:
            block.mute = False
        take_materials(self.mesh, source)

    @staticmethod
    def suits(source: Struct) -> bool:
        key = source.data.shape_keys if source.type == "MESH" else None
        if not key or modifiers_of(source) or source.data.is_editmode or source.show_only_shape_key:
            return False
        basis, *others = key.key_blocks
        is_plain = all(each.relative_key == basis and not each.vertex_group for each in others)
        is_own = not all(is_frozen_key(each.name) for each in others)
        is_free = source.parent_type not in ("ARMATURE", "LATTICE")
        return bool(key.use_relative and is_plain and is_own and is_free and len(others) <= MAX_TARGETS)

    def add(self, shown: Struct, depsgraph: Depsgraph) -> None:
        blocks = self._key.evaluated_get(depsgraph).key_blocks[1:]
        self._weights.append([0.0 if each.mute else each.value for each in blocks])

    def repeats(self, these: Ints, those: Ints) -> bool:
        weights = np.array(self._weights)
        return np.allclose(weights[these], weights[those], atol=1e-3)

    def deformation(self, samples: int) -> Deformation:
        return Deformation(np.array(self._weights[:samples]))


class Morphed(Surface):
    """A mesh that may move in any way."""

    def __init__(
        self, name: str, mesh: Struct, matrix: Floats, clip: Clip, tolerance: float = TOLERANCE
    ) -> None:
        require_room(name, len(mesh.vertices), len(clip.mesh_rows))
        self._edges = _edges_of(mesh)
        super().__init__(name, mesh, matrix)
        self._last = positions_of(mesh)
        self._fit = MorphFit(self._last, tolerance)
        self._carrier: Morphed | None = None
        self.is_stable = self.keeps_count = True
        """Whether it has kept its vertices and edges so far."""

    def add(self, shown: Struct, depsgraph: Depsgraph) -> None:
        if shown:
            mesh: Struct = (
                shown.data if shown.type == "MESH" and not shown.data.is_editmode else shown.to_mesh()
            )
            self.keeps_count &= len(mesh.vertices if mesh else ()) == len(self._last)
            self.is_stable &= self.keeps_count and (not mesh or np.array_equal(_edges_of(mesh), self._edges))
            if self.is_stable and mesh:
                turn, shift = self.matrix[:3, :3].T.astype(np.float32), self.matrix[:3, 3].astype(np.float32)
                self._last = positions_of(mesh) @ turn + shift
            shown.to_mesh_clear()
        if self.is_stable:
            self._fit.add(self._last)

    def repeats(self, these: Ints, those: Ints) -> bool:
        return (self._carrier or self)._fit.repeats(these, those)

    def deformation(self, samples: int) -> Deformation | None:
        morph = self._carried(self._carrier, samples) if self._carrier else self._fit.morph(samples)
        warn_if_rough(self.name, morph)
        return Deformation(morph.weights, morph) if len(morph.targets) else None

    def rest_on_stable_mesh(self, source: Object | None, clip: Clip) -> None:
        """Modifiers such as Decimate and Boolean make another mesh on each frame, which no format holds.

        Their result on the first frame then moves with the mesh that they were given.
        """
        copy = source.copy() if source else None
        for modifier in reversed(modifiers_of(copy) if copy and self.mesh.polygons else []):
            assert copy
            modifier.show_viewport = False
            carrier = self._sampled(copy, clip)
            if carrier.is_stable and carrier.mesh.polygons and carrier._fit.moves:
                self._carrier = carrier
                if not self.keeps_count:
                    warn(f'"{self.name}" keeps the faces that "{modifier.name}" gives it on the first frame.')
                return
        raise SplineToolsError(
            f'"{self.name}" gains or loses faces as it plays, which neither .glb nor .fbx can hold. '
            "Apply or switch off the modifier that does that, or hide the object from renders."
        )

    def _sampled(self, source: Object, clip: Clip) -> "Morphed":
        frames = (clip.first + clip.mesh_rows).tolist()
        with closing(evaluated_frames([source], frames)) as depsgraphs:
            first = bpy.data.meshes.new_from_object(source.evaluated_get(next(depsgraphs)))
            surface = Morphed(self.name, first, self.matrix, clip)
            for depsgraph in depsgraphs:
                surface.add(source.evaluated_get(depsgraph), depsgraph)
                if not surface.is_stable:
                    break
        return surface

    def _carried(self, carrier: "Morphed", samples: int) -> Morph:
        points, triangles, first = (
            positions_of(carrier.mesh),
            triangles_of(carrier.mesh),
            positions_of(self.mesh),
        )
        tree: Struct = BVHTree.FromPolygons(points.tolist(), triangles.tolist())
        nearest = [tree.find_nearest(each) for each in first.tolist()]
        corners = triangles[[each[2] for each in nearest]]
        shares = [
            poly_3d_calc(at, each[0]) for at, each in zip(points[corners].tolist(), nearest, strict=True)
        ]
        return carrier._fit.morph(samples).transferred(corners, np.array(shares), first)


def _edges_of(mesh: Struct) -> Ints:
    return np.asarray(read_attribute(mesh, ".edge_verts", "INT32_2D", len(mesh.edges)))


def triangles_of(mesh: Struct) -> Ints:
    triangles = np.empty((len(mesh.loop_triangles), 3), np.int32)
    mesh.loop_triangles.foreach_get("vertices", triangles.ravel())
    return triangles
