"""Geometry Nodes modifiers, and their inputs by name: custom properties in Blender 4, RNA from 5.2."""

from functools import partial
from typing import Any

import bpy

from ...core.errors import SplineToolsError
from .. import objects, rollback
from ..drivers import drivers_of, undrive
from ..keys import Keys, drop_empty_animation, fcurves_of, set_keys
from ..types import Struct
from .groups import find_input, inputs_of, is_shared_group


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
        if group:
            objects.discard_if_unused(group)

    for shown in ("show_viewport", "show_render"):
        rollback.assign(modifier, shown, False)
    rollback.on_success(remove)


def swap_group(modifier: Struct, group: bpy.types.NodeTree, kept: list[str]) -> None:
    """The inputs with these names keep their values, keys and drivers."""
    owner, old = modifier.id_data, modifier.node_group
    before = {name: ModifierInput(modifier, name) for name in kept}
    values = {name: each.get() for name, each in before.items()}
    names = {each.data_path(): name for name, each in before.items()}
    for each in all_inputs(modifier):  # Blender forgets those that the new group lacks.
        rollback.on_failure(rollback.while_exists(modifier, partial(each.set, each.get())))
    rollback.assign(modifier, "node_group", group)
    for name, value in values.items():
        ModifierInput(modifier, name).assign(value)
    for curve in (*fcurves_of(owner), *drivers_of(owner)):
        if curve.data_path in names:
            rollback.assign(curve, "data_path", ModifierInput(modifier, names[curve.data_path]).data_path())
    objects.discard_if_unused(old)


class ModifierInput:
    """One input. A menu's value is the label of its choice."""

    def __init__(self, modifier: bpy.types.NodesModifier, name: str, item: Struct = None) -> None:
        """`name` is the one that the input had when its group was built, whatever the user calls it now."""
        self._modifier: Struct = modifier
        group: Struct = modifier.node_group
        self._item = item or find_input(group, name)
        if self._item is None:
            raise SplineToolsError(
                f'The input "{name}" was deleted from the node group "{group.name}". '
                f'Undo that, or delete the modifier "{modifier.name}" and click Rebuild.'
            )
        self._identifier: str = self._item.identifier
        self._is_rna = hasattr(modifier, "properties")

    @property
    def attribute(self) -> str:
        """The name of the attribute that it reads in place of its value, if any."""
        if self._is_rna:
            holder = self.field[0]
            return str(holder.attribute_name) if getattr(holder, "type", "") == "ATTRIBUTE" else ""
        is_used = self._modifier.get(f"{self._identifier}_use_attribute")
        return str(self._modifier[f"{self._identifier}_attribute_name"]) if is_used else ""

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
        value: Struct = (
            getattr(self.field[0], "value", None) if self._is_rna else self._modifier.get(self._identifier)
        )
        if self._item.socket_type == "NodeSocketVector":
            return tuple(value)
        return {number: label for label, number in self._menu().items()}.get(value) if self._menu() else value

    def set(self, value: Any) -> None:
        if self._is_rna:
            self.field[0].value = value
        else:
            # A custom property takes the type of what it is given, and the modifier ignores a wrong one.
            old = self._modifier.get(self._identifier)
            value = self._menu()[value] if self._menu() else value
            self._modifier[self._identifier] = type(old)(value) if isinstance(old, float | int) else value
            if isinstance(value, bpy.types.ID) and value != old:  # Or the depsgraph would not evaluate it.
                self._modifier.node_group = self._modifier.node_group
        self._modifier.id_data.update_tag()

    def assign(self, value: Any) -> None:
        """As `set`, to be set back on failure."""
        if (before := self.get()) != value:
            rollback.on_failure(rollback.while_exists(self._modifier, partial(self.set, before)))
            self.set(value)

    def _menu(self) -> dict[str, int]:
        if self._is_rna or self._item.socket_type != "NodeSocketMenu":
            return {}
        items = self._modifier.id_properties_ui(self._identifier).as_dict()["items"]
        return {label: number for _, label, _, _, number in items}


def all_inputs(modifier: Struct) -> list[ModifierInput]:
    """Those that hold a value. None, for a modifier that runs no node group."""
    items = inputs_of(modifier.node_group) if getattr(modifier, "node_group", None) else ()
    return [ModifierInput(modifier, each.name, each) for each in items if hasattr(each, "default_value")]
