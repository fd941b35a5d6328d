"""Making and deleting objects, without operators and without touching the selection."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Collection, Material, NodeTree, Object

from ..core.digest import digest
from ..core.errors import SplineToolsError
from ..core.ordering import natural_key
from . import context, rna, rollback, undo_log
from .images import image_nodes
from .types import Struct

_HELPER = "splinetools_helper"
_AS_MADE = "splinetools_as_made"


def new_object(name: str, data: ID | None = None, beside: Object | None = None) -> Object:
    """A new object in the collection of `beside`, or else the active one. On failure it is deleted."""
    made = rollback.created(bpy.data.objects.new(name, data))
    home_of(beside).objects.link(made)
    return made


def home_of(beside: Object | None) -> Collection:
    scene = context.scene()
    choices = [*(beside.users_collection if beside else ()), bpy.context.collection, scene.collection]
    in_scene = {scene.collection, *scene.collection.children_recursive}
    return next(home for home in choices if home and home in in_scene and is_editable(home))


def new_empty(name: str, location: Iterable[float], size: float, beside: Object | None = None) -> Object:
    empty = new_object(name, None, beside)
    empty.location = tuple(location)
    empty.empty_display_type = "SPHERE"
    empty.empty_display_size = size
    return empty


def mark_as_helper(block: ID) -> None:
    """A helper is of no use without the recipe that links it, and is deleted when there is none."""
    block[_HELPER] = True


def is_helper(block: ID) -> bool:
    return bool(block.get(_HELPER))


def mark_as_stock(block: Material | NodeTree) -> None:
    """For what a tool has just built. It goes with its last user, unless it has been renamed or edited."""
    mark_as_helper(block)
    block[_AS_MADE] = look_of(block)


def look_of(block: Struct) -> str:
    tree = getattr(block, "node_tree", block)
    colour = rna.plain(getattr(block, "diffuse_color", None))
    images = [each.image for each in image_nodes(block)] if isinstance(block, Material) else []
    pictures = [(each.is_dirty, each.packed_file and each.packed_file.size) for each in images]
    return digest(block.name.partition(".")[0], colour, tree and rna.node_settings(tree), *pictures)


def look_of_new(name: str, paint: Callable[[Material], object]) -> str:
    material = bpy.data.materials.new(name)
    try:
        paint(material)
        return look_of(material)
    finally:
        bpy.data.materials.remove(material)


def note_look(block: Material, look: str) -> None:
    """For a stock material from a release that kept no record of how it was made."""
    if not block.get(_AS_MADE):
        block[_AS_MADE] = look


def discard_if_unused(block: ID) -> None:
    """Deletes it if nothing uses it, but not a material or a node group that is the user's work."""
    rollback.on_success(lambda: _delete_now([block] if _is_spare(block) else []))


def _is_spare(block: Struct) -> bool:
    if block.users or not isinstance(block, Material | NodeTree):
        return not block.users
    if is_helper(block) and (made := block.get(_AS_MADE)) and made != look_of(block):
        block.use_fake_user = True  # It is the user's work now, which Blender would drop at the next save.
    return is_helper(block) and not block.use_fake_user


def delete(*blocks: ID | None) -> None:
    """Deletes data-blocks once the transaction has succeeded, with the data that only they used."""
    rollback.on_success(lambda: _delete_now([block for block in blocks if block and exists(block)]))


def _delete_now(blocks: list[ID]) -> None:
    while blocks:
        undo_log.note_lasting_change()
        used = {part for block in blocks for part in _parts(block) if part} - set(blocks)
        bpy.data.batch_remove(blocks)
        blocks = [part for part in used if exists(part) and _is_spare(part)]


def _parts(block: Any) -> list[ID | None]:
    """What may go with a data-block."""
    shared = [*getattr(block, "materials", ())]
    shared += [getattr(modifier, "node_group", None) for modifier in getattr(block, "modifiers", ())]
    shared += [getattr(node, "node_tree", None) for node in getattr(block, "nodes", ())]
    shared += [node.image for node in image_nodes(block)] if isinstance(block, Material) else []
    action = getattr(getattr(block, "animation_data", None), "action", None)
    return [getattr(block, "data", None), action, *shared]


