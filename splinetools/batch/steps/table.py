"""Declares a step as `engine.commands` declares a command, but without an operator or a public name."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar

from ... import api  # noqa: F401 (importing the tools enters their commands)
from ...engine.commands import Command, changing_scene
from ...engine.settings.references import with_editable_owner
from ...engine.tool import S

R = TypeVar("R")

STEPS: dict[str, Command] = {}


def step(settings: type[S]) -> Callable[[Callable[[S], R]], Callable[[S], R]]:
    def enter(work: Callable[[S], R]) -> Callable[[S], R]:
        @wraps(work)
        def function(**values: object) -> R:
            with changing_scene():
                return work(with_editable_owner(settings(**values)))

        STEPS[work.__name__] = Command(function, settings)
        return work

    return enter
