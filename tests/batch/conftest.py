import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from splinetools.batch.cli import main
from splinetools.batch.running import run_job
from tests.support import ROOT


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def report(self):
        return json.loads(Path("report.json").read_text())


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("BLENDER_USER_DATAFILES", str(tmp_path_factory.mktemp("user")))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PWD", str(tmp_path))  # Blender 4.2 goes by that.


@pytest.fixture
def job():
    """Writes these steps as a job file."""

    def write(*steps, file="job.json", **keys):
        Path(file).parent.mkdir(exist_ok=True)
        Path(file).write_text(json.dumps({**keys, "step": steps}))
        return file

    return write


@pytest.fixture
def build(job):
    """Does these steps in the current scene."""
    return lambda *steps: run_job(job(*steps))


@pytest.fixture
def cli(capfd):
    """The command, in this process. Afterwards the scene is that of a lone run."""

    def call(*arguments):
        capfd.readouterr()
        return Outcome(main([str(each) for each in arguments]), *capfd.readouterr())

    return call


@pytest.fixture
def start():
    """The command, as a process of its own."""

    def call(*arguments, **options):
        command = [sys.executable, "-m", "splinetools", *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(
            command, env=os.environ | {"PYTHONPATH": str(ROOT)}, text=True, **pipes | options
        )

    return call
