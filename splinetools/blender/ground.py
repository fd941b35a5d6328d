"""Mesh objects as ground. Reading a large terrain is slow, so the last few are kept until they change."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import cached_property

import bpy
import numpy as np
from bpy.types import ID, Collection, Mesh, Object

from ..core.arrays import Floats, Ints, transform
from ..core.errors import SplineToolsError
from ..core.ground.surface import Ground
from . import context, objects
from .dependencies import Aspect, Part, changes_over_time, stack_of
from .meshes import read_attribute
from .sampling import current_matrices, evaluated_frames, world_matrices
from .states import state_of
from .types import Struct, mesh_of

_KEPT = 4
_LEVELLED = ("SUBSURF", "MULTIRES")


@dataclass(frozen=True)
class Terrain:
    """An object's mesh, before a modifier or after all of them."""

    object: Object
    before: str = ""
    """The name of the shared node group whose modifier, and all after it, are left out."""
    for_render: bool = False

    @property
    def parts(self) -> list[Part]:
        return [Part(self.object), Part(self.object, Aspect.SHAPE, self.before)]

    @cached_property
    def frame(self) -> int | None:
        """One that changes over time is read on the scene's first frame, so that no result hangs on now."""
        return context.scene().frame_start if changes_over_time(self.parts) else None

    @property
    def matrix(self) -> Floats:
        if self.frame is None:
            return np.asarray(current_matrices([self.object])[0])
        return np.asarray(world_matrices([self.object], [self.frame])[0, 0])

    @cached_property
    def _modifiers(self) -> list[Struct]:
        return stack_of(self.object, self.before)

    @property
    def differs_in_render(self) -> bool:
        return any(
            each.show_render != each.show_viewport
            or (each.type in _LEVELLED and each.levels != each.render_levels)
            for each in self._modifiers
        )

    @contextmanager
    def mesh(self) -> Iterator[Mesh]:
        source: Struct = self.object
        if not (self._modifiers or mesh_of(source).shape_keys or source.mode == "EDIT"):
            yield mesh_of(source)
            return
        with ExitStack() as stack:
            depsgraph = context.view_layer().depsgraph
            is_as_shown = len(self._modifiers) == len(source.modifiers) and source.visible_get()
            if self.for_render or self.frame is not None or not is_as_shown:
                source = self._stand_in()
                stack.callback(bpy.data.objects.remove, source)
                frame = context.current_frame() if self.frame is None else self.frame
                depsgraph = next(stack.enter_context(closing(evaluated_frames([source], [frame]))))
            shown = source.evaluated_get(depsgraph)
            stack.callback(shown.to_mesh_clear)
            yield (
                shown.to_mesh(preserve_all_data_layers=True, depsgraph=depsgraph)
                if shown.mode == "EDIT"
                else shown.data
            )

    def _stand_in(self) -> Object:
        copy: Struct = self.object.copy()
        copy.hide_viewport = False
        for index, each in enumerate(copy.modifiers):
            each.show_viewport = index < len(self._modifiers) and (
                each.show_render if self.for_render else each.show_viewport
            )
            if self.for_render and each.type in _LEVELLED:
                each.levels = each.render_levels
        stand_in: Object = copy
        return stand_in


def triangle_column(mesh: Mesh, name: str) -> Ints:
    """For each of its triangles: its `vertices`, its corners as `loops`, or its face as `polygon_index`."""
    triangles: Struct = mesh.loop_triangles
    if name == "polygon_index":
        faces = np.empty(len(triangles), np.int32)
        mesh.loop_triangle_polygons.foreach_get("value", faces)
        return faces
    corners = np.empty((len(triangles), 3), np.uint32)
    triangles.foreach_get("loops", corners.ravel())
    if name == "loops":
        return corners
    return np.asarray(read_attribute(mesh, ".corner_vert", "INT", len(mesh.loops))[corners])


def members_of(ground: ID) -> list[Object]:
    """The mesh objects of a collection, or the object itself."""
    if isinstance(ground, Object):
        return [ground]
    assert isinstance(ground, Collection)
    found = (each for each in ground.all_objects if each.type == "MESH" and not objects.is_helper(each))
    return sorted(found, key=lambda each: each.name)


_grounds: dict[object, tuple[str, Ground]] = {}


def ground_of(terrains: Sequence[Terrain]) -> Ground:
    key = tuple((each.object.session_uid, each.before, each.for_render, each.frame) for each in terrains)
    state, kept = state_of(part for each in terrains for part in each.parts), _grounds.pop(key, None)
    ground = kept[1] if kept and kept[0] == state else _read(terrains)
    _grounds[key] = state, ground
    if len(_grounds) > _KEPT:
        del _grounds[next(iter(_grounds))]
    return ground


def _read(terrains: Sequence[Terrain]) -> Ground:
    vertices: list[Floats] = []
    triangles: list[Ints] = []
    for terrain in terrains:
        matrix = terrain.matrix
        with terrain.mesh() as mesh:
            corners = triangle_column(mesh, "vertices")
            triangles.append(
                (corners[:, ::-1] if np.linalg.det(matrix) < 0 else corners) + sum(map(len, vertices))
            )
            vertices.append(
                transform(matrix, read_attribute(mesh, "position", "FLOAT_VECTOR", len(mesh.vertices)))
            )
    if not sum(map(len, triangles)):
        names = ", ".join(f'"{each.object.name}"' for each in terrains[:3]) or "The collection"
        raise SplineToolsError(f"{names} has no faces to be a ground. Choose a mesh that has.")
    return Ground(np.concatenate(vertices), np.concatenate(triangles))
