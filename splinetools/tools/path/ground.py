"""The ground under a path, as the path and the results along it see it."""

from collections.abc import Iterator

import bpy
from bpy.types import ID, Collection, Object

from ...blender import context, objects
from ...blender.ground import Terrain, ground_of, members_of
from ...core.ground.surface import Ground
from ...engine.inputs import UNIT_SCALE, Input, Measured, Sampled
from ...engine.recipe import AnyRecipe, recipes_of
from ...engine.settings import Value, object_or_collection

CARVE, CARVE_GROUP = "carve", "Spline Tools Carve"
EARTHWORKS = "earthworks"
_PATH = "path of the road"


def ground_setting(description: str, group: str = "Ground") -> Value:
    return object_or_collection(None, description, types=("MESH",), group=group)


def path_carved_by(recipe: AnyRecipe) -> Object | None:
    """Its patch stays on the terrain when its road is frozen or removed, and is still that path's."""
    if recipe.tool.name != CARVE:
        return None
    recipes = recipes_of(recipe.stored.road) if recipe.stored.road else ()
    last: Object | None = recipe.linked(_PATH)
    return next((each.stored.path for each in recipes if each.tool.name == "extrude"), last)


def note_carved_path(recipe: AnyRecipe) -> None:
    path = path_carved_by(recipe)
    if path and objects.deleted_among([path]):  # A link would keep it in the file.
        path = None
    if path != recipe.linked(_PATH):
        recipe.link(_PATH, path)


def keep_on_uncarved(path: Object, terrain: Object) -> None:
    """For a carving that is frozen, and so no longer says whose it is."""
    for recipe in recipes_of(path):
        recipe.link(f"carved {len(list(recipe.links()))}", terrain)


def _carves(path: Object, terrain: Object) -> bool:
    frozen = (block for recipe in recipes_of(path) for _, block in recipe.links())
    return path in map(path_carved_by, recipes_of(terrain)) or terrain in frozen


def road_on(owner: Object, path: Object) -> AnyRecipe | None:
    return next((e for e in recipes_of(owner) if e.tool.name == "extrude" and e.stored.path == path), None)


def with_roads(members: list[Object], path: Object) -> list[Object]:
    """A traveller takes the bridges and tunnels: the roads that carve a ground, and the path's own."""
    carving = (e.stored.road for member in members for e in recipes_of(member) if e.tool.name == CARVE)
    dry = (each for each in carving if each and not any(e.tool.name == "add_ocean" for e in recipes_of(each)))
    meshes = (each for each in bpy.data.objects if each.type == "MESH")
    own = (each for each in meshes if (road := road_on(each, path)) and road.stored.profile == "ROAD")
    return list(dict.fromkeys([*members, *dry, *own]))


def terrains_for(ground: ID, path: Object, carved: bool = False, roads: bool = False) -> list[Terrain]:
    """A path lies on the land as it was before its own road carved it. What stands by the road does not.

    What was made along the path is no part of a collection's ground, but for `roads` to travel on.
    """
    members = members_of(ground)
    if isinstance(ground, Collection):
        members = [
            each
            for each in members
            if not any(
                path in recipe.references and not (roads and recipe.tool.name == "extrude")
                for recipe in recipes_of(each)
            )
        ]
    if roads:
        members = with_roads(members, path)
    return [Terrain(each, CARVE_GROUP if not carved and _carves(path, each) else "") for each in members]


def ground_under(ground: ID, path: Object, carved: bool = False) -> Ground:
    return ground_of(terrains_for(ground, path, carved))


def ground_inputs(
    ground: ID | None, path: Object, carved: bool = False, roads: bool = False
) -> Iterator[Input]:
    if ground:
        yield from terrain_inputs(terrains_for(ground, path, carved, roads))


def terrain_inputs(terrains: list[Terrain]) -> Iterator[Input]:
    yield Sampled([part for each in terrains for part in each.parts])
    if frames := [each.frame for each in terrains if each.frame is not None]:
        yield Measured(lambda: frames, [context.scene()])
    yield UNIT_SCALE
