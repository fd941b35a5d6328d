"""What was written against a release, or stored with one, keeps working. Never edit the records to pass."""

import json

import bpy
import numpy as np
import pytest

import splinetools as st
from splinetools.engine.recipe import recipes_of, stored_items
from splinetools.engine.store import FORMAT_VERSION
from tests.faults.state import differences, played
from tests.released.record import HERE, INTERFACE, interface
from tests.support import positions, run_without_addon, update, vertices

each_format = pytest.mark.parametrize(
    "file",
    [HERE / f"format_{version}.blend" for version in range(1, FORMAT_VERSION + 1)],
    ids=lambda f: f.stem,
)


def recorded(file):
    with np.load(file.with_suffix(".npz")) as arrays:
        return {tuple(json.loads(key)): values for key, values in arrays.items()}


def reopen(file):
    bpy.ops.wm.open_mainfile(filepath=str(file), use_scripts=False)
    update()


def test_every_public_name_is_still_there_with_its_place_and_default():
    now, promised = interface(), json.loads(INTERFACE.read_text(encoding="utf-8"))
    assert {name: now.get(name) for name in promised} == promised


@each_format
def test_a_file_plays_as_it_did(file):
    reopen(file)
    assert differences(recorded(file), played()) == []


@each_format
def test_it_plays_the_same_without_the_add_on(file):
    names = ("Cable", "Sea", "Boat", "Wheel")
    script = (
        "bpy.context.scene.frame_set(17); graph = bpy.context.evaluated_depsgraph_get()\n"
        f"shown = [bpy.data.objects[name].evaluated_get(graph) for name in {names}]\n"
        "result = [(each.matrix_world @ vertex.co)[:] for each in shown for vertex in each.data.vertices]"
    )
    expected = np.vstack([recorded(file)[name, "vertices", 17] for name in names])
    np.testing.assert_allclose(run_without_addon(file, script), expected, atol=1e-3)


@each_format
def test_every_recipe_opens_whole_and_builds_the_same(file):
    reopen(file)
    for owner in [each for each in bpy.data.objects if stored_items(each)]:
        assert len(recipes_of(owner)) == len(stored_items(owner))
        for recipe in recipes_of(owner):
            assert (recipe.problem, recipe.tool.edited_by_hand(recipe)) == ("", False), owner.name
            if recipe.tool.name != "bake":
                st.rebuild(owner, recipe.tool.name)
    assert differences(recorded(file), played()) == []


@each_format
def test_its_results_still_follow_edits(file):
    reopen(file)
    objects = bpy.data.objects
    objects["Point 0"].location.z = 40
    update()
    assert vertices(objects["Road"])[:, 2].max() == pytest.approx(40, abs=1)
    assert positions(objects["Car"], [1])[0, 2] == pytest.approx(40, abs=1e-3)
    st.edit(objects["Sea"], height=0, noise_strength=0)
    assert np.ptp(vertices(objects["Sea"])[:, 2]) == 0
    st.remove(objects["Rig"])
    assert all(bone.use_deform for bone in objects["Rig"].data.bones)


def test_a_recipe_from_a_newer_release_is_left_alone():
    road = st.extrude(st.add_path())
    before = vertices(road)
    road.splinetools[0].version = FORMAT_VERSION + 1
    with pytest.raises(st.SplineToolsError, match="Update the add-on"):
        st.rebuild(road)
    np.testing.assert_array_equal(vertices(road), before)
