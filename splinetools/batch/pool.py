"""Runs side by side, each in a process of its own, so that a crash or a time-out stops no other.

A child reads its run from a file, and keeps its record in another, which tells where it was if it dies.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import bpy

from ..blender.host import is_bpy_module
from ..core.outputs import discard_partials
from .plan import Run
from .report import OK, RUNNING, RunRecord
from .worker import Worker

_PACKAGE = __name__.removesuffix(".batch.pool")
_POLL_SECONDS = 0.05
_RELEASE_SECONDS = 5


def work_in_children(
    runs: Sequence[tuple[Run, RunRecord]],
    notify: Callable[[RunRecord], None],
    at_once: int,
    timeout: float | None,
    verbose: bool,
) -> None:
    waiting, children = deque(enumerate(runs)), list[_Child]()
    with tempfile.TemporaryDirectory(prefix="splinetools-", ignore_cleanup_errors=True) as folder:
        try:
            while waiting or children:
                while waiting and len(children) < at_once:
                    index, (run, record) = waiting.popleft()
                    children.append(_Child(run, record, Path(folder, f"{index}.json"), verbose))
                time.sleep(_POLL_SECONDS)
                for child in list(children):
                    if child.has_ended(timeout):
                        children.remove(child)
                    notify(child.record)
        finally:
            for child in children:
                child.end("Interrupted.")
                notify(child.record)


class _Child:
    def __init__(self, run: Run, record: RunRecord, ticket: Path, verbose: bool) -> None:
        self.run, self.record, self.ticket = run, record, ticket
        ticket.write_text(json.dumps(asdict(run)))
        sink = None if verbose else subprocess.DEVNULL
        self.start = time.monotonic()
        self.process = subprocess.Popen(
            [*_own_command(), "work", str(ticket), *(["--verbose"] if verbose else [])],
            stdin=subprocess.PIPE,
            stdout=sink,
            stderr=sink,
            env=_own_environment(),
        )
        record.status = RUNNING

    def has_ended(self, timeout: float | None) -> bool:
        status = self.process.poll()
        if status is not None:
            name = signal.strsignal(-status) if status < 0 else f"status {status}"
            self.end(f"Blender stopped unexpectedly ({name}). --verbose shows what it printed.")
        elif timeout and time.monotonic() - self.start > timeout:
            self.end(f"Stopped after {timeout:g} s. Raise --timeout, or make the job smaller.")
        else:
            self._read_record()
            if self.record.status != RUNNING:
                self._release()
            self.record.status = RUNNING  # Until the process is gone.
            return False
        return True

    def end(self, reason: str) -> None:
        """`reason` fails the run, unless it had come to its own end."""
        self.process.kill()
        self.process.wait()
        self._release()
        self._read_record()
        if self.record.status == RUNNING:
            self.record.fail(reason)
        if self.record.status != OK:
            for file in self.run.writes:
                discard_partials(Path(file))
        self.record.seconds = round(time.monotonic() - self.start, 3)

    def _release(self) -> None:
        """Ends the child's watch on this process."""
        if self.process.stdin:
            self.process.stdin.close()

    def _read_record(self) -> None:
        with suppress(OSError):  # There is none yet.
            self.record.update_from_json(self.ticket.with_suffix(".record").read_text())


def _own_command() -> list[str]:
    if not is_bpy_module():
        return [bpy.app.binary_path, "--disable-autoexec", "--command", "splinetools"]
    return [sys.executable, "-P", "-m", _PACKAGE]


def _own_environment() -> dict[str, str]:
    """The child must find this very copy of the package, installed or not."""
    if not is_bpy_module():
        return dict(os.environ)
    folders = [str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH")]
    return {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, folders))}


def work_as_child(ticket: Path, verbose: bool) -> int:
    run, finished = Run(**json.loads(ticket.read_text())), threading.Event()
    watcher = threading.Thread(target=_end_with_parent, args=(finished,), daemon=True)

    def keep(record: RunRecord) -> None:
        if record.status != RUNNING:
            finished.set()
        partial = ticket.with_suffix(".partial")
        partial.write_text(record.to_json())
        for _ in range(20):  # Windows refuses while the parent is reading.
            with suppress(PermissionError):
                partial.replace(ticket.with_suffix(".record"))
                return
            time.sleep(_POLL_SECONDS / 5)

    record = RunRecord.of(run)
    watcher.start()
    try:
        Worker(run, record, keep, verbose).work()
    finally:
        # The parent lets go once it has read the last record, which a full disk may keep from it.
        watcher.join(_RELEASE_SECONDS)
    return int(record.status != OK)


def _end_with_parent(finished: threading.Event) -> None:
    """The parent holds the other end of standard input, which closes even if it is killed."""
    os.read(0, 1)
    if not finished.is_set():
        os._exit(1)
