"""Jobs that were written for format version 1 keep running."""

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
from tests.support import positions, vertices

FOLDER = Path(__file__).with_name("version_1")
JOB = tomllib.loads((FOLDER / "job.toml").read_text())


def test_it_has_every_released_step():
    released = {name.split(".")[1] for name in json.loads(INTERFACE.read_text()) if name.startswith("job.")}
    assert {step["tool"] for step in JOB["step"]} == released


@pytest.mark.parametrize("file", ["job.toml", "job.json"])
def test_it_runs(cli, job, file):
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
