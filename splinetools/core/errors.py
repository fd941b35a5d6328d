"""What the user is told when input is refused or repaired."""

import difflib
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class SplineToolsError(Exception):
    """Input that cannot be used. The message names the cause and the mend."""


class SplineToolsWarning(UserWarning):
    """Input that was repaired, or a result that is worth a second look."""


_collectors: list[list[str]] = []


def warn(message: str, stacklevel: int = 1) -> None:
    """Hands the message to the innermost `collected_warnings`, or else to Python's `warnings`."""
    if not _collectors:
        warnings.warn(message, SplineToolsWarning, stacklevel=stacklevel + 1)
    elif message not in _collectors[-1]:
        _collectors[-1].append(message)


@contextmanager
def collected_warnings() -> Iterator[list[str]]:
    """Gathers warnings, each once, for a caller that shows them itself."""
    _collectors.append([])
    try:
        yield _collectors[-1]
    finally:
        _collectors.pop()


def suggest(wrong: object, valid: Iterable[str]) -> str:
    """A sentence that offers the valid name nearest to a wrong one, or else lists them."""
    names = {name.casefold(): name for name in valid}
    nearest = difflib.get_close_matches(str(wrong)[:100].casefold(), names, n=1, cutoff=0.5)
    if nearest:
        return f'Did you mean "{names[nearest[0]]}"?'
    shown = list(names.values())
    if not shown:
        return "There is none to choose from."
    return f"Choose from {', '.join(shown[:20])}{', ...' if len(shown) > 20 else '.'}"
