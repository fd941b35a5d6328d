import warnings

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

import splinetools as st
from tests.support import select, shared_file, snapshot, update
from tests.tools.path.curves import drawn


@pytest.fixture
def file(tmp_path):
    made = tmp_path / "lane.csv"
    made.write_text("x,y,z,width,time\n0,0,0,2,0\n10,0,0,4,1\n20,0,0,6,3\n30,0,0,8,4\n")
    return made


def widths(path, distances):
    frames = st.read_path(path).frames(distances)
    return frames.width_left + frames.width_right


@pytest.mark.parametrize("name", ["Monza", "Norisring", "Spa"])
def test_a_circuit_passes_through_its_points_at_its_widths(name):
    source = shared_file(f"circuits/{name}.csv")
    table = np.loadtxt(source, delimiter=",")
    curve = st.import_path(source, closed=True)
    path = st.read_path(curve)
    frames = path.frames(path.waypoints)
    assert curve.name == name
    assert_allclose(drawn(curve)[:, :2], table[:, :2], atol=1e-3)
    assert_allclose(np.column_stack([frames.width_right, frames.width_left]), table[:, 2:], atol=1e-6)


@pytest.mark.parametrize("name", ["around-visnjan-with-car", "cerknicko-jezero", "route"])
def test_a_gps_track_stays_upright(name):
    with warnings.catch_warnings(action="ignore", category=st.SplineToolsWarning):
        path = st.read_path(st.import_path(shared_file(f"gpx/{name}.gpx")))
    frames = path.frames(np.linspace(0, path.length, 5000))
    not_steep = np.abs(frames.forward[:, 2]) < 0.6  # Noise in the heights makes short vertical stretches.
    assert not_steep.mean() > 0.9
    assert frames.up[not_steep, 2].min() > 0.79


@pytest.mark.parametrize("empties", [False, True])
def test_widths_and_times_are_kept_without_the_file(file, empties, tmp_path):
    st.import_path(file, empties=empties)
    file.unlink()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "lane.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "lane.blend"))
    path = bpy.data.objects["lane"]
    st.edit(path, kind="LINEAR")
    assert_allclose(widths(path, [0, 5, 30]), [2, 3, 8])
    assert_allclose(st.read_path(path).spline.times, [0, 1, 3, 4])
    assert len(st.waypoints_of(path)) == 4 * empties


def test_scaling_the_curve_scales_its_widths(file):
    path = st.import_path(file)
    path.scale = (0.1, 0.1, 0.1)
    assert_allclose(widths(path, [0, 3]), [0.2, 0.8], atol=1e-6)


def test_widths_stay_with_their_points_when_the_curve_is_subdivided(file):
    path = st.import_path(file, kind="LINEAR")
    select(path)
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.curve.select_all(action="SELECT")
    bpy.ops.curve.subdivide(number_cuts=2)
    bpy.ops.object.mode_set(mode="OBJECT")
    assert len(drawn(path)) == 10
    assert_allclose(widths(path, [0, 5, 10, 20, 30]), [2, 3, 4, 6, 8], atol=1e-5)


def test_widths_stay_with_their_points_when_the_curve_is_reversed(file):
    path = st.import_path(file, kind="LINEAR")
    select(path)
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.curve.select_all(action="SELECT")
    bpy.ops.curve.switch_direction()
    bpy.ops.object.mode_set(mode="OBJECT")
    assert_allclose(widths(path, [0, 10, 30]), [8, 6, 2], atol=1e-5)
    assert_allclose(np.diff(st.read_path(path).spline.times), [1, 2, 1])


def test_edits_by_hand_are_not_overwritten_unasked(file):
    path = st.import_path(file)
    path.data.splines[0].bezier_points[1].co.z = 3
    path.splinetools[0].import_path.closed = True
    update()
    assert drawn(path)[1, 2] == 3
    assert "by hand" in path.splinetools[0].problem


def test_rebuild_reads_the_file_again(file):
    path = st.import_path(file)
    file.write_text("0,0\n0,5\n")
    st.rebuild(path)
    assert st.read_path(path).length == pytest.approx(5)
    assert not st.read_path(path).has_widths


@pytest.mark.parametrize("text", ["x,y\n", "1,2\n", "1,2\n3,oops\n"])
def test_a_bad_file_changes_nothing(file, text):
    file.write_text(text)
    before = snapshot()
    with pytest.raises(st.SplineToolsError):
        st.import_path(file)
    assert snapshot() == before


def test_freezing_warns_that_the_widths_go_and_leaves_no_result_stale(file):
    path = st.import_path(file)
    tube = st.extrude(path)
    assert tube.dimensions.y == pytest.approx(8)
    with pytest.warns(st.SplineToolsWarning, match="without the widths and times of its file"):
        st.freeze(path)
    assert tube.dimensions.y == pytest.approx(1)
