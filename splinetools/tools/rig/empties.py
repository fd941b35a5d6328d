"""The targets and poles that a rig makes for itself. They are the user's to move, key and parent."""

from collections.abc import Collection

import bpy
from bpy.types import Object
from mathutils import Matrix, Quaternion, Vector

from ...blender import context, objects, rollback
from ...blender.motion import is_animated
from ...blender.sampling import evaluated_frames
from ...blender.skeleton import Pose, pose_of
from ...engine.recipe import AnyRecipe, recipes_of
from .helper import LINK, helper_of


def current_poses(armature: Object, *helpers: Object) -> list[Pose]:
    armatures = [armature, *helpers]
    if armature.visible_get():
        return [pose_of(each) for each in context.all_evaluated(armatures)]
    # Blender may not have evaluated a hidden armature.
    frames = evaluated_frames(armatures, [context.current_frame()])
    return [pose_of(each.evaluated_get(depsgraph)) for depsgraph in frames for each in armatures]


def current_pose(armature: Object) -> Pose:
    return current_poses(armature)[0]


def make(
    recipe: AnyRecipe,
    setting: str,
    name: str | None,
    place: Vector,
    size: float,
    turn: Quaternion | None = None,
) -> Object:
    """Puts an empty into a setting: the one that the rig made before, unless that has found other uses."""
    empty: Object | None = recipe.linked(setting)
    if (
        not (empty and empty.users_collection and _is_spare(recipe, empty))
        or empty.parent
        or is_animated(empty)
    ):
        default = f"{recipe.stored.bone[:50]} {setting.title()}"
        empty = objects.new_empty(name or default, place[:], size, beside=recipe.owner)
        empty.show_in_front = True
        recipe.link(setting, empty)
    elif name:
        rollback.assign(empty, "name", name)
    rollback.assign(empty, "matrix_basis", Matrix.LocRotScale(place, turn, None))
    recipe.write(recipe.settings.changed(**{setting: empty, f"{setting}_bone": None}))
    return empty


def delete_unused(recipe: AnyRecipe, keeping: Collection[Object | None]) -> None:
    for setting, empty in recipe.links():
        if setting != LINK and isinstance(empty, Object) and empty not in keeping:
            recipe.link(setting, None)
            if _is_spare(recipe, empty):
                objects.delete(empty)


def _is_spare(recipe: AnyRecipe, empty: Object) -> bool:
    """Whether nothing but this rig uses it."""
    users = bpy.data.user_map(subset=[empty])[empty] - {recipe.owner, helper_of(recipe)}
    if any(not isinstance(user, bpy.types.Collection | bpy.types.Scene) for user in users):
        return False
    others = (other for other in recipes_of(recipe.owner) if other != recipe)
    return objects.is_editable(empty) and not any(empty in each.references for each in others)
