"""Brings gazes and IK from earlier releases up to today's format."""

from contextlib import suppress

from ...blender import rollback
from ...core.errors import SplineToolsError
from ...engine.migrations import migration
from ...engine.recipe import AnyRecipe
from .holds import constraints


@migration("add_ik", to=2)
def name_joints(recipe: AnyRecipe) -> None:
    """Version 1 took a wrist for the hinge, and turned FK controls. A stored limb keeps the joints it has."""
    recipe.sync()
    turned = sorted((bone for bone, _ in constraints(recipe)), key=lambda bone: len(bone.parent_recursive))
    if len(turned) < 2:
        return
    ball, hinge = (bone.name for bone in turned[:2])
    with suppress(SplineToolsError):
        if (recipe.settings.limb.ball.name, recipe.settings.limb.hinge.name) == (ball, hinge):
            return
    rollback.assign(recipe.stored, "ball", ball)
    rollback.assign(recipe.stored, "hinge", hinge)
