"""On a moving path, an extrusion, placed copies and a follower agree on where it is and which way is up."""

import math

import bpy
import numpy as np
import pytest

import splinetools as st
from splinetools.blender.keys import fcurves_of
from tests.support import add_object, matrices, run_without_addon, select, snapshot, update, vertices
from tests.tools.extrude.helpers import WINDING, P, box, drawn_curve, instances, key, problem

COASTER = [
    (0, 0, 0), (20, 0, 0), (30, 1, 5), (33, 2, 14), (25, 3, 21),
    (17, 4, 14), (20, 5, 5), (30, 6, 0), (50, 6, 0),
]  # fmt: skip
UPS = ["LEVEL", "MIN_TWIST", "WAYPOINTS", "UPRIGHT"]


def keyed(points, moves, last=13, **settings):
    path = st.build_path(points, **settings)
    for index, move in moves.items():
        key(st.waypoints_of(path)[index], **{f"f{last}": np.add(points[index], move), "f1": points[index]})
    return path


def degrees(a, b):
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(a, b), axis=-1), (a * b).sum(axis=-1))).max()


def go_to(frame):
    bpy.context.scene.frame_set(int(frame // 1), subframe=frame % 1)


def is_on(path, centres, ups, within=0.1, spline=None):
    shape = st.read_path(path, spline)
    nearest = shape.nearest(centres)
    assert centres == pytest.approx(nearest.position, abs=2e-3)
    assert degrees(ups, shape.frames(nearest.distance).up) < within


def beam_is_on(path, beam, **options):
    corners = vertices(beam).reshape(-1, 4, 3)
    is_on(path, corners.mean(axis=1), corners[:, 1] - corners[:, 0], **options)


def all_agree(path, frames=(4, 7, 10, 13), **beam_settings):
    beam, posts, cart = (
        st.extrude(path, "SQUARE", **beam_settings),
        st.place(box(), path, count=40),
        add_object(),
    )
    st.bake_follow(cart, path, duration=0.6)
    for frame in frames:
        riding = matrices(cart, [frame])
        is_on(path, riding[:, :3, 3], riding[:, :3, 2])
        beam_is_on(path, beam)
        copies = instances(posts)[1]
        is_on(path, copies[:, :3, 3], copies[:, :3, 2])
    return beam


@pytest.mark.parametrize("up", UPS)
def test_through_a_swaying_loop_with_rolls(up):
    path = keyed(COASTER, {4: (0, 4, 0)}, up=up, rolls=[0, 0.5, 0, 0, 1, 0, 0, -2, 0])
    turning = st.waypoints_of(path)[1]
    for frame, angle in ((13, 1), (1, 0)):
        turning.rotation_euler.x = angle
        turning.keyframe_insert("rotation_euler", frame=frame)
    all_agree(path)


@pytest.mark.parametrize("up", UPS)
def test_from_flat_to_steep(up):
    all_agree(keyed([(0, 0, 0), (10, 1, 0), (20, 0, 0)], {1: (-9, 0, 10), 2: (-24, 0, 20)}, up=up))


@pytest.mark.parametrize("seed", range(4))
def test_on_any_motion(seed):
    chance = np.random.default_rng(seed)
    points = np.cumsum(chance.normal(0, 4, (6, 3)) + (6, 0, 0), axis=0).tolist()
    moves = dict(enumerate(chance.normal(0, 3, (6, 3))))
    settings = {"up": UPS[seed], "closed": seed % 2 == 1, "rolls": chance.normal(0, 1, 6).tolist()}
    part = {"start": 0.7, "end": 0.4} if seed == 1 else {}
    all_agree(keyed(points, moves, tangents="CENTRIPETAL", **settings), width=0.02, **part)


def test_on_a_bezier_path():
    all_agree(keyed(P, {2: (0, 30, 40)}, kind="BEZIER"))


def test_on_a_long_path():
    points = [(5 * index, 3 * math.sin(index), 0) for index in range(301)]
    beam = all_agree(keyed(points, {150: (0, 0, 4)}), frames=[13], rings=601)
    assert vertices(beam)[:, 2].max() > 4


@pytest.mark.parametrize("up", ["LEVEL", "MIN_TWIST"])
def test_a_follower_does_not_spin_on_a_swinging_cable_either(up):
    path = keyed([(0, 0, 0), (-0.5, 0, -3), (-2, 0, -6)], {1: (1, 0, 0), 2: (4, 0, 0)}, up=up)
    all_agree(path)
    ups = []
    for frame in range(1, 14):
        go_to(frame)
        ups.append(st.read_path(path).frames(3).up[0])
    assert degrees(np.array(ups[1:]), np.array(ups[:-1])) < 6


@pytest.mark.parametrize("kind", ["CUBIC", "BEZIER"])
def test_a_bevel_hides_no_motion(kind):
    path = keyed(P, {2: (0, 5, 9)}, kind=kind)
    path.data.bevel_depth = 0.2
    all_agree(path, frames=[13])


def test_between_frames_and_outside_the_scene():
    path = keyed(P, {2: (0, 5, 9)}, last=40)
    bpy.context.scene.frame_start, bpy.context.scene.frame_end = 10, 20
    beam = st.extrude(path, "SQUARE")
    for frame in (-30, 3, 15.4, 33.5, 5000):
        go_to(frame)
        beam_is_on(path, beam)


def test_a_cycle_goes_on_for_ever():
    path = keyed(P, {2: (0, 5, 9)}, kind="BEZIER")
    waypoint = st.waypoints_of(path)[2]
    key(waypoint, f25=P[2])
    for curve in fcurves_of(waypoint):
        curve.modifiers.new("CYCLES")
    beam = st.extrude(path, "SQUARE")
    for frame in (-100, 9007):
        go_to(frame)
        beam_is_on(path, beam)


def test_driven_motion_goes_by_the_scenes_range():
    path, scene = st.build_path(WINDING, up="MIN_TWIST"), bpy.context.scene
    st.waypoints_of(path)[1].driver_add("location", 2).driver.expression = "4 * sin(frame / 9)"
    scene.frame_end = 10
    beam = st.extrude(path, "SQUARE")
    go_to(1012)
    beam_is_on(path, beam, within=180)
    scene.frame_start, scene.frame_end = 1001, 1020
    update()
    beam_is_on(path, beam)


def test_it_follows_a_waypoint_that_is_dragged_and_then_keyed():
    path = keyed(P, {2: (0, 5, 9)})
    beam, waypoint = st.extrude(path, "SQUARE"), st.waypoints_of(path)[2]
    go_to(7)
    waypoint.location.z = -6
    beam_is_on(path, beam, within=10)
    waypoint.keyframe_insert("location")
    update()
    for frame in (7, 10):
        go_to(frame)
        beam_is_on(path, beam)


@pytest.mark.parametrize("kind", ["BEZIER", "POLY", "NURBS"])
def test_on_a_drawn_curve_with_a_keyed_hook(kind):
    curve, hook = (
        drawn_curve([(0, 0, 0), (4, 0, 0), (8, 0, 0), (12, 0, 0), (16, 0, 0)], kind=kind),
        add_object(),
    )
    modifier = curve.modifiers.new("Hook", "HOOK")
    modifier.object = hook
    modifier.vertex_indices_set([6, 7, 8] if kind == "BEZIER" else [2])
    key(hook, f13=(0, 3, 2), f1=(0, 0, 0))
    posts = st.place(box(), curve, count=6)
    go_to(13)
    copies = instances(posts)[1]
    assert copies[:, 1, 3].max() > 1
    is_on(curve, copies[:, :3, 3], copies[:, :3, 2])


def test_upright_copies_stay_beside_a_path_that_climbs():
    path = keyed([(0, 0, 0), (10, 0, 0)], {1: (-10, 10, 10)})
    posts = st.place(box(), path, count=2, upright=True, offset=(2, 0, 3))
    go_to(13)
    copies = instances(posts)[1]
    assert copies[:, :3, 3] == pytest.approx(np.array([(2, 0, 3), (2, 10, 13)]), abs=1e-3)
    assert copies[1, :3, :3] == pytest.approx(np.diag([-1, -1, 1]), abs=1e-3)


def test_without_the_add_on(tmp_path):
    beam = st.extrude(keyed(COASTER, {4: (0, 4, 0)}, kind="BEZIER"), "SQUARE", name="Beam")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "loop.blend"))
    script = (
        "bpy.context.scene.frame_set(13)\n"
        "beam = bpy.data.objects['Beam'].evaluated_get(bpy.context.evaluated_depsgraph_get())\n"
        "result = [each.co[:] for each in beam.data.vertices]"
    )
    before = vertices(beam)
    go_to(13)
    assert np.abs(vertices(beam) - before).max() > 1
    assert run_without_addon(tmp_path / "loop.blend", script) == pytest.approx(vertices(beam), abs=1e-4)


