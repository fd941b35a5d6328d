"""Which recipes an edit may concern. Whether one is stale is for its fingerprint to say.

All goes by `session_uid`, which outlives renaming and undo as Python's references do not.
"""

from collections import defaultdict
from collections.abc import Iterable

import bpy
import numpy as np
from bpy.types import ID, Object

from ..blender import context, drag
from ..blender.types import Struct
from .deleted import kept_among
from .recipe import AnyRecipe, forget_if_converted, recipes_of, stored_items

Key = tuple[int, str]


def key_of(recipe: AnyRecipe) -> Key:
    return recipe.owner.session_uid, recipe.key


def _uids(blocks: Struct) -> set[int]:
    found = np.empty(len(blocks), np.int32)
    blocks.foreach_get("session_uid", found)
    return set(found.tolist())


class Watchlist:
    """For the whole file, since a result in one scene may read what is edited in another."""

    def __init__(self) -> None:
        self.dirty: set[Key] = set()
        self.needs_survey = True
        self.in_file: set[int] = set()
        self.in_scenes: set[int] = set()
        self.costs: dict[Key, float] = {}
        """The seconds that each result is expected to take to bring up to date."""
        self._names: dict[int, str] = {}
        """Of the objects that hold recipes."""
        self._kept: dict[int, str] = {}
        """The names of deleted objects that recipes point at."""
        self._watchers: defaultdict[int, set[Key]] = defaultdict(set)
        self._measures: object = None

    def mark(self, owner: Object) -> None:
        """Has the object's own recipes checked."""
        self._names[owner.session_uid] = owner.name
        self.dirty.update((owner.session_uid, item.name) for item in stored_items(owner))

    def mark_readers(self, uid: int, own: bool = True) -> None:
        self.dirty.update(key for key in self._watchers.get(uid, ()) if own or key[0] != uid)

    def mark_all(self) -> None:
        for owner in self.owners():
            self.mark(owner)

    def watch(self, recipe: AnyRecipe, blocks: Iterable[ID]) -> None:
        key = key_of(recipe)
        for block in blocks:
            self._watchers[block.session_uid].add(key)

    def owners(self, uids: Iterable[int] | None = None) -> list[Object]:
        """The objects in the file's scenes that hold recipes, mostly without a walk through the others."""
        wanted = sorted(self.in_scenes.intersection(self._names if uids is None else uids))
        found: list[Object | None] = [bpy.data.objects.get(self._names.get(uid, "")) for uid in wanted]
        if [each and each.session_uid for each in found] != wanted:  # Renamed, or linked under a local name.
            by_uid = {each.session_uid: each for each in bpy.data.objects}
            found = [by_uid.get(uid) for uid in wanted]
            self._names.update((each.session_uid, each.name) for each in found if each)
        return [each for each in found if each and stored_items(each)]

    def dirty_recipes(self) -> list[AnyRecipe]:
        owners = self.owners({uid for uid, _ in self.dirty})
        for owner in owners:
            forget_if_converted(owner)
        found = [each for owner in owners for each in recipes_of(owner) if key_of(each) in self.dirty]
        self.dirty = set(map(key_of, found))
        return found

    def take_released(self) -> list[Object]:
        """The deleted objects that recipes have let go of since it was last asked."""
        released = list[Object]()
        for uid, name in list(self._kept.items()):
            each = bpy.data.objects.get(name)
            if each and each.session_uid == uid and not each.users:
                released.append(each)
                del self._kept[uid]
        return released

    def note_measures(self) -> bool:
        """Whether something changed that Blender does not report, and that may concern every result:
        the active scene, or any scene's frame rate, units or bake of rigid bodies.
        """
        scenes = [
            (
                each.session_uid,
                context.measures_of(each),
                (world := each.rigidbody_world) and world.point_cache.is_baked,
            )
            for each in bpy.data.scenes
        ]
        measures = context.active_scene().session_uid, scenes
        if measures == self._measures:
            return False
        self._measures, self.needs_survey = measures, True
        drag.end()
        self.mark_all()
        return True

    def survey(self) -> tuple[list[Object], bool]:
        """Returns the objects that are new to the file, and whether any that came or went hold recipes."""
        in_file = _uids(bpy.data.objects)
        in_scenes = set[int]().union(*(_uids(scene.objects) for scene in bpy.data.scenes))
        new, changed = in_file - self.in_file, (in_file ^ self.in_file) | (in_scenes ^ self.in_scenes)
        self.in_file, self.in_scenes, self.needs_survey = in_file, in_scenes, False
        for uid in changed:
            self.mark_readers(uid)
            self._kept.pop(uid, None)
        present = [each for each in bpy.data.objects if each.session_uid in changed] if changed else []
        for each in filter(stored_items, present):
            self.mark(each)
        unlinked = [each for each in present if each.session_uid not in in_scenes]
        self._kept.update((each.session_uid, each.name) for each in kept_among(unlinked))
        return [each for each in present if each.session_uid in new], not changed.isdisjoint(self._names)
