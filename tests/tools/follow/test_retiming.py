import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

import splinetools as st
from splinetools.engine.recipe import recipes_of
from tests.support import add_object, matrices, positions, run_without_addon, select, snapshot, update
from tests.tools.follow.shots import ARRIVALS, VIEWS, marks_of, played, roughness, shot
from tests.tools.follow.tracks import WINDING, every_frame, keyed_frames, line, steps
from tests.tools.rig.rigs import key

TABLE = {"timing": "WAYPOINTS", "arrivals": [5, 30, None, 90, 120], "holds": [0, 10, 0, 0, 4]}


def scale_keys(curve, by, about=1):
    for each in curve.keyframe_points:
        for point in (each.co, each.handle_left, each.handle_right):
            point.x = about + (point.x - about) * by
    curve.update()
    update()


@pytest.mark.parametrize(
    ("settings", "most_keys"),
    [
        ({}, 2),
        ({"speed": 7, "frame_start": 1001}, 2),
        ({"ease_in": 1, "ease_out": 0.5}, 8),
        ({"timing": "SEGMENTS"}, 20),
        ({"timing": "DRIVE", "bank": 0.2}, 25),
        ({"timing": "COAST", "start_speed": 8}, 12),
        ({"start": 0.9, "end": 0.2, "wheelbase": 1}, 2),
        ({"ping_pong": True, "speed": 11, "repeat": True}, 2),
        (TABLE, 6),
        (TABLE | {"wheelbase": 1, "duration": 7}, 6),
        (TABLE | {"ping_pong": True, "rotation": "WAYPOINTS"}, 12),
    ],
)
@pytest.mark.parametrize("closed", [False, True])
def test_any_timing_becomes_a_few_keys_with_the_same_motion(settings, most_keys, closed):
    path = st.build_path(WINDING, tangents="CENTRIPETAL", closed=closed)
    body = st.bake_follow(add_object(), path, **settings)
    frames, before = keyed_frames(body), played(body)
    curve = st.timing_curve(body)
    assert st.settings_of(body)["timing"] == "CURVE"
    assert len(curve.keyframe_points) <= most_keys * (1 + closed / 2)
    assert keyed_frames(body) == frames
    assert (
        steps(np.stack([played(body) - before, 0 * before], 1)[..., :3, 3].reshape(-1, 3)).max()
        < 2.5e-4 * st.read_path(path).length
    )
    assert_allclose(played(body)[:, :3, :3], before[:, :3, :3], atol=0.06)
    assert st.timing_curve(body) == curve


@pytest.mark.parametrize("is_pan", [False, True])
def test_a_shot_keeps_its_pan_and_can_be_made_longer_with_a_mark_moved(is_pan):
    marks = marks_of()
    if is_pan:
        marks[2].location = marks[1].location
    body = shot(marks, shake=0)
    before, curve = played(body), st.timing_curve(body)
    assert len(curve.keyframe_points) == 7
    assert_allclose(played(body), before, atol=2e-4)
    scale_keys(curve, 1.3)
    marks[3].location += type(marks[3].location)((4, 1, 2))
    update()
    assert_allclose(
        matrices(body, 1 + (np.array(ARRIVALS[:-1]) - 1) * 1.3),
        [each.matrix_world for each in marks[:-1]],
        atol=5e-3,
    )
    assert_allclose(matrices(body, range(111, 137)), [marks[2].matrix_world] * 26, atol=1e-4)
    assert roughness(played(body)) < 0.1
    marks[3].location = VIEWS[3][0]
    scale_keys(curve, 1 / 1.3)
    assert_allclose(played(body), before, atol=1e-3)


def test_a_hold_stays_on_its_waypoint_when_another_is_inserted():
    path = line(0, 10, 30)
    body = st.bake_follow(add_object(), path, timing="WAYPOINTS", arrivals=[1, 21, 61], holds=[0, 10, 0])
    st.timing_curve(body)
    st.add_waypoints(path, [(5, 9, 0)], 0)
    assert_allclose(positions(body, [21, 26, 31]), [(10, 0, 0)] * 3, atol=1e-5)


def test_a_timetable_on_a_moving_path_keeps_its_motion():
    path = line(0, 10, 30)
    key(st.waypoints_of(path)[2], "location", {1: (30, 0, 0), 61: (30, 20, 0)})
    body = st.bake_follow(add_object(), path, timing="WAYPOINTS", arrivals=[1, 21, 61], holds=[0, 10, 0])
    before = played(body)
    st.timing_curve(body)
    assert_allclose(played(body), before, atol=0.01)


