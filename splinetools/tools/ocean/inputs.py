"""The inputs of the ocean's modifier, from inside its nodes and from outside."""

from enum import Enum
from types import SimpleNamespace

from bpy.types import NodesModifier

from ...blender.nodes import Float
from ...blender.nodes.modifiers import ModifierInput


class Feature(Enum):
    """Each set of these has a node group of its own, so that no sea pays for what it does not use."""

    KEYED = "Keyed"
    TILEABLE = "Tileable"
    HORIZON = "Endless"
    GROUND = "Shallow"
    FLOW = "Flowing"


class Inputs(SimpleNamespace):
    """As sockets, under the names of the settings."""

    tile: Float | None
    """The length over which the waves repeat, in the group for a tileable sea."""


def label_of(name: str) -> str:
    return name.replace("_", " ").title()


def input_for(modifier: NodesModifier, setting: str) -> ModifierInput:
    return ModifierInput(modifier, label_of(setting))
