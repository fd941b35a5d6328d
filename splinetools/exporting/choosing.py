"""Which objects an export holds."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
from bpy.types import LayerCollection, Object

from ..blender import context, objects
from ..blender.dependencies import Aspect, closure, direct, shape_of
from ..blender.keys import find_fcurve
from ..blender.objects import ancestors
from ..core.arrays import Bools
from ..engine.recipe import recipes_of

SURFACES = ("MESH", "CURVE", "SURFACE", "FONT", "META")
_KINDS = (*SURFACES, "EMPTY", "ARMATURE", "CAMERA", "LIGHT")


def shown(given: Sequence[Object] | None, frames: range) -> list[Object]:
    """What a render of these frames would show: all of it, or the given objects and what they carry."""
    context.view_layer().update()
    members = _members(context.view_layer().layer_collection)
    rendered = dict.fromkeys(each for each in members if rendered_on(each, frames).any())
    left_out = _guides() | _hidden_originals(rendered)
    found = [each for each in rendered if each not in left_out]
    if given is not None:
        wanted = set(given)
        found = [*given, *(each for each in found if not wanted.isdisjoint(ancestors(each)))]
    return [each for each in dict.fromkeys(found) if each.type in _KINDS and not objects.is_helper(each)]


def rendered_on(owner: Object, frames: range) -> Bools:
    curve = find_fcurve(owner, "hide_render")
    if not curve or curve.mute or curve.is_empty:
        return np.array([not owner.hide_render])
    return np.array([curve.evaluate(each) < 0.5 for each in frames])


def _members(layer: LayerCollection) -> Iterator[Object]:
    if layer.exclude or layer.collection.hide_render:
        return
    for each in layer.collection.objects:
        is_instanced = each.parent and each.parent.instance_type in ("VERTS", "FACES")
        if not is_instanced:
            yield each
    for child in layer.children:
        yield from _members(child)


def _guides() -> set[Object]:
    """The empties that only steer results: waypoints, handles, targets and poles."""
    recipes = (recipe for owner in context.scene().objects for recipe in recipes_of(owner))
    named = (block for recipe in recipes for block in recipe.references)
    empties = (each for each in named if isinstance(each, Object) and each.type == "EMPTY")
    return {each for each in empties if not recipes_of(each) and not each.instance_collection}


def _hidden_originals(rendered: Collection[Object]) -> set[Object]:
    """What other geometry is made from, if it was put out of sight. A render ignores the Outliner's eye."""
    hidden = {each for each in rendered if not each.visible_get()}
    if not hidden:
        return hidden
    sources = [part for each in rendered for part in direct(shape_of(each)) if part.block != each]
    recipes = (recipe for each in rendered for recipe in recipes_of(each) if recipe.tool.makes_object)
    sources += [shape_of(block) for recipe in recipes for block in recipe.references]
    shapes = (part.block for part in closure(sources) if part.aspect is Aspect.SHAPE)
    used = {each for each in shapes if each.type != "ARMATURE"}
    return {each for each in hidden if not used.isdisjoint((each, *ancestors(each)))}


def parent_of(child: Object) -> Object | None:
    return next((each for each in ancestors(child) if not objects.is_helper(each)), None)
