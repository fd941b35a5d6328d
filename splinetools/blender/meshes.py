"""Meshes to and from numpy arrays, through the attributes that Blender copies in one go."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Material, Mesh, Object

from ..core.arrays import Floats, Ints, transform, unit
from ..core.digest import digest
from ..core.sweep.piece import Layer, Piece
from ..core.sweep.scratch import Empty, scratch
from ..core.sweep.surface import MeshArrays
from . import context
from .sampling import evaluated_frames

_FIELDS: dict[str, tuple[str, type, int]] = {
    "FLOAT": ("value", np.float32, 1),
    "INT": ("value", np.int32, 1),
    "BOOLEAN": ("value", np.bool_, 1),
    "INT32_2D": ("value", np.int32, 2),
    "FLOAT2": ("vector", np.float32, 2),
    "FLOAT_VECTOR": ("vector", np.float32, 3),
    "FLOAT_COLOR": ("color", np.float32, 4),
    "BYTE_COLOR": ("color", np.float32, 4),
    "FLOAT4X4": ("value", np.float32, 16),
}
"""For each type of attribute: its property, the one numpy type that is copied fast, and its width."""

_SHADING = {"sharp_face", "sharp_edge", "material_index"}


def _scratch_for(mesh: Any) -> Empty:
    """Large enough for any one of its layers."""
    return scratch(4 * max(3 * len(mesh.vertices), 2 * len(mesh.edges), 2 * len(mesh.loops)))


def write_attribute(mesh: Any, name: str, values: Any, kind: str, domain: str = "POINT") -> None:
    field, dtype, _ = _FIELDS[kind]
    if name not in mesh.attributes:
        mesh.attributes.new(name, kind, domain)
    mesh.attributes[name].data.foreach_set(field, np.ascontiguousarray(values, dtype).ravel())


def read_attribute(mesh: Any, name: str, kind: str, count: int, empty: Empty = np.empty) -> Any:
    """Zeros, if the mesh has none of that name: Blender drops some that hold nothing else."""
    field, dtype, width = _FIELDS[kind]
    if not count or name not in mesh.attributes:
        return np.zeros((count, width) if width > 1 else count, dtype)
    values: Any = empty(count * width, dtype)
    mesh.attributes[name].data.foreach_get(field, values)
    return values.reshape(count, width) if width > 1 else values


def positions_of(mesh: Mesh) -> Floats:
    """In Edit Mode, as they were when it began."""
    positions: Floats = read_attribute(mesh, "position", "FLOAT_VECTOR", len(mesh.vertices))
    if mesh.is_editmode:  # It then shows no attributes.
        mesh.vertices.foreach_get("co", positions.ravel())
    return positions


def landmarks_of(mesh: Mesh, most: int) -> Floats:
    """A few vertices, which show at little cost whether the mesh was transformed."""
    vertices = mesh.vertices
    rows = np.linspace(0, len(vertices) - 1, min(len(vertices), most)).astype(int)
    return np.array([vertices[row].co[:] for row in rows.tolist()]).reshape(-1, 3)


class Contents(NamedTuple):
    whole: str
    without_positions: str


def write_mesh(
    mesh: Any,
    arrays: MeshArrays,
    layers: Sequence[Layer],
    same_layout: bool,
    matrix: Floats | None,
    normals: Floats | None,
) -> Contents:
    """Replaces the mesh, or with `same_layout` all but its edges and faces. Gives its new `contents`."""
    uv_sums = _write_uvs(mesh, arrays, _scratch_for(mesh)) if same_layout else _write_layout(mesh, arrays)
    positions = arrays.positions().astype(np.float32, copy=False)
    if matrix is not None:
        positions = transform(matrix, positions).astype(np.float32)
    write_attribute(mesh, "position", positions, "FLOAT_VECTOR")
    sums = [_checksum(positions), *uv_sums]
    for each in layers:
        write_attribute(mesh, each.name, each.values, each.kind, each.domain)
    if layers and mesh.color_attributes and not same_layout:
        colours = next(each.name for each in layers if each.name in mesh.color_attributes)
        mesh.color_attributes.active_color_name = mesh.color_attributes.default_color_name = colours
    if mesh.uv_layers and not same_layout:
        mesh.uv_layers.active_index = 0
        mesh.uv_layers[0].active_render = True
    if len(positions):  # Only this tells Blender 4.2 that its normals and bounds are out of date.
        mesh.vertices[0].co = positions[0]
    mesh.update()
    if normals is not None:
        mesh.normals_split_custom_set(
            normals if matrix is None else unit(normals @ np.linalg.inv(matrix[:3, :3]))
        )
    return _contents(_outline(mesh, _scratch_for(mesh)), sums)


def _write_uvs(mesh: Any, arrays: MeshArrays, empty: Empty) -> list[object]:
    """Gives each map's checksum."""
    sums = []
    for name in sorted(arrays.uv_maps):
        if name not in mesh.attributes:  # Before its array is made, which would take the memory that is free.
            mesh.attributes.new(name, "FLOAT2", "CORNER")
        write_attribute(mesh, name, uvs := arrays.uvs(name, empty), "FLOAT2", "CORNER")
        sums.append(_checksum(uvs))
    return sums


