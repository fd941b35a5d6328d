"""What a walker walks on: a ground of its own, or else the one that its path lies on."""

from collections.abc import Iterator

from bpy.types import Collection, Object

from ...blender.ground import Terrain, ground_of, members_of
from ...core.walk.course import Land
from ...engine.inputs import Input, Measured, Sampled
from ...engine.recipe import recipes_of
from ...engine.settings import Values
from ..path.ground import with_roads
from .settings import BakeWalk


def land_of(settings: BakeWalk) -> Land | None:
    if not (terrains := _terrains(settings)):
        return None
    return Land(
        ground_of(terrains), None if settings.ground else _draping(settings.path).get("clearance", 0.0)
    )


def inputs(settings: BakeWalk) -> Iterator[Input]:
    terrains = _terrains(settings)
    yield Sampled([part for each in terrains for part in each.parts])
    yield Measured(
        lambda: _draping(settings.path).get("clearance"),
        [settings.ground, _draping(settings.path).get("ground")],
    )


def _draping(path: Object) -> Values:
    return next((recipe.values for recipe in recipes_of(path) if recipe.values.get("ground")), {})


def _terrains(settings: BakeWalk) -> list[Terrain]:
    ground = settings.ground or _draping(settings.path).get("ground")
    members = members_of(ground) if ground else []
    members = [each for each in members if not (isinstance(ground, Collection) and _travels(each))]
    return [Terrain(each) for each in members and with_roads(members, settings.path)]


def _travels(member: Object | None) -> bool:
    """Characters and followers are no part of a collection's ground. A road is."""
    if member is None:
        return False
    follows = any(recipe.tool.name.startswith("bake") for recipe in recipes_of(member))
    return follows or member.type == "ARMATURE" or _travels(member.parent)
