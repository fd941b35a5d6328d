"""Where the lanes of a path's road are."""

from collections.abc import Callable, Sequence

import bpy
import numpy as np
from bpy.types import Object

from ...core.arrays import Floats
from ...core.errors import SplineToolsError
from ...core.path import Frames
from ...engine.inputs import Input, Measured
from ...engine.memory import Memory
from ...engine.recipe import AnyRecipe, Recipe
from ..path import read_path
from ..path.ground import road_on
from .settings import BakeFollow

Sizes = tuple[float | None, int, float]
"""A road's width, its lanes and its offset. With no width, the path's own widths count."""
_OF_PATH: Sizes = (None, 2, 0.0)


class Lanes(Memory):
    """The road that a follower goes by. Objects are named, since a link would keep a deleted one alive."""

    road_sizes: Sizes | None = None
    """They outlast the road."""
    road_profile: str = "ROAD"
    road_name: str | None = None
    """None once it is frozen or gone."""
    other_extrusions: Sequence[str] = ()
    """Those that were there beside it with other sizes, and so do not take its place."""


def _extrusions(path: Object) -> dict[str, AnyRecipe]:
    meshes = (each for each in bpy.data.objects if each.type == "MESH")
    return {each.name: road for each in meshes if (road := road_on(each, path))}


def _kept(recipe: AnyRecipe) -> Lanes:
    """What it knows of another path does not count."""
    return Lanes.of(recipe) if recipe.linked("path 0") in (None, recipe.values["path"]) else Lanes()


def _road(kept: Lanes, extrusions: dict[str, AnyRecipe]) -> AnyRecipe | None:
    """The widest. Once it has lanes, a rail or a lining cannot become its road."""
    barred = () if kept.road_name in extrusions else kept.other_extrusions
    roads = (
        each
        for name, each in extrusions.items()
        if not kept.road_sizes
        or name == kept.road_name
        or (each.stored.profile in ("ROAD", kept.road_profile) and name not in barred)
    )
    return max(roads, key=lambda each: (each.stored.profile == "ROAD", each.stored.width), default=None)


def _sizes(kept: Lanes, road: AnyRecipe | None) -> Sizes | None:
    if road:
        return road.values["width"], road.values["lanes"], road.values["offset"][0]
    if not kept.road_sizes:
        return None
    width, lanes, offset = kept.road_sizes
    return width, lanes, offset


def note_road(recipe: AnyRecipe) -> None:
    kept, path = _kept(recipe), recipe.values["path"]
    if not path or (recipe.values["lane"] == "MIDDLE" and not Lanes.of(recipe).road_sizes):
        return
    extrusions = _extrusions(path)
    road = _road(kept, extrusions)
    sizes = _sizes(kept, road)
    Lanes.of(recipe).update(
        road_sizes=sizes and list(sizes),
        road_profile=road.stored.profile if road else kept.road_profile,
        road_name=road.owner.name if road else None,
        other_extrusions=[name for name, each in extrusions.items() if _sizes(kept, each) != sizes],
    )


def inputs(recipe: Recipe[BakeFollow]) -> list[Input]:
    if recipe.settings.lane == "MIDDLE":
        return []
    kept = _kept(recipe)
    road = _road(kept, _extrusions(recipe.settings.path))
    return [Measured(lambda: _sizes(kept, road), [road.owner] if road else [])]


def sizes_for(recipe: Recipe[BakeFollow]) -> Sizes:
    """As `note_road` found them."""
    settings = recipe.settings
    if settings.lane == "MIDDLE":
        return _OF_PATH
    sizes = _sizes(Lanes.of(recipe), None)
    if not sizes and not read_path(settings.path, settings.spline).has_widths:
        raise SplineToolsError(
            f'"{settings.path.name}" has no road, and so no lanes. Extrude one, or use offset_side.'
        )
    return sizes or _OF_PATH


def sideways(settings: BakeFollow, sizes: Sizes, aside: float) -> Callable[[Frames, float], Floats]:
    """See `Course.sideways`."""
    side = {"MIDDLE": 0, "LEFT": -1, "RIGHT": 1}[settings.lane]
    width, lanes, offset = sizes

    def of(frames: Frames, way: float) -> Floats:
        left, right = (width / 2, width / 2) if width else (frames.width_left, frames.width_right)
        lane = (right - left) / 2 * abs(side) + way * side * (left + right) / 2 * (1 - 1 / lanes)
        return np.asarray(lane * frames.radius + offset + way * (settings.offset_side + aside))

    return of
