"""Installs the zip in the Blender program, and plays `tour` in its window, on a virtual screen."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support import ROOT
from tests.test_extension import build_zip

pytestmark = pytest.mark.window

HERE = Path(__file__).parent
WIDTH, HEIGHT = 1200, 1400


@pytest.fixture
def blender(tmp_path):
    choices = (
        os.environ.get("BLENDER", ""),
        "blender",
        str(ROOT.parent / "shared" / "tools" / "real-blender"),
    )
    program = next(filter(None, map(shutil.which, choices)), None)
    if program is None:
        pytest.skip("The Blender program is not at hand. Put it on the PATH, or name it in BLENDER")
    started = subprocess.run(
        [program, "--version"], cwd=tmp_path, capture_output=True, text=True, timeout=1800
    )
    if started.returncode:
        pytest.skip(f"{program} does not start here: {started.stderr.strip()[-300:]}")
    return program


@pytest.fixture
def display():
    if not shutil.which("Xvfb"):
        pytest.skip("Xvfb, the virtual screen, is not installed")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", f"{WIDTH}x{HEIGHT}x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as screen:
        yield f":{screen.stdout.readline().strip()}"
        screen.terminate()


def test_a_new_user_clicks_through_every_tool(display, blender, tmp_path):
    for script in (HERE / "tour.py", HERE / "user.py", HERE.parent / "scenes.py"):
        shutil.copy(script, tmp_path)
    (tmp_path / "profile").mkdir()
    environment = {**os.environ, "DISPLAY": display, "BLENDER_USER_RESOURCES": str(tmp_path / "profile")}
    environment.pop("WAYLAND_DISPLAY", None)

    def run(*arguments):
        done = subprocess.run(
            [blender, *map(str, arguments)],
            cwd=tmp_path,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=1200,
        )
        assert done.returncode == 0, done.stdout
        assert "Traceback" not in done.stdout, done.stdout
        return done.stdout

    run("--command", "extension", "install-file", "--repo", "user_default", "--enable", build_zip(tmp_path))
    window = ("--enable-event-simulate", "--window-geometry", 0, 0, WIDTH, HEIGHT)
    output = run(*window, "--python-exit-code", 1, "--python", tmp_path / "tour.py")
    assert "REACHED THE END" in output, output
    # Blender names the file and the line of a field or a button that it cannot draw.
    assert "splinetools/" not in output, output
