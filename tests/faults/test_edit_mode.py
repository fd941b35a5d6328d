"""Edit Mode hides a mesh's attributes. No result may take that for a change."""

import bpy

import splinetools as st
from splinetools.engine.recipe import recipes_of
from tests.faults.stage import open_stage
from tests.faults.state import differences, played
from tests.support import select, update


def fingerprints():
    update()
    recipes = (recipe for each in bpy.data.objects for recipe in recipes_of(each))
    return {(each.owner.name, each.key): (each.item.fingerprint, each.problem) for each in recipes}


def test_entering_edit_mode_on_any_object_rebuilds_nothing():
    open_stage()
    before = fingerprints()
    for each in bpy.context.visible_objects:
        if each.type in ("MESH", "CURVE", "ARMATURE"):
            select(each)
            for mode in ("EDIT", "OBJECT"):
                bpy.ops.object.mode_set(mode=mode)
                assert fingerprints() == before, (each.name, mode)


def test_a_walk_that_is_rebuilt_while_its_skin_is_in_edit_mode_keeps_its_soles():
    open_stage()
    walker, before = bpy.data.objects["Walker"], played()
    select(bpy.data.objects["Walker Body"])
    bpy.ops.object.mode_set(mode="EDIT")
    st.rebuild(walker)
    built = fingerprints()
    bpy.ops.object.mode_set(mode="OBJECT")
    assert fingerprints() == built
    assert not differences(before, played())
