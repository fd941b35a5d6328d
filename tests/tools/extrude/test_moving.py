import math

import bpy
import numpy as np
import pytest

import splinetools as st
from tests.support import add_empties, add_object, run_without_addon, update, vertices
from tests.tools.extrude.helpers import LOOP, WINDING, box, instances, key


def animated(points, moves, **settings):
    """A path that goes from the points to the moved points in 20 frames, and one that is there already."""
    empties, ends = add_empties(points), np.add(points, moves).tolist()
    for empty, start, end in zip(empties, points, ends, strict=True):
        key(empty, f21=end, f1=start)
    return st.build_path(empties, **settings), st.build_path(add_empties(ends), **settings)


SWING = [(0, 0, 0), (0, 2, 2), (1, 4, -1), (-1, 3, 3)]


@pytest.mark.parametrize(("points", "closed"), [(WINDING, False), (LOOP, True)])
def test_a_ribbon_moves_with_its_path_and_stays_level(points, closed):
    path, goal = animated(points, SWING, closed=closed)
    ribbon = st.extrude(path, "RIBBON")
    built = np.array([each.co for each in ribbon.data.vertices])
    assert vertices(ribbon) == pytest.approx(built, abs=2e-3)
    bpy.context.scene.frame_set(21)
    left, right = vertices(ribbon).reshape(-1, 2, 3).transpose(1, 0, 2)
    nearest = st.read_path(goal).nearest((left + right) / 2)
    assert (left + right) / 2 == pytest.approx(nearest.position, abs=1e-3)
    assert right - left == pytest.approx(st.read_path(goal).frames(nearest.distance).right, abs=0.02)


@pytest.mark.parametrize("rings", [None, 60])
@pytest.mark.parametrize(
    ("points", "closed", "up", "part"),
    [
        (WINDING, False, "LEVEL", {}),
        (WINDING, False, "MIN_TWIST", {}),
        (LOOP, True, "LEVEL", {}),
        (LOOP, True, "MIN_TWIST", {}),
        (LOOP, True, "LEVEL", {"start": 0.6, "end": 0.3}),
    ],
)
def test_up_stays_within_a_tenth_of_a_degree_of_a_followers(points, closed, up, part, rings):
    path, goal = animated(points, SWING, closed=closed, up=up)
    beam = st.extrude(path, "SQUARE", rings=rings, **part)
    bpy.context.scene.frame_set(21)
    corners = vertices(beam).reshape(-1, 4, 3)
    frames = st.read_path(goal).frames(st.read_path(goal).nearest(corners.mean(axis=1)).distance)
    assert np.linalg.norm(corners[:, 1] - corners[:, 0] - frames.up, axis=1).max() < math.radians(0.1)


def test_a_corner_that_appears_on_a_curved_path_is_mitred():
    path, _ = animated(
        [(0, 0, 0), (10, 0, 0), (20, 0, 0)],
        [(0, 0, 0), (0, 0, 0), (-10, 10, 0)],
        handles=["AUTO", "CORNER", "AUTO"],
    )
    ribbon = st.extrude(path, "RIBBON", width=2, rings=3)
    bpy.context.scene.frame_set(21)
    expected = [(0, 1, 0), (0, -1, 0), (9, 1, 0), (11, -1, 0), (9, 10, 0), (11, 10, 0)]
    assert vertices(ribbon) == pytest.approx(np.array(expected), abs=1e-3)


def test_corners_are_mitred_anew_on_every_frame():
    path, _ = animated(
        [(0, 0, 0), (10, 0, 0), (20, 0, 0)], [(0, 0, 0), (0, 0, 0), (-10, 10, 0)], kind="LINEAR"
    )
    ribbon = st.extrude(path, "RIBBON", width=2)
    bpy.context.scene.frame_set(21)
    expected = [(0, 1, 0), (0, -1, 0), (9, 1, 0), (11, -1, 0), (9, 10, 0), (11, 10, 0)]
    assert vertices(ribbon) == pytest.approx(np.array(expected), abs=1e-3)


