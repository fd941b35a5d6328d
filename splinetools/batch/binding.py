"""From what a step says to the arguments of its command, by the command's own declarations."""

import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unicodedata import normalize

from bpy.types import ID

from ..core.errors import SplineToolsError, suggest
from ..engine.commands import COMMANDS, Command
from ..engine.settings import REQUIRED, File, Reference, Setting, Text
from .job import Job, Step
from .steps import STEPS
from .steps.fields import OutputFile
from .variables import fill, sole_name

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


@dataclass(frozen=True)
class Scope:
    """A job, with the variables of one run."""

    job: Job
    given: Mapping[str, object]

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
        value = fill(written, {**self.job.variables, **self.given}, not isinstance(setting, Text | Reference))
        if not isinstance(setting, File) or not isinstance(value, str):
            return value
        if not value.strip():
            raise SplineToolsError("it is empty. Give a file's path.")
        # A path that is typed on the command line is meant from where it was typed.
        if sole_name(written) in self.given and (isinstance(setting, OutputFile) or os.path.lexists(value)):
            return str(Path(value).absolute())
        return str(_located(value, self.job.file.parent))

    def files(self, written: bool) -> Iterator[tuple[Step, Path]]:
        """Those that the steps write, or read. The job must have passed its check."""
        for step in self.job.steps:
            for key, setting in keys_of(command_of(step)).items():
                if (
                    key in step.values
                    and isinstance(setting, File)
                    and isinstance(setting, OutputFile) == written
                ):
                    yield step, Path(str(self.value(step.values[key], setting)))
