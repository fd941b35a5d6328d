import json
import os
import signal
import sys
import time
from pathlib import Path

import bpy
import numpy as np
import pytest

from splinetools.batch.plan import FORMATS
from tests.batch.samples import CUBE, LINE, POINTS, RIBBON, TRACK, TUBE, step
from tests.support import vertices

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")
SLOW = step("render", file="slow.png", width=2000, height=2000, samples=60000)


def files():
    return sorted(str(each) for each in Path().rglob("*") if each.is_file())


def save(name):
    bpy.ops.wm.save_as_mainfile(filepath=str(Path(name).absolute()), copy=True)


def test_a_lone_run_says_only_its_own_lines_and_reports_figures(start, job):
    process = start(
        "run", job(LINE, TUBE), "--out", "out/a.glb", "--out", "a.blend", "--report", "report.json"
    )
    out, err = process.communicate()
    assert (process.returncode, err) == (0, "")
    assert all("job.json: " in line for line in out.splitlines()[:-1])
    assert out.splitlines()[-1] == "1 succeeded, 0 failed"
    assert files() == ["a.blend", "job.json", "out/a.glb", "report.json"]


def test_the_report_has_what_each_step_made_and_measured(cli, job):
    repeated = LINE | {"waypoints": [[0, 0, 0], [0, 0, 0], [10, 0, 0]]}
    path, tube = cli("run", job(repeated, TUBE), "--report", "report.json").report["runs"][0]["steps"]
    assert path["figures"]["length"] == pytest.approx(10)
    assert "repeat" in path["warnings"][0]
    assert (tube["step"], tube["status"], tube["made"], tube["figures"]["repaired_folds"]) == (
        2,
        "ok",
        ["Tube"],
        0,
    )


def test_variables(cli, job):
    tube = TUBE | {"name": "{n} {{n}}", "width": "{size} m", "caps": "{caps}"}
    file = job(
        LINE | {"waypoints": "{points}"}, tube, variables={"size": 1, "points": [[0, 0, 0], [1, 0, 0]]}
    )
    assert (
        cli(
            "run", file, "--set", "n=07", "--set", "size=4", "--set", "caps=false", "--out", "{n}.blend"
        ).status
        == 0
    )
    assert np.ptp(vertices(bpy.data.objects["07 {n}"]), axis=0) == pytest.approx([1, 4, 4])
    assert Path("07.blend").exists()
    assert 'Did you mean "size"' in cli("run", file, "--set", "sise=4").err


@pytest.mark.parametrize("written", ["tracks/new.csv", "tracks\\new.csv", ".\tracks\new.csv"])
def test_files_are_found_from_the_job_file(cli, job, written):
    file = job(TRACK | {"file": written}, file="jobs/job.json")
    Path("jobs/tracks").mkdir()
    Path("jobs/tracks/new.csv").write_text(POINTS)
    assert cli("run", file).status == 0


def test_a_file_is_found_however_its_accents_are_stored(cli, job):
    Path("Caf\u00e9.csv").write_text(POINTS)
    assert cli("run", job(TRACK | {"file": "Cafe\u0301.csv"})).status == 0


def test_a_path_on_the_command_line_is_found_from_the_current_folder(cli, job):
    Path("a.csv").write_text(POINTS)
    assert (
        cli("run", job(TRACK, file="jobs/job.json"), "--set", "file=a.csv", "--out", "{stem}.blend").status
        == 0
    )
    assert Path("a.blend").exists()


def test_a_failed_step_keeps_the_earlier_output(cli, job):
    Path("a.csv").write_text("x,y\n0,0\n1,oops\n")
    Path("a.blend").write_text("earlier")
    outcome = cli("run", job(TRACK, RIBBON), "--each", "*.csv", "--out", "a.blend", "--report", "report.json")
    assert outcome.status == 1
    assert "Traceback" not in outcome.err
    assert "a.csv, line 3" in outcome.report["runs"][0]["steps"][0]["errors"][0]
    assert Path("a.blend").read_text() == "earlier"


def test_many_blend_files_one_of_them_broken(cli, job, build):
    build(LINE, TUBE)
    save("a.blend")
    Path("b.blend").write_text("not a scene")
    wider = step("edit", object="Tube", settings={"width": "6 m"})
    outcome = cli("run", job(wider), "--blend", ".", "--out", "out/{stem}.blend", "--jobs", 2)
    assert (outcome.status, outcome.out.splitlines()[-1]) == (1, "1 succeeded, 1 failed")
    assert "b.blend" in outcome.err
    bpy.ops.wm.open_mainfile(filepath="out/a.blend")
    assert np.ptp(vertices(bpy.data.objects["Tube"])[:, 1]) == pytest.approx(6)


