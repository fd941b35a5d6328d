"""Bones that are renamed under a walk. What Blender does without the walk is the measure."""

import bpy
import numpy as np
import pytest

import splinetools as st
from splinetools.blender import keys
from tests.support import select, update
from tests.tools.walk.walkers import FEET, character, cycle_of, figures, line, played, problem

FRAMES = (1, 10, 20, 40)


def with_own_clip():
    rig = character()
    keys.assign_action(rig, cycle_of(rig))
    rig.animation_data.nla_tracks.remove(rig.animation_data.nla_tracks[0])
    return rig


def poses(rig):
    return np.array(list(played(rig, FRAMES).values()))


def channels(rig, action):
    return [(each.data_path, each.group and each.group.name) for each in keys.fcurves_for(rig, action)]


def prefix(rig):
    for bone in rig.data.bones:
        bone.name = f'a "{bone.name}"'


def swap(rig):
    for was, name in (("Thigh.L", "Spare"), ("Thigh.R", "Thigh.L"), ("Spare", "Thigh.R")):
        rig.data.bones[was].name = name


def in_edit_mode(rig):
    select(rig)
    bpy.ops.object.mode_set(mode="EDIT")
    rig.data.edit_bones["Thigh.L"].name = "Leg"
    update()
    rig.data.edit_bones["Upper Arm.L"].name = "Arm"
    bpy.ops.object.mode_set(mode="OBJECT")


@pytest.mark.parametrize("rename", [prefix, swap, in_edit_mode])
@pytest.mark.parametrize("make", [character, with_own_clip])
def test_the_walk_stays_and_remove_leaves_what_blender_would(make, rename):
    plain, rig = make(), make()
    clips = [keys.action_of(each) or cycle_of(each) for each in (plain, rig)]
    before = poses(st.bake_walk(rig, line()))
    rename(plain)
    rename(rig)
    update()
    assert problem(rig) == ""
    st.rebuild(rig)
    assert poses(rig) == pytest.approx(before, abs=1e-4)
    st.remove(rig)
    assert channels(rig, clips[1]) == channels(plain, clips[0])
    assert poses(rig) == pytest.approx(poses(plain), abs=1e-5)


@pytest.mark.parametrize("has_own_slot", [False, True])
def test_an_action_that_another_armature_shares_is_renamed_as_blender_does(has_own_slot):
    if has_own_slot and bpy.app.version < (4, 4, 0):
        pytest.skip("Actions have no slots")
    found = []
    for walks in (False, True):
        rig, other = with_own_clip(), character()
        clip = keys.action_of(rig)
        keys.assign_action(other, clip, keys.slot_of(rig))
        if has_own_slot:
            other.animation_data.action_slot = clip.slots.new("OBJECT", "Other")
            other.pose.bones["Thigh.L"].keyframe_insert("location")
        if walks:
            st.bake_walk(rig, line())
        prefix(rig)
        update()
        found.append(channels(other, clip))
    assert found[1] == found[0]


def test_two_walkers_of_one_skeleton_swap_the_names_in_their_clip_once():
    twin = (rig := with_own_clip()).copy()
    bpy.context.scene.collection.objects.link(twin)
    before = poses(rig)
    for each in (rig, twin):
        st.bake_walk(each, line())
    swap(rig)
    st.remove(twin)
    st.remove(rig)
    assert poses(rig) == pytest.approx(before, abs=1e-5)


def test_a_borrowed_cycle_is_left_as_it_is_and_still_walks():
    rig, lender = character(), with_own_clip()
    clip = keys.action_of(lender)
    before, paths = poses(st.bake_walk(rig, line(), cycle=clip)), channels(lender, clip)
    for _ in range(2):
        prefix(rig)
        st.rebuild(rig)
    assert poses(rig) == pytest.approx(before, abs=1e-4)
    assert channels(lender, clip) == paths


def test_the_feet_follow():
    rig = st.bake_walk(character(), line(), feet=FEET)
    rig.data.bones["Foot.L"].name = "Paw"
    update()
    assert problem(rig) == ""
    assert st.settings_of(rig)["feet"] == ("Paw", "Foot.R")
    assert {each[0] for each in figures(rig)["contacts"]} == {"Paw", "Foot.R"}


def test_a_new_bone_does_not_get_the_keys_of_a_deleted_one():
    rig = with_own_clip()
    paths = channels(rig, clip := keys.action_of(rig))
    select(st.bake_walk(rig, line()))
    bpy.ops.object.mode_set(mode="EDIT")
    bones = rig.data.edit_bones
    bones.remove(bones["Foot.R"])
    bones.new("Prop").tail = (0, 0, 1)
    bpy.ops.object.mode_set(mode="OBJECT")
    update()
    assert channels(rig, clip) == paths


def test_a_scripted_walk_gives_the_clip_back_too():
    rig = with_own_clip()
    before = poses(rig)
    st.bake(rig, st.walk(rig, line()))
    prefix(rig)
    st.remove(rig)
    assert poses(rig) == pytest.approx(before, abs=1e-5)
