"""What an animator does to a character that already has a gaze and IK."""

import bpy
import numpy as np
import pytest

import splinetools as st
from splinetools.engine.recipe import recipes_of
from tests.support import add_object, select, update
from tests.tools.rig.rigs import (
    ARM,
    BODY,
    armature,
    at,
    gaze_error,
    go_to,
    helpers,
    imported,
    move,
    rotate,
    world,
)

GOAL = (0.4, -0.3, 1.4)


def rigged(bones=BODY):
    rig, target = armature(bones), add_object("Target", location=GOAL)
    st.add_gaze(rig, "head", target)
    st.add_ik(rig, "hand.L", target)
    return rig


def assert_on_target(rig, start=""):
    update()
    assert [each.problem for each in recipes_of(rig)] == ["", ""]
    assert at(rig, f"{start}hand.L")[:] == pytest.approx(GOAL, abs=1e-5)
    assert gaze_error(rig, GOAL, f"{start}head") < 0.01


def edit(rig, *chosen):
    select(rig)
    bpy.ops.object.mode_set(mode="EDIT")
    for bone in rig.data.edit_bones:
        bone.select = bone.select_head = bone.select_tail = bone.name in chosen


def leave_edit_mode():
    bpy.ops.object.mode_set(mode="OBJECT")
    update()


def held(rig):
    return {bone.name for bone in rig.pose.bones if bone.constraints}


def test_a_symmetrized_arm_is_free_and_takes_ik_of_its_own():
    right = [name.replace(".L", ".R") for name in ARM]
    rig = rigged({name: bone for name, bone in BODY.items() if name not in right})
    edit(rig, *ARM)
    bpy.ops.armature.symmetrize(direction="POSITIVE_X")
    leave_edit_mode()
    assert at(rig, "hand.R")[:] == pytest.approx(BODY["hand.R"][1], abs=1e-5)
    assert_on_target(rig)
    move(st.add_ik(rig, "hand.R"), (-0.4, -0.3, 1.4))
    assert at(rig, "hand.R")[:] == pytest.approx((-0.4, -0.3, 1.4), abs=1e-5)


def test_duplicated_bones_are_free():
    rig = rigged()
    edit(rig, "head", *ARM)
    bpy.ops.armature.duplicate()
    leave_edit_mode()
    assert held(rig) == {"head", *ARM}
    assert_on_target(rig)


def test_bones_can_be_renamed_in_edit_mode(capfd):
    rig = rigged()
    edit(rig)
    for bone in rig.data.edit_bones:
        bone.name = f"my {bone.name}"
        update()
        assert [each.problem for each in recipes_of(rig)] == ["", ""]
    leave_edit_mode()
    assert "Traceback" not in capfd.readouterr().err
    assert_on_target(rig, "my ")


def test_a_rig_that_has_lost_a_constraint_says_so_and_rebuild_restores_it():
    rig = rigged()
    stack = rig.pose.bones["forearm.L"].constraints
    stack.remove(stack[0])
    update()
    assert ["edited by hand" in each.problem for each in recipes_of(rig)] == [False, True]
    st.rebuild(rig)
    assert_on_target(rig)


def test_constraints_that_bake_action_has_cleared_stay_away():
    rig = rigged()
    rotate(rig.pose.bones["spine"], (0.2, 0, 0), 1)
    select(rig)
    bpy.ops.object.mode_set(mode="POSE")
    bpy.ops.nla.bake(
        frame_end=3, only_selected=False, visual_keying=True, clear_constraints=True, bake_types={"POSE"}
    )
    rig.pose.bones["head"].rotation_mode = "XYZ"  # Which calls for a rebuild.
    update()
    assert not held(rig)
    st.remove(rig)
    go_to(2)
    assert at(rig, "hand.L")[:] == pytest.approx(GOAL, abs=1e-5)


def test_an_appended_character_brings_no_helper_into_the_scene(tmp_path):
    rigged()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "rig.blend"), copy=True)
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.ed.undo_push()
    bpy.ops.wm.append(directory=f"{tmp_path}/rig.blend/Object/", filename="Rig")
    for _ in range(2):
        bpy.ops.ed.undo_push()
        assert_on_target(bpy.data.objects["Rig"])
        assert sorted(bpy.context.scene.objects.keys()) == ["Rig", "Target"]
        assert len(helpers(bpy.data.objects["Rig"])) == 2
        bpy.ops.ed.undo()
        bpy.ops.ed.redo()


@pytest.mark.filterwarnings("ignore:.*no pair of legs")
def test_applying_the_rotation_of_a_character_without_legs_keeps_its_gaze():
    rig = armature({name: BODY[name] for name in ("hips", "spine", "neck", "head")})
    st.add_gaze(rig, "head", add_object(location=(1, -1, 2)))
    rig.rotation_euler = (0.3, 0, 1.2)
    before = np.array(world(rig, "head"))
    select(rig)
    bpy.ops.object.transform_apply()
    assert np.array(world(rig, "head")) == pytest.approx(before, abs=1e-4)


def test_a_character_that_loses_its_legs_keeps_its_front():
    rig = armature({name: (parent, (-y, x, z)) for name, (parent, (x, y, z)) in BODY.items()})
    st.add_gaze(rig, "head", add_object(location=(2, 1, 2)))
    edit(rig, *(name for name in BODY if name.startswith(("thigh", "shin", "foot", "toe"))))
    bpy.ops.armature.delete()
    leave_edit_mode()
    st.rebuild(rig)
    assert gaze_error(rig, (2, 1, 2), front=(1, 0, 0)) < 0.01


@pytest.mark.parametrize("cut", [("lowerarm.l", "upperleg.r"), ("upperarm.l", "lowerleg.r")])
def test_subdividing_a_bone_leaves_the_elbow_and_the_knee_where_they_are(cut):
    rig, joints = imported("knight.glb"), ("lowerarm.l", "wrist.l", "lowerleg.r", "foot.r")
    for end, ball in (("hand.l", "upperarm.l"), ("foot.r", "upperleg.r")):
        target = st.add_ik(rig, end)
        move(target, target.location.lerp(at(rig, ball), 0.3))
    before = np.array([at(rig, name) for name in joints])
    edit(rig, *cut)
    bpy.ops.armature.subdivide(number_cuts=2)
    leave_edit_mode()
    assert np.array([at(rig, name) for name in joints]) == pytest.approx(before, abs=1e-4)


def test_joining_another_character_keeps_the_rigs_of_the_active_one_to_its_own_bones():
    rig, other = rigged(), armature(name="Other")
    st.add_gaze(other, "head")
    st.add_ik(other, "hand.R")
    select(other, rig)
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.join()
    assert_on_target(rig)
    assert held(rig) == {"head", *ARM}


@pytest.mark.parametrize("names", [("hips",), ("hips", "spine", "neck", "head")])
def test_rolling_the_bones_of_a_character_without_legs_keeps_its_front(names):
    rig = armature({name: BODY[name] for name in names})
    st.add_gaze(rig, names[-1], add_object(location=(1, -1, 2)))
    edit(rig, *names)
    for bone in rig.data.edit_bones:
        bone.roll += 1.5
    leave_edit_mode()
    assert gaze_error(rig, (1, -1, 2), names[-1]) < 0.01
