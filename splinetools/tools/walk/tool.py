"""`bake_walk`: an action in which a character walks a path, made again when its inputs change."""

from collections.abc import Iterator

import numpy as np
from bpy.types import ID, Action, Object

from ...blender import channels, keys
from ...blender.dependencies import Aspect, Part, place_of, space_of
from ...blender.keys import read_column
from ...blender.skeleton import pose_bones
from ...blender.states import fcurve_state
from ...core.arrays import Floats
from ...core.digest import digest
from ...core.errors import collected_warnings
from ...core.follow.progress import Fitted, fitted_to_frames
from ...core.follow.route import Route
from ...core.follow.timetable import stops_of
from ...engine.commands import command
from ...engine.inputs import FRAME_RATE, Input, Measured, Sampled
from ...engine.memory import Report
from ...engine.recipe import Recipe
from ...engine.settings import Values
from ...engine.tool import S, Tool
from ..follow import progress, retiming, ticks, timetable
from ..follow.progress import Retimable
from ..follow.timings import timetable_of
from ..path import path_inputs
from . import action, ground, renaming, skeleton, skins, strips
from .channels import playing
from .cycles import own_cycle
from .planning import Plan, path_of, plan
from .settings import BakeWalk
from .targets import targets_of

_SHAPING = ("co", "handle_left", "handle_right", "interpolation")


class WalkKeys(Tool[S]):
    """A result that is an action of its own."""

    def edited_by_hand(self, recipe: Recipe[S]) -> bool:
        return action.is_edited(recipe)

    def written(self, recipe: Recipe[S]) -> tuple[ID | None, tuple[str, ...]]:
        return action.written(recipe)

    def sync(self, recipe: Recipe[S]) -> None:
        renaming.sync(recipe)
        action.keep_rest_in_place(recipe)

    def remove(self, recipe: Recipe[S]) -> None:
        strips.cover(recipe)
        action.clear(recipe)
        skins.put_down(recipe)

    def freeze(self, recipe: Recipe[S], frames: range) -> None:
        action.keep_sources(recipe)


class WalkTool(WalkKeys[BakeWalk], Retimable):
    name = "bake_walk"
    label = "Walk"
    settings = BakeWalk

    def build(self, recipe: Recipe[BakeWalk]) -> None:
        progress.prepare(recipe, "WAYPOINTS")
        if curve := progress.progress_of(recipe):
            path = path_of(recipe.settings)
            progress.keep_on_waypoints(recipe, Route.along(path, laps=recipe.settings.laps), path)
        made = plan(recipe.settings, curve=progress.progress_of(recipe))
        frames = made.progress.first_frame + np.arange(len(made.progress.distances), dtype=float)
        action.write(
            recipe, list(made.puppet.channels.curves(made.walk.motion, frames)), recipe.settings.repeat
        )
        strips.uncover(recipe, frames[0], frames[-1], made.clips)
        skins.carry(recipe, made.puppet.unwalked)
        skeleton.note_legs(recipe, made.puppet, made.gait)
        timetable.offer_rows(recipe)
        timetable.tie(recipe)
        retiming.note_visits(recipe, None if curve else _visits(recipe.settings, made))
        ticks.note_ticks(recipe, made.progress.first_frame, made.walk.places[:, :3, 3])
        progress.keep_spare(recipe)
        Report.of(recipe).figures = made.figures

    def fit(self, recipe: Recipe[BakeWalk], timing: str) -> Fitted:
        settings = recipe.settings.changed(timing=timing)
        with collected_warnings():  # The build that follows gives them.
            made = plan(settings)
        visits = _visits(settings, made)
        is_given = np.diff(visits)[:, 0] > 0
        is_given[np.flatnonzero([each is not None for each in settings.arrivals or ()])] = True
        shares = made.progress.distances / (made.path.length * settings.laps)
        return fitted_to_frames(made.progress.first_frame, shares, visits[is_given].ravel())

    def separate(self, recipe: Recipe[BakeWalk], shared: list[str]) -> None:
        progress.separate(recipe)

    def write(self, recipe: Recipe[BakeWalk], values: Values) -> None:
        timetable.untie(recipe)
        super().write(recipe, values)

    def sync(self, recipe: Recipe[BakeWalk]) -> None:
        super().sync(recipe)
        if changes := timetable.follow_waypoints(recipe):
            recipe.write_values({**recipe.values, **changes})
            timetable.tie(recipe)
            retiming.note_table(recipe)
        retiming.settle(recipe, in_use=recipe.values["timing"] == "WAYPOINTS")

    def inputs(self, recipe: Recipe[BakeWalk]) -> Iterator[Input]:
        settings, armature = recipe.settings, recipe.owner
        yield from (*path_inputs(settings.path), FRAME_RATE)
        yield from ground.inputs(settings)
        yield Measured(lambda: settings.first_frame)
        yield Sampled(space_of(armature))
        yield Measured(lambda: channels.space_state(armature))
        yield from skeleton.inputs(recipe)
        yield from progress.inputs(recipe)
        cycle = settings.cycle or own_cycle(armature)
        clips = [(armature, cycle), (armature, settings.idle)]
        clips += [(each, keys.action_of(each)) for each in targets_of(armature, cycle)]
        yield Measured(
            lambda: [clip and _clip_state(owner, clip) for owner, clip in clips], [clip for _, clip in clips]
        )

    def outputs(self, recipe: Recipe[BakeWalk]) -> list[Part]:
        armature = recipe.owner
        bones = [place_of(armature, bone.name) for bone in pose_bones(armature) if not bone.parent]
        return [Part(armature, Aspect.ORIGIN), Part(armature), *bones]


def _visits(settings: BakeWalk, made: Plan) -> Floats:
    """For each row of the timetable, the frames on which it is reached and left."""
    table = timetable_of(settings.path, made.path, settings.arrivals, settings.holds)
    reached = np.searchsorted(made.progress.distances, stops_of(made.path) - 1e-9 * made.path.length)
    reached = np.where(np.isnan(table.arrivals), made.progress.first_frame + reached, table.arrivals)
    return np.column_stack([reached, reached + table.holds])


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
    settings = settings.changed(**retiming.started(settings.frame_start, settings.arrivals))
    armature = settings.armature
    cycle = settings.cycle or own_cycle(armature)
    if len({len(column) for column in (settings.arrivals, settings.holds) if column}) > 1:
        plan(settings.changed(timing="WAYPOINTS"))  # Stored side by side, the shorter would pass.
    action.make_room(armature)
    Recipe.add(armature, WALK, settings.changed(cycle=cycle, frame_start=settings.first_frame)).build()
    return armature
