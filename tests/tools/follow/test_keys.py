import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

import splinetools as st
from splinetools.blender.keys import assign_action, fcurves_of, find_fcurve, slot_of
from tests.support import add_object, matrices, positions, run_without_addon, select, snapshot, update
from tests.tools.follow.tracks import WINDING, circle, coaster, degrees_between, keyed_frames, line


def animated_body():
    body = add_object()
    for frame in (-20, -10, 30, 200, 220):
        body.location.x, body.scale.y = frame, 1 + frame / 500
        body.keyframe_insert("location", index=0, frame=frame)
        body.keyframe_insert("scale", frame=frame)
    body.location.y, body.rotation_euler.z = 7, 0.5
    bpy.context.scene.frame_set(1)
    return body


def test_other_frames_and_channels_are_untouched_and_remove_restores():
    path, body = line(0, 10), animated_body()
    before, outside = snapshot(), positions(body, [-15, 210])[:, 0]
    bpy.context.scene.frame_set(1)
    st.bake_follow(body, path)
    assert keyed_frames(body) == [-20, -10, *range(1, 74), 200, 220]
    assert len(find_fcurve(body, "scale", 1).keyframe_points) == 5
    assert_allclose(positions(body, [-15, 210])[:, 0], outside)
    bpy.context.scene.frame_set(1)
    st.edit(body, duration=10, rotation="KEEP")
    st.remove(body)
    assert snapshot() == before


def test_an_object_that_shares_the_action_is_untouched():
    path, body, other = line(0, 10), animated_body(), add_object("Other")
    assign_action(other, body.animation_data.action, slot_of(body))
    before = snapshot()
    st.bake_follow(body, path)
    assert snapshot()["object", "Other"] == before["object", "Other"]
    st.remove(body)
    assert snapshot() == before


def test_a_bake_replaces_a_longer_one_on_the_same_path_or_frames():
    first, second, body = line(0, 10), line(20, 30), add_object()
    st.bake_follow(body, first, duration=10)
    st.bake_follow(body, first, frame_start=300, duration=2)
    assert keyed_frames(body) == list(range(300, 349))
    st.bake_follow(body, second, frame_start=290, duration=1)
    assert keyed_frames(body) == list(range(290, 315))
    assert len(body.splinetools) == 1


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("frame_start", [73, 100])
def test_one_object_takes_two_paths_in_turn(order, frame_start):
    paths, body = (line(0, 12), line(12, 36)), add_object()
    before = snapshot()
    for path, start in list(zip(paths, (1, frame_start), strict=True))[::order]:
        st.bake_follow(body, path, frame_start=start)
    st.waypoints_of(paths[0])[0].location.x = 6
    st.waypoints_of(paths[1])[1].location.x = 24
    update()
    assert [item.problem for item in body.splinetools] == ["", ""]
    assert_allclose(positions(body, [37, 73, frame_start + 36])[:, 0], [9, 12, 18], atol=1e-5)
    st.remove(body)
    assert snapshot()["object", "Body"] == before["object", "Body"]


def test_a_bake_that_grows_into_another_says_so_and_harms_neither():
    first, body = line(0, 12), add_object()
    st.bake_follow(body, first, speed=4)
    st.bake_follow(body, line(12, 36), frame_start=100)
    st.waypoints_of(first)[1].location.x = 100
    update()
    assert "run into another bake" in body.splinetools[0].problem
    assert len(keyed_frames(body)) == 146


def test_it_is_baked_again_after_an_edit():
    path, body = line(0, 12), add_object()
    st.bake_follow(body, path, duration=2)
    body.splinetools[0].bake_follow.speed = 12
    update()
    assert keyed_frames(body)[-1] == 25
    bpy.context.scene.render.fps, body.rotation_mode = 48, "QUATERNION"
    update()
    assert keyed_frames(body)[-1] == 49
    assert {each.data_path for each in fcurves_of(body)} == {"location", "rotation_quaternion"}
    end = st.waypoints_of(path)[1]
    end.keyframe_insert("location", frame=1)
    update()
    find_fcurve(end, "location", 2).keyframe_points[0].co.y = 5
    end.animation_data.action.update_tag()
    update()
    assert_allclose(positions(body, [60])[0], (12, 0, 5), atol=1e-5)


def test_keys_changed_by_hand_are_kept_until_asked():
    path, body = line(0, 12), add_object()
    st.bake_follow(body, path)
    find_fcurve(body, "location", 2).keyframe_points[9].co.y = 4
    st.waypoints_of(path)[1].location.x = 24
    update()
    assert_allclose(positions(body, [10])[0], (1.5, 0, 4), atol=1e-5)
    assert "by hand" in body.splinetools[0].problem
    st.rebuild(body)
    assert_allclose(positions(body, [10])[0], (3, 0, 0), atol=1e-5)


def test_a_duplicate_has_a_bake_of_its_own():
    body = st.bake_follow(add_object(), line(0, 12))
    select(body)
    bpy.ops.object.duplicate(linked=True)
    twin = bpy.context.object
    st.edit(twin, offset_up=2)
    assert_allclose([positions(each, [37])[0] for each in (body, twin)], [(6, 0, 0), (6, 0, 2)], atol=1e-5)


