"""Does a job's steps in the current scene."""

import math
from collections.abc import Callable, Mapping
from pathlib import Path

import bpy
from bpy.types import ID, Collection, Object

from ..blender import context, objects, progress
from ..core.errors import SplineToolsError, warn
from ..core.outputs import Outputs
from ..engine.commands import changing_scene
from ..engine.recipe import AnyRecipe, recipes_of
from ..engine.settings import Setting
from ..engine.settings.references import find_block
from ..tools.path import waypoints_of
from .binding import Scope, command_of
from .checking import check_files, check_steps, names_among
from .job import Step, read_job
from .steps.fields import OutputFile
from .steps.placing import numbered_collection


def run_job(file: Path | str, variables: Mapping[str, object] | None = None) -> list[Object]:
    """Runs a job file in the current scene, and returns the objects that it made.

    If a step fails, the scene is left as it was.
    """
    scope = Scope(read_job(Path(file)), variables or {})
    check_steps(scope, names_among(bpy.data))
    check_files(scope)
    with Outputs() as outputs, changing_scene():
        builder = Builder(scope, outputs.staged, fits_range=not context.scene().objects)
        made: list[Object] = []
        for step in progress.shown(scope.job.steps):
            try:
                made += builder.do(step)[0]
            except SplineToolsError as error:
                raise SplineToolsError(f"{scope.job.file.name}, {step}: {error}") from None
        outputs.commit()
    return [each for each in made if objects.exists(each)]


class Builder:
    def __init__(self, scope: Scope, staged: Callable[[Path], Path], fits_range: bool) -> None:
        self.scope, self.staged = scope, staged
        self.fits_range = fits_range
        """Whether the scene's frame range is still free to follow the keys."""
        self.named: dict[str, Object] = {}
        """What each name in the job stands for, since Blender changes one that is taken or too long."""

    def do(self, step: Step) -> tuple[list[Object], list[AnyRecipe]]:
        """Returns the objects that the step made, and the results that it made or changed."""
        command = command_of(step)
        arguments = self.scope.arguments(step, self._find)
        for name, setting in command.settings.declared.items():
            if isinstance(setting, OutputFile) and name in arguments:
                arguments[name] = str(self.staged(Path(arguments[name])))
        before = {each.session_uid: {r.key for r in recipes_of(each)} for each in bpy.data.objects}
        # A step may number the waypoints again, and in the job they keep the names that they had.
        waypoints = waypoints_of(path) if isinstance(path := arguments.get("path"), Object) else []
        self.named = {each.name: each for each in waypoints if each} | self.named
        result = command.function(**arguments)
        if step.tool == "insert_waypoint":
            self.named.setdefault(f"{arguments['path'].name[:50]} {len(waypoints) + 1}", result)

        made = [e for e in bpy.data.objects if e.session_uid not in before and not objects.is_helper(e)]
        if isinstance(result, dict):  # From another file, by the names that they have there.
            self.named |= {name: each for name, each in result.items() if objects.exists(each)}
        if result in made and (name := arguments.get("name", "")):
            self.named[name] = result
            if result.name != name:
                warn(f'The name "{name}" is taken or too long, so the new object is "{result.name}".')
        if step.tool == "set_scene" and arguments.keys() & {"frame_start", "frame_end"}:
            self.fits_range = False
        if self.fits_range:
            _fit_range()
        given = [each for each in arguments.values() if isinstance(each, Object) and objects.exists(each)]
        recipes = [recipe for each in dict.fromkeys([*made, *given]) for recipe in recipes_of(each)]
        new = [recipe for recipe in recipes if recipe.key not in before.get(recipe.owner.session_uid, ())]
        changed = [recipe for recipe in recipes if recipe.tool.name == arguments.get("tool", step.tool)]
        return made, new or changed[-1:]

    def _find(self, name: str, kind: type[ID], setting: Setting) -> ID:
        found: ID | None = self.named.get(name) if kind is Object else None
        if kind is Collection:
            found = numbered_collection(name)
        if found is None or not objects.exists(found):
            found = find_block(name, kind)
        types = getattr(setting, "types", ())
        if isinstance(found, Object) and types and found.type not in types:
            # The name of an imported model stands for its one armature, curve or mesh.
            parts = [each for each in found.children_recursive if each.type in types]
            return parts[0] if len(parts) == 1 and found.type == "EMPTY" else found
        return found


def _fit_range() -> None:
    scene = context.scene()
    animations = (each.animation_data for each in scene.objects)
    ranges = [animation.action.frame_range for animation in animations if animation and animation.action]
    last = max((math.ceil(each[1] - 1e-3) for each in ranges), default=0)
    if last > scene.frame_start:
        scene.frame_end = last
