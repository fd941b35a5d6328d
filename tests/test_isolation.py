"""The runner behind scripts/test, on a small project that has this one's options."""

import sys
from pathlib import Path

import pytest

from scripts.isolation import run_files_apart

OPTIONS = "from tests.conftest import pytest_addoption, pytest_collection_modifyitems, pytest_ignore_collect"
ALONE = "import os\ndef test_alone():\n    assert 'MET' not in os.environ\n    os.environ['MET'] = '1'\n"
CRASH = "import os\ndef test_crash():\n    os._exit(70)\n"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent.parent))

    def run(*arguments, **files):
        (tmp_path / "pytest.ini").touch()
        (tmp_path / "conftest.py").write_text(OPTIONS)
        for name, text in files.items():
            (tmp_path / f"{name}.py").write_text(text)
        return run_files_apart(Path(sys.executable), list(arguments), tmp_path)

    return run


@pytest.mark.parametrize("arguments", [(), ("test_a.py", "test_b.py::test_alone", "-v")])
def test_no_file_inherits_from_another(run, arguments):
    assert run(*arguments, test_a=ALONE, test_b=ALONE) == []


def test_a_file_that_dies_is_named_and_the_next_still_runs(run):
    faults = run(test_a=CRASH, test_b="def test_wrong():\n    assert False\n", test_c=ALONE)
    assert faults == ["test_a.py failed, code 70", "test_b.py failed, code 1"]


def test_only_what_is_selected_runs(run):
    assert run("-k", "alone", test_a=CRASH, test_b=ALONE) == []


@pytest.mark.parametrize("text", ["", "import no_such_module\n"])
def test_collecting_nothing_is_no_pass(run, text):
    assert run(test_a=text) == ["no tests could be collected"]
