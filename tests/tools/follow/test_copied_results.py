"""A flock of something that Extrude or Place has made."""

import bpy
import numpy as np
import pytest

import splinetools as st
from tests.faults.stage import add_mesh, add_truck
from tests.support import add_object, evaluated, positions, select, update
from tests.tools.extrude.helpers import problem


def shown(each):
    """The vertices that Blender evaluates, with those of instances, in the object's own space."""
    back, found = np.linalg.inv(evaluated(each).matrix_world), []
    for part in bpy.context.evaluated_depsgraph_get().object_instances:
        if (part.parent or part.object).original == each and part.object.type == "MESH":
            matrix = back @ np.array(part.matrix_world)
            found += [(matrix @ (*vertex.co, 1))[:3] for vertex in part.object.data.vertices]
    return np.array(found)


def spine():
    return st.build_path([(0, 0, 0), (0, 1.5, 0.1), (0, 3, 0)])


def wiggling(path):
    tail = st.waypoints_of(path)[2]
    for frame in (1, 50):
        tail.location.x = frame / 100
        tail.keyframe_insert("location", frame=frame)
    return path


def flock_of(leader, **settings):
    st.bake_follow(leader, st.build_path([(0, 0, 0), (20, 5, 0), (40, 0, 0)]), copies=2, **settings)
    bpy.context.scene.frame_set(30)
    return st.settings_of(leader, "bake_follow")["group"]


def assert_alike(original, copies):
    assert len(copies) == 2
    assert not problem(original)
    for each in copies:
        assert each.data == original.data
        assert shown(each) == pytest.approx(shown(original), abs=1e-4)


def test_copies_show_each_rebuild_of_an_extrusion():
    path = spine()
    worm = st.extrude(path, sides=6)
    copies, meshes = flock_of(worm, spread=2), set(bpy.data.meshes)
    st.edit(worm, "extrude", sides=12)
    assert_alike(worm, copies)
    st.waypoints_of(path)[2].location.y = 9
    update()
    assert shown(worm)[:, 1].max() > 8.9
    assert_alike(worm, copies)
    assert set(bpy.data.meshes) == meshes


@pytest.mark.parametrize("modes", [("INSTANCES", "BEND"), ("BEND", "INSTANCES")])
def test_copies_show_a_placement_in_either_mode(modes):
    chain = st.place(add_mesh("Link"), spine(), count=3, mode=modes[0])
    copies = flock_of(chain)
    st.edit(chain, "place", mode=modes[1], count=2)
    assert_alike(chain, copies)


@pytest.mark.parametrize("swims", [False, True])
@pytest.mark.parametrize("make", [st.extrude, lambda path: st.place(add_mesh("Link"), path, count=3)])
def test_copies_of_a_model_that_carries_its_path_keep_to_their_own_places(make, swims):
    path, model = spine(), add_object("Model")
    body = make(path)
    path.parent = body.parent = model
    if swims:
        wiggling(path)
    flock_of(model, spacing=5)
    for change in ({}, {"end": 0.5}):
        st.edit(body, **change)
        copies = [
            child
            for each in st.settings_of(model)["group"]
            for child in each.children
            if child.type == "MESH"
        ]
        for frame in (10, 45):
            bpy.context.scene.frame_set(frame)
            assert_alike(body, copies)
            assert np.abs(shown(body)).max() < 3 + 1.23  # The spine, and half the diagonal of a link.


@pytest.mark.parametrize("make", [st.extrude, lambda path: st.place(add_mesh("Link"), path, count=3)])
def test_worms_wiggle_as_they_go(make):
    path = wiggling(spine())
    worm, at_home = make(path), make(path)
    copies = flock_of(worm, spacing=5)
    for frame in (10, 45):
        bpy.context.scene.frame_set(frame)
        assert worm.matrix_world.translation.length > 10
        assert shown(worm) == pytest.approx(shown(at_home), abs=1e-4)
        assert_alike(worm, copies)


def test_the_spacing_of_such_models_is_the_same_whichever_frame_is_shown():
    path, model = spine(), add_object("Model")
    path.parent = (body := st.extrude(path)).parent = model
    last = flock_of(model)[-1]
    before = positions(last, [60])
    for frame in (1, 25, 90):
        bpy.context.scene.frame_set(frame)
        st.rebuild(body)
        assert positions(last, [60]) == pytest.approx(before, abs=1e-4)


def test_copies_of_a_loose_wheel_follow_it():
    truck = add_truck(str)
    wheels = st.find_wheels(truck)
    ring = [(0, 0.25 * np.cos(turn), 0.25 * np.sin(turn)) for turn in np.arange(6) * np.pi / 3]
    tyre = st.extrude(st.build_path(ring, closed=True), width=0.1, sides=6)
    tyre.location = wheels[0].location
    group = flock_of(truck, wheels=[tyre, *wheels[1:]])
    copies = [child for each in group for child in each.children if child.data == tyre.data]
    st.edit(tyre, "extrude", sides=8)
    assert_alike(tyre, copies)


@pytest.mark.parametrize("duplicate_first", [False, True])
def test_a_linked_duplicate_of_the_leader_does_not_take_its_copies(duplicate_first):
    worm = st.extrude(spine(), sides=6)
    copies = flock_of(worm)
    select(worm)
    bpy.ops.object.duplicate(linked=True)
    edits = [(worm, 8), (other := bpy.context.object, 12)]
    for each, sides in edits[::-1] if duplicate_first else edits:
        st.edit(each, "extrude", sides=sides)
        assert_alike(worm, copies)
    assert len(shown(other)) == 1.5 * len(shown(worm))


def test_a_copy_with_a_mesh_of_its_own_keeps_it():
    worm = st.extrude(spine(), sides=6)
    odd, _ = flock_of(worm)
    odd.data = odd.data.copy()
    before = shown(odd)
    st.edit(worm, "extrude", sides=12)
    assert shown(odd) == pytest.approx(before, abs=1e-4)


def test_the_copies_in_a_copied_scene_read_nothing_of_the_first():
    link = add_mesh("Link")
    add_mesh("Pin").parent = link
    chain = st.place(link, spine(), count=3)
    copies = flock_of(chain)
    before = shown(chain)
    select(chain)
    bpy.ops.scene.new(type="FULL_COPY")
    update()
    other = bpy.context.view_layer.objects.active
    bpy.data.objects["Pin.001"].location.z = 4
    assert_alike(other, st.settings_of(other, "bake_follow")["group"])
    assert shown(other)[:, 2].max() > before[:, 2].max() + 3
    bpy.context.window.scene = chain.users_scene[0]
    assert_alike(chain, copies)
    assert shown(chain) == pytest.approx(before, abs=1e-4)
