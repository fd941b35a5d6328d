"""The demo as the command builds it, and as it is kept in demo.blend."""

import re

import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector

from splinetools.engine.recipe import recipes_of
from tests.support import ROOT, matrices, positions, run_without_addon, vertices

KEPT = ROOT / "demo.blend"
MOVERS = ["Red Car", "Cart 4", "Ship 5", "Walker", "Boat", "Camera"]
FRAMES = [1, 130, 300]

PLAY = f"""
result, objects = [], bpy.data.objects
for frame in {FRAMES}:
    bpy.context.scene.frame_set(frame)
    result += [objects[name].matrix_world.translation[:] for name in {MOVERS}]
    walker = objects["Walker"]
    for name in ("Nose", "Hand.R", "Foot.L"):
        result.append((walker.matrix_world @ walker.pose.bones[name].tail)[:])
    sea = objects["Sea"].evaluated_get(bpy.context.evaluated_depsgraph_get())
    result.append(sea.data.vertices[99].co[:])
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
        "add_ik",
        "add_ocean",
        "add_float",
    }
    names = {"bpy": bpy}
    exec(PLAY, names)
    played = run_without_addon(KEPT, PLAY)
    assert played == pytest.approx(np.array(names["result"]), abs=2e-3), "Run scripts/make_demo.py."
    early, late, _ = np.split(played, len(FRAMES))
    assert (np.linalg.norm(late - early, axis=1) > 0.05).all()


def test_demo_blend_is_small_and_names_no_folder():
    zstandard = pytest.importorskip("zstandard")
    assert KEPT.stat().st_size < 2_000_000
    with KEPT.open("rb") as file:
        data = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True).read()
    assert data.startswith(b"BLENDER-v402")
    folders = re.findall(rb"(?:/(?:root|home|Users|tmp)|[A-Z]:\\Users)[ -~]*", data)
    assert set(folders) <= {b"/tmp/"}  # Where every new scene renders to.


def test_it_loops_without_a_jump():
    objects = open_kept()
    assert bpy.context.scene.frame_end == 480
    for name in [*MOVERS, "Ball"]:
        start, end = matrices(objects[name], [1, 481])
        assert start[:3, 3] == pytest.approx(end[:3, 3], abs=0.01), name
        assert start[:3, :3] == pytest.approx(end[:3, :3], abs=0.1), name
    last = vertices(objects["Sea"])
    bpy.context.scene.frame_set(1)
    assert np.abs(vertices(objects["Sea"]) - last).max() < 1e-3


def test_the_first_frame_shows_everything_and_nothing_is_out_of_date():
    objects, scene = open_kept(), bpy.context.scene
    for name in set(MOVERS) - {"Camera"}:
        x, y, _ = world_to_camera_view(scene, scene.camera, Vector(positions(objects[name], [1])[0]))
        assert 0.03 < min(x, y) <= max(x, y) < 0.97, name
    assert [recipe.problem for each in objects for recipe in recipes_of(each) if recipe.problem] == []
    copies = bpy.context.evaluated_depsgraph_get().object_instances
    assert {each.parent.name for each in copies if each.is_instance} == {"Firs", "Sleepers", "Posts"}


def test_waves_reach_the_horizon_and_the_far_sea_stays_under_the_near_one():
    objects = open_kept()
    for frame in FRAMES:
        bpy.context.scene.frame_set(frame)
        near, far = vertices(objects["Sea"]), vertices(objects["Far Sea"])
        assert np.ptp(far[far[:, 1] > 1000, 2]) > 2
        is_under = ((far > near.min(axis=0)) & (far < near.max(axis=0)))[:, :2].all(axis=1)
        assert far[is_under, 2].max() < near[:, 2].min()


def test_it_opens_through_the_camera():
    views = 'area.spaces[0].region_3d for area in bpy.data.screens["Layout"].areas if area.type == "VIEW_3D"'
    assert run_without_addon(KEPT, f"result = [view.view_perspective for view in ({views})]") == ["CAMERA"]
