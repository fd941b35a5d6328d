import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

import splinetools as st
from tests.support import add_empties, add_object, select, update
from tests.tools.path.curves import POINTS, drawn, places

KINDS = pytest.mark.parametrize("kind", ["CUBIC", "BEZIER"])


def ends_on(path, points):
    line = drawn(path)
    assert_allclose(
        line if len(line) == len(points) else line[[0, -1]],
        points if len(line) == len(points) else points[[0, -1]],
        atol=1e-4,
    )


def delete_by_operator(each):
    select(each)
    bpy.ops.object.delete()


@KINDS
def test_waypoints_can_be_parented_renamed_and_hidden(kind):
    empties = add_empties(POINTS)
    path = st.build_path(empties, kind)
    parent = add_object("Parent")
    empties[0].parent, empties[0].name, empties[0].hide_viewport = parent, 'a "b" \\ é', True
    update()
    parent.location.z = 2
    update()
    assert_allclose(drawn(path)[0], (0, 0, 2), atol=1e-5)
    assert_allclose(st.read_path(path).positions(0)[0], (0, 0, 2), atol=1e-5)


@pytest.mark.parametrize("delete", [delete_by_operator, lambda each: bpy.data.objects.remove(each)])
def test_a_deleted_waypoint_leaves_the_path(delete):
    empties = add_empties(POINTS + 1)
    path = st.build_path(empties, rolls=[0, 1, 2, 3, 4])
    delete(empties[1])
    update()
    assert_allclose(drawn(path), POINTS[[0, 2, 3, 4]] + 1, atol=1e-5)
    assert st.settings_of(path)["rolls"] == (0, 2, 3, 4)
    assert "Point.1" not in bpy.data.objects
    for each in empties[2:]:
        delete(each)
        update()
    assert_allclose(drawn(path), POINTS[:1] + 1, atol=1e-5)
    assert "at least two" in path.splinetools[0].problem
    st.add_waypoints(path, [(5, 5, 5)])
    assert_allclose(drawn(path), [(1, 1, 1), (5, 5, 5)], atol=1e-5)


@KINDS
def test_a_duplicate_follows_the_duplicated_waypoints(kind):
    empties = add_empties(POINTS)
    path = st.build_path(empties, kind)
    select(*empties, path)
    bpy.ops.object.duplicate()
    twin = bpy.context.object
    for each in bpy.context.selected_objects:
        each.location.z += 5
    update()
    ends_on(twin, POINTS + (0, 0, 5))
    ends_on(path, POINTS)


@pytest.mark.parametrize("linked", [False, True])
def test_a_path_duplicated_alone_takes_copies_of_its_own_waypoints(linked):
    path = st.build_path(POINTS, handles=["AUTO", "FREE", "AUTO", "AUTO", "AUTO"])
    select(path)
    bpy.ops.object.duplicate(linked=linked)
    twin = bpy.context.object
    update()
    twin.location.z = 5
    update()
    assert_allclose(drawn(path), POINTS, atol=1e-5)
    assert_allclose(drawn(twin, "handle_left"), drawn(path, "handle_left") + (0, 0, 5), atol=1e-5)


def test_a_second_path_shares_the_waypoints_of_the_first():
    first = st.build_path(POINTS)
    second = st.build_path(st.waypoints_of(first), "LINEAR")
    assert st.paths_of(st.waypoints_of(first)[0]) == [first, second]
    first.location.x = 3
    update()
    st.remove(first)
    assert_allclose(drawn(second), POINTS + (3, 0, 0), atol=1e-5)


@KINDS
def test_undo_and_redo(kind):
    empties = add_empties(POINTS)
    st.build_path(empties, kind, name="Path")
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo_push()
    delete_by_operator(empties[0])
    update()
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    update()
    ends_on(bpy.data.objects["Path"], POINTS)
    bpy.ops.ed.redo()
    bpy.data.objects["Point.1"].location.z = 7
    update()
    assert_allclose(drawn(bpy.data.objects["Path"])[0], (4, 3, 7), atol=1e-5)


def test_a_new_waypoint_lies_on_the_path_with_its_roll():
    path = st.build_path(add_empties([(0, 0, 0), (10, 0, 0)]), rolls=[0, 1])
    st.insert_waypoint(path, 0)
    st.insert_waypoint(path)
    assert_allclose(drawn(path)[:, 0], [0, 5, 10, 15], atol=1e-5)
    assert st.settings_of(path)["rolls"] == (0, 0.5, 1, 1)


