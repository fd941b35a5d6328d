"""What one step of a drag keeps for the next. A step is an update that only moves objects, and their curves.

Blender reports most other edits, and each of those ends the drag. For those that a script can make
unreported, an answer is kept with a `state`, which is quicker to read than the answer.
"""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

R = TypeVar("R")

_kept: dict[Hashable, tuple[object, Any]] = {}
_is_in_step = False


@contextmanager
def update(is_step: bool) -> Iterator[None]:
    """Answers are given only right after a step. At any other time, an edit may be waiting to be reported."""
    global _is_in_step
    if not is_step:
        end()
    outer, _is_in_step = _is_in_step, is_step
    try:
        yield
    finally:
        _is_in_step = outer


def end() -> None:
    _kept.clear()


def note(key: Hashable, state: Callable[[], object]) -> None:
    if _is_in_step:
        _kept[key] = state(), None


def is_as_noted(key: Hashable, state: Callable[[], object]) -> bool:
    return _is_in_step and key in _kept and _kept[key][0] == state()


def reused(key: Hashable, state: Callable[[], object], read: Callable[[], R]) -> R:
    """The caller must not change it."""
    if not _is_in_step:
        return read()
    if is_as_noted(key, state):
        answer: R = _kept[key][1]
    else:
        _kept[key] = state(), (answer := read())
    return answer
