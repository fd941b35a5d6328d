"""Terrains with an underside, walls, caves or overhangs."""

import bpy
import numpy as np
import pytest

import bmesh  # isort: skip (it exists only once bpy is loaded)

import splinetools as st
from tests.support import evaluated, update, vertices
from tests.tools.carve.land import along, flat, heights, hills, ridge_and_valley, terrain, tree_of

EDGE_TO_EDGE = [(-110, -30, -4), (-30, 20, -3), (20, -20, 4), (110, 30, 7)]
ACROSS = [(-90, 0, 0), (90, 0, 0)]


def solidified(land, thickness, applied=False):
    land.modifiers.new("Solidify", "SOLIDIFY").thickness = thickness
    if applied:
        land.data = bpy.data.meshes.new_from_object(evaluated(land))
        land.modifiers.clear()
    return land


def block(land, rings=1, flare=1.0):
    """With walls of so many rings of faces, down to a flat bottom at -40."""
    shape = bmesh.new()
    shape.from_mesh(land.data)
    for left in range(rings, 0, -1):
        made = bmesh.ops.extrude_edge_only(shape, edges=[e for e in shape.edges if e.is_boundary])["geom"]
        for each in (each for each in made if isinstance(each, bmesh.types.BMVert)):
            x, y, z = each.co
            each.co = x * flare, y * flare, z - (z + 40) / left
    bmesh.ops.holes_fill(shape, edges=[each for each in shape.edges if each.is_boundary])
    bmesh.ops.recalc_face_normals(shape, faces=shape.faces)
    shape.to_mesh(land.data)
    return land


def with_box(land, centre, size, is_hollow):
    shape = bmesh.new()
    shape.from_mesh(land.data)
    corners = bmesh.ops.create_cube(shape, size=1)["verts"]
    for each in corners:
        each.co = np.multiply(each.co, size) + centre
    if is_hollow:
        bmesh.ops.reverse_faces(shape, faces=list({face for each in corners for face in each.link_faces}))
    shape.to_mesh(land.data)
    return land


def carved(land, points, **settings):
    path = st.build_path(points)
    st.carve(land, st.extrude(path, "ROAD", width=7), **settings)
    update()
    return path


def beside(path, count=8000):
    chance, shape = np.random.default_rng(1), st.read_path(path)
    points = shape.positions(chance.uniform(0, shape.length, count))[:, :2] + chance.normal(0, 11, (count, 2))
    return points[np.abs(points).max(axis=1) < 99]


def hits(land, points, start=300, direction=-1):
    """The height and the normal's z of what an upright ray meets first."""
    tree = tree_of(land)
    found = (tree.ray_cast((x, y, start), (0, 0, direction)) for x, y in np.asarray(points).tolist())
    return np.array([(at.z, normal.z) if at else (np.nan, np.nan) for at, normal, *_ in found]).T


def assert_clear(land, path):
    shape, tree = st.read_path(path), tree_of(land)
    frames = shape.frames(np.linspace(0.1, shape.length - 0.1, 300))
    for sideways in (-3.4, -1, 2, 3.4):
        for up in (0.02, 1, 2.5):
            points = frames.position + sideways * frames.right + (0, 0, up)
            for start, step in zip(points.tolist(), np.diff(points, axis=0), strict=False):
                assert tree.ray_cast(start, step.tolist(), np.linalg.norm(step))[0] is None


def assert_like_a_sheet(land, sheet, points):
    """From above. Each may miss a slope by about 10 cm."""
    (top, tilts), expected = hits(land, points), heights(sheet, points)
    assert np.isfinite(top).all()
    assert np.abs(top - expected).max() < 0.25
    assert len(np.unique(np.sign(tilts))) == 1  # No underside shows.


def assert_closed(land):
    shape = bmesh.new()
    shape.from_mesh(evaluated(land).data)
    assert all(each.is_manifold for each in shape.edges)


@pytest.mark.parametrize(
    ("thickness", "applied", "cells"),
    [(0.01, False, 50), (0.01, False, 7), (0.01, True, 50), (1, False, 50), (20, True, 50), (-1, False, 50)],
)
def test_a_terrain_with_a_thickness_is_carved_as_its_top_would_be(thickness, applied, cells):
    land = solidified(terrain(hills, cells), thickness, applied)
    sheet = terrain(hills, cells, name="Sheet")
    if thickness < 0:  # It is then inside out, and its top is the new side.
        sheet.data.vertices.foreach_set("co", max(np.split(vertices(land), 2), key=np.sum).ravel())
        sheet.data.update()
    path = carved(land, EDGE_TO_EDGE)
    carved(sheet, EDGE_TO_EDGE)
    assert_clear(land, path)
    assert_like_a_sheet(land, sheet, beside(path))
    assert_closed(land)


