"""Lets NLA strips that carry the character, such as an earlier walk, play outside a walk's frames."""

from collections.abc import Collection

import numpy as np
from bpy.types import Action, Object

from ...blender import keys, rollback
from ...blender.types import Struct
from ...engine.memory import Memory
from ...engine.recipe import AnyRecipe
from ..follow import mixing

_STILL = 1e-4
"""Importers key the object's location too, with some noise."""


class Uncovered(Memory):
    extrapolation: str | None = None
    """That of the armature's action, before the walk changed it."""


def uncover(recipe: AnyRecipe, first: float, last: float, clips: Collection[Action | None]) -> None:
    """The walk goes on holding its last pose, unless a strip comes after it. Its own `clips` stay hidden."""
    cover(recipe)
    animation: Struct = recipe.owner.animation_data
    strips = _carrying(recipe.owner, clips)
    if any(each.frame_end > last for each in strips):
        wanted = "NOTHING"
    elif any(each.frame_start < first for each in strips):
        wanted = "HOLD_FORWARD"
    else:
        return
    if animation.action_extrapolation != "NOTHING":
        Uncovered.of(recipe).extrapolation = animation.action_extrapolation
        rollback.assign(animation, "action_extrapolation", wanted)


def cover(recipe: AnyRecipe) -> None:
    facts, animation = Uncovered.of(recipe), recipe.owner.animation_data
    if facts.extrapolation and animation:
        rollback.assign(animation, "action_extrapolation", facts.extrapolation)
        facts.extrapolation = None


def _carrying(armature: Object, clips: Collection[Action | None]) -> list[Struct]:
    """A clip that stays in place would put the character back where it stood before the walk."""
    return [
        strip
        for strip in mixing.playing_strips(armature)
        if strip.action not in clips
        and any(
            each.data_path == "location"
            and each.keyframe_points
            and np.ptp(keys.read_column(each, "co")[:, 1]) > _STILL
            for each in keys.strip_fcurves(strip)
        )
    ]
