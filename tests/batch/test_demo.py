"""The demo as the command builds it, and as it is kept in demo.blend."""

import re

import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector
from mathutils.bvhtree import BVHTree

import splinetools as st
from splinetools.engine.recipe import recipes_of
from tests.export.reader import Glb
from tests.support import ROOT, evaluated, matrices, positions, run_without_addon, vertices
from tests.tools.follow.vehicles import played
from tests.tools.ocean.support import attribute, gap_over, surface, triangles

KEPT = ROOT / "demo.blend"
MOVERS = ["Car", "Caravan", "Front Left", "Gull", "Walker", "Boat", "Camera"]
FRAMES = [1, 260, 410]

PLAY = f"""
result, objects = [], bpy.data.objects
for frame in {FRAMES}:
    bpy.context.scene.frame_set(frame)
    result += [objects[name].matrix_world.translation[:] for name in {MOVERS}]
    walker = objects["Walker"]
    for name in ("Nose", "Foot.L"):
        result.append((walker.matrix_world @ walker.pose.bones[name].tail)[:])
    sea = objects["Sea"].evaluated_get(bpy.context.evaluated_depsgraph_get())
    result += [sea.data.vertices[each].co[:] for each in (99, 50_000)]
"""


def open_kept():
    bpy.ops.wm.open_mainfile(filepath=str(KEPT), load_ui=False)
    return bpy.data.objects


def test_it_builds_without_a_warning_and_demo_blend_plays_the_same_without_the_add_on(cli):
    outcome = cli("demo", "--out", "demo.blend")
    assert (outcome.status, outcome.err) == (0, "")
    tools = {recipe.tool.name for each in bpy.data.objects for recipe in recipes_of(each)}
    assert tools >= {
        "build_path",
        "bake_follow",
        "extrude",
        "place",
        "add_gaze",
        "carve",
        "bake_walk",
        "add_wake",
        "add_ocean",
        "add_float",
    }
    names = {"bpy": bpy}
    exec(PLAY, names)
    kept = run_without_addon(KEPT, PLAY)
    assert kept == pytest.approx(np.array(names["result"]), abs=2e-3), "Run scripts/make_demo.py."
    early, late, _ = np.split(kept, len(FRAMES))
    assert (np.linalg.norm(late - early, axis=1) > 0.05).all()


def test_demo_blend_is_small_and_names_no_folder():
    zstandard = pytest.importorskip("zstandard")
    assert KEPT.stat().st_size < 3_000_000
    with KEPT.open("rb") as file:
        data = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True).read()
    assert data.startswith(b"BLENDER-v402")
    folders = re.findall(rb"(?:/(?:root|home|Users|tmp)|[A-Z]:\\Users)[ -~]*", data)
    assert set(folders) <= {b"/tmp/"}  # Where every new scene renders to.


def open_without_the_sea():
    """It takes nearly all of a frame's time."""
    objects = open_kept()
    for modifier in objects["Sea"].modifiers:
        modifier.show_viewport = False
    return objects


def heights_under(thing, points):
    tree = BVHTree.FromPolygons(vertices(thing).tolist(), triangles(thing).tolist())
    hits = (tree.ray_cast((x, y, z + 0.5), (0, 0, -1))[0] for x, y, z in points)
    return np.array([each.z if each else np.nan for each in hits])


def copies_of(name):
    instances = bpy.context.evaluated_depsgraph_get().object_instances
    return np.array([e.matrix_world.copy() for e in instances if e.is_instance and e.parent.name == name])


def test_it_loops_without_a_jump():
    objects = open_kept()
    assert bpy.context.scene.frame_end == 720
    for name in MOVERS:
        start, end = matrices(objects[name], [1, 721])
        assert start[:3, 3] == pytest.approx(end[:3, 3], abs=0.01), name
        assert start[:3, :3] == pytest.approx(end[:3, :3], abs=0.1), name
    last = vertices(objects["Sea"])
    bpy.context.scene.frame_set(1)
    assert np.abs(vertices(objects["Sea"]) - last).max() < 0.01


def test_the_first_frame_shows_everything_and_nothing_is_out_of_date():
    objects, scene = open_kept(), bpy.context.scene
    for name in set(MOVERS) - {"Camera"}:
        x, y, _ = world_to_camera_view(scene, scene.camera, Vector(positions(objects[name], [1])[0]))
        assert 0.03 < min(x, y) <= max(x, y) < 0.97, name
    assert [recipe.problem for each in objects for recipe in recipes_of(each) if recipe.problem] == []


