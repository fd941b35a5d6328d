import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from numpy.testing import assert_allclose

import splinetools as st
from splinetools.tools.follow import aim
from tests.support import add_empties, add_object, matrices, run_without_addon, snapshot, update
from tests.tools.follow.shots import ARRIVALS, VIEWS, camera, marks_of, optics, played, roughness, shot
from tests.tools.follow.tracks import circle, degrees_between, every_frame, line, steps, turn_steps
from tests.tools.rig.rigs import armature, at, key


def turned_marks(points, degrees):
    marks = add_empties(points)
    for mark, angle in zip(marks, degrees, strict=True):
        mark.rotation_euler.z = np.radians(angle)
    return marks


def headings(poses):
    return np.degrees(np.unwrap(np.arctan2(poses[:, 1, 0], poses[:, 0, 0])))


def test_a_pan_runs_smoothly_through_each_mark():
    path = st.build_path(turned_marks([(0, 0, 0), (5, 2, 0), (10, 0, 0)], [0, 10, 90]))
    poses = played(
        st.bake_follow(add_object(), path, timing="WAYPOINTS", arrivals=[1, 49, 97], rotation="WAYPOINTS")
    )
    assert_allclose(headings(poses)[[0, 48, 96]], [0, 10, 90], atol=1e-3)
    assert (np.diff(headings(poses)) > 0).all()
    assert roughness(poses) < 0.05


@pytest.mark.parametrize("seed", range(5))
def test_any_framed_marks_are_hit_smoothly_with_a_level_horizon(seed):
    random = np.random.default_rng(seed)
    places = np.cumsum(random.normal(size=(6, 3)) * random.choice([0.1, 3, 10], (6, 1)), axis=0)
    marks = marks_of([(each, each + random.normal(size=3)) for each in places])
    arrivals = np.cumsum(random.integers(20, 60, 6)) + [0, 0, 0, 20, 20, 20]
    poses = played(shot(marks, arrivals=arrivals.tolist()))
    assert_allclose(poses[arrivals - arrivals[0]], [each.matrix_world for each in marks], atol=1e-4)
    assert np.abs(poses[:, 2, 0]).max() < 1e-5
    assert roughness(poses) < 0.12


@pytest.mark.parametrize(
    "angles", [[(0, 0, 0), (0.6, 0, 2)], [(1.5, 1.57, 0), (1, 0, 1)], [(0, 1.57, 0), (0, 0, 2)]]
)
def test_marks_may_look_straight_down_or_lie_on_their_side(angles):
    marks = marks_of(VIEWS[:3])
    for mark, each in zip(marks, angles, strict=False):
        mark.rotation_euler = each
    poses = played(shot(marks, arrivals=[1, 41, 81], holds=None))
    assert_allclose(poses[::40], [each.matrix_world for each in marks], atol=1e-4)
    assert roughness(poses) < 0.1
    assert turn_steps(poses).sum() < 1.3 * turn_steps(poses[::40]).sum()


def test_an_eased_move_has_an_eased_pan():
    speeds = turn_steps(
        played(shot(arrivals=None, holds=None, timing="CONSTANT", duration=20, ease_in=2, ease_out=2))
    )
    assert speeds[[0, -1]].max() < 0.02 * np.median(speeds)


@pytest.mark.parametrize("delay", [None, 0.7])
def test_a_repeating_lap_pans_on_through_its_seam(delay):
    path = st.build_path(
        turned_marks([(5, 0, 0), (0, 5, 0), (-5, 0, 0), (0, -5, 0)], [0, 60, 180, 250]), closed=True
    )
    body = add_object()
    st.bake_follow(
        add_object() if delay else body,
        path,
        duration=6,
        repeat=True,
        rotation="WAYPOINTS",
        delay=delay,
        group=delay and [body],
    )
    poses = matrices(body, range(20, 309))
    assert headings(poses)[-1] - headings(poses)[0] == pytest.approx(720, abs=0.01)
    assert roughness(poses) < 0.05


@pytest.mark.parametrize("kind", ["CUBIC", "LINEAR"])
@pytest.mark.filterwarnings("error")
def test_two_marks_in_one_place_are_a_pan_on_the_spot(kind):
    path = st.build_path(turned_marks([(0, 0, 0), (5, 2, 0), (5, 2, 0), (10, 0, 0)], [0, 0, 86, 86]), kind)
    body = st.bake_follow(
        add_object(), path, timing="WAYPOINTS", arrivals=[1, 30, 60, 90], rotation="WAYPOINTS"
    )
    poses = played(body)
    assert_allclose(poses[29:60, :3, 3], [(5, 2, 0)] * 31, atol=1e-5)
    assert_allclose(headings(poses)[[29, 59]], [0, 86], atol=1e-3)
    assert turn_steps(poses).max() < 6
    assert steps(poses[:, :3, 3])[[28, 59]].max() < 0.1 * steps(poses[:, :3, 3]).max()


