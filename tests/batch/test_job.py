import json
from pathlib import Path

import pytest

from splinetools import SplineToolsError
from splinetools.batch.job import read_job

TOML = '[[step]]\ntool = "add_object"\nname = "Café"\n'
STEPS = [{"tool": "add_object", "name": "Café"}]


def read(content, name="job.toml"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_job(Path(name))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("text", [TOML, json.dumps({"step": STEPS}, indent=1, ensure_ascii=False)])
def test_however_it_was_saved(text, line_end, encoding):
    (step,) = read(text.replace("\n", line_end).encode(encoding)).steps
    assert (step.tool, step.values) == ("add_object", {"name": "Café"})


@pytest.mark.parametrize(
    "data", [STEPS, {"steps": STEPS}, {"version": 1, "step": [STEPS[0] | {"size": None}]}]
)
def test_shapes_of_json(data):
    assert read(json.dumps(data), "job.json").steps[0].values == {"name": "Café"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" \n", "is empty"),
        ("version = 1", "no steps"),
        (f"```toml\n{TOML}```", "backticks"),
        ("version = 3\n" + TOML, "newer Spline Tools"),
        ('version = "one"\n' + TOML, "version 'one'"),
        (TOML.replace("step", "stpe"), 'Did you mean "step"'),
        ('tool = "extrude"', r"Start each step with \[\[step\]\]"),
        ('[[step]]\nname = "A"', "step 1 names no tool"),
        (TOML + 'file = "data\\Monza.csv"', "line 4.*backslash"),
        (TOML + "kind = \u201cCAR\u201d", "straight quotation marks"),
        (TOML + "kind = CAR", "in quotation marks"),
        (TOML + "size = 2 m", "in quotation marks"),
        (TOML + "size = 1,5", "decimals"),
        (TOML + "hidden = True", "lower case"),
        (TOML + "size = 2024-05-31", "a date"),
        (TOML + "size = " + "9" * 5000, "not valid TOML"),
        (TOML + "size = " + "[" * 5000, "nested too deeply"),
        ("export_step = 0\n" + TOML, "export_step"),
        ('{"step": [{"tool": "a", "tool": "b"}]}', "given twice"),
        ('{"step": [{"tool": "a"},]}', "comma too many"),
        ('{"step": [{"tool": "\\ud800"}]}', "no character"),
        ('{"step": [], "variables": 3}', "variables must be a table"),
    ],
)
def test_mistakes_are_named(text, message):
    with pytest.raises(SplineToolsError, match=f"job.toml: .*{message}"):
        read(text)


@pytest.mark.parametrize("one", [1.0, "1"])
def test_whole_numbers_as_other_programs_write_them(one):
    assert read(json.dumps({"version": one, "export_step": one, "step": STEPS})).export_step == 1


@pytest.mark.parametrize(("version", "first_frame"), [("version = 1", 1), ("version = 2", None), ("", None)])
def test_a_job_that_names_its_version_keeps_that_versions_defaults(version, first_frame):
    (step,) = read(f'{version}\n[[step]]\ntool = "BAKE_FOLLOW"\nobject = "Car"\npath = "Path"').steps
    assert step.values.get("frame_start") == first_frame
