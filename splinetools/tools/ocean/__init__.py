"""Water as a Geometry Nodes modifier, objects that float on it, and their wakes."""

from . import migrations as migrations
from .floating import add_float
from .tool import add_ocean
from .wake import add_wake

__all__ = ["add_float", "add_ocean", "add_wake"]
