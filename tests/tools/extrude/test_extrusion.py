import math
import warnings

import bpy
import numpy as np
import pytest

import splinetools as st
from tests.support import add_object, shared_file, snapshot, vertices
from tests.tools.extrude.helpers import (
    LOOP,
    SQUARE,
    STRAIGHT,
    WINDING,
    box,
    mesh_object,
    path_through,
    solid_volume,
)

RIM = [(0, 1), (1, 2), (2, 3), (3, 0)]


def curve_object(*loops, filled=False):
    curve = bpy.data.curves.new("Drawing", "CURVE")
    curve.dimensions = "2D" if filled else "3D"
    if filled:
        curve.fill_mode = "BOTH"
    for loop in loops:
        spline = curve.splines.new("POLY")
        spline.points.add(len(loop) - 1)
        spline.points.foreach_set("co", [part for point in loop for part in (*point, 1)])
        spline.use_cyclic_u = True
    return add_object("Drawing", curve)


@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"thickness": 0.1},
        {"profile": "SQUARE", "thickness": 0.1},
        {"profile": "ROAD"},
        {"profile": "RAILS"},
        {"profile": "TUBES"},
    ],
)
def test_closed_profiles_give_valid_solids(settings, closed):
    assert solid_volume(st.extrude(path_through(LOOP, closed=closed), **settings)) > 0


def test_a_pipe_has_the_volume_of_its_wall():
    pipe = st.extrude(path_through(STRAIGHT), width=2, sides=256, thickness=0.25)
    assert solid_volume(pipe) == pytest.approx(10 * math.pi * (1 - 0.75**2), rel=1e-3)


def test_a_ribbon_has_two_vertices_a_ring_and_faces_up():
    ribbon = st.extrude(path_through(WINDING), "RIBBON", rings=30).data
    assert (len(ribbon.vertices), len(ribbon.polygons)) == (60, 29)
    assert all(face.normal.z > 0.9 for face in ribbon.polygons)
    assert not ribbon.validate()


def test_round_sides_are_smooth_and_corners_and_caps_are_sharp():
    path = path_through([(0, 0, 0), (0, 10, 0), (10, 10, 0)], kind="LINEAR")
    beam = st.extrude(path, "SQUARE").data
    for face in beam.polygons:
        assert all(beam.corner_normals[i].vector.dot(face.normal) > 0.9999 for i in face.loop_indices)
    rod = st.extrude(path, sides=6).data
    for corner in rod.polygons[0].loop_indices[:1]:
        assert (
            rod.corner_normals[corner].vector.dot(rod.vertices[rod.loops[corner].vertex_index].co * 2) > 0.999
        )


def test_caps_have_their_own_material_and_square_uvs():
    beam = st.extrude(path_through(STRAIGHT), "SQUARE", width=2, height=1).data
    assert [beam.materials[face.material_index].name for face in beam.polygons] == ["Extrusion"] * 4 + [
        "Extrusion Cap"
    ] * 2
    uvs = np.array([beam.uv_layers.active.data[i].uv for i in beam.polygons[-1].loop_indices])
    assert np.ptp(uvs, axis=0) == pytest.approx([1, 0.5])
    assert len(st.extrude(path_through(STRAIGHT), "SQUARE", caps=False).data.polygons) == 4


@pytest.mark.parametrize("circuit", ["Monza", "Spa", "Norisring"])
@pytest.mark.parametrize("profile", ["RIBBON", "ROAD"])
def test_no_face_is_turned_over_on_a_real_circuit(circuit, profile):
    path = st.import_path(shared_file(f"circuits/{circuit}.csv"), closed=True)
    with warnings.catch_warnings(record=True) as told:
        warnings.simplefilter("always")
        road = st.extrude(path, profile).data
    assert bool(told) == (circuit != "Monza")
    road.calc_loop_triangles()
    for triangle in road.loop_triangles:
        heights = [road.vertices[index].co.z for index in triangle.vertices]
        if np.ptp(heights) < 1e-4:
            assert (triangle.normal.z > 0) == (heights[0] > -1e-4)


