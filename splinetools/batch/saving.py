"""Writes the scene as a job that builds it again.

Plain empties and untouched results become steps. The rest cannot be put into words, so it goes into a .blend
beside the job, which its first steps bring in.
"""

import json
import os
from collections.abc import Iterator
from pathlib import Path

import bpy
from bpy.types import ID, Object
from mathutils import Matrix

from ..blender import context
from ..blender.drivers import drivers_of
from ..blender.keys import fcurves_of
from ..blender.objects import in_natural_order
from ..blender.sampling import current_matrices
from ..core.errors import SplineToolsError
from ..core.outputs import Outputs, cannot_write, write_text
from ..engine import live
from ..engine.commands import COMMANDS
from ..engine.recipe import AnyRecipe, recipes_of
from ..engine.settings import File
from ..engine.settings.values import as_typed
from .job import FORMAT_VERSION
from .recipes import is_made_by_a_tool
from .sorting import arguments_of, sort_objects
from .steps.editing import PLAIN
from .variables import escaped

Plain = dict[str, object]


def save_job(file: Path | str) -> list[Path]:
    """Saves the scene as a job, in JSON if the file ends with .json and else in TOML.

    Returns the files that were written.
    """
    file, scene = Path(file).absolute(), context.scene()
    live.catch_up()
    if not scene.objects:
        raise SplineToolsError("The scene has nothing to save. Use one of the tools first.")
    parts = sort_objects()
    live.catch_up()
    steps = [_scene_step()]
    with Outputs() as outputs:
        if parts.whole or parts.followers or scene.world or scene.collection.children:
            library = file.with_name(f"{file.stem}.inputs.blend")
            _write_library(outputs, library)
            lists = {"without": parts.made, "without_results": parts.followers}
            names = {
                key: [each.name for each in in_natural_order(some)] for key, some in lists.items() if some
            }
            steps.append({"tool": "append_scene", "file": library.name, "scene": scene.name, **names})
        empties = [each for each in in_natural_order(parts.made) if not recipes_of(each)]
        for each, matrix in zip(empties, current_matrices(empties), strict=True):
            place = _placement(Matrix(matrix.tolist())) | _home(each)
            steps.append({"tool": "add_object", "kind": "EMPTY", "name": each.name, **place})
        steps += [step for each in in_natural_order(parts.whole) for step in _edits_for(each)]
        for recipe in _after_what_they_name(parts.made | parts.followers):
            if recipe.tool.name in COMMANDS:  # The keys of a group's members are their leader's work.
                steps += _steps_for(recipe, file.parent)
        job = [{key: _escaped(value) for key, value in step.items()} for step in steps]
        write_text(outputs, file, _as_json(job) if file.suffix.lower() == ".json" else _as_toml(job))
        return outputs.commit()[::-1]


def _after_what_they_name(owners: set[Object]) -> list[AnyRecipe]:
    """Their recipes. The engine's order would not do: a step may name an object and not read its result."""
    ordered: list[AnyRecipe] = []
    waiting = set(owners)

    def visit(owner: ID) -> None:
        if isinstance(owner, Object) and owner in waiting:
            waiting.remove(owner)
            for recipe in recipes_of(owner):
                for block in recipe.references:
                    visit(block)
                ordered.append(recipe)

    for owner in in_natural_order(owners):
        visit(owner)
    return ordered


def _write_library(outputs: Outputs, library: Path) -> None:
    try:
        partial = str(outputs.staged(library))
        bpy.data.libraries.write(partial, {context.scene()}, path_remap="ABSOLUTE", compress=True)
    except (OSError, RuntimeError) as error:
        raise cannot_write(library, error) from None


def _scene_step() -> Plain:
    scene = context.scene()
    step: Plain = {"tool": "set_scene", "fps": context.frame_rate(), "unit_scale": context.metres_per_unit()}
    return step | {"frame_start": scene.frame_start, "frame_end": scene.frame_end}


def _placement(matrix: Matrix) -> Plain:
    location, turn, scale = matrix.decompose()
    parts = {"location": (location[:], 0), "rotation": (turn.to_euler()[:], 0), "scale": (scale[:], 1)}
    return {
        key: [as_typed(value) + 0.0 for value in values]
        for key, (values, usual) in parts.items()
        if any(abs(value - usual) > 1e-6 * usual for value in values)
    }


def _home(each: Object) -> Plain:
    (home,) = each.users_collection
    return {} if home == context.scene().collection else {"collection": home.name}


def _steps_for(recipe: AnyRecipe, folder: Path) -> Iterator[Plain]:
    owner, is_new = recipe.owner, is_made_by_a_tool(recipe.owner)
    step: Plain = {"tool": recipe.tool.name, **({"name": owner.name} if is_new else {})}
    for name, value in arguments_of(recipe).items():
        setting = recipe.tool.settings.declared[name]
        is_file = isinstance(setting, File)
        step[name] = _relative(bpy.path.abspath(str(value)), folder) if is_file else setting.to_plain(value)
    yield step
    # A path through waypoints lies where they do, wherever its object is.
    if is_new and (place := ({} if "waypoints" in step else _placement(owner.matrix_world)) | _home(owner)):
        yield {"tool": "set_object", "object": owner.name, **place}


def _edits_for(owner: Object) -> Iterator[Plain]:
    """These change nothing as they stand. They show the settings of results that come from the .blend."""
    is_keyed = any(e.data_path.startswith("modifiers") for e in (*fcurves_of(owner), *drivers_of(owner)))
    newest = {(each.tool, each.tool.read(each).get("bone")): each for each in recipes_of(owner)}
    for (tool, bone), recipe in newest.items():
        if recipe.problem or tool.name not in COMMANDS or owner.library:
            continue
        declared = tool.settings.declared
        settings = {
            name: declared[name].to_plain(value)
            for name, value in arguments_of(recipe).items()
            if isinstance(declared[name], PLAIN) and (declared[name].stored or not is_keyed)
        }
        if settings:
            which = {"object": owner.name, "of": tool.name, **({"bone": bone} if bone else {})}
            yield {"tool": "edit", **which, "settings": settings}


def _relative(file: str, folder: Path) -> str:
    try:
        return Path(os.path.relpath(file, folder)).as_posix()
    except ValueError:  # It is on another drive.
        return Path(file).as_posix()


def _escaped(value: object) -> object:
    if isinstance(value, list | tuple):
        return [_escaped(part) for part in value]
    return escaped(value) if isinstance(value, str) else value


def _as_json(steps: list[Plain]) -> str:
    return json.dumps({"version": FORMAT_VERSION, "step": steps}, indent=2, ensure_ascii=False) + "\n"


def _as_toml(steps: list[Plain]) -> str:
    lines = [f"version = {FORMAT_VERSION}"]
    for step in steps:
        lines += [
            "",
            "[[step]]",
            *(f"{key} = {_toml_value(value)}" for key, value in step.items()),
        ]
    return "\n".join(lines) + "\n"


def _toml_value(value: object) -> str:
    """TOML spells numbers, text and lists as JSON does, but for the delete character."""
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{key} = {_toml_value(part)}' for key, part in value.items())} }}"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
