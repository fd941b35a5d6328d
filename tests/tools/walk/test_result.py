"""The action, its recipe, and what works on top of it."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix

import splinetools as st
from splinetools.blender import keys
from splinetools.blender.keys import Keys
from tests.support import add_object, positions, run_without_addon, snapshot, update, vertices
from tests.tools.rig.rigs import at, gaze_error
from tests.tools.walk.walkers import (
    character,
    cycle_of,
    feet_of,
    figures,
    ground,
    key,
    line,
    played,
    problem,
)

pytestmark = pytest.mark.filterwarnings("error::splinetools.SplineToolsWarning")


def contents(rig, action):
    return [(each.data_path, Keys.of(each).rows.tolist()) for each in keys.fcurves_for(rig, action)]


def end_of(rig):
    return positions(rig, [figures(rig)["frame_end"]])[0]


def bases(rig):
    update()
    return np.array([each.matrix_basis for each in (rig, *rig.pose.bones)])


@pytest.mark.parametrize("has_action", [False, True])
def test_the_clip_is_untouched_and_remove_brings_back_what_was_there(has_action):
    rig, path = character(), line()
    rig.location, rig.pose.bones["Thigh.L"].rotation_quaternion = (3, 4, 0), (0.8, 0.6, 0, 0)
    if has_action:
        keys.assign_action(rig, cycle_of(rig))
    before, clip, pose = snapshot(), contents(rig, cycle_of(rig)), bases(rig)
    st.bake_walk(rig, path)
    played(rig, [40])
    st.bake_walk(rig, path, speed=1.3)
    st.edit(rig, speed=0.9)
    assert keys.action_of(rig) != cycle_of(rig)
    assert len(bpy.data.actions) == 2
    played(rig, [1])
    st.remove(rig)
    assert snapshot() == before
    assert contents(rig, cycle_of(rig)) == clip
    assert bases(rig) == pytest.approx(pose, abs=1e-6)


def test_it_is_baked_again_in_place_when_the_path_the_ground_the_clip_or_the_size_changes():
    land, path = ground([(-5, 0), (15, 0)])[0], line()
    rig = st.bake_walk(character(), path, ground=land)
    action = keys.action_of(rig)
    played(rig, [33])
    st.waypoints_of(path)[-1].location.x = 6
    update()
    assert end_of(rig) == pytest.approx((6, 0, 0), abs=1e-3)
    land.location.z = 0.3
    update()
    assert end_of(rig) == pytest.approx((6, 0, 0.3), abs=1e-3)
    speed = figures(rig)["cycle_speed"]
    for fcurve in keys.fcurves_for(rig, cycle_of(rig)):
        for point in fcurve.keyframe_points:
            point.co_ui.x *= 0.5
    update()
    assert figures(rig)["cycle_speed"] == pytest.approx(2 * speed, rel=0.03)
    rig.scale = (0.5, 0.5, 0.5)
    update()
    assert figures(rig)["cycle_speed"] == pytest.approx(speed, rel=0.03)
    assert (keys.action_of(rig), problem(rig), len(bpy.data.actions)) == (action, "", 2)
    feet_of(rig, height=lambda points: 0 * points[..., 0] + 0.3, leg=0.45).check()


def test_an_edit_of_a_clip_that_nothing_else_uses_is_seen():
    rig = character()
    cycle = cycle_of(rig)
    rig.animation_data_clear()
    speed = figures(st.bake_walk(rig, line(), cycle))["cycle_speed"]
    for fcurve in keys.fcurves_for(rig, cycle):
        for point in fcurve.keyframe_points:
            point.co_ui.x *= 2
    update()
    assert figures(rig)["cycle_speed"] == pytest.approx(speed / 2, rel=0.03)


def test_playing_renaming_and_reopening_bake_nothing(tmp_path, monkeypatch):
    rig = st.bake_walk(character(), line())
    monkeypatch.setattr(type(st.tools.walk.WALK), "build", lambda *_: pytest.fail("It was baked again"))
    played(rig, [17])
    rig.name, cycle_of(rig).name = "Other", "Stroll"
    rig.pose.bones["Hand.L"].rotation_quaternion.x = 0.3
    update()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "walk.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "walk.blend"))
    assert problem(bpy.data.objects["Other"]) == ""


def test_a_hold_stays_with_its_waypoint():
    rig = st.bake_walk(character(), path := line(), holds=[0, 12, 0])
    st.insert_waypoint(path, 0)
    assert st.settings_of(rig)["holds"] == (0, 0, 12, 0)


def test_keys_edited_by_hand_stay_until_a_rebuild():
    rig = st.bake_walk(character(), path := line())
    keys.find_fcurve(rig, "location", 0).keyframe_points[20].co.y = 50
    st.waypoints_of(path)[-1].location.x = 6
    update()
    assert "hand" in problem(rig)
    assert positions(rig, [21])[0, 0] == 50
    st.rebuild(rig)
    assert end_of(rig)[0] == pytest.approx(6, abs=1e-3)


def test_an_action_that_the_user_puts_on_it_is_never_overwritten():
    rig = st.bake_walk(character(), line())
    mine = key(rig, "Mine", [1, 2], {"location": [(1, 2, 3), (4, 5, 6)]})
    before = contents(rig, mine)
    st.rebuild(rig)
    feet_of(rig).check()
    st.remove(rig)
    assert keys.action_of(rig) == mine
    assert contents(rig, mine) == before


def test_a_duplicate_walks_its_own_way():
    rig = st.bake_walk(character(), line())
    twin = rig.copy()
    bpy.context.scene.collection.objects.link(twin)
    st.edit(twin, path=line(3))
    assert (end_of(rig)[0], end_of(twin)[0]) == pytest.approx((5, 3), abs=1e-3)
    st.remove(twin)
    assert end_of(rig)[0] == pytest.approx(5, abs=1e-3)


def test_it_takes_the_place_of_a_follow():
    rig, path = character(), line()
    keys.assign_action(rig, cycle_of(rig))
    clip = contents(rig, cycle_of(rig))
    st.bake_follow(rig, path)
    played(rig, [30])
    feet_of(st.bake_walk(rig, path)).check()
    assert len(rig.splinetools) == 1
    assert contents(rig, cycle_of(rig)) == clip


def test_frozen_it_plays_without_the_add_on_and_its_clip_is_kept(tmp_path):
    rig = character()
    keys.assign_action(rig, cycle_of(rig))
    rig.animation_data.nla_tracks.remove(rig.animation_data.nla_tracks[0])
    expected = played(st.bake_walk(rig, line()), [50])["Foot.L"][0, :3, 3]
    st.freeze(rig)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "walk.blend"))
    script = (
        "bpy.context.scene.frame_set(50); rig = bpy.data.objects['Hero']; bpy.data.actions['Hero Walk']\n"
        "result = (rig.matrix_world @ rig.pose.bones['Foot.L'].head)[:]"
    )
    assert run_without_addon(tmp_path / "walk.blend", script) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("first", ["walk", "gaze"])
def test_gaze_and_arm_ik_work_on_top(first):
    rig, path = character(), line()
    seen, held = add_object("Seen", location=(8, 2, 1.5)), add_object("Held", location=(2.6, 0.4, 1.2))
    works = [
        lambda: st.bake_walk(rig, path),
        lambda: (st.add_gaze(rig, "Head", seen), st.add_ik(rig, "Hand.L", held)),
    ]
    for work in works if first == "walk" else works[::-1]:
        work()
    feet_of(rig).check()
    played(rig, [figures(rig)["frame_end"] // 2])
    assert gaze_error(rig, seen.location, "Head") < 0.05
    assert at(rig, "Hand.L")[:] == pytest.approx(held.location[:], abs=1e-3)
    assert problem(rig) == ""


def test_a_camera_that_looks_at_a_walker_follows_its_new_way():
    rig = st.bake_walk(character(), path := line())
    camera = add_object("Camera", bpy.data.cameras.new("Camera"))
    rail = st.build_path([(0, -5, 0), (1, -5, 0)])
    st.bake_follow(camera, rail, duration=10, rotation="TARGET", target=rig)
    st.waypoints_of(path)[-1].location = (6, 0, 0)
    update()
    played(rig, [241])
    assert -np.array(camera.matrix_world)[:3, 2] == pytest.approx(np.array([1, 1, 0]) / 2**0.5, abs=1e-3)


def test_on_a_library_override(tmp_path):
    rig, kit = character(), bpy.data.collections.new("Kit")
    for each in (rig, *rig.children):
        kit.objects.link(each)
    bpy.data.libraries.write(str(tmp_path / "kit.blend"), {kit})
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(tmp_path / "kit.blend"), link=True) as (_, wanted):
        wanted.collections = ["Kit"]
    bpy.context.scene.collection.children.link(wanted.collections[0])
    made = wanted.collections[0].override_hierarchy_create(bpy.context.scene, bpy.context.view_layer)
    st.bake_walk(made.objects["Hero"], line())
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    rig = bpy.data.objects["Hero", None]
    feet_of(rig).check()
    st.waypoints_of(st.settings_of(rig)["path"])[-1].location.x = 6
    update()
    assert end_of(rig)[0] == pytest.approx(6, abs=1e-3)
    st.remove(rig)
    assert keys.action_of(rig) is None


@pytest.mark.parametrize("suffix", ["glb", "fbx"])
def test_exported_its_feet_are_still_planted(suffix, tmp_path):
    rig, file = st.bake_walk(character(), line(3)), tmp_path / f"walk.{suffix}"
    count, expected = figures(rig)["frame_end"], played(rig)
    st.export(str(file), frame_start=1, frame_end=count)
    bpy.ops.wm.read_homefile(use_empty=True)
    (bpy.ops.import_scene.gltf if suffix == "glb" else bpy.ops.import_scene.fbx)(filepath=str(file))
    (back,) = (each for each in bpy.data.objects if each.type == "ARMATURE")
    first = round(keys.action_of(back).frame_range[0])
    poses = played(back, range(first, first + count))
    for name in ("Foot.L", "Foot.R", "Hand.L"):
        assert poses[name][:, :3, 3] == pytest.approx(expected[name][:, :3, 3], abs=1e-3)


def test_a_script_can_yield_from_walks():
    rig, there, back = character(), line(3), st.build_path([(3, 0, 0), (3, 3, 0)])
    keys.assign_action(rig, cycle_of(rig))
    before, clip = snapshot(), contents(rig, cycle_of(rig))

    def errand():
        yield from st.wait(0.5)
        yield from st.walk(rig, there)
        yield from st.wait(1.0)
        yield from st.walk(rig, back, speed=1.3)

    for _ in range(2):
        st.bake(rig, errand())
    poses = played(rig)
    feet_of(rig, poses=poses).check()
    assert end_of(rig) == pytest.approx((3, 3, 0), abs=1e-3)
    moves = np.abs(np.diff([each[:, :3, 3] for each in poses.values()], axis=1)).max(axis=(0, 2))
    waits = np.flatnonzero(moves < 1e-4)

    assert len(waits) == 12 + 24
    assert moves[[waits[11] + 1, waits[12] - 1, waits[-1] + 1]].max() < 0.05  # Nothing jumps at the joins.
    assert contents(rig, cycle_of(rig)) == clip
    played(rig, [1])
    st.remove(rig)
    assert snapshot() == before


def test_the_generator_gives_the_poses_of_the_bake():
    rig, path = character(), line(3)
    poses = list(st.walk(rig, path))
    expected = positions(st.bake_walk(rig, path), range(1, len(poses) + 1))
    assert len(poses) == figures(rig)["frame_end"]
    assert np.array([pose.location for pose in poses]) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("has_holder", [False, True])
def test_a_skin_that_is_not_parented_goes_along_until_the_walk_is_removed(has_holder):
    twin, rig = st.bake_walk(character("Twin"), line()), character()
    (skin,) = rig.children
    skin.parent = rig.parent = add_object("Holder", location=(1, 2, 0)) if has_holder else None
    skin.location = rig.location = (3, 1, 0)
    update()
    parent, before = skin.parent, vertices(skin)
    with pytest.raises(st.SplineToolsError):
        st.bake_walk(rig, line(), laps=2)
    assert skin.parent == parent
    st.bake_walk(rig, line(3))
    played(rig, [30])
    st.bake_walk(rig, line())
    played(rig, [60])
    assert vertices(skin) == pytest.approx(vertices(twin.children[0]), abs=1e-3)
    st.remove(rig)
    update()
    assert skin.parent == parent
    assert vertices(skin) == pytest.approx(before, abs=1e-5)


def test_a_skin_with_keys_of_its_own_gives_the_same_walk_from_any_frame():
    rig = character()
    (skin,) = rig.children
    for frame, height in ((1, 0.0), (30, -0.08)):
        skin.location.z = height
        skin.keyframe_insert("location", frame=frame)
    first = played(st.bake_walk(rig, line()), [20, 30])
    st.rebuild(rig)
    for bone, matrices in played(rig, [20, 30]).items():
        assert matrices == pytest.approx(first[bone], abs=1e-6)


def test_boots_that_are_bound_later_are_kept_out_of_the_ground_at_once():
    rig = character()
    (skin,) = rig.children
    boots = add_object("Boots", skin.data.copy())
    boots.data.transform(Matrix.Translation((0, 0.06, 0)))
    bare = played(st.bake_walk(rig, line()), range(20, 40))["Foot.L"]
    boots.parent = rig
    boots.modifiers.new("Armature", "ARMATURE").object = rig
    update()
    shod = played(rig, range(20, 40))["Foot.L"]
    st.rebuild(rig)
    assert played(rig, range(20, 40))["Foot.L"] == pytest.approx(shod, abs=1e-6)
    assert np.abs(shod - bare).max() > 1e-3


def test_a_walk_follows_the_empty_that_its_skin_hangs_on():
    rig = character()
    (skin,) = rig.children
    skin.parent = holder = add_object("Holder")
    holder.parent = rig
    before = played(st.bake_walk(rig, line()), range(20, 40))["Foot.L"]
    holder.location.y = 0.06
    update()
    after = played(rig, range(20, 40))["Foot.L"]
    st.rebuild(rig)
    assert played(rig, range(20, 40))["Foot.L"] == pytest.approx(after, abs=1e-6)
    assert np.abs(after - before).max() > 1e-3
