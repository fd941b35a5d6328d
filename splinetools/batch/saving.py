"""Writes the scene's recipes as a job that builds them again.

Plain empties become steps. The user's other objects cannot be put into words, so they go into a .blend beside
the job, which its first steps bring in.
"""

import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import bpy
from bpy.types import ID, Collection, Object
from mathutils import Matrix

from ..blender import context, objects
from ..blender.motion import dependencies, is_animated
from ..blender.sampling import current_matrices
from ..core.errors import SplineToolsError, warn
from ..core.ordering import natural_key
from ..engine import live
from ..engine.commands import COMMANDS
from ..engine.recipe import AnyRecipe, recipes_of
from ..engine.settings import File, Owner
from ..engine.settings.values import as_typed
from ..export.recipes import is_made_by_a_tool, references_of
from ..tools.ocean.settings import PRESETS
from ..tools.ocean.tool import OCEAN
from .job import FORMAT_VERSION
from .outputs import Outputs, cannot_write, write_text
from .variables import escaped

Plain = dict[str, Any]


def save_job(file: Path | str) -> list[Path]:
    """Saves the scene's recipes as a job, in JSON if the file ends with .json and else in TOML.

    Returns the files that were written.
    """
    file = Path(file).absolute()
    live.catch_up()
    recipes = _in_order([recipe for each in context.scene().objects for recipe in recipes_of(each)])
    if not recipes:
        raise SplineToolsError("The scene has nothing from Spline Tools to save. Use one of the tools first.")
    used = [block for recipe in recipes for block in (recipe.owner, *references_of(recipe))]
    collections = _by_name({each for each in used if isinstance(each, Collection)})
    members = [member for collection in collections for member in collection.all_objects]
    inputs = _with_relatives([*(each for each in used if isinstance(each, Object)), *members])
    # What an object in the .blend hangs on must be in there with it.
    anchors = {*members, *dependencies(each for each in inputs if not _is_plain_empty(each))}
    empties = [each for each in inputs if each not in anchors]
    others = _by_name(set(inputs) - set(empties))

    steps = [_scene_step()]
    with Outputs() as outputs:
        if others:
            library = file.with_name(f"{file.stem}.inputs.blend")
            _write_library(outputs, library, {*others, *collections})
            names = {"objects": others, "collections": collections}
            steps.append({"tool": "append", "file": library.name})
            steps[-1] |= {key: [each.name for each in blocks] for key, blocks in names.items() if blocks}
        for each, matrix in zip(empties, current_matrices(empties), strict=True):
            steps.append(
                {"tool": "add_object", "kind": "EMPTY", "name": each.name, **_placement(matrix.tolist())}
            )
        for recipe in recipes:
            if recipe.tool.name in COMMANDS:  # Plain baked keys are a leader's work, or are in the .blend.
                steps += _steps_for(recipe, file.parent)
        steps = [{key: _escaped(value) for key, value in step.items()} for step in steps]
        write_text(outputs, file, _as_json(steps) if file.suffix.lower() == ".json" else _as_toml(steps))
        return outputs.commit()[::-1]


def _by_name(blocks: Iterable[Any]) -> list[Any]:
    return sorted(blocks, key=lambda each: natural_key(each.name))


def _in_order(recipes: list[AnyRecipe]) -> list[AnyRecipe]:
    """Each after the results that it reads."""
    ordered: list[AnyRecipe] = []
    waiting = set(recipes)

    def visit(recipe: AnyRecipe) -> None:
        if recipe in waiting:
            waiting.remove(recipe)
            read = dependencies(each for each in references_of(recipe) if isinstance(each, Object))
            earlier = [each for each in recipes_of(recipe.owner) if int(each.key) < int(recipe.key)]
            for other in (*earlier, *(r for each in read if each != recipe.owner for r in recipes_of(each))):
                visit(other)
            ordered.append(recipe)

    for recipe in sorted(recipes, key=lambda each: (each.tool.order, natural_key(each.owner.name))):
        visit(recipe)
    return ordered


