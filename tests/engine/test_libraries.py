"""Linked files and library overrides."""

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

import splinetools as st
from splinetools.blender.keys import find_fcurve
from tests.engine.scenes import P, builds, lap, problems, reopen, save
from tests.faults.stage import add_mesh
from tests.support import positions, run_without_addon, update, vertices
from tests.tools.carve.land import terrain


def publish(file):
    """Saves the scene's objects as the collection "Asset"."""
    asset, scene = bpy.data.collections.new("Asset"), bpy.context.scene
    scene.collection.children.link(asset)
    for each in list(scene.collection.objects):
        asset.objects.link(each)
        scene.collection.objects.unlink(each)
    save(file)
    bpy.ops.wm.read_homefile(use_empty=True)
    return file


def link(file, override=False):
    with bpy.data.libraries.load(str(file), link=True) as (_, loaded):
        loaded.collections = ["Asset"]
    (asset,), scene = loaded.collections, bpy.context.scene
    scene.collection.children.link(asset)
    if override:
        asset.override_hierarchy_create(
            scene, bpy.context.view_layer, do_fully_editable=override == "EDITABLE"
        )
        for each in [each for each in scene.collection.children if each.library]:
            scene.collection.children.unlink(each)
    update()
    return scene.objects


def shown():
    return bpy.context.scene.objects


def change(file, name, **values):
    for attribute, value in values.items():
        setattr(reopen(file)[name], attribute, value)
    save(file)


def test_a_follower_is_on_a_linked_path_after_its_library_has_changed(tmp_path):
    st.build_path(P, name="P")
    library = publish(tmp_path / "library.blend")
    st.bake_follow(add_mesh("Car"), link(library)["P"], duration=2)
    shot = save(tmp_path / "shot.blend")
    with builds() as built:
        reopen(shot)
    assert built == []
    change(library, "P 1", location=(0, 0, 10))
    assert reopen(shot)["Car"].matrix_world.translation.z == pytest.approx(10)


def test_and_after_the_library_is_reloaded(tmp_path):
    st.build_path(P, name="P")
    library = publish(tmp_path / "library.blend")
    newer = tmp_path / "newer.blend"
    reopen(library)["P 1"].location.z = 10
    save(newer)
    bpy.ops.wm.read_homefile(use_empty=True)
    st.bake_follow(add_mesh("Car"), link(library)["P"], duration=2)
    library.write_bytes(newer.read_bytes())
    bpy.data.libraries[0].reload()
    update()
    assert positions(shown()["Car"], [1])[0, 2] == pytest.approx(10)


def test_a_linked_result_says_so_when_a_library_behind_it_has_changed(tmp_path):
    st.build_path(P, name="P")
    paths = publish(tmp_path / "paths.blend")
    st.extrude(link(paths)["P"], name="Road")
    link(publish(tmp_path / "roads.blend"))
    shot = save(tmp_path / "shot.blend")
    assert problems() == {}
    change(paths, "P 1", location=(0, 0, 10))
    reopen(shot)
    assert "Open that file" in problems()["Road"]


@pytest.mark.parametrize("kind", ["EDITABLE", "SYSTEM"])
def test_an_overridden_road_and_follower_follow_their_waypoint(tmp_path, kind):
    lap()
    library = publish(tmp_path / "library.blend")
    with builds() as built:
        link(library, kind)
        reopen(save(tmp_path / "shot.blend"))
    assert (built, problems()) == ([], {})
    shown()["P 1"].override_library.is_system_override = False
    shown()["P 1"].location.z = 10
    update()
    shot = save(tmp_path / "shot.blend")
    for _ in range(2):
        assert vertices(shown()["Road"])[:, 2].max() == pytest.approx(10, abs=0.3)
        assert positions(shown()["Car"], [1])[0, 2] == pytest.approx(10)
        assert problems() == {}
        with builds() as built:
            reopen(shot)
        assert built == []
    script = "result = bpy.context.scene.objects['Car'].matrix_world.translation.z"
    assert run_without_addon(shot, script) == pytest.approx(10)
    change(library, "P 5", location=(80, 0, 20))
    reopen(shot)
    assert_allclose(positions(shown()["Car"], [1, 49])[:, 2], (10, 20), atol=1e-4)
    assert problems() == {}


def test_an_overridden_road_is_not_removed_only_to_come_back(tmp_path):
    lap()
    road = link(publish(tmp_path / "library.blend"), "EDITABLE")["Road"]
    with pytest.raises(st.SplineToolsError, match="Hide it"):
        st.remove(road)
    assert st.settings_of(shown()["Road"])["path"] == shown()["P"]


