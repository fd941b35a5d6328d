"""What the buttons make of the selections that people really have."""

import bpy
import numpy as np
import pytest

import splinetools as st
from tests.support import matrices, positions, select, shared_file, update, vertices
from tests.tools.rig.rigs import chain
from tests.ui import scenes

ops = bpy.ops.splinetools


def imported(file):
    """Its armature, and all that the import leaves selected."""
    bpy.ops.import_scene.gltf(filepath=str(shared_file(f"rigs/{file}")))
    chosen = list(bpy.context.selected_objects)
    return next(each for each in chosen if each.type == "ARMATURE"), chosen


def path_at(y=0, name="Path"):
    return st.build_path([(0, y, 0), (4, y + 2, 0), (8, y, 0)], name=name)


def ball_at(location):
    bpy.ops.mesh.primitive_uv_sphere_add(radius=location[2], location=location)
    return bpy.context.object


def keyed():
    return {
        each for each in bpy.data.objects if any(item.tool.startswith("bake") for item in each.splinetools)
    }


@pytest.mark.parametrize("file", ["knight.glb", "fox.glb", "kaiju.glb"])
def test_a_character_follows_on_its_feet_and_takes_nothing_along(file):
    imported("shark.glb")
    ball_at((0.3, -0.2, 0.11))
    rig, chosen = imported(file)
    select(*chosen, path_at())
    ops.bake_follow()
    assert keyed() == {rig}
    assert matrices(rig, [100])[0, 2] == pytest.approx((0, 0, 1, 0), abs=0.02)


def test_a_ball_beside_a_crate_is_no_wheel_and_nor_is_the_shape_of_a_bone():
    imported("knight.glb")
    crate = scenes.cube()
    crate.location, crate.scale = (0, 0, 1), (1, 1, 1)
    update()
    ball_at((vertices(crate)[:, 0].max(), 0, 0.3)).location.z += vertices(crate)[:, 2].min()
    select(crate, path_at())
    ops.bake_follow()
    assert keyed() == {crate}


@pytest.mark.parametrize("part", ["Knight_Body", "Knight_Helmet"])
@pytest.mark.parametrize("button", ["bake_follow", "add_float"])
def test_a_skin_or_a_helmet_stands_for_its_character(button, part):
    rig, _ = imported("knight.glb")
    select(path_at() if button == "bake_follow" else st.add_ocean(resolution=16), bpy.data.objects[part])
    getattr(ops, button)()
    assert [each.tool for each in rig.splinetools] == [button]
    assert not bpy.data.objects[part].splinetools


@pytest.mark.parametrize("step", [1, -1])
def test_a_second_path_does_not_travel_along_the_first(step):
    body, paths = scenes.cube(), [path_at(0, "A"), path_at(5, "B")][::step]
    select(body, *st.waypoints_of(paths[0]), *paths)
    ops.bake_follow()
    assert keyed() == {body}
    assert st.settings_of(body)["path"] == bpy.context.object


@pytest.mark.parametrize(("button", "bone"), [("add_ik", "hand.l"), ("add_gaze", "head")])
def test_the_path_that_a_character_walks_is_not_its_target(button, bone):
    (rig, _), path = imported("knight.glb"), path_at()
    select(path, rig)
    ops.bake_walk()
    bpy.context.scene.frame_set(30)
    before = np.array([each.matrix for each in rig.pose.bones])
    select(path, rig)
    getattr(ops, button)(bone=bone)
    update()
    assert np.array([each.matrix for each in rig.pose.bones]) == pytest.approx(before, abs=1e-3)


def test_a_lamp_overhead_is_no_ground_to_walk_on():
    rig, chosen = imported("knight.glb")
    bpy.ops.mesh.primitive_cube_add(size=0.4, location=(0, 0, 2.5))
    select(*chosen, bpy.context.object, path_at())
    ops.bake_walk()
    assert positions(rig, [1, 30, 90])[:, 2] == pytest.approx(0, abs=0.05)


def test_a_characters_root_is_no_target_to_switch_to():
    rig, chosen = imported("cesium_man.gltf")
    st.add_gaze(rig, "Node_20")
    select(*(each for each in chosen if each != rig), rig)
    with bpy.context.temp_override(splinetools_owner=rig):
        ops.add_switch(key="1")
    assert not any(st.settings_of(rig)["switch_targets"] or ())


def skinned_to_one_bone(body):
    rig = chain((0, 0, 0), (0, 0, 1), names=("root", "top"))
    body.vertex_groups.new(name="root").add(range(len(body.data.vertices)), 1, "REPLACE")
    body.modifiers.new("Skin", "ARMATURE").object = rig
    return rig


@pytest.mark.parametrize("carries_its_rig", [False, True])
def test_a_skin_that_does_not_hang_on_its_rig_travels_itself(carries_its_rig):
    body = scenes.cube()
    skinned_to_one_bone(body).parent = body if carries_its_rig else None
    select(body, path_at())
    ops.bake_follow()
    assert keyed() == {body}


def test_a_rigged_car_takes_its_loose_wheels_along():
    bpy.ops.import_scene.gltf(filepath=str(shared_file("vehicles/truck.glb")))
    parts = list(bpy.context.selected_objects)
    body = max(parts, key=lambda each: each.dimensions.length)
    rig = body.parent = skinned_to_one_bone(body)
    select(rig, path_at())
    ops.bake_follow()
    assert len(st.settings_of(rig)["wheels"]) == 4
