"""What saving and appending ask about the scene's results."""

from bpy.types import ID, Object

from ..engine.recipe import AnyRecipe, recipes_of
from ..tools.ocean.tool import OCEAN, is_grid


def is_made_by_a_tool(owner: Object) -> bool:
    return any(each.tool.makes_object or (each.tool is OCEAN and is_grid(each)) for each in recipes_of(owner))


def references_of(recipe: AnyRecipe) -> list[ID]:
    """The data-blocks that its settings name, besides its owner."""
    values = recipe.values.values()
    parts = (part for value in values for part in (value if isinstance(value, tuple) else [value]))
    return [part for part in parts if isinstance(part, ID) and part != recipe.owner]
