import math

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

import splinetools as st
from tests.support import add_empties, add_object, run_without_addon, snapshot, update, vertices
from tests.tools.path.curves import POINTS, drawn, places


def test_handles_follow_the_one_sixth_rule():
    path, p = st.build_path(add_empties(POINTS)), POINTS
    assert_allclose(drawn(path), p, atol=1e-5)
    right = [p[0] + (p[1] - p[0]) / 6, *(p[i] + (p[i + 1] - p[i - 1]) / 6 for i in (1, 2, 3))]
    left = [*(p[i] - (p[i + 1] - p[i - 1]) / 6 for i in (1, 2, 3)), p[4] - (p[4] - p[3]) / 6]
    assert_allclose(drawn(path, "handle_right")[:-1], right, atol=1e-5)
    assert_allclose(drawn(path, "handle_left")[1:], left, atol=1e-5)


def test_a_closed_path_wraps_round():
    path = st.build_path(add_empties(POINTS), closed=True)
    assert path.data.splines[0].use_cyclic_u
    assert_allclose(drawn(path, "handle_right")[0], POINTS[0] + (POINTS[1] - POINTS[-1]) / 6, atol=1e-5)


@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"kind": "LINEAR"},
        {"kind": "BEZIER"},
        {"tangents": "CENTRIPETAL"},
        {"handles": ["AUTO", "CORNER", "FREE", "ALIGNED", "AUTO"]},
    ],
)
def test_blender_draws_the_path_that_the_tools_read(settings, closed):
    empties = add_empties(POINTS)
    path = st.build_path(empties, closed=closed, **settings)
    path.location, path.rotation_euler, path.scale = (1, 2, 3), (0.3, 0.2, 1), (2, -1, 0.5)
    empties[2].location.z += 3
    update()
    line = vertices(path)
    read = st.read_path(path)
    assert np.abs(read.nearest(line).position - line).max() < 1e-4
    ends = np.vstack([line, line[:1]]) if closed else line
    assert np.linalg.norm(np.diff(ends, axis=0), axis=1).sum() == pytest.approx(read.length, rel=2e-3)


def test_three_control_points_give_a_quadratic():
    line = vertices(st.build_path([(0, 0, 0), (1, 2, 0), (2, 0, 0)], kind="BEZIER"))
    assert_allclose(line[:, 1], line[:, 0] * (2 - line[:, 0]), atol=1e-5)


@pytest.mark.parametrize("tangents", ["SIXTH", "CENTRIPETAL"])
def test_animated_waypoints_play_without_the_addon(tmp_path, capfd, tangents):
    empties = add_empties(POINTS)
    empties[1].keyframe_insert("location", frame=1)
    empties[1].location.z = 5
    empties[1].keyframe_insert("location", frame=20)
    path = st.build_path(empties, name="Path", tangents=tangents)
    assert all(
        each.driver.is_simple_expression and each.driver.is_valid for each in path.data.animation_data.drivers
    )
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "path.blend"))
    script = """
path = bpy.data.objects["Path"]
path.location.x = 7
bpy.context.scene.frame_set(20)
path = path.evaluated_get(bpy.context.evaluated_depsgraph_get())
result = [path.matrix_world @ point.handle_right for point in path.data.splines[0].bezier_points]
"""
    bpy.context.scene.frame_set(20)
    expected = st.read_path(path).spline.control[:, 1]
    assert expected[1, 2] > 5
    assert_allclose(run_without_addon(tmp_path / "path.blend", script)[:-1], expected, atol=1e-4)
    assert "cycle" not in capfd.readouterr().out


def test_a_long_path_follows_edits_without_drivers():
    empties = add_empties([(x, math.sin(x), 0) for x in range(301)])
    path = st.build_path(empties)
    empties[150].location.z = 1
    path.location.y = 4
    update()
    assert path.data.animation_data is None
    assert_allclose(drawn(path), places(empties), atol=1e-4)


def test_a_collection_is_ordered_by_name():
    collection = bpy.data.collections.new("Marks")
    for number in (10, 2, 1):
        collection.objects.link(add_object(f"Empty.{number}", location=(number, 0, 0)))
    assert_allclose(drawn(st.build_path(collection, kind="LINEAR"))[:, 0], [1, 2, 10])


def test_a_starter_path_moves_with_its_waypoints():
    path = st.add_path(location=(5, 0, 0))
    before = drawn(path)
    assert_allclose(before.mean(axis=0), (5, 0, 0), atol=1e-5)
    path.location.z = 2
    assert_allclose(drawn(path) - before, [(0, 0, 2)] * 4, atol=1e-5)
    assert_allclose(drawn(path), places(st.waypoints_of(path)), atol=1e-5)