def deleted_among(objects: Iterable[Object]) -> set[Object]:
    """Those that the user has deleted. While a recipe points at one, Blender keeps it in no collection."""
    wanted = {each for each in objects if not each.visible_get()}  # Mostly none, which saves a long walk.
    missing = wanted - set(context.active_scene().objects) if wanted else wanted
    return {each for each in missing if not each.users_collection and not each.library}


def detach(deleted: Object) -> None:
    """Clears it as a parent and a target, as deleting does. It stays, since a script may still hold it."""
    undo_log.note_lasting_change()
    stand_in = bpy.data.objects.new(deleted.name, None)
    deleted.user_remap(stand_in)
    bpy.data.objects.remove(stand_in)


def require_in_collections(objects: Iterable[Object]) -> None:
    for each in deleted_among(objects):
        raise SplineToolsError(f'"{each.name}" was deleted or is in no collection. Link it to the scene.')


def keep_in_place_without_parent(child: Object) -> None:
    """For the child of an object that is about to be deleted."""
    world = context.evaluated(child).matrix_world.copy()
    rollback.on_success(lambda: setattr(child, "matrix_world", world))


def exists(block: ID) -> bool:
    """False for a Python reference to a data-block that has been deleted."""
    try:
        return bool(block.name)
    except ReferenceError:
        return False


def is_local(block: ID) -> bool:
    return block.library is None and block.override_library is None


def is_editable(block: ID) -> bool:
    """An overridden object takes keys, constraints and recipes. Other overridden data takes too little."""
    return is_local(block) or (isinstance(block, Object) and block.library is None)


def linked_source(block: ID) -> ID:
    """The linked data-block behind an override, or else the block itself."""
    while block.override_library and block.override_library.reference:
        block = block.override_library.reference
    return block


def unlock(owner: Object) -> None:
    """Blender resets the changes to an override that the user has not made editable."""
    if owner.override_library and owner.override_library.is_system_override:
        rollback.assign(owner.override_library, "is_system_override", False)


def require_editable(block: ID) -> None:
    if not is_editable(block):
        raise SplineToolsError(
            f'"{block.name}" is linked from another file, so it cannot be changed here. '
            "Make it local (Object > Relations > Make Local), or work in its own file."
            + (" Or override it (Object > Library Override > Make)." if isinstance(block, Object) else "")
        )


def own_data(owner: Object, sharing: Sequence[Object] = ()) -> Any:
    """The object's data, copied first if a library, or any object but those `sharing`, has a share in it."""
    data = owner.data
    assert data is not None
    if data.users - data.use_fake_user > 1 + len(sharing) or not is_local(data):
        copy = rollback.created(data.copy())
        if copy.override_library:  # Or Blender would drop its geometry when it saves.
            copy.make_local(clear_liboverride=True)
        for each in (owner, *sharing):
            rollback.assign(each, "data", copy)
        if data.override_library:
            discard_if_unused(data)
    return owner.data


def inherit_again(block: Struct, paths: Iterable[str]) -> None:
    """Where an override has its library's values again, it stops overriding them."""
    override = block.override_library
    for path in paths if override else ():
        ours, theirs = (np.array(each.path_resolve(path), float) for each in (block, override.reference))
        signs = (1, -1) if path == "rotation_quaternion" else (1,)
        if any(np.allclose(ours * sign, theirs, atol=1e-5) for sign in signs):
            setattr(block, path, getattr(override.reference, path))
            for each in [each for each in override.properties if each.rna_path == path]:
                override.properties.remove(each)


def ancestors(child: Object) -> list[Object]:
    found = []
    while child.parent:
        child = child.parent
        found.append(child)
    return found


def in_natural_order(chosen: Iterable[Object]) -> list[Object]:
    return sorted(chosen, key=lambda each: natural_key(each.name))