@pytest.mark.parametrize("mode", ["XYZ", "QUATERNION"])
def test_reduction_keeps_few_keys_within_the_tolerance(mode):
    path, dense, sparse = coaster(), add_object(), add_object()
    sparse.rotation_mode = mode
    st.bake_follow(dense, path, duration=20)
    st.bake_follow(sparse, path, duration=20, tolerance=0.01, angle_tolerance="1 deg")
    exact, reduced = (matrices(each, range(1, 482)) for each in (dense, sparse))
    assert max(len(each.keyframe_points) for each in fcurves_of(sparse)) < 60
    assert np.linalg.norm(reduced[:, :3, 3] - exact[:, :3, 3], axis=1).max() < 0.01
    assert max(degrees_between(reduced[:, :3, axis], exact[:, :3, axis]).max() for axis in range(3)) < 1


def test_the_heading_passes_180_degrees_the_short_way():
    body = st.bake_follow(add_object(), circle(5), laps=2, duration=15)
    assert_allclose(
        np.diff([key.co.y for key in find_fcurve(body, "rotation_euler", 2).keyframe_points]),
        np.radians(2),
        atol=1e-3,
    )


def test_it_plays_without_the_addon(tmp_path):
    body = st.bake_follow(add_object(), st.build_path(WINDING))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    script = "bpy.context.scene.frame_set(40); result = bpy.data.objects['Body'].matrix_world"
    assert_allclose(run_without_addon(tmp_path / "a.blend", script), matrices(body, [40])[0], atol=1e-6)


@pytest.mark.parametrize("kind", ["gltf", "fbx"])
def test_the_motion_survives_export(tmp_path, kind):
    st.bake_follow(add_object("Body", bpy.data.meshes.new("Body")), line(0, 10), duration=1)
    file = str(tmp_path / f"a.{'glb' if kind == 'gltf' else kind}")
    getattr(bpy.ops.export_scene, kind)(filepath=file)
    bpy.ops.wm.read_homefile(use_empty=True)
    getattr(bpy.ops.import_scene, kind)(filepath=file)
    body = bpy.data.objects["Body"]
    first = keyed_frames(body)[0]
    assert_allclose(positions(body, [first, first + 12, first + 24])[:, 0], [0, 5, 10], atol=1e-3)


def test_a_second_bake_goes_on_with_the_action_of_the_first():
    path, body = line(0, 10), add_object()
    st.bake_follow(body, path)
    st.bake_follow(body, path, duration=1)
    assert bpy.data.actions.keys() == ["BodyAction"]


def test_an_edit_that_a_frame_change_evaluated_is_not_missed():
    path, body = line(0, 10), add_object()
    st.bake_follow(body, path)
    end = st.waypoints_of(path)[-1]
    end.location.x = 20
    bpy.context.scene.frame_set(2)
    assert_allclose(positions(body, [73])[0], (20, 0, 0), atol=1e-5)


def body_with_a_strip():
    body = add_object()
    for frame in (1, 200):
        body.location.y = frame
        body.keyframe_insert("location", frame=frame)
    animation = body.animation_data
    animation.nla_tracks.new().strips.new("Walk", 1, animation.action)
    animation.action = None
    return body


def test_nla_strips_still_play_on_other_frames():
    body, outside = body_with_a_strip(), [1, 49, 123, 200]
    before = positions(body, outside)
    for path in (line(0, 5), line(2, 8)):
        st.bake_follow(body, path, frame_start=50)
    assert_allclose(positions(body, outside), before)
    assert_allclose(positions(body, [50, 86, 122]), [(2, 0, 0), (5, 0, 0), (8, 0, 0)], atol=1e-5)
    st.bake_follow(body, line(8, 9), frame_start=122)
    st.remove(body)
    assert body.animation_data.action_extrapolation == "HOLD"


def test_a_repeating_bake_goes_on_over_nla_strips():
    body = st.bake_follow(body_with_a_strip(), circle(5), repeat=True)
    assert_allclose(positions(body, [145]), [(5, 0, 0)], atol=1e-5)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda animation: setattr(animation, "action_blend_type", "COMBINE"), "Replace"),
        (lambda animation: setattr(animation, "action_influence", 0.5), "Influence"),
        (lambda animation: setattr(animation.nla_tracks[0], "is_solo", True), "solo"),
    ],
)
def test_an_nla_stack_that_spoils_the_keys_is_named(spoil, message):
    body = body_with_a_strip()
    spoil(body.animation_data)
    with pytest.warns(st.SplineToolsWarning, match=message):
        st.bake_follow(body, line(0, 5))


def test_muted_keys_are_named():
    body = animated_body()
    find_fcurve(body, "location").mute = True
    with pytest.warns(st.SplineToolsWarning, match="muted"):
        st.bake_follow(body, line(0, 5))


def test_a_strip_that_is_being_tweaked_is_left_alone():
    body, path = body_with_a_strip(), line(0, 5)
    tracks = body.animation_data.nla_tracks
    tracks.active, tracks[0].strips[0].select = tracks[0], True
    body.animation_data.use_tweak_mode = True
    with pytest.raises(st.SplineToolsError, match="tweaking"):
        st.bake_follow(body, path)
    assert keyed_frames(body) == [1, 200]


def test_a_winding_path_survives_fbx_on_every_frame_with_simplify_off(tmp_path):
    body = st.bake_follow(add_object("Body", bpy.data.meshes.new("Body")), st.build_path(WINDING), bank=1)
    expected, file = matrices(body, range(1, 74)), str(tmp_path / "a.fbx")
    bpy.ops.export_scene.fbx(filepath=file, bake_anim_simplify_factor=0)
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.fbx(filepath=file)
    body = bpy.data.objects["Body"]
    first = keyed_frames(body)[0]
    assert_allclose(matrices(body, [first + step for step in range(73)]), expected, atol=1e-3)