@pytest.mark.parametrize("timing", ["CONSTANT", "SEGMENTS", "WAYPOINTS", "DRIVE"])
@pytest.mark.parametrize("points", [(0, 0, 5, 10), (0, 5, 5, 10), (0, 5, 10, 10)])
def test_a_pan_on_the_spot_gets_its_time_in_any_timing(timing, points):
    path = st.build_path(turned_marks([(x, 0, 0) for x in points], [0, 50, 100, 150]))
    poses = played(st.bake_follow(add_object(), path, timing=timing, rotation="WAYPOINTS"))
    assert_allclose(headings(poses)[[0, -1]], [0, 150], atol=1e-3)
    assert_allclose(poses[[0, -1], 0, 3], [0, 10], atol=1e-5)
    assert turn_steps(poses).max() < (12 if timing == "DRIVE" else 3)


def test_marks_that_turn_with_their_parent_are_followed_in_a_hold():
    marks, stage = marks_of(), add_object("Stage")
    for each in marks:
        each.parent = stage
    key(stage, "rotation_euler", {1: (0, 0, 0), 240: (0, 0, 1)})
    body = shot(marks)
    assert_allclose(matrices(body, range(85, 106)), matrices(marks[2], range(85, 106)), atol=1e-4)
    assert roughness(played(body)) < 0.12


def test_marks_give_their_lens_and_focus_until_the_bake_is_removed(tmp_path):
    marks, lenses = marks_of(), [24, 35, 85, 85, 50, 18]
    for row, mark in enumerate(marks):
        mark.data.lens, mark.data.dof.focus_distance = lenses[row], 3 + row
    marks[1].data.dof.use_dof = True
    body, path = camera(lens=70), st.build_path(marks, tangents="CENTRIPETAL")
    before = snapshot()
    st.bake_follow(body, path, timing="WAYPOINTS", arrivals=ARRIVALS)
    assert_allclose(optics(body, ARRIVALS), np.column_stack([lenses, range(3, 9)]), rtol=1e-5)
    assert optics(body, every_frame(body))[:, 0].max() == pytest.approx(85)
    assert body.data.dof.use_dof

    marks[1].data.lens, marks[4].data.sensor_width = 28, 18
    marks[0].data.dof.focus_object = add_object("Vase", location=VIEWS[0][1])
    assert_allclose(optics(body, [41, 190])[:, 0], [28, 100], rtol=1e-5)
    assert optics(body, [1])[0, 1] == pytest.approx(np.hypot(12, 1), rel=1e-5)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    script = "bpy.context.scene.frame_set(41); result = bpy.data.objects['Camera'].data.lens"
    assert run_without_addon(tmp_path / "shot.blend", script) == pytest.approx(28)

    st.remove(body)
    bpy.data.objects.remove(bpy.data.objects["Vase"])
    assert (body.data.lens, body.data.dof.use_dof, body.data.animation_data) == (70, False, None)
    assert snapshot() == before


def test_the_lens_can_be_left_to_the_user_and_a_shared_camera_is_spared():
    marks = marks_of()
    marks[0].data.lens = 20
    body = camera(lens=70)
    twin = add_object("Twin", body.data)
    st.bake_follow(body, st.build_path(marks, tangents="CENTRIPETAL"))
    assert (optics(body, [1])[0, 0], optics(twin, [1])[0, 0]) == (20, 70)
    st.edit(body, lens=False)
    assert optics(body, [1])[0, 0] == 70


def test_a_mark_that_is_no_camera_takes_a_lens_between_its_neighbours():
    marks = [camera(lens=20), add_object(location=(5, 1, 0)), camera(location=(10, 0, 0), lens=60)]
    assert_allclose(
        optics(st.bake_follow(camera(), st.build_path(marks)), [1, 37, 73])[:, 0], [20, 40, 60], rtol=1e-4
    )


def aim_errors(body, points, frames):
    poses = matrices(body, frames)
    return degrees_between(-poses[:, :3, 2], np.asarray(points) - poses[:, :3, 3])


def test_a_target_may_be_a_bone():
    rig = armature()
    key(rig.pose.bones["hand.L"].parent, "rotation_quaternion", {1: (1, 0, 0, 0), 73: (0.7, 0.7, 0, 0)})
    rig.location.y = 4
    body = st.bake_follow(camera(), line(-3, 3), rotation="TARGET", target=rig.pose.bones["hand.L"])
    rig.location.z = 1
    for frame in (1, 30, 73):
        bpy.context.scene.frame_set(frame)
        assert aim_errors(body, [at(rig, "hand.L")], [frame]).max() < 0.01
    with pytest.raises(st.SplineToolsError, match=r"no bone \"hand\.X\""):
        st.edit(body, target_bone="hand.X")


