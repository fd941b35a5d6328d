import inspect
import itertools
import sys

import bpy
import numpy as np
import pytest
from mathutils import Euler, Vector
from numpy.testing import assert_allclose

import splinetools as st
from tests.support import add_object, matrices, positions, snapshot, update
from tests.tools.follow.tracks import WINDING, keyed_frames, line

LEVEL = (1, 0, 0, 0)


def test_follow_yields_what_bake_follow_keys():
    path, camera = st.build_path(WINDING), bpy.data.cameras.new("Camera")
    assert inspect.isgenerator(st.follow(path))
    assert len(list(st.follow(path))) == 73
    direct = st.bake_follow(add_object("A", camera), path, speed=5, bank=1)
    drained = st.bake(add_object("B", camera), st.follow(path, speed=5, bank=1))
    assert keyed_frames(direct) == keyed_frames(drained)
    assert_allclose(matrices(drained, range(1, 120, 7)), matrices(direct, range(1, 120, 7)), atol=1e-5)


@pytest.mark.parametrize("gather", [iter, list, lambda poses: (pose and st.Pose(*pose) for pose in poses)])
def test_moves_join_with_no_frame_repeated(gather):
    path, door = line(0, 12), add_object("Door", location=(12, 24, 0))
    door.rotation_euler.z = 2

    def patrol():
        yield from st.follow(path, duration=1)
        yield from st.wait(0.5)
        yield from st.lerp(st.waypoints_of(path)[1], door, duration=1)

    guard = st.bake(add_object(), gather(patrol()))
    assert keyed_frames(guard) == list(range(1, 62))
    assert_allclose(
        positions(guard, [25, 37, 38, 61])[:, :2], [(12, 0), (12, 0), (12, 1), (12, 24)], atol=1e-5
    )
    assert_allclose(matrices(guard, [49])[0, :3, :3], Euler((0, 0, 1)).to_matrix(), atol=1e-5)


def test_a_wait_at_the_start_holds_the_first_pose():
    body = st.bake(
        add_object(),
        itertools.chain(st.wait(1), st.lerp(st.Pose((1, 0, 0), LEVEL), st.Pose((25, 0, 0), LEVEL), 1)),
    )
    assert_allclose(positions(body, [1, 25, 26, 49])[:, 0], [1, 1, 2, 25], atol=1e-5)


def test_a_later_move_sees_an_animated_path_on_its_own_frames():
    path = line(0, 12)
    for empty, frame in itertools.product(st.waypoints_of(path), (1, 10)):
        empty.location.z = frame
        empty.keyframe_insert("location", frame=frame)
    body = st.bake(add_object(), itertools.chain([st.Pose((0, 0, 0), LEVEL)], st.wait(1), st.follow(path)))
    assert_allclose(positions(body, [26, 97])[:, 2], 10, atol=1e-5)


def endless():
    place = Vector()
    while True:
        place.x += 1
        yield st.Pose(place, LEVEL)


def test_an_endless_generator_stops_at_frame_end():
    body = st.bake(add_object(), endless(), frame_start=5, frame_end=9)
    assert keyed_frames(body) == [5, 6, 7, 8, 9]
    assert_allclose(positions(body, [5, 9])[:, 0], [1, 5])


def failing():
    yield st.Pose((1, 1, 1), LEVEL)
    raise KeyError("the user's own")


@pytest.mark.parametrize(
    ("poses", "error", "message"),
    [
        (endless, st.SplineToolsError, "last frame"),
        (failing, KeyError, "user's own"),
        (lambda: endless, st.SplineToolsError, "Call the generator"),
        (list, st.SplineToolsError, "no poses"),
        (lambda: [st.Pose((0, 0), LEVEL)], st.SplineToolsError, "frame 1048000"),
        (lambda: [None, st.Pose((0, 0, np.nan), LEVEL)], st.SplineToolsError, "not finite"),
        (lambda: [st.Pose((0, 0, 0), (0, 0, 0, 0))], st.SplineToolsError, "four zeros"),
        (lambda: ["far"], st.SplineToolsError, "cannot be used"),
    ],
)
def test_a_generator_that_fails_leaves_the_animation_as_it_was(poses, error, message):
    body = st.bake_follow(add_object(), line(0, 5), frame_start=1_048_000)
    before = snapshot()
    with pytest.raises(error, match=message):
        st.bake(body, poses(), frame_start=1_048_000)
    assert snapshot() == before


