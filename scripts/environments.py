"""Makes the virtual environments under .venvs/: one for each Blender version, and one for the linters.

It runs on whichever Python is at hand, from 3.8, and has uv find or fetch the one that Blender needs.
"""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
VENVS = ROOT / ".venvs"
_UV = "0.13.8"
_VALIDATOR = "2.0.0-dev.3.10"
_OWN_PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"


class Environment(NamedTuple):
    python: str
    packages: tuple[str, ...]


_TESTING = ("pytest==9.2.0", "hypothesis==6.177.3")
BLENDERS = {
    "4.2": Environment("3.11", ("bpy==4.2.23", "numpy==1.24.4", *_TESTING)),  # The numpy that 4.2 ships.
    "4.5": Environment("3.11", ("bpy==4.5.18", "numpy==1.26.4", *_TESTING)),
    "5.2": Environment("3.13", ("bpy==5.2.6", "numpy==2.5.5", *_TESTING)),
    "5.3": Environment("3.13", ("bpy==5.3.1", "numpy==2.5.5", *_TESTING)),
}
LINTERS = Environment(
    "3.11", ("ruff==0.17.8", "mypy==2.5.0", "fake-bpy-module-4.5==20260730", "numpy==2.4.6")
)


def default_blender() -> str:
    """A long-term release, and if possible one that runs on this very Python."""
    return "5.2" if BLENDERS["5.2"].python == _OWN_PYTHON else "4.5"


def python_with_blender(version: str) -> Path:
    python = prepare(version, BLENDERS[version])
    if not (checked := python.parent / "bpy-loads").exists():
        loading = subprocess.run([python, "-c", "import bpy"], capture_output=True, text=True)
        if loading.returncode:
            sys.exit(
                f"Blender {version} is installed in {VENVS / version}, but does not load:\n"
                f"{loading.stderr.strip()[-500:]}\nOn Debian or Ubuntu, it needs these packages: "
                "libgl1 libsm6 libxfixes3 libxi6 libxkbcommon0 libxrender1 libxxf86vm1"
            )
        checked.touch()
    return python


def prepare(name: str, environment: Environment) -> Path:
    """The environment's Python. One that is out of date is updated in place, and a broken one made again."""
    folder, wanted = VENVS / name, "\n".join(environment.packages)
    python, receipt = _program(folder, "python"), folder / "installed.txt"
    is_sound = _is_version(python, environment.python)
    if is_sound and receipt.exists() and receipt.read_text() == wanted:
        return python
    print(f"Setting up {folder} with {', '.join(environment.packages)}. This is done once.", file=sys.stderr)
    uv = _uv()
    if not is_sound:
        base = sys.executable if environment.python == _OWN_PYTHON else environment.python
        _run(
            [uv, "venv", "--quiet", "--no-project", "--clear", "--python", base, folder],
            f"This needs Python {environment.python}, which uv could neither find nor fetch. Blender is "
            "published for Python 3.11 (Blender 4.2 and 4.5) and 3.13 (5.2 and 5.3), and for no other. "
            f"Put Python {environment.python} on the PATH, and try again.",
            PYENV_VERSION=environment.python,  # pyenv shows only the version that is chosen.
        )
    _run(
        [uv, "pip", "install", "--quiet", "--python", python, *environment.packages],
        "uv could not install those packages, for the reason above. Nothing was run.",
    )
    receipt.write_text(wanted)
    return python


def install_validator() -> bool:
    """Khronos's glTF validator, for the tests of exports. False if there is no Node.js to install it."""
    npm, folder = shutil.which("npm"), VENVS / "gltf-validator"
    if not (npm and shutil.which("node")):
        return False
    receipt = folder / "installed.txt"
    if not receipt.exists() or receipt.read_text() != _VALIDATOR:
        folder.mkdir(parents=True, exist_ok=True)
        options = ["--silent", "--no-save", "--no-package-lock", "--ignore-scripts", "--no-audit"]
        if subprocess.run(
            [npm, "install", *options, "--prefix", folder, f"gltf-validator@{_VALIDATOR}"]
        ).returncode:
            return False
        receipt.write_text(_VALIDATOR)
    return True


def _uv() -> Path:
    folder = VENVS / f"uv-{_UV}"
    if not _program(folder, "uv").exists():
        _run(
            [sys.executable, "-m", "venv", "--clear", folder],
            "Python could not make a virtual environment. On Debian or Ubuntu, install python3-venv.",
        )
        _run(
            [_program(folder, "python"), "-m", "pip", "install", "--quiet", f"uv=={_UV}"],
            "pip could not install uv, for the reason above. Nothing was run.",
        )
    return _program(folder, "uv")


def _program(folder: Path, name: str) -> Path:
    return folder / (f"Scripts/{name}.exe" if os.name == "nt" else f"bin/{name}")


def _is_version(python: Path, version: str) -> bool:
    if not python.exists():
        return False
    answer = subprocess.run([python, "--version"], capture_output=True, text=True)
    return answer.stdout.startswith(f"Python {version}.")


def _run(command: list[str | Path], failure: str, **variables: str) -> None:
    if subprocess.run(command, stdout=sys.stderr, env={**os.environ, **variables}).returncode:
        sys.exit(failure)