def test_smoothing_takes_out_a_bob_and_does_not_lag():
    runner, frames = add_object("Runner"), np.arange(1, 74)
    course = np.column_stack([frames / 4 - 9, 0 * frames + 8, 0 * frames])
    key(
        runner,
        "location",
        {int(f): (*each[:2], 0.3 * np.sin(f)) for f, each in zip(frames, course, strict=True)},
    )
    body = st.bake_follow(camera(), line(0, 2), rotation="TARGET", target=runner)
    assert aim_errors(body, course, frames).max() > 2
    st.edit(body, aim_smoothing=1)
    errors = aim_errors(body, course, frames)
    assert errors[12:-12].max() < 0.02
    assert errors.max() < 0.4  # At the ends, it has only half as much to go by.


@pytest.mark.parametrize("size", [(1920, 1080), (600, 1000)])
@pytest.mark.parametrize("from_marks", [True, False])
def test_the_subject_is_held_off_centre_and_in_focus_through_a_zoom(size, from_marks):
    scene, subject, marks = bpy.context.scene, add_object("Subject", location=(1, 0, -3)), marks_of()
    marks[3].data.lens = 20
    body = shot(
        marks, rotation="TARGET", target=subject, aim_offset=(1 / 6, -0.2), focus=True, lens=from_marks
    )
    if not from_marks:
        key(body.data, "lens", {1: 30, 200: 80})
    scene.render.resolution_x, scene.render.resolution_y = size
    update()
    for frame in range(1, 240, 17):
        scene.frame_set(frame)
        x, y, depth = world_to_camera_view(scene, body, subject.location)
        assert_allclose([x, y, body.matrix_world[2][0]], [2 / 3, 0.3, 0], atol=1e-4)
        assert (body.data.dof.focus_distance, body.data.dof.use_dof) == (pytest.approx(depth, rel=1e-4), True)


def test_the_aim_can_take_the_paths_roll():
    subject = add_object("Subject", location=(100, 0, 0))
    path = line(0, 10, rolls=[0, 0.5])
    body = st.bake_follow(camera(), path, rotation="TARGET", target=subject, aim_roll=True)
    assert_allclose(played(body), played(st.bake_follow(camera(), path)), atol=1e-5)
    assert played(body)[-1, 2, 0] == pytest.approx(-np.sin(0.5), abs=1e-5)


def test_shake_is_seeded_small_smooth_and_in_plain_keys():
    steady, one, again, other, double = (
        played(shot(**each))
        for each in ({}, {"shake": 1}, {"shake": 1}, {"shake": 1, "seed": 1}, {"shake": 2})
    )

    def sway(poses):
        return np.array([turn_steps(np.array(pair))[0] for pair in zip(poses, steady, strict=True)])

    assert 0.35 < np.sqrt((sway(one) ** 2).mean()) < 0.7
    assert_allclose(sway(double), 2 * sway(one), atol=1e-2)
    assert (one == again).all()
    assert np.abs(one - other).max() > 5e-3
    assert (one[:, :3, 3] == steady[:, :3, 3]).all()
    assert roughness(one) < 0.12
    assert not any(each.constraints for each in bpy.data.objects)


def test_shake_repeats_with_a_lap():
    body = st.bake_follow(camera(), circle(5), duration=4, repeat=True, shake=3)
    first, last = matrices(body, [1, 96.999])
    assert_allclose(first, last, atol=1e-3)


def test_a_subject_is_sampled_only_while_it_is_watched(monkeypatch):
    runner = st.bake_follow(add_object("Runner"), circle(10), duration=20)
    settings = {"duration": 20, "rotation": "TARGET", "aim_smoothing": 0.5}
    always = st.bake_follow(
        camera(), way := st.build_path([(0, -40, 9), (9, -40, 9)]), target=runner, **settings
    )
    briefly = st.bake_follow(camera(), way, target=(door := add_object("Door")), **settings)
    st.switch_target(briefly, runner, frame=200, blend=0)
    asked, points = {}, aim._points
    monkeypatch.setattr(aim, "_points", lambda *given: asked.update([given]) or points(*given))
    st.switch_target(briefly, door, frame=240, blend=0)
    assert len(asked[runner, None]) < 100
    assert_allclose(matrices(briefly, range(200, 240)), matrices(always, range(200, 240)), atol=1e-5)