def test_a_repeat_is_skipped_with_a_warning():
    with pytest.warns(st.SplineToolsWarning, match='repeating.*"Point.1"'):
        path = st.build_path(add_empties([(0, 0, 0), (0, 0, 0), (1, 1, 1)]))
    assert st.read_path(path).length == pytest.approx(math.sqrt(3))
    assert len(drawn(path)) == 2


def test_running_backwards_names_the_mend():
    empties = add_empties([(x, 0, 0) for x in (0, 10, 10.1, 20)])
    with pytest.warns(st.SplineToolsWarning, match='"Point.1".*CENTRIPETAL'):
        path = st.build_path(empties)
    st.edit(path, tangents="CENTRIPETAL")
    assert not path.splinetools[0].notes
    assert (np.diff(vertices(path)[:, 0]) > 0).all()


@pytest.mark.parametrize(
    ("points", "settings", "message"),
    [
        ([], {}, "at least two"),
        ([(1, 1, 1)], {}, "at least two"),
        ([(1, 1, 1)] * 3, {}, "different places"),
        ([(1, 1, 1)] * 3, {"kind": "BEZIER"}, "one place"),
        (POINTS, {"rolls": [0, 1]}, "one for each"),
        (POINTS, {"kind": "CUBIK"}, "CUBIC"),
        (POINTS, {"rolls": [math.nan] * 5}, "rolls"),
    ],
)
@pytest.mark.parametrize("as_objects", [True, False])
def test_bad_input_changes_nothing(points, settings, message, as_objects):
    waypoints = add_empties(points) if as_objects else points
    before = snapshot()
    with pytest.raises(st.SplineToolsError, match=message):
        st.build_path(waypoints, **settings)
    assert snapshot() == before


def test_too_many_waypoints_are_refused():
    with pytest.raises(st.SplineToolsError, match="limit of 10,000"):
        st.build_path(np.zeros((10_001, 3)))


def test_an_object_outside_the_scene_is_refused():
    with pytest.raises(st.SplineToolsError, match="no collection"):
        st.build_path([add_object(), bpy.data.objects.new("Loose", None)])


@pytest.mark.parametrize("as_objects", [True, False])
def test_remove_leaves_the_scene_as_it_was(as_objects):
    waypoints = add_empties(POINTS) if as_objects else POINTS
    before = snapshot()
    st.remove(st.build_path(waypoints, handles=["AUTO", "FREE", "AUTO", "AUTO", "AUTO"]))
    assert snapshot() == before


def test_freeze_leaves_a_plain_curve():
    empties = add_empties(POINTS)
    path = st.build_path(empties, rolls=[0.5] * 5)
    st.freeze(path)
    empties[1].location.z = 9
    assert_allclose(drawn(path), POINTS, atol=1e-5)
    assert st.read_path(path).frames(0).right[0, 2] < -0.4
    assert not path.data.keys()


def test_up_is_pinned_to_the_waypoints():
    empties = add_empties([(0, 0, 0), (0, 5, 0), (0, 10, 0)])
    empties[1].rotation_euler.y = math.pi / 2
    up = st.read_path(st.build_path(empties, up="WAYPOINTS")).frames([0, 5, 10]).up
    assert_allclose(up, [(0, 0, 1), (1, 0, 0), (0, 0, 1)], atol=1e-6)


def test_widths_fall_back_from_side_to_whole_to_neighbours():
    path = st.build_path(
        [(0, 0, 0), (0, 5, 0), (0, 10, 0)], "LINEAR", widths=[2, None, 6], widths_left=[None, None, 1]
    )
    frames = st.read_path(path).frames([0, 5, 10])
    assert_allclose([frames.width_left, frames.width_right], [(1, 1, 1), (1, 2, 3)])


def test_the_starter_paths_waypoints_show_through_what_is_built_on_it():
    path = st.add_path()
    st.insert_waypoint(path, 1)
    assert [each.show_in_front for each in st.waypoints_of(path)] == [True] * 5


@pytest.mark.parametrize(("kind", "count"), [("BEZIER", 5), ("BEZIER", 11), ("CUBIC", 320)])
def test_any_curve_moves_with_its_keyed_waypoints(kind, count):
    path = st.build_path([(4 * index, 0, 0) for index in range(count)], kind=kind)
    waypoints = st.waypoints_of(path)
    for each in waypoints[1:10]:
        each.keyframe_insert("location", frame=1)
        each.location.y = 5 * np.sin(each.location.x)
        each.keyframe_insert("location", frame=9)
    waypoints[0].location.z = 2
    for frame in (9, 5):
        bpy.context.scene.frame_set(frame)
        shape, line = st.read_path(path), vertices(path)[:250]
        assert np.abs(line[:, 1]).max() > 0.2
        assert shape.nearest(line).position == pytest.approx(line, abs=2e-3)
        assert path.splinetools[0].problem == ""
