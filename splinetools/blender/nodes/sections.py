"""Cuts a large tree into sub-groups, and wires whatever passes between them.

It is easier to read that way, and far quicker to build: Blender goes over a whole tree after each new link.
"""

from typing import Any

import bpy

from .. import objects, rollback
from .layout import arrange
from .sockets import Socket


class Sections:
    def __init__(self, root: Any) -> None:
        self._root = root
        self._ends: dict[Any, dict[str, Any]] = {}
        self._passed: dict[tuple[Any, str, int], Any] = {}
        self._links: list[tuple[Any, Any]] = []

    def add(self, title: str) -> Any:
        # A name that starts with a dot stays out of Blender's menus.
        group: Any = rollback.created(bpy.data.node_groups.new(f".{title}", self._root.bl_idname))
        self._ends[group] = {
            side: group.nodes.new(f"NodeGroup{side.title()}") for side in ("INPUT", "OUTPUT")
        }
        return group

    def link(self, value: Socket, socket: Any) -> None:
        """From one tree to another. The links in the root wait until all its parts are whole."""
        source, home, target = value.output, value.output.id_data, socket.id_data
        if home != self._root:
            source, is_new = self._port(home, "OUTPUT", value)
            if is_new:
                home.links.new(value.output, source)
        if target == self._root:
            self._links.append((source, socket))
            return
        port, is_new = self._port(target, "INPUT", value)
        target.links.new(port, socket)
        if is_new:
            self._links.append((source, port))

    def _port(self, group: Any, side: str, value: Socket) -> tuple[Any, bool]:
        """The socket on its Group Input or Group Output node."""
        key = group, side, value.output.as_pointer()
        if is_new := key not in self._passed:
            item = group.interface.new_socket(
                value.output.name, in_out=side, socket_type=value.interface_type
            )
            self._passed[key] = item.identifier
        node = self._ends[group][side]
        return _by_identifier(node.outputs if side == "INPUT" else node.inputs, self._passed[key]), is_new

    def join(self) -> None:
        callers = {}
        for group in self._ends:
            arrange(group)
            objects.mark_as_stock(group)
            callers[group] = self._root.nodes.new(self._root.bl_idname.replace("Tree", "Group"))
            callers[group].node_tree, callers[group].label = group, group.name.split(".")[1]
        for ends in self._links:
            self._root.links.new(
                *(
                    _by_identifier(getattr(callers[end.id_data], side), end.identifier)
                    if end.id_data in callers
                    else end
                    for end, side in zip(ends, ("outputs", "inputs"), strict=True)
                )
            )

    def discard(self) -> None:
        bpy.data.batch_remove(list(self._ends))


def _by_identifier(sockets: Any, identifier: str) -> Any:
    return next(each for each in sockets if each.identifier == identifier)
