"""After an edit, several results ask the same things of one path. Until it changes, they are read once.

Tools need not say when that is. Every change that `rollback` hears of, and every update, ends all answers.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")

_answers: dict[object, Any] | None = None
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


def clear() -> None:
    if _answers:
        _answers.clear()


def cached(read: Callable[P, R]) -> Callable[P, R]:
    """Keeps its answers within a `scope`. The caller must not change them."""

    @wraps(read)
    def recall(*args: P.args, **kwargs: P.kwargs) -> R:
        answers, key = _answers, (read, args, *kwargs.items())
        if answers is None:
            return read(*args, **kwargs)
        answer: R = answers.get(key, _UNKNOWN)
        return answers.setdefault(key, read(*args, **kwargs)) if answer is _UNKNOWN else answer

    return recall
