"""The settings of any of Blender's structs, such as a constraint, a modifier or a node, by name."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import ID, NodeTree

from .types import Struct

_COSMETIC = {
    "name", "label", "active", "is_active", "show_expanded", "show_in_editmode", "show_on_cage", "select",
    "use_pin_to_last", "is_override_data", "strip_time", "texspace_location", "texspace_size", "active_index",
    "bake_target", "open_warnings_panel", "show_manage_panel",
}  # fmt: skip
_VERSIONED = {"subsurface_method", "Subsurface Scale", "Filter Width"}
"""Blender gives these one value in an older file's nodes, and another in new ones."""
_NESTED = {
    "settings", "collision_settings", "point_cache", "targets", "control_points", "color_ramp", "elements",
    "mapping", "falloff_curve", "curves", "points",
}  # fmt: skip


class _Layout(NamedTuple):
    defaults: dict[str, object]
    pointers: list[str]
    nested: list[str]


_layouts: dict[str, _Layout] = {}


def _layout(struct: Struct) -> _Layout:
    kind = struct.bl_rna.identifier
    if kind not in _layouts:
        # What every data-block or node has is its name, its users and its place in an editor.
        base: Struct = next((each for each in (ID, bpy.types.Node) if isinstance(struct, each)), None)
        skipped = _COSMETIC | _VERSIONED | set(base.bl_rna.properties.keys() if base else ()) - {"mute"}
        layout = _layouts[kind] = _Layout({}, [], [])
        for each in struct.bl_rna.properties:
            name = each.identifier
            if name in skipped or each.is_runtime:
                continue
            if each.type == "POINTER" and isinstance(each.fixed_type, ID):
                layout.pointers.append(name)
            elif each.type in ("POINTER", "COLLECTION"):
                layout.nested.extend({name} & _NESTED)
            elif not each.is_readonly or name == "is_baked":
                layout.defaults[name] = plain(_default(each))
        if isinstance(struct, bpy.types.Constraint):  # Blender 4 declares other defaults than it gives.
            layout.defaults.update(enabled=True, influence=1.0)
    return _layouts[kind]


def _default(prop: Struct) -> object:
    if getattr(prop, "is_enum_flag", False):
        return prop.default_flag
    if prop.type == "ENUM" and not prop.enum_items:  # Its choices depend on the struct.
        return None
    return prop.default_array if getattr(prop, "is_array", False) else prop.default


def plain(value: object) -> object:
    """A property's value, in a form that compares and hashes alike in every run."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, set):
        return sorted(value)
    is_array = hasattr(value, "__len__") and not isinstance(value, bpy.types.bpy_prop_collection)
    return np.ravel(np.array(value)).tolist() if is_array else type(value).__name__


def _nested(struct: Struct) -> Iterator[Struct]:
    for name in _layout(struct).nested:
        value = getattr(struct, name)
        yield from value if isinstance(value, bpy.types.bpy_prop_collection) else filter(None, [value])


def settings(struct: Struct, animated: Collection[str] = (), nested: bool = True) -> list[object]:
    """Those that differ from their default, so that one which a later Blender adds changes nothing.

    Those whose data paths are `animated` are left out, since they change with the frame.
    """
    values = ((name, plain(getattr(struct, name)), usual) for name, usual in _layout(struct).defaults.items())
    changed = {name: value for name, value, usual in values if value != usual}
    found: list[object] = [
        (name, changed[name]) for name in sorted(changed) if not _is_among(struct, name, animated)
    ]
    return found + [settings(each, animated) for each in (_nested(struct) if nested else ())]


def _is_among(struct: Struct, name: str, paths: Collection[str]) -> bool:
    # To find a struct's path is slow, and some have none.
    return any(path.endswith(name) for path in paths) and struct.path_from_id(name) in paths


def pointers(struct: Struct) -> Iterator[tuple[Struct, str, ID]]:
    """The data-blocks that it points at, each after the struct and the property that hold it."""
    for name in _layout(struct).pointers:
        if block := getattr(struct, name):
            yield struct, name, block
    for each in _nested(struct):
        yield from pointers(each)


def node_settings(
    tree: NodeTree, animated: Collection[str] = (), without: Collection[str] = ()
) -> Iterator[object]:
    """What a node tree computes, and not how it is laid out. `without` are types of socket to leave out."""
    nodes: Struct = tree.nodes
    for node in sorted(nodes, key=lambda each: each.name):
        yield node.bl_idname, settings(node, animated)
        sockets = (*node.inputs, *(() if node.inputs else node.outputs))  # A Value node holds its own.
        yield [
            plain(each.default_value)
            for each in sockets
            if hasattr(each, "default_value")
            and each.name not in _VERSIONED
            and each.type not in without
            and not _is_among(each, "default_value", animated)
        ]
    links: Struct = tree.links
    yield sorted(
        f"{each.from_node.name} {each.from_socket.identifier} {each.to_node.name} {each.to_socket.identifier}"
        for each in links
        if not each.is_muted
    )
