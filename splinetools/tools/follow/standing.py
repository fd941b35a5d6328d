"""How a follower stood before it was keyed, which says where its front, its up and its feet are."""

from collections.abc import Sequence

import numpy as np
from bpy.types import Object

from ...blender.axes import facing_as_it_stands, height_above_feet, joints_of
from ...blender.transforms import rotation_path
from ...core.arrays import norm
from ...core.rig.skeleton import Facing
from ...engine.memory import Memory
from ...engine.recipe import AnyRecipe
from .layers import values_at_rest
from .resting import matrix_at_rest


class Standing(Memory):
    facing: Sequence[Sequence[float]] | None = None
    """Kept from the first bake, so that what is parented to the follower later does not turn it."""
    above_feet: float = 0.0
    """The height of its origin, in sizes of its skeleton, which Apply Scale changes. Kept with the facing."""


def facing_of(body: Object, recipe: AnyRecipe | None = None) -> Facing:
    """`recipe` is the one that holds the body's keys, if it has any yet."""
    if recipe and (kept := Standing.of(recipe).facing):
        return Facing(*np.array(kept))
    return facing_as_it_stands(body, values_at_rest(body, rotation_path(body)))


def lift_of(body: Object, facing: Facing, recipe: AnyRecipe | None = None) -> float:
    """How far its origin must be above the path, in the world, for its feet to be on it."""
    if recipe and (kept := Standing.of(recipe)).facing:
        height = kept.above_feet and kept.above_feet * _size_of(body)
    else:
        height = height_above_feet(body, facing.up)
    return height and height * float(norm(matrix_at_rest(body)[:3, :3] @ facing.up))


def _size_of(body: Object) -> float:
    return float(norm(joints_of(body).std(axis=0)))


def keep(recipe: AnyRecipe, facing: Facing) -> None:
    if not Standing.of(recipe).facing:
        height = height_above_feet(recipe.owner, facing.up)
        Standing.of(recipe).above_feet = height and height / _size_of(recipe.owner)
        keep_facing(recipe, facing)


def keep_facing(recipe: AnyRecipe, facing: Facing) -> None:
    Standing.of(recipe).facing = np.array(facing).tolist()
