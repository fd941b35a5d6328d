"""Builds a node tree: its nodes, its interface, its sub-groups and its repeat zones."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from types import TracebackType
from typing import Any, Self, TypeVar, TypeVarTuple

import bpy

from .. import rollback
from .layout import arrange
from .sections import Sections
from .sockets import Float, FloatLike, Integer, Socket, String, Vector

S = TypeVar("S", bound=Socket)
State = TypeVarTuple("State")

_RENAMED_SOCKETS = {"fac": "factor"}  # as Blender 4 and Blender 5 call them


def _keyword(name: str) -> str:
    keyword = name.lower().replace(" ", "_")
    return _RENAMED_SOCKETS.get(keyword, keyword)


def _in_use(sockets: Iterable[Any]) -> list[Any]:
    return [socket for socket in sockets if socket.enabled]


def _named(sockets: Iterable[Any], name: str) -> Any:
    """By name, since the indices differ between versions."""
    found = _in_use(sockets)
    for socket in found:
        if _keyword(socket.name) == _keyword(name):
            return socket
    raise KeyError(f"No socket {name!r} among {[socket.name for socket in found]}")


class Node:
    """A node whose inputs are fed, and whose outputs are read, by name."""

    def __init__(self, tree: Tree, node: Any) -> None:
        self.tree = tree
        self.node = node

    def feed(self, *in_order: object, **by_name: object) -> Self:
        for socket, value in zip(_in_use(self.node.inputs)[: len(in_order)], in_order, strict=True):
            self.tree.connect(value, socket)
        for name, value in by_name.items():
            self.tree.connect(value, _named(self.node.inputs, name))
        return self

    def out(self, kind: type[S], name: str | None = None) -> S:
        """The output of that name, or else the first."""
        outputs = self.node.outputs
        return kind(self.tree, _named(outputs, name) if name else _in_use(outputs)[0])


class Tree:
    """A tree under construction. Leaving its `with` block lays it out, or deletes it after an error."""

    def __init__(self, group: Any) -> None:
        self.group = self._current = group
        self._sections = Sections(group)
        self._panels: dict[str, Any] = {}
        self._ends: dict[str, Node] = {}

    @classmethod
    def geometry(cls, name: str) -> Self:
        return cls(rollback.created(bpy.data.node_groups.new(name, "GeometryNodeTree")))

    @classmethod
    def of_material(cls, material: bpy.types.Material) -> Self:
        """The material's own tree, emptied."""
        if bpy.app.version < (5, 0):
            material.use_nodes = True
        tree = cls(material.node_tree)
        tree.group.nodes.clear()
        return tree

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> None:
        if error is None:
            self._sections.join()
            arrange(self.group)
        elif not self.group.is_embedded_data:
            bpy.data.node_groups.remove(self.group)
            self._sections.discard()

    def section(self, title: str | None) -> None:
        """The nodes from here on go into a sub-group, or with None into the tree itself.

        A zone must start and end in one section, or else be in the tree itself.
        """
        self._current = self._sections.add(title) if title else self.group

    def node(self, kind: str, /, *in_order: object, **by_name: object) -> Node:
        """Adds a node. A keyword is an input in snake case, or else a property such as `operation`.

        A value is a socket, a constant, a list of sockets for a multi-input, or None for the default. Give
        a mode as Blender 4 spells it ("MINIMUM_TWIST"), whether this version has a property or a menu.
        """
        node = self._current.nodes.new(kind)
        for name in list(by_name):
            is_input = any(_keyword(socket.name) == name for socket in node.inputs)
            is_own = name in node.bl_rna.properties and name not in bpy.types.Node.bl_rna.properties
            if is_own and not is_input and getattr(node, name) != (value := by_name.pop(name)):
                setattr(node, name, value)
        return Node(self, node).feed(*in_order, **by_name)

    def call(self, group: bpy.types.NodeTree, /, *in_order: object, **by_name: object) -> Node:
        """Adds a node that runs another group."""
        kind = self.group.bl_idname.replace("Tree", "Group")
        return self.node(kind, node_tree=group).feed(*in_order, **by_name)

    def connect(self, value: object, socket: Any) -> None:
        if isinstance(value, Socket) and value.output.id_data != socket.id_data:
            self._sections.link(value, socket)
        elif isinstance(value, Socket):
            socket.id_data.links.new(value.output, socket)
        elif isinstance(value, list):
            # A multi-input reads its newest link first.
            for each in reversed(value):
                self.connect(each, socket)
        elif socket.type == "MENU" and isinstance(value, str):
            socket.default_value = value.replace("_", " ").title()
        elif value is not None:
            socket.default_value = value

    def input(
        self, kind: type[S], name: str, default: object = None, panel: str = "", **details: object
    ) -> S:
        """Adds an input. The details are `description`, `subtype`, `min_value`, `force_non_field`, ..."""
        item = self._declare("INPUT", kind.interface_type, name, panel, details)
        if default is not None:
            item.default_value = default
        return kind(self, self._end_socket("NodeGroupInput", item))

    def menu(self, name: str, choices: Mapping[str, str], panel: str = "", **details: object) -> Integer:
        """Adds a menu of labels with their descriptions, and gives the index of the chosen one."""
        item = self._declare("INPUT", "NodeSocketMenu", name, panel, details)
        chooser = self.node("GeometryNodeMenuSwitch", data_type="INT")
        chooser.node.enum_items.clear()
        for index, (label, description) in enumerate(choices.items()):
            chooser.node.enum_items.new(label).description = description
            chooser.feed(**{label: index})
        chooser.feed(Socket(self, self._end_socket("NodeGroupInput", item)))
        item.default_value = next(iter(choices))
        return chooser.out(Integer)

    def output(self, name: str, value: Socket, **details: object) -> None:
        item = self._declare("OUTPUT", value.interface_type, name, "", details)
        self.connect(value, self._end_socket("NodeGroupOutput", item))

    def repeat(
        self, count: FloatLike, step: Callable[[Integer, *State], tuple[*State]], *state: *State
    ) -> tuple[*State]:
        """A repeat zone: `state = step(index, *state)`, `count` times. The state is a tuple of sockets."""
        start, end = self.node("GeometryNodeRepeatInput"), self.node("GeometryNodeRepeatOutput")
        start.node.pair_with_output(end.node)
        end.node.repeat_items.clear()
        # Blender 4.2's zone does not count for itself.
        end.node.repeat_items.new("INT", "Index")
        sockets: tuple[Any, ...] = state
        kinds = {f"value_{number}": type(value) for number, value in enumerate(sockets)}
        for name, kind in kinds.items():
            end.node.repeat_items.new(kind.socket_type, name)

        def read(node: Node) -> Any:
            return tuple(node.out(kind, name) for name, kind in kinds.items())

        start.feed(iterations=count, index=0, **dict(zip(kinds, sockets, strict=True)))
        index = start.out(Integer, "index")
        stepped: tuple[Any, ...] = step(index, *read(start))
        end.feed(index=index + 1, **dict(zip(kinds, stepped, strict=True)))
        result: tuple[*State] = read(end)
        return result

    def constant(self, value: float) -> Float:
        number = self.node("ShaderNodeValue").out(Float)
        number.output.default_value = value
        return number

    def position(self) -> Vector:
        return self.node("GeometryNodeInputPosition").out(Vector)

    def index(self) -> Integer:
        return self.node("GeometryNodeInputIndex").out(Integer)

    def attribute(self, kind: type[S], name: str | String) -> S:
        return self.node("GeometryNodeInputNamedAttribute", name=name, data_type=kind.data_type).out(kind)

    def _declare(self, side: str, kind: str, name: str, panel: str, details: Mapping[str, object]) -> Any:
        interface = self.group.interface
        if panel and panel not in self._panels:
            self._panels[panel] = interface.new_panel(panel, default_closed=True)
        item = interface.new_socket(name, in_out=side, socket_type=kind, parent=self._panels.get(panel))
        for detail, value in details.items():
            setattr(item, detail, value)
        # A subtype changes the item's class, and the old wrapper no longer fits it.
        return next(each for each in interface.items_tree if each.as_pointer() == item.as_pointer())

    def _end_socket(self, kind: str, item: Any) -> Any:
        if kind not in self._ends:
            self._ends[kind] = Node(self, self.group.nodes.new(kind))
        node = self._ends[kind].node
        return next(each for each in (*node.inputs, *node.outputs) if each.identifier == item.identifier)