def test_a_blend_is_opened_with_its_scripts_off(cli, job, monkeypatch):
    script = bpy.data.texts.new("mark.py")
    script.from_string("open('marked', 'w').close()")
    script.use_module = True
    save("a.blend")
    bpy.context.preferences.filepaths.use_scripts_auto_execute = True
    try:
        assert cli("run", job(CUBE), "--blend", "a.blend").status == 0
    finally:
        bpy.context.preferences.filepaths.use_scripts_auto_execute = False
    assert not Path("marked").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--blend", "a.blend", "--out", "./a.blend"], "--overwrite"),
        (["--blend", "a.blend", "--out", "link.blend"], "--overwrite"),
        (["--blend", "*.blend", "--out", "same.glb"], "Both a.blend and link.blend"),
        (["--out", "a.glb", "--out", "a.glb"], "Both"),
        (["--report", "job.json"], "would overwrite"),
        (["--report", "a.blend"], "would overwrite"),
        (["--out", "a.obj"], ".blend, .glb, .fbx"),
        (["--each", "*.gpx"], "No file matches"),
        (["--blend", "b.blend"], 'Did you mean "a.blend"'),
        (["--jobs", "0"], "above 0"),
        (["--otu", "a.glb"], 'Did you mean "--out"'),
    ],
)
def test_a_wrong_call_is_refused_and_changes_no_file(cli, job, arguments, message):
    file = job(CUBE)
    save("a.blend")
    os.link("a.blend", "link.blend")
    before = {name: Path(name).read_bytes() for name in files()}
    outcome = cli("run", file, *arguments)
    assert (outcome.status, message in outcome.err) == (2, True)
    assert {name: Path(name).read_bytes() for name in files()} == before


@pytest.mark.parametrize(
    ("name", "content", "arguments"),
    [
        ("a.geojson", '{\n"type": "LineString", "coordinates": [[0, 0], [1, 1]]}', ["--each", "a.geojson"]),
        ("a.gltf", '{\n"asset": {"version": "2.0"}}', []),
        ("a.json", "[[0, 0], [1, 1]]", ["--out", "wrong.obj"]),
        ("a.json", "", ["--each", "a.json"]),
        ("a.glb", "", ["--out", "a.glb"]),
    ],
)
def test_a_report_replaces_no_other_file(cli, job, name, content, arguments):
    Path(name).write_text(content)
    outcome = cli("run", job(CUBE), *arguments, "--report", name)
    assert (outcome.status, "would overwrite" in outcome.err) == (2, True)
    assert Path(name).read_text() == content


def test_a_report_replaces_an_empty_file_and_an_earlier_report(cli, job):
    Path("log").touch()
    for steps, status in ((CUBE, 0), (TUBE, 2), (CUBE, 0)):
        assert cli("run", job(steps), "--report", "log").status == status
        assert json.loads(Path("log").read_text())["exit_status"] == status


def test_an_input_is_overwritten_when_asked(cli, job):
    save("a.blend")
    assert (
        cli("run", job(CUBE), "--blend", "a.blend", "--out", "a.blend", "--overwrite", "--skip-done").status
        == 0
    )
    bpy.ops.wm.open_mainfile(filepath="a.blend")
    assert "Box" in bpy.data.objects


def test_what_is_done_is_skipped_until_an_input_changes(cli, job):
    Path("a.csv").write_text(POINTS)
    call = ("run", job(TRACK), "--each", "a.csv", "--out", "a.blend", "--skip-done")
    assert "1 succeeded" in cli(*call).out
    assert "1 skipped" in cli(*call).out
    os.utime("a.csv", (time.time() + 9,) * 2)
    assert "1 succeeded" in cli(*call).out


def test_a_time_out_fails_the_run(cli, job):
    outcome = cli("run", job(CUBE, SLOW), "--timeout", 1, "--report", "report.json")
    assert outcome.status == 1
    assert "Stopped after 1 s" in outcome.report["runs"][0]["errors"][0]
    assert files() == ["job.json", "report.json"]


@posix_only
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_an_interrupt_keeps_the_earlier_output_and_writes_the_report(start, job, name):
    Path("a.blend").write_text("earlier")
    process = start("run", job(CUBE, SLOW), "--out", "a.blend", "--report", "report.json")
    next(line for line in process.stdout if "render" in line)
    process.send_signal(signal.Signals[name])
    _, err = process.communicate()
    assert (process.returncode, "Traceback" in err) == (128 + signal.Signals[name], False)
    assert Path("a.blend").read_text() == "earlier"
    assert files() == ["a.blend", "job.json", "report.json"]