def _with_relatives(used: list[Object]) -> list[Object]:
    """The user's own among these objects, what moves them, and what they carry, such as a rig's body."""
    children: dict[Object | None, list[Object]] = {}
    for each in context.scene().objects:
        children.setdefault(each.parent, []).append(each)
    family = list(dict.fromkeys(used))
    for each in family:  # The list grows as it is walked.
        family += children.pop(each, [])
    return _by_name(
        each for each in dependencies(family) if not is_made_by_a_tool(each) and not objects.is_helper(each)
    )


def _is_plain_empty(each: Object) -> bool:
    if each.type != "EMPTY" or each.constraints or each.instance_collection or recipes_of(each):
        return False
    return not is_animated(each) and (each.parent is None or is_made_by_a_tool(each.parent))


def _write_library(outputs: Outputs, library: Path, blocks: set[ID]) -> None:
    try:
        bpy.data.libraries.write(str(outputs.staged(library)), blocks, path_remap="ABSOLUTE", compress=True)
    except (OSError, RuntimeError) as error:
        raise cannot_write(library, error) from None


def _scene_step() -> Plain:
    scene = context.scene()
    step = {"tool": "set_scene", "fps": context.frame_rate(), "unit_scale": context.metres_per_unit()}
    return step | {"frame_start": scene.frame_start, "frame_end": scene.frame_end}


def _placement(matrix: Any) -> Plain:
    location, turn, scale = Matrix(matrix).decompose()
    parts: Plain = {"location": (location, 0), "rotation": (turn.to_euler(), 0), "scale": (scale, 1)}
    return {
        key: [as_typed(value) + 0.0 for value in values[:]]
        for key, (values, usual) in parts.items()
        if any(abs(value - usual) > 1e-6 * usual for value in values[:])
    }


def _steps_for(recipe: AnyRecipe, folder: Path) -> Iterator[Plain]:
    owner, tool = recipe.owner, recipe.tool
    try:
        values = recipe.settings.values()
    except SplineToolsError as error:
        raise SplineToolsError(f'The {tool.label} of "{owner.name}" cannot be saved. {error}') from None
    if tool.edited_by_hand(recipe):
        warn(f'"{owner.name}" was edited by hand. The job builds it without those edits.')
    is_new = is_made_by_a_tool(owner) and recipe == recipes_of(owner)[0]
    step: Plain = {"tool": tool.name, **({"name": owner.name} if is_new else {})}
    usual = {name: setting.default for name, setting in tool.settings.declared.items()}
    usual |= PRESETS[values["preset"]] if tool is OCEAN else {}
    for name, setting in tool.settings.declared.items():
        value = values[name]
        if isinstance(setting, File):
            step[name] = _relative(bpy.path.abspath(value), folder)
        elif value is not None and value != usual[name] and not (is_new and isinstance(setting, Owner)):
            step[name] = setting.to_plain(value)
    yield step
    # A path through waypoints lies where they do, wherever its object is.
    if is_new and "waypoints" not in step and (placement := _placement(owner.matrix_world)):
        yield {"tool": "set_object", "object": owner.name, **placement}


def _relative(file: str, folder: Path) -> str:
    try:
        return Path(os.path.relpath(file, folder)).as_posix()
    except ValueError:  # It is on another drive.
        return Path(file).as_posix()


def _escaped(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_escaped(part) for part in value]
    return escaped(value) if isinstance(value, str) else value


def _as_json(steps: list[Plain]) -> str:
    return json.dumps({"version": FORMAT_VERSION, "step": steps}, indent=2, ensure_ascii=False) + "\n"


def _as_toml(steps: list[Plain]) -> str:
    """TOML spells numbers, text and lists as JSON does, but for the delete character."""
    lines = [f"version = {FORMAT_VERSION}"]
    for step in steps:
        lines += [
            "",
            "[[step]]",
            *(f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in step.items()),
        ]
    return "\n".join(lines).replace("\x7f", "\\u007f") + "\n"