def _write_layout(mesh: Any, arrays: MeshArrays) -> list[object]:
    """All but the positions. Gives the checksums of the UV maps.

    Fresh memory costs more than filling it. So each layer is added just after an array has been copied and
    freed, and Blender can put it there. The small ones come last, to fit where the UVs were.
    """
    vertices, edges, faces, corners = arrays.counts
    mesh.clear_geometry()
    try:
        mesh.edges.add(edges)
        if edges:
            write_attribute(mesh, ".edge_verts", arrays.edges(), "INT32_2D", "EDGE")
        mesh.loops.add(corners)
        if corners:
            _write_corners(mesh, arrays.corner_vertices(), arrays.corner_edges())
        sums = _write_uvs(mesh, arrays, np.empty)
        if faces:
            _write_faces(mesh, arrays)
        mesh.vertices.add(vertices)
    except BaseException:  # Blender would crash on edges whose vertices are missing.
        mesh.clear_geometry()
        raise
    return sums


def _write_corners(mesh: Any, vertices: Ints, edges: Ints) -> None:
    """Together, the two arrays leave room for a UV map."""
    write_attribute(mesh, ".corner_vert", vertices, "INT", "CORNER")
    write_attribute(mesh, ".corner_edge", edges, "INT", "CORNER")


def _write_faces(mesh: Any, arrays: MeshArrays) -> None:
    mesh.polygons.add(arrays.counts[2])
    mesh.polygons.foreach_set("loop_start", arrays.face_starts())
    for name, make, kind, domain in (
        ("material_index", arrays.materials, "INT", "FACE"),
        ("sharp_edge", arrays.sharp_edges, "BOOLEAN", "EDGE"),
        ("sharp_face", arrays.sharp_faces, "BOOLEAN", "FACE"),
    ):
        if (values := make()).any():
            write_attribute(mesh, name, values, kind, domain)


def contents(mesh: Any) -> Contents:
    """Changes when the mesh is edited, unwrapped or painted, but not when it is selected or shaded."""
    empty = _scratch_for(mesh)
    layers = [("position", "FLOAT_VECTOR", len(mesh.vertices))]
    layers += [(name, "FLOAT2", len(mesh.loops)) for name in sorted(mesh.uv_layers.keys())]
    sums = [_checksum(read_attribute(mesh, *layer, empty)) for layer in layers]
    return _contents(_outline(mesh, empty), sums)


def _contents(outline: list[object], sums: list[object]) -> Contents:
    return Contents(digest(outline, sums), digest(outline, sums[1:]))


def shading_of(mesh: Mesh) -> str:
    """FLAT or SMOOTH if it has faces and all of them are so, and otherwise MIXED."""
    sharp = read_attribute(mesh, "sharp_face", "BOOLEAN", len(mesh.polygons), _scratch_for(mesh))
    return "MIXED" if sharp.any() != sharp.all() else "FLAT" if sharp[0] else "SMOOTH"


def layers_of(geometry: Any) -> list[Layer]:
    """The attributes of a mesh or a point cloud, by name, but for what is selected or hidden."""
    return [
        Layer(
            name, each.data_type, each.domain, read_attribute(geometry, name, each.data_type, len(each.data))
        )
        for name, each in sorted(geometry.attributes.items())
        if each.data_type in _FIELDS and (not name.startswith(".") or name in (".edge_verts", ".corner_vert"))
    ]


def attribute_sums(geometry: Any) -> list[object]:
    return [(each.name, _checksum(each.values.astype(np.float32))) for each in layers_of(geometry)]


