"""Runs test files side by side, each in a process of its own.

The bpy module cannot be reset. What Blender keeps outside the .blend file passes from test to test, and
a crash in it ends the process. So no file inherits from another, and a crash costs the results of one.
"""

from __future__ import annotations

import json
import math
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree


class Suite(NamedTuple):
    """The tests that pytest's arguments select, on one Python."""

    name: str
    python: Path
    arguments: Sequence[str]

    def pytest(self, *more: str) -> list[str]:
        return [str(self.python), "-m", "pytest", *self.arguments, *more]


class _File(NamedTuple):
    suite: Suite
    path: str
    tests: int

    def __str__(self) -> str:
        return f"{self.suite.name}: {self.path}"


@dataclass
class Tally:
    passed: int = 0
    failed: int = 0
    skipped: int = 0
    faults: list[str] = field(default_factory=list)
    """A line for each file that did not pass."""

    def add(self, other: Tally) -> None:
        self.passed += other.passed
        self.failed += other.failed
        self.skipped += other.skipped
        self.faults += other.faults

    def __str__(self) -> str:
        total = f"{self.passed} passed, {self.failed} failed, {self.skipped} skipped"
        return "\n".join([*sorted(self.faults), total])


def run_suites(suites: Sequence[Suite], root: Path, jobs: int) -> Tally:
    """The longest files go first, so that no core is left with one at the end."""
    total, files = Tally(), []
    history = root / ".pytest_cache" / "durations.json"
    durations: dict[str, float] = {}
    with suppress(OSError, ValueError):
        durations = json.loads(history.read_text())
    with ThreadPoolExecutor(jobs) as pool:
        for suite, found in zip(suites, pool.map(lambda suite: _collect(suite, root), suites)):  # noqa: B905 (Python 3.8)
            files += list(enumerate(found))
            if not found:
                total.add(Tally(failed=1, faults=[f"{suite.name}: no tests could be collected"]))
        # Files that were never timed keep the order of collection, which has the slow ones first.
        files.sort(key=lambda each: (-durations.get(each[1].path, math.inf), each[0]))
        is_captured = jobs > 1 and len(files) > 1
        runs = {pool.submit(_run, file, root, is_captured): file for _, file in files}
        try:
            for number, run in enumerate(as_completed(runs), 1):
                tally, output, seconds = run.result()
                print(f"[{number}/{len(runs)}] {runs[run]}, {seconds:.0f} s\n{output}", end="", flush=True)
                total.add(tally)
                durations[runs[run].path] = seconds
        finally:
            for run in runs:  # After Ctrl-C, no more are started.
                run.cancel()
    history.parent.mkdir(exist_ok=True)
    history.write_text(json.dumps(durations))
    return total


def _collect(suite: Suite, root: Path) -> list[_File]:
    command = suite.pytest("--collect-only", "--verbosity=-1")
    listing = subprocess.run(command, cwd=root, capture_output=True, text=True)
    counts = Counter(line.split("::")[0] for line in listing.stdout.splitlines() if ".py::" in line)
    files = [_File(suite, name, tests) for name, tests in counts.items() if (root / name).is_file()]
    if listing.returncode or not files:
        print(listing.stdout, listing.stderr, sep="", flush=True)
        return []
    return files


def _run(file: _File, root: Path, is_captured: bool) -> tuple[Tally, str, float]:
    """Returns the tally, what pytest printed if that is captured, and the seconds that it took."""
    start = time.monotonic()
    # Into a file, since a pipe would stay open for as long as any process that a test left behind.
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+", errors="replace") as log:
        results, sink = Path(folder, "results.xml"), log if is_captured else None
        command = file.suite.pytest("-qq", "-rfEs", f"--only-file={file.path}", f"--junitxml={results}")
        status = subprocess.run(command, cwd=root, stdout=sink, stderr=sink).returncode
        tally = _read_results(results) if results.exists() else Tally(failed=file.tests)
        log.seek(0)
        output = log.read()
    if status or tally.failed:
        tally.failed = tally.failed or 1  # Blender may crash at exit, after every test has passed.
        tally.faults.append(f"{file} {'crashed' if status < 0 else 'failed'}, code {status}")
    return tally, output, time.monotonic() - start


def _read_results(file: Path) -> Tally:
    outcomes = [{part.tag for part in case} for case in ElementTree.parse(file).iter("testcase")]
    failed = sum(bool(each & {"failure", "error"}) for each in outcomes)
    skipped = sum("skipped" in each and not each & {"failure", "error"} for each in outcomes)
    return Tally(len(outcomes) - failed - skipped, failed, skipped)
