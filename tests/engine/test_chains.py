"""Results that rest on other results, on modifiers and on caches."""

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

import splinetools as st
from splinetools.blender.nodes import Geometry, Tree
from splinetools.blender.nodes import maths as m
from splinetools.engine.graph import dependants_first
from splinetools.tools.ocean.inputs import input_for
from splinetools.tools.ocean.modifier import ocean_modifier
from tests.engine.scenes import P, aim_error, builds, camera_on, lap, problems
from tests.faults.stage import add_mesh
from tests.support import add_empties, add_object, positions, select, snapshot, update, vertices
from tests.tools.rig.rigs import BODY, armature


@pytest.fixture
def harbour():
    sea, boat = st.add_ocean(resolution=32, size=24), add_mesh("Boat")
    st.add_float(boat, sea)
    return sea, boat, camera_on(boat)


def key_height(sea):
    height = input_for(ocean_modifier(sea), "height")
    for frame, value in ((1, 0.2), (20, 2.0)):
        height.set(value)
        sea.keyframe_insert(height.data_path(), frame=frame)


def calm(sea):
    sea.vertex_groups["Shore"].add(range(len(sea.data.vertices)), 0.9, "REPLACE")
    sea.data.update()


def swell(sea):
    lifted = sea.modifiers.new("Lift", "DISPLACE")
    lifted.direction, lifted.strength = "Z", 3


@pytest.mark.parametrize(
    "change",
    [
        lambda sea, boat: st.edit(sea, height=1.5),
        lambda sea, boat: input_for(ocean_modifier(sea), "wavelength").set(20),
        lambda sea, boat: key_height(sea),
        lambda sea, boat: calm(sea),
        lambda sea, boat: swell(sea),
        lambda sea, boat: setattr(sea.location, "z", 1),
        lambda sea, boat: st.edit(boat, draft=0.7),
        lambda sea, boat: setattr(boat.location, "x", 3),
        lambda sea, boat: st.bake_follow(boat, st.build_path([(-4, 0, 0), (4, 3, 0)]), duration=1),
        lambda sea, boat: st.remove(boat),
    ],
)
def test_a_camera_stays_on_a_boat_whatever_moves_it(harbour, change):
    sea, boat, camera = harbour
    sea.vertex_groups.new(name="Shore")
    st.edit(sea, shore="Shore")
    before = positions(boat, [7, 19])
    change(sea, boat)
    update()
    assert np.abs(positions(boat, [7, 19]) - before).max() > 0.02
    assert aim_error(camera, boat) < 0.01
    assert problems() == {}


def test_playing_and_unrelated_edits_rebuild_nothing(harbour):
    key_height(harbour[0])
    lap()
    with builds() as built:
        for frame in (3, 18):
            bpy.context.scene.frame_set(frame)
            add_mesh("Other").location.x = frame
            for each in bpy.data.objects:
                each.name += "x"
                each.update_tag()
            update()
    assert built == []


def test_a_camera_stays_on_a_vertex_that_a_node_tree_moves():
    with Tree.geometry("Lift") as tree:
        lift = tree.constant(1)
        tree.output("Geometry", m.displace(tree.input(Geometry, "Geometry"), m.vector(0, 0, lift)))
    mesh, marker = add_mesh("Mesh"), add_object("Marker")
    mesh.modifiers.new("Lift", "NODES").node_group = tree.group
    marker.parent, marker.parent_type = mesh, "VERTEX"
    camera = camera_on(marker)
    lift.output.default_value = 4
    update()
    assert positions(marker, [1])[0, 2] == pytest.approx(4)
    assert aim_error(camera, marker) < 0.01


def test_a_camera_stays_on_a_target_that_a_custom_property_drives():
    control, target = add_object("Control"), add_object("Target")
    control["lift"] = 1.0
    driver = target.driver_add("location", 2).driver
    driver.type, variable = "SUM", driver.variables.new()
    variable.targets[0].id, variable.targets[0].data_path = control, '["lift"]'
    camera = camera_on(target)
    control["lift"] = 5.0
    control.update_tag()
    update()
    assert positions(target, [1])[0, 2] == pytest.approx(5)
    assert aim_error(camera, target) < 0.01


def test_a_camera_stays_on_what_a_hand_with_ik_holds():
    rig, cup = armature(BODY), add_object("Cup")
    target = st.add_ik(rig, "hand.L")
    cup.parent, cup.parent_type, cup.parent_bone = rig, "BONE", "hand.L"
    camera, before = camera_on(cup), positions(cup, [1])
    target.location = (0.3, -0.3, 1.2)
    update()
    assert np.abs(positions(cup, [1]) - before).max() > 0.1
    assert aim_error(camera, cup) < 0.01