def test_a_scripts_keys_are_kept_and_marked_when_their_path_changes():
    path, body = line(0, 12), add_object()
    before = snapshot()["object", "Body"]
    st.bake(body, st.follow(path))
    assert not body.splinetools[0].problem
    st.waypoints_of(path)[1].location.x = 50
    update()
    assert "Run the script again" in body.splinetools[0].problem
    assert positions(body, [73])[0, 0] == pytest.approx(12)
    st.remove(body)
    assert snapshot()["object", "Body"] == before


def test_lerp_from_the_body_turns_after_poses_that_have_no_rotation():
    body, door = add_object(), add_object("Door", location=(5, 5, 0))
    body.rotation_euler.z, door.rotation_euler.z = 1, 2

    def moves():
        yield from st.follow(line(0, 4), duration=1, rotation="KEEP")
        yield from st.lerp(body, door, duration=1)
        yield st.Pose((6, 6, 0))
        yield from st.lerp(body, st.Pose((0, 0, 0), LEVEL), duration=1)

    found = matrices(st.bake(body, moves()), [1, 25, 37, 49, 50, 62, 74])
    assert_allclose(np.arctan2(found[:, 1, 0], found[:, 0, 0]), [1, 1, 1.5, 2, 2, 1, 0], atol=1e-5)


def test_the_operator_drains_the_generator_that_follow_yields_from():
    path, body = line(0, 12), add_object()
    move = st.follow(path)
    next(move)
    shared, resumed = move.gi_yieldfrom.gi_code, []
    sys.setprofile(lambda frame, event, _: event == "call" and resumed.append(frame.f_code))
    try:
        st.bake_follow(body, path, duration=100)
    finally:
        sys.setprofile(None)
    assert 1 < resumed.count(shared) < 10  # In a few large pieces, not 2,401 small ones.
    assert positions(body, [1201])[0, 0] == pytest.approx(6, abs=1e-5)


def test_a_loop_over_a_move_sees_every_pose_under_a_bake():
    seen = []

    def lifted():
        for pose in st.follow(line(0, 12), duration=0.5):
            seen.append(pose.location.x)
            yield st.Pose(pose.location + Vector((0, 0, 1)), pose.rotation)

    def moves():
        yield from lifted()
        yield from list(st.lerp(st.Pose((12, 0, 1)), st.Pose((12, 0, 7)), 0.25))

    body = st.bake(add_object(), moves())
    assert seen == pytest.approx(range(13), abs=1e-5)
    assert_allclose(
        positions(body, [7, 13, 14, 19]), [(6, 0, 1), (12, 0, 1), (12, 0, 2), (12, 0, 7)], atol=1e-5
    )


def test_a_move_that_frame_end_cut_short_goes_on_where_it_stopped():
    move = st.follow(line(0, 24), duration=1)
    first = st.bake(add_object("First"), move, frame_end=10)
    assert next(move).location.x == pytest.approx(10, abs=1e-5)
    second = st.bake(add_object("Second"), move)
    assert (keyed_frames(first), keyed_frames(second)) == (list(range(1, 11)), list(range(1, 15)))
    assert_allclose(positions(second, [1, 14])[:, 0], [11, 24], atol=1e-5)


def test_a_wrapper_that_passes_for_a_generator_still_sees_every_pose():
    class Lifted:
        def __init__(self, move):
            self.move = move

        def __iter__(self):
            return self

        def __next__(self):
            return st.Pose(next(self.move).location + Vector((0, 0, 10)))

        def __getattr__(self, name):
            return getattr(self.move, name)

    body = st.bake(add_object(), Lifted(st.follow(line(0, 12))))
    assert_allclose(positions(body, [1, 2, 73])[:, 2], 10)


def test_what_a_user_sends_to_a_move_changes_nothing():
    move = st.follow(line(0, 24), duration=1)
    assert [move.send(each).location.x for each in (None, 5, "go")] == pytest.approx([0, 1, 2], abs=1e-5)


def test_a_move_can_go_back_along_its_path():
    path = line(0, 24)
    moves = itertools.chain(st.follow(path, duration=1), st.follow(path, duration=1, start=1, end=0))
    assert_allclose(positions(st.bake(add_object(), moves), [25, 26, 49])[:, 0], [24, 23, 0], atol=1e-5)
