"""The bed of a road, from the extrusion that it is."""

import math
from collections.abc import Iterable

import numpy as np

from ...blender.ground import Terrain, triangle_column
from ...blender.meshes import positions_of, read_attribute
from ...blender.types import mesh_of
from ...core.arrays import Floats, cross, norm, transform
from ...core.errors import SplineToolsError
from ...core.ground.bed import Bed, Stretches
from ...core.ground.earthworks import SINK, RoadSurface
from ...core.ground.surface import Floors, Ground
from ...core.sweep.sweep import Sweep
from ...engine.recipe import AnyRecipe, recipe_of, recipes_of
from ..extrude.extrusion import EXTRUDE, sweeps_of
from ..extrude.space import into_own_space
from ..path import path_moves


def road_of(recipe: AnyRecipe) -> AnyRecipe:
    road = recipe.settings.road
    if (found := recipe_of(road, EXTRUDE)) is None:
        raise SplineToolsError(
            f'"{road.name}" is no extrusion, or was frozen. Choose a road that Extrude Along Path made.'
        )
    if not found.values["path"]:
        raise SplineToolsError(f'The path of "{road.name}" was deleted. Give that road another, or undo.')
    return found


def is_river(road: AnyRecipe) -> bool:
    return any(each.tool.name == "add_ocean" for each in recipes_of(road.owner))


def beds_of(recipe: AnyRecipe, ground: Ground) -> list[Bed]:
    settings, road = recipe.settings, road_of(recipe)
    if path_moves(road.settings.path):
        raise SplineToolsError(
            f'The path of "{road.owner.name}" is animated. Carve with a road that stands still.'
        )
    space = into_own_space(road)
    matrix = Terrain(road.owner).matrix @ (np.eye(4) if space is None else space)
    beds, is_slab = [], road.settings.profile == "ROAD" and road.settings.morph_to in (None, "ROAD")
    for span, swept, _ in sweeps_of(road).values():
        left, right = (transform(matrix, side) for side in _edges(swept, is_slab))
        along = swept.rings.distance
        if span.closed:
            along, left, right = (
                np.append(along, span.end),
                np.vstack([left, left[:1]]),
                np.vstack([right, right[:1]]),
            )
        width = float(np.median(norm(right - left)))
        if np.median(norm((right - left)[:, :2])) <= 0.01 * width:
            raise SplineToolsError(f'"{road.owner.name}" has no width, seen from above. Give it one.')
        stretches = Stretches.of(span.path, [(ground, settings.bridge_height, settings.tunnel_depth)])
        beds.append(
            Bed(
                along,
                left,
                right,
                width,
                stretches,
                math.tan(settings.slope),
                settings.tunnel_depth,
                is_river(road),
            )
        )
    return beds


def _edges(swept: Sweep, is_slab: bool) -> list[Floats]:
    """Each ring's outermost points, at the height of the bed. A slab sinks in up to its surface."""
    rings = swept.rings
    x, y = (swept.points * rings.scale[:, None, None]).transpose(2, 0, 1)
    vertices, rows = swept.surface.positions().reshape(*x.shape, 3), np.arange(len(rings))
    level = (y[:, y.shape[1] // 2] if is_slab else y.min(axis=1)) - SINK * np.median(np.ptp(x, axis=1))
    return [
        vertices[rows, side] + rings.up * (level - y[rows, side])[:, None]
        for side in (x.argmin(axis=1), x.argmax(axis=1))
    ]


def surface_of(roads: Iterable[AnyRecipe]) -> RoadSurface:
    found, is_paving = [], []
    for road in roads:
        mesh, matrix = mesh_of(road.owner), Terrain(road.owner).matrix
        corners = transform(matrix, positions_of(mesh))[triangle_column(mesh, "vertices")]
        normals = cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) * np.linalg.det(matrix)
        is_top = normals[:, 2] > 0.1 * norm(normals)
        slots = read_attribute(mesh, "material_index", "INT", len(mesh.polygons))
        is_lane = slots[triangle_column(mesh, "polygon_index")] == 0
        found.append(corners[is_top])
        is_paving.append(
            is_lane[is_top] & (road.settings.profile in ("ROAD", "RIBBON") and not is_river(road))
        )
    return RoadSurface(Floors(np.concatenate(found)), np.concatenate(is_paving))
