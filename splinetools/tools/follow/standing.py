"""How a follower stood before it was keyed, which says where its front and its up are."""

from collections.abc import Sequence

import numpy as np
from bpy.types import Object

from ...blender.axes import facing_as_it_stands
from ...blender.channels import rotation_path
from ...core.rig.skeleton import Facing
from ...engine.memory import Memory
from ...engine.recipe import AnyRecipe
from .layers import layers_of


class Standing(Memory):
    facing: Sequence[Sequence[float]] | None = None
    """Kept from the first bake, so that what is parented to the follower later does not turn it."""


def facing_of(body: Object, recipe: AnyRecipe | None = None) -> Facing:
    """`recipe` is the one that holds the body's keys, if it has any yet."""
    if recipe and (kept := Standing.of(recipe).facing):
        return Facing(*np.array(kept))
    path = rotation_path(body)
    at_rest = (layer.values_at_rest(path) for layer in layers_of(body))
    return facing_as_it_stands(body, next(at_rest, getattr(body, path)[:]))


def keep_facing(recipe: AnyRecipe, facing: Facing) -> None:
    Standing.of(recipe).facing = np.array(facing).tolist()
