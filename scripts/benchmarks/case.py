"""One row of the benchmark."""

import math
from collections.abc import Callable
from dataclasses import dataclass

Setup = Callable[[int], Callable[[], object]]
"""Builds an empty scene up for a size, untimed, and returns the work to time."""


@dataclass(frozen=True)
class Case:
    name: str
    beside: str
    ours: Setup
    blenders: Setup
    size: int
    """The usual size. The case also runs at ten times this."""
    must: float = math.inf
    """The highest ratio of our time to Blender's that is acceptable."""
    goal: float = math.inf
    repeatable: bool = True
    """Whether the work can run again on one set-up, as a frame can. If not, each run gets its own."""
    is_beside_release: bool = False
    """Then `must` holds for memory too, and it runs only at the usual size."""
