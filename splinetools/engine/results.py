"""What can be done to any tool's result: change it, rebuild it, freeze it, remove it."""

from typing import Any

from bpy.types import Object

from ..blender import context, objects
from ..core.errors import SplineToolsError, suggest
from .commands import changing_scene, command
from .graph import in_order
from .recipe import AnyRecipe, recipes_of
from .settings import REQUIRED, Owner, Settings, Unit, bone, frame, owner, text, whole
from .settings.references import with_editable_owner
from .tool import TOOLS


class Results(Settings):
    object: Object = owner("The object that a tool made or changed")
    tool: str | None = text(None, "Only what this tool added, such as add_float; all of it if empty")
    bone: str | None = bone(None, "Only what was added to this bone", of="object")

    def check(self) -> None:
        if self.tool is not None and self.tool not in TOOLS:
            raise SplineToolsError(f'There is no tool "{self.tool}". {suggest(self.tool, TOOLS)}')

    def recipes(self) -> list[AnyRecipe]:
        found = recipes_of(self.object, TOOLS[self.tool] if self.tool else None)
        for recipe in found if objects.is_editable(self.object) else ():
            recipe.sync()
        found = [each for each in found if each.exists]
        found = [each for each in found if self.bone is None or each.values.get("bone") == self.bone]
        if not found:
            where = f' on the bone "{self.bone}"' if self.bone else ""
            raise SplineToolsError(
                f'"{self.object.name}" has nothing from {self.tool or "Spline Tools"}{where}. '
                "Choose an object that the tool made or changed."
            )
        return found


@command(Results)
def remove(which: Results) -> None:
    """Take off what the tools added. An object that a tool made is deleted, and its inputs stay."""
    recipes = which.recipes()
    if any(recipe.tool.makes_object for recipe in recipes):
        if which.object.override_library and any(
            each.override_library for each in which.object.users_collection
        ):
            raise SplineToolsError(
                f'"{which.object.name}" is part of a library override, and would be back when the file is '
                "opened. Hide it, or remove it in the library's own file."
            )
        recipes = recipes_of(which.object)
        objects.delete(which.object)
    for recipe in reversed(recipes):
        recipe.remove()


@command(Results)
def rebuild(which: Results) -> None:
    """Build the result again from its settings, overwriting any edits made to it by hand."""
    for recipe in in_order(which.recipes()):
        recipe.build()


class Freeze(Settings):
    object: Object = owner("The object to freeze")
    frame_start: int | None = frame(None, "First frame; the scene's if not given")
    frame_end: int | None = frame(None, "Last frame; the scene's if not given")
    step: int = whole(1, "Frames from one key or shape key to the next", unit=Unit.FRAMES, min=1, max=1000)

    def frames(self) -> range:
        played = context.keyed_frames(self.frame_start, self.frame_end)
        return range(played.start, played.stop, self.step)


@command(Freeze)
def freeze(settings: Freeze) -> None:
    """Turn what is live into plain keys and shape keys.

    A tool gets a range whose `stop - 1` is the last frame, which the step may not land on.
    """
    frames = settings.frames()
    for recipe in in_order(Results(settings.object).recipes()):
        if recipe.exists:  # A tool may freeze all its recipes on the object in one go.
            recipe.tool.freeze(recipe, frames)
        if recipe.exists:
            recipe.forget()


def settings_of(object: Object, tool: str | None = None, bone: str | None = None) -> dict[str, Any]:
    """The settings of the object's newest result, or of the one that `tool` and `bone` pick."""
    recipe = Results(object, tool, bone).recipes()[-1]
    return recipe.values


def edit(
    object: Object = REQUIRED, /, tool: str | None = None, bone: str | None = None, **changes: Any
) -> None:
    """Changes settings of the result that `settings_of` would pick, and rebuilds it.

    The keyword `object` is a setting if the result is given by position, and otherwise the result.
    """
    if object is REQUIRED:
        object = changes.pop("object", None)
    with changing_scene():
        recipe = with_editable_owner(Results(object, tool, bone)).recipes()[-1]
        values, declared = recipe.values, recipe.tool.settings.declared
        for name in changes.keys() - values.keys():
            raise SplineToolsError(f'{recipe.tool.name} keeps no setting "{name}". {suggest(name, values)}')
        for name, value in changes.items():
            if isinstance(declared[name], Owner) and declared[name].checked(value) != values[name]:
                raise SplineToolsError(
                    f"{name}: a result cannot move to another object. Use {recipe.tool.name} on that one."
                )
        if recipe.tool.edited_by_hand(recipe):
            raise SplineToolsError(
                f'"{recipe.owner.name}" was edited by hand. Call rebuild first to overwrite that.'
            )
        displaced = {declared[name].instead_of for name, value in changes.items() if value is not None} - {""}
        recipe.write(recipe.tool.settings(**{**values, **dict.fromkeys(displaced), **changes}))
        recipe.build()
