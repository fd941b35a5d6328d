"""Shows on the mouse pointer how far long work has come."""

import time
from collections.abc import Iterable, Iterator
from operator import length_hint
from typing import TypeVar

from .types import window_context

T = TypeVar("T")

_PATIENCE = 0.5  # Seconds. Shorter work would only make the pointer flicker.


def shown(steps: Iterable[T]) -> Iterator[T]:
    manager = window_context().window_manager
    total, started, is_shown = length_hint(steps), time.monotonic(), False
    try:
        for done, step in enumerate(steps):
            if not is_shown and total and time.monotonic() - started > _PATIENCE:
                manager.progress_begin(0, total)
                is_shown = True
            if is_shown:
                manager.progress_update(done)
            yield step
    finally:
        if is_shown:
            manager.progress_end()
