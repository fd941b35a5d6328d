"""While one result is checked or built, the results that it reads stay as they are, and are read once."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")

_answers: dict[object, Any] | None = None


@contextmanager
def remembering() -> Iterator[None]:
    global _answers
    outer = _answers
    _answers = {} if outer is None else outer
    try:
        yield
    finally:
        _answers = outer


def remembered(read: Callable[P, R]) -> Callable[P, R]:
    """For what one tool asks about another's result. The caller must not change the answer."""

    @wraps(read)
    def recall(*args: P.args, **kwargs: P.kwargs) -> R:
        answers, key = _answers, (read, args, *kwargs.items())
        if answers is None:
            return read(*args, **kwargs)
        if key not in answers:
            answers[key] = read(*args, **kwargs)
        answer: R = answers[key]
        return answer

    return recall
