"""A gaze that Blender's Damped Track can do, and its changes to and from one that needs drivers."""

import math

import bpy
import numpy as np
import pytest
from mathutils import Vector

import splinetools as st
from splinetools.engine.recipe import recipes_of
from tests.support import add_object, evaluated, run_without_addon, select, update
from tests.tools.rig.rigs import armature, at, chain, degrees, go_to, key, move, pose, rotate, world
from tests.tools.rig.test_files import library, overridden, reopen, save

GOAL = (0.4, -1.3, 2.4)
WIDE = math.pi - 0.01
"""A limit that takes drivers, and changes nothing within 140 degrees."""


def kinds(rig, bone="head"):
    return [each.type for each in rig.pose.bones[bone].constraints if not each.mute]


def error(rig, point=GOAL, bone="head"):
    return degrees(world(rig, bone).col[2].xyz, Vector(point) - at(rig, bone))


def watching(rig=None, **settings):
    rig = rig or armature()
    st.add_gaze(rig, "head", add_object("Goal", location=GOAL), axis="Z", **settings)
    return rig


@pytest.mark.parametrize("bone", ["upper", "end"])
@pytest.mark.parametrize("scale", [(1, 1, 1), (-2, 2, 2), (1, 1.5, 0.7)])
def test_it_turns_as_the_drivers_do_under_any_scale(scale, bone):
    rig, random = chain((0, 0, 0), (0, 0, 1), (0, 0, 2)), np.random.default_rng(1)
    rig.scale, rig.rotation_euler = scale, (0.2, 0.1, 0.3)
    for each in rig.pose.bones:
        rotate(each, random.uniform(-0.4, 0.4, 3))
        each.scale = random.uniform(0.7, 1.3, 3)
    poses, target = [], add_object(location=(1, -3, 2))
    for limit, kind in ((math.pi, "DAMPED_TRACK"), (WIDE, "COPY_TRANSFORMS")):
        for influence in (1, 0.4):
            st.add_gaze(rig, bone, target, axis="Z", limit=limit, influence=influence)
            assert kinds(rig, bone) == [kind]
            poses.append(pose(rig))
    assert np.array(poses[:2]) == pytest.approx(np.array(poses[2:]), abs=1e-5)
    assert abs(poses[0] - poses[1]).max() > 0.05


@pytest.mark.parametrize("roll", [0, math.pi / 2])
@pytest.mark.parametrize(("tail", "axis"), [((0, -1, 0), "Y"), ((0, 0, 1), "Z"), ((0, 0, 1), "-X")])
def test_to_look_straight_behind_a_head_turns_round_and_not_over(tail, axis, roll):
    rig = chain((0, 0, 0), tail, names=("head", "end"), roll=roll)
    rest = world(rig, "head").to_3x3()
    ahead = rest.col["XYZ".index(axis[-1])] * (-1 if "-" in axis else 1)
    st.add_gaze(rig, "head", add_object(location=[-2 * round(each) for each in ahead]), axis=axis)
    turn = world(rig, "head").to_3x3() @ rest.inverted()
    assert degrees(turn @ ahead, -ahead) < 0.01
    assert degrees(turn @ Vector((0, 0, 1)), (0, 0, 1)) < 0.01


def test_its_keys_and_its_place_among_the_users_constraints_outlast_a_limit():
    rig = watching()
    stack = rig.pose.bones["head"].constraints
    key(stack[0], "influence", {1: 0, 9: 1})
    stack.new("LIMIT_SCALE")
    for limit, kind in ((WIDE, "COPY_TRANSFORMS"), (math.pi, "DAMPED_TRACK")):
        st.edit(rig, limit=limit)
        assert kinds(rig) == [kind, "LIMIT_SCALE"]
        go_to(1)
        assert error(rig) > 10
        go_to(9)
        assert error(rig) < 0.01


def test_a_driver_on_its_influence_and_its_being_disabled_outlast_a_limit():
    rig = watching()
    stack = rig.pose.bones["head"].constraints
    stack[0].driver_add("influence").driver.expression = "frame/10"
    stack[0].mute = True
    for frame, limit in ((3, WIDE), (6, math.pi)):
        st.edit(rig, limit=limit)
        go_to(frame)
        (now,) = evaluated(rig).pose.bones["head"].constraints
        assert (now.influence, now.mute) == (pytest.approx(frame / 10), True)


@pytest.mark.parametrize(
    ("add", "bone", "first", "then"),
    [
        (st.add_gaze, "head", {"axis": "Z"}, {"limit": WIDE}),
        (st.add_gaze, "head", {"limit": WIDE}, {"limit": 3.0}),
        (st.add_ik, "hand.L", {}, {"soft": 0.001}),
    ],
)
def test_keys_on_the_influence_outlast_a_new_name_for_the_constraint(add, bone, first, then):
    rig = armature()
    add(rig, bone, add_object(location=(0.4, -0.3, 1.4)), **first)
    holder = rig.pose.bones[bone].constraints[0]
    key(holder, "influence", {1: 0, 40: 1})

    def played():
        return np.array([go_to(frame) or pose(rig) for frame in (1, 20, 40)])

    before = played()
    assert np.ptp(before, axis=0).max() > 0.1
    holder.name = "At the door"
    update()
    st.edit(rig, **then)
    assert played() == pytest.approx(before, abs=1e-4)
    rig.pose.bones[bone].constraints[0].name = "At the window"
    st.remove(rig)
    assert not any(each.constraints for each in rig.pose.bones)
    assert not rig.animation_data


