"""A patch as a mesh, with the UVs, colours, weights and materials of the terrain under it."""

from collections.abc import Callable
from functools import partial

import numpy as np
from bpy.types import Mesh

from ...blender.ground import Terrain, ground_of, triangle_column
from ...blender.meshes import layers_of, read_attribute, write_attribute
from ...blender.types import Struct
from ...core.arrays import Floats, Ints, cross, divide, dot, norm, transform
from ...core.ground.earthworks import Earthworks
from ...core.ground.patch import Patch, carve
from ...core.ground.surface import Ground
from ...core.sweep.piece import Layer
from ..path.ground import EARTHWORKS
from .modifier import FACES, MASK, MASK_BITS, SEAM, SPARE


def patch_for(terrain: Terrain, works: Earthworks) -> tuple[Callable[[Mesh], None], Patch]:
    """With what writes it into a mesh."""
    ground, matrix = ground_of([terrain]), terrain.matrix
    with terrain.mesh() as mesh:
        faces, corners = triangle_column(mesh, "polygon_index"), triangle_column(mesh, "loops")
        patch = carve(ground, faces, works)
        layers = [each for each in layers_of(mesh) if each.name not in ("position", "custom_normal")]
        layers += _weights(
            mesh, terrain.object.vertex_groups.keys(), np.unique(ground.triangles[patch.sources])
        )
        materials = [each and each.original for each in mesh.materials]
        own, count = read_attribute(mesh, "position", "FLOAT_VECTOR", len(mesh.vertices)), len(mesh.polygons)
    is_mirrored = np.linalg.det(matrix) < 0  # The ground's triangles then run the other way round.
    turn = slice(None, None, -1 if is_mirrored else 1)
    found = _interpolated(layers, patch, ground, faces, corners[:, turn], turn)

    positions = transform(np.linalg.inv(matrix), patch.after)
    positions[patch.is_seam] = own[patch.originals[patch.is_seam]]
    mask = np.bincount(
        patch.replaced // MASK_BITS, 2.0 ** (patch.replaced % MASK_BITS), count // MASK_BITS + 1
    )
    size = max(len(mask), len(positions))
    found += [
        Layer("position", "FLOAT_VECTOR", "POINT", positions),
        Layer(EARTHWORKS, "FLOAT", "POINT", patch.earthworks),
        Layer(SEAM, "FLOAT", "POINT", patch.is_seam),
        Layer(SPARE, "BOOLEAN", "POINT", np.arange(size) >= len(positions)),
        Layer(MASK, "FLOAT", "POINT", mask),
        Layer(FACES, "INT", "POINT", np.array([count])),
    ]
    return partial(_write, size, patch.triangles[:, turn], found, materials), patch


def _weights(mesh: Mesh, groups: list[str], vertices: Ints) -> list[Layer]:
    """Blender has no way to read them in bulk, so only those of these vertices are."""
    weights = np.zeros((len(groups), len(mesh.vertices)), np.float32)
    for index in vertices.tolist() if groups else ():
        for each in mesh.vertices[index].groups:
            weights[each.group : each.group + 1, index] = each.weight
    return [Layer(name, "FLOAT", "POINT", column) for name, column in zip(groups, weights, strict=True)]


def _interpolated(
    layers: list[Layer], patch: Patch, ground: Ground, faces: Ints, corners: Ints, turn: slice
) -> list[Layer]:
    vertices = ground.triangles[patch.sources]
    shares = _barycentric(ground.vertices[vertices], patch.before[patch.triangles])
    one_corner = np.empty(len(patch.before), int)
    one_corner[patch.triangles.ravel()] = np.arange(patch.triangles.size)

    def mixed(values: Struct) -> Struct:
        """From a value at each source triangle's three corners, to one at each of the patch's."""
        if values.dtype.kind != "f":
            return values[np.arange(len(values))[:, None], shares.argmax(axis=2)]
        return (shares @ values.reshape(len(values), 3, -1)).reshape(values.shape)

    found = []
    for name, kind, domain, values in layers:
        if name.startswith(".") or domain == "EDGE" or not patch.triangles.size:
            continue
        if domain == "FACE":
            values = values[faces[patch.sources]]
        elif domain == "CORNER":
            values = mixed(values[corners[patch.sources]])[:, turn].reshape(-1, *values.shape[1:])
        else:
            values = mixed(values[vertices]).reshape(-1, *values.shape[1:])[one_corner]
        found.append(Layer(name, kind, domain, values))
    return found


def _barycentric(triangles: Floats, points: Floats) -> Floats:
    """Of three points in each triangle."""
    a, b, c = (triangles[:, None, corner] for corner in range(3))
    normal = cross(b - a, c - a)
    u, v = (
        divide(dot(each, normal), norm(normal) ** 2)
        for each in (cross(points - a, c - a), cross(b - a, points - a))
    )
    return np.stack([1 - u - v, u, v], axis=-1).astype(np.float32)


def _write(size: int, triangles: Ints, layers: list[Layer], materials: list[Struct], mesh: Struct) -> None:
    mesh.clear_geometry()
    mesh.vertices.add(size)
    mesh.loops.add(triangles.size)
    mesh.polygons.add(len(triangles))
    mesh.polygons.foreach_set("loop_start", np.arange(0, triangles.size, 3, dtype=np.uint32))
    if triangles.size:
        write_attribute(mesh, ".corner_vert", triangles, "INT", "CORNER")
    mesh.materials.clear()
    for each in materials:
        mesh.materials.append(each)
    for name, kind, domain, values in layers:
        spare = [(0, size - len(values) if domain == "POINT" else 0), *[(0, 0)] * (values.ndim - 1)]
        write_attribute(mesh, name, np.pad(values, spare), kind, domain)
    mesh.update(calc_edges=True)
