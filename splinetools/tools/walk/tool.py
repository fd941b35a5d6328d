"""`bake_walk`: an action in which a character walks a path, made again when its inputs change."""

from collections.abc import Iterator

import numpy as np
from bpy.types import ID, Action, Object

from ...blender import channels
from ...blender.dependencies import Aspect, Part, place_of, space_of
from ...blender.keys import read_column
from ...blender.skeleton import pose_bones
from ...blender.states import fcurve_state
from ...core.digest import digest
from ...engine.commands import command
from ...engine.inputs import FRAME_RATE, Input, Measured, Sampled
from ...engine.memory import Report
from ...engine.recipe import Recipe
from ...engine.settings import Values
from ...engine.tool import S, Tool
from ..follow import timetable
from ..path import path_inputs
from . import action, ground, skeleton
from .channels import playing
from .cycles import own_cycle
from .planning import plan
from .settings import BakeWalk

_SHAPING = ("co", "handle_left", "handle_right", "interpolation")


class WalkKeys(Tool[S]):
    """A result that is an action of its own."""

    def edited_by_hand(self, recipe: Recipe[S]) -> bool:
        return action.is_edited(recipe)

    def written(self, recipe: Recipe[S]) -> tuple[ID | None, tuple[str, ...]]:
        return action.written(recipe)

    def remove(self, recipe: Recipe[S]) -> None:
        action.clear(recipe)

    def freeze(self, recipe: Recipe[S], frames: range) -> None:
        action.keep_sources(recipe)


class WalkTool(WalkKeys[BakeWalk]):
    name = "bake_walk"
    label = "Walk"
    settings = BakeWalk

    def build(self, recipe: Recipe[BakeWalk]) -> None:
        made = plan(recipe.settings)
        frames = made.progress.first_frame + np.arange(len(made.progress.distances), dtype=float)
        action.write(
            recipe, list(made.puppet.channels.curves(made.walk.motion, frames)), recipe.settings.repeat
        )
        skeleton.note_legs(recipe, made.puppet, made.gait)
        timetable.offer_rows(recipe)
        timetable.tie(recipe)
        Report.of(recipe).figures = made.figures

    def write(self, recipe: Recipe[BakeWalk], values: Values) -> None:
        timetable.untie(recipe)
        super().write(recipe, values)

    def sync(self, recipe: Recipe[BakeWalk]) -> None:
        if changes := timetable.follow_waypoints(recipe):
            recipe.write_values({**recipe.values, **changes})
            timetable.tie(recipe)

    def inputs(self, recipe: Recipe[BakeWalk]) -> Iterator[Input]:
        settings, armature = recipe.settings, recipe.owner
        yield from (*path_inputs(settings.path), FRAME_RATE)
        yield from ground.inputs(settings)
        yield Measured(lambda: settings.first_frame)
        yield Sampled(space_of(armature))
        yield Measured(lambda: channels.space_state(armature))
        yield from skeleton.inputs(recipe)
        clips = [settings.cycle or own_cycle(armature), settings.idle]
        yield Measured(lambda: [each and _clip_state(armature, each) for each in clips], clips)

    def outputs(self, recipe: Recipe[BakeWalk]) -> list[Part]:
        armature = recipe.owner
        bones = [place_of(armature, bone.name) for bone in pose_bones(armature) if not bone.parent]
        return [Part(armature, Aspect.ORIGIN), Part(armature), *bones]


def _clip_state(armature: Object, clip: Action) -> str:
    """Without the data paths, so that renaming a bone changes nothing."""
    fcurves = playing(armature, clip)
    columns = [read_column(each, name).ravel() for each in fcurves for name in _SHAPING]
    modified = (list(fcurve_state(each))[1:] for each in fcurves if each.modifiers)
    return digest(
        np.concatenate([np.empty(0), *columns]), modified, clip.use_frame_range and clip.frame_range[:]
    )


WALK = WalkTool()


@command(BakeWalk)
def bake_walk(settings: BakeWalk) -> Object:
    """Have a character walk a path in its own cycle, with its feet planted on the ground."""
    armature = settings.armature
    cycle = settings.cycle or own_cycle(armature)
    if len({len(column) for column in (settings.arrivals, settings.holds) if column}) > 1:
        plan(settings)  # Stored side by side, the shorter would pass.
    action.make_room(armature)
    Recipe.add(armature, WALK, settings.changed(cycle=cycle, frame_start=settings.first_frame)).build()
    return armature
