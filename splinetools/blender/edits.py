"""When each data-block was last edited, as a key for caches that outlast an update."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import TypeVar

from bpy.types import ID

from . import drag

B = TypeVar("B", bound=ID)

_clock = 0
_everything = 0
_are_ours = False
_edits: dict[int, int] = {}
_digests: dict[Hashable, tuple[int, str]] = {}


def note(*blocks: ID) -> None:
    global _clock
    _clock += 1
    _edits.update((block.session_uid, _clock) for block in blocks)


def note_everything() -> None:
    """For when anything may have changed unreported, as after an undo."""
    global _clock, _everything
    _everything = _clock = _clock + 1
    _edits.clear()
    _digests.clear()
    drag.end()


@contextmanager
def only_ours() -> Iterator[None]:
    """For the checks after a command, before which the user can have changed nothing."""
    global _are_ours
    outer, _are_ours = _are_ours, True
    try:
        yield
    finally:
        _are_ours = outer


def are_ours() -> bool:
    return _are_ours


def last_edit(block: ID | None = None) -> int:
    """Changes whenever an edit reaches the data-block, or with none, anything."""
    return _clock if block is None else _edits.get(block.session_uid, _everything)


def until_edited(digest_of: Callable[[B], str]) -> Callable[[B], str]:
    """Keeps the digest of a large data-block. A mesh in Edit Mode cannot be read, and keeps its last."""

    @wraps(digest_of)
    def recall(block: B) -> str:
        key, edit = (digest_of, block.session_uid), last_edit(block)
        if key not in _digests or (_digests[key][0] != edit and not getattr(block, "is_editmode", False)):
            _digests[key] = edit, digest_of(block)
        return _digests[key][1]

    return recall