def test_reordering_carries_each_waypoints_settings():
    empties = add_empties([(x, 0, 0) for x in (0, 3, 1, 2)])
    path = st.build_path(empties, "LINEAR", widths=[10, 13, 11, 12])
    st.sort_waypoints(path, "NEAREST")
    assert_allclose(drawn(path)[:, 0], [0, 1, 2, 3])
    st.move_waypoint(path, 0, by=2)
    st.remove_waypoint(path, 0)
    assert_allclose(drawn(path)[:, 0], [2, 0, 3])
    st.sort_waypoints(path)
    assert st.settings_of(path)["widths"] == (10, 13, 12)
    assert empties[2].name in bpy.context.scene.objects
    st.remove_waypoint(path)
    with pytest.raises(st.SplineToolsError, match="at least two"):
        st.remove_waypoint(path)


def test_reversing_keeps_the_road_as_it_lies():
    path = st.build_path(
        POINTS,
        rolls=[0, 0.2, 0.4, 0.1, 0],
        widths_left=[1] * 5,
        widths_right=[3] * 5,
        handles=["AUTO", "FREE", "AUTO", "AUTO", "AUTO"],
    )
    st.settings_of(path)["left_handles"][1].location.z = 2
    before = st.read_path(path)
    st.reverse_path(path)
    after = st.read_path(path)
    along = np.linspace(0.1, before.length - 0.1, 9)
    old, new = before.frames(along), after.frames(after.length - along)
    assert_allclose([new.position, new.up], [old.position, old.up], atol=1e-4)
    assert_allclose(new.width_left, old.width_right)


def test_handles_by_hand_start_where_the_curve_does_not_change():
    path = st.build_path(add_empties(POINTS))
    before = drawn(path, "handle_left")
    row = path.splinetools[0].build_path.rows[2]
    row.handles = "ALIGNED"
    update()
    assert_allclose(drawn(path, "handle_left"), before, atol=1e-5)
    row = path.splinetools[0].build_path.rows[2]
    length = row.right_handle.location.length
    row.left_handle.location = (0, 0, -1)
    update()
    assert_allclose(drawn(path, "handle_right")[2], POINTS[2] + (0, 0, length), atol=1e-5)
    st.edit(path, handles=None)
    assert len(bpy.data.objects) == 6
    assert_allclose(drawn(path, "handle_left"), before, atol=1e-5)


def test_a_corner_is_sharp():
    path = st.build_path([(0, 0, 0), (5, 0, 0), (5, 5, 0)], handles=["AUTO", "CORNER", "AUTO"])
    assert_allclose(st.read_path(path).corners, [5])


def test_tilt_radius_and_closing_in_the_curve_become_settings():
    empties = add_empties(POINTS)
    path = st.build_path(empties)
    spline = path.data.splines[0]
    spline.bezier_points[1].tilt, spline.bezier_points[2].radius, spline.use_cyclic_u = 0.5, 2, True
    empties[0].location.z = 1
    update()
    settings = st.settings_of(path)
    assert (settings["rolls"][1], settings["radii"][2], settings["closed"]) == (0.5, 2, True)
    st.edit(path, rolls=None, closed=False)
    assert (spline.bezier_points[1].tilt, spline.bezier_points[2].radius) == (0, 2)


def test_a_curve_reshaped_by_hand_is_kept_until_rebuilt():
    empties = add_empties(POINTS)
    path = st.build_path(empties, "BEZIER")
    path.data.splines[0].bezier_points[0].co.z = 9
    empties[0].location.x = -1
    update()
    assert "by hand" in path.splinetools[0].problem
    assert_allclose(st.read_path(path).positions(0)[0], (0, 0, 9))
    st.rebuild(path)
    assert_allclose(drawn(path)[0], places(empties)[0])


@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize("is_seen", [False, True])
def test_switch_direction_reverses_the_path(closed, is_seen):
    rolls = np.linspace(0.1, 0.6, len(POINTS))
    path = st.build_path(add_empties(POINTS), tangents="CENTRIPETAL", closed=closed, rolls=rolls)
    waypoints = st.waypoints_of(path)
    select(path)
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.curve.select_all(action="SELECT")
    bpy.ops.curve.switch_direction()
    if is_seen:
        update()
    bpy.ops.object.mode_set(mode="OBJECT")
    update()
    assert st.waypoints_of(path) == waypoints[::-1]
    assert_allclose(st.settings_of(path)["rolls"], -rolls[::-1], atol=1e-6)
    waypoints[-1].location.z += 3
    line = drawn(path)
    assert_allclose(st.read_path(path).nearest(line).position, line, atol=1e-4)
    assert_allclose(path.data.splines[0].bezier_points[0].co, waypoints[-1].location, atol=1e-5)
