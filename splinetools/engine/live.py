"""The one handler of edits. It rebuilds the results whose fingerprint has changed.

The index only says which recipes are worth a look. The fingerprint, which is stored with each result,
decides, so it is right after undo, reloading and appending too.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import bpy
from bpy.types import ID, Depsgraph, Object, Scene

from ..blender import cache, context, objects, rollback, undo_log
from ..core.errors import SplineToolsError, collected_warnings
from .recipe import AnyRecipe, recipes_of, stored_items

EDITED_BY_HAND = "It was edited by hand, so it is not rebuilt. Rebuild overwrites those edits."
_MAX_BUILDS = 4  # Results that feed each other in a ring would never settle.


class _Index:
    """Who watches what, by `session_uid`, which outlives renaming and undo as references do not."""

    def __init__(self) -> None:
        self.counts: tuple[int, ...] = ()
        """Empty while a survey is due."""
        self.measures: tuple[object, ...] = ()
        self.present: set[int] = set()
        self.names: dict[int, str] = {}
        self.watchers: defaultdict[int, set[int]] = defaultdict(set)
        self.due: set[int] = set()
        self.edits: dict[int, int] = {}

    def note(self, owner: Object) -> None:
        self.names[owner.session_uid] = owner.name
        self.due.add(owner.session_uid)

    def touch(self, uid: int) -> None:
        self.due.update(self.watchers.get(uid, ()))

    def watch(self, recipe: AnyRecipe) -> None:
        uid = recipe.owner.session_uid
        for block in _watched(recipe):
            self.watchers[block.session_uid].add(uid)

    def take_due(self) -> list[Object]:
        due, self.due = self.due & self.present, set()
        owners: list[Any] = [bpy.data.objects.get(self.names.get(uid, "")) for uid in due]
        if {owner.session_uid for owner in owners if owner} != due:  # One was renamed.
            owners = [owner for owner in context.scene().objects if owner.session_uid in due]
        return [owner for owner in owners if owner and objects.is_editable(owner)]


_index = _Index()
_paused = 0
_clock = 0


def register() -> None:
    global _index
    _index = _Index()
    bpy.app.handlers.depsgraph_update_post.append(_after_update)


def unregister() -> None:
    bpy.app.handlers.depsgraph_update_post.remove(_after_update)


@contextmanager
def paused() -> Iterator[None]:
    """Edits are only noted, until `catch_up` or the next update."""
    global _paused
    _paused += 1
    try:
        yield
    finally:
        _paused -= 1


def catch_up() -> None:
    """Evaluates the scene and deals with what was noted during a pause."""
    context.view_layer().update()
    if not _paused:
        with paused():
            _rebuild_stale(scene_was_copied=False)
        context.view_layer().update()


def recheck(edited: Iterable[Object] = ()) -> None:
    """For what Blender reports to no one: a switch of scenes, and edits that a frame change evaluated."""
    for each in edited:
        _index.touch(each.session_uid)
    if _measures() != _index.measures:
        _index.counts = ()
    if not _paused and (_index.due or not _index.counts):
        with undo_log.noting():
            catch_up()


def setting_edited(holder: Any, _context: object) -> None:
    """The update callback of every stored setting."""
    if rollback.in_progress():  # A tool is writing it, and builds the result itself.
        return
    owner = holder.id_data
    position = re.match(r"splinetools\[(\d+)\]", holder.path_from_id())
    if position:
        stored_items(owner)[int(position[1])].fingerprint = ""
    mark_dirty(owner)


def mark_dirty(owner: Object) -> None:
    """Has the object's recipes checked at the next update, even if it is hidden."""
    _index.note(owner)
    (owner if owner.visible_get() else context.scene()).update_tag()


def mark_all_dirty() -> None:
    """For a scene that was read anew, of which Blender reports nothing."""
    global _index
    _index = _Index()
    with paused():
        context.view_layer().update()
    context.scene().update_tag()


def owners() -> list[Object]:
    """The scene's objects that hold recipes, without a walk through all the others."""
    if _index.measures[:1] != (context.scene().session_uid,):  # There has been no update in it yet.
        return [owner for owner in context.scene().objects if stored_items(owner)]
    found: list[Any] = [bpy.data.objects.get(name) for name in _index.names.values()]
    return [owner for owner in found if owner and stored_items(owner)]


def last_edit(block: ID | None = None) -> int:
    """Changes whenever an edit reaches the data-block, or with none, anything: a key for caches."""
    return _clock if block is None else _index.edits.get(block.session_uid, 0)


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def _after_update(scene: Scene, depsgraph: Depsgraph) -> None:
    if scene != bpy.context.scene or depsgraph.mode != "VIEWPORT":
        return
    global _clock
    _clock += 1
    cache.clear()
    has_new_objects = False
    for update in depsgraph.updates:
        block: Any = update.id
        block = block.original
        _index.touch(block.session_uid)
        _index.edits[block.session_uid] = _clock
        if isinstance(block, Object):
            has_new_objects |= block.session_uid not in _index.present
            if stored_items(block):
                _index.note(block)
    scene_changed = depsgraph.id_type_updated("SCENE")
    # Counting walks all the objects, and none comes or goes without a change to the scene.
    if has_new_objects or _measures() != _index.measures or (scene_changed and _counts() != _index.counts):
        _index.counts = ()
    if not _paused:
        with paused(), undo_log.noting():
            _rebuild_stale(scene_was_copied=scene_changed)


