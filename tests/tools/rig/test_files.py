"""Rigs on linked characters, and rigs from the first release, whose helper bones are inside the armature."""

import bpy
import numpy as np
import pytest

import splinetools as st
from splinetools.engine.recipe import recipes_of
from tests.support import ROOT, add_object, run_without_addon, select, update
from tests.tools.rig.rigs import (
    BODY,
    armature,
    at,
    degrees,
    gaze_error,
    go_to,
    helpers,
    key,
    pose,
    real_names,
    rotate,
)

GOAL = (0.4, -0.3, 1.4)


def save(file):
    bpy.ops.wm.save_as_mainfile(filepath=str(file))


def reopen(file):
    bpy.ops.wm.open_mainfile(filepath=str(file))
    return bpy.context.scene.objects["Rig"]


def library(file, prepare=lambda rig: None):
    """Its character has animation data, beside which an override cannot keep drivers."""
    rig = armature(roll=0.3)
    rotate(rig.pose.bones["spine"], (0.1, 0, 0), 1)
    rotate(rig.pose.bones["spine"], (-0.1, 0.2, 0), 9)
    prepare(rig)
    cast = bpy.data.collections.new("Cast")
    for each in bpy.context.scene.objects:
        cast.objects.link(each)
    bpy.context.scene.collection.children.link(cast)
    save(file)


def overridden(file):
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(file), link=True) as (_, wanted):
        wanted.collections = ["Cast"]
    (cast,), scene = wanted.collections, bpy.context.scene
    scene.collection.children.link(cast)
    cast.override_hierarchy_create(scene, bpy.context.view_layer)
    if cast in scene.collection.children[:]:
        scene.collection.children.unlink(cast)
    update()
    return bpy.context.scene.objects["Rig"]


def assert_on_target(rig, point=GOAL):
    for frame in (9, 3):
        go_to(frame)
        assert at(rig, "hand.L")[:] == pytest.approx(point, abs=1e-5)
        assert gaze_error(rig, point) < 0.01
    assert [recipe.problem for recipe in recipes_of(rig)] == ["", ""]


def test_an_override_keeps_its_rigs_through_reopening_and_a_change_to_its_library(tmp_path, capfd):
    source, shot = tmp_path / "library.blend", tmp_path / "shot.blend"
    library(source)
    rig = overridden(source)
    target = st.add_ik(rig, "hand.L", match_rotation=True)
    st.add_gaze(rig, "head", target, chain=2)
    target.location = GOAL
    assert_on_target(rig)
    expected = pose(rig)
    go_to(1)
    save(shot)
    script = f"""
bpy.context.scene.frame_set(3)
result = [bpy.context.scene.objects["Rig"].pose.bones[name].matrix for name in {real_names(rig)}]"""
    assert run_without_addon(shot, script) == pytest.approx(expected, abs=1e-6)
    assert_on_target(reopen(shot))

    select(reopen(source))
    bpy.ops.object.mode_set(mode="EDIT")
    bones = bpy.context.object.data.edit_bones
    bones["forearm.L"].head.y += 0.04
    bones["head"].head.z += 0.05
    bones.new("tail").tail = (0, 1, 1)
    bpy.ops.object.mode_set(mode="OBJECT")
    bpy.data.collections["Cast"].objects.link(hat := add_object("Hat"))
    hat.parent = bpy.context.object
    save(source)
    for _ in range(2):
        rig = reopen(shot)
        assert_on_target(rig)
        save(shot)
    st.remove(rig)
    save(shot)
    rig = reopen(shot)
    assert not recipes_of(rig)
    assert not any(bone.constraints for bone in rig.pose.bones)
    assert not [each for each in bpy.data.objects if "Helper" in each.name]
    assert "cycle" not in capfd.readouterr().out


def test_on_a_reopened_override_no_influence_is_the_original_pose(tmp_path):
    library(tmp_path / "library.blend")
    rig = overridden(tmp_path / "library.blend")
    go_to(1)
    original, target = pose(rig), add_object(location=GOAL)
    st.add_ik(rig, "hand.L", target, match_rotation=True)
    st.add_gaze(rig, "head", target, chain=2, left_eye="eye.L")
    save(tmp_path / "shot.blend")
    rig = reopen(tmp_path / "shot.blend")
    for name in ("arm.L", "head"):
        rig.pose.bones[name].constraints[0].influence = 0
    assert pose(rig) == pytest.approx(original, abs=2e-6)


def test_a_frozen_override_keeps_its_keys(tmp_path):
    library(tmp_path / "library.blend")
    rig = overridden(tmp_path / "library.blend")
    st.add_ik(rig, "hand.L", add_object(location=GOAL))
    st.freeze(rig, 1, 9)
    save(tmp_path / "shot.blend")
    rig = reopen(tmp_path / "shot.blend")
    go_to(5)
    assert at(rig, "hand.L")[:] == pytest.approx(GOAL, abs=1e-5)


def test_the_librarys_own_rigs_work_on_an_override_and_can_be_changed_and_removed(tmp_path):
    source, shot = tmp_path / "library.blend", tmp_path / "shot.blend"
    library(
        source, lambda rig: st.add_gaze(rig, "head", st.add_ik(rig, "hand.L", add_object("Goal", None, GOAL)))
    )
    rig = overridden(source)
    st.edit(rig, "add_ik", soft=0.01)
    assert all(each.users for each in bpy.data.objects)
    rig.location.x = 0.05
    assert_on_target(rig)
    save(shot)
    rig = reopen(shot)
    assert_on_target(rig)
    st.remove(rig)
    save(shot)
    rig = reopen(shot)
    assert not recipes_of(rig)
    assert all(each.mute for bone in rig.pose.bones for each in bone.constraints)
    assert (at(rig, "hand.L") - at(rig, "arm.L")).length > 0.54


