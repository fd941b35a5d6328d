"""The targets and poles that a rig makes for itself. They are the user's to move, key and parent."""

from collections.abc import Collection
from typing import Any

import bpy
from bpy.types import Object
from mathutils import Matrix

from ...blender import context, objects, rollback
from ...blender.motion import is_animated
from ...blender.sampling import evaluated_frames
from ...engine.recipe import AnyRecipe, recipes_of


def posed_matrices(armature: Object) -> dict[str, Any]:
    """Each bone's matrix in the world, as it is now."""

    def read(posed: Any) -> dict[str, Any]:
        return {bone.name: posed.matrix_world @ bone.matrix for bone in posed.pose.bones}

    if armature.visible_get():
        return read(context.evaluated(armature))
    # Blender may not have evaluated a hidden armature.
    frames = evaluated_frames([armature], [context.current_frame()])
    return [read(armature.evaluated_get(depsgraph)) for depsgraph in frames][0]  # noqa: RUF015


def make(
    recipe: AnyRecipe, setting: str, name: str | None, place: Any, size: float, turn: Any = None
) -> Object:
    """Puts an empty into a setting: the one that the rig made before, unless that has found other uses."""
    empty: Any = recipe.linked(setting)
    if (
        not (empty and empty.users_collection and _is_spare(recipe, empty))
        or empty.parent
        or is_animated(empty)
    ):
        default = f"{recipe.stored.bone[:50]} {setting.title()}"
        empty = objects.new_empty(name or default, place, size, beside=recipe.owner)
        empty.show_in_front = True
        recipe.link(setting, empty)
    elif name:
        rollback.assign(empty, "name", name)
    rollback.assign(empty, "matrix_basis", Matrix.LocRotScale(place, turn, None))
    recipe.write(recipe.settings.changed(**{setting: empty, f"{setting}_bone": None}))
    made: Object = empty
    return made


def delete_unused(recipe: AnyRecipe, keeping: Collection[Object | None]) -> None:
    for setting, empty in recipe.links():
        if empty not in keeping:
            recipe.link(setting, None)
            if _is_spare(recipe, empty):
                objects.delete(empty)


def _is_spare(recipe: AnyRecipe, empty: Any) -> bool:
    """Whether nothing but this rig uses it."""
    users = bpy.data.user_map(subset=[empty])[empty] - {recipe.owner}
    if any(not isinstance(user, bpy.types.Collection | bpy.types.Scene) for user in users):
        return False
    others = (other for other in recipes_of(recipe.owner) if other != recipe)
    return objects.is_editable(empty) and not any(empty in each.values.values() for each in others)
