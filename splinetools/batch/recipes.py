"""What saving and appending ask about the scene's results."""

from bpy.types import Object

from ..engine.recipe import recipes_of
from ..tools.ocean.tool import OCEAN, is_grid


def is_made_by_a_tool(owner: Object) -> bool:
    return any(each.tool.makes_object or (each.tool is OCEAN and is_grid(each)) for each in recipes_of(owner))
