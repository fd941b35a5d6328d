"""Where a result is at home: the scene whose frame rate and units it goes by.

An object can be in several scenes, and has the same keys in all of them.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import bpy
from bpy.types import Collection, Object, Scene

from ..blender import context, objects
from ..core.errors import SplineToolsError
from .memory import Memory
from .settings import REQUIRED

if TYPE_CHECKING:
    from .recipe import AnyRecipe


class Home(Memory, stored_in="home"):
    scene: str = ""
    """By name: a pointer would bring the whole scene along when the result is appended."""
    measures: str = ""
    unlinked: str = ""
    """The settings that were given an object in no collection, which is thus not a deleted one."""
    given: str = ""
    """The settings that held an object or a collection. Blender clears one whose data-block is removed."""


def _measures(scene: Scene) -> str:
    return "{:g} {:g}".format(*context.measures_of(scene))


def scene_of(recipe: AnyRecipe) -> Scene:
    """The one that it was made in. If that was renamed or left behind, the one most like it."""
    active = context.active_scene()
    if len(bpy.data.scenes) == 1:
        return active
    home, owner = Home.of(recipe), recipe.owner
    holders = [each for each in bpy.data.scenes if each.objects.get(owner.name) == owner]
    return max(
        holders or [active],
        key=lambda each: (each.name == home.scene, _measures(each) == home.measures, each == active),
    )


def note_scene(recipe: AnyRecipe) -> None:
    home, scene = Home.of(recipe), context.scene()
    if (home.scene, home.measures) != (scene.name, _measures(scene)):
        home.scene, home.measures = scene.name, _measures(scene)


def _out_of_scene(values: dict[str, object]) -> dict[str, Object]:
    given = {name: value for name, value in values.items() if isinstance(value, Object)}
    gone = objects.deleted_among(given.values())
    return {name: each for name, each in given.items() if each in gone}


def note_unlinked(recipe: AnyRecipe, values: dict[str, object], before: dict[str, object]) -> None:
    """A script may give an object that it never linked, such as a profile."""
    home = Home.of(recipe)
    known = home.unlinked.split()
    names = [
        name for name, each in _out_of_scene(values).items() if name in known or before.get(name) != each
    ]
    if names != known:
        home.unlinked = " ".join(names)


def note_given(recipe: AnyRecipe, among: Iterable[str] | None = None) -> None:
    """For all of its settings, or those that are named."""
    home, values = Home.of(recipe), recipe.values
    names = set(values if among is None else among)
    given = {name for name in names if isinstance(values.get(name), Object | Collection)}
    if (text := " ".join(sorted(set(home.given.split()) - names | given))) != home.given:
        home.given = text


def require_given(recipe: AnyRecipe) -> None:
    """Going on without an input is for the user to choose, by changing a setting or by a rebuild."""
    # An override's library may have cleared a setting on purpose.
    if not recipe.item.fingerprint or recipe.tool.is_live or recipe.owner.override_library:
        return
    values, declared = recipe.values, recipe.tool.settings.declared
    for name in Home.of(recipe).given.split():
        is_used = all(values.get(other) in choices for other, choices in declared[name].when.items())
        if is_used and not isinstance(values[name], Object | Collection):
            raise SplineToolsError(
                f"Its {name} was deleted. Choose another, or undo, or Rebuild to go on without it."
            )


def require_inputs(recipe: AnyRecipe) -> None:
    """While a recipe points at a deleted object, Blender keeps it in the file, in no collection."""
    for name, setting in recipe.tool.settings.declared.items():
        if setting.default is REQUIRED and recipe.values[name] is None:
            raise SplineToolsError(f"Its {name} is missing or was deleted. Choose another, or undo.")
    for name, each in _out_of_scene(recipe.values).items():
        if name not in Home.of(recipe).unlinked.split():
            raise SplineToolsError(f'Its {name}, "{each.name}", was deleted. Choose another, or undo.')
