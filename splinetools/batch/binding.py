"""From what a step says to the arguments of its command, by the command's own declarations."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from unicodedata import normalize

from bpy.types import ID

from ..core.errors import SplineToolsError, collected_warnings, suggest, warn
from ..engine.commands import COMMANDS, Command
from ..engine.settings import REQUIRED, File, Reference, Setting, Text
from ..engine.tool import TOOLS
from .job import Job, Step
from .plan import identity
from .steps import STEPS
from .steps.fields import OutputFile, Table
from .variables import Variables, escaped, fill

Find = Callable[[str, type[ID], Setting], ID]
"""Turns a name into the data-block that a setting is to get."""

# What "C:\tracks\new.csv" becomes, in double quotes. No file is meant to have these in its name.
_UNESCAPED = str.maketrans({"\t": "\\t", "\n": "\\n", "\r": "\\r", "\b": "\\b", "\f": "\\f"})


def command_of(step: Step) -> Command:
    commands = COMMANDS | STEPS
    if step.tool not in commands:
        raise SplineToolsError(f'there is no tool "{step.tool[:40]}". {suggest(step.tool, commands)}')
    return commands[step.tool]


def keys_of(command: Command) -> dict[str, Setting]:
    """A step's own key is `tool`, so a setting of that name is spelt `of`."""
    return {"of" if name == "tool" else name: each for name, each in command.settings.declared.items()}


def _located(written: str, folder: Path) -> Path:
    """The job may come from another system: Windows has backslashes, and macOS stores accents apart."""
    portable = written.translate(_UNESCAPED).replace("\\", "/")
    portable = os.path.expanduser(portable)  # noqa: PTH111 (Path's can raise)
    spellings = (written, portable, normalize("NFC", portable), normalize("NFD", portable))
    return folder / next((each for each in spellings if os.path.lexists(folder / each)), portable)


def _edited_files(table: Mapping[str, object]) -> dict[str, File]:
    """The settings of an edit that name a file. Blender itself finds a path with //, from the .blend."""
    return {
        key: each
        for tool in TOOLS.values()
        for key, each in tool.settings.declared.items()
        if isinstance(each, File) and table.get(key) is not None and not str(table[key]).startswith("//")
    }


@dataclass(frozen=True)
class Scope:
    """A job, with the variables of one run."""

    job: Job
    given: Mapping[str, object]

    @cached_property
    def variables(self) -> Variables:
        return Variables(self.job.variables, self.given)

    def arguments(self, step: Step, find: Find) -> dict[str, Any]:
        """Raises one error for all the step's mistakes, a line each."""
        keys, arguments = keys_of(command_of(step)), {}
        missing = [key for key, each in keys.items() if each.default is REQUIRED and key not in step.values]
        unknown = [key for key in step.values if key not in keys]
        problems = [f'there is no key "{key[:40]}". {suggest(key, keys)}' for key in unknown]
        problems += [f"{key} is missing. Give {keys[key].accepts()}." for key in missing if not unknown]
        for key in (key for key in step.values if key in keys):
            try:
                arguments[keys[key].name] = self._argument(step.values[key], keys[key], find)
            except SplineToolsError as error:
                problems.append(f"{key}: {error}")
        if problems:
            raise SplineToolsError("\n".join(problems))
        return arguments

    def _argument(self, written: object, setting: Setting, find: Find) -> object:
        value = setting.from_plain(self.value(written, setting), lambda name, kind: find(name, kind, setting))
        return setting.check(value)

    def value(self, written: object, setting: Setting) -> object:
        value = fill(written, self.variables, not isinstance(setting, Text | Reference))
        if isinstance(setting, Table) and isinstance(value, dict):
            return value | self._files_in_table(written, value)
        if not isinstance(setting, File) or not isinstance(value, str):
            return value
        if not value.strip():
            raise SplineToolsError("it is empty. Give a file's path.")
        return str(self._file(value, self.variables.given_at_start(written), isinstance(setting, OutputFile)))

    def _file(self, path: str, variable: str | None, is_output: bool) -> Path:
        """`variable` is the given one that the path starts with. It may be meant from where it was typed."""
        from_job, from_here = _located(path, self.job.file.parent), _located(path, Path.cwd())
        if variable is None:
            return from_job
        start = str(self.given[variable])
        if start == path:
            return from_here if is_output or os.path.lexists(from_here) else from_job
        is_folder = variable not in ("stem", "blend") and set(path[: len(start) + 1]) & set("/\\")
        if not is_folder or identity(from_here) == identity(from_job):
            return from_job
        if not is_output and not os.path.lexists(from_job):
            return from_here
        if is_output or os.path.lexists(from_here):
            warn(
                f"{{{variable}}} is a relative path, so {path} may start from the current folder or the "
                f"job's. {from_job} is used. For {from_here}, give {{{variable}}} as an absolute path."
            )
        return from_job

    def _files_in_table(self, written: object, table: dict[str, object]) -> dict[str, object]:
        """Locates the files among an edit's settings."""
        found = {}
        for key, setting in _edited_files(table).items():
            # A table that is one variable has been filled already.
            text = written[key] if isinstance(written, dict) else escaped(str(table[key]))
            found[key] = self.value(text, setting)
        return found

    def files(self, written: bool) -> list[tuple[Step, Path]]:
        """Those that the steps write, or read. The job must have passed its check."""
        found: list[tuple[Step, object]] = []
        for step in self.job.steps:
            for key, setting in keys_of(command_of(step)).items():
                is_wanted = isinstance(setting, File | Table) and isinstance(setting, OutputFile) == written
                if is_wanted and key in step.values:
                    with collected_warnings():  # The step gives them when it is done.
                        value = self.value(step.values[key], setting)
                    paths = map(value.get, _edited_files(value)) if isinstance(value, dict) else [value]
                    found += [(step, path) for path in paths]
        return [(step, Path(str(path))) for step, path in found]
