import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

import splinetools as st
from splinetools.engine.recipe import recipes_of
from tests.support import add_empties, add_object, matrices, positions, snapshot, update
from tests.tools.follow.tracks import WINDING, circle, every_frame, keyed_frames, line, steps, turn_steps


def ride(path, **settings):
    body = st.bake_follow(add_object(), path, **settings)
    return positions(body, every_frame(body))


def test_three_seconds_key_frames_1_to_73():
    bpy.context.scene.frame_end = 10
    assert keyed_frames(st.bake_follow(add_object(), line(0, 5))) == list(range(1, 74))


def test_constant_speed_ignores_the_spacing_of_waypoints():
    assert_allclose(ride(line(0, 1, 10), duration=100 / 24)[:, 0], np.arange(101) / 10, atol=1e-5)


def test_speed_is_even_along_a_curve_and_the_last_step_is_short():
    points = ride(st.build_path(WINDING, tangents="CENTRIPETAL"), speed=0.5)
    assert_allclose(steps(points)[:-1], 0.5 / 24, rtol=1e-3)
    assert steps(points)[-1] < 0.5 / 24
    assert_allclose(points[-1], WINDING[-1], atol=1e-5)


def test_units_and_odd_frame_rates():
    scene = bpy.context.scene
    scene.render.fps, scene.render.fps_base, scene.unit_settings.scale_length = 30, 1.001, 0.5
    assert_allclose(steps(ride(line(0, 100), speed="36 km/h"))[:-1], 20 * 1.001 / 30, rtol=1e-4)
    assert len(ride(line(0, 100), duration=100)) == 2998


@pytest.mark.parametrize("de_casteljau", [True, False])
def test_segments_run_their_bezier_t_evenly(de_casteljau):
    p = np.array(WINDING, float)
    points = ride(st.build_path(p), timing="SEGMENTS", duration=4, de_casteljau=de_casteljau)
    b1, b2, t = p[1] + (p[2] - p[0]) / 6, p[2] - (p[3] - p[1]) / 6, 0.25
    assert_allclose(points[::24], p, atol=1e-5)
    expected = (1 - t) ** 3 * p[1] + 3 * t * (1 - t) ** 2 * b1 + 3 * t * t * (1 - t) * b2 + t**3 * p[2]
    assert_allclose(points[30], expected, atol=1e-5)


def test_easing_starts_and_ends_at_rest_and_keeps_the_speed_between():
    gone = steps(ride(line(0, 12), speed=3, ease_in=1, ease_out=2)) * 24
    assert len(gone) == 132
    assert max(gone[0], gone[-1]) < 0.01
    assert_allclose(gone[24:84], 3, rtol=1e-3)


def test_start_end_laps_and_ping_pong():
    assert_allclose(ride(line(0, 10), start=0.8, end=0.2)[[0, 36, 72], 0], [8, 5, 2], atol=1e-5)
    assert_allclose(
        ride(line(0, 10), ping_pong=True, laps=2)[::9, 0], [0, 5, 10, 5, 0, 5, 10, 5, 0], atol=1e-5
    )
    assert_allclose(
        ride(circle(5), start=0.25, laps=1.5)[[0, 24, 72], :2], [(0, 5), (0, -5), (0, -5)], atol=1e-4
    )
    assert_allclose(ride(circle(5), start=0.75, end=0.25)[36, :2], (5, 0), atol=1e-4)


@pytest.mark.parametrize("mode", ["XYZ", "QUATERNION"])
@pytest.mark.parametrize("timing", [{"speed": 7}, {"timing": "DRIVE"}, {"timing": "SEGMENTS"}])
def test_a_repeating_lap_has_no_seam(mode, timing):
    body = add_object()
    body.rotation_mode = mode
    st.bake_follow(body, circle(10), repeat=True, bank=1, **timing)
    seam = matrices(body, keyed_frames(body)[-1] + np.arange(-3, 3, 0.5))
    assert_allclose(steps(seam[:, :3, 3]), steps(seam[:, :3, 3]).mean(), rtol=5e-3)
    assert_allclose(turn_steps(seam), turn_steps(seam).mean(), rtol=3e-2)


