"""Room for large arrays that are needed one after another. Fresh memory costs more than filling it."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Empty = Callable[[int, type], NDArray[Any]]
"""Gives an array of that length and type, as `np.empty` does."""

BLOCK = 50_000
"""How many numbers to work on at a time, so that they stay in the processor's cache.

With a power of two, a block's rows would often compete for the same few lines of it.
"""

_KEPT = np.empty(1 << 25, np.uint8)  # Up to a million vertices, a mesh is rebuilt many times a second.


def scratch(most_bytes: int) -> Empty:
    """Its arrays share their memory, so each is good only until the next is asked for."""
    memory = _KEPT if most_bytes <= len(_KEPT) else np.empty(most_bytes, np.uint8)

    def empty(count: int, dtype: type) -> NDArray[Any]:
        return np.ndarray(count, dtype, memory.data)

    return empty