def test_a_path_may_grow_from_a_point():
    path = keyed([(0, 0, 0), (5, 0, 0)], {1: (-5, 0, 0)})
    beam = st.extrude(path, "SQUARE")
    go_to(13)
    assert np.abs(vertices(beam)).max() < 1e-3


def test_an_offset_stays_and_an_animated_parent_does_not_move_it_twice():
    path, hub = keyed(P, {2: (0, 5, 9)}), add_object("Hub")
    lifted, carried = st.extrude(path, "SQUARE"), st.extrude(path, "SQUARE")
    go_to(7)
    lifted.location.z = 3
    update()
    path.parent = carried.parent = hub
    key(hub, f13=(9, 0, 0), f1=(0, 0, 0))
    update()
    go_to(13)
    beam_is_on(path, carried)
    assert vertices(lifted) == pytest.approx(vertices(carried) + (0, 0, 3), abs=2e-3)


def test_the_stored_motion_is_small_and_goes_with_its_result():
    path = keyed(COASTER, {4: (0, 4, 0)}, last=250)
    before = snapshot()
    beam = st.extrude(path, "SQUARE")
    (table,) = (each for each in bpy.data.objects if not each.users_collection)
    assert len(table.data.vertices) < 250 * len(beam.data.vertices) / 4
    select(beam)
    bpy.ops.object.duplicate()
    twin = bpy.context.object
    st.edit(twin, rings=9)
    go_to(200)
    for each in (beam, twin):
        assert problem(each) == ""
        beam_is_on(path, each)
        st.remove(each)
    assert snapshot().keys() == before.keys()


def test_too_much_motion_is_refused_at_once():
    with pytest.raises(st.SplineToolsError, match="past the limit"):
        st.extrude(keyed(P, {2: (0, 5, 9)}, last=1000), "RIBBON", rings=60_000)
