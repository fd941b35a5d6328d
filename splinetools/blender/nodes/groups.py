"""Node groups that a file has one copy of, and that the user is free to rename and edit."""

from collections.abc import Callable

import bpy
from bpy.types import NodeTree

from .. import objects
from ..types import Struct
from .tree import Tree

_GROUP_KEY = "splinetools_group"
_INPUTS = "splinetools_inputs"


def shared_group(name: str, build: Callable[[Tree], None], version: int = 1) -> NodeTree:
    """The file's one copy of a geometry group, built on first use. It goes with the last object to use it.

    Raise `version` when `build` changes: files keep the old group for the results that use it.
    """
    key = f"{name} {version}"
    for group in bpy.data.node_groups:
        if group.get(_GROUP_KEY) == key and group.library is None and _has_its_inputs(group):
            return group
    with Tree.geometry(name) as tree:
        build(tree)
    built: NodeTree = tree.group
    built[_GROUP_KEY] = key
    note_inputs(built, {each.name: each.identifier for each in inputs_of(built)})
    objects.mark_as_stock(built)
    return built


def is_shared_group(group: NodeTree | None, name: str) -> bool:
    """Whether `shared_group` built it under that name, in any version."""
    return shared_name(group) == name


def shared_name(group: NodeTree | None) -> str:
    """The name that `shared_group` built it under. Empty for any other."""
    return str(group.get(_GROUP_KEY, "")).rpartition(" ")[0] if group else ""


def is_older(group: NodeTree | None, version: int) -> bool:
    """Of a shared group."""
    return group is not None and int(group[_GROUP_KEY].rpartition(" ")[2]) < version


def inputs_of(group: Struct) -> list[Struct]:
    return [
        each for each in group.interface.items_tree if each.item_type == "SOCKET" and each.in_out == "INPUT"
    ]


def note_inputs(group: NodeTree, identifiers: dict[str, str]) -> None:
    """An input's identifier stays when the user renames it."""
    group[_INPUTS] = identifiers


def find_input(group: NodeTree, name: str) -> Struct:
    """The interface's item that was built under this name. None if there is none."""
    identifier = group.get(_INPUTS, {}).get(name)
    is_it = (lambda each: each.identifier == identifier) if identifier else (lambda each: each.name == name)
    return next(filter(is_it, inputs_of(group)), None)


def _has_its_inputs(group: NodeTree) -> bool:
    return {each.identifier for each in inputs_of(group)} >= set(group.get(_INPUTS, {}).values())
