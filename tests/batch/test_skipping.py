"""--skip-done skips a run only if it would give the same again."""

from pathlib import Path

import bpy
import pytest

from tests.batch.samples import CUBE, LINE, POINTS, TRACK, TUBE, step


@pytest.fixture
def is_run(cli):
    def call(*arguments):
        outcome = cli("run", *arguments, "--out", "out.blend", "--skip-done")
        assert outcome.status == 0, outcome.err
        return "1 succeeded" in outcome.out

    return call


def test_a_changed_variable(is_run, job):
    file = job(LINE, TUBE | {"width": "{width}"}, variables={"width": 1})
    assert [is_run(file, "--set", f"width={width}") for width in (2, 2, 4, 4, 2)] == [1, 0, 1, 0, 1]
    assert is_run(file)


def test_a_first_run_without_the_flag_counts_and_leaves_no_litter(is_run, cli, job):
    file = job(CUBE | {"size": "{size}"})
    for size, again in ((2, False), (4, True)):
        assert cli("run", file, "--set", "size=2", "--out", "out.blend").status == 0
        assert sorted(each.name for each in Path().iterdir()) == ["job.json", "out.blend"]
        assert is_run(file, "--set", f"size={size}") == again


def test_another_job_or_an_older_input(is_run, job):
    for name in ("a.csv", "b.csv"):
        Path(name).write_text(POINTS)
    first, second = job(TRACK), job(TRACK, CUBE, file="other.json")
    calls = [(first, "a.csv"), (first, "b.csv"), (second, "b.csv"), (second, "b.csv")]
    assert [is_run(file, "--each", each) for file, each in calls] == [1, 1, 1, 0]


def test_an_output_that_was_replaced(is_run, job):
    file = job(CUBE)
    assert is_run(file)
    Path("out.blend").write_text("something else")
    assert is_run(file)


def test_a_changed_texture(is_run, job):
    image = bpy.data.images.new("Paint", 4, 4)
    image.filepath_raw, image.use_fake_user = str(Path("paint.png").absolute()), True
    image.save()
    bpy.ops.wm.save_as_mainfile(filepath=str(Path("a.blend").absolute()), copy=True)
    call = (job(CUBE), "--blend", "a.blend")
    assert [is_run(*call), is_run(*call)] == [1, 0]
    Path("paint.png").write_text("repainted")
    assert is_run(*call)


def test_a_changed_part_of_a_model(is_run, job):
    Path("a.obj").write_text("mtllib looks.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl A\nf 1 2 3\n")
    Path("looks.mtl").write_text("newmtl A\nKd 1 0 0\n")
    file = job(step("import_model", file="a.obj"))
    assert [is_run(file), is_run(file)] == [1, 0]
    Path("looks.mtl").write_text("newmtl A\nKd 0 0.5 1\n")
    assert is_run(file)