@pytest.mark.parametrize("format", ["glb", "fbx"])
def test_no_helper_reaches_an_export_of_a_rig_that_is_not_frozen(format, tmp_path):
    rig = armature()
    key(st.add_ik(rig, "hand.L"), "location", {1: GOAL})
    file = str(tmp_path / f"rig.{format}")
    if format == "glb":
        bpy.ops.export_scene.gltf(filepath=file)
    else:
        bpy.ops.export_scene.fbx(filepath=file, add_leaf_bones=False)
    bpy.ops.wm.read_homefile(use_empty=True)
    (bpy.ops.import_scene.gltf if format == "glb" else bpy.ops.import_scene.fbx)(filepath=file)
    assert [sorted(each.bones.keys()) for each in bpy.data.armatures] == [sorted(BODY)]


@pytest.mark.filterwarnings("ignore::splinetools.SplineToolsWarning")
@pytest.mark.parametrize("step", [st.rebuild, st.freeze, st.remove])
def test_a_released_rig_is_opened_as_it_is_and_left_clean(step):
    rig = reopen(ROOT / "tests" / "released" / "format_1.blend")
    names = real_names(rig)
    assert len(rig.data.bones) > len(names)
    assert not helpers(rig)
    figures = [recipe.tool.figures(recipe) for recipe in recipes_of(rig)]
    assert any("largest_miss" in each for each in figures)
    go_to(7)
    before = pose(rig)
    step(rig)
    go_to(7)
    assert (np.abs(pose(rig) - before).max() < 1e-4) == (step != st.remove)
    assert rig.data.bones.keys() == names
    assert not rig.data.collections_all.get("Spline Tools")
    assert not (rig.animation_data and rig.animation_data.drivers)
    assert any(bone.constraints or bone.keys() for bone in rig.pose.bones) == (step == st.rebuild)


def test_a_released_rig_in_a_library_plays_on_an_override_and_is_replaced_there(tmp_path):
    rig = reopen(ROOT / "tests" / "released" / "format_1.blend")
    cast, hand = bpy.data.collections.new("Cast"), st.settings_of(rig, "add_ik")["bone"]
    cast.objects.link(rig)
    bpy.data.libraries.write(str(tmp_path / "library.blend"), {cast})
    rig = overridden(tmp_path / "library.blend")
    with pytest.raises(st.SplineToolsError, match="earlier release"):
        st.rebuild(rig, "add_ik")
    st.remove(rig)
    target = st.add_ik(rig, hand)
    target.location = goal = target.location.lerp(at(rig, rig.data.bones[hand].parent.parent.name), 0.2)
    save(tmp_path / "shot.blend")
    assert at(reopen(tmp_path / "shot.blend"), hand)[:] == pytest.approx(goal[:], abs=1e-5)


@pytest.mark.parametrize("is_plain_first", [True, False])
def test_a_changed_override_plays_without_the_addon_after_its_librarys_rigs_change_form(
    is_plain_first, tmp_path
):
    source, shot = tmp_path / "library.blend", tmp_path / "shot.blend"

    def shape(rig, is_plain):
        """A plain gaze is a Damped Track, and a hinge that is never scaled has no twin."""
        rig.pose.bones["forearm.L"].scale = [1 if is_plain else 1.001] * 3
        st.edit(rig, "add_gaze", limit=np.pi if is_plain else 3.1)

    def prepare(rig):
        rotate(rig.pose.bones["forearm.L"], (0.6, 0.1, 0.2))
        st.add_gaze(rig, "head", st.add_ik(rig, "hand.L", add_object("Goal", None, GOAL)), axis="Z")
        shape(rig, is_plain_first)

    library(source, prepare)
    rig = overridden(source)
    st.edit(rig, "add_ik", soft=0.01)
    st.edit(rig, "add_gaze", target=add_object("Other", None, (-1, -2, 2)))
    save(shot)
    shape(reopen(source), not is_plain_first)
    save(source)
    script = """
bpy.context.scene.frame_set(3)
bones = bpy.context.scene.objects["Rig"].pose.bones
result = [bones["hand.L"].head[:], bones["head"].head[:], bones["head"].z_axis[:]]
"""
    hand, head, sight = run_without_addon(shot, script)
    assert hand == pytest.approx(GOAL, abs=1e-3)  # Its helper cannot know of the library's new scale.
    assert degrees(sight, (-1, -2, 2) - head) < 0.01
    assert [recipe.problem for recipe in recipes_of(reopen(shot))] == ["", ""]


@pytest.mark.parametrize("bone", ["hand.L", "arm.L"])
def test_the_influence_of_the_librarys_ik_still_counts_on_a_changed_override(bone, tmp_path):
    source, shot = tmp_path / "library.blend", tmp_path / "shot.blend"
    library(source, lambda rig: st.add_ik(rig, "hand.L", add_object("Goal", None, GOAL)))
    rig = overridden(source)
    rig.pose.bones[bone].constraints[0].influence = 0.4
    go_to(1)
    before = pose(rig)
    for soft in (0.01, 0.02):
        st.edit(rig, soft=soft)
        save(shot)
        rig = reopen(shot)
        assert st.settings_of(rig)["influence"] == pytest.approx(0.4)
        assert pose(rig) == pytest.approx(before, abs=1e-5)
    st.edit(rig, influence=1)
    assert at(rig, "hand.L")[:] == pytest.approx(GOAL, abs=1e-5)
