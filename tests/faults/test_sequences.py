import bpy
import pytest
from numpy.testing import assert_allclose

import splinetools as st
from splinetools.blender.objects import is_helper
from splinetools.engine.recipe import recipes_of
from tests.faults.stage import add_mesh, open_stage
from tests.faults.user import run
from tests.support import add_empties, update, vertices


@pytest.mark.parametrize("seed", range(4))
def test_a_random_user_meets_no_fault(seed, tmp_path, capfd):
    run(seed, 50, tmp_path)
    printed = "".join(capfd.readouterr())
    assert "Traceback" not in printed  # What a handler raises is only printed.
    assert "Dependency cycle" not in printed


def test_results_are_right_in_a_scene_that_a_script_has_switched_to(tmp_path):
    road = st.extrude(st.build_path(add_empties([(1, 0, 0), (5, 5, 0), (9, 0, 2)])), name="Road")
    before = vertices(road)
    bpy.ops.scene.new(type="EMPTY")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "two.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "two.blend"))
    bpy.data.scenes["Scene"].frame_set(3)
    bpy.context.window.scene = bpy.data.scenes["Scene"]
    st.rebuild(bpy.data.objects["Road"])
    assert_allclose(vertices(bpy.data.objects["Road"]), before, atol=1e-6)


def test_a_command_first_catches_up_on_edits_that_were_made_in_another_scene():
    marks, first = add_empties([(1, 0, 0), (5, 5, 0), (9, 0, 2)]), bpy.context.scene
    path = st.build_path(marks)
    bpy.ops.scene.new(type="LINK_COPY")
    second, car = bpy.context.scene, add_mesh("Car")
    st.bake_follow(car, path, duration=1)
    bpy.context.window.scene = first
    marks[0].location.z = 4
    update()
    bpy.context.window.scene = second
    st.remove(path)
    second.frame_set(1)
    assert_allclose(car.location, (1, 0, 4), atol=1e-5)


def test_helpers_go_with_an_owner_that_is_deleted_from_another_scene():
    sea, boat = st.add_ocean(resolution=8, size=8), add_mesh("Boat")
    st.add_float(boat, sea)
    bpy.ops.scene.new(type="EMPTY")
    bpy.context.scene.collection.objects.link(boat)
    update()
    bpy.data.objects.remove(boat)
    update()
    assert list(bpy.data.objects) == [sea]


def test_an_overridden_terrain_that_is_appended_brings_no_spare_helper(tmp_path):
    stage, asset = open_stage(), bpy.data.collections.new("Asset")
    for each in (stage.land, stage.lane, stage.trail, *st.waypoints_of(stage.trail)):
        asset.objects.link(each)
    bpy.data.libraries.write(str(tmp_path / "asset.blend"), {asset})
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(tmp_path / "asset.blend"), link=True) as (_, wanted):
        wanted.collections = ["Asset"]
    bpy.context.scene.collection.children.link(linked := wanted.collections[0])
    own = linked.override_hierarchy_create(bpy.context.scene, bpy.context.view_layer, do_fully_editable=True)
    land = next(each for each in own.objects if each.name.startswith("Land"))
    st.edit(land, slope=1)
    name = land.name
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.wm.append(directory=f"{tmp_path / 'shot.blend'}/Object/", filename=name)
    update()
    shown = list(bpy.context.scene.objects)
    used = {block for each in shown for recipe in recipes_of(each) for _, block in recipe.links()}
    assert any(each.name.startswith("Land") for each in shown)
    assert {each for each in shown if is_helper(each)} <= used


def test_linked_results_that_nobody_has_touched_are_current(tmp_path):
    open_stage()
    asset = bpy.data.collections.new("Asset")
    for each in bpy.context.scene.objects:
        asset.objects.link(each)
    bpy.data.libraries.write(str(tmp_path / "asset.blend"), {asset})
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(tmp_path / "asset.blend"), link=True) as (_, wanted):
        wanted.collections = ["Asset"]
    bpy.context.scene.collection.children.link(wanted.collections[0])
    bpy.context.scene.camera, bpy.context.scene.frame_end = (
        bpy.data.objects["Watcher"],
        20,
    )  # For the horizon.
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    assert [
        (each.name, item.problem) for each in bpy.data.objects for item in each.splinetools if item.problem
    ] == []
    assert st.settings_of(bpy.data.objects["Boat"], "add_float")
    with pytest.raises(st.SplineToolsError, match="linked"):
        st.edit(bpy.data.objects["Boat"], draft=1)
