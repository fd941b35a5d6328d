"""How a follower stood before it was keyed, which says where its front, its up and its feet are."""

from collections.abc import Sequence

import numpy as np
from bpy.types import Object

from ...blender.axes import facing_as_it_stands, height_above_feet
from ...blender.transforms import rotation_path
from ...core.arrays import norm
from ...core.rig.skeleton import Facing
from ...engine.memory import Memory
from ...engine.recipe import AnyRecipe
from .resting import matrix_at_rest, values_at_rest


class Standing(Memory):
    facing: Sequence[Sequence[float]] | None = None
    """Kept from the first bake, so that what is parented to the follower later does not turn it."""
    above_feet: float = 0.0
    """The height of its origin, in its own space. It is kept with the facing."""


def facing_of(body: Object, recipe: AnyRecipe | None = None) -> Facing:
    """`recipe` is the one that holds the body's keys, if it has any yet."""
    if recipe and (kept := Standing.of(recipe).facing):
        return Facing(*np.array(kept))
    return facing_as_it_stands(body, values_at_rest(body, rotation_path(body)))


def lift_of(body: Object, facing: Facing, recipe: AnyRecipe | None = None) -> float:
    """How far its origin must be above the path, in the world, for its feet to be on it."""
    kept = Standing.of(recipe) if recipe else None
    height = kept.above_feet if kept and kept.facing else height_above_feet(body, facing.up)
    return height and height * float(norm(matrix_at_rest(body)[:3, :3] @ facing.up))


def keep(recipe: AnyRecipe, facing: Facing) -> None:
    if not Standing.of(recipe).facing:
        Standing.of(recipe).above_feet = height_above_feet(recipe.owner, facing.up)
        keep_facing(recipe, facing)


def keep_facing(recipe: AnyRecipe, facing: Facing) -> None:
    Standing.of(recipe).facing = np.array(facing).tolist()
