"""What the command prints, and what it keeps Blender from printing."""

import ctypes
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import TextIO

from .report import FAILED, NOT_RUN, OK, RUNNING, SKIPPED, RunRecord, count


def say(line: str, stream: TextIO | None = None, end: str = "\n") -> None:
    stream = stream or sys.stdout
    encoding = stream.encoding or "utf-8"
    try:
        print(line.encode(encoding, "replace").decode(encoding), file=stream, end=end, flush=True)
    except OSError:  # A closed pipe, as after `| head`, is no reason to lose a night's work.
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())


def say_error(message: str) -> None:
    for line in message.split("\n"):
        say(f"error: {line}", sys.stderr)


class Progress:
    """A bar on a terminal, and elsewhere a plain line for each step of a lone run, or each run of many."""

    def __init__(self, records: list[RunRecord], steps: int, verbose: bool) -> None:
        self.records, self.steps = records, steps
        self.has_bar = sys.stdout.isatty() and not verbose and os.environ.get("TERM") != "dumb"
        self.finished = 0
        self.running: dict[int, RunRecord] = {}
        self.shown = ""

    def update(self, record: RunRecord) -> None:
        if record.status == RUNNING:
            self.running[id(record)] = record
            if self.has_bar:
                self._draw(record)
            elif len(self.records) == 1 and record.doing and record.doing != self.shown:
                say(f"{record.name}: {record.doing}")
                self.shown = record.doing
            return
        self.running.pop(id(record), None)
        self.finished += 1
        self._clear()
        for kind, messages in (("warning", record.warnings), ("error", record.errors)):
            for message in messages:
                is_named = message.startswith(record.name)
                say(f"{kind}: {message if is_named else f'{record.name}: {message}'}", sys.stderr)
        time = "" if record.status == SKIPPED else f" in {record.seconds:.1f} s"
        files = f" -> {', '.join(map(_short, record.outputs))}" if record.outputs else ""
        say(f"[{self.finished}/{len(self.records)}] {record.name}: {record.status}{time}{files}")
        if self.has_bar and self.running:
            self._draw(next(iter(self.running.values())))

    def _draw(self, record: RunRecord) -> None:
        parts = sum(len(each.steps) / (self.steps + 2) for each in self.running.values())
        share = (self.finished + parts) / len(self.records)
        line = f"[{'#' * round(24 * share):<24}] {share:4.0%} {record.name}: {record.doing}"
        self._clear()
        self.shown = line[: shutil.get_terminal_size().columns - 1]
        say(self.shown, end="")

    def _clear(self) -> None:
        if self.has_bar and self.shown:
            say(f"\r{' ' * len(self.shown)}\r", end="")
            self.shown = ""

    def close(self) -> None:
        self._clear()
        others = (f", {n} {status}" for status in (SKIPPED, NOT_RUN) if (n := count(self.records, status)))
        say(f"{count(self.records, OK)} succeeded, {count(self.records, FAILED)} failed{''.join(others)}")


def _short(file: str) -> str:
    return file.removeprefix(f"{Path.cwd()}{os.sep}")


@contextmanager
def silenced(verbose: bool) -> Iterator[None]:
    """Blender prints from C, so the file descriptors themselves are turned aside."""
    if verbose:
        yield
        return
    with ExitStack() as stack:
        nowhere = stack.enter_context(Path(os.devnull).open("w", encoding="utf-8", errors="replace"))
        _flush()
        for descriptor in (1, 2):
            kept = os.dup(descriptor)
            stack.callback(os.close, kept)
            stack.callback(os.dup2, kept, descriptor)
            os.dup2(nowhere.fileno(), descriptor)
        stack.callback(_flush)
        stack.enter_context(redirect_stdout(nowhere))
        stack.enter_context(redirect_stderr(nowhere))
        yield


def _flush() -> None:
    sys.stdout.flush()
    sys.stderr.flush()
    ctypes.CDLL("ucrtbase" if os.name == "nt" else None).fflush(None)