def test_arrivals_are_kept_after_a_waypoint_moves():
    empties = add_empties([(0, 0, 0), (1, 1, 0), (4, 4, 0)])
    body = st.bake_follow(add_object(), st.build_path(empties), timing="WAYPOINTS", arrivals=[1, 11, 21])
    assert_allclose(positions(body, [11])[0], (1, 1, 0), atol=1e-6)
    assert (np.diff(positions(body, np.arange(1, 21, 0.25))[:, 0]) > 0).all()
    empties[1].location = (2, 1, 0)
    update()
    assert_allclose(positions(body, [11, 21]), [(2, 1, 0), (4, 4, 0)], atol=1e-6)


def test_a_hold_is_eased_into_and_out_of():
    x = ride(line(0, 10, 15, 30), timing="WAYPOINTS", arrivals=[5, 45, None, 105], holds=[0, 20, 0, 0])[:, 0]
    assert len(x) == 101
    assert_allclose(x[40:61], 10, atol=1e-6)
    assert (np.diff(x) >= 0).all()
    assert np.abs(np.diff(x, 2)).max() < 0.06


def test_holds_alone_add_to_the_time_on_the_move():
    x = ride(line(0, 10, 30), timing="WAYPOINTS", holds=[0, 10, 0])[:, 0]
    assert len(x) == 83
    assert_allclose(x[[24, 34]], 10, atol=1e-6)


def test_a_closed_path_comes_home_as_fast_as_it_went():
    square = st.build_path([(0, 0, 0), (4, 0, 0), (4, 4, 0), (0, 4, 0)], "LINEAR", closed=True)
    points = ride(square, timing="WAYPOINTS", arrivals=[1, 11, 21, 31], laps=2)
    assert_allclose(points[[40, 50, 80], :2], [(0, 0), (4, 0), (0, 0)], atol=1e-5)
    assert len(ride(square, timing="WAYPOINTS", arrivals=[1, None, None, None, 61])) == 61


def test_arrivals_stay_with_their_waypoints():
    path = line(0, 10, 20, 30)
    body = st.bake_follow(
        add_object(), path, timing="WAYPOINTS", arrivals=[1, 11, 41, 51], holds=[0, 0, 5, 0]
    )
    st.insert_waypoint(path, 0)
    assert st.settings_of(body)["arrivals"] == (1, None, 11, 41, 51)
    bpy.data.objects.remove(st.waypoints_of(path)[2])
    update()
    assert_allclose(positions(body, [41, 46, 51])[:, 0], [20, 20, 30], atol=1e-5)


def test_the_panel_gets_a_row_for_each_waypoint():
    body = st.bake_follow(add_object(), line(0, 10, 20))
    body.splinetools[0].bake_follow.timing = "WAYPOINTS"
    update()
    body.splinetools[0].bake_follow.timetable[1].arrival = 7
    update()
    assert_allclose(positions(body, [7, 13])[:, 0], [10, 20], atol=1e-5)


@pytest.mark.parametrize(("speed_up", "frames"), [(1, [1, 241, 961]), (10, [1, 25, 97])])
def test_a_track_plays_at_its_own_times(tmp_path, speed_up, frames):
    points = "".join(
        f'<trkpt lat="{lat}" lon="0"><ele>0</ele><time>2020-01-01T00:00:{s:02}Z</time></trkpt>'
        for lat, s in ((0, 0), (0.001, 10), (0.002, 40))
    )
    (tmp_path / "a.gpx").write_text(f"<gpx><trk><trkseg>{points}</trkseg></trk></gpx>")
    body = st.bake_follow(
        add_object(), st.import_path(tmp_path / "a.gpx"), timing="WAYPOINTS", speed_up=speed_up
    )
    assert keyed_frames(body)[-1] == frames[-1]
    assert_allclose(steps(positions(body, frames)), 110.574, rtol=1e-4)


def test_a_drive_takes_a_circle_as_fast_as_its_grip_allows():
    assert_allclose(steps(ride(circle(20), timing="DRIVE", grip=5))[:-1] * 24, 10, rtol=0.01)


def test_a_drive_brakes_before_a_bend():
    bend = [(100 + 10 * np.sin(a), 10 - 10 * np.cos(a), 0) for a in np.linspace(0, np.pi, 17)]
    path = st.build_path(
        [*((x, 0, 0) for x in range(0, 100, 2)), *bend, *((x, 20, 0) for x in range(98, 0, -2))]
    )
    points = ride(path, timing="DRIVE", top_speed=18, grip=5, acceleration=4, braking=6)
    speeds = steps(points) * 24
    assert speeds.max() == pytest.approx(18, rel=1e-3)
    assert speeds[points[1:, 0] > 103].max() < np.sqrt(50) * 1.02
    assert_allclose([np.diff(speeds).max() * 24, np.diff(speeds[:-1]).min() * 24], [4, -6], rtol=0.02)
    assert max(speeds[0], speeds[-1]) < 0.3


