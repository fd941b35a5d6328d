"""Water as a Geometry Nodes modifier, and objects that float on it."""

from . import migrations as migrations
from .floating import add_float
from .tool import add_ocean

__all__ = ["add_float", "add_ocean"]
