"""Makes the virtual environments under .venvs/: one for each Blender version, and one for the linters.

It runs on whichever Python is at hand, from 3.8, and finds or gets the one that Blender needs.
"""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
VENVS = ROOT / ".venvs"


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


def python_with_blender(version: str | None = None) -> Path:
    """Without a version: a long-term release that runs on a Python which is already here."""
    version = version or _handiest_blender()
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
    """The environment's Python. One that is unfinished, out of date or broken is made again."""
    folder, wanted = VENVS / name, "\n".join(environment.packages)
    python, receipt = _python_in(folder), folder / "installed.txt"
    if receipt.exists() and receipt.read_text() == wanted and _is_version(python, environment.python):
        return python
    base = _find_python(environment.python) or _get_python(environment.python)
    if base is None:
        sys.exit(
            f"This needs Python {environment.python}, and none was found or could be fetched. Blender is "
            "published for Python 3.11 (Blender 4.2 and 4.5) and 3.13 (5.2 and 5.3), and for no other. "
            f"Install Python {environment.python}, or uv or micromamba, which can fetch it, and try again."
        )
    _say(f"Setting up {folder} with {', '.join(environment.packages)}. This is done once.")
    if not _succeeds(base, "-m", "venv", "--clear", folder):
        sys.exit(f"{base} could not make a virtual environment. On Debian or Ubuntu, install python3-venv.")
    if not _succeeds(python, "-m", "pip", "install", "--quiet", "--no-compile", *environment.packages):
        sys.exit("pip could not install those packages, for the reason above. Nothing was run.")
    receipt.write_text(wanted)
    return python


def _handiest_blender() -> str:
    choices = ["5.2", "4.5"] if sys.version_info[:2] == (3, 13) else ["4.5", "5.2"]
    return next((each for each in choices if _find_python(BLENDERS[each].python)), choices[0])


def _find_python(version: str) -> Path | None:
    return next((each for each in _candidates(version) if _is_version(each, version)), None)


def _candidates(version: str) -> Iterator[Path]:
    yield Path(sys.executable)
    yield from (Path(found) for name in (f"python{version}", "python3") if (found := shutil.which(name)))
    pyenv = Path(_output("pyenv", "root") or os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    yield from sorted(pyenv.glob(f"versions/{version}.*/bin/python"), reverse=True)
    yield from VENVS.glob(f"python{version}/bin/python")
    yield from VENVS.glob(f"python{version}/python.exe")
    yield Path(_output("py", f"-{version}", "-c", "import sys; print(sys.executable)"))
    yield Path(_output("uv", "python", "find", "--no-project", version))


def _get_python(version: str) -> Path | None:
    prefix = VENVS / f"python{version}"
    conda = ("create", "--yes", "--quiet", "--override-channels", "-c", "conda-forge", "-p", str(prefix))
    installers = [(name, *conda, f"python={version}") for name in ("micromamba", "conda")]
    for installer in (*installers, ("uv", "python", "install", version)):
        if shutil.which(installer[0]):
            _say(f"Fetching Python {version} with {installer[0]}.")
            if _succeeds(*installer) and (found := _find_python(version)):
                return found
    return None


def _python_in(folder: Path) -> Path:
    return folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def _is_version(python: Path, version: str) -> bool:
    return _output(python, "-c", "import sys; print(*sys.version_info[:2], sep='.')") == version


def _output(*command: str | Path) -> str:
    """Empty if the program is missing or fails."""
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return ""


def _succeeds(*command: str | Path) -> bool:
    return subprocess.run(command, stdout=sys.stderr).returncode == 0


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
