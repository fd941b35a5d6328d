"""The Geometry Nodes modifiers that a result keeps at the top of its stack, above the user's own."""

from collections.abc import Callable, Mapping

from bpy.types import Object

from ...blender.nodes import Tree, shared_group
from ...blender.nodes.groups import is_older
from ...blender.nodes.modifiers import ModifierInput, add_modifier, find_modifier, remove_modifier


def ensure(
    owner: Object, name: str, build: Callable[[Tree], None], inputs: Mapping[str, object], version: int
) -> None:
    modifier = find_modifier(owner, name)
    if modifier and is_older(modifier.node_group, version):
        remove_modifier(owner, modifier)
        modifier = None
    if modifier is None:
        modifier = add_modifier(owner, name, shared_group(name, build, version))
        owner.modifiers.move(len(owner.modifiers) - 1, 0)
    for label, value in inputs.items():
        ModifierInput(modifier, label).assign(value)


def clear(owner: Object, name: str) -> None:
    if modifier := find_modifier(owner, name):
        remove_modifier(owner, modifier)
