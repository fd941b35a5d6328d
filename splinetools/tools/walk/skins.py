"""The meshes that an armature deforms. Its modifier passes on the pose alone, so a walk must carry them."""

from dataclasses import field

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...blender import channels, objects, rollback
from ...blender.dependencies import Part, animation_of
from ...blender.keys import read_column
from ...blender.objects import ancestors
from ...core.arrays import Floats
from ...engine.memory import Memory
from ...engine.recipe import AnyRecipe


class Carried(Memory):
    skins: list[tuple[str, list[list[float]]]] = field(default_factory=list)
    """For each that the walk has parented, its former parent type and parent inverse."""
    given_inverses: dict[str, list[list[float]]] = field(default_factory=dict)
    """By each one's number, the parent inverse that the walk gave it."""


def skins_of(armature: Object) -> list[Object]:
    meshes = (each for each in bpy.data.objects if each.type == "MESH" and each.users)
    return [each for each in meshes if each.find_armature() == armature]


def is_loose(skin: Object, armature: Object) -> bool:
    """One with constraints is left to them."""
    return not (skin.constraints or armature in ancestors(skin) or skin in ancestors(armature))


def holders_of(skin: Object, armature: Object) -> list[Object]:
    """The skin, and those of its parents that place it against the armature."""
    shared = {armature, *ancestors(armature)}
    return [each for each in (skin, *ancestors(skin)) if each == skin or each not in shared]


def strays(skin: Object, armature: Object) -> bool:
    """Whether keys move it against the armature, so that its soles are nowhere in particular."""
    own = set(holders_of(skin, armature)).difference(ancestors(armature))
    curves = (curve for each in own for curve in animation_of(Part(each)).keyed)
    return any(len(np.unique(read_column(each, "co")[:, 1])) > 1 for each in curves)


def carry(recipe: AnyRecipe, place: Floats) -> None:
    """Parents the loose skins. `place` is the armature's matrix with no walk."""
    armature, facts = recipe.owner, Carried.of(recipe)
    for skin in sorted(skins_of(armature), key=lambda each: len(ancestors(each))):
        if is_loose(skin, armature):
            objects.require_editable(skin)
            recipe.link(f"skin {len(facts.skins)}", skin)
            recipe.link(f"parent of skin {len(facts.skins)}", skin.parent)
            facts.skins = [*facts.skins, (skin.parent_type, np.array(skin.matrix_parent_inverse).tolist())]
            inverse = np.linalg.inv(place) @ channels.first_space(skin)
            _parent(skin, armature, "OBJECT", inverse.tolist())
            given = np.array(skin.matrix_parent_inverse).tolist()
            facts.given_inverses = {**facts.given_inverses, str(len(facts.skins) - 1): given}


def put_down(recipe: AnyRecipe) -> None:
    """Apply Transform on the armature rewrites a skin's own transform, which then suits no other parent."""
    armature, facts = recipe.owner, Carried.of(recipe)
    for number, (kind, inverse) in enumerate(facts.skins):
        skin = recipe.linked(f"skin {number}")
        if skin and skin.parent == armature:
            present = np.array(skin.matrix_parent_inverse).tolist()
            _parent(skin, recipe.linked(f"parent of skin {number}"), kind, inverse)
            if present != facts.given_inverses.get(str(number), present):
                space = channels.first_space(armature) @ np.array(armature.matrix_basis) @ present
                basis = np.linalg.pinv(channels.first_space(skin)) @ space @ np.array(skin.matrix_basis)
                rollback.assign(skin, "matrix_basis", Matrix(basis.tolist()))


def _parent(skin: Object, parent: Object | None, kind: str, inverse: list[list[float]]) -> None:
    objects.unlock(skin)
    # Setting a parent clears the inverse, so on failure that is set back last.
    rollback.assign(skin, "matrix_parent_inverse", Matrix(inverse))
    rollback.assign(skin, "parent_type", skin.parent_type)
    rollback.assign(skin, "parent", parent)
    skin.parent_type, skin.matrix_parent_inverse = kind, Matrix(inverse)  # type: ignore[assignment]
