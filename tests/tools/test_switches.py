import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

import splinetools as st
from splinetools.blender.keys import fcurves_of
from splinetools.engine.recipe import recipes_of
from splinetools.tools.rig.holds import influence_holder
from tests.support import add_object, matrices, run_without_addon, snapshot, update
from tests.tools.follow.shots import camera, optics, played, roughness, shot
from tests.tools.follow.tracks import degrees_between, line, steps, turn_steps
from tests.tools.rig.rigs import (
    armature,
    assert_drivers_are_sound,
    at,
    gaze_error,
    go_to,
    key,
    pose,
    sight,
    world,
)


def things(*points):
    return [add_object(f"Thing {number}", location=point) for number, point in enumerate(points)]


def test_a_camera_goes_over_to_another_subject_and_then_looks_ahead():
    near, far = things((5, 3, 1), (20, -60, -9))
    body = st.bake_follow(camera(), line(0, 10), duration=6, rotation="TARGET", target=near, focus=True)
    st.switch_target(body, None, 100, blend=30)
    assert st.switch_target(body, far, 40, blend=30) == body
    poses = played(body)
    sights, places = -poses[:, :3, 2], poses[:, :3, 3]
    assert degrees_between(sights[:40], np.array(near.location) - places[:40]).max() < 0.01
    assert degrees_between(sights[69:100], np.array(far.location) - places[69:100]).max() < 0.01
    assert degrees_between(sights[129:], (1, 0, 0)).max() < 0.01
    assert np.abs(poses[:, 2, 0]).max() < 1e-5
    assert roughness(poses) < 0.1
    assert_allclose(
        optics(body, [1, 80])[:, 1],
        [near.location.length, np.linalg.norm(far.location - body.location)],
        rtol=1e-5,
    )
    far.location.z = 30
    update()
    assert degrees_between(-matrices(body, [80])[0, :3, 2], far.location - body.location) < 0.01


def test_a_shot_leaves_its_marks_for_a_subject_and_comes_back():
    body, (subject,) = shot(), things((0, 0, 5))
    before = played(body)
    st.switch_target(body, subject, 50, 30)
    st.switch_target(body, None, 150, 30)
    after = played(body)
    assert_allclose(after[np.r_[:50, 179:240]], before[np.r_[:50, 179:240]], atol=1e-5)
    assert (
        degrees_between(-after[79:150, :3, 2], np.array(subject.location) - after[79:150, :3, 3]).max() < 0.01
    )
    assert roughness(after) < 0.15


def test_subjects_on_opposite_sides_and_switches_that_overlap_make_no_jump():
    left, right, ahead = things((5, 4, 0), (5, -4, 0), (30, 0, 5))
    body = st.bake_follow(camera(), line(0, 10), rotation="TARGET", target=left)
    st.switch_target(body, right, 20, 36)
    st.switch_target(body, ahead, 45, 24)
    assert turn_steps(played(body)).max() < 12


def test_a_cut_is_done_on_its_frame_and_a_second_switch_there_replaces_it():
    first, second, third = things((5, 4, 0), (5, -4, 0), (5, 0, 9))
    body = st.bake_follow(camera(), line(0, 10), rotation="TARGET", target=first)
    st.switch_target(body, third, 30)
    st.switch_target(body, second, 30, blend=0)
    poses = matrices(body, [29, 29.6, 30])
    assert (
        degrees_between(
            -poses[:, :3, 2], np.array([first.location, first.location, second.location]) - poses[:, :3, 3]
        ).max()
        < 0.01
    )


@pytest.mark.parametrize("settings", [{}, {"chain": 2, "upright": True}, {"limit": 2.8, "look": "nose"}])
def test_a_walker_looks_at_one_thing_then_another_then_ahead(settings, tmp_path):
    rig, (left, right) = armature(), things((1.5, -2, 1), (-60, 20, 9))
    key(rig, "location", {1: (0, 0, 0), 90: (0, -1, 0)})
    st.add_gaze(rig, "head", left, **settings)
    expected = []
    for each in (left, right):
        st.edit(rig, target=each)
        go_to(10 if each is left else 50)
        expected.append(world(rig, "head").copy())
    st.edit(rig, target=left)
    st.switch_target(rig, right, 20, 20, bone="head")
    st.switch_target(rig, None, 60, 20)
    sights = []
    for frame in range(1, 91):
        go_to(frame)
        sights.append(sight(rig)[:])
        if frame in (10, 50):
            assert_allclose(world(rig, "head"), expected[frame == 50], atol=1e-5)
    sights = np.array(sights)
    assert degrees_between(sights[79:], (0, -1, 0)).max() < 1e-3
    assert sights[20:40, 1].min() < -0.95  # By the front.
    speeds = degrees_between(sights[1:], sights[:-1])
    assert np.abs(np.diff(speeds)).max() < 0.15 * speeds.max()
    assert_drivers_are_sound(rig)
    go_to(30)
    head = np.array(rig.pose.bones["head"].matrix)
    go_to(1)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    script = "bpy.context.scene.frame_set(30); result = bpy.data.objects['Rig'].pose.bones['head'].matrix"
    assert_allclose(run_without_addon(tmp_path / "a.blend", script), head, atol=1e-6)


