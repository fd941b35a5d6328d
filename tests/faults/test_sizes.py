"""What a result takes from an object's size follows edits, and not the frame that is shown."""

import bpy
import pytest
from numpy.testing import assert_allclose

import splinetools as st
from splinetools.blender.bounds import bounds_of
from splinetools.samples.building import add_sample
from tests.faults.stage import add_mesh
from tests.faults.state import differences, played
from tests.support import add_object, positions, select, update
from tests.tools.rig.rigs import key


def line():
    return st.build_path([(0, 0, 0), (40, 0, 0)])


def test_a_group_keeps_a_length_apart_after_a_member_is_reshaped():
    car, van = add_mesh("Car"), add_mesh("Van")
    st.bake_follow(car, line(), group=[van])
    van.scale = (1, 2, 1)
    for _ in range(2):
        update()
        assert_allclose(positions(car, [30]) - positions(van, [30]), [(4.4, 0, 0)], atol=1e-4)
        select(van)
        bpy.ops.object.transform_apply(location=False, rotation=False)


def test_a_group_that_grows_from_nothing_keeps_its_full_length_apart():
    car, van = add_mesh("Car"), add_mesh("Van")
    for each in (car, van):
        key(each, "scale", {1: (0, 0, 0), 9: (1, 1, 1)})
    bpy.context.scene.frame_set(3)
    st.bake_follow(car, line(), group=[van])
    assert_allclose(positions(car, [30]) - positions(van, [30]), [(2.2, 0, 0)], atol=1e-4)


def test_a_walk_follows_a_move_of_the_skin_whose_soles_it_stands_on():
    walker = st.bake_walk(add_sample("CHARACTER", "Walker"), st.build_path([(0, 0, 0), (2, 0, 0)]))
    walker.children[0].location.y += 0.1
    update()
    shown = played()
    st.rebuild(walker)
    assert differences(shown, played(), 1e-5) == []


def with_a_shape_key():
    boat = add_mesh("Boat")
    boat.shape_key_add()
    swell = boat.shape_key_add()
    swell.data[0].co.x = -4
    for frame, swell.value in ((1, 0), (20, 1)):
        swell.keyframe_insert("value", frame=frame)
    return boat


def test_a_shoal_that_swims_and_bends_is_spaced_as_a_rebuild_spaces_it():
    fish = with_a_shape_key()
    fish.data.shape_keys.key_blocks[1].data[0].co.y = -4
    bpy.context.scene.frame_start = 10
    st.bake_follow(fish, line(), bend=True, copies=1)
    shown = played()
    st.rebuild(fish)
    assert differences(shown, played()) == []


def with_an_oar():
    boat = add_object("Boat")
    add_mesh("Hull").parent = boat
    (oar := add_mesh("Oar")).parent = boat
    key(oar, "location", {1: (0, 0, 0), 20: (3, 0, 0)})
    return boat


def on_a_path_that_moves():
    key(mark := add_object("Mark"), "location", {1: (3, 0, 0), 20: (3, 5, 0)})
    return st.extrude(st.build_path([(0, 0, 0), mark, (6, 0, 0)]), "ROAD", width=2)


@pytest.mark.parametrize(
    "make", [with_a_shape_key, with_an_oar, on_a_path_that_moves, lambda: add_sample("CHARACTER", "Swimmer")]
)
def test_what_changes_its_shape_floats_the_same_after_reopening_on_any_frame(make, tmp_path):
    bpy.context.scene.frame_set(1)
    boat = make()
    st.add_float(boat, st.add_ocean(resolution=12, size=12, waves=2))
    before, bounds = played(), bounds_of(boat)
    bpy.context.scene.frame_set(13)
    assert_allclose(bounds_of(boat), bounds, atol=1e-5)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "afloat.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "afloat.blend"))
    assert differences(before, played(), 1e-5) == []
