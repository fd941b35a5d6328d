"""The runner behind scripts/test, on a small project that has this one's options."""

import sys
from pathlib import Path

import pytest

from scripts.isolation import Suite, run_suites

OPTIONS = "from tests.conftest import pytest_addoption, pytest_collection_modifyitems, pytest_ignore_collect"
ALONE = "import os\ndef test_alone():\n    assert 'MET' not in os.environ\n    os.environ['MET'] = '1'\n"
CRASH = "import os\ndef test_crash():\n    os._exit(70)\n"
MEET = """
import pathlib, time
def test_meet():
    pathlib.Path(__file__).with_suffix(".here").touch()
    for _ in range(3000):
        if len(list(pathlib.Path().glob("*.here"))) == 2:
            return
        time.sleep(0.02)
    assert False
"""
MIXED = """
import pytest
def test_right(): pass
def test_wrong(): assert False
def test_skipped(): pytest.skip()
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent.parent))

    def run(*arguments, jobs=2, **files):
        (tmp_path / "pytest.ini").write_text("[pytest]\naddopts = -m 'not window'\nmarkers = slow")
        (tmp_path / "conftest.py").write_text(OPTIONS)
        for name, text in files.items():
            (tmp_path / f"{name}.py").parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / f"{name}.py").write_text(text)
        return str(run_suites([Suite("Here", Path(sys.executable), arguments)], tmp_path, jobs)).splitlines()

    return run


@pytest.mark.parametrize("arguments", [(), ("test_a.py", "test_b.py::test_alone", "-v")])
def test_no_file_inherits_from_another(run, arguments):
    assert run(*arguments, test_a=ALONE, test_b=ALONE) == ["2 passed, 0 failed, 0 skipped"]


def test_files_run_side_by_side(run):
    assert run(test_a=MEET, test_b=MEET) == ["2 passed, 0 failed, 0 skipped"]


def test_the_file_that_took_longest_goes_first(run, tmp_path, capfd):
    (tmp_path / ".pytest_cache").mkdir()
    (tmp_path / ".pytest_cache/durations.json").write_text('{"test_a.py": 1, "test_b.py": 9}')
    run(jobs=1, test_a=ALONE, test_b=ALONE)
    assert "[1/2] Here: test_b.py" in capfd.readouterr().out


def test_a_file_that_dies_is_named_and_the_next_still_runs(run):
    at_exit = "import atexit, os\ndef test_right():\n    atexit.register(os._exit, 71)\n"
    assert run(test_a=CRASH, test_b=MIXED, test_c=at_exit) == [
        "Here: test_a.py failed, code 70",
        "Here: test_b.py failed, code 1",
        "Here: test_c.py failed, code 71",
        "2 passed, 3 failed, 1 skipped",
    ]


def test_only_what_is_selected_runs(run):
    assert run("-k", "alone", test_a=CRASH, test_b=ALONE) == ["1 passed, 0 failed, 0 skipped"]


@pytest.mark.parametrize(
    ("arguments", "passed"),
    [((), 3), (("--quick",), 1), (("--quick", "tests/faults"), 2), (("--quick", "-m", "slow"), 2)],
)
def test_the_quick_set_leaves_out_slow_tests_unless_they_are_named(run, arguments, passed):
    files = {"test_a": ALONE, "tests/faults/test_b": "def test_one(): pass\ndef test_two(): pass"}
    assert run(*arguments, **files) == [f"{passed} passed, 0 failed, 0 skipped"]


@pytest.mark.parametrize("text", ["", "import no_such_module\n"])
def test_collecting_nothing_is_no_pass(run, text):
    assert run(test_a=text) == ["Here: no tests could be collected", "0 passed, 1 failed, 0 skipped"]
