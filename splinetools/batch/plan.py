"""The runs that one command asks for, and the refusal of any that would harm a file."""

import glob
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

from ..core.errors import SplineToolsError, suggest
from ..core.ordering import natural_key
from ..core.textfile import require_file
from .job import Job
from .outputs import FORMATS
from .variables import fill_text, names_in

MAX_RUNS = 100_000


@dataclass
class Run:
    """One job on one input. It is plain data, so that it can be handed to another process."""

    name: str
    job: str
    blend: str | None
    variables: dict[str, str]
    outs: list[str]
    wants_figures: bool = False
    reads: list[str] = field(default_factory=list)
    writes: list[str] = field(default_factory=list)
    """The outs, and what steps write."""

    def is_done(self) -> bool:
        """Whether all its outputs are there, and none is older than an input."""
        try:
            written, read = ([Path(each).stat() for each in files] for files in (self.writes, self.reads))
        except OSError:
            return False
        if not written or any(os.path.samestat(a, b) for a in written for b in read):
            return False
        return min(each.st_mtime_ns for each in written) >= max(each.st_mtime_ns for each in read)


def plan_runs(
    job: Job, blends: Sequence[str], patterns: Sequence[str], settings: Sequence[str], outs: Sequence[str]
) -> list[Run]:
    given = _given_variables(settings, {*job.variables, *names_in([[s.values for s in job.steps], [*outs]])})
    blend_files: Sequence[Path | None] = matching(blends, "*.blend") or [None]
    each_files: Sequence[Path | None] = matching(patterns, "*") or [None]
    if len(blend_files) * len(each_files) > MAX_RUNS:
        raise SplineToolsError(
            f"That makes more than {MAX_RUNS:,} runs, which is the limit. Split the batch."
        )
    runs = []
    for blend, file in product(blend_files, each_files):
        variables = dict(given)
        if blend:
            variables = {"blend": blend.stem, "stem": blend.stem} | variables
        if file:
            variables |= {"file": str(file)}
        if "file" in variables and "stem" not in given:
            variables["stem"] = Path(variables["file"]).stem
        name = " + ".join(each.name for each in (blend, file) if each) or job.file.name
        filled = [_out(out, job.variables | variables) for out in outs]
        runs.append(Run(name, str(job.file), str(blend) if blend else None, variables, filled))
    return runs


def _given_variables(settings: Sequence[str], used: set[str]) -> dict[str, str]:
    given = {}
    for setting in settings:
        name, equals, value = setting.partition("=")
        if not equals:
            raise SplineToolsError(f'--set {setting} has no value. Write it as --set "{setting}=VALUE".')
        if name.strip() not in used | ({"file"} if "stem" in used else set()):
            raise SplineToolsError(f'--set: the job has no variable "{name}". {suggest(name, sorted(used))}')
        given[name.strip()] = value
    return given


def _out(pattern: str, variables: dict[str, object]) -> str:
    try:
        file = Path(os.path.expanduser(fill_text(pattern, variables))).absolute()  # noqa: PTH111
    except SplineToolsError as error:
        raise SplineToolsError(f"--out: {error}") from None
    if file.suffix.lower() not in FORMATS:
        raise SplineToolsError(f"--out {pattern} has no known extension. End it with {', '.join(FORMATS)}.")
    return str(file)


def matching(patterns: Iterable[str], in_folder: str) -> list[Path]:
    """Files, folders and patterns as files, each once. Not every shell expands a pattern."""
    files: list[Path] = []
    for pattern in map(os.path.expanduser, patterns):
        if os.path.isdir(pattern):  # noqa: PTH112 (Path's can raise)
            pattern = f"{glob.escape(pattern)}/{in_folder}"
        if os.path.lexists(pattern) or not set(pattern) & set("*?["):
            require_file(Path(pattern))
            found = [pattern]
        else:
            found = list(filter(os.path.isfile, glob.glob(pattern, recursive=True)))  # noqa: PTH207
        if not found:
            raise SplineToolsError(f"No file matches {pattern}. Check the pattern and the current folder.")
        files += [Path(each).absolute() for each in sorted(found, key=natural_key)]
    return list(dict.fromkeys(files))


def identity(file: str | Path) -> object:
    """The same for every spelling of one file, and every link to it."""
    try:
        status = Path(file).stat()
        if status.st_ino:
            return status.st_dev, status.st_ino
    except OSError:
        pass
    return os.path.normcase(os.path.realpath(file))


def refuse_clashes(runs: Sequence[Run], report: Path | None, may_overwrite: bool) -> None:
    readers: dict[object, set[int]] = {}
    for index, run in enumerate(runs):
        for file in run.reads:
            readers.setdefault(identity(file), set()).add(index)
    writers: dict[object, str] = {identity(report): "the report"} if report else {}
    if readers.keys() & writers.keys():
        raise SplineToolsError(f"The report would overwrite {report}, which is an input. Name another file.")
    for index, run in enumerate(runs):
        for file in run.writes:
            key = identity(file)
            if os.path.isdir(file):  # noqa: PTH112
                raise SplineToolsError(f"{file} is a folder. Name a file.")
            if key in writers:
                raise SplineToolsError(
                    f"Both {writers[key]} and {run.name} would write {file}. "
                    "Give each a name of its own, as in out/{stem}.glb."
                )
            writers[key] = run.name
            if readers.get(key, {index}) != {index}:
                raise SplineToolsError(
                    f"{run.name} would overwrite {file}, which another run reads. Rename it."
                )
            if key in readers and not may_overwrite:
                raise SplineToolsError(
                    f"{file} is an input. Name another output, or allow it with --overwrite."
                )
