"""Where the lanes of a path's road are."""

from collections.abc import Callable

import bpy
import numpy as np
from bpy.types import Object

from ...core.arrays import Floats
from ...core.errors import SplineToolsError
from ...core.path import Frames
from ...engine.inputs import Input, Measured
from ...engine.recipe import AnyRecipe
from ..path import read_path
from ..path.ground import road_on
from .settings import BakeFollow


def _widest_road(path: Object) -> AnyRecipe | None:
    roads = (road for each in bpy.data.objects if each.type == "MESH" and (road := road_on(each, path)))
    return max(roads, key=lambda each: (each.stored.profile == "ROAD", each.stored.width), default=None)


def _sizes(road: AnyRecipe | None) -> tuple[float | None, int, float]:
    """Its width, its lanes and its offset."""
    return (road.values["width"], road.values["lanes"], road.values["offset"][0]) if road else (None, 2, 0.0)


def inputs(settings: BakeFollow) -> list[Input]:
    road = _widest_road(settings.path) if settings.lane != "MIDDLE" else None
    return [Measured(lambda: _sizes(road), [road.owner])] if road else []


def sideways(settings: BakeFollow, aside: float) -> Callable[[Frames, float], Floats]:
    """See `Course.sideways`."""
    side = {"MIDDLE": 0, "LEFT": -1, "RIGHT": 1}[settings.lane]
    road = _widest_road(settings.path) if side else None
    width, lanes, offset = _sizes(road)
    if side and not road and not read_path(settings.path, settings.spline).has_widths:
        raise SplineToolsError(
            f'"{settings.path.name}" has no road, and so no lanes. Extrude one, or use offset_side.'
        )

    def of(frames: Frames, way: float) -> Floats:
        left, right = (width / 2, width / 2) if width else (frames.width_left, frames.width_right)
        lane = (right - left) / 2 * abs(side) + way * side * (left + right) / 2 * (1 - 1 / lanes)
        return np.asarray(lane * frames.radius + offset + way * (settings.offset_side + aside))

    return of
