import warnings

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

import splinetools as st
from tests.support import add_object, select, shared_file, snapshot, update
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


def test_freezing_keeps_the_widths_until_points_are_added(file):
    path = st.import_path(file)
    tube = st.extrude(path)
    st.freeze(path)
    assert tube.dimensions.y == pytest.approx(8)
    path.data.splines[0].bezier_points.add(1)
    assert not st.read_path(path).has_widths


@pytest.mark.parametrize("empties", [False, True])
def test_a_coaster_is_level_and_banked_as_its_file_says(tmp_path, empties):
    banks = np.radians([0, 20, 60, 120, 170])
    rows = (f"{10 * row}\t5\t0\t0\t{np.cos(bank)}\t{np.sin(bank)}" for row, bank in enumerate(banks))
    (tmp_path / "ride.csv").write_text("\n".join(["PosX\tPosY\tPosZ\tUpX\tUpY\tUpZ", *rows]))
    path = st.read_path(st.import_path(tmp_path / "ride.csv", empties=empties))
    frames = path.frames(path.waypoints)
    assert_allclose(frames.position[:, 1:], [(0, 5)] * 5, atol=1e-5)
    assert_allclose(frames.up, np.column_stack([0 * banks, -np.sin(banks), np.cos(banks)]), atol=1e-5)


def test_columns_and_the_up_axis_are_stored_and_can_be_typed(tmp_path):
    file = tmp_path / "odd.csv"
    file.write_text('"a, b",7,c,d\n0,0,0,0\n1,2,3,4\n')
    columns = {"x": "a, b", "y": "7", "z": 3}
    path = st.import_path(file, columns=columns, up_axis="Y")
    assert st.settings_of(path)["columns"] == columns
    assert_allclose(drawn(path)[-1], (1, -4, 2))
    path.splinetools[0].import_path.columns = "x=c; y = 3"
    update()
    assert_allclose(drawn(path)[-1], (3, 0, 4))
    path.splinetools[0].import_path.columns = "x"
    update()
    assert "x=East" in path.splinetools[0].problem
    bpy.ops.splinetools.import_path(file=str(file), columns="x=d, y=c")
    assert_allclose(drawn(bpy.context.object)[-1], (4, 3, 0))
    with pytest.raises(st.SplineToolsError, match='Did you mean "width"'):
        st.import_path(file, columns={"widht": 1})


@pytest.mark.filterwarnings("error")
def test_a_path_from_the_blend_file_gives_no_warning(file, capfd):
    bpy.ops.wm.save_as_mainfile(filepath=str(file.with_suffix(".blend")))
    bpy.ops.splinetools.import_path(filepath="//lane.csv")
    assert st.settings_of(bpy.context.object)["file"] == "//lane.csv"
    assert "relative" not in "".join(capfd.readouterr())


def test_a_standing_car_keeps_its_heading(tmp_path):
    times = np.arange(51) / 10
    points = np.column_stack([5 * (np.minimum(times, 2) + np.maximum(times - 3, 0)), 0 * times])
    points[21:30] += np.random.default_rng(1).uniform(-0.016, 0.016, (9, 2))
    np.savetxt(tmp_path / "car.csv", np.column_stack([points, times]), header="x y t")
    with pytest.warns(st.SplineToolsWarning, match="repeated"):
        path = st.import_path(tmp_path / "car.csv")
    car = st.bake_follow(add_object(), path, timing="WAYPOINTS")
    for frame in range(1, 122):
        bpy.context.scene.frame_set(frame)
        assert np.degrees(car.matrix_world.col[1].xyz.angle((-1, 0, 0))) < 1
        assert not 49 <= frame <= 73 or car.matrix_world.translation.x == pytest.approx(10, abs=0.02)


@pytest.mark.filterwarnings("ignore:.*recentred")
@pytest.mark.parametrize(
    ("header", "first", "step"),
    [("x,y,z", (500_000, 4_800_000, 300), (400, 250, 5)), ("lon,lat,ele", (7, 60, 300), (0.007, 0.002, 5))],
)
def test_points_stay_where_they_were_when_the_file_is_trimmed_or_added_to(tmp_path, header, first, step):
    file, rows = tmp_path / "survey.csv", first + np.outer(np.arange(8), step)

    def places():
        return np.array([each.co[:] for each in path.data.splines[0].bezier_points])

    np.savetxt(file, rows[:5], "%.6f", header=header, delimiter=",")
    path = st.import_path(file)
    before = places()
    for dropped in (2, 3):
        np.savetxt(file, rows[dropped:], "%.6f", header=header, delimiter=",")
        st.rebuild(path)
        assert_allclose(places()[: 5 - dropped], before[dropped:], atol=2e-3)
    np.savetxt(file, rows + 500 * np.array(step) * (1, 1, 0), "%.6f", header=header, delimiter=",")
    st.rebuild(path)
    assert np.abs(places()).max() < 5000


def test_a_recording_that_gains_or_loses_its_heights_still_starts_at_zero(tmp_path):
    file, path = tmp_path / "walk.csv", None
    for column, choice in (
        ("note", None),
        ("ele", None),
        ("note", None),
        ("ele", None),
        ("ele", {"z": "rel"}),
    ):
        file.write_text(f"lon,lat,{column},rel\n7,45,550,1\n7.001,45,560,11\n")
        path = path or st.import_path(file)
        st.edit(path, columns=choice) if choice else st.rebuild(path)
        assert st.read_path(path).positions([0])[0] == pytest.approx((0, 0, 0), abs=1e-4)