@pytest.mark.skipif(not Path("/proc/thread-self/children").exists(), reason="finds the child through /proc")
def test_a_crash_stops_no_other_run(start, job):
    for name in ("1.txt", "60000.txt"):
        Path(name).touch()
    still = SLOW | {"file": "{stem}.png", "samples": "{stem}", "width": 400, "height": 400}
    process = start("run", job(CUBE, still), "--each", "60000.txt", "1.txt")
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
    while not (
        own := [
            pid
            for pid in children.read_text().split()
            if b"\0work\0" in Path(f"/proc/{pid}/cmdline").read_bytes()
        ]
    ):
        assert process.poll() is None
        time.sleep(0.02)
    os.kill(int(own[0]), signal.SIGKILL)
    out, err = process.communicate()
    assert (process.returncode, out.splitlines()[-1]) == (1, "1 succeeded, 1 failed")
    assert "60000.txt: Blender stopped unexpectedly" in err
    assert Path("1.png").exists()


@posix_only
@pytest.mark.parametrize("out", ["a.blend", "a.glb", "a.fbx", "a.png", "a.jpg", "a.mp4"])
def test_a_full_disk_keeps_the_earlier_output(start, job, out, monkeypatch):
    import resource

    # Under the cap, Python would cache cut-off bytecode, and every later import of that module would fail.
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    Path(out).write_text("earlier")
    scene = [step("set_scene", frame_end=8), LINE, TUBE | {"rings": 500}]
    picture = step("render", file=out, width=240, height=240, samples=1)
    call = [job(*scene), "--out", out] if out.endswith(FORMATS) else [job(*scene, picture)]
    process = start("run", *call, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1500, 1500)))
    _, err = process.communicate()
    assert (process.returncode, len(err.splitlines())) == (1, 1), err
    assert "cannot be written" in err or "render failed" in err
    assert Path(out).read_text() == "earlier"
    assert files() == [out, "job.json"]


@posix_only
def test_a_terminal_gets_a_bar(start, job, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    screen, terminal = os.openpty()
    start("run", job(LINE, TUBE), stdout=terminal).communicate()
    shown = os.read(screen, 10_000).decode()
    os.close(screen)
    os.close(terminal)
    assert "\r[######" in shown
    assert shown.splitlines()[-1] == "1 succeeded, 0 failed"


def test_an_earlier_report_does_not_outlive_a_crash(cli, job, monkeypatch):
    call = ("run", job(CUBE), "--report", "report.json")
    assert cli(*call).report["exit_status"] == 0
    monkeypatch.setattr("splinetools.batch.worker._open", lambda _: sys.exit(70))
    with pytest.raises(SystemExit):
        cli(*call)
    assert json.loads(Path("report.json").read_text())["exit_status"] == 1


@pytest.mark.parametrize("name", ["a.png", "a.mp4"])
def test_a_render_into_a_folder_with_braces(cli, job, name):
    picture = step("render", file=name, width=16, height=16, samples=1)
    assert (
        cli("run", job(step("set_scene", frame_end=2), CUBE, picture, file="a{x}y #}/job.json")).status == 0
    )
    assert files() == [f"a{{x}}y #}}/{name}", "a{x}y #}/job.json"]


@pytest.mark.parametrize("twins", [("A.glb", "a.glb"), ("Out/a.glb", "out/a.glb")])
def test_outputs_that_differ_in_case_are_refused_where_the_disk_ignores_it(cli, job, twins, monkeypatch):
    call = ("check", job(CUBE), "--out", twins[0], "--out", twins[1])
    assert cli(*call).status == (2 if Path("JOB.json").exists() else 0)

    def exists_in_any_case(path):
        return str(path).lower() in {str(each).lower() for each in Path.cwd().rglob("*")}

    monkeypatch.setattr(Path, "exists", exists_in_any_case)
    outcome = cli(*call)
    assert (outcome.status, "one file on this disk" in outcome.err) == (2, True)
    assert os.listdir() == ["job.json"]  # noqa: PTH208


def test_tools_and_keys_may_be_written_in_any_case(cli, job):
    tube = {"Tool": "EXTRUDE", "Path": "Line", "NAME": "Tube"}
    wider = step("Edit", object="Tube", of="Extrude", settings={"Width": 4})
    assert cli("run", job(LINE | {"tool": "Build Path"}, tube, wider)).status == 0
    assert np.ptp(vertices(bpy.data.objects["Tube"])[:, 1]) == pytest.approx(4)
    assert "twice" in cli("run", job(CUBE | {"Name": "Other"})).err
