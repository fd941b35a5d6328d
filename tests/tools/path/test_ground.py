from itertools import pairwise

import bpy
import numpy as np
import pytest
from mathutils.geometry import interpolate_bezier

import splinetools as st
from tests.support import add_object, positions, select, update, vertices
from tests.tools.carve.land import along, flat, heights, hills, ridge_and_valley, terrain
from tests.tools.extrude.helpers import box, instances, key, problem

BENDS = [(-80, -30, 30), (-30, 20, -30), (20, -20, 0), (80, 30, 0)]
ZIGZAG = [(0, 0, 0), (20, 0, 0), (20, 20, 0), (50, 30, 0)]


def drawn(path):
    """Points of the curve itself, in the world."""
    points = list(path.data.splines[0].bezier_points)
    pairs = pairwise(points)
    found = (interpolate_bezier(a.co, a.handle_right, b.handle_left, b.co, 4) for a, b in pairs)
    return np.array([path.matrix_world @ each for piece in found for each in piece])


def misses(path, land, clearance=0):
    points = np.vstack([along(st.read_path(path)), drawn(path)])
    return np.abs(points[:, 2] - clearance - heights(land, points)).max()


def grades(path):
    forward = path.frames(np.linspace(0, path.length, 5000)).forward
    return forward[:, 2] / np.hypot(forward[:, 0], forward[:, 1])


@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize("kind", ["CUBIC", "LINEAR", "BEZIER"])
def test_a_path_lies_on_its_ground_and_follows_edits_to_either(kind, closed):
    land = terrain(size=240)
    path = st.build_path(BENDS, kind, closed=closed, ground=land, clearance=0.5)
    wire = st.extrude(path, width=0.02)
    assert misses(path, land, 0.5) < 0.01
    st.waypoints_of(path)[1].location.y += 30
    land.scale.z = 2
    update()
    assert misses(path, land, 0.5) < 0.01
    points = vertices(wire)
    assert np.abs(points[:, 2] - 0.5 - heights(land, points)).max() < 0.04
    st.edit(path, ground=None)
    assert st.read_path(path).positions(0)[0] == pytest.approx(BENDS[0])


@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize("grade", [0.02, 0.1, 0.3])
def test_a_graded_path_is_never_steeper_is_smooth_and_keeps_close(grade, closed):
    land = terrain(size=240)
    path = st.read_path(st.build_path(BENDS, closed=closed, ground=land, max_grade=grade))
    assert np.abs(grades(path)).max() <= grade * 1.001
    assert np.abs(np.diff(grades(path))).max() < 0.01
    points = along(path)
    ground = heights(land, points)
    assert np.abs(points[:, 2] - ground).mean() < np.abs(ground - np.median(ground)).mean() * (1 - 2 * grade)


def test_a_grade_leaves_gentle_ground_alone():
    land = terrain(lambda x, y: 0.05 * x)
    assert misses(st.build_path([(-80, 0, 0), (80, 0, 0)], ground=land, max_grade=0.08), land) < 1e-3


@pytest.mark.parametrize("grade", [None, 0.15])
def test_pinned_waypoints_keep_their_height_and_make_a_bridge(grade):
    land = terrain(ridge_and_valley)
    points = [(-5, 0, 9), (20, 0, 1), (60, 0, 1), (95, 0, 9)]
    path = st.read_path(
        st.build_path(points, ground=land, max_grade=grade, pinned=[False, True, True, False])
    )
    assert path.positions(path.waypoints)[1:3] == pytest.approx(np.array(points[1:3]), abs=1e-3)
    assert path.nearest([(40, 0, 0)]).position[0, 2] > -2.5
    assert abs(path.positions(0)[0, 2]) < 2.5


def test_pins_that_are_too_steep_are_named():
    with pytest.raises(st.SplineToolsError, match=r'"Path 1" to "Path 2".*max_grade'):
        st.build_path([(0, 0, 0), (10, 0, 9)], ground=terrain(), max_grade=0.1, pinned=[True, True])


def test_past_the_ground_it_carries_on_and_says_where():
    land = terrain(lambda x, y: 0 * x + 3)
    with pytest.warns(st.SplineToolsWarning, match=r"no ground under the path from 10\d.* to 150"):
        path = st.build_path([(0, 0, 9), (150, 0, 9)], ground=land)
    assert along(st.read_path(path))[:, 2] == pytest.approx(3)


def test_among_floors_it_takes_the_one_that_it_is_over():
    house = bpy.data.collections.new("House")
    for level in (0, 3, 6):
        house.objects.link(terrain(lambda x, y, level=level: 0 * x + level, 2))
    path = st.build_path([(0, 0, 4), (20, 0, 5)], ground=house)
    assert along(st.read_path(path))[:, 2] == pytest.approx(3)


def test_a_ground_that_moves_is_read_on_the_first_frame():
    land = terrain(flat, 2)
    key(land, f1=(0, 0, 2), f20=(0, 0, 9))
    bpy.context.scene.frame_set(15)
    assert along(st.read_path(st.build_path(ZIGZAG, ground=land)))[:, 2] == pytest.approx(2)


