"""`build_path` and `add_path`."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...blender import objects, rollback
from ...engine.commands import command
from ...engine.recipe import Recipe
from ...engine.settings import Settings, Unit, number, object_name, vector
from .settings import BuildPath, closed_setting, kind_setting
from .tool import PATH

_S_BEND = np.array([(-1.5, -0.5, 0), (-0.5, 0.5, 0), (0.5, -0.5, 0), (1.5, 0.5, 0)]) / 3
_RING = np.array([(np.cos(turn), np.sin(turn), 0) for turn in np.arange(6) * np.pi / 3]) / 2


def new_curve(name: str, beside: Object | None = None) -> Object:
    curve: Any = rollback.created(bpy.data.curves.new(name, "CURVE"))
    curve.dimensions, curve.twist_mode, curve.resolution_u = "3D", "Z_UP", 24
    return objects.new_object(name, curve, beside)


def make_path(owner: Object, settings: BuildPath) -> Object:
    Recipe.add(owner, PATH, settings).build()
    return owner


@command(BuildPath)
def build_path(settings: BuildPath) -> Object:
    """Make a curve through the waypoints, which follows when they move or are animated."""
    given = [each for each in settings.waypoints if isinstance(each, Object)]
    objects.require_in_collections(given)
    return make_path(new_curve(settings.name or "Path", given[0] if given else None), settings)


class AddPath(Settings):
    location: tuple[float, float, float] = vector((0.0, 0.0, 0.0), "Where the middle of the path goes")
    size: float = number(12.0, "From one end to the other", unit=Unit.LENGTH, above=0, soft_max=100)
    kind: str = kind_setting()
    closed: bool = closed_setting()
    name: str | None = object_name("path")


@command(AddPath)
def add_path(settings: AddPath) -> Object:
    """Make a starter path, with waypoints to drag."""
    owner = new_curve(settings.name or "Path")
    owner.matrix_world = Matrix.Translation(settings.location)
    points = (_RING if settings.closed else _S_BEND) * settings.size + settings.location
    make_path(owner, BuildPath(points.tolist(), settings.kind, closed=settings.closed))
    for waypoint in owner.children:
        waypoint.show_in_front = True  # Or the first pipe along it would hide them.
    return owner