def test_an_overridden_path_keeps_its_new_way_over_the_ground(tmp_path):
    hills = terrain(lambda x, y: 5 * np.sin(x / 9))
    st.extrude(st.build_path(P, name="P", ground=hills), width=0.2, name="Road")
    link(publish(tmp_path / "library.blend"), "EDITABLE")["P 2"].location.y -= 15
    update()
    road, shot = vertices(shown()["Road"]), save(tmp_path / "shot.blend")
    with builds() as built:
        reopen(shot)
    assert built == []
    st.rebuild(shown()["Road"])
    assert_allclose(vertices(shown()["Road"]), road, atol=1e-5)


def test_an_overridden_follower_gives_back_the_keys_that_it_came_to_cover(tmp_path):
    car = add_mesh("Car")
    car.location.z = 7
    car.keyframe_insert("location", frame=40)
    st.bake_follow(car, st.build_path(P, name="P"), duration=1)
    st.edit(link(publish(tmp_path / "library.blend"), "EDITABLE")["Car"], duration=2)
    reopen(save(tmp_path / "shot.blend"))
    st.remove(shown()["Car"])
    assert [key.co[:] for key in find_fcurve(shown()["Car"], "location", 2).keyframe_points] == [(40, 7)]


def test_follow_and_float_work_on_an_override_and_outlast_a_change_to_its_library(tmp_path):
    add_mesh("Boat")
    library = publish(tmp_path / "library.blend")
    boat, twin = link(library, "SYSTEM")["Boat"], add_mesh("Twin")
    path, sea = st.build_path([(-8, 0, 0), (8, 3, 0)], name="Course"), st.add_ocean(resolution=32, size=24)
    for each in (boat, twin):
        st.bake_follow(each, path, duration=1, arrivals=[1, 20], timing="WAYPOINTS")
        st.add_float(each, sea, draft=0.2)
    frames = [1, 9, 20]
    expected = positions(twin, frames)
    assert_allclose(positions(boat, frames), expected, atol=1e-5)
    shot = save(tmp_path / "shot.blend")
    script = (
        "bpy.context.scene.frame_set(9); result = bpy.context.scene.objects['Boat'].matrix_world.translation"
    )
    assert_allclose(run_without_addon(shot, script), expected[1], atol=1e-5)

    change(library, "Boat", scale=(2, 2, 2))
    reopen(shot)["Twin"].scale = (2, 2, 2)
    shown()["Course"].location.y = 2
    update()
    boat = shown()["Boat"]
    assert_allclose(positions(boat, frames), positions(shown()["Twin"], frames), atol=1e-5)
    assert st.settings_of(boat, "bake_follow")["arrivals"] == (1, 20)
    assert problems() == {}
    st.remove(boat)
    reopen(save(shot))
    assert not shown()["Boat"].constraints
    assert not shown()["Boat"].splinetools
    assert_allclose(positions(shown()["Boat"], [9]), [(0, 0, 0)])


def test_an_overridden_boat_that_is_moved_rides_the_waves_of_its_new_place(tmp_path):
    st.add_float(add_mesh("Boat"), st.add_ocean(resolution=32, size=24, name="Sea"))
    link(publish(tmp_path / "library.blend"), "SYSTEM")
    shown()["Boat"].override_library.is_system_override = False
    shown()["Boat"].location = (5, 3, 0)
    st.add_float(add_mesh("Twin", location=(5, 3, 0)), shown()["Sea"])
    expected = positions(shown()["Twin"], [1, 9, 20])
    st.add_float(add_mesh("Stayer"), shown()["Sea"])
    assert np.abs(positions(shown()["Stayer"], [1, 9, 20]) - expected)[:, 2].max() > 0.1
    assert_allclose(positions(shown()["Boat"], [1, 9, 20]), expected, atol=1e-5)
    script = (
        "bpy.context.scene.frame_set(9); result = bpy.context.scene.objects['Boat'].matrix_world.translation"
    )
    assert_allclose(run_without_addon(save(tmp_path / "shot.blend"), script), expected[1], atol=1e-5)


def test_a_librarys_result_can_be_edited_and_removed_on_an_override(tmp_path):
    lap()
    link(publish(tmp_path / "library.blend"), "EDITABLE")
    st.edit(shown()["Car"], duration=1)
    st.edit(shown()["Road"], width=9)
    st.edit(shown()["P"], kind="LINEAR")
    reopen(save(tmp_path / "shot.blend"))
    assert (st.settings_of(shown()["Car"])["duration"], st.settings_of(shown()["Road"])["width"]) == (1, 9)
    assert_allclose(positions(shown()["Car"], [25])[0], P[-1], atol=1e-4)
    assert shown()["P"].data.splines[0].bezier_points[1].handle_left_type == "VECTOR"
    st.remove(shown()["Car"])
    reopen(save(tmp_path / "shot.blend"))
    assert np.ptp(positions(shown()["Car"], [1, 25]), axis=0).max() == 0
    assert problems() == {}
