"""Turns a function of one `Settings` object into a public function with a keyword for each setting."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from ..blender import edits, rollback, undo_log
from ..core.errors import SplineToolsError, collected_warnings, warn
from . import live, store
from .settings import Settings
from .settings.references import with_editable_owner
from .tool import S

P = ParamSpec("P")
R = TypeVar("R")


@dataclass(frozen=True)
class Command:
    """What operators, job steps and the reference are generated from."""

    function: Callable[..., Any]
    settings: type[Settings]

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def summary(self) -> str:
        return " ".join((self.function.__doc__ or "").split("\n\n")[0].split())


COMMANDS: dict[str, Command] = {}


@contextmanager
def changing_scene() -> Iterator[None]:
    """All or nothing, on the scene as the caller left it; afterwards every result is current."""
    if not store.is_registered():
        raise SplineToolsError(
            "Spline Tools is not enabled. Enable it, or call splinetools.register() first."
        )
    with undo_log.noting():
        live.catch_up()
    with live.paused(), rollback.transaction():
        with collected_warnings() as warnings:
            yield
        for message in warnings:  # Still inside, for callers who turn warnings into errors.
            warn(message, stacklevel=4)
    with edits.only_ours():
        live.catch_up()


def command(settings: Callable[P, S]) -> Callable[[Callable[[S], R]], Callable[P, R]]:
    def decorate(work: Callable[[S], R]) -> Callable[P, R]:
        signature = inspect.signature(settings).replace(return_annotation=inspect.Signature.empty)

        @wraps(work)
        def public(*args: P.args, **kwargs: P.kwargs) -> R:
            with changing_scene():
                return work(with_editable_owner(settings(*args, **kwargs)))

        public.__signature__ = signature  # type: ignore[attr-defined]
        assert isinstance(settings, type)
        COMMANDS[work.__name__] = Command(public, settings)
        return public

    return decorate
