"""`walk`: a walk as a generator of poses, for `bake`. The bones are keyed along with the object."""

import inspect
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from bpy.types import Object

from ...blender import context
from ...blender.dependencies import Part
from ...core.arrays import Floats
from ...core.errors import SplineToolsError
from ...core.follow.poses import Pose, Poses
from ...core.rotations import matrices_of, unscaled
from ...core.walk.clip import OBJECT, PROPERTY, Motion, Track
from ...engine.inputs import Input
from ...engine.memory import Report
from ...engine.recipe import AnyRecipe, Recipe
from ..follow.baking import Baked
from ..follow.draining import played, running_bake
from ..follow.generators import opening_frame
from ..follow.keying import KeysByPath
from ..path import path_inputs
from . import action, skins, strips
from .channels import Curve
from .planning import Plan, plan
from .settings import BakeWalk
from .tool import WalkKeys


class ScriptedWalk(WalkKeys[Baked]):
    name = "walk"
    label = "Scripted Walk"
    settings = Baked

    def build(self, recipe: Recipe[Baked]) -> None:
        raise SplineToolsError(
            f'The walk of "{recipe.owner.name}" came from a script, and cannot be made again without it. '
            "Run the script again."
        )

    def inputs(self, recipe: Recipe[Baked]) -> Iterator[Input]:
        for key, block in recipe.links():
            if key.startswith("path ") and isinstance(block, Object):
                yield from path_inputs(block)

    def outputs(self, recipe: Recipe[Baked]) -> list[Part]:
        return []


SCRIPTED = ScriptedWalk()


def walk(*args: Any, **kwargs: Any) -> Iterator[Pose]:
    """The armature's poses as it walks a path. It takes the settings of `bake_walk`, but for `repeat`.

    Under `bake` its bones are keyed too, and it turns out of the way that the last move left it facing.
    """
    settings = BakeWalk(*args, **kwargs)
    if settings.repeat:
        raise SplineToolsError("A generator cannot repeat for ever. Give laps, or call bake_walk.")
    return _walk(settings)


walk.__signature__ = inspect.signature(BakeWalk).replace(return_annotation=Iterator[Pose])  # type: ignore[attr-defined]


def _walk(settings: BakeWalk) -> Iterator[Pose]:
    context.view_layer().update()
    baking, turn = running_bake(), None
    if baking and baking.body != settings.armature:
        baking = None  # Another object takes its place, such as a camera.
    if baking:
        settings = settings.changed(frame_start=opening_frame()) if settings.frame_start is None else settings
        last = baking.recording.last.rotation
        turn = matrices_of(np.array([last], float))[0] if baking.recording.has_begun else None
    made = plan(settings, turn)
    early = made.progress.first_frame - (opening_frame() if baking else settings.first_frame)
    if early < 0:
        raise SplineToolsError(
            f"The walk is to start on frame {made.progress.first_frame}, but the move before it lasts until "
            f"frame {made.progress.first_frame - early}. Give it a later frame."
        )
    if baking:
        baking.paths.append(settings.path)
        baking.keyer = keyer = baking.keyer if isinstance(baking.keyer, _Keyer) else _Keyer(settings.armature)
        keyer.plans.append(made)
    places = made.walk.places[np.maximum(np.arange(-early, len(made.walk.places)), 0)]
    yield from played(Poses(places[:, :3, 3], unscaled(places[:, :3, :3])))


@dataclass
class _Keyer:
    """Outside its walks, the bones hold their pose."""

    armature: Object
    plans: list[Plan] = field(default_factory=list)

    def __call__(self, keys: KeysByPath) -> AnyRecipe:
        spans = [each.frames for channels in keys.values() for each in channels]
        frames = np.arange(spans[0][0], spans[0][-1] + 1, dtype=float)
        tracks = {track for each in self.plans for track in each.walk.motion if track.node != OBJECT}
        motion: Motion = {track: self._joined(track, frames) for track in tracks}
        curves = [
            Curve(path, element, "Object Transforms", each)
            for path, channels in keys.items()
            for element, each in enumerate(channels)
        ]
        curves += self.plans[0].puppet.channels.curves(motion, frames)
        action.make_room(self.armature)
        recipe = Recipe.add(self.armature, SCRIPTED, Baked(self.armature))
        action.write(recipe, curves)
        SCRIPTED.sync(recipe)
        strips.uncover(recipe, frames[0], frames[-1], [clip for each in self.plans for clip in each.clips])
        skins.carry(recipe, self.plans[0].puppet.unwalked)
        worst = {name: max(getattr(each.walk, name) for each in self.plans) for name in ("slide", "sinking")}
        Report.of(recipe).figures = {
            "frame_start": int(frames[0]),
            "frame_end": int(frames[-1]),
            "leg_length": self.plans[0].gait.length,
            **worst,
        }
        return recipe

    def _joined(self, track: Track, frames: Floats) -> Floats:
        some = next(each.walk.motion[track] for each in self.plans if track in each.walk.motion)
        joined = np.empty((len(frames), some.shape[1]))
        for each in self.plans:
            values = each.walk.motion.get(track)
            if values is None:
                values = some[:1] if track.node == PROPERTY else each.puppet.at_rest(track)
            rows = (frames - each.progress.first_frame).astype(int)
            chosen = (rows >= 0) | (each is self.plans[0])
            joined[chosen] = values[np.clip(rows[chosen], 0, len(values) - 1)]
        return joined
