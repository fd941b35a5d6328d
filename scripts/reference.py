"""Writes docs/reference.md from the settings' declarations. Run it with a Python that has bpy."""

import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(1, str(ROOT))

import bpy  # noqa: E402, F401 (mathutils comes with it)

from splinetools.batch.binding import keys_of  # noqa: E402
from splinetools.batch.steps import STEPS  # noqa: E402
from splinetools.engine.commands import COMMANDS, Command  # noqa: E402
from splinetools.engine.settings import REQUIRED, Choice, Setting  # noqa: E402

PAGE = ROOT / "docs" / "reference.md"

_INTRODUCTION = """\
# Reference

<!-- Written by scripts/reference.py. Edit the declarations, not this page. -->

Each tool is a Python function, an operator `bpy.ops.splinetools.<name>` and a job step, with these settings.
The [job steps](#job-steps) at the end are for job files alone.

A number may be text with a unit, such as `"200 km/h"`. A setting whose default is `None` may be left out.
In the sidebar, such a number shows as an **Auto** button.
"""


def page() -> str:
    tools = sorted(COMMANDS.values(), key=lambda each: each.name)
    steps = sorted(STEPS.values(), key=lambda each: each.name)
    lines = [_INTRODUCTION, "## Tools\n", _links(tools)]
    for tool in tools:
        lines += _section(tool, tool.settings.declared)
    lines += ["## Job steps\n", _links(steps)]
    for step in steps:
        lines += _section(step, keys_of(step))
    return "\n".join(lines)


def _links(commands: list[Command]) -> str:
    return ", ".join(f"[{each.name}](#{each.name})" for each in commands) + "\n"


def _section(command: Command, settings: dict[str, Setting]) -> Iterator[str]:
    yield f"### {command.name}\n\n{command.summary}\n"
    yield "| Setting | Default | Takes | What it does |\n| --- | --- | --- | --- |"
    for name, setting in settings.items():
        cells = (f"`{name}`", _default(setting.default), setting.accepts(), _meaning(setting))
        yield f"| {' | '.join(cell.replace('|', '&#124;') for cell in cells)} |"
    yield ""


def _default(value: object) -> str:
    if value is REQUIRED:
        return "required"
    return f"`{value:.6g}`" if isinstance(value, float) else f"`{value}`" if value != "" else "empty"


def _meaning(setting: Setting) -> str:
    choice = getattr(setting, "item", setting)
    items = choice.items() if isinstance(choice, Choice) else []
    return "<br>".join(
        [setting.description, *(f"`{name}`: {tip}" for name, label, tip, _ in items if tip != label)]
    )


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
