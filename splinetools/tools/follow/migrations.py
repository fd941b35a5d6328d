"""Brings followers and bakes from earlier releases up to today's format."""

import math

from ...core.rig.skeleton import BLENDERS_FRONT
from ...engine.memory import Report
from ...engine.migrations import migration
from ...engine.recipe import AnyRecipe
from . import group, retiming, standing
from .layers import Layer
from .tool import journey_of


@migration("bake", "bake_follow", to=2)
def tag_keys(recipe: AnyRecipe) -> None:
    """Version 1 knew a bake's keys only by their frames."""
    Layer(recipe).adopt_keys()


@migration("bake_follow", to=2)
def keep_facing(recipe: AnyRecipe) -> None:
    """In version 1, a follower's front was -Y and its up Z, however it stood."""
    for each in (recipe, *group.led_by(recipe).values()):
        standing.keep_facing(each, BLENDERS_FRONT)


@migration("bake_follow", to=2)
def keep_timing_and_lens(recipe: AnyRecipe) -> None:
    """In version 1, nothing shifted or scaled a timetable, and marks gave no lens."""
    settings = recipe.settings
    if settings.lens_marks:
        recipe.amend(lens=False)
    recipe.amend(**retiming.as_given(settings))
    retiming.note_table(recipe)


@migration("bake_follow", to=2)
def keep_wheels_straight(recipe: AnyRecipe) -> None:
    """In version 1, wheels only rolled."""
    if recipe.settings.rolling:
        recipe.amend(steer=False)


@migration("bake_follow", to=2)
def name_heir_and_check_path(recipe: AnyRecipe) -> None:
    """The length that was travelled shows whether the path was edited while the add-on was off."""
    group.name_heir(recipe)
    length = Report.of(recipe).figures.get("length", 0)
    if not math.isclose(journey_of(recipe).route.length, length, rel_tol=1e-5):
        recipe.set(fingerprint="")
