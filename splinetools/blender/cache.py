"""After an edit, several results ask the same things of one path. Until it changes, they are read once.

Tools need not say when that is. Every change that `rollback` hears of, and every update, ends all answers.
The exception is a drag: what a move cannot change, such as the settings, lasts from one step to the next.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")

_answers: dict[object, Any] | None = None
_of_drag: dict[object, Any] = {}
_is_dragging = False
_UNKNOWN = object()


@contextmanager
def scope() -> Iterator[None]:
    global _answers
    outer = _answers
    _answers = {} if outer is None else outer
    try:
        yield
    finally:
        _answers = outer


@contextmanager
def dragging() -> Iterator[None]:
    """For right after an update that only moved objects. At any other time, an edit may be waiting."""
    global _is_dragging
    outer, _is_dragging = _is_dragging, True
    try:
        yield
    finally:
        _is_dragging = outer


def of_drag() -> dict[object, Any]:
    """What lasts until the drag ends. Outside one, it is empty and keeps nothing."""
    return _of_drag if _is_dragging else {}


def clear(ends_drag: bool = True) -> None:
    if _answers:
        _answers.clear()
    if ends_drag:
        _of_drag.clear()


def cached(read: Callable[P, R], lasts: bool = False) -> Callable[P, R]:
    """Keeps its answers within a `scope`. The caller must not change them."""

    @wraps(read)
    def recall(*args: P.args, **kwargs: P.kwargs) -> R:
        answers, key = _of_drag if lasts and _is_dragging else _answers, (read, args, *kwargs.items())
        if answers is None:
            return read(*args, **kwargs)
        answer: R = answers.get(key, _UNKNOWN)
        return answers.setdefault(key, read(*args, **kwargs)) if answer is _UNKNOWN else answer

    return recall


def lasting(read: Callable[P, R]) -> Callable[P, R]:
    """As `cached`, for what depends on no object's place, no curve's points and no result's mesh."""
    return cached(read, lasts=True)
