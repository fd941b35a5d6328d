"""Drags of a waypoint's gizmos, seen from above."""

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

import splinetools as st
from splinetools.core.arrays import Z, unit
from splinetools.engine import live
from splinetools.ui.gizmos.grips import Grips
from splinetools.ui.gizmos.shaping import Shaping
from splinetools.ui.pointer import View
from tests.support import select, update
from tests.tools.path.curves import drawn


@pytest.fixture
def path(monkeypatch):
    """There is no window, so a pixel is a metre."""
    monkeypatch.setattr(View, "size_at", lambda *_: 0.05)
    monkeypatch.setattr(View, "pixels", lambda _, points: points[..., :2])
    monkeypatch.setattr(View, "ray", lambda _, pixel: (np.array([*pixel, 500]), -Z))
    monkeypatch.setattr(View, "on_plane", lambda _, pixel, through, __: np.array([*pixel, through[2]]))
    monkeypatch.setattr(View, "facing", Z)
    bpy.context.preferences.edit.use_keyframe_insert_available = False
    return st.build_path([(-20, 0, 0), (0, 8, 0), (20, 0, 0), (30, 10, 0)])


def begin(path, part, by):
    select(st.waypoints_of(path)[1])
    update()
    grips = Grips.of(bpy.context)
    shaping = Shaping(grips, part)
    shaping.drag(View(bpy.context), tuple(grips.places[part][:2] + by))
    return shaping


def drag(path, part, by, cancel=False):
    shaping = begin(path, part, by)
    update()
    shaping.revert() if cancel else shaping.finish(bpy.context)
    update()


def handles(path, frame=None):
    """From the second waypoint."""
    if frame:
        bpy.context.scene.frame_set(frame)
    return np.array([drawn(path, name)[1] for name in ("handle_left", "handle_right")]) - drawn(path)[1]


def assert_in_line(pair):
    assert_allclose(unit(pair[0]), -unit(pair[1]), atol=1e-5)


def pose_twice(path):
    bpy.context.scene.tool_settings.use_keyframe_insert_auto = True
    poses = {}
    for frame, by in ((1, (1, 1)), (30, (1, 4))):
        bpy.context.scene.frame_set(frame)
        drag(path, "RIGHT_HANDLE", by)
        poses[frame] = handles(path)
    return poses


def test_auto_keying_keeps_both_poses_of_an_aligned_pair(path):
    for frame, pose in pose_twice(path).items():
        assert_in_line(pose)
        assert_allclose(handles(path, frame), pose, atol=1e-5)


def test_a_handle_that_waits_for_the_end_of_the_drag_is_keyed_in_line(path):
    pose_twice(path)
    with live.paused():
        shaping = begin(path, "LEFT_HANDLE", (0, 5))
        update()
    shaping.finish(bpy.context)
    handles(path, 1)
    assert_in_line(handles(path, 30))


@pytest.mark.parametrize("keyed", [["right_handles"], ["left_handles", "right_handles"]])
@pytest.mark.parametrize(("part", "cancel"), [("RIGHT_HANDLE", True), ("LEFT_WIDTH", False), ("ROLL", False)])
def test_keyed_motion_is_no_move_of_a_handle(path, keyed, part, cancel):
    drag(path, "RIGHT_HANDLE", (1, 1))
    for frame, rise in ((1, 0), (30, 4)):
        for handle in (st.settings_of(path)[name][1] for name in keyed):
            handle.location.y += rise
            handle.keyframe_insert("location", frame=frame)
    before = [handles(path, frame) for frame in (1, 30, 17)]
    drag(path, part, (1, 2), cancel)
    assert_allclose(handles(path), before[-1], atol=1e-5)
    assert_allclose([handles(path, frame) for frame in (1, 30, 17)], before, atol=1e-5)


@pytest.mark.parametrize("side", [0, 1])
def test_between_keys_the_handle_that_is_moved_leads(path, side):
    pose_twice(path)
    wanted = handles(path, 5)[side] + (0, 0.1, 0)
    st.settings_of(path)[("left_handles", "right_handles")[side]][1].location.y += 0.1
    update()
    assert_allclose(handles(path)[side], wanted, atol=1e-5)
    assert_in_line(handles(path))


@pytest.mark.parametrize("locks", [(True, True, True), (False, False, True)])
def test_a_locked_handle_keeps_the_other_on_its_line(path, locks):
    drag(path, "RIGHT_HANDLE", (1, 1))
    st.settings_of(path)["left_handles"][1].lock_location = locks
    before = handles(path)
    drag(path, "RIGHT_HANDLE", (1, 3))
    assert np.allclose(handles(path)[0], before[0], atol=1e-5) == all(locks)
    assert np.linalg.norm(handles(path)[1]) == pytest.approx(np.linalg.norm(before[1] + (1, 3, 0)), abs=1e-4)
    assert_in_line(handles(path))