def test_a_road_is_as_wide_as_the_file_says_on_each_side():
    file = shared_file("circuits/Monza.csv")
    points = vertices(st.extrude(st.import_path(file, closed=True), "ROAD"))
    left, middle, right = points.reshape(-1, 9, 3)[:, (5, 4, 3), :2].transpose(1, 0, 2)
    for x, y, to_right, to_left in np.loadtxt(file, delimiter=",")[::20]:
        ring = np.linalg.norm(middle - (x, y), axis=1).argsort()[:3]
        found = np.stack([np.linalg.norm(edge[ring] - (x, y), axis=1) for edge in (left, right)], axis=1)
        assert np.abs(found - (to_left, to_right)).max(axis=1).min() < 1e-3


def test_a_curves_radius_multiplies_the_width():
    path = curve_object([(0, 0, 0), (0, 5, 0)])
    spline = path.data.splines[0]
    spline.use_cyclic_u, spline.points[1].radius = False, 3
    assert vertices(st.extrude(path, "RIBBON", width=2))[[0, 1, -2, -1], 0] == pytest.approx([-1, 1, -3, 3])


@pytest.mark.parametrize("scale", [(2, 1, 1), (-2, 1, 1)])
@pytest.mark.parametrize("parts", [{"edges": RIM}, {"faces": [(0, 1, 2), (0, 3, 2)]}])
def test_a_mesh_profile_has_the_proportions_that_are_seen(parts, scale):
    profile = mesh_object(np.add(SQUARE, (1, 0, 0)).tolist(), **parts)
    profile.scale, profile.location, profile.rotation_euler = scale, (5, 6, 7), (1, 2, 3)
    result = st.extrude(path_through(STRAIGHT), profile)
    assert solid_volume(result) == pytest.approx(80)
    assert vertices(result).mean(axis=0) == pytest.approx([scale[0], 5, 0], abs=1e-5)


@pytest.mark.parametrize("filled", [False, True])
def test_a_curve_profile_keeps_its_holes_islands_and_materials(filled):
    square = np.array(SQUARE)
    profile = curve_object(square * 2, square, square + np.array([5, 0, 0]), filled=filled)
    for name in ("Steel", "Brass"):
        profile.data.materials.append(bpy.data.materials.new(name))
    profile.data.splines[2].material_index = 1
    result = st.extrude(path_through(STRAIGHT), profile)
    assert solid_volume(result) == pytest.approx(10 * (16 - 4 + 4))
    for face in result.data.polygons[:12]:
        assert result.data.materials[face.material_index].name == ("Brass" if face.center.x > 3 else "Steel")


def test_text_can_be_a_profile():
    text = bpy.data.curves.new("Text", "FONT")
    text.body = "B8%"
    source = add_object("Text", text)
    result = st.extrude(path_through(STRAIGHT), source)
    area = sum(face.area for face in source.to_mesh().polygons)
    assert solid_volume(result) == pytest.approx(10 * area, rel=1e-4)
    assert sum(face.area for face in result.data.polygons if face.material_index) == pytest.approx(
        2 * area, rel=1e-3
    )


def test_an_object_can_be_fitted_to_the_width():
    result = st.extrude(path_through(STRAIGHT), mesh_object(SQUARE, RIM), width=7, fit_width=True)
    assert result.dimensions[:] == pytest.approx((7, 10, 2))


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        (lambda: {"profile": box()}, '"Box" cannot be a profile'),
        (lambda: {"profile": add_object("Empty")}, "not a mesh"),
        (lambda: {"profile": "RAOD"}, 'Did you mean "ROAD"'),
        (lambda: {"profile": 3}, "cannot be used"),
        (lambda: {"thickness": 0.5}, "leaves no gap"),
        (lambda: {"rings": 1}, "rings"),
        (lambda: {"rings": 10**9}, "Lower rings"),
        (lambda: {"width": math.nan}, "width"),
        (lambda: {"profile": "ROAD", "morph_to": "RIBBON"}, "cannot morph"),
    ],
)
def test_bad_input_is_explained_and_changes_nothing(settings, reason):
    path, settings = path_through(WINDING), settings()
    before = snapshot()
    with pytest.raises(st.SplineToolsError, match=reason):
        st.extrude(path, **settings)
    assert snapshot() == before
