"""The `splinetools` command. It loads Blender only once the arguments are sound."""

import argparse
import math
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn

from ..core.errors import suggest
from . import DEMO, interrupts
from .console import say_error

_EPILOG = """\
example:
  splinetools run lap.toml --each "circuits/*.csv" --out "out/{stem}.glb" --jobs 4 --report report.json

exit status: 0 if all went well, 1 if a run failed, 2 if the call or the job file is wrong"""
_SUMMARIES = {
    "run": "run a job file",
    "check": "check a job file, its inputs and its outputs, and do no work",
    "demo": "build the demo scene, with the tools at work on an island",
}


def main(argv: Sequence[str] | None = None) -> int:
    try:
        options = _parse(list(sys.argv[1:] if argv is None else argv))
    except SystemExit as stop:
        return int(stop.code or 0)
    try:
        with interrupts.noting_signals():
            from .dispatch import carry_out

            return carry_out(options)
    except KeyboardInterrupt:
        say_error("Interrupted.")
        return interrupts.exit_status()


class _Parser(argparse.ArgumentParser):
    def __init__(self, prog: str, description: str | None = None, **_: object) -> None:
        layout = argparse.RawDescriptionHelpFormatter
        super().__init__(prog, None, description, _EPILOG, formatter_class=layout, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message}\nSee {self.prog} --help.\n")


def _parse(arguments: list[str]) -> argparse.Namespace:
    parser = _Parser("splinetools", description="Build, check and export Blender scenes from job files.")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary in _SUMMARIES.items():
        _add_options(commands.add_parser(name, help=summary, description=summary), name == "demo")
    child = commands.add_parser("work")  # How the command calls itself; not for users.
    child.add_argument("ticket", type=Path)
    child.add_argument("--verbose", action="store_true")

    if arguments and not arguments[0].startswith("-") and arguments[0] not in commands.choices:
        parser.error(f'there is no command "{arguments[0]}". {suggest(arguments[0], _SUMMARIES)}')
    options, unknown = parser.parse_known_args(arguments or ["--help"])
    if unknown:
        command = commands.choices[options.command]
        mend = suggest(unknown[0].partition("=")[0], command._option_string_actions)
        command.error(f'"{unknown[0]}" is not understood. {mend}')
    return options


def _add_options(parser: argparse.ArgumentParser, is_demo: bool) -> None:
    def add(flag: str, metavar: str, help: str, **details: Any) -> None:
        parser.add_argument(flag, metavar=metavar, help=help, **details)

    if is_demo:
        parser.set_defaults(job=DEMO, blend=[], each=[], set=[], jobs=1, skip_done=False, overwrite=False)
    else:
        many: dict[str, Any] = {"action": "extend", "nargs": "+", "default": []}
        add("job", "JOB", "a TOML or JSON job file", type=Path)
        add("--blend", "FILE", "start from each of these .blend files: sets {blend} and {stem}", **many)
        add(
            "--each", "PATTERN", "run once for each file, or each in a folder: sets {file} and {stem}", **many
        )
        add("--set", "NAME=VALUE", "set a variable", action="append", default=[])
    add(
        "--out",
        "FILE",
        "write a .blend, .glb or .fbx; may be repeated",
        action="append",
        default=[],
        required=is_demo,
    )
    add("--report", "FILE", "write a JSON report, also after a failure", type=Path)
    add("--timeout", "SECONDS", "stop a run that takes longer", type=_positive(float))
    if not is_demo:
        add("--jobs", "N", "how many runs go side by side (default: 1)", type=_positive(int), default=1)
        parser.add_argument(
            "--skip-done", action="store_true", help="skip a run that was done, if nothing has changed since"
        )
        parser.add_argument(
            "--overwrite", action="store_true", help="let a run's output replace its own input"
        )
    parser.add_argument("--verbose", action="store_true", help="show what Blender prints")


def _positive(kind: Callable[[str], float]) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not 0 < kind(text) < math.inf:
            raise argparse.ArgumentTypeError(f"give a number above 0, not {text}")
        return kind(text)

    return number
