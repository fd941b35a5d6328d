"""A result is current after a frame change, at a save, at a render, and in another scene."""

import bpy
import pytest
from numpy.testing import assert_allclose

import splinetools as st
from splinetools.blender.keys import find_fcurve
from splinetools.engine import live
from splinetools.engine.rebuilding import Rebuilder
from tests.engine.scenes import P, aim_error, builds, camera_on, lap, problems, reopen, save
from tests.faults.stage import add_mesh
from tests.support import add_object, positions, run_without_addon, update, vertices


def top(mesh_object):
    """As it is stored, with no update that could hide a missed rebuild."""
    return max(vertex.co.z for vertex in mesh_object.data.vertices)


def test_an_edit_straight_before_a_frame_change_is_not_missed():
    path, road, car = lap()
    st.waypoints_of(path)[0].location.z = 10
    bpy.context.scene.frame_set(1)
    assert top(road) == pytest.approx(10, abs=0.3)
    assert car.matrix_world.translation.z == pytest.approx(10)


def test_nor_is_an_edit_to_a_key():
    target = add_object("Target")
    target.keyframe_insert("location", frame=1)
    camera = camera_on(target)
    find_fcurve(target, "location", 2).keyframe_points[0].co.y = 5
    bpy.context.scene.frame_set(2)
    assert aim_error(camera, target) < 0.01


def edit_unreported(curve):
    """Blender hears nothing of a bulk write."""
    curve.data.splines[0].points.foreach_set("co", [0, 0, 0, 1, 9, 0, 7, 1])


@pytest.fixture
def drawn():
    curve = add_object("Curve", bpy.data.curves.new("Curve", "CURVE"))
    curve.data.dimensions = "3D"
    curve.data.splines.new("POLY").points.add(1)
    curve.data.splines[0].points[1].co = (9, 0, 0, 1)
    return curve, st.extrude(curve, width=0.01, name="Wire")


def test_a_saved_file_is_current(drawn, tmp_path):
    edit_unreported(drawn[0])
    script = "result = max(each.co.z for each in bpy.data.objects['Wire'].data.vertices)"
    assert run_without_addon(save(tmp_path / "shot.blend"), script) == pytest.approx(7, abs=0.01)


def test_a_render_is_current(drawn):
    scene, seen = bpy.context.scene, []
    scene.camera = add_object("Camera", bpy.data.cameras.new("Camera"))
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 1, False
    scene.render.resolution_x = scene.render.resolution_y = 4
    update()
    edit_unreported(drawn[0])
    bpy.app.handlers.render_pre.append(lambda *_: seen.append(top(drawn[1])))
    bpy.ops.render.render()
    assert seen == [pytest.approx(7, abs=0.01)]


def test_a_file_that_was_edited_without_the_add_on_is_current_once_opened(tmp_path):
    lap()
    st.unregister()
    bpy.data.objects["P 1"].location.z = 10
    save(tmp_path / "shot.blend")
    bpy.ops.wm.read_homefile(use_empty=True)
    st.register()
    assert top(reopen(tmp_path / "shot.blend")["Road"]) == pytest.approx(10, abs=0.3)


def test_a_result_in_another_scene_follows_at_that_scenes_frame_rate():
    path, first = st.build_path(P), bpy.context.scene
    bpy.ops.scene.new(type="LINK_COPY")
    second, car = bpy.context.scene, add_mesh("Car")
    second.render.fps = 60
    st.bake_follow(car, path, duration=1)
    road = st.extrude(path, "ROAD")
    bpy.context.window.scene = first
    st.waypoints_of(path)[-1].location.z = 10
    update()
    assert top(road) == pytest.approx(10, abs=0.3)
    assert find_fcurve(car, "location", 2).keyframe_points[-1].co[:] == pytest.approx((61, 10))


@pytest.mark.parametrize("rename", [False, True])
def test_a_linked_copy_at_another_frame_rate_leaves_the_keys_to_the_first_scene(rename, tmp_path):
    _, _, car = lap()
    before, first = positions(car, [10, 49]), bpy.context.scene
    bpy.ops.scene.new(type="LINK_COPY")
    bpy.context.scene.name, bpy.context.scene.render.fps = "A Copy", 60
    if rename:
        first.name = "Renamed"
    update()
    objects = reopen(save(tmp_path / "two.blend"))
    objects["P"].location.z = 1
    update()
    bpy.context.window.scene = first = bpy.data.scenes["Renamed" if rename else "Scene"]
    assert_allclose(positions(objects["Car"], [10, 49]), before + (0, 0, 1), atol=1e-4)
    first.render.fps = 48
    update()
    assert_allclose(positions(objects["Car"], [19, 97]), before + (0, 0, 1), atol=1e-4)


def test_with_a_budget_slow_results_wait_all_together_and_quick_ones_follow():
    path, road, car = lap()
    cars = [car, *(st.bake_follow(add_mesh("Car"), path, duration=2) for _ in range(9))]
    watchlist = live._watchlist
    watchlist.costs.update({(each.session_uid, "1"): 1.0 for each in cars})
    with live.paused(), builds() as built:
        st.waypoints_of(path)[0].location.z = 10
        update()
        Rebuilder(watchlist, budget=5).run()
    assert "Road" in built
    assert not any(name.startswith("Car") for name in built)
    live.catch_up()
    assert [positions(each, [1])[0, 2] for each in cars] == pytest.approx([10] * 10)
    assert vertices(road)[:, 2].max() == pytest.approx(10, abs=0.3)
    assert problems() == {}