def test_it_is_found_when_its_constraint_and_its_bones_are_renamed_and_it_is_duplicated():
    rig = watching()
    rig.pose.bones["head"].constraints[0].name = "Look"
    rig.data.bones["head"].name, rig.data.bones["neck"].name = "skull", "throat"
    select(rig)
    bpy.ops.object.duplicate()
    copy = bpy.context.object
    move(copy, (1, 0, 0))
    for each in (rig, copy):
        st.rebuild(each)
        assert kinds(each, "skull") == ["DAMPED_TRACK"]
        assert error(each, bone="skull") < 0.01
        st.remove(each)
        assert not each.pose.bones["skull"].constraints


def test_it_rests_without_a_target_and_wakes_with_another():
    rig = watching()
    with pytest.warns(st.SplineToolsWarning, match="no target"):
        st.edit(rig, target=None)
    assert kinds(rig) == []
    st.edit(rig, target=add_object(location=(2, -1, 0)))
    assert error(rig, (2, -1, 0)) < 0.01


def test_it_can_look_at_its_own_armatures_origin():
    rig = armature()
    st.add_gaze(rig, "head", rig, axis="Z")
    assert error(rig, (0, 0, 0)) < 0.01


def test_two_heads_look_at_each_other(capfd):
    one, other = armature(), armature(name="Other")
    move(other, (1, -2, 0.3))
    st.add_gaze(one, "head", other, target_bone="head", axis="Z")
    st.add_gaze(other, "head", one, target_bone="head", axis="Z")
    for rig, seen in ((one, other), (other, one)):
        assert kinds(rig) == ["DAMPED_TRACK"]
        assert error(rig, at(seen, "head")) < 0.01
    assert "cycle" not in capfd.readouterr().out


def test_a_character_that_was_never_posed_can_be_posed_without_the_addon(tmp_path):
    rig = watching()
    st.add_ik(rig, "hand.L", add_object(location=(0.4, -0.3, 1.4)))
    save(tmp_path / "rig.blend")
    script = """
rig = bpy.data.objects["Rig"]
for name in ("head", "arm.L", "forearm.L"):
    rig.pose.bones[name].rotation_quaternion = (2, 0.3, -0.4, 0.2)
bpy.context.view_layer.update()
result = [[list(row) for row in bone.matrix] for bone in rig.pose.bones]
"""
    without = run_without_addon(tmp_path / "rig.blend", script)
    for name in ("head", "arm.L", "forearm.L"):
        rig.pose.bones[name].rotation_quaternion = (2, 0.3, -0.4, 0.2)
    st.edit(rig, "add_gaze", limit=WIDE)
    st.edit(rig, "add_ik", match_rotation=True)  # With that, a twin repeats the hinge.
    bones = [bone.name for bone in rig.pose.bones]
    same = [index for index, name in enumerate(bones) if name != "hand.L"]
    assert np.array(without)[same] == pytest.approx(pose(rig, bones)[same], abs=1e-5)


@pytest.mark.parametrize(("theirs", "ours"), [(math.pi, 0.1), (0.1, math.pi)])
def test_an_override_changes_the_librarys_limit_and_its_influence_can_be_keyed(theirs, ours, tmp_path):
    source, shot = tmp_path / "library.blend", tmp_path / "shot.blend"
    library(source, lambda rig: watching(rig, limit=theirs))
    rig = overridden(source)
    rig.override_library.is_system_override = False  # Make Editable.
    rig.animation_data.action = rig.animation_data.action.copy()  # The library's cannot keep new keys.
    key(rig.pose.bones["head"].constraints[0], "influence", {1: 0, 9: 1})
    go_to(1)
    unturned = pose(rig)
    assert error(rig) > 10
    for limit in (ours, theirs, ours):
        st.edit(rig, limit=limit)
        save(shot)
        rig = reopen(shot)
        assert kinds(rig) == ["COPY_TRANSFORMS"]
        go_to(1)
        assert pose(rig) == pytest.approx(unturned, abs=1e-5)
        go_to(9)
        assert error(rig) > 5 if limit == 0.1 else error(rig) < 0.01
        assert st.settings_of(rig)["influence"] == 1
    st.remove(rig)
    assert kinds(rig) == []


@pytest.mark.parametrize("own", [{}, {"upright": True}])
@pytest.mark.parametrize(("first", "then"), [(math.pi, WIDE), (WIDE, math.pi)])
def test_an_override_follows_a_library_that_changes_its_limit(first, then, own, tmp_path):
    source, shot = tmp_path / "library.blend", tmp_path / "shot.blend"
    library(source, lambda rig: watching(rig, limit=first))
    rig = overridden(source)
    st.edit(rig, **own)
    st.rebuild(rig)
    save(shot)
    st.edit(reopen(source), limit=then)
    save(source)
    rig = reopen(shot)
    update()
    assert len(kinds(rig)) == 1
    assert error(rig) < 0.01
    assert [recipe.problem for recipe in recipes_of(rig)] == [""]
