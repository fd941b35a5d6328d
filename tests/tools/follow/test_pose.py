import math

import bpy
import numpy as np
import pytest
from mathutils import Euler
from numpy.testing import assert_allclose

import splinetools as st
from tests.support import add_empties, add_object, matrices, positions, snapshot, update
from tests.tools.follow.tracks import (
    WINDING,
    circle,
    coaster,
    degrees_between,
    every_frame,
    keyed_frames,
    line,
    steps,
    turn_steps,
)

MODES = ["XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX", "QUATERNION", "AXIS_ANGLE"]


def ride(path, body=None, **settings):
    body = st.bake_follow(body or add_object(), path, **settings)
    return matrices(body, every_frame(body))


@pytest.mark.parametrize("forward", ["X", "-X", "Y", "-Y", "Z", "-Z"])
def test_any_axis_leads_with_the_same_up(forward):
    pose = ride(st.build_path([(0, 0, 0), (3, 4, 0)]), forward=forward)[10, :3, :3]
    assert_allclose(
        pose[:, "XYZ".index(forward[-1])] * (-1 if "-" in forward else 1), (0.6, 0.8, 0), atol=1e-6
    )
    assert_allclose(pose[:, 1 if "Z" in forward else 2], (0, 0, 1), atol=1e-6)


def test_a_camera_looks_ahead():
    pose = ride(line(0, 5), add_object("Camera", bpy.data.cameras.new("Camera")))[0]
    assert_allclose([-pose[:3, 2], pose[:3, 1]], [(1, 0, 0), (0, 0, 1)], atol=1e-6)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("forward", ["-Y", "X"])
def test_round_a_coaster_on_and_between_frames(mode, forward):
    path, body = coaster(), add_object()
    body.rotation_mode = mode
    st.bake_follow(body, path, duration=10, forward=forward)
    frames = np.arange(1, 241.1, 0.5)
    poses, read = matrices(body, frames), st.read_path(path)
    expected = read.frames((frames - 1) / 240 * read.length)
    assert_allclose(poses[:, :3, 3], expected.position, atol=2e-3)
    off = degrees_between(poses[:, :3, 2], expected.up)
    assert off[::2].max() < 0.01
    assert off.max() < 2


def test_a_flat_loop_goes_through_gimbal_lock_without_a_spin():
    loop = st.build_path(
        [(5 * np.sin(a), 0, 5 - 5 * np.cos(a)) for a in np.arange(16) * np.pi / 8], closed=True
    )
    body = st.bake_follow(add_object(), loop, forward="X")
    assert turn_steps(matrices(body, np.arange(1, 73, 0.25))).max() < 1.5


@pytest.mark.parametrize("mode", ["XYZ", "QUATERNION"])
@pytest.mark.parametrize("scale", [(2, 2, 2), (1, 3, 0.5), (-1, 1, 1)])
def test_right_under_a_scaled_turned_and_animated_parent(mode, scale):
    path, body, parent = st.build_path(WINDING), add_object(), add_object("Parent", location=(3, 1, 2))
    parent.scale = scale
    for frame, turn in ((1, (0.3, 0.2, 1)), (73, (1, -1, 4))):
        parent.rotation_euler = turn
        parent.keyframe_insert("rotation_euler", frame=frame)
    body.parent, body.rotation_mode, body.delta_location = parent, mode, (1, 2, 3)
    body.delta_rotation_euler, body.delta_rotation_quaternion = (0, 1, 0), (0.6, 0.8, 0, 0)
    poses, free = ride(path, body), ride(path)
    assert_allclose(poses[:, :3, 3], free[:, :3, 3], atol=1e-4)
    assert degrees_between(poses[:, :3, 1], free[:, :3, 1]).max() < 0.01
    parent.location.z = 9
    update()
    assert_allclose(positions(body, [30])[0], free[29, :3, 3], atol=1e-4)


def test_right_under_a_bone():
    bpy.ops.object.armature_add(location=(1, 2, 3))
    armature, body = bpy.context.object, add_object()
    body.parent, body.parent_type, body.parent_bone = armature, "BONE", "Bone"
    assert_allclose(ride(line(0, 6), body)[36, :3, 3], (3, 0, 0), atol=1e-5)
    for frame in (1, 50):
        armature.pose.bones[0].location.x = frame
        armature.pose.bones[0].keyframe_insert("location", frame=frame)
    update()
    assert_allclose(positions(body, [37])[0], (3, 0, 0), atol=1e-4)


