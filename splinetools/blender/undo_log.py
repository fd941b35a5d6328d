"""What automatic rebuilds have done since the last undo step that is known to hold the whole scene.

Blender records a key, a deletion or a typed value before it updates the scene, and so before the rebuild.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import bpy

from .types import window_context


@dataclass
class Work:
    rebuilt: set[tuple[int, str]] = field(default_factory=set)
    """Recipes, by their owner's `session_uid` and their key."""
    is_lasting: bool = False
    """Data-blocks were made or deleted, or settings changed: no later rebuild would take that back."""


_work = Work()
_last_operator = 0
_is_noting = False


@contextmanager
def noting() -> Iterator[None]:
    global _last_operator, _is_noting
    context = window_context()
    finished = context.window_manager.operators[-1:]
    address = finished[0].as_pointer() if finished else 0
    has_new_step = address not in (0, _last_operator) and "UNDO" in finished[0].bl_options
    if has_new_step and context.mode in ("OBJECT", "POSE"):  # Other modes record only what is being edited.
        take()
    _last_operator, _is_noting = address, True
    try:
        yield
    finally:
        _is_noting = False


def note_rebuild(owner: bpy.types.Object, key: str) -> None:
    if _is_noting:
        _work.rebuilt.add((owner.session_uid, key))


def note_lasting_change() -> None:
    _work.is_lasting |= _is_noting


def take() -> Work:
    """Returns the log and clears it."""
    global _work
    taken, _work = _work, Work()
    return taken
