"""Plays a script in the window of the Blender program, on a virtual screen, with the zip installed."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
PATIENCE = 1800  # Seconds. Only a hang should reach it, however busy the machine is.


class NoWindow(Exception):
    """Says what is missing."""


def play(script, folder, size):
    """Returns what Blender printed. The screen is kept in the folder, as the XWD file Xvfb_screen0."""
    blender = _blender(folder)
    for each in (script, HERE / "user.py", HERE.parent / "scenes.py"):
        shutil.copy(each, folder)
    (folder / "profile").mkdir()
    environment = {**os.environ, "BLENDER_USER_RESOURCES": str(folder / "profile")}
    environment.pop("WAYLAND_DISPLAY", None)

    def run(*command):
        done = _finished(command, folder, environment)
        assert done.returncode == 0, done.stdout
        assert "Traceback" not in done.stdout, done.stdout
        return done.stdout

    archive = run(sys.executable, ROOT / "scripts" / "build_extension.py", "--out", folder).strip()
    run(blender, "--command", "extension", "install-file", "--repo", "user_default", "--enable", archive)
    with _screen(folder, size) as environment["DISPLAY"]:
        window = ("--enable-event-simulate", "--window-geometry", 0, 0, *size)
        output = run(blender, *window, "--python-exit-code", 1, "--python", folder / script.name)
    assert "REACHED THE END" in output, output
    return output


def run_without_installing(script, folder):
    """Runs the text in the background, beside a copy of the package. Returns the finished process."""
    blender = _blender(folder)
    shutil.copytree(ROOT / "splinetools", folder / "splinetools")
    script = f"import sys; sys.path.insert(0, {str(folder)!r})\n{script}"
    options = ("--background", "--factory-startup", "--python-exit-code", 1, "--python-expr", script)
    return _finished([blender, *options], folder)


def _blender(folder):
    """The first that starts and is new enough for extensions."""
    reasons = []
    choices = (os.environ.get("BLENDER", ""), "blender", str(ROOT.parent / "shared/tools/real-blender"))
    for program in filter(None, map(shutil.which, choices)):
        started = _finished([program, "--help"], folder)
        if started.returncode == 0 and "--online-mode" in started.stdout:
            return program
        reasons.append(f"{program} is no working Blender 4.2 or later: {started.stdout.strip()[-200:]}")
    raise NoWindow(". ".join(reasons) or "Blender is not at hand. Put it on the PATH, or name it in BLENDER")


@contextmanager
def _screen(folder, size):
    if not shutil.which("Xvfb"):
        raise NoWindow("Xvfb, the virtual screen, is not installed")
    options = f"-displayfd 1 -screen 0 {size[0]}x{size[1]}x24 -nolisten tcp -nocursor".split()
    with subprocess.Popen(["Xvfb", *options, "-fbdir", folder], stdout=subprocess.PIPE, text=True) as screen:
        try:
            if not (number := screen.stdout.readline().strip()):
                raise NoWindow("Xvfb, the virtual screen, does not start")
            yield f":{number}"
        finally:
            screen.terminate()


def _finished(command, folder, environment=None):
    return subprocess.run(
        list(map(str, command)),
        cwd=folder,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=PATIENCE,
    )
