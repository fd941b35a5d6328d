"""Helper objects belong to one recipe each, also after the user duplicates or deletes its owner."""

import bpy
from bpy.types import ID, Object

from ..blender import objects, rollback
from .recipe import recipes_of, stored_items


def sort_out_helpers() -> list[Object]:
    """Deletes those of a deleted owner. Returns the duplicates that must be built helpers of their own."""
    helpers = [each for each in bpy.data.objects if objects.is_helper(each)]
    if not helpers:
        return []
    claimed: dict[ID, Object] = {}
    duplicates = []
    holders = [each for each in bpy.data.objects if stored_items(each)]
    deleted = objects.deleted_among(holders)
    for owner in sorted(set(holders) - deleted, key=lambda each: each.session_uid):
        for recipe in recipes_of(owner):
            links = [(key, b) for key, b in recipe.links() if isinstance(b, Object) and objects.is_helper(b)]
            if owner.library:  # To append an override, Blender links it, and makes its helpers local.
                links = [(key, block) for key, block in links if block.library]
            shared = [key for key, block in links if claimed.setdefault(block, owner) != owner]
            if shared and objects.is_editable(owner):
                with rollback.transaction():
                    recipe.tool.separate(recipe, shared)
                    recipe.set(fingerprint="")
                duplicates.append(owner)
    objects.delete(*(each for each in helpers if each not in claimed and objects.is_local(each)))
    return duplicates
