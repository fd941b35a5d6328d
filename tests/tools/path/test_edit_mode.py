"""What a path and its road do during and after Edit Mode."""

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

import splinetools as st
from splinetools.blender import undo_log
from tests.support import add_empties, select, update, vertices
from tests.tools.extrude.helpers import problem
from tests.tools.path.curves import POINTS, add_curve, drawn, places

ROLLS = (0, 0.25, 0.5, 0.125, 0)


def enter(path):
    select(path)
    bpy.ops.ed.undo_push()
    bpy.ops.object.mode_set(mode="EDIT")
    update()


def leave():
    bpy.ops.object.mode_set(mode="OBJECT")
    update()


def pick(path, *rows):
    spline = path.data.splines[0]
    for row, each in enumerate(spline.bezier_points):
        each.select_control_point = each.select_left_handle = each.select_right_handle = row in rows
    for row, each in enumerate(spline.points):
        each.select = row in rows


def key(holder, name="location"):
    holder.keyframe_insert(name, frame=1)
    getattr(holder, name).y += 9
    holder.keyframe_insert(name, frame=30)
    bpy.context.scene.frame_set(1)


def on_frames(road):
    found = []
    for frame in (17, 30, 1):
        bpy.context.scene.frame_set(frame)
        found.append(vertices(road))
    return np.array(found)


def tilt():
    bpy.ops.transform.tilt(value=0.5)


def switch():
    bpy.ops.curve.switch_direction()


def close():
    bpy.ops.curve.cyclic_toggle()


def widen(radius=3):
    bpy.ops.curve.radius_set(radius=radius)


@pytest.mark.parametrize(
    ("edit", "back"),
    [
        (tilt, lambda: bpy.ops.curve.tilt_clear()),
        (widen, lambda: widen(1)),
        (close, close),
        (switch, switch),
        *((edit, lambda: bpy.ops.ed.undo()) for edit in (tilt, widen, close, switch)),
    ],
)
def test_a_change_that_is_taken_back_leaves_no_trace(edit, back):
    st.extrude(st.build_path(add_empties(POINTS), rolls=ROLLS, name="Path"), "RIBBON", name="Road")
    named = bpy.data.objects
    before = vertices(named["Road"]), drawn(named["Path"], "handle_left")
    enter(named["Path"])
    pick(named["Path"], 0)
    bpy.ops.ed.undo_push()
    edit()
    bpy.ops.ed.undo_push()
    update()
    assert not np.array_equal(vertices(named["Road"]), before[0])
    back()
    update()
    leave()
    named = bpy.data.objects
    assert not problem(named["Path"])
    assert_allclose(vertices(named["Road"]), before[0], atol=1e-5)
    assert_allclose(drawn(named["Path"], "handle_left"), before[1], atol=1e-5)


def test_edits_after_switch_direction_count():
    path = st.build_path(add_empties(POINTS), rolls=ROLLS)
    enter(path)
    pick(path, 0)
    switch()
    update()
    pick(path, 0)
    tilt()
    update()
    leave()
    assert_allclose(drawn(path), POINTS[::-1], atol=1e-5)
    assert_allclose(st.settings_of(path)["rolls"], (0.5, -0.125, -0.5, -0.25, 0), atol=1e-6)


@pytest.mark.parametrize("kind", ["CUBIC", "LINEAR", "BEZIER"])
@pytest.mark.parametrize("undoes", [False, True])
def test_waypoints_that_move_meanwhile_are_no_edit(kind, undoes):
    marks = add_empties(POINTS)
    key(marks[0])
    st.build_path(marks, kind, name="Path")
    select(bpy.data.objects["Path"])
    bpy.ops.ed.undo_push()
    bpy.ops.object.editmode_toggle("EXEC_DEFAULT", True)
    update()
    if undoes:
        pick(bpy.data.objects["Path"], 1)
        bpy.ops.transform.translate("EXEC_DEFAULT", True, value=(0, 0, 3))
        update()
        bpy.ops.ed.undo()
        update()
    path = bpy.data.objects["Path"]
    marks = st.waypoints_of(path)
    assert path.mode == "EDIT"
    bpy.context.scene.frame_set(20)
    marks[-1].location.z += 5
    update()
    leave()
    assert not problem(path)
    for frame in (20, 30):
        assert_allclose(drawn(path)[[0, -1]], places(marks)[[0, -1]], atol=1e-4)
        bpy.context.scene.frame_set(frame)


def extend(path):
    pick(path, 4)
    bpy.ops.curve.extrude_move(TRANSFORM_OT_translate={"value": (10, 0, 0)})


def subdivide(path):
    pick(path, 1, 2)
    bpy.ops.curve.subdivide()


def delete(path):
    pick(path, 4)
    bpy.ops.curve.delete(type="VERT")


def shift(path):
    pick(path, 4)
    bpy.ops.transform.translate(value=(10, 0, 0))


