"""Linked data-blocks that were not found. Blender puts an empty placeholder in the place of each."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import bpy
from bpy.types import ID, Object

from ..blender import cache, objects
from ..blender.dependencies import blocks_of, direct
from ..core.errors import SplineToolsError
from . import graph
from . import recipe as recipes
from .inputs import Live

if TYPE_CHECKING:
    from .recipe import AnyRecipe

_HELD = "held "


def hold(recipe: AnyRecipe) -> None:
    """Links the linked parents and targets that it reads. Blender drops a missing one that has no user."""
    if not bpy.data.libraries:
        return
    local = (part for each in recipe.inputs() for part in each.parts if not part.block.library)
    read = dict.fromkeys(other.block for part in local for other in direct(part) if other.block.library)
    wanted = {f"{_HELD}{number}": each for number, each in enumerate(filter(_has_no_user, read))}
    held = {key: block for key, block in recipe.links() if key.startswith(_HELD)}
    for key in {**held, **wanted} if held != wanted else ():
        recipe.link(key, wanted.get(key))


def _has_no_user(block: ID) -> bool:
    """A local collection is one. A link beside it would keep the object from being deleted."""
    if not isinstance(block, Object) or objects.is_helper(block):
        return False
    return all(each.library for each in block.users_collection)


def read_by(recipe: AnyRecipe) -> ID | None:
    """The first one that the result reads, directly or not."""
    if not bpy.data.libraries:
        return None
    with cache.scope():
        sources = map(objects.linked_source, _blocks(recipe))
        return next((each for each in sources if each.is_missing), None)


def _blocks(recipe: AnyRecipe) -> Iterator[ID]:
    yield recipe.owner
    try:
        yield from recipe.references
        inputs = recipe.inputs()
    except SplineToolsError:  # A placeholder may have made the settings of its path of no use.
        given = (each for each in recipe.watched() if isinstance(each, Object))
        yield from (
            block for each in given for other in recipes.recipes_of(each) for block in other.watched()
        )
        return
    yield from (block for each in inputs for part in each.parts for block in blocks_of(part))
    yield from (block for each in inputs for source in each.results for block in source.references)
    # A tool measures these objects itself, by their data.
    measured = [block for each in inputs if not isinstance(each, Live) for block in each.watched()]
    for block in (*measured, *(part.block for part in graph.outputs_of(recipe))):
        yield from filter(None, (block, getattr(block, "data", None)))


def refuse(recipe: AnyRecipe) -> None:
    if (block := read_by(recipe)) and (library := block.library):
        raise SplineToolsError(
            f'It needs "{block.name}", whose library "{library.name}" was not found. '
            "Put that file back, or relocate it in the Outliner."
            if library.is_missing
            else f'It needs "{block.name}", which is no longer in the library "{library.name}". '
            "Give it that name again there, or choose another."
        )