def test_the_road_is_carved_and_bridges_the_cove_and_the_fence_stands_on_the_land():
    objects = open_without_the_sea()
    island, middle = objects["Island"], positions(objects["Car"], range(1, 721, 6))
    gaps = heights_under(objects["Road"], middle) - heights_under(island, middle)
    roofs = heights_under(objects["Tunnel"], middle + np.array((0, 0, 50))) - middle[:, 2]
    assert middle[~(gaps > 0) & ~(roofs > 4)].tolist() == []
    assert (roofs > 4).any()
    assert np.mean(gaps < 0.6) > 0.7
    assert attribute(island, "earthworks").max() == 1
    feet = copies_of("Pillars")[:, :3, 3]
    assert feet[:, 2].min() < -1 < 8 < np.nanmax(gaps)
    for places in (feet, copies_of("Posts")[:, :3, 3], copies_of("Firs")[:, :3, 3]):
        assert places[:, 2] == pytest.approx(heights_under(island, places), abs=0.02)
    assert len(copies_of("Fence")) == len(copies_of("Posts")) - 1 > 10


def test_the_car_keeps_its_tyres_on_the_road_and_its_caravan_on_the_hitch():
    objects = open_without_the_sea()
    names = ("Car", "Caravan", "Front Left", "Rear Right", "Caravan Left", "Caravan Right")
    car, caravan, *wheels = played([objects[each] for each in names], range(1, 721, 9))
    assert (car @ (0, 2.3, 0.5, 1))[:, :3] == pytest.approx(caravan[:, :3, 3], abs=0.03)
    hubs = np.vstack(wheels)[:, :3, 3]
    assert hubs[:, 2] - heights_under(objects["Road"], hubs) == pytest.approx(0.4, abs=0.03)


def test_the_walker_climbs_the_steps_stops_and_looks_round():
    objects = open_without_the_sea()
    walker, feet = objects["Walker"], []

    def bone(name):
        return evaluated(walker).matrix_world @ evaluated(walker).pose.bones[name].matrix

    for frame, name in ((345, "Car"), (385, "Gull"), (420, "Boat")):
        bpy.context.scene.frame_set(frame)
        feet.append([bone(each).translation[:] for each in ("Foot.L", "Foot.R")])
        sight = evaluated(objects[name]).matrix_world.translation - bone("Nose").translation
        assert np.degrees(sight.angle(bone("Nose").col[1].xyz)) < 15, name
    assert np.ptp(feet, axis=0).max() < 1e-3
    assert heights_under(objects["Steps"], feet[0]) == pytest.approx(7.02, abs=1e-3)
    assert np.array(feet)[..., 2] == pytest.approx(7.08, abs=0.02)
    assert positions(walker, [1])[0, 2] == pytest.approx(6, abs=0.02)


def test_the_camera_has_a_clear_view_of_each_subject_in_turn():
    objects, scene = open_without_the_sea(), bpy.context.scene
    shots = {"Car": range(100, 151, 10), "Walker": range(220, 416, 15), "Boat": range(495, 581, 17)}
    for name, frames in shots.items():
        for frame in frames:
            eye, place = (positions(objects[each], [frame])[0] for each in ("Camera", name))
            point = Vector(place + np.array((0, 0, 1.2)))
            assert world_to_camera_view(scene, scene.camera, point)[:2] == pytest.approx((0.5, 0.5), abs=0.17)
            hit = scene.ray_cast(bpy.context.evaluated_depsgraph_get(), eye, point - Vector(eye))
            assert (hit[1] - point).length < 4, (name, frame)


def test_the_sea_reaches_the_horizon_breaks_on_the_beach_and_has_the_boats_wake():
    objects = open_kept()
    sea, astern = objects["Sea"], positions(objects["Boat"], [500])[0]
    points, foam = surface(sea, 530), attribute(sea, "foam")

    def foam_near(place, reach):
        return foam[np.hypot(*(points[:, :2] - place[:2]).T) < reach].mean()

    assert 50_000 < points[:, 1].max() < objects["Camera"].data.clip_end
    assert abs(gap_over(sea, objects["Boat"])) < 0.4
    some = np.flatnonzero(np.hypot(points[:, 0] + 35, points[:, 1] + 45) < 20)
    depths = -heights_under(objects["Island"], points[some])
    surf, open_sea = foam[some][(depths > 0) & (depths < 0.8)].mean(), foam_near((0, -110), 15)
    assert min(surf, foam_near(astern, 1)) > 0.25 > 5 * open_sea


def test_it_exports_as_a_small_file_that_moves_as_the_scene_does(tmp_path):
    objects = open_kept()
    file = st.export(tmp_path / "demo.glb", frame_start=241, frame_end=288)
    glb = Glb(file)
    assert file.stat().st_size < 12_000_000
    for name in MOVERS:
        reach = 0.15 if name == "Boat" else 1e-3  # It rides the file's own, coarser water.
        assert glb.matrix(name, 30)[:3, 3] == pytest.approx(positions(objects[name], [271])[0], abs=reach), (
            name
        )
    assert np.abs(glb.vertices("Sea", 0) - glb.vertices("Sea", 30)).max() > 0.5


def test_it_opens_through_the_camera():
    views = 'area.spaces[0].region_3d for area in bpy.data.screens["Layout"].areas if area.type == "VIEW_3D"'
    assert run_without_addon(KEPT, f"result = [view.view_perspective for view in ({views})]") == ["CAMERA"]
