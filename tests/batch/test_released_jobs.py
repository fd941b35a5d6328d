"""Jobs that were written for each format version keep running."""

import json
import shutil
import tomllib
from pathlib import Path

import bpy
import numpy as np
import pytest

import splinetools as st
from tests.batch.samples import CUBE
from tests.released.record import INTERFACE
from tests.support import add_object, positions, vertices
from tests.tools.carve.land import heights, terrain

FOLDER = Path(__file__).with_name("version_1")
JOB = tomllib.loads((FOLDER / "job.toml").read_text())


def test_they_have_every_released_step():
    released = {name.split(".")[1] for name in json.loads(INTERFACE.read_text()) if name.startswith("job.")}
    jobs = (tomllib.loads(each.read_text()) for each in FOLDER.parent.glob("version_*/job.toml"))
    assert {step["tool"] for each in jobs for step in each["step"]} == released


@pytest.mark.parametrize("file", ["job.toml", "job.json"])
def test_version_1_runs(cli, job, file):
    cli("run", job(CUBE | {"name": "Prop"}), "--out", "props.blend")
    shutil.copytree(FOLDER, ".", dirs_exist_ok=True)
    Path("job.json").write_text(json.dumps(JOB))
    outcome = cli("run", file, "--out", "built.blend")
    assert (outcome.status, outcome.err) == (0, "")

    bpy.ops.wm.open_mainfile(filepath="built.blend")
    objects = bpy.data.objects
    assert np.linalg.norm(np.diff(positions(objects["Car"], [1, 2]), axis=0)) == pytest.approx(1, rel=1e-3)
    assert [each.location.x for each in st.waypoints_of(objects["Line"])] == [30, 20, 10, 0]
    assert np.ptp(vertices(objects["Pipe"]), axis=0)[0] == pytest.approx(30)
    assert st.settings_of(objects["Pipe"])["width"] == 3
    assert objects["Road"].users_collection[0].name == "Set"
    assert ("Spare" in objects, len(objects["Boat"].splinetools)) == (False, 0)
    assert Path("still.png").exists()


def test_version_2_runs(cli):
    terrain(lambda x, y: 2 + 0 * x, cells=10, size=40, name="Land")
    curve = bpy.data.curves.new("Line", "CURVE")
    curve.dimensions, points = "3D", curve.splines.new("POLY").points
    points.add(1)
    points[0].co, points[1].co = (-5, 0, 0, 1), (5, 0, 0, 1)
    add_object("Line", curve)
    bpy.ops.wm.save_as_mainfile(filepath=str(Path("set.blend").absolute()), copy=True)
    shutil.copy(FOLDER.with_name("version_2") / "job.toml", ".")
    outcome = cli("run", "job.toml", "--out", "built.blend")
    assert (outcome.status, outcome.err) == (0, "")

    bpy.ops.wm.open_mainfile(filepath="built.blend")
    objects = bpy.data.objects
    assert [each.matrix_world.translation.x for each in st.waypoints_of(objects["Line"])] == [-5, 5]
    assert heights(objects["Land"], np.zeros((1, 3))) == pytest.approx(0, abs=0.3)
    assert positions(objects["Boat"], [1, 21])[:, 0] == pytest.approx([5, -5], abs=1e-4)
    assert positions(objects["Walker"], [1, 250])[:, 0] == pytest.approx([-5, 5], abs=0.2)
    assert st.settings_of(objects["Boat"], "add_wake")["sea"] == objects["Sea"]
    assert objects["Boat"] in st.settings_of(objects["Walker"], "add_gaze")["switch_targets"]
