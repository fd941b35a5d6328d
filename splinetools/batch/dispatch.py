"""What the command does: plan the runs, check them all, do them, and report."""

import time
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

import bpy

from .. import register
from ..blender.host import is_bpy_module
from ..core.errors import SplineToolsError
from . import interrupts
from .binding import Scope
from .checking import check_files, check_steps, names_in_file, no_names
from .console import Progress, say, say_error, silenced
from .job import Job, read_job
from .plan import ReportClashError, Run, identity, plan_runs, refuse_clashes
from .pool import work_as_child, work_in_children
from .receipts import is_done
from .report import FAILED, SKIPPED, RunRecord, count, holds_other_data, write_report
from .worker import Worker


def carry_out(options: Namespace) -> int:
    """Returns the exit status."""
    register()
    if options.command == "work":
        return work_as_child(options.ticket, options.verbose)
    start, errors = time.monotonic(), list[str]()
    records: list[RunRecord] = []
    try:
        _require_harmless_report(options)
    except SplineToolsError as error:
        say_error(str(error))
        return 2
    try:
        with silenced(options.verbose):
            job, runs = _checked_runs(options)
        if options.command == "check":
            say(f"{job.file.name} is sound: {_several(len(job.steps), 'step')}, {_several(len(runs), 'run')}")
        else:
            records = [RunRecord.of(run) for run in runs]
            with suppress(SplineToolsError):  # Or after a crash, an earlier report would tell of success.
                _report(
                    options, records, 1, start, ["The command is still running, or it crashed or was killed."]
                )
            _work(job, runs, records, options)
        status = int(count(records, FAILED) > 0)
    except ReportClashError as error:
        say_error(str(error))
        return 2
    except SplineToolsError as error:
        say_error(str(error))
        status, errors = 2, str(error).split("\n")
    except KeyboardInterrupt:
        status, errors = interrupts.exit_status(), ["Interrupted."]
    try:
        _report(options, records, status, start, errors)
    except SplineToolsError as error:
        say_error(str(error))
        return status or 1
    return status


def _report(
    options: Namespace, records: list[RunRecord], status: int, start: float, errors: list[str]
) -> None:
    if options.report:
        facts = {"job": str(options.job.absolute()), "blender": bpy.app.version_string, "exit_status": status}
        seconds = round(time.monotonic() - start, 3)
        write_report(options.report, records, **facts, seconds=seconds, errors=errors)


def _several(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _require_harmless_report(options: Namespace) -> None:
    """A report is written even if the job cannot be read, so then nothing says which files are inputs."""
    file = options.report
    if file is None:
        return
    if file.is_dir():
        raise SplineToolsError(f"--report {file} is a folder. Name a file.")
    if holds_other_data(file) or identity(file) == identity(options.job):
        raise SplineToolsError(f"The report would overwrite {file}, which is no report. Name another file.")


def _checked_runs(options: Namespace) -> tuple[Job, list[Run]]:
    job = read_job(options.job)
    # In `blender FILE --command splinetools`, Blender has opened FILE.
    opened = (
        [bpy.data.filepath] if not is_bpy_module() and bpy.data.filepath and options.command != "demo" else []
    )
    runs = plan_runs(job, [*opened, *options.blend], options.each, options.set, options.out)
    is_thorough = options.command == "check"
    for run in runs:
        scope = Scope(job, run.variables)
        # In a batch, an input that is broken or missing fails its own run, and no other.
        present = no_names() if not run.blend else names_in_file(Path(run.blend)) if is_thorough else None
        try:
            check_steps(scope, present)
            if is_thorough:
                check_files(scope)
        except SplineToolsError as error:
            if len(runs) == 1 or (run is runs[0] and not is_thorough):  # The job's mistake, not the input's.
                raise
            raise SplineToolsError(f"{error} (for {run.name})") from None
        run.wants_figures, run.skips_done = options.report is not None, options.skip_done
        run.may_overwrite = options.overwrite
        run.reads = [run.job, *filter(None, [run.blend, run.variables.get("file") if options.each else None])]
        run.reads += [str(file) for _, file in scope.files(written=False)]
        run.writes = [*run.outs, *(str(file) for _, file in scope.files(written=True))]
    refuse_clashes(runs, options.report)
    return job, runs


def _work(job: Job, runs: list[Run], records: list[RunRecord], options: Namespace) -> None:
    progress = Progress(records, len(job.steps) + len(options.out), options.verbose)
    due = []
    try:
        for run, record in zip(runs, records, strict=True):
            if run.skips_done and is_done(run):
                record.status, record.outputs = SKIPPED, run.writes
                progress.update(record)
            else:
                due.append((run, record))
        # A render does not stop for Ctrl-C, and can crash in a graphics driver.
        if len(runs) > 1 or options.timeout or any(step.tool == "render" for step in job.steps):
            work_in_children(due, progress.update, options.jobs, options.timeout, options.verbose)
        elif due:
            Worker(*due[0], progress.update, options.verbose).work()
    finally:
        progress.close()
