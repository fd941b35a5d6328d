"""`edit`: what the fields of a result's panel do."""

from typing import Any

from ...core.errors import SplineToolsError, suggest
from ...engine import results
from ...engine.settings import Choice, Flag, Number, Owner, Vector
from ...engine.settings.references import find_block
from ...engine.tool import TOOLS
from .fields import table
from .table import step

PLAIN = (Number, Choice, Flag, Vector)
"""The kinds of setting that name nothing else."""


class Edit(results.Results):
    settings: dict[str, Any] = table(None, "The settings to change, by their keys in the tool's own step")

    def check(self) -> None:
        super().check()
        if not self.settings:
            raise SplineToolsError("settings is missing. Give a table, such as { width = 2 }.")
        tools = [TOOLS[self.tool]] if self.tool else TOOLS.values()
        declared = {
            name: each
            for tool in tools
            for name, each in tool.settings.declared.items()
            if name != "bone" and not (name == "object" and isinstance(each, Owner))
        }
        for name, value in self.settings.items():
            if name not in declared:
                raise SplineToolsError(
                    f'there is no setting "{name[:40]}" to change. {suggest(name, declared)}'
                )
            if self.tool and isinstance(declared[name], PLAIN):
                declared[name].checked(value)


@step(Edit)
def edit(settings: Edit) -> None:
    """Change settings of a result that is already in the scene, and rebuild it."""
    recipe = settings.recipes()[-1]
    declared, now = recipe.tool.settings.declared, recipe.tool.read(recipe)
    changes = {
        name: declared[name].from_plain(value, find_block) if name in declared else value
        for name, value in settings.settings.items()
    }
    is_same = (
        isinstance(declared.get(name), PLAIN) and name in now and declared[name].checked(value) == now[name]
        for name, value in changes.items()
    )
    if all(is_same) and not recipe.problem:  # A rebuild could only lose what was done by hand.
        return
    results.edit(settings.object, settings.tool, settings.bone, **changes)
