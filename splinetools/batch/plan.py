"""The runs that one command asks for, and the refusal of any that would harm a file."""

import glob
import os
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from unicodedata import normalize

from ..core.errors import SplineToolsError, suggest
from ..core.ordering import natural_key
from ..core.textfile import require_file
from ..exporting import FORMATS as EXPORTS
from .job import Job
from .variables import Variables, fill_text, names_in

MAX_RUNS = 100_000
FORMATS = (".blend", *EXPORTS)


class ReportClashError(SplineToolsError):
    """The report's file is one of the runs' own, so not even this refusal may be written to it."""


@dataclass
class Run:
    """One job on one input. It is plain data, so that it can be handed to another process."""

    name: str
    job: str
    blend: str | None
    variables: dict[str, str]
    outs: list[str]
    wants_figures: bool = False
    skips_done: bool = False
    may_overwrite: bool = False
    reads: list[str] = field(default_factory=list)
    writes: list[str] = field(default_factory=list)
    """The outs, and what steps write."""


def plan_runs(
    job: Job, blends: Sequence[str], patterns: Sequence[str], settings: Sequence[str], outs: Sequence[str]
) -> list[Run]:
    used = names_in([job.variables, [step.values for step in job.steps], [*outs]])
    given = _given_variables(settings, {*job.variables, *used})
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
        filled = [_out(out, Variables(job.variables, variables)) for out in outs]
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


def _out(pattern: str, variables: Variables) -> str:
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


def refuse_clashes(runs: Sequence[Run], report: Path | None) -> None:
    if report:
        _refuse_report_clash(runs, report)
    _refuse_twins(file for run in runs for file in run.writes)
    readers: dict[object, set[int]] = {}
    for index, run in enumerate(runs):
        for file in run.reads:
            readers.setdefault(identity(file), set()).add(index)
    writers: dict[object, str] = {}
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
            if key in readers and not run.may_overwrite:
                raise SplineToolsError(
                    f"{file} is an input. Name another output, or allow it with --overwrite."
                )


def _refuse_report_clash(runs: Sequence[Run], report: Path) -> None:
    key, real = identity(report), os.path.realpath(report)
    if any(identity(file) == key for run in runs for file in run.reads):
        raise ReportClashError(f"The report would overwrite {report}, which is an input. Name another file.")
    for file in (os.path.realpath(file) for run in runs for file in run.writes):
        is_twin = _folded(file) == _folded(real) and _would_be_one_file(Path(file), Path(real))
        if is_twin or identity(file) == key:
            raise ReportClashError(f"The report would overwrite {file}, an output. Name another file.")


def _folded(file: str) -> str:
    return normalize("NFD", file).casefold()


def _refuse_twins(outputs: Iterable[str]) -> None:
    """Files that are not there yet have no identity. Many disks ignore case, and how accents are stored."""
    spellings: dict[str, list[Path]] = {}
    for file in dict.fromkeys(map(os.path.realpath, outputs)):
        alike = spellings.setdefault(_folded(file), [])
        for other in alike:
            if _would_be_one_file(other, Path(file)):
                raise SplineToolsError(
                    f"{other} and {file} are one file on this disk. Give each output a name of its own."
                )
        alike.append(Path(file))


def _would_be_one_file(first: Path, second: Path) -> bool:
    """Tries the two names out, in a scratch folder on their disk."""
    for home, other in zip(first.parents, second.parents, strict=True):
        if os.path.isdir(home):  # noqa: PTH112
            if identity(home) != identity(other):
                return False
            # A folder that cannot be written fails its run, with the reason.
            with suppress(OSError), tempfile.TemporaryDirectory(prefix=".trial-", dir=home) as scratch:
                Path(scratch, first.relative_to(home)).mkdir(parents=True)
                return Path(scratch, second.relative_to(other)).exists()
    return False