def falling_body():
    body = add_mesh("Body", location=(0, 0, 6))
    select(body)
    bpy.ops.rigidbody.object_add()
    bpy.context.scene.rigidbody_world.point_cache.frame_end = 30
    return body


def test_a_camera_stays_on_a_baked_rigid_body_and_on_its_next_bake():
    body = falling_body()
    bpy.ops.ptcache.bake_all(bake=True)
    camera = camera_on(body)
    assert positions(body, [25])[0, 2] < 2
    assert aim_error(camera, body) < 0.01
    bpy.ops.ptcache.free_bake_all()
    bpy.context.scene.frame_set(1)
    assert "not baked" in problems()["Camera"]
    bpy.context.scene.gravity = (3, 0, -2)
    bpy.ops.ptcache.bake_all(bake=True)
    assert positions(body, [25])[0, 0] > 1
    assert aim_error(camera, body) < 0.01
    assert problems() == {}
    assert len(bpy.data.scenes) == 1


@pytest.mark.parametrize("frame_start", [0, 1, 2])
def test_reading_a_rigid_body_leaves_the_scenes_own_physics_whole(frame_start):
    body = falling_body()
    world = bpy.context.scene.rigidbody_world
    bpy.ops.ptcache.bake_all(bake=True)
    path = st.build_path([(9, 0, 0), (9, 9, 0)])
    st.bake_follow(add_object(), path, duration=1, rotation="TARGET", target=body, frame_start=frame_start)
    *_, has_hit = world.convex_sweep_test(body, (0, 0, 20), (0, 0, -20))  # On freed bodies, this crashes.
    assert has_hit


def test_a_simulation_that_is_not_baked_is_refused():
    with pytest.raises(st.SplineToolsError, match=r'"Body" is not baked.*Bake it'):
        camera_on(falling_body())


def test_a_long_chain_is_built_once_each_whatever_order_it_was_made_in():
    marks = add_empties([(index, 0, 0) for index in range(8)], "Mark")
    for index in reversed(range(1, 8)):
        path = st.build_path([(index, 9, 0), marks[index - 1]], kind="LINEAR")
        st.bake_follow(marks[index], path, duration=0.25)
    with builds() as built:
        marks[0].location = (5, 6, 7)
        update()
    assert sorted(name for name in built if name.startswith("Mark")) == [each.name for each in marks[1:]]
    assert_allclose(positions(marks[-1], [7])[0], (5, 6, 7), atol=1e-4)


def test_a_ring_is_refused_by_name():
    first, second = add_object("First"), add_object("Second", location=(5, 0, 0))
    st.bake_follow(first, st.build_path([(0, 9, 0), second], name="To Second"))
    to_first = st.build_path([(9, 9, 0), first], name="To First")
    before = snapshot()
    with pytest.raises(st.SplineToolsError, match=r'ring.*Follow of "Second".*Follow of "First"'):
        st.bake_follow(second, to_first)
    assert snapshot() == before


def test_a_ring_that_the_user_makes_later_is_flagged_until_it_is_undone():
    path, _, car = lap()
    before = positions(car, [10, 30])
    waypoint = st.waypoints_of(path)[1]
    waypoint.parent = car
    update()
    assert "ring" in problems()["Car"]
    assert_allclose(positions(car, [10, 30]), before)
    waypoint.parent = path
    update()
    assert problems() == {}


def test_two_cameras_can_be_aimed_at_each_other():
    second = add_object("Second", bpy.data.cameras.new("Second"))
    first, path = camera_on(second, "First"), st.build_path(P)
    st.bake_follow(second, path, duration=1, rotation="TARGET", target=first)
    for dolly in (path, bpy.data.objects["First Dolly"]):
        dolly.location.z += 5
    update()
    assert max(aim_error(first, second), aim_error(second, first)) < 0.01
    assert problems() == {}


def test_what_is_made_from_a_result_is_frozen_before_it(harbour):
    sea, boat, camera = harbour
    assert dependants_first([sea, camera, boat]) == [camera, boat, sea]


def delete_by_hand(*doomed):
    select(*doomed)
    bpy.ops.object.delete()


def delete_by_script(*doomed):
    bpy.data.batch_remove(doomed)
    update()


deleting = pytest.mark.parametrize("delete", [delete_by_hand, delete_by_script])


