"""Rigs that nobody here made: those of Rigify, which comes with Blender."""

import bpy
import pytest
from mathutils import Vector

import splinetools as st
from tests.tools.rig.rigs import at, gaze_error, move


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


def test_a_generated_rig_is_driven_through_its_controls():
    bpy.ops.object.armature_basic_human_metarig_add()
    bpy.ops.pose.rigify_generate()
    rig = bpy.context.object
    rig.pose.bones["upper_arm_parent.L"]["IK_FK"] = 1.0
    look, reach = st.add_gaze(rig, "head"), st.add_ik(rig, "hand_fk.L")
    move(look, (1, -2, 1))
    move(reach, (0.3, -0.3, 1.4))
    assert gaze_error(rig, look.location) < 0.01
    assert (at(rig, "DEF-hand.L") - Vector((0.3, -0.3, 1.4))).length < 1e-4
    with pytest.raises(st.SplineToolsError, match="control bones"):
        st.add_ik(rig, "DEF-hand.R")