def test_the_bake_follows_the_curve_even_backwards_and_plays_without_the_add_on(tmp_path):
    path = line(0, 10)
    body = st.bake_follow(add_object(), path)
    curve = st.timing_curve(body)
    curve.keyframe_points.insert(100, 0.25)
    update()
    frames = range(1, 101)
    assert every_frame(body) == frames
    assert_allclose(
        positions(body, frames)[:, 0], [10 * min(curve.evaluate(each), 1) for each in frames], atol=1e-5
    )
    assert positions(body, [100])[0, 0] == pytest.approx(2.5)
    st.waypoints_of(path)[1].location.x = 20
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    script = "bpy.context.scene.frame_set(100); result = bpy.data.objects['Body'].location.x"
    assert run_without_addon(tmp_path / "a.blend", script) == pytest.approx(5)


def test_running_back_over_the_marks_takes_their_rotations_smoothly():
    marks = marks_of()
    body = shot(marks, timing="CONSTANT", arrivals=None, holds=None)
    st.timing_curve(body, [1, 400, 800], [0, 1, 0])
    poses = played(body)
    assert_allclose(poses[[0, 399, 799]], [marks[each].matrix_world for each in (0, -1, 0)], atol=1e-4)
    assert np.abs(poses[:, 2, 0]).max() < 1e-5


def test_the_curve_outlasts_another_timing_and_goes_with_the_bake():
    body, path = add_object(), line(0, 10)
    before = snapshot()
    st.bake_follow(body, path, timing="CURVE", duration=2)
    scale_keys(st.timing_curve(body), 2)
    for timing, last in (("CURVE", 97), ("CONSTANT", 49), ("CURVE", 97)):
        recipes_of(body)[0].stored.timing = timing
        update()
        assert keyed_frames(body)[-1] == last
    st.remove(body)
    assert snapshot() == before


def test_a_duplicate_and_an_heir_have_curves_of_their_own():
    body, wagon = add_object(), add_object("Wagon")
    st.bake_follow(body, line(0, 10), group=[wagon], delay=1)
    st.timing_curve(body, [1, 31], [0, 1])
    select(body)
    bpy.ops.object.duplicate()
    update()
    scale_keys(st.timing_curve(copy := bpy.context.object), 2)
    assert (keyed_frames(body)[-1], keyed_frames(copy)[-1]) == (31, 61)
    bpy.data.objects.remove(body)
    update()
    assert (recipes_of(wagon)[0].problem, keyed_frames(wagon)[-1]) == ("", 31)


@pytest.mark.parametrize("in_window", [True, False])
def test_deleting_the_curves_empty_loses_nothing(in_window):
    body = st.bake_follow(add_object(), line(0, 10))
    st.timing_curve(body, [1, 31], [0, 1])
    holder = bpy.data.objects["Body Timing"]
    bpy.context.scene.collection.objects.unlink(holder) if in_window else bpy.data.objects.remove(holder)
    update()
    assert [each.co[0] for each in st.timing_curve(body).keyframe_points] == [1, 31]
    assert "Body Timing" in bpy.context.scene.objects


def test_on_an_override_a_hold_stays_on_its_mark_and_the_curve_can_be_edited(tmp_path):
    st.timing_curve(shot())
    asset = bpy.data.collections.new("Asset")
    for each in bpy.context.scene.objects:
        asset.objects.link(each)
    bpy.data.libraries.write(str(tmp_path / "library.blend"), {asset})
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (_, loaded):
        loaded.collections = ["Asset"]
    scene = bpy.context.scene
    scene.collection.children.link(linked := loaded.collections[0])
    linked.override_hierarchy_create(scene, bpy.context.view_layer, do_fully_editable=True)
    if linked in scene.collection.children[:]:
        scene.collection.children.unlink(linked)
    update()
    scene.objects["Mark 3"].location.z = 8
    update()
    assert_allclose(positions(scene.objects["Camera"], [95])[0], (7.4, -7.6, 8), atol=1e-4)
    scale_keys(st.timing_curve(scene.objects["Camera"]), 2)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    assert keyed_frames(bpy.context.scene.objects["Camera"])[-1] == 479


def test_what_cannot_be_a_curve_says_why():
    body = add_object()
    with pytest.raises(st.SplineToolsError, match="no timing of its own"):
        st.timing_curve(body)
    with pytest.raises(st.SplineToolsError, match="generator has no timing curve"):
        st.bake(body, st.follow(line(0, 1), timing="CURVE"))
    curve = st.timing_curve(st.bake_follow(body, line(0, 10)))
    with pytest.raises(st.SplineToolsError, match="rising order"):
        st.timing_curve(body, [5, 1], [0, 1])
    curve.keyframe_points.remove(curve.keyframe_points[1])
    update()
    assert "needs two keys" in recipes_of(body)[0].problem
    assert len(keyed_frames(body)) == 73