def _outline(mesh: Any, empty: Empty) -> list[object]:
    names, paint = set(mesh.attributes.keys()) - _SHADING, []
    for name, layer in sorted(mesh.color_attributes.items()):
        colours = read_attribute(mesh, name, layer.data_type, len(layer.data))
        if layer.data_type == "BYTE_COLOR" and (colours == 1).all():  # Entering Vertex Paint adds one.
            names.discard(name)
        else:
            paint.append(_checksum(colours))
    layers = sorted(name for name in names if not name.startswith("."))
    materials = _checksum(read_attribute(mesh, "material_index", "INT", len(mesh.polygons), empty))
    counts = len(mesh.vertices), len(mesh.edges), len(mesh.polygons)
    return [*counts, layers, materials, bool(mesh.shape_keys), *paint]


def _checksum(values: Any) -> Any:
    """As fast as reading the array, where a hash would take longer than building the mesh.

    Summing in columns notices values that trade places, as they do when a face is flipped.
    """
    words = np.ascontiguousarray(values).reshape(-1).view(np.uint32)
    whole = len(words) - len(words) % 1021
    return np.concatenate([words[:whole].reshape(-1, 1021).sum(axis=0, dtype=np.uint32), words[whole:]])


@contextmanager
def _evaluated_mesh(source: Object) -> Iterator[Mesh | None]:
    """The object with its modifiers, even if it is disabled or excluded. None if that is no geometry."""
    with ExitStack() as stack:
        depsgraph: Any = context.view_layer().depsgraph
        if not source.visible_get() and not source.hide_get():
            source = source.copy()
            stack.callback(bpy.data.objects.remove, source)
            source.hide_viewport = False
            frames = evaluated_frames([source], [context.current_frame()])
            depsgraph = next(stack.enter_context(closing(frames)))
        evaluated = source.evaluated_get(depsgraph)
        stack.callback(evaluated.to_mesh_clear)
        yield evaluated.to_mesh()


def evaluated_positions(source: Object) -> Floats:
    with _evaluated_mesh(source) as mesh:
        return np.zeros((0, 3)) if mesh is None else positions_of(mesh).astype(float)


def read_piece(source: Object) -> tuple[Piece, list[Material | None]]:
    """The object's evaluated mesh, in its own space, and its materials."""
    materials: list[Any] = [slot.material for slot in source.material_slots]
    mesh: Any
    with _evaluated_mesh(source) as mesh:
        if mesh is None:
            return Piece(np.zeros((0, 3))), materials
        edges, faces, corners = len(mesh.edges), len(mesh.polygons), len(mesh.loops)
        starts = np.empty(faces, np.uint32)
        mesh.polygons.foreach_get("loop_start", starts)
        materials += [each and each.original for each in mesh.materials[len(materials) :]]
        piece = Piece(
            read_attribute(mesh, "position", "FLOAT_VECTOR", len(mesh.vertices)).astype(float),
            read_attribute(mesh, ".edge_verts", "INT32_2D", edges),
            starts.astype(np.int32),
            read_attribute(mesh, ".corner_vert", "INT", corners),
            read_attribute(mesh, ".corner_edge", "INT", corners),
            read_attribute(mesh, "material_index", "INT", faces).clip(0, max(len(materials) - 1, 0)),
            read_attribute(mesh, "sharp_edge", "BOOLEAN", edges),
            read_attribute(mesh, "sharp_face", "BOOLEAN", faces),
            {layer.name: read_attribute(mesh, layer.name, "FLOAT2", corners) for layer in mesh.uv_layers},
            _own_layers(mesh),
            _corner_normals(mesh) if mesh.has_custom_normals else None,
        )
    return piece, materials


def _own_layers(mesh: Mesh) -> tuple[Layer, ...]:
    """Those that a Piece has no field for. The colours that a render shows come first."""
    known = {"position", "custom_normal", *_SHADING, *mesh.uv_layers.keys()}
    found = (each for each in layers_of(mesh) if each.name not in known and not each.name.startswith("."))
    return tuple(sorted(found, key=lambda each: each.name != mesh.color_attributes.default_color_name))


def _corner_normals(mesh: Mesh) -> Floats:
    normals = np.empty((len(mesh.loops), 3), np.float32)
    mesh.corner_normals.foreach_get("vector", normals.ravel())
    return normals