@pytest.mark.parametrize("thickness", [0.01, 1, 12, 20])
def test_a_tunnel_through_a_thick_terrain_is_clear_and_its_hill_is_whole(thickness):
    land, sheet = solidified(terrain(ridge_and_valley), thickness), terrain(ridge_and_valley, name="Sheet")
    carved(sheet, ACROSS, bridge_height=5, tunnel_depth=8)
    path = carved(land, ACROSS, bridge_height=5, tunnel_depth=8)
    assert_clear(land, path)
    points = beside(path)
    points = points[np.isnan(heights(st.extrude(path, "TUNNEL", only="TUNNELS"), points))]
    assert_like_a_sheet(land, sheet, points)
    assert heights(land, [(-40, 0)]) == pytest.approx(20)


@pytest.mark.parametrize(("rings", "flare", "turn"), [(1, 1, 0), (12, 1, 0), (3, 1, 0.2), (1, 1.05, 0)])
def test_a_road_leaves_a_block_through_its_walls_and_the_bottom_stays(rings, flare, turn):
    land = block(terrain(), rings, flare)
    land.rotation_euler.z = turn
    path = carved(land, EDGE_TO_EDGE)
    assert_clear(land, path)
    assert_closed(land)
    assert hits(land, beside(path) * 0.8, -300, 1)[0] == pytest.approx(-40, abs=1e-3)
    bottom = [each for each in evaluated(land).data.polygons if each.normal.z < -0.1]
    assert sum(each.area for each in bottom) == pytest.approx((200 * flare) ** 2, rel=1e-4)
    assert len(bottom) == 1 or flare > 1


def test_a_tunnel_opens_the_wall_of_a_block():
    land = block(terrain(lambda x, y: 20 * np.exp(-(((x - 100) / 40) ** 2))), 4)
    assert_clear(land, carved(land, [(0, 0, 0), (120, 0, 0)], tunnel_depth=7))


@pytest.mark.parametrize(
    "route", [[(-90, 0, 0), (-40, 0, 0)], [(-90, -40, 0), (-42, -30, 0), (-40, 20, 0), (10, 40, 0)]]
)
@pytest.mark.parametrize("is_solid", [False, True])
def test_a_tunnel_that_ends_or_bends_in_the_hill_is_clear(route, is_solid):
    land = solidified(terrain(ridge_and_valley), 1) if is_solid else terrain(ridge_and_valley)
    assert_clear(land, carved(land, route, tunnel_depth=7))


@pytest.mark.parametrize("level", [-3, 3])
def test_a_cave_under_the_road_stays_and_makes_no_bridge(level):
    land = with_box(block(terrain(flat)), (0, 0, -15), (60, 60, 10), is_hollow=True)
    sheet, route = terrain(flat, name="Sheet"), [(-90, 0, level), (90, 0, level)]
    carved(sheet, route)
    points = beside(carved(land, route, bridge_height=5))
    assert_like_a_sheet(land, sheet, points)
    inside = points[np.abs(points).max(axis=1) < 29]
    assert hits(land, inside, -15, -1)[0] == pytest.approx(-20)
    assert hits(land, inside, -15, 1)[0] == pytest.approx(-10)


def test_a_cutting_through_a_cave_is_open():
    land = with_box(block(terrain(flat)), (0, 0, -7), (60, 60, 10), is_hollow=True)
    sheet, route = terrain(flat, name="Sheet"), [(-90, 0, -8), (90, 0, -8)]
    carved(sheet, route)
    path = carved(land, route)
    assert_clear(land, path)
    assert_like_a_sheet(land, sheet, beside(path))


@pytest.mark.parametrize("tunnel_depth", [None, 7])
def test_an_overhang_is_cut_or_tunnelled(tunnel_depth):
    land = terrain(ridge_and_valley, 100)
    for each in land.data.vertices:
        each.co.x -= 1.6 * each.co.z * (abs(each.co.z) > 0.1)
    hill = heights(land, [(-64, 0)])
    path = carved(land, ACROSS, tunnel_depth=tunnel_depth)
    assert_clear(land, path)
    points = beside(path)
    if tunnel_depth:
        assert heights(land, [(-64, 0)]) == pytest.approx(hill, abs=1e-3)
        points = points[np.abs(points[:, 1]) > 5]
    else:
        middle = along(st.read_path(path))
        assert heights(land, middle) == pytest.approx(middle[:, 2], abs=0.1)
    assert (hits(land, points)[1] > 0).all()


def test_an_embankment_is_filled_under_something_small_that_is_part_of_the_mesh():
    land = with_box(terrain(flat), (0, 9, 7), (3, 3, 1), is_hollow=False)
    sheet, route = terrain(flat, name="Sheet"), [(-90, 0, 6), (90, 0, 6)]
    for each in (land, sheet):
        carved(each, route)
    assert hits(land, [(0, 9)], 6)[0] == pytest.approx(heights(sheet, [(0, 9)]), abs=0.1)
