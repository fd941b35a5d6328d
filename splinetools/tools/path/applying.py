"""Keeps waypoints where they are through Apply Transform and Set Origin.

An empty has no data to take its transform, so Apply Transform sends it to the origin. And both commands
rewrite the location of their object's children, but not the children's keys.
"""

import threading

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...blender import context, handlers, rollback
from ...blender.motion import is_animated
from ...blender.sampling import current_matrices, sampled_matrices
from ...core.arrays import Floats, unit
from ...engine.recipe import AnyRecipe, recipes_of
from .settings import objects_of

_SLACK = 1e-5


def register() -> None:
    handlers.add({"depsgraph_update_pre": _put_back_applied})


def unregister() -> None:
    handlers.remove({"depsgraph_update_pre": _put_back_applied})


def _put_back_applied(*_: object) -> None:
    if threading.current_thread() is not threading.main_thread() or not bpy.context.view_layer:
        return
    applied = [each for each in context.view_layer().objects.selected if each and _was_applied(each)]
    if not applied:
        return
    paths = (recipe for each in bpy.data.objects if each.type == "CURVE" for recipe in recipes_of(each))
    used = {each for recipe in paths if recipe.tool.name == "build_path" for each in objects_of(recipe)}
    moves = {
        each: (each.matrix_world.copy(), context.evaluated(each).matrix_world.copy())
        for each in applied
        if each in used
    }
    for each, (before, now) in moves.items():
        each.matrix_basis = each.matrix_basis @ now.inverted_safe() @ before
    for child in bpy.data.objects:
        if child.parent in moves:
            before, now = moves[child.parent]
            child.matrix_parent_inverse = before.inverted_safe() @ now @ child.matrix_parent_inverse


def _was_applied(each: Object) -> bool:
    """Only Apply Transform changes the evaluated object ahead of the update, and not the original."""
    if each.type != "EMPTY":
        return False
    shown = context.evaluated(each)
    if each.matrix_world in (shown.matrix_world, Matrix()) or each.matrix_basis != shown.matrix_basis:
        return False
    before, now, own = map(np.array, (each.matrix_world, shown.matrix_world, each.matrix_basis))
    has_moved = not np.allclose(before[:, 3], now[:, 3], atol=_SLACK)
    has_turned = not np.allclose(unit(before[:3, :3].T), unit(now[:3, :3].T), atol=_SLACK)
    is_unturned = np.allclose(np.abs(unit(own[:3, :3].T)), np.eye(3), atol=_SLACK)
    return bool(np.linalg.det(before)) and (not own[:3, 3].any() if has_moved else has_turned and is_unturned)


def keep_keyed_children(recipe: AnyRecipe) -> None:
    """Gives each keyed waypoint back the space that its keys are in."""
    keyed = {
        row: each
        for row, each in enumerate(objects_of(recipe))
        if each.animation_data
        and each.parent
        and each.parent_type == "OBJECT"
        and not is_animated(each.parent)
    }
    noted = recipe.array("spaces")
    if not keyed and noted is None:
        return
    earlier = (
        {} if noted is None else {int(each[0]): each[1:].reshape(4, 4) for each in noted.reshape(-1, 17)}
    )
    spaces = dict(zip(keyed, _spaces_of(list(keyed.values())), strict=True))
    # Blender leaves the children in the world's own space, and so off their keys.
    reset = [row for row in keyed.keys() & earlier if _is_world(spaces[row]) and not _is_world(earlier[row])]
    if reset and _are_off_their_keys([keyed[row] for row in reset]):
        for row in reset:
            each, space = keyed[row], Matrix(earlier[row].tolist())
            rollback.assign(each, "matrix_parent_inverse", each.matrix_parent_inverse @ space)
            rollback.assign(each, "matrix_basis", space.inverted_safe() @ each.matrix_basis)
            spaces[row] = earlier[row]
        context.view_layer().update()
    records = np.ravel([[row, *space.ravel()] for row, space in spaces.items()])
    if noted is None or not np.array_equal(noted, records):
        recipe.keep_array("spaces", records)


def _spaces_of(children: list[Object]) -> Floats:
    inverses = np.array([each.matrix_parent_inverse for each in children]).reshape(-1, 4, 4)
    spaces: Floats = current_matrices([each.parent for each in children if each.parent]) @ inverses
    return spaces


def _is_world(space: Floats) -> bool:
    return np.allclose(space, np.eye(4), atol=1e-3)


def _are_off_their_keys(keyed: list[Object]) -> bool:
    return not np.allclose(current_matrices(keyed), sampled_matrices(keyed, [context.current_frame()])[0])