def _counts() -> tuple[int, int]:
    return len(bpy.data.objects), len(context.view_layer().objects)


def _measures() -> tuple[object, ...]:
    return context.scene().session_uid, context.frame_rate(), context.metres_per_unit()


@cache.scope()
def _rebuild_stale(scene_was_copied: bool) -> None:
    """Brings every result that may be affected up to date, inputs before what is made from them."""
    waiting: dict[AnyRecipe, None] = {}
    builds: Counter[AnyRecipe] = Counter()
    latest: AnyRecipe | None = None
    unevaluated = False
    while True:
        if not _index.counts:
            _survey()
        waiting |= {each: None for owner in _index.take_due() for each in recipes_of(owner) if each != latest}
        if not waiting:
            return
        recipe = min(waiting, key=lambda each: each.tool.order)
        del waiting[recipe]
        if unevaluated and latest and latest.tool is not recipe.tool:
            context.view_layer().update()
            unevaluated = False
        latest = recipe
        if not recipe.exists or builds[recipe] >= _MAX_BUILDS:
            continue
        try:
            is_stale = _attempt(recipe, _is_stale)
        finally:
            _index.watch(recipe)
        if is_stale:
            if scene_was_copied:
                _finish_update()
                scene_was_copied = False
            _attempt(recipe, _rebuild)
            cache.clear()  # Other results go by its fingerprint.
            builds[recipe] += 1
            unevaluated = True


def _finish_update() -> None:
    """Makes it safe for a tool to update the view layer from inside the handler.

    Until the handlers have run, Blender keeps the flag that makes it copy the scene. An update in that
    time copies it again without its view layer, and 4.x crashes. Tagging the scene has it all redone.
    """
    context.scene().update_tag()
    context.view_layer().update()


def _survey() -> None:
    """Objects have come or gone, or this is another scene."""
    global _index
    if _measures() != _index.measures:
        _index = _Index()
    in_scene = {each.session_uid: each for each in context.scene().objects}
    holders = {uid: each for uid, each in in_scene.items() if stored_items(each)}
    changed = _index.present ^ in_scene.keys()
    were_holders = changed & _index.names.keys()
    for uid in changed:
        _index.touch(uid)
    _index.due |= changed & holders.keys()
    _index.present, _index.names = set(in_scene), {uid: each.name for uid, each in holders.items()}
    if were_holders or changed & holders.keys():
        _sort_out_helpers()
    _index.counts, _index.measures = _counts(), _measures()


def _sort_out_helpers() -> None:
    """A duplicate gets helper objects of its own, and those of a deleted owner are deleted too."""
    helpers = [each for each in bpy.data.objects if objects.is_helper(each)]  # Some may be in another scene.
    claimed: dict[ID, Object] = {}
    holders = (each for each in bpy.data.objects if stored_items(each))
    for owner in sorted(holders, key=lambda each: each.session_uid):
        if owner.session_uid not in _index.present and not owner.users_collection:
            continue
        for recipe in recipes_of(owner):
            links = [(key, b) for key, b in recipe.links() if isinstance(b, Object) and objects.is_helper(b)]
            shared = [key for key, block in links if claimed.setdefault(block, owner) != owner]
            if shared and objects.is_editable(owner):
                with rollback.transaction():
                    recipe.tool.separate(recipe, shared)
                    recipe.set(fingerprint="")
                _index.note(owner)
    objects.delete(*(each for each in helpers if each not in claimed and objects.is_editable(each)))


def _attempt(recipe: AnyRecipe, step: Callable[[AnyRecipe], bool]) -> bool:
    """A result that cannot be rebuilt stays as it is, and says why."""
    try:
        with collected_warnings(), rollback.transaction():
            return step(recipe)
    except SplineToolsError as error:
        recipe.set(problem=str(error))
        return False


def _is_stale(recipe: AnyRecipe) -> bool:
    recipe.tool.sync(recipe)
    if recipe.fingerprint() == recipe.item.fingerprint:
        recipe.set(problem="")
        return False
    if recipe.owner.mode == "EDIT":  # Leaving edit mode is an update of its own.
        return False
    if recipe.tool.edited_by_hand(recipe):
        raise SplineToolsError(EDITED_BY_HAND)
    return True


def _rebuild(recipe: AnyRecipe) -> bool:
    recipe.build()
    undo_log.note_rebuild(recipe.owner, recipe.key)
    _index.watch(recipe)  # It may have made inputs of its own.
    _index.touch(recipe.owner.session_uid)
    return True


def _watched(recipe: AnyRecipe) -> list[ID]:
    blocks: list[Any] = [recipe.owner]
    try:
        for value in recipe.tool.read(recipe).values():
            blocks += value if isinstance(value, tuple) else [value]
        blocks += recipe.tool.inputs(recipe)
    except SplineToolsError:
        pass  # Its settings are of no use now; the edit that mends them will come through the owner.
    return [block for block in blocks if isinstance(block, ID)]
