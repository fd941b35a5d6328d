"""Brings paths from earlier releases up to today's format."""

from ...engine.migrations import migration
from ...engine.recipe import AnyRecipe
from . import drawing


@migration("build_path", to=2)
def note_transform(recipe: AnyRecipe) -> None:
    drawing.note_transform(recipe.owner)
