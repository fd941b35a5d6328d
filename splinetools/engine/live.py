"""The handlers that keep results current: after an edit, and when a file is opened, saved or rendered."""

import math
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import bpy
from bpy.types import ID, Depsgraph, Object, Scene

from ..blender import cache, context, drag, edits, handlers, rollback, undo_log, window
from ..blender.types import Properties, Struct
from .rebuilding import Rebuilder
from .recipe import AnyRecipe, stored_items
from .watchlist import Watchlist, key_of

_BUDGET = 0.04
"""The seconds that an edit in the window waits for results. Slower ones follow when the drag ends."""
_QUIET = 0.25
"""Blender does not say when a slider is let go: this many seconds without an edit stand for that."""
_EDITABLE = (
    "OBJECT",
    "MESH",
    "CURVE",
    "ARMATURE",
    "LATTICE",
    "KEY",
    "ACTION",
    "NODETREE",
    "COLLECTION",
    "CAMERA",
)
_NOT_IN_A_DRAG = ("SCENE", *(each for each in _EDITABLE if each not in ("OBJECT", "CURVE")))

_watchlist = Watchlist()
_paused = 0
_has_pending_edits = False
_quiet_from = 0.0


def register() -> None:
    _start_over()
    handlers.add(_hooks())
    if isinstance(bpy.data, bpy.types.BlendData):  # While Blender enables an add-on, it hides the file.
        _check_everything()


def unregister() -> None:
    handlers.remove(_hooks())
    if bpy.app.timers.is_registered(_finish_waiting):
        bpy.app.timers.unregister(_finish_waiting)


def _hooks() -> dict[str, Callable[..., None]]:
    return {
        "depsgraph_update_post": _after_update,
        "frame_change_pre": _before_frame,
        "frame_change_post": _after_frame,
        "load_post": _after_load,
        "save_pre": _check_everything,
        "render_init": _check_everything,
    }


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
    """Evaluates the scene, and brings every result up to date."""
    with paused():
        context.view_layer().update()
        if _paused == 1:
            Rebuilder(_watchlist).run()
    if not _paused:
        context.view_layer().update()


def setting_edited(holder: Properties, _context: object) -> None:
    """The update callback of every stored setting."""
    if rollback.in_progress():  # A tool is writing it, and builds the result itself.
        return
    owner = holder.id_data
    owner.path_resolve(holder.path_from_id().partition("]")[0] + "]").fingerprint = ""
    mark_dirty(owner)


def mark_dirty(owner: Object) -> None:
    """Has the object's recipes checked at the next update, even if it is hidden."""
    drag.end()
    _watchlist.mark(owner)
    (owner if owner.visible_get() else context.active_scene()).update_tag()


def mark_readers(block: ID) -> None:
    """Has other objects' recipes that read it checked, for a change that Blender does not report on it."""
    _watchlist.mark_readers(block.session_uid, own=False)


def is_waiting(recipe: AnyRecipe) -> bool:
    """Whether it is left as it is until a drag ends."""
    return key_of(recipe) in _watchlist.dirty


def mark_all_dirty() -> None:
    """For a file that was read anew, of which Blender reports nothing."""
    _start_over()
    with paused():
        context.view_layer().update()
    context.active_scene().update_tag()


def owners() -> list[Object]:
    """The active scene's objects that hold recipes."""
    scene = context.active_scene()
    if _watchlist.needs_survey or len(bpy.data.scenes) > 1:
        return [owner for owner in scene.objects if stored_items(owner)]
    return _watchlist.owners()


def _start_over() -> None:
    global _watchlist
    _watchlist = Watchlist()
    edits.note_everything()


def _is_main_thread() -> bool:
    """In the window, renders and bakes run in a thread of their own, which must not change the file."""
    return threading.get_ident() == threading.main_thread().ident


def _after_load(*_: object) -> None:
    _start_over()
    _check_everything()


