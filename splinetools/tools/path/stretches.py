"""Where the road on a path is on the ground, on a bridge or in a tunnel, by the terrain that it carves."""

from collections.abc import Iterator
from dataclasses import field
from itertools import zip_longest
from typing import NamedTuple

import bpy
from bpy.types import Object

from ...blender import objects
from ...blender.ground import Terrain, ground_of
from ...blender.nodes.modifiers import find_modifier
from ...blender.types import mesh_of
from ...core.errors import SplineToolsError
from ...core.ground.bed import BRIDGE, ON_GROUND, TUNNEL, Stretches
from ...core.path import Path
from ...engine.inputs import Input, Measured
from ...engine.memory import Memory
from ...engine.recipe import AnyRecipe, recipes_of
from ...engine.settings import Value, choice
from .ground import CARVE_GROUP, EARTHWORKS, path_carved_by, terrain_inputs

_KINDS = {"GROUND": ON_GROUND, "BRIDGES": BRIDGE, "TUNNELS": TUNNEL}
_TERRAIN = "terrain of the stretches"


class _Limits(NamedTuple):
    terrain: Object
    bridge_height: float | None
    tunnel_depth: float | None


class LastLimits(Memory):
    limits: list[list[float | None]] = field(default_factory=list)
    """The bridge height and the tunnel depth, for each terrain that is linked."""


def only_setting(group: str) -> Value:
    return choice(
        "ALL",
        "The stretches to build on, once the path's road carves a terrain",
        {
            "ALL": "All: The whole path",
            "GROUND": "Ground: Neither bridges nor tunnels",
            "BRIDGES": "Bridges: Where the road is over the land by more than the bridge height",
            "TUNNELS": "Tunnels: Where the road is under the land by more than the tunnel depth",
        },
        group=group,
    )


def carvings_of(path: Object) -> list[AnyRecipe]:
    """One for each terrain that a road on this path carves."""
    meshes = (each for each in bpy.data.objects if each.type == "MESH" and each.modifiers)
    found = [each for mesh in meshes for each in recipes_of(mesh) if path_carved_by(each) == path]
    deleted = objects.deleted_among(each.owner for each in found)
    return list({each.owner: each for each in reversed(found) if each.owner not in deleted}.values())


def note_limits(recipe: AnyRecipe, has_new_path: bool) -> None:
    """A result keeps to its stretches after the carving is gone."""
    path = recipe.values["path"]
    is_limited = path and recipe.values["only"] != "ALL" and (not has_new_path or carvings_of(path))
    limits = _limits_for(recipe) if is_limited else []
    noted = LastLimits.of(recipe)
    for row, (_, limit) in enumerate(zip_longest(noted.limits, limits)):
        if recipe.linked(f"{_TERRAIN} {row}") != (terrain := limit and limit.terrain):
            recipe.link(f"{_TERRAIN} {row}", terrain)
    if (heights := [list(each[1:]) for each in limits]) != noted.limits:
        noted.limits = heights


def _limits_for(recipe: AnyRecipe) -> list[_Limits]:
    if carvings := carvings_of(recipe.values["path"]):
        return [_Limits(e.owner, e.values["bridge_height"], e.values["tunnel_depth"]) for e in carvings]
    noted = enumerate(LastLimits.of(recipe).limits)
    last = [_Limits(recipe.linked(f"{_TERRAIN} {row}"), *each) for row, each in noted]
    return [each for each in last if each.terrain and not objects.deleted_among([each.terrain])]


def stretches_of(recipe: AnyRecipe, path: Path) -> list[tuple[float, float]]:
    """The start and the end of each that the result is limited to, as distances."""
    owner, only, limits = recipe.settings.path, recipe.settings.only, _limits_for(recipe)
    if not limits:
        raise SplineToolsError(
            f'No road on "{owner.name}" carves a terrain, so it has no bridges or tunnels. '
            "Carve first, or set only to ALL."
        )
    for terrain, *heights in limits:
        is_applied = EARTHWORKS in mesh_of(terrain).attributes and not find_modifier(terrain, CARVE_GROUP)
        if is_applied and heights != [None, None]:
            raise SplineToolsError(
                f'The carving of "{terrain.name}" was applied, so its bridges and tunnels are not known. '
                "Freeze this too, or set only to ALL."
            )
    grounds = [(ground_of([Terrain(each, CARVE_GROUP)]), bridge, tunnel) for each, bridge, tunnel in limits]
    return Stretches.of(path, grounds).spans(_KINDS[only], path.closed)


def stretch_inputs(recipe: AnyRecipe) -> Iterator[Input]:
    path, limits = recipe.values["path"], _limits_for(recipe)
    yield Measured(lambda: [each[1:] for each in limits], [path, *(each.terrain for each in limits)])
    for each in limits:
        yield from terrain_inputs([Terrain(each.terrain, CARVE_GROUP)])