@deleting
def test_the_results_of_a_deleted_path_are_flagged_and_stay(delete):
    path, road, car = lap()
    before = vertices(road), positions(car, [20])
    delete(path)
    assert problems().keys() == {"Road", "Car"}
    assert all("deleted" in each for each in problems().values())
    assert_allclose(vertices(road), before[0])
    assert_allclose(positions(car, [20]), before[1])
    st.edit(road, path=st.build_path(P))
    st.remove(car)
    assert problems() == {}


@deleting
def test_a_boat_whose_sea_was_deleted_is_flagged(harbour, delete):
    delete(harbour[0])
    assert "deleted" in problems()["Boat"]


def test_an_input_that_was_never_linked_is_not_a_deleted_one():
    post = bpy.data.objects.new("Post", add_mesh("Shown").data)
    path = st.build_path(P)
    st.place(post, path)
    st.waypoints_of(path)[0].location.z = 3
    update()
    assert problems() == {}


@pytest.mark.parametrize(
    ("delete", "count"), [(delete_by_hand, 1), (delete_by_script, 1), (delete_by_hand, 2)]
)
def test_a_group_goes_on_without_its_first(delete, count):
    path, cars = st.build_path(P), [add_mesh(f"Car {index}") for index in range(4)]
    wheels = [add_mesh(f"Wheel {index}") for index in range(4)]
    for wheel, car in zip(wheels, cars, strict=True):
        wheel.parent = car
    st.bake_follow(cars[0], path, duration=2, group=cars[1:], wheels=wheels, spacing=3, offset_up=1)
    delete(*cars[:count], *wheels[:count])
    left = cars[count:]
    settings = st.settings_of(left[0])
    assert (settings["group"], settings["wheels"]) == (tuple(left[1:]), tuple(wheels[count:]))
    assert settings["offset_up"] == 1
    path.location.z = 10
    update()
    assert all(positions(each, [25])[0, 2] > 10 for each in left)
    assert problems() == {}
    st.remove(left[0])
    assert not any(each.animation_data or each.splinetools for each in (*left, *wheels[count:]))


def test_a_member_whose_leader_took_its_settings_along_says_so():
    cars = [add_mesh(f"Car {index}") for index in range(3)]
    st.bake_follow(cars[0], st.build_path(P), group=cars[1:])
    delete_by_script(*cars[:2])
    assert "deleted" in problems()["Car 2"]


def on_a_deck():
    deck = st.extrude(st.build_path([(0, 0, 5), (100, 0, 5)]), "ROAD", width=20)
    line = st.build_path([(10, 2, 9), (90, 2, 9)], ground=deck, name="Line")
    post = add_mesh("Post")
    return deck, st.extrude(line), st.place(post, line, count=4, ground=deck, mode="BEND", name="Posts")


@pytest.mark.parametrize("delete", [delete_by_hand, delete_by_script, st.remove])
def test_results_stay_when_an_input_that_they_could_do_without_is_deleted(delete):
    deck, pipe, posts = on_a_deck()
    before = [vertices(each) for each in (pipe, posts)]
    delete(deck)
    update()
    for each, was in zip((pipe, posts), before, strict=True):
        assert_allclose(vertices(each), was, atol=1e-4)
    assert {name: text[:10] for name, text in problems().items()} == dict.fromkeys(
        ["Line", "Posts"], "Its ground"
    )


@pytest.mark.parametrize("go_on", [st.rebuild, lambda each: st.edit(each, ground=None)])
def test_the_user_can_go_on_without_a_removed_input(go_on):
    deck, pipe, posts = on_a_deck()
    st.remove(deck)
    go_on(bpy.data.objects["Line"])
    go_on(posts)
    st.waypoints_of(bpy.data.objects["Line"])[0].location.x = 0
    update()
    assert problems() == {}
    assert vertices(pipe).mean(axis=0) == pytest.approx((45, 2, 9), abs=1e-3)


def test_an_input_that_is_cleared_in_the_panel_is_not_a_deleted_one():
    _, pipe, _ = on_a_deck()
    bpy.data.objects["Line"].splinetools[0].build_path.ground = None
    update()
    assert problems() == {}
    assert vertices(pipe)[:, 2].mean() == pytest.approx(9, abs=1e-3)