@pytest.mark.parametrize("timing", ["CONSTANT", "SEGMENTS", "WAYPOINTS", "DRIVE"])
def test_each_key_uses_the_path_as_it_stands_on_that_frame(timing):
    empties = add_empties(WINDING)
    for frame, height in ((10, 2), (60, 8)):
        empties[2].location.z = height
        empties[2].keyframe_insert("location", frame=frame)
    path = st.build_path(empties)
    body = st.bake_follow(
        add_object(), path, timing=timing, arrivals=[1, None, 40, None, 73] if timing == "WAYPOINTS" else None
    )
    for frame in (5, 30, 40, 55):
        place = positions(body, [frame])
        assert_allclose(st.read_path(path).nearest(place).position, place, atol=1e-4)
    if timing in ("SEGMENTS", "WAYPOINTS"):
        frames = [37 if timing == "SEGMENTS" else 40]
        assert_allclose(positions(body, frames), positions(empties[2], frames), atol=1e-4)


@pytest.mark.parametrize("timing", ["CONSTANT", "SEGMENTS"])
def test_waypoint_rotations_are_slerped(timing):
    path = line(0, 6, 12)
    turns = [Euler(angles).to_quaternion() for angles in ((0, 0, 0), (1, 0.5, 2), (0, 0, -2.5))]
    for empty, turn in zip(st.waypoints_of(path), turns, strict=True):
        empty.rotation_euler, empty.scale = turn.to_euler(), (1, 2, 3)
    poses = ride(path, rotation="WAYPOINTS", timing=timing)[:, :3, :3]
    expected = [turns[0].slerp(turns[1], 0.25), turns[1], turns[1].slerp(turns[2], 0.5), turns[2]]
    assert_allclose(poses[[9, 36, 54, 72]], [each.to_matrix() for each in expected], atol=1e-5)


def test_a_moving_target_is_looked_at_and_keep_keeps():
    target = add_object("Target", location=(0, 5, 2))
    target.keyframe_insert("location", frame=1)
    target.location.x = 20
    target.keyframe_insert("location", frame=50)
    poses = ride(line(0, 10), rotation="TARGET", target=target)
    assert degrees_between(-poses[:, :3, 1], positions(target, range(1, 74)) - poses[:, :3, 3]).max() < 0.01
    assert np.abs(poses[:, 2, 0]).max() < 1e-6
    body = add_object()
    body.rotation_euler.x = 1
    assert_allclose(
        ride(line(0, 10), body, rotation="KEEP")[40, :3, :3], Euler((1, 0, 0)).to_matrix(), atol=1e-6
    )


def test_offsets_and_yaw_only():
    slope = st.build_path([(0, 0, 0), (0, 4, 3)])
    assert_allclose(ride(slope, offset_side=2, offset_up=5)[0, :3, 3], (2, -3, 4), atol=1e-5)
    walker = ride(slope, yaw_only=True, offset_up=1)[-1]
    assert_allclose([walker[:3, 2], walker[:3, 3]], [(0, 0, 1), (0, 4, 4)], atol=1e-5)


def test_a_corner_is_turned_over_a_distance_and_not_cut():
    corner = st.build_path([(0, 0, 0), (9, 0, 0), (9, 9, 0)], "LINEAR")
    poses = ride(corner, turn_distance=4, forward="X")
    heading = np.degrees(np.arctan2(poses[:, 1, 0], poses[:, 0, 0]))
    assert_allclose(heading[[28, 36, 44]], [0, 45, 90], atol=1e-3)
    assert turn_steps(poses).max() < 9
    assert turn_steps(ride(corner)).max() < 20
    assert turn_steps(ride(corner, turn_distance=0)).max() == pytest.approx(90)
    body = st.bake_follow(add_object(), corner)
    between = positions(body, np.arange(34, 40, 0.25))
    assert np.minimum(np.abs(between[:, 1]), np.abs(between[:, 0] - 9)).max() < 1e-5


@pytest.mark.parametrize("settings", [{"xs": (0, 9), "ping_pong": True}, {"xs": (0, 9, 0)}])
def test_a_reversal_is_a_level_turn(settings):
    poses = ride(line(*settings["xs"]), ping_pong="ping_pong" in settings, turn_distance=4, forward="X")
    assert_allclose(poses[[0, -1], 0, 0], [1, -1], atol=1e-6)
    assert_allclose(poses[:, 2, 2], 1, atol=1e-6)
    assert turn_steps(poses).max() < 18