def test_coasting_turns_height_into_speed():
    drop = st.build_path([(0, 0, 20), (20, 0, 0), (60, 0, 0)], "LINEAR")
    assert steps(ride(drop, timing="COAST", start_speed=1))[-2] * 24 == pytest.approx(19.83, abs=0.01)
    slowed = steps(ride(drop, timing="COAST", friction=0.1))[-2] * 24
    assert slowed == pytest.approx(np.sqrt(1 + 2 * 9.81 * (20 - 6)), abs=0.1)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"timing": "COAST"}, r"stops after 10\.\d+ of .* at \(10"),
        ({"timing": "WAYPOINTS", "arrivals": [1, 30, 20]}, '"Path 3".*frame 20'),
        ({"timing": "WAYPOINTS", "arrivals": [1, 20, 30], "holds": [0, 10, 0]}, '"Path 3"'),
        ({"timing": "WAYPOINTS", "arrivals": [1, 30]}, "one for each"),
        ({"timing": "WAYPOINTS", "arrivals": [1, 30], "holds": [0, 0, 0]}, "one for each"),
        ({"duration": 1, "speed": 1}, "only one"),
        ({"speed": 0}, "above 0"),
        ({"speed": 1e-6}, "Blender's last"),
        ({"start": 0.5, "end": 0.5}, "apart"),
        ({"wheelbase": 50}, "Lower the wheelbase"),
        ({"rotation": "TARGET"}, "no target"),
    ],
)
def test_what_cannot_be_timed_changes_nothing(settings, message):
    path, body = st.build_path([(0, 0, 0), (10, 0, 0), (20, 0, 9)], "LINEAR"), add_object()
    st.bake_follow(body, path, duration=5)
    before = snapshot()
    with pytest.raises(st.SplineToolsError, match=message):
        st.bake_follow(body, path, **settings)
    assert snapshot() == before


@pytest.mark.parametrize(
    ("name", "value", "timing"),
    [("duration", 4, "DRIVE"), ("end", 0.5, "WAYPOINTS"), ("grip", 3, "CONSTANT")],
)
def test_a_setting_that_the_timing_does_not_use_is_named(name, value, timing):
    with pytest.warns(st.SplineToolsWarning, match=f"{name} is not used"):
        st.bake_follow(add_object(), line(0, 5), timing=timing, **{name: value})
    with pytest.warns(st.SplineToolsWarning, match=f"{name} is not used"):
        st.follow(line(0, 5), timing=timing, **{name: value})


@pytest.mark.parametrize("way", [1, -1])
def test_a_drive_keeps_its_grip_where_the_bend_changes_at_a_waypoint(way):
    points = [
        (-2000, 0, 0),
        (-10, 0, 0),
        (-5, 0, 0),
        (0, 0, 0),
        (5, 1, 0),
        (9, 4, 0),
        (12, 8, 0),
        (15, 12, 0),
    ]
    path = st.build_path(points[::way], tangents="CENTRIPETAL")
    bpy.context.scene.render.fps = 48
    found = ride(path, timing="DRIVE", grip=3, top_speed=200, acceleration=60, braking=60)
    velocity = np.diff(found[np.abs(found[:, 0]) < 14], axis=0) * 48
    sideways = np.cross(velocity[:-1], velocity[1:])[:, 2] * 48 / np.linalg.norm(velocity[1:], axis=1)
    assert np.abs(sideways).max() < 3.05


@pytest.mark.parametrize(("points", "rows"), [(1000, 1000), (1001, 0)])
def test_a_long_path_gets_no_empty_rows_but_takes_a_timetable(points, rows, tmp_path):
    (tmp_path / "line.csv").write_text("".join(f"{x},{x % 2}\n" for x in range(points)))
    path = st.import_path(tmp_path / "line.csv", empties=False)
    body = st.bake_follow(add_object(), path, timing="WAYPOINTS")
    assert len(recipes_of(body)[0].stored.timetable) == rows
    st.edit(body, arrivals=[1, *[None] * (points - 3), 50, 60])
    assert positions(body, [50])[0, 0] == pytest.approx(points - 2, abs=1e-3)