def _check_everything(*_: object) -> None:
    """Blender reports no edit to a library, nor one to an object that no view layer is evaluating."""
    if _is_main_thread() and any(map(stored_items, bpy.data.objects)):
        edits.note_everything()
        _watchlist.needs_survey = True
        _watchlist.mark_all()
        with undo_log.noting():
            catch_up()


def _before_frame(scene: Scene, *_: object) -> None:
    """A frame change evaluates pending edits along with the animation, and calls no handler of edits."""
    global _has_pending_edits
    if _is_main_thread() and scene == bpy.context.scene:
        drag.end()
        depsgraph: Struct = context.view_layer().depsgraph
        _has_pending_edits = not depsgraph or any(map(depsgraph.id_type_updated, _EDITABLE))


def _after_frame(scene: Scene, depsgraph: Depsgraph) -> None:
    global _has_pending_edits
    if _is_main_thread() and scene == bpy.context.scene:
        was_edited, _has_pending_edits = _has_pending_edits, False
        if was_edited or (not _paused and _watchlist.note_measures()):
            _react(scene, depsgraph, is_for_script=sys._getframe().f_back is not None)


def _after_update(scene: Scene, depsgraph: Depsgraph) -> None:
    if _is_main_thread():
        with drag.update(_is_drag(depsgraph)):
            _react(scene, depsgraph, is_for_script=sys._getframe().f_back is not None)


def _is_drag(depsgraph: Struct) -> bool:
    """Whether objects were moved, and nothing but curves changed with them.

    Hidden data-blocks are not listed, but their type is flagged. What a later handler does is never reported.
    """
    is_last = bpy.app.handlers.depsgraph_update_post[-1] is _after_update
    if _paused or not is_last or any(map(depsgraph.id_type_updated, _NOT_IN_A_DRAG)):
        return False
    listed = [each for each in depsgraph.updates if isinstance(each.id, Object)]
    reshaped = {each.id.type for each in listed if each.is_updated_geometry}
    return reshaped <= {"CURVE"} and any(each.is_updated_transform for each in listed)


def _react(scene: Scene, depsgraph: Depsgraph, is_for_script: bool) -> None:
    """A script that asks for an update waits for every result. The window's own loop does not."""
    global _quiet_from
    if depsgraph.mode != "VIEWPORT":
        return
    _note_updates(depsgraph)
    if _paused:
        return
    budget = math.inf if is_for_script or bpy.app.background else _BUDGET
    with undo_log.noting():
        if scene != bpy.context.scene:
            catch_up()
            return
        with paused():
            Rebuilder(_watchlist, budget, scene_was_copied=depsgraph.id_type_updated("SCENE")).run()
    _quiet_from = time.monotonic() + _QUIET
    if _watchlist.dirty and budget < math.inf and not bpy.app.timers.is_registered(_finish_waiting):
        bpy.app.timers.register(_finish_waiting, first_interval=_QUIET)


def _note_updates(depsgraph: Depsgraph) -> None:
    cache.clear()
    edited = []
    for update in depsgraph.updates:
        block: Struct = update.id
        block = block.original
        if isinstance(block, Object):
            _watchlist.needs_survey |= block.session_uid not in _watchlist.in_scenes
            # Whenever an object comes or goes, Blender lists all the others too, with neither flag.
            if not (update.is_updated_transform or update.is_updated_geometry):
                continue
            if stored_items(block):
                _watchlist.mark(block)
            if block.modifiers and (armature := block.find_armature()):  # It may have been bound just now.
                _watchlist.mark_readers(armature.session_uid)
        edited.append(block)
        _watchlist.mark_readers(block.session_uid)
    edits.note(*edited)
    _watchlist.needs_survey |= depsgraph.id_type_updated("COLLECTION")


def _finish_waiting() -> float | None:
    """The timer that rebuilds what a drag left out."""
    if time.monotonic() < _quiet_from or window.is_busy():
        return _QUIET / 4
    with window.as_context(), undo_log.noting():
        catch_up()
    window.redraw()
    return None
