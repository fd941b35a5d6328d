"""Brings recipes that an earlier release stored up to today's format, when their object is first seen.

A step that concerns one tool is in that tool's `migrations.py`, and is entered with `@migration`.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable

from bpy.types import Object

from ..blender import context, objects, rollback
from ..core.errors import SplineToolsError, collected_warnings
from . import home, store
from .graph import in_order
from .recipe import AnyRecipe, recipes_of
from .store import FORMAT_VERSION

UNSTAMPED = "current"
"""Stands for the fingerprint of a result that was current when an earlier release stored it."""

Step = Callable[[AnyRecipe], None]
_STEPS: defaultdict[tuple[str, int], list[Step]] = defaultdict(list)


def migration(*tools: str, to: int) -> Callable[[Step], Step]:
    """Enters a step that takes these tools' recipes to a version. It also runs on linked ones, in memory."""

    def enter(step: Step) -> Step:
        for tool in tools:
            _STEPS[tool, to].append(step)
        return step

    return enter


def upgrade(owners: Iterable[Object]) -> None:
    old = []
    for owner in owners:
        store.drop_legacy_copy(owner)
        old += [each for each in recipes_of(owner) if each.item.version < FORMAT_VERSION]
    for recipe in in_order(old):  # A step may read the results that its own rests on.
        with context.working_in(home.scene_of(recipe)), collected_warnings(), rollback.transaction():
            _upgrade(recipe)


def _upgrade(recipe: AnyRecipe) -> None:
    # Each format has its own fingerprints, so the old one can only say whether a rebuild was due.
    was_current = recipe.item.fingerprint and not recipe.problem
    recipe.set(fingerprint=UNSTAMPED if was_current else "")
    for version in range(recipe.item.version + 1, FORMAT_VERSION + 1):
        for step in _STEPS[recipe.tool.name, version]:
            try:
                step(recipe)
            except SplineToolsError:  # An input is gone, and the rebuild will say which.
                recipe.set(fingerprint="")
    rollback.assign(recipe.item, "version", FORMAT_VERSION)
    home.note_unlinked(recipe, recipe.values, before={})
    if was_current and _reads_another_file(recipe) and not recipe.tool.edited_by_hand(recipe):
        recipe.set(fingerprint="")


def _reads_another_file(recipe: AnyRecipe) -> bool:
    """A library may have changed since the result was stored."""
    is_foreign = (each.library or each.override_library for each in recipe.watched())
    return objects.is_local(recipe.owner) and any(is_foreign)
