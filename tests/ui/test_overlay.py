import bpy
import numpy as np
import pytest

import splinetools as st
from splinetools.engine.recipe import recipes_of
from splinetools.ui.overlay.cache import marks_of
from splinetools.ui.overlay.marks import MAX_STEPS, rig_marks
from tests.support import add_empties, select, update
from tests.ui import scenes


def test_it_shows_the_numbers_the_direction_and_up():
    path = st.build_path(add_empties([(0, 0, 0), (6, 0, 0)]), rolls=[np.pi / 2] * 2)
    marks = marks_of(path, bpy.context)
    assert [(text, list(point)) for text, point in marks.labels] == [("1", [0, 0, 0]), ("2", [6, 0, 0])]
    tips, barbs = marks.lines["arrow"][::2], marks.lines["arrow"][1::2]
    assert (tips[:, 0] > barbs[:, 0]).all()
    ups = marks.lines["up"][1::2] - marks.lines["up"][::2]
    assert (ups[:, 1] < 0).all()  # A quarter roll lowers the right side, which is -Y, and up goes there.
    assert np.abs(ups[:, [0, 2]]).max() < 1e-6


def test_marks_are_kept_until_the_path_is_edited_or_moves():
    points = scenes.empties()
    path, body = st.build_path(points), scenes.cube()
    kept = marks_of(path, bpy.context)
    body.location.x = 3
    select(body)
    bpy.context.scene.frame_set(10)
    assert marks_of(path, bpy.context) is kept

    points[0].keyframe_insert("location", frame=1)
    points[0].location.z = 4
    points[0].keyframe_insert("location", frame=10)
    update()
    assert marks_of(path, bpy.context).lines["curve"][0, 2] == pytest.approx(4)
    bpy.context.scene.frame_set(1)
    assert marks_of(path, bpy.context).lines["curve"][0, 2] == pytest.approx(0)


def test_a_long_path_has_a_bounded_number_of_marks(tmp_path):
    x = np.arange(30_000.0)
    np.savetxt(tmp_path / "long.csv", np.column_stack([x, 20 * np.sin(x / 50)]), delimiter=",")
    marks = marks_of(st.import_path(tmp_path / "long.csv"), bpy.context)
    assert MAX_STEPS < sum(map(len, marks.lines.values())) < 3 * MAX_STEPS


def test_a_curve_that_is_no_path_has_no_marks():
    assert not marks_of(scenes.linked("Empty", bpy.data.curves.new("Empty", "CURVE")), bpy.context).lines


def test_it_shows_the_line_of_sight_and_the_bend_axis():
    rig = scenes.character()
    st.add_gaze(rig, "head", scenes.linked("Bird", location=(1, -2, 3)), axis="Z")
    st.add_ik(rig, "hand")
    gaze, limb = map(rig_marks, recipes_of(rig))
    np.testing.assert_allclose(gaze.lines["sight"], [(0, 0, 1.5), (1, -2, 3)], atol=1e-6)
    shoulder, elbow, wrist = (np.array(rig.pose.bones[name].head) for name in ("arm", "forearm", "hand"))
    start, end = limb.lines["axis"]
    assert (start + end) / 2 == pytest.approx(elbow, abs=1e-5)
    assert np.array([shoulder - elbow, wrist - elbow]) @ (end - start) == pytest.approx([0, 0], abs=1e-5)
