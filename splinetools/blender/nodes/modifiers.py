"""Geometry Nodes modifiers, and their inputs by name: custom properties in Blender 4, RNA from 5.2."""

from functools import partial
from typing import Any

import bpy

from .. import objects, rollback
from ..drivers import undrive
from ..keys import Keys, drop_empty_animation, fcurves_of, set_keys
from .tree import is_shared_group, release_group


def add_modifier(obj: bpy.types.Object, name: str, group: bpy.types.NodeTree) -> bpy.types.NodesModifier:
    modifier: Any = obj.modifiers.new(name, "NODES")
    rollback.on_failure(lambda: obj.modifiers.remove(modifier))
    modifier.node_group = group
    added: bpy.types.NodesModifier = modifier
    return added


def find_modifier(obj: Any, group_name: str) -> bpy.types.NodesModifier | None:
    """The one that runs this shared group, so that the user may rename and move it."""
    found = (each for each in obj.modifiers if is_shared_group(getattr(each, "node_group", None), group_name))
    return next(found, None)


def remove_modifier(obj: bpy.types.Object, modifier: Any) -> None:
    """It is switched off now, and goes with its keys and drivers once the transaction has succeeded."""
    prefix, group = modifier.path_from_id(), getattr(modifier, "node_group", None)

    def remove() -> None:
        keyed = [(f.data_path, f.array_index) for f in fcurves_of(obj) if f.data_path.startswith(prefix)]
        for path, index in keyed:
            set_keys(obj, path, index, Keys.none())
        undrive(obj, lambda path: path.startswith(prefix))
        if keyed:
            drop_empty_animation(obj)
        obj.modifiers.remove(modifier)
        if group and objects.is_helper(group):
            release_group(group)

    for shown in ("show_viewport", "show_render"):
        rollback.assign(modifier, shown, False)
    rollback.on_success(remove)


class ModifierInput:
    """One input. A menu's value is the label of its choice."""

    def __init__(self, modifier: bpy.types.NodesModifier, name: str) -> None:
        self._modifier: Any = modifier
        self._item = inputs_of(modifier)[name]
        self._identifier: str = self._item.identifier
        self._is_rna = hasattr(modifier, "properties")

    @property
    def field(self) -> tuple[Any, str]:
        """The owner and the name that `layout.prop` and `keyframe_insert` take."""
        if self._is_rna:
            return getattr(self._modifier.properties.inputs, self._identifier), "value"
        return self._modifier, f'["{self._identifier}"]'

    def data_path(self) -> str:
        """From the object, for keys and drivers."""
        owner, name = self.field
        return str(owner.path_from_id(name) if self._is_rna else owner.path_from_id() + name)

    def get(self) -> Any:
        value = self.field[0].value if self._is_rna else self._modifier[self._identifier]
        if self._item.socket_type == "NodeSocketVector":
            return tuple(value)
        return {number: label for label, number in self._menu().items()}[value] if self._menu() else value

    def set(self, value: Any) -> None:
        if self._is_rna:
            self.field[0].value = value
        else:
            # A custom property takes the type of what it is given, and the modifier ignores a wrong one.
            old = self._modifier.get(self._identifier)
            value = self._menu()[value] if self._menu() else value
            self._modifier[self._identifier] = type(old)(value) if isinstance(old, float | int) else value
        self._modifier.id_data.update_tag()

    def assign(self, value: Any) -> None:
        """As `set`, to be set back on failure."""
        if (before := self.get()) != value:
            rollback.on_failure(partial(self.set, before))
            self.set(value)

    def _menu(self) -> dict[str, int]:
        if self._is_rna or self._item.socket_type != "NodeSocketMenu":
            return {}
        items = self._modifier.id_properties_ui(self._identifier).as_dict()["items"]
        return {label: number for _, label, _, _, number in items}


def inputs_of(modifier: Any) -> dict[str, Any]:
    """The items of the group's interface that are inputs, by name."""
    items = modifier.node_group.interface.items_tree
    return {item.name: item for item in items if item.item_type == "SOCKET" and item.in_out == "INPUT"}
