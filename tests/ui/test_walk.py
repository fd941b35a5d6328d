import bpy
import pytest

import splinetools as st
from splinetools.blender import keys
from splinetools.ui.tools.walk import WalkPanel
from tests.support import add_object, positions, select, update
from tests.tools.walk.walkers import character, cycle_of, feet_of, figures, ground, key, line
from tests.ui.layouts import drawn, fields, words

ops = bpy.ops.splinetools


@pytest.mark.parametrize("part", ["armature", "skin", "holder"])
def test_any_part_of_a_character_stands_for_it_and_another_mesh_is_the_ground(part):
    rig, (land, _) = character(), ground([(-5, 1), (15, 1)])
    rig.parent = add_object("Holder")
    select(line(), land, {"armature": rig, "skin": rig.children[0], "holder": rig.parent}[part])
    assert ops.bake_walk() == {"FINISHED"}
    assert positions(rig, [figures(rig)["frame_end"]])[0] == pytest.approx((5, 0, 1), abs=1e-3)
    assert "Worst slide 0 m, worst sinking 0 m" in words(drawn(WalkPanel))


def test_the_button_takes_a_stashed_walk_if_the_clip_on_it_has_no_steps():
    rig = character()
    nod = key(rig, "Nod", [1, 9], {'pose.bones["Head"].location': [(0, 0, 0), (0, 0.1, 0)]})
    select(line(), rig)
    ops.bake_walk()
    assert st.settings_of(rig)["cycle"] == cycle_of(rig)
    st.remove(rig)
    assert keys.action_of(rig) == nod


@pytest.mark.parametrize(
    ("name", "is_taken"), [("Idle_Loop", True), ("Hero|idle", True), ("Swim Idle", False)]
)
def test_the_button_takes_a_clip_that_is_named_an_idle(name, is_taken):
    rig = character()
    idle = key(rig, name, [1, 9], {'pose.bones["Hips"].location': [(0, -0.02, 0), (0.02, -0.02, 0)]})
    select(line(), rig)
    ops.bake_walk()
    assert st.settings_of(rig)["idle"] == (idle if is_taken else None)
    feet_of(rig).check()


def test_the_panel_shows_what_was_found_and_lets_it_be_corrected():
    select(rig := st.bake_walk(character(), line()))
    shown = words(drawn(WalkPanel))
    assert "Foot.L" in shown
    assert "A stride of 1.15" in shown
    with bpy.context.temp_override(splinetools_owner=rig):
        ops.add_contact(key="1")
        assert fields(drawn(WalkPanel)).count("lift") == 2
        row = rig.splinetools[0].bake_walk.contacts[0]
        foot, row.lift = row.foot, row.lift - 2
        wanted = row.lift
        update()
        assert figures(rig)["contacts"][0][::2] == [foot, pytest.approx(wanted, abs=0.2)]
        feet_of(rig).check()
        ops.add_contact(key="1")
        ops.remove_contact(key="1", row=2)
        assert len(st.settings_of(rig)["feet"]) == 2
        ops.remove_contact(key="1")
    update()
    assert st.settings_of(rig)["feet"] is None
    assert figures(rig)["contacts"][0][2] == pytest.approx(wanted + 2, abs=0.2)
