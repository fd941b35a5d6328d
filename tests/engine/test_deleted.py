"""Blender's Delete spares an object that a recipe points at. Once none does, it must count as gone."""

import bpy
import pytest
from numpy.testing import assert_allclose

import splinetools as st
from tests.faults.stage import add_mesh
from tests.faults.state import differences, played
from tests.support import add_object, positions, select, update

POINTS = [(0, 0, 0), (10, 10, 0), (20, 0, 0)]


def delete(doomed):
    select(doomed)
    bpy.ops.object.delete()
    update()


def reopen(folder):
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "scene.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(folder / "scene.blend"))


@pytest.mark.parametrize("rank", [0, 1], ids=["leader", "member"])
def test_the_wheel_of_a_deleted_car_stays_put_when_the_file_is_reopened(rank, tmp_path):
    cars, wheel = [add_mesh("Car"), add_mesh("Van")], add_mesh("Wheel")
    wheel.parent = cars[rank]
    st.bake_follow(cars[0], st.build_path(POINTS), duration=1, wheels=[wheel], group=cars[1:])
    delete(cars[rank])
    before = played()
    reopen(tmp_path)
    assert differences(before, played()) == []


@pytest.mark.parametrize("reopens", [False, True])
def test_a_deleted_target_stops_moving_others_once_it_is_replaced(reopens, tmp_path):
    target, watcher = add_object("Target", location=(5, 5, 5)), add_object("Watcher")
    watcher.constraints.new("COPY_LOCATION").target = target
    st.bake_follow(add_object("Camera"), st.build_path(POINTS), rotation="TARGET", target=target)
    delete(target)
    if reopens:
        reopen(tmp_path)
    st.edit("Camera", target=add_object("Other"))
    assert_allclose(positions(bpy.data.objects["Watcher"], [1])[0], (0, 0, 0))


def test_undo_brings_the_parent_back():
    car, wheel = add_mesh("Car"), add_mesh("Wheel")
    wheel.parent = car
    st.bake_follow(car, st.build_path(POINTS), duration=1, wheels=[wheel], group=[add_mesh("Van")])
    before = played()
    bpy.ops.ed.undo_push()
    delete(car)
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    assert differences(before, played()) == []


def test_what_a_script_has_not_linked_keeps_its_children():
    post, lamp = bpy.data.objects.new("Post", add_mesh("Model").data), add_mesh("Lamp")
    lamp.parent = post
    st.remove(st.place(post, st.build_path(POINTS), count=2))
    assert lamp.parent == post
