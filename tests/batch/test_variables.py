"""Defaults that use other variables, and the folder that a path is found from."""

from pathlib import Path

import bpy
import numpy as np
import pytest

from tests.batch.samples import CUBE, LINE, TRACK, TUBE, step
from tests.support import vertices


def track(file, length):
    Path(file).parent.mkdir(parents=True, exist_ok=True)
    Path(file).write_text(f"x,y\n0,0\n{length / 2},0\n{length},0\n")


def length(outcome):
    assert outcome.status == 0, outcome.err
    return round(outcome.report["runs"][0]["steps"][0]["figures"]["length"])


def test_a_default_uses_other_variables(cli, job):
    track("a.csv", 10)
    variables = {
        "name": "{stem}_{take}",
        "label": "{name} {{name}}",
        "points": [[0, 0, 0], ["{far}", 0, 0]],
        "same": "{points}",
        "unused": "{nowhere}",
    }
    file = job(LINE | {"waypoints": "{same}"}, TUBE | {"name": "{label}"}, variables=variables)
    outcome = cli("run", file, "--each", "a.csv", "--set=take={far}", "--set=far=7", "--out", "{name}.blend")
    assert (outcome.status, outcome.err) == (0, "")
    assert Path("a_{far}.blend").exists()
    assert np.ptp(vertices(bpy.data.objects["a_{far} {name}"])[:, 0]) == pytest.approx(7)


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"v0": "{v1}x", "v1": ["{v0}"]}, "{v0} -> {v1} -> {v0} form a ring"),
        ({"v0": "{v1}x"}, "{v1} has no value"),
        ({f"v{n}": f"{{v{n + 1}}}" for n in range(2000)}, "nested too deeply"),
        ({f"v{n}": f"{{v{n + 1}}}" * 9 for n in range(40)} | {"v40": "x"}, "too long"),
    ],
)
def test_defaults_that_cannot_be_filled_are_refused(cli, job, variables, message):
    outcome = cli("check", job(CUBE | {"name": "{v0}"}, variables=variables))
    assert (outcome.status, message in outcome.err) == (2, True)


@pytest.mark.parametrize("written", ["{dir}/a.csv", "{track}"])
def test_a_path_that_starts_with_a_set_folder(cli, job, written):
    file = job(TRACK | {"file": written}, file="jobs/job.json", variables={"track": "{dir}/a.csv"})
    call = ("run", file, "--set", "dir=tracks", "--report", "report.json")
    track("tracks/a.csv", 10)
    assert (length(outcome := cli(*call)), outcome.err) == (10, "")
    track("jobs/tracks/a.csv", 20)
    assert length(outcome := cli(*call)) == 20
    assert outcome.err.count("{dir} is a relative path") == 1
    Path("tracks/a.csv").unlink()
    assert (length(outcome := cli(*call)), outcome.err) == (20, "")


@pytest.mark.parametrize("written", ["{dir}.csv", "./{dir}/a.csv", "{stem}/a.csv"])
def test_a_variable_that_is_only_a_name_leaves_no_doubt(cli, job, written):
    for name in ("b.csv", "b/a.csv"):
        track(name, 10)
        track(f"jobs/{name}", 20)
    file = job(TRACK | {"file": written}, file="jobs/job.json", variables={"dir": ""})
    outcome = cli("run", file, "--set", "dir=b", "--each", "b.csv", "--report", "report.json")
    assert (length(outcome), outcome.err) == (20, "")


def test_a_render_into_a_set_folder_says_where_it_went(cli, job):
    still = step("render", file="{dir}/a.png", width=4, height=4, samples=1)
    outcome = cli("run", job(CUBE, still, file="jobs/job.json"), "--set", "dir=stills")
    assert (outcome.status, f"{Path('jobs/stills/a.png').absolute()} is used" in outcome.err) == (0, True)
    assert Path("jobs/stills/a.png").exists()


@pytest.mark.parametrize(
    ("settings", "expected"),
    [({"file": "b.csv"}, 30), ("{table}", 30), ({"file": "{new}"}, 20), ({"file": "//b.csv"}, 40)],
)
def test_a_file_among_the_settings_of_an_edit(cli, job, settings, expected):
    for name, metres in {"a.csv": 10, "b.csv": 20, "jobs/b.csv": 30, "scenes/b.csv": 40}.items():
        track(name, metres)
    cli("run", job(TRACK), "--each", "a.csv", "--out", "scenes/a.blend")
    edit = step("edit", object="Track", of="import_path", settings=settings)
    file = job(edit, file="jobs/edit.json", variables={"table": {"file": "b.csv"}, "new": ""})
    outcome = cli("run", file, "--blend", "scenes/a.blend", "--set", "new=b.csv", "--report", "report.json")
    assert length(outcome) == expected


def test_the_check_misses_no_file_of_an_edit(cli, job):
    track("a.csv", 10)
    file = job(TRACK, step("edit", object="Track", settings={"file": "gone.csv"}))
    outcome = cli("check", file, "--each", "a.csv")
    assert (outcome.status, "step 2 (edit): There is no file" in outcome.err) == (2, True)
