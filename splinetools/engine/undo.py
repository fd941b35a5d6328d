"""Keeps undo right after automatic rebuilds, which may be in no undo step.

Blender's quick undo reads only the data-blocks that differ between two steps, and keeps the others as they
are. So an old recipe can end up beside a rebuilt mesh or action: it is told what they hold, and built again.
A kept block that points at a new one, which undo frees, would crash Blender. After such a lasting change,
undo is made to read everything, as it does while Global Undo is off.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

import bpy
from bpy.types import ID

from ..blender import curve_undo, edits, handlers, objects, undo_log
from ..blender.types import window_context
from ..core.arrays import Floats
from . import live
from .recipe import AnyRecipe, recipes_of

_Key = tuple[int, str]


@dataclass
class _Written:
    """What a recipe knew, before the undo, of the data-block that it had written into."""

    block: ID
    facts: dict[str, object]
    arrays: dict[str, Floats | None]


@dataclass
class _Step:
    """The undo or redo that is under way."""

    rebuilt: set[_Key] = field(default_factory=set)
    written: dict[_Key, _Written] = field(default_factory=dict)
    has_switched_off: bool = False


_step = _Step()
_reads_everything = False
"""Until a file is opened: the data-blocks have moved, so a quick undo could cut drivers off their rig."""


def register() -> None:
    handlers.add(_hooks())


def unregister() -> None:
    handlers.remove(_hooks())


def _hooks() -> handlers.Hooks:
    return {
        "undo_pre": _before,
        "redo_pre": _before,
        "undo_post": _after,
        "redo_post": _after,
        "load_pre": _start_afresh,
    }


def _before(*_: object) -> None:
    global _step, _reads_everything
    work = undo_log.take()
    _reads_everything |= work.is_lasting
    if _reads_everything:
        curve_undo.note_targets()
        _step = _Step(has_switched_off=_set_global_undo(False))
    elif work.rebuilt:
        _step = _Step(work.rebuilt, {key: known for key, each in _recipes() if (known := _written(each))})


def _after(*_: object) -> None:
    global _step
    step, _step = _step, _Step()
    if _reads_everything:
        curve_undo.restore_targets()
    edits.note_everything()
    if step.has_switched_off:
        _set_global_undo(True)
        live.mark_all_dirty()
    for key, recipe in _recipes() if step.rebuilt else ():
        known = step.written.get(key)
        # Python's reference to a data-block dies if that is read again.
        if known and objects.exists(known.block) and known.block == recipe.tool.written(recipe)[0]:
            recipe.remember(**known.facts)
            for name, array in known.arrays.items():
                recipe.keep_array(name, array)
        if key in step.rebuilt:
            recipe.set(fingerprint="")
            live.mark_dirty(recipe.owner)


def _start_afresh(*_: object) -> None:
    global _reads_everything
    _reads_everything = False
    curve_undo.forget()
    undo_log.take()


def _recipes() -> Iterator[tuple[_Key, AnyRecipe]]:
    for owner in filter(objects.is_editable, bpy.data.objects):
        for recipe in recipes_of(owner):
            yield (owner.session_uid, recipe.key), recipe


def _written(recipe: AnyRecipe) -> _Written | None:
    block, names = recipe.tool.written(recipe)
    facts = {name: fact for name in names if (fact := recipe.recall(name)) is not None}
    return _Written(block, facts, {name: recipe.array(name) for name in names}) if block else None


def _set_global_undo(on: bool) -> bool:
    """Gives what it was."""
    preferences = window_context().preferences
    was_on, was_dirty = preferences.edit.use_global_undo, preferences.is_dirty
    preferences.edit.use_global_undo = on
    preferences.is_dirty = was_dirty
    return bool(was_on)
