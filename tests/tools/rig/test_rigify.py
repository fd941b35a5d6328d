"""Rigs that nobody here made: those of Rigify, which comes with Blender."""

import bpy
import numpy as np
import pytest

import splinetools as st
from splinetools.blender.skeleton import facing_of
from tests.support import add_object
from tests.tools.rig.rigs import at, gaze_error, go_to, move, pose, rotate, world


@pytest.fixture(autouse=True)
def _rigify(_empty_scene):
    bpy.ops.preferences.addon_enable(module="rigify")
    yield
    bpy.ops.preferences.addon_disable(module="rigify")


@pytest.mark.filterwarnings("error::splinetools.SplineToolsWarning")
@pytest.mark.parametrize(("animal", "head"), [("wolf", "spine.011"), ("bird", "head")])
def test_animals_face_their_front(animal, head):
    getattr(bpy.ops.object, f"armature_{animal}_metarig_add")()
    rig = bpy.context.object
    assert gaze_error(rig, st.add_gaze(rig, head).location, head) < 0.01


PAWS = {
    "wolf": {"toe.L": ("thigh.L", "shin.L"), "front_toe.L": ("front_thigh.L", "front_shin.L")},
    "cat": {"r_toe.L": ("thigh.L", "shin.L"), "f_toe.L": ("upper_arm.L", "forearm.L")},
    "horse": {"r_hoof.L": ("thigh.L", "lower_leg.L"), "f_hoof.L": ("upper_arm.L", "forearm.L")},
}


@pytest.mark.parametrize("animal", PAWS)
def test_a_leg_on_its_toes_bends_at_the_knee_or_the_elbow(animal):
    getattr(bpy.ops.object, f"armature_{animal}_metarig_add")()
    rig = bpy.context.object
    for paw, joints in PAWS[animal].items():
        st.add_ik(rig, paw)
        assert {bone.name for bone in rig.pose.bones for each in bone.constraints if not each.mute} == set(
            joints
        )
        st.remove(rig)


def test_a_paws_control_lifts_the_deforming_paw():
    bpy.ops.object.armature_basic_quadruped_metarig_add()
    bpy.ops.pose.rigify_generate()
    rig = bpy.context.object
    for leg, knee_way in (("", -1), ("front_", 1)):
        before, knee = pose(rig), at(rig, f"DEF-{leg}shin.L")
        target = st.add_ik(rig, f"{leg}foot_ik.L")
        assert np.abs(pose(rig) - before).max() < 1e-3
        move(target, np.add(target.location, (0, 0, 0.15)))
        assert at(rig, f"DEF-{leg}toe.L")[:] == pytest.approx(target.location[:], abs=1e-4)
        assert (at(rig, f"DEF-{leg}shin.L") - knee).y * knee_way > 0.05


def test_a_shark_faces_its_nose():
    bpy.ops.object.armature_shark_metarig_add()
    assert facing_of(bpy.context.object).front == pytest.approx((0, -1, 0))


@pytest.fixture
def rig(tmp_path_factory):
    """A generated human, in a pose that differs between its FK and its IK controls."""
    file = tmp_path_factory.getbasetemp() / "rigify.blend"
    if file.exists():
        bpy.ops.wm.open_mainfile(filepath=str(file))
        return bpy.data.objects["rig"]
    bpy.ops.object.armature_basic_human_metarig_add()
    bpy.ops.pose.rigify_generate()
    rig, bones = bpy.context.object, bpy.context.object.pose.bones
    bones["torso"].location, bones["hand_ik.L"].location = (0, 0.05, -0.1), (0.05, -0.1, 0.05)
    for name in ("forearm_fk.L", "shin_fk.L", "toe_fk.L", "head"):
        rotate(bones[name], (0.5, 0, 0))
    bpy.ops.wm.save_as_mainfile(filepath=str(file))
    return rig


LIMBS = {
    "hand": (("hand_fk.L", "hand_ik.L", "DEF-hand.L"), (0.3, -0.3, 1.3)),
    "foot": (("foot_fk.L", "foot_ik.L", "DEF-foot.L"), (0.15, -0.2, 0.4)),
}


@pytest.mark.parametrize("fk", [0.0, 0.5, 1.0])
def test_whichever_bone_is_picked_nothing_jumps_and_the_deforming_limb_lands(rig, fk, capfd):
    for name in ("upper_arm_parent.L", "thigh_parent.L"):
        rig.pose.bones[name]["IK_FK"] = fk
    rig.update_tag()
    before, toe = pose(rig), (at(rig, "DEF-toe.L") - at(rig, "DEF-foot.L")).length
    for end, (picks, goal) in LIMBS.items():
        for pick in picks:
            target = st.add_ik(rig, pick)
            st.add_pole(rig, pick)
            assert np.abs(pose(rig) - before).max() < 1e-3, pick
            move(target, goal)
            assert at(rig, f"DEF-{end}.L")[:] == pytest.approx(goal, abs=1e-4), pick
            assert (at(rig, "DEF-toe.L") - at(rig, "DEF-foot.L")).length == pytest.approx(toe, abs=1e-3)
            st.remove(rig)
    assert np.abs(pose(rig) - before).max() < 1e-6
    assert "cycle" not in capfd.readouterr().out


@pytest.mark.parametrize("pick", ["head", "DEF-spine.006"])
def test_the_deforming_head_looks(rig, pick):
    before = pose(rig)
    target = st.add_gaze(rig, pick)
    assert np.abs(pose(rig) - before).max() < 1e-4
    move(target, (1, -2, 1))
    assert gaze_error(rig, target.location, "DEF-spine.006") < 0.01
    assert gaze_error(rig, target.location, "head") < 0.01


def test_the_hand_stays_through_a_keyed_switch_and_when_frozen(rig):
    switch = rig.pose.bones["upper_arm_parent.L"]
    for frame, fk in ((1, 0.0), (5, 1.0)):
        switch["IK_FK"] = fk
        switch.keyframe_insert('["IK_FK"]', frame=frame)
    goal = add_object(location=(0.3, -0.3, 1.3))
    st.add_ik(rig, "hand_ik.L", goal, match_rotation=True)

    def played():
        return np.array([(go_to(frame), world(rig, "DEF-hand.L"))[1] for frame in (1, 3, 5)])

    live = played()
    assert np.abs(live[:, :3, 3] - goal.location).max() < 1e-4
    with pytest.warns(st.SplineToolsWarning):
        st.freeze(rig, 1, 5)
    assert np.abs(played() - live).max() < 2e-3
