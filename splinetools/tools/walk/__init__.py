"""A character walks a path in its own cycle, with its feet planted, baked into an action of plain keys."""

from .generator import SCRIPTED, walk
from .tool import WALK, bake_walk

__all__ = ["SCRIPTED", "WALK", "bake_walk", "walk"]
