"""A lap of a real circuit, from the file of points to the export."""

import shutil
from pathlib import Path

import bpy
import numpy as np
import pytest
from mathutils.bvhtree import BVHTree

from tests.batch.samples import POINTS
from tests.support import positions, shared_file, snapshot, vertices

LAP = """
[[step]]
tool = "import_path"
file = "Monza.csv"
name = "Track"
closed = true

[[step]]
tool = "extrude"
path = "Track"
profile = "ROAD"
name = "Road"

[[step]]
tool = "add_object"
name = "Car"

[[step]]
tool = "bake_follow"
object = "Car"
path = "Track"
speed = "200 km/h"
"""


def asphalt():
    """The top of the road, without its kerbs."""
    road = bpy.data.objects["Road"]
    slot = [each.name for each in road.material_slots].index("Road")
    faces = [f.vertices[:] for f in road.data.polygons if f.material_index == slot and f.normal.z > 0.9]
    return BVHTree.FromPolygons(vertices(road).tolist(), faces)


def covers(surface, points):
    return np.array([surface.ray_cast((x, y, 9), (0, 0, -1))[0] is not None for x, y, *_ in points])


def assert_laps(rows, first, last):
    course = positions(bpy.data.objects["Car"], range(first, last + 1))
    speeds = np.linalg.norm(np.diff(course, axis=0), axis=1) * 24 * 3.6
    assert speeds[:-1] == pytest.approx(200, rel=0.005)  # The last step is what is left of the lap.
    assert course[[0, -1], :2] == pytest.approx(rows[[0, 0], :2], abs=0.01)
    lap = np.linalg.norm(rows[:, :2] - np.roll(rows[:, :2], 1, axis=0), axis=1).sum()
    assert speeds.sum() / 24 / 3.6 == pytest.approx(lap, rel=0.001)
    assert covers(asphalt(), course).all()


def assert_as_wide_as(rows):
    centre, surface = rows[:, :2], asphalt()
    ahead = np.roll(centre, -1, axis=0) - np.roll(centre, 1, axis=0)
    right = ahead[:, ::-1] * (1, -1) / np.linalg.norm(ahead, axis=1, keepdims=True)
    for side, widths in ((right, rows[:, 2:3]), (-right, rows[:, 3:4])):
        assert covers(surface, centre + side * (widths - 0.02)).all()
        assert not covers(surface, centre + side * (widths + 0.02)).any()


def test_a_car_laps_monza_at_200_on_a_road_as_wide_as_the_file_says(cli):
    rows = np.loadtxt(shutil.copy(shared_file("circuits/Monza.csv"), "."), delimiter=",")
    Path("lap.toml").write_text(LAP)
    assert cli("run", "lap.toml", "--out", "lap.blend", "--out", "lap.glb").status == 0

    bpy.ops.wm.open_mainfile(filepath="lap.blend")
    scene = bpy.context.scene
    first, last = scene.frame_start, scene.frame_end
    assert tuple(bpy.data.objects["Car"].animation_data.action.frame_range) == (first, last)
    assert_laps(rows, first, last)
    assert_as_wide_as(rows)

    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.gltf(filepath="lap.glb")
    assert_laps(rows, 0, last - first)
    assert_as_wide_as(rows)


def test_a_folder_of_circuits_with_one_broken(cli):
    Path("circuits").mkdir()
    for name in ("a", "c"):
        Path(f"circuits/{name}.csv").write_text(POINTS)
    Path("circuits/b.csv").write_text(POINTS.replace("10,0", "10,oops"))
    Path("lap.toml").write_text(LAP.replace("Monza.csv", "{file}"))
    outcome = cli(
        "run", "lap.toml", "--each", "circuits", "--out", "out/{stem}.glb", "--report", "report.json"
    )
    assert (outcome.status, outcome.out.splitlines()[-1]) == (1, "2 succeeded, 1 failed")
    assert sorted(each.name for each in Path("out").iterdir()) == ["a.glb", "c.glb"]
    assert "b.csv, line 3" in outcome.report["runs"][1]["errors"][0]


def test_a_job_gives_the_same_meshes_and_keys_twice_running(start):
    shutil.copy(shared_file("circuits/Norisring.csv"), "Monza.csv")
    Path("lap.toml").write_text(LAP)
    states = []
    for name in ("first", "second"):
        start("run", "lap.toml", "--out", f"{name}.blend", "--out", f"{name}.glb").communicate()
        bpy.ops.wm.open_mainfile(filepath=f"{name}.blend")
        states.append((snapshot(), vertices(bpy.data.objects["Road"]).tolist()))
    assert states[0] == states[1]
    assert Path("first.glb").read_bytes() == Path("second.glb").read_bytes()