def test_a_tentacle_swings_through_the_vertical_without_spinning():
    path, _ = animated([(0, 0, 0), (-0.5, 0, 3), (-2, 0.3, 6)], [(0, 0, 0), (1, 0, 0), (4, -0.5, 0)])
    tentacle = st.extrude(path, "SQUARE", scale_end=0.2)
    poses = []
    for frame in range(1, 22):
        bpy.context.scene.frame_set(frame)
        rings = vertices(tentacle).reshape(-1, 4, 3)
        poses.append(rings - rings.mean(axis=1, keepdims=True))
    assert np.abs(np.diff(poses, axis=0)).max() < 0.06


def test_a_rolled_road_turns_rigidly_with_an_animated_parent():
    empties, hub = add_empties(WINDING), add_object("Hub")
    for empty in empties:
        empty.parent = hub
    road = st.extrude(st.build_path(empties, rolls=[0, 1, 2, 0]), "ROAD")
    assert not road.modifiers
    for frame, angle in ((21, math.pi), (1, 0)):
        hub.rotation_euler.z = angle
        hub.keyframe_insert("rotation_euler", frame=frame)
    update()
    before = vertices(road)
    bpy.context.scene.frame_set(21)
    assert vertices(road) == pytest.approx(before * (-1, -1, 1), abs=2e-3)


def test_it_moves_without_the_add_on(tmp_path):
    cable = st.extrude(animated(WINDING, SWING)[0], name="Cable")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "cable.blend"))
    script = (
        "bpy.context.scene.frame_set(21)\n"
        "cable = bpy.data.objects['Cable'].evaluated_get(bpy.context.evaluated_depsgraph_get())\n"
        "result = [each.co[:] for each in cable.data.vertices]"
    )
    found = run_without_addon(tmp_path / "cable.blend", script)
    bpy.context.scene.frame_set(21)
    assert found == pytest.approx(vertices(cable), abs=1e-5)
    assert found[-16:].mean(axis=0) == pytest.approx([17, 7, 3], abs=1e-3)


@pytest.mark.parametrize("upright", [False, True])
def test_copies_move_with_the_path(upright):
    path, goal = animated(WINDING, SWING)
    result = st.place(box(), path, count=5, upright=upright)
    bpy.context.scene.frame_set(21)
    matrices = instances(result)[1]
    frames = st.read_path(goal).frames(st.read_path(goal).nearest(matrices[:, :3, 3]).distance)
    assert len(matrices) == 5
    assert matrices[:, :3, 3] == pytest.approx(frames.position, abs=1e-3)
    assert matrices[:, :3, 2] == pytest.approx(np.tile((0, 0, 1), (5, 1)) if upright else frames.up, abs=0.03)
    assert -matrices[:, :3, 0] == pytest.approx(frames.right, abs=0.03)


@pytest.mark.parametrize(
    "make", [st.extrude, lambda path: st.place(box(), path, mode="BEND"), lambda path: st.place(box(), path)]
)
def test_freezing_keeps_the_motion_once_the_path_is_gone(make):
    path, _ = animated(WINDING, SWING)
    result = make(path)
    result.modifiers.new("Mine", "TRIANGULATE")
    bpy.context.scene.frame_set(12)
    expected = vertices(result)
    if not len(expected):
        corners = np.array([(*each.co, 1) for each in bpy.data.objects["Box"].data.vertices])
        expected = (corners @ instances(result)[1].transpose(0, 2, 1))[..., :3].reshape(-1, 3)
    bpy.context.scene.frame_set(1)
    st.freeze(result, frame_end=21)
    bpy.data.objects.remove(path)
    bpy.context.scene.frame_set(12)
    frozen = vertices(result)
    bpy.context.scene.frame_set(1)
    assert np.abs(frozen - expected).max() < 0.01 * np.abs(expected - vertices(result)).max()
    assert result.modifiers.keys() == ["Mine"]
    assert not bpy.data.node_groups
    assert all(mesh.users for mesh in bpy.data.meshes)
