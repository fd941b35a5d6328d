"""`add_pole`: an empty for an elbow or a knee to point at."""

from bpy.types import Object

from ...blender import context
from ...core.errors import SplineToolsError
from ...engine import settings as declare
from ...engine.commands import command
from ...engine.recipe import Recipe, recipes_of
from ...engine.settings import REQUIRED, Settings
from . import empties
from .bones import real_bone
from .controls import carrier_of, deformer_at
from .ik import IK, INVERSE_KINEMATICS, gauge_of


class Pole(Settings):
    armature: Object = declare.owner("The character's armature", types=("ARMATURE",))
    bone: str = declare.bone(REQUIRED, "The hand or foot that has the IK", shown=False)
    name: str | None = declare.object_name("empty that is made as the pole")


@command(Pole)
def add_pole(settings: Pole) -> Object:
    """Give a limb with IK an empty for its elbow or knee to point at, placed so that nothing moves.

    Returns the pole.
    """
    recipe = _limb_with(settings.armature, settings.bone)
    recipe.build()
    context.view_layer().update()
    gauge = gauge_of(recipe)
    reach = gauge.measure(*empties.current_poses(settings.armature, gauge.helpers.armature))
    size = (reach.hinge - reach.ball).length + (reach.effector - reach.hinge).length
    line = (reach.target - reach.ball).normalized()
    level_with_hinge = reach.ball + line * line.dot(reach.hinge - reach.ball)
    pole = empties.make(recipe, "pole", settings.name, level_with_hinge + reach.outwards * size, 0.06 * size)
    recipe.build()
    return pole


def _limb_with(armature: Object, bone: str) -> Recipe[IK]:
    """The IK whose effector is this bone, or else one that turns it."""
    picked = real_bone(armature, bone)
    carrier = carrier_of(armature, deformer_at(armature, picked))
    recipes = recipes_of(armature, INVERSE_KINEMATICS)
    for recipe in recipes:
        recipe.sync()
    for recipe in sorted(recipes, key=lambda each: each.stored.bone != bone):
        if not {picked, carrier}.isdisjoint(recipe.settings.limb.bones):
            return recipe
    raise SplineToolsError(f'"{bone}" is not part of a limb with IK. Add IK to the hand or foot first.')