def path_of(sort):
    if sort in ("still", "keyed waypoint", "keyed path"):
        path = st.build_path(POINTS)
    else:
        path = add_curve("NURBS" if sort == "keyed NURBS" else "BEZIER", POINTS, use_endpoint_u=True)
    if sort == "keyed waypoint":
        key(st.waypoints_of(path)[1])
    elif sort == "keyed point":
        key(path.data.splines[0].bezier_points[0], "co")
    elif sort == "modified":
        twist = path.modifiers.new("Twist", "SIMPLE_DEFORM")
        twist.angle, twist.use_apply_on_spline = 0.1, True
    elif sort != "still":
        key(path)
    return path


@pytest.mark.parametrize("edit", [extend, subdivide, delete, shift])
@pytest.mark.parametrize(
    "sort", ["still", "keyed waypoint", "keyed path", "keyed curve", "keyed NURBS", "keyed point", "modified"]
)
def test_the_road_follows_the_points(sort, edit, capfd):
    bpy.context.scene.frame_end = 30
    path = path_of(sort)
    road = st.extrude(path, "RIBBON", width=0.2, rings=30)
    enter(path)
    edit(path)
    update()
    meanwhile = vertices(road)
    leave()
    assert "Traceback" not in capfd.readouterr().err
    assert not problem(road)
    assert_allclose(meanwhile[-2:].mean(axis=0), vertices(path)[-1], atol=1e-3)
    played = on_frames(road)
    st.rebuild(road)
    assert_allclose(played, on_frames(road), atol=1e-3)


def step(change):
    change()
    bpy.ops.ed.undo_push()
    update()


@pytest.mark.parametrize(("edit", "tangents"), [(tilt, "SIXTH"), (close, "SIXTH"), (switch, "CENTRIPETAL")])
@pytest.mark.parametrize("undos", [1, 2, 3])
def test_undo_returns_into_edit_mode_and_the_curve_stays_on_its_waypoints(edit, undos, tangents):
    waypoints = add_empties(POINTS)
    key(waypoints[2])
    names = [each.name for each in waypoints]
    st.extrude(st.build_path(waypoints, tangents=tangents, name="Path"), "RIBBON", name="Road")
    before = on_frames(bpy.data.objects["Road"])
    select(bpy.data.objects["Path"])
    bpy.ops.ed.undo_push()
    step(lambda: bpy.ops.object.mode_set(mode="EDIT"))
    bpy.ops.curve.select_all(action="SELECT")
    step(edit)
    step(leave)
    edited = on_frames(bpy.data.objects["Road"])
    for _ in range(undos):
        bpy.ops.ed.undo()
        update()
    path, road = bpy.data.objects["Path"], bpy.data.objects["Road"]
    assert path.mode == ("EDIT" if undos < 3 else "OBJECT")
    leave()
    assert_allclose(on_frames(road), edited if undos == 1 else before, atol=1e-4)
    assert problem(path) == ""
    bpy.data.objects[names[1]].location.z += 4
    update()
    curve = path.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    points = [path.matrix_world @ each.co for each in curve.splines[0].bezier_points]
    wanted = [bpy.data.objects[name].location for name in names]
    assert_allclose(points, wanted[::-1] if edit is switch and undos == 1 else wanted, atol=1e-4)


@pytest.mark.parametrize("is_lasting", [False, True])
def test_undo_into_edit_mode_keeps_a_point_that_was_moved(is_lasting):
    path = st.build_path(add_empties(POINTS), name="Path")
    st.extrude(path, "RIBBON", name="Road")
    select(path)
    bpy.ops.ed.undo_push()
    step(lambda: bpy.ops.object.mode_set(mode="EDIT"))
    pick(path, 1)
    step(lambda: bpy.ops.transform.translate(value=(0, 0, 3)))
    step(leave)
    edited = vertices(bpy.data.objects["Road"])
    if is_lasting:
        with undo_log.noting():
            undo_log.note_lasting_change()
    bpy.ops.ed.undo()
    update()
    leave()
    assert_allclose(vertices(bpy.data.objects["Road"]), edited, atol=1e-5)


def test_undo_into_edit_mode_keeps_the_targets_of_your_own_drivers():
    first, *_ = add_empties(POINTS)
    curve, name = add_curve("BEZIER", POINTS), first.name
    driver = curve.data.driver_add("bevel_depth").driver
    driver.type, variable = "SUM", driver.variables.new()
    variable.targets[0].id, variable.targets[0].data_path = first, "empty_display_size"
    select(curve)
    bpy.ops.ed.undo_push()
    step(lambda: bpy.ops.object.mode_set(mode="EDIT"))
    step(leave)
    with undo_log.noting():
        undo_log.note_lasting_change()
    bpy.ops.ed.undo()
    (driven,) = bpy.context.object.data.animation_data.drivers
    assert driven.driver.variables[0].targets[0].id == bpy.data.objects[name]