def timetabled(**settings):
    usual = {"timing": "WAYPOINTS", "arrivals": [11, 31, 71], "holds": [0, 10, 0]}
    return st.bake_follow(add_object(), line(0, 10, 30), **usual | settings)


def visits(body):
    """The first frame, those on which it reaches and leaves the middle waypoint, and the last."""
    frames = np.array(every_frame(body))
    there = frames[np.abs(positions(body, frames)[:, 0] - 10) < 1e-5]
    return [frames[0], there[0], there[-1], frames[-1]]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"duration": 5}, [11, 51, 71, 131]),
        ({"duration": 3.25}, [11, 37, 50, 89]),
        ({"speed_up": 2}, [11, 21, 26, 41]),
        ({"speed": 7.2}, [11, 51, 71, 131]),
        ({"frame_start": 101}, [101, 121, 131, 161]),
        ({"frame_start": 1, "duration": 5}, [1, 41, 61, 121]),
    ],
)
def test_a_full_timetable_is_shifted_and_scaled(change, expected):
    assert visits(timetabled(**change)) == expected
    st.edit(edited := timetabled(), **change)
    assert visits(edited) == expected
    typed = timetabled()
    for name, value in change.items():
        setattr(recipes_of(typed)[0].stored, name, value)
    update()
    assert visits(typed) == expected
    if change.keys() <= {"duration", "frame_start"}:
        st.timing_curve(curved := timetabled())
        st.edit(curved, **change)
        assert visits(curved) == expected
    st.edit(edited, duration=None, speed=None, speed_up=1, frame_start=11)
    assert visits(edited) == [11, 31, 41, 71]


def test_after_a_refused_edit_the_frames_still_go_with_their_waypoints():
    body = timetabled()
    with pytest.raises(st.SplineToolsError, match="later frame"):
        st.edit(body, arrivals=[11, 31, 20])
    st.insert_waypoint(st.settings_of(body)["path"], 0)
    assert st.settings_of(body)["arrivals"] == (11, None, 31, 71)


def test_frames_that_are_given_are_not_shifted():
    body = st.bake_follow(add_object(), line(0, 10, 30))
    st.edit(body, timing="WAYPOINTS", arrivals=[11, 31, 71])
    assert visits(body) == [11, 31, 31, 71]
    recipes_of(body)[0].stored.timetable[0].arrival = 20
    update()
    assert visits(body) == [20, 31, 31, 71]


def test_typing_the_last_frame_takes_the_place_of_the_duration():
    body = st.bake_follow(add_object(), line(0, 10, 30), timing="WAYPOINTS", duration=2)
    recipes_of(body)[0].stored.timetable[2].arrival = 100
    update()
    assert keyed_frames(body)[-1] == 100


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"duration": 2.5}, (19, 91)),
        ({"duration": 2.5, "arrivals": [11, 31, None]}, (15, 66)),
        ({}, (15, 51)),
    ],
)
def test_switches_keep_their_place_at_another_frame_rate(settings, expected):
    body = timetabled(**settings)
    for frame in (15, 51):
        st.switch_target(body, add_object("Subject", location=(5, 5, 0)), frame, 0)
    before = positions(body, (15, 51))
    for rate, frames in ((48, expected), (24, (15, 51))):
        bpy.context.scene.render.fps = rate
        update()
        assert st.settings_of(body)["switch_frames"] == frames
        assert_allclose(positions(body, frames), before, atol=0.05)


def test_a_hold_pushes_what_follows_and_the_switches_keep_their_place():
    body = timetabled()
    for frame in (15, 51):
        st.switch_target(body, add_object("Subject", location=(5, 5, 0)), frame, 10)
    recipes_of(body)[0].stored.timetable[1].hold = 60
    update()
    assert (visits(body), st.settings_of(body)["switch_frames"]) == ([11, 31, 91, 121], (15, 101))
    st.edit(body, holds=[0, 10, 0], frame_start=1)
    assert (visits(body), st.settings_of(body)["switch_frames"]) == ([1, 21, 31, 61], (5, 41))
    for duration in (*np.arange(0.3, 5, 0.37), 5):
        st.edit(body, duration=duration)
    assert st.settings_of(body).items() >= {"switch_frames": (9, 81), "switch_blends": (20, 20)}.items()
