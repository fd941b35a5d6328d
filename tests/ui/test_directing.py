import bpy
import numpy as np
import pytest
from mathutils import Euler
from numpy.testing import assert_allclose

import splinetools as st
from splinetools.engine.recipe import recipes_of
from splinetools.ui.overlay.ticks import shown_timing, tick_marks
from splinetools.ui.selection import Selection
from splinetools.ui.tools.follow import FollowPanel
from splinetools.ui.tools.rig import RigPanel
from splinetools.ui.tools.timing import draw_row
from splinetools.ui.viewport import views
from tests.support import add_object, matrices, positions, select, update
from tests.tools.follow.shots import shot
from tests.tools.follow.tracks import line
from tests.ui import scenes
from tests.ui.layouts import Layout, buttons, drawn, fields, words

ops = bpy.ops.splinetools


def click(operator, owner, **properties):
    with bpy.context.temp_override(splinetools_owner=owner):
        assert operator(key="1", **properties) == {"FINISHED"}
    update()


def row_of(body, index):
    draw_row(Layout(calls := []), recipes_of(body)[0], index)
    return words(calls).split()


def mark_at(x, **properties):
    view = views()[0].spaces.active.region_3d
    view.view_location, view.view_distance, view.view_rotation = (
        (x, 0, 0),
        5,
        Euler((np.pi / 2, 0, 0)).to_quaternion(),
    )
    ops.add_mark(**properties)
    return bpy.context.object


def test_marks_from_views_make_a_path_and_take_a_camera():
    first, again = mark_at(0), mark_at(0)
    select(add_object("Subject"))
    last = mark_at(8)
    select(again)
    marks = [first, again, mark_at(3), last]
    assert st.waypoints_of(bpy.data.objects["Shot"]) == marks
    assert_allclose([each.location for each in marks], [(x, -5, 0) for x in (0, 0, 3, 8)], atol=1e-5)
    ops.add_shot_camera()
    camera = bpy.context.scene.camera
    assert_allclose(matrices(camera, [1, 49, 97, 145]), [each.matrix_world for each in marks], atol=1e-5)
    assert (camera.data.lens, camera.data.dof.focus_distance) == (25, 5)

    others = [mark_at(20, new=True), mark_at(30)]
    assert st.waypoints_of(bpy.data.objects["Shot.001"]) == others


def test_rows_are_numbered_show_what_auto_comes_to_and_take_the_current_frame():
    body = st.bake_follow(add_object(), line(0, 10, 40), timing="WAYPOINTS", arrivals=[1, None, 41])
    assert row_of(body, 1) == ["2", "Point.1", "Auto", "11"]
    st.edit(body, duration=80 / 24)
    assert row_of(body, 2) == ["3", "Point.2", "81", "0"]
    bpy.context.scene.frame_set(60)
    click(ops.arrive_now, body, row=1)
    assert st.settings_of(body).items() >= {"arrivals": (1, 60, 81), "duration": None}.items()
    assert positions(body, [60])[0, 0] == pytest.approx(10)


def test_applying_a_scale_changes_no_motion():
    body = shot(duration=13)
    st.switch_target(body, add_object("Subject"), 100)
    before = matrices(body, range(1, 314))
    click(ops.apply_timetable, body)
    assert st.settings_of(body)["arrivals"][-1] == 313
    assert_allclose(matrices(body, range(1, 314)), before, atol=1e-5)


def test_edit_timing_selects_the_curve_and_keeps_the_panel_and_the_ticks():
    select(body := st.bake_follow(add_object(), line(0, 12), ease_in=1))
    click(ops.edit_timing, body)
    assert bpy.context.object.animation_data.action == st.timing_curve(body).id_data
    assert "splinetools.select_object" in buttons(calls := drawn(FollowPanel))
    assert "timing" in fields(calls)
    marks = tick_marks(shown_timing(Selection(bpy.context)))
    assert_allclose(marks.dots["tick"], positions(body, range(1, 74)), atol=1e-5)
    assert_allclose(dict(marks.frames)["40"], positions(body, [40])[0], atol=1e-5)


def test_switches_are_added_listed_moved_and_taken_out():
    body, subject = shot(), add_object("Subject")
    for frame, chosen in ((30, [subject, body]), (90, [body])):
        bpy.context.scene.frame_set(frame)
        select(*chosen)
        click(ops.add_switch, body)
    assert fields(drawn(FollowPanel)).count("blend") == 2
    bpy.context.scene.frame_set(50)
    click(ops.switch_now, body, row=0)
    assert (
        st.settings_of(body).items() >= {"switch_frames": (50, 90), "switch_targets": (subject, None)}.items()
    )
    for _ in range(2):
        click(ops.remove_switch, body, row=0)
    assert_allclose(matrices(body, [70]), matrices(shot(), [70]), atol=1e-6)


def test_from_a_target_one_click_leads_back_to_the_bone():
    rig = scenes.character(active="head")
    select(st.add_ik(rig, "hand"))
    assert "Back to hand" in words(drawn(RigPanel))
    click(ops.select_bone, rig)
    assert [each.name for each in bpy.context.selected_pose_bones] == ["hand"]
    assert "Back to hand" not in words(drawn(RigPanel))
