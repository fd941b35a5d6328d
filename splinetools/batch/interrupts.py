"""Ctrl-C, and a scheduler's request to stop."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_received: list[int] = []


@contextmanager
def noting_signals() -> Iterator[None]:
    """Both raise KeyboardInterrupt, once, so that a second one cannot cut the tidying short."""

    def interrupt(number: int, _frame: object) -> None:
        _received.append(number)
        if len(_received) == 1:
            raise KeyboardInterrupt

    _received.clear()
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    before = {number: signal.signal(number, interrupt) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler or signal.SIG_DFL)


def stop_if_asked() -> None:
    """Blender swallows an exception that is raised inside an operator or a handler."""
    if _received:
        raise KeyboardInterrupt


def exit_status() -> int:
    """As a shell reports a signal."""
    return 128 + (_received[0] if _received else signal.SIGINT)