def test_a_hand_takes_one_thing_lets_go_and_takes_another():
    rig, (cup, jug) = armature(), things((0.5, -0.3, 1.3), (0.3, -0.3, 1.6))
    jug.rotation_euler.x = 1
    rest, before = pose(rig), snapshot()
    st.add_ik(rig, "hand.L", cup, match_rotation=True)
    for target, frame in ((jug, 10), (None, 30), (cup, 50)):
        st.switch_target(rig, target, frame, bone="hand.L")
    for frame, target in ((10, cup), (22, jug), (30, jug), (62, cup)):
        go_to(frame)
        assert_allclose(world(rig, "hand.L"), target.matrix_world, atol=1e-5)
    go_to(16)
    assert_allclose(at(rig, "hand.L"), (cup.location + jug.location) / 2, atol=1e-5)
    go_to(45)
    assert_allclose(pose(rig), rest, atol=1e-5)
    way = [(go_to(frame), at(rig, "hand.L")[:])[1] for frame in range(1, 70)]
    assert steps(np.array(way)).max() < 0.12
    assert_drivers_are_sound(rig)
    st.remove(rig)
    assert snapshot() == before


def test_a_switch_moves_in_time_and_follows_a_renamed_bone():
    rig, other = armature(), armature(name="Other")
    other.location = (2, -2, 0)
    st.add_gaze(rig, "head")
    st.switch_target(rig, other.pose.bones["hand.L"], 10)
    other.data.bones["hand.L"].name = "paw"
    recipes_of(rig)[0].stored.switches[0].frame = 40
    update()
    go_to(40)
    assert gaze_error(rig, at(other, "paw")) > 20
    go_to(52)
    assert gaze_error(rig, at(other, "paw")) < 0.01
    st.freeze(rig)
    go_to(52)
    assert gaze_error(rig, at(other, "paw")) < 0.01


@pytest.mark.parametrize("in_window", [True, False])
@pytest.mark.parametrize("is_rig", [True, False])
def test_a_deleted_target_does_not_pass_for_letting_go(is_rig, in_window):
    first, second = things((1, -3, 1), (-1, -3, 1))
    if is_rig:
        st.add_gaze(owner := armature(), "head", first)
    else:
        owner = st.bake_follow(camera(), line(0, 5), rotation="TARGET", target=first)
    st.switch_target(owner, second, 10)
    bpy.context.scene.collection.objects.unlink(second) if in_window else bpy.data.objects.remove(second)
    update()
    assert "switch on frame 10 was deleted" in recipes_of(owner)[0].problem
    recipes_of(owner)[0].stored.switches[0].target = first
    update()
    assert recipes_of(owner)[0].problem == ""


def test_what_cannot_switch_changes_nothing():
    rig, (cup,) = armature(), things((0.5, -0.3, 1.3))
    st.add_gaze(rig, "head", cup)
    st.add_ik(rig, "hand.L", cup)
    body = st.bake_follow(camera(), line(0, 5), rotation="TARGET", target=cup)
    (child := add_object("Child")).parent = body
    before = snapshot(), st.settings_of(body), st.settings_of(rig, bone="head")
    for arguments, message in [
        ((cup, rig, 1), "no Follow, gaze or IK"),
        ((rig, cup, 1), "Give the bone"),
        ((rig, cup, 1, 12, "foot.L"), 'no gaze or IK on "foot.L"'),
        ((rig, (rig, "nose"), 1, 12, "head"), "moves with"),
        ((body, (rig, "tail"), 1), 'no bone "tail"'),
        ((body, child, 1), "ring"),
        ((body, cup, 1, -1), "blend"),
    ]:
        with pytest.raises(st.SplineToolsError, match=message):
            st.switch_target(*arguments)
    assert (snapshot(), st.settings_of(body), st.settings_of(rig, bone="head")) == before
    with pytest.raises(st.SplineToolsError, match="limit of 200"):
        st.edit(body, switch_frames=range(201))


@pytest.mark.parametrize(("add", "bone"), [(st.add_ik, "hand.L"), (st.add_gaze, "head")])
def test_influence_keys_are_on_the_bone_that_was_picked(add, bone):
    """Blender's timeline shows a key only while the bone in its data path is selected."""
    rig, (cup,) = armature(), things((0.5, -0.3, 1.3))
    rest, before = pose(rig), snapshot()
    add(rig, bone, cup)
    reached = pose(rig)
    key(influence_holder(recipes_of(rig)[0]), "influence", {1: 0, 9: 1})
    st.rebuild(rig)
    assert [each.data_path.split('"')[1] for each in fcurves_of(rig)] == [bone]
    for frame, expected in ((1, rest), (9, reached)):
        go_to(frame)
        assert_allclose(pose(rig), expected, atol=1e-5)
    st.remove(rig)
    assert snapshot() == before
