"""Tiles over one ground. A wave's phase comes from all that it has crossed, so they solve the same raster."""

from dataclasses import field

import numpy as np
from bpy.types import ID, NodesModifier

from ...blender import context, objects
from ...blender.meshes import positions_of
from ...blender.states import state_of
from ...core.arrays import Floats, transform
from ...core.digest import digest
from ...engine.memory import Memory
from ...engine.recipe import AnyRecipe, recipes_of
from .clock import first_values, state_of_inputs
from .modifier import ocean_modifier, surface_of
from .shallows import bounds_along

REFRACTED = ("wavelength", "direction")


class Neighbours(Memory):
    frozen: list[list[list[float]]] = field(default_factory=list)
    """The bounds of the tiles that were frozen, which this one must still meet."""
    own_bounds: list[list[list[float]]] = field(default_factory=list)
    own_wave: str = ""
    """Both for its neighbours, in case its modifier is applied."""


def seas() -> list[AnyRecipe]:
    """All in the scene."""
    found = (each for owner in context.scene().objects for each in recipes_of(owner))
    return [each for each in found if each.tool.name == "add_ocean"]


def _refraction(recipe: AnyRecipe, waves: NodesModifier | None) -> tuple[ID, str] | None:
    values = recipe.values
    if not (waves and values["ground"]) or values["mode"] != "SEA" or values["horizon"] or values["flow"]:
        return None
    return values["ground"], digest(state_of_inputs(waves, REFRACTED))


def _tiles_like(recipe: AnyRecipe) -> dict[AnyRecipe, NodesModifier]:
    """The other seas that have the same main wave over the same ground."""
    own = _refraction(recipe, ocean_modifier(recipe.owner))
    alike = (each for each in (seas() if own else ()) if each.stored.ground == recipe.stored.ground)
    others = {each: ocean_modifier(each.owner) for each in alike if each != recipe}
    return {each: waves for each, waves in others.items() if waves and _refraction(each, waves) == own}


def _fixed_bounds(recipe: AnyRecipe) -> list[list[list[float]]]:
    """Of the tiles like it that were frozen, or whose modifier was applied."""
    own = _refraction(recipe, ocean_modifier(recipe.owner))
    applied = (each for each in (seas() if own else ()) if not ocean_modifier(each.owner))
    alike = (each for each in applied if (each.stored.ground, Neighbours.of(each).own_wave) == own)
    return [*Neighbours.of(recipe).frozen, *(box for each in alike for box in Neighbours.of(each).own_bounds)]


def note_bounds(recipe: AnyRecipe, waves: NodesModifier) -> None:
    if own := _refraction(recipe, waves):
        Neighbours.of(recipe).update(
            own_wave=own[1], own_bounds=[each.tolist() for each in _bounds_of(waves)]
        )


def tiles_state(recipe: AnyRecipe) -> object:
    states = sorted(state_of(surface_of(each).parts) for each in _tiles_like(recipe).values())
    return [*states, *_fixed_bounds(recipe)] or None


def _bounds_of(waves: NodesModifier) -> list[Floats]:
    """None, if its mesh is empty."""
    surface = surface_of(waves)
    with surface.mesh() as mesh:
        points = transform(surface.matrix, positions_of(mesh))
    return [bounds_along(points, first_values(waves, ("direction",))[0])] if len(points) else []


def tile_bounds(recipe: AnyRecipe) -> list[Floats]:
    """Of the other tiles, along the waves' direction."""
    live = [bounds for each in _tiles_like(recipe).values() for bounds in _bounds_of(each)]
    return [*live, *map(np.array, _fixed_bounds(recipe))]


def leave_bounds(recipe: AnyRecipe, waves: NodesModifier) -> None:
    """With the other tiles, before this one is frozen."""
    for other in _tiles_like(recipe):
        if objects.is_editable(other.owner):
            known = Neighbours.of(other)
            known.frozen = [*known.frozen, *(each.tolist() for each in _bounds_of(waves))]
