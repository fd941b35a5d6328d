"""How far a hull is in the water along its course. Out of it, or deep under it, it leaves no wake."""

from collections.abc import Iterator

import bpy
import numpy as np
from bpy.types import NodesModifier, Object

from ...blender import objects
from ...blender.dependencies import Aspect, Part, animation_of, changes_over_time
from ...blender.ground import ground_of
from ...blender.states import state_of
from ...blender.types import Struct, mesh_of
from ...core.arrays import Floats, lerp, smoothstep, transform
from ...engine.recipe import Recipe, recipe_of
from .clock import first_values, state_of_inputs
from .dry import dry_matrices, dry_parts
from .floating import FLOAT, Floating, constraint_of
from .grid import middle_of
from .hull import pivot_of
from .modifier import surface_of

_CREST = 1.5  # Of the waves' height: how far from its level the water may reach.


def immersion_state(body: Object, waves: NodesModifier) -> Iterator[object]:
    yield state_of(surface_of(waves).parts), list(state_of_inputs(waves, ("height",)))
    yield [(each.stored.draft, np.round(pivot_of(each.owner), 5) + 0.0) for each in _floats(body)]


def immersion(
    body: Object, waves: NodesModifier, frames: range, centres: Floats, half_heights: Floats, size: float
) -> Floats:
    """From 0 to 1 on each frame, for a hull that is there when nothing floats. It fades over `size`."""
    level, floats = _level_under(centres, waves, frames), _floats(body)
    lines = [_waterline(each, level, frames) for each in floats]
    if {body, *objects.ancestors(body)}.isdisjoint(each.owner for each in floats):
        lines.append(level)  # A constraint may take its height from what floats, or not.
    reach = half_heights + _CREST * first_values(waves, ("height",))[0]
    gaps = np.maximum(np.abs(centres[:, 2] - np.array(lines)).min(axis=0) - reach, 0)
    # A boat that is left a little too high or too low all the way is meant to be on the water.
    gaps -= min(gaps.min(), size)
    return 1 - smoothstep((gaps / size - 0.25) / 0.75)


def _floats(body: Object) -> list[Recipe[Floating]]:
    """Its own, its children's, and those of all that places it."""
    placed = dict.fromkeys(
        part.block for part in dry_parts([body, *body.children_recursive]) if part.aspect is Aspect.PLACE
    )
    return [recipe for each in placed if (recipe := recipe_of(each, FLOAT)) and constraint_of(each)]


def _waterline(floating: Recipe[Floating], level: Floats, frames: range) -> Floats:
    """The height that Float brings to the water's level."""
    body, constraint = floating.owner, constraint_of(floating.owner)
    heights = dry_matrices([body], frames)[:, 0, 2] @ np.append(pivot_of(body), 1) + floating.stored.draft
    path, animation = constraint.path_from_id("influence"), animation_of(Part(body))
    keys: Struct = next((each for each in animation.keyed if each.data_path == path), None)
    is_driven = any(each.data_path == path for each in animation.drivers)
    influence = np.array([*map(keys.evaluate, frames)]) if keys else 1 if is_driven else constraint.influence
    return lerp(level, heights, influence * constraint.enabled)


def _level_under(places: Floats, waves: NodesModifier, frames: range) -> Floats:
    """It falls along a river, and rises with a tide."""
    surface = surface_of(waves)
    sea, middle = surface.object, middle_of(surface.object)
    first = transform(surface.matrix, middle)[2]
    level = np.full(len(places), first)
    if mesh_of(sea).polygons:
        level = np.nan_to_num(ground_of([surface]).under(places).height, nan=first)
    if not changes_over_time([Part(sea)]):
        return level
    stand_in = sea.copy()
    try:
        for each in stand_in.modifiers:
            each.show_viewport = False
        return np.asarray(level + dry_matrices([stand_in], frames)[:, 0, 2] @ np.append(middle, 1) - first)
    finally:
        bpy.data.objects.remove(stand_in)