@pytest.mark.parametrize(("name", "target"), [("Line", "MESH"), ("Pipe", "CURVE"), ("Sea", "CURVE")])
def test_a_result_that_is_converted_is_plain_and_holds_no_other_up(name, target):
    line, other = st.build_path(P, name="Line"), st.build_path([(0, 0, 0), (0, 10, 0)])
    st.extrude(line, name="Pipe")
    st.add_ocean(resolution=8, name="Sea")
    beam = st.extrude(other)
    first, converted = st.waypoints_of(line)[0], bpy.data.objects[name]
    if target == "CURVE":  # Blender converts only loose edges.
        converted.modifiers.clear()
        converted.data.clear_geometry()
        converted.data.from_pydata([(0, 0, 0), (1, 0, 0)], [(0, 1)], [])
    select(converted)
    bpy.ops.object.convert(target=target)
    assert converted.type == target
    first.location.y += 5
    st.waypoints_of(other)[1].location.y = 15
    update()
    assert vertices(beam)[:, 1].max() == pytest.approx(15)
    with pytest.raises(st.SplineToolsError, match="has nothing from Spline Tools"):
        st.rebuild(converted)


def test_a_fault_in_one_tool_leaves_no_other_result_stale(monkeypatch):
    def fail(*_):
        raise ZeroDivisionError

    path = st.build_path([(0, 0, 0), (0, 10, 0)])
    st.place(add_mesh("Post"), path)
    beam = st.extrude(path)
    monkeypatch.setattr("splinetools.tools.extrude.placement.PlaceTool.build", fail)
    with pytest.raises(ZeroDivisionError):
        st.edit(path, waypoints=[(0, 0, 0), (0, 15, 0)])
    assert max(each.co.y for each in beam.data.vertices) == pytest.approx(15)


def carved_land():
    bpy.ops.mesh.primitive_grid_add(size=40)
    return st.carve(bpy.context.object, st.extrude(st.build_path([(-9, 0, 1), (9, 0, 1)]), "ROAD", width=4))


def frozen_land():
    st.freeze(land := carved_land())
    return land


def floating_boat():
    return st.add_float(add_mesh("Boat"), st.add_ocean(resolution=16, size=24))


def row_of_families():
    add_mesh("Lamp").parent = (post := add_mesh("Post"))
    return st.place(post, st.build_path(P), count=3)


def count_shown():
    return sum(each.is_instance for each in bpy.context.evaluated_depsgraph_get().object_instances)


@pytest.mark.parametrize("make", [carved_land, frozen_land, floating_boat, row_of_families])
def test_appending_a_result_puts_none_of_its_helpers_into_the_scene(make, tmp_path):
    result = make()
    name, before, shown = result.name, vertices(result), set(bpy.context.scene.objects.keys())
    instances = count_shown()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"), copy=True)
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.wm.append(directory=str(tmp_path / "a.blend" / "Object"), filename=name)
    update()
    assert count_shown() == instances
    assert set(bpy.context.scene.objects.keys()) <= shown
    assert_allclose(vertices(bpy.data.objects[name]), before, atol=1e-4)
    assert problems() == {}


def test_a_path_that_is_converted_to_a_mesh_and_back_stays_the_users():
    line = st.build_path(P)
    waypoints = st.waypoints_of(line)
    for target in ("MESH", "CURVE"):
        select(line)
        bpy.ops.object.convert(target=target)
    before = [each.co[:] for each in line.data.splines[0].points]
    delete_by_hand(*waypoints)
    assert not line.splinetools
    assert [each.co[:] for each in line.data.splines[0].points] == before


def test_removing_an_input_that_is_not_in_use_flags_nothing():
    target = add_object()
    car = st.bake_follow(add_mesh("Car"), st.build_path(P), rotation="TARGET", target=target)
    st.edit(car, rotation="PATH")
    delete_by_script(target)
    assert problems() == {}


@pytest.mark.parametrize("end", ["start", "end"])
def test_a_result_that_ends_at_a_removed_waypoint_does_not_grow_unasked(end):
    path = st.build_path([(0, 10 * row, 0) for row in range(5)])
    beam = st.extrude(path, name="Beam", **{end: st.waypoints_of(path)[2]})
    before = vertices(beam)
    delete_by_script(st.waypoints_of(path)[2])
    assert problems()["Beam"].startswith(f"Its {end} was deleted")
    assert_allclose(vertices(beam), before)


def test_a_path_can_be_edited_while_a_linked_duplicate_of_its_result_is_in_edit_mode():
    path = st.build_path([(0, 0, 0), (0, 10, 0)])
    select(beam := st.extrude(path))
    bpy.ops.object.duplicate(linked=True)
    bpy.ops.object.mode_set(mode="EDIT")
    st.edit(path, waypoints=[(0, 0, 0), (0, 15, 0)])
    bpy.ops.object.mode_set(mode="OBJECT")
    update()
    assert vertices(beam)[:, 1].max() == pytest.approx(15)
