"""Runs each test file in a process of its own.

The bpy module cannot be reset. What Blender keeps outside the .blend file passes from test to test, and
a crash in it ends the process. So no file inherits from another, and a crash costs the results of one.
"""

from __future__ import annotations

import subprocess
from pathlib import Path


def run_files_apart(python: Path, arguments: list[str], root: Path) -> list[str]:
    """Runs the tests that pytest's arguments select. Returns a line for each file that did not pass."""
    pytest = [str(python), "-m", "pytest"]
    listing = subprocess.run(
        [*pytest, *arguments, "--collect-only", "--verbosity=-1"], cwd=root, capture_output=True, text=True
    )
    named = dict.fromkeys(line.split("::")[0] for line in listing.stdout.splitlines() if ".py::" in line)
    files = [name for name in named if (root / name).is_file()]
    if listing.returncode or not files:
        print(listing.stdout, listing.stderr, sep="", flush=True)
        return ["no tests could be collected"]
    faults = []
    for file in files:
        print(file, flush=True)
        run = subprocess.run([*pytest, "-q", "-rfEs", *arguments, f"--only-file={file}"], cwd=root)
        if run.returncode:
            faults.append(f"{file} {'crashed' if run.returncode < 0 else 'failed'}, code {run.returncode}")
    return faults