def test_a_closed_square_ends_as_it_starts():
    square = st.build_path([(0, 0, 0), (9, 0, 0), (9, 9, 0), (0, 9, 0)], "LINEAR", closed=True)
    poses = ride(square, forward="X")
    assert_allclose(poses[[0, -1]], [np.eye(4)] * 2, atol=1e-5)
    assert turn_steps(poses).max() < 20


def test_bank_leans_into_a_bend_and_not_on_a_straight():
    poses = ride(circle(20), speed=10, bank=1)
    inwards = -poses[:, :3, 3] / 20
    assert_allclose(90 - degrees_between(poses[:, :3, 2], inwards), 27.0, atol=0.1)
    assert_allclose(ride(line(0, 9), bank=1)[:, 2, 2], 1, atol=1e-6)


def test_both_axles_stay_on_the_path():
    assert_allclose(np.linalg.norm(ride(circle(10), wheelbase=6)[:, :3, 3], axis=1), 9.539, atol=1e-3)
    path = st.build_path(WINDING)
    poses = ride(path, wheelbase=3)
    axles = np.vstack([poses[:, :3, 3] + side * poses[:, :3, 1] for side in (-1.5, 1.5)])
    assert_allclose(st.read_path(path).nearest(axles).position, axles, atol=1e-3)


@pytest.mark.parametrize("mode", ["XYZ", "QUATERNION"])
@pytest.mark.parametrize("duration", [20, 1])
def test_wheels_roll_by_the_distance_covered(mode, duration):
    path, car = circle(10), add_object("Car")
    bpy.ops.mesh.primitive_cylinder_add(
        radius=0.5, depth=0.2, location=(1, -3, 0), rotation=(0, math.pi / 2, 0)
    )
    wheel = bpy.context.object
    wheel.parent, wheel.rotation_mode = car, mode
    before = snapshot()
    st.bake_follow(car, path, duration=duration, wheelbase=6, wheels=[wheel])
    frames = np.linspace(1, 1 + 24 * duration, 301)
    local = np.linalg.inv(matrices(car, frames)) @ matrices(wheel, frames)
    assert_allclose(local[:, 0, 2], 1, atol=1e-4)
    spoke = local[:, :3, 0]
    turned = np.unwrap(np.arctan2(spoke[:, 2], spoke[:, 1]))  # About +X, its top moves towards -Y: forwards.
    assert_allclose(turned - turned[0], np.linspace(0, 40 * np.pi, 301), atol=0.02)
    st.remove(car)
    assert snapshot() == before


def test_a_train_keeps_its_spacing_and_stays_on_the_path():
    cars = [add_object(f"Car {number}") for number in range(3)]
    st.bake_follow(cars[0], line(0, 20), group=cars[1:], spacing=3)
    assert_allclose([positions(car, [1, 73])[:, 0] for car in cars], [(6, 20), (3, 17), (0, 14)], atol=1e-5)
    cars[0].splinetools[0].bake_follow.delay = 0.5
    update()
    assert_allclose([positions(car, [37])[0, 0] for car in cars], [10, 20 / 3, 10 / 3], atol=1e-5)
    assert keyed_frames(cars[2])[-1] == 97


def test_a_member_that_is_removed_leaves_the_group():
    path, cars = line(0, 20), [add_object(f"Car {number}") for number in range(3)]
    before = snapshot()
    st.bake_follow(cars[0], path, group=cars[1:], spacing=3)
    st.remove(cars[1])
    assert cars[1].animation_data is None
    assert steps(np.vstack([positions(cars[0], [9]), positions(cars[2], [9])])) == pytest.approx(3)
    st.remove(cars[0])
    assert snapshot() == before


def test_a_waypoint_cannot_follow_its_own_path():
    path = line(0, 5)
    with pytest.raises(st.SplineToolsError, match="moves with it"):
        st.bake_follow(st.waypoints_of(path)[0], path)


@pytest.mark.parametrize("aside", [0, 0.01, 0.1])
def test_flying_over_the_target_does_not_flip(aside):
    target = add_object("Target", location=(1, aside, -5))
    found = ride(line(-10, 10), rotation="TARGET", target=target)
    assert turn_steps(found).max() < 12
    assert degrees_between(-found[:, :3, 1], np.array(target.location) - found[:, :3, 3]).max() < 0.01
    assert_allclose(found[[0, -1], 2, 0], 0, atol=1e-5)
    assert found[:, 2, 2].min() > -0.05
