"""Where the road on a path is on the ground, on a bridge or in a tunnel, by the terrain that it carves."""

from collections.abc import Iterator

import bpy
from bpy.types import Object

from ...core.errors import SplineToolsError
from ...core.ground.bed import BRIDGE, ON_GROUND, TUNNEL, Stretches
from ...core.path import Path
from ...engine.inputs import Input, Measured
from ...engine.recipe import AnyRecipe, recipes_of
from ...engine.settings import Value, choice
from .ground import ground_inputs, ground_under, path_carved_by

_KINDS = {"GROUND": ON_GROUND, "BRIDGES": BRIDGE, "TUNNELS": TUNNEL}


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
    return list({each.owner: each for each in reversed(found)}.values())


def stretches_of(owner: Object, path: Path, only: str) -> list[tuple[float, float]]:
    """The start and the end of each, as distances."""
    carvings = carvings_of(owner)
    if not carvings:
        raise SplineToolsError(
            f'No road on "{owner.name}" carves a terrain, so it has no bridges or tunnels. '
            "Carve first, or set only to ALL."
        )
    limits = [
        (ground_under(each.owner, owner), each.values["bridge_height"], each.values["tunnel_depth"])
        for each in carvings
    ]
    return Stretches.of(path, limits).spans(_KINDS[only], path.closed)


def stretch_inputs(path: Object) -> Iterator[Input]:
    carvings = carvings_of(path)
    limits = [(each.values["bridge_height"], each.values["tunnel_depth"]) for each in carvings]
    yield Measured(lambda: limits, [path, *(each.owner for each in carvings)])
    for each in carvings:
        yield from ground_inputs(each.owner, path)
