"""The ground under a path, as the path and the results along it see it."""

from collections.abc import Iterator

from bpy.types import ID, Collection, Object

from ...blender.ground import Terrain, members_of
from ...engine.inputs import UNIT_SCALE, Input, Sampled
from ...engine.recipe import AnyRecipe, recipes_of
from ...engine.settings import Value, object_or_collection

CARVE, CARVE_GROUP = "carve", "Spline Tools Carve"


def ground_setting(description: str, group: str = "Ground") -> Value:
    return object_or_collection(None, description, types=("MESH",), group=group)


def path_carved_by(recipe: AnyRecipe) -> Object | None:
    road = recipe.stored.road if recipe.tool.name == CARVE else None
    recipes = recipes_of(road) if road else ()
    return next((each.stored.path for each in recipes if each.tool.name == "extrude"), None)


def terrains_for(ground: ID, path: Object, carved: bool = False) -> list[Terrain]:
    """A path lies on the land as it was before its own road carved it. What stands by the road does not.

    What was made along the path is no part of a collection's ground.
    """
    members = members_of(ground)
    if isinstance(ground, Collection):
        members = [
            each for each in members if not any(path in recipe.references for recipe in recipes_of(each))
        ]
    return [
        Terrain(each, CARVE_GROUP if not carved and path in map(path_carved_by, recipes_of(each)) else "")
        for each in members
    ]


def ground_inputs(ground: ID | None, path: Object, carved: bool = False) -> Iterator[Input]:
    if ground:
        yield Sampled([part for each in terrains_for(ground, path, carved) for part in each.parts])
        yield UNIT_SCALE
