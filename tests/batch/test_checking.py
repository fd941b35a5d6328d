from pathlib import Path

import bpy
import pytest

from splinetools import SplineToolsError
from splinetools.batch import DEMO
from tests.batch.samples import CUBE, HERO, LINE, POINTS, TUBE, step
from tests.support import snapshot


@pytest.mark.parametrize("command", ["run", "check"])
@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        (step("extrud"), 'Did you mean "extrude"'),
        (step("extrude", pth="Line"), 'Did you mean "path"'),
        (step("extrude"), "path is missing"),
        (TUBE | {"path": "Lien"}, 'Did you mean "Line"'),
        (TUBE | {"profile": "RAOD"}, 'Did you mean "ROAD"'),
        (TUBE | {"width": "2 kg"}, "not a unit"),
        (TUBE | {"width": -1}, "above 0"),
        (TUBE | {"width": "{wdth}"}, "--set wdth=VALUE"),
        (TUBE | {"width": "__import__('os').mkdir('evaluated')"}, "not a number"),
        (LINE | {"rolls": [1]}, "1 entries, for 2 waypoints"),
        (step("remove", object="Line", of="extrud"), 'Did you mean "extrude"'),
        (step("edit", object="Line", of="build_path", settings={"kind": "CUBICK"}), 'Did you mean "CUBIC"'),
        (step("render", file="still.doc"), ".png"),
    ],
)
def test_a_mistake_gets_its_step_and_its_mend_before_any_work(cli, job, command, wrong, message):
    before = snapshot()
    outcome = cli(command, job(LINE, wrong), "--out", "a.blend")
    assert outcome.status == 2
    assert "step 2" in outcome.err
    assert message in outcome.err
    assert snapshot() == before
    assert [each.name for each in Path().iterdir()] == ["job.json"]


def test_all_mistakes_are_listed_and_reported(cli, job):
    outcome = cli(
        "run", job(CUBE | {"kind": "CUB", "sise": 1}, LINE, TUBE | {"caps": "yes"}), "--report", "report.json"
    )
    assert len(outcome.err.splitlines()) == len(outcome.report["errors"]) == 3
    assert outcome.report["exit_status"] == 2


def test_names_that_tools_choose_pass_the_check(cli, job):
    Path("Monza.csv").write_text(POINTS)
    steps = [
        step("import_path", file="Monza.csv"),
        step("extrude", path="Monza", profile="ROAD"),
        step("add_object"),
        step("place", object="Car", path="Monza"),
        step("add_ocean", resolution=16, size=5),
        step("add_camera"),
        HERO,
        step("add_gaze", armature="Hero", bone="Head"),
        LINE,
    ]
    names = ["Road", "Car Copies", "Ocean", "Camera", "Head Target", "Line 2", "Hero Body"]
    assert cli("run", job(*steps, *(step("set_object", object=name) for name in names))).status == 0
    assert cli("check", job(*steps, step("set_object", object="Raod"))).status == 2


def test_check_looks_into_blend_files_and_for_input_files(cli, job, build):
    build(LINE)
    bpy.ops.wm.save_as_mainfile(filepath=str(Path("shot.blend").absolute()), copy=True)
    assert cli("check", job(TUBE), "--blend", "shot.blend").status == 0
    assert 'Did you mean "Line"' in cli("check", job(TUBE | {"path": "Lime"}), "--blend", "shot.blend").err
    outcome = cli("check", job(step("import_path", file="absent.csv")))
    assert (outcome.status, "no file" in outcome.err) == (2, True)


def test_the_demo_is_sound(cli):
    assert cli("check", DEMO).status == 0


def test_a_job_that_fails_in_the_current_scene_leaves_it_as_it_was(build):
    build(CUBE)
    before = snapshot()
    moved = step("set_object", object="Box", location=[1, 2, 3], color="#00ff00", collection="Props")
    with pytest.raises(SplineToolsError, match=r"step 6 \(add_ik\)"):
        build(LINE, TUBE, HERO, moved, step("add_sun"), step("add_ik", armature="Hero", bone="Hips"))
    assert snapshot() == before