def test_animated_waypoints_keep_what_is_on_the_path_on_the_ground():
    land = terrain(hills, 25)
    path = st.build_path(BENDS, ground=land)
    key(st.waypoints_of(path)[1], f1=(-30, 20, 0), f6=(-30, 60, 0))
    with pytest.warns(st.SplineToolsWarning, match="cannot itself move"):
        st.rebuild(path)
    car, wire = st.bake_follow(add_object(), path, duration=0.25), st.extrude(path, width=0.02)
    points = positions(car, range(1, 7))
    assert points[:, 2] == pytest.approx(heights(land, points), abs=0.02)
    points = vertices(wire)
    assert points[:, 1].max() > 59
    assert points[:, 2] == pytest.approx(heights(land, points), abs=0.04)


@pytest.mark.parametrize("empties", [False, True])
def test_an_imported_track_drapes_and_keeps_its_own_waypoints(tmp_path, empties):
    land, file = terrain(), tmp_path / "track.csv"
    file.write_text("x,y,z,width\n" + "\n".join(f"{x},{y},{z},{4 + n}" for n, (x, y, z) in enumerate(BENDS)))
    path = st.import_path(file, ground=land, clearance=1, empties=empties)
    for _ in range(2):
        assert misses(path, land, 1) < 0.01
        read = st.read_path(path)
        assert 2 * read.frames(read.waypoints).width_left == pytest.approx([4, 5, 6, 7])
        land.location.z += 3
        path.location.x += 5
        update()
        assert not problem(path)
    select(path)
    bpy.ops.object.transform_apply()
    land.location.z += 3
    update()
    assert not problem(path)
    assert misses(path, land, 1) < 0.01
    st.edit(path, ground=None)
    assert st.read_path(path).positions(0)[0] == pytest.approx(np.add(BENDS[0], (10, 0, 0)), abs=1e-3)


@pytest.mark.parametrize("closed", [False, True])
def test_corners_become_true_arcs(closed):
    curve = st.build_path(
        [(0, 0, 0), (20, 0, 0), (20, 0, 20), (0, 0, 20)], "LINEAR", closed=closed, corner_radius=4
    )
    path, corners = st.read_path(curve), 4 if closed else 2
    assert path.length == pytest.approx(20 * (3 + closed) - corners * (8 - 2 * np.pi), rel=1e-6)
    assert not path.corners.size
    for points in (along(path), drawn(curve)):
        arc = points[(points[:, 0] > 16) & (points[:, 2] < 4)]
        assert np.linalg.norm(arc - (16, 0, 4), axis=1) == pytest.approx(4, abs=1e-4)


def test_arcs_on_a_ground_are_true_from_above():
    land = terrain()
    path = st.build_path([(0, 0, 30), (20, 0, 0), (20, 20, 9)], "LINEAR", corner_radius=4, ground=land)
    points = along(st.read_path(path))
    arc = points[(points[:, 0] > 16) & (points[:, 1] < 4), :2]
    assert np.linalg.norm(arc - (16, 4), axis=1) == pytest.approx(4, abs=1e-4)
    assert misses(path, land) < 0.01


def test_a_radius_with_no_room_is_tighter_and_says_where():
    with pytest.warns(st.SplineToolsWarning, match='"Path 2", "Path 3"'):
        path = st.build_path(ZIGZAG, "LINEAR", corner_radius=50)
    assert not st.read_path(path).corners.size


def test_spans_sag_by_a_share_of_their_chord_also_between_poles_on_a_ground():
    path = st.build_path([(0, 0, 0), (30, 0, 40), (30, 20, 40)], "LINEAR", sag=0.1)
    middles = np.array([(15, 0, 15), (30, 10, 38)])
    assert st.read_path(path).nearest(middles).position == pytest.approx(middles, abs=1e-4)
    st.edit(path, ground=terrain(flat, 2), clearance=8)
    z = drawn(path)[:, 2], along(st.read_path(path))[:, 2]
    assert (z[0].max(), z[1].min()) == pytest.approx((8, 5), abs=1e-3)


@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize("draped", [False, True])
def test_freezing_a_path_changes_nothing_that_is_built_on_it(draped, closed):
    land = terrain(size=240)
    columns = {"widths": [2, 5, None, 3], "rolls": [0, 0.3, 0, -0.2], "up": "MIN_TWIST"}
    path = st.build_path(BENDS, closed=closed, ground=land if draped else None, max_grade=0.1, **columns)
    road, posts = st.extrude(path, "RIBBON", rings=50), st.place(box(), path, at="WAYPOINTS")
    before = vertices(road), instances(posts)[1]
    st.freeze(path)
    st.rebuild(road)
    st.rebuild(posts)
    assert vertices(road) == pytest.approx(before[0], abs=2e-3)
    assert instances(posts)[1] == pytest.approx(before[1], abs=2e-3)


@pytest.mark.parametrize("closed", [False, True])
def test_timing_by_segments_goes_by_the_waypoints_on_a_ground(closed):
    path = st.build_path(ZIGZAG, "LINEAR", closed=closed, ground=terrain())
    car = st.bake_follow(add_object(), path, timing="SEGMENTS", duration=3 + closed)
    assert positions(car, [1, 25, 49, 73])[:, :2] == pytest.approx(np.array(ZIGZAG)[:, :2], abs=1e-3)
