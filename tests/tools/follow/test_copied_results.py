"""A flock of something that Extrude or Place has made."""

import bpy
import numpy as np
import pytest

import splinetools as st
from splinetools.engine.recipe import recipes_of
from tests.export.scenes import gap, worst_gap
from tests.faults.stage import add_mesh, add_truck
from tests.support import add_object, evaluated, positions, select, update, vertices

either_tool = pytest.mark.parametrize(
    "make",
    [lambda path: st.extrude(path, rings=20), lambda path: st.place(add_mesh("Link"), path, count=3)],
    ids=["extrude", "place"],
)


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
    bpy.context.scene.frame_set(1)
    return path


def bodies_of(models):
    return [part for each in models for part in each.children if part.type == "MESH"]


def flock_of(leader, **settings):
    st.bake_follow(leader, st.build_path([(0, 0, 0), (20, 5, 0), (40, 0, 0)]), copies=2, **settings)
    bpy.context.scene.frame_set(30)
    return st.settings_of(leader, "bake_follow")["group"]


def assert_alike(original, copies):
    assert len(copies) == 2
    assert not any(each.problem for each in recipes_of(original))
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
@either_tool
def test_copies_of_a_model_that_carries_its_path_keep_to_their_own_places(make, swims):
    path, model = spine(), add_object("Model")
    body = make(path)
    path.parent = body.parent = model
    if swims:
        wiggling(path)
    shape = shown(body)
    copies = bodies_of(flock_of(model, spacing=5))
    for frame, scale in ((1, 0), (10, 1)):
        model.scale = (scale,) * 3
        model.keyframe_insert("scale", frame=frame)
    select(body)
    bpy.ops.object.origin_set(type="ORIGIN_GEOMETRY")
    for frame in (3, 45):
        bpy.context.scene.frame_set(frame)
        assert [shown(each) for each in copies] == [pytest.approx(shape, abs=1e-4)] * 2


@either_tool
def test_copies_that_are_made_of_such_a_model_later_take_its_present_shape(make):
    path, model = spine(), add_object("Model")
    path.parent = (body := make(path)).parent = model
    flock_of(model, spacing=5)
    st.edit(body, end=0.5)
    st.edit(model, copies=0)
    st.edit(model, copies=2)
    bpy.context.scene.frame_set(45)
    copies = bodies_of(st.settings_of(model)["group"])
    assert [shown(each) for each in copies] == [pytest.approx(shown(body), abs=1e-4)] * 2


def test_a_result_that_is_keyed_with_its_waypoints_moves_once():
    tube = st.extrude(path := spine())
    before = vertices(tube).mean(axis=0)
    for each in (tube, *st.waypoints_of(path)):
        each.keyframe_insert("location", frame=1)
        each.location.z += 10
        each.keyframe_insert("location", frame=50)
    bpy.context.scene.frame_set(50)
    assert vertices(tube).mean(axis=0) - before == pytest.approx((0, 0, 10), abs=0.01)


@either_tool
def test_worms_wiggle_as_they_go(make):
    path = wiggling(spine())
    worm, at_home = make(path), make(path)
    copies = flock_of(worm, spacing=5)
    for frame in (10, 45):
        bpy.context.scene.frame_set(frame)
        assert worm.matrix_world.translation.length > 10
        assert shown(worm) == pytest.approx(shown(at_home), abs=1e-4)
        assert_alike(worm, copies)


@either_tool
def test_worms_wiggle_when_exported_and_frozen(make, tmp_path):
    worm = make(wiggling(spine()))
    copies = flock_of(worm, spacing=5)
    assert worst_gap(tmp_path / "worms.glb", (1, 25, 50)) < 0.02
    before = shown(worm)
    st.freeze(worm)
    bpy.context.scene.frame_set(50)
    assert gap(shown(worm), before) < 0.01
    assert_alike(worm, copies)
    assert not any(each.modifiers for each in copies)
    assert all(each.users for each in bpy.data.meshes)


def test_a_new_motion_reaches_a_frozen_flock_and_spares_a_mesh_of_its_own():
    path, model = wiggling(spine()), add_object("Model")
    (body := st.extrude(path)).parent = model
    copies = bodies_of(flock_of(model))
    st.freeze(model)
    st.edit(body, rings=7)
    assert np.abs(shown(body)).max() < 3.5  # It has not gone back to its path.
    assert_alike(body, copies)
    odd = copies[0]
    odd.data = odd.data.copy()
    st.edit(body, rings=30)
    assert shown(odd) == pytest.approx(np.array([each.co for each in odd.data.vertices]), abs=1e-4)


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
