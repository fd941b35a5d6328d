"""Blender copies no helper along with a character, so a duplicate starts out on the original's.

It gets a copy that is wired as the original is. Of two rigs that aim at each other, the wiring alone says
which reads the other's twin: built afresh, each would wait for the other.
"""

from collections.abc import Iterable, Mapping

import bpy
from bpy.types import ID, Object

from ...blender import drivers, objects, rna, rollback
from ...blender.skeleton import data_of, pose_bones
from ...blender.types import Struct
from ...engine.recipe import AnyRecipe, recipes_of
from . import holds
from .helper import LINK, followed_by, helper_of, name_for


def separate(recipe: AnyRecipe) -> None:
    """The helper stays with the character that it follows, whichever of them the file lists first."""
    shared = helper_of(recipe)
    assert shared
    followed = followed_by(shared)
    original = next(iter(_using(shared, [followed] if followed else [])), None)
    for each in _using(shared, bpy.data.objects) if recipe == original else [recipe]:
        if each != original and objects.is_editable(each.owner):
            _copy_helper(each, shared, _counterparts(original, each) if original else {})


def _using(helper: Object, owners: Iterable[Object]) -> list[AnyRecipe]:
    return [each for owner in owners for each in recipes_of(owner) if helper_of(each) == helper]


def _counterparts(original: AnyRecipe, duplicate: AnyRecipe) -> dict[ID, ID]:
    """What the duplicate has in the place of the original's armature and targets."""
    found: dict[ID, ID] = {}
    for name, old in original.values.items():
        new = duplicate.values[name]
        pairs = zip(old, new or (), strict=False) if isinstance(old, tuple) else [(old, new)]
        found |= {was: now for was, now in pairs if isinstance(was, Object) and now}
    return found | {original.owner: duplicate.owner}


def _copy_helper(recipe: AnyRecipe, shared: Object, counterparts: Mapping[ID, ID]) -> None:
    holds.restore_names(recipe)
    helper, data = rollback.created(shared.copy()), rollback.created(data_of(shared).copy())
    for block in (helper, data):
        if block.override_library:
            block.make_local(clear_liboverride=True)
        block.name = name_for(recipe)
    helper.data = data
    for holder in (helper, *pose_bones(helper)):
        _repoint(holder.constraints, {**counterparts, shared: helper})
    for curve in drivers.drivers_of(helper):
        driver: Struct = curve.driver
        for target in (each for variable in driver.variables for each in variable.targets):
            if target.id in counterparts:
                target.id = counterparts[target.id]
    _repoint((each for _, each in (*holds.constraints(recipe), *holds.dials(recipe))), {shared: helper})
    recipe.link(LINK, helper)
    recipe.set(fingerprint="")


def _repoint(constraints: Iterable[Struct], counterparts: Mapping[ID, ID]) -> None:
    for constraint in constraints:
        for holder, name, block in list(rna.pointers(constraint)):
            if block in counterparts:
                rollback.assign(holder, name, counterparts[block])
