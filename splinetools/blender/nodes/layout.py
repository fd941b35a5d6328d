"""Places the nodes of a tree in columns, so that data flows from left to right."""

from collections import defaultdict
from graphlib import TopologicalSorter
from typing import Any

COLUMN_WIDTH = 220
HEADER_HEIGHT = 90
ROW_HEIGHT = 24


def arrange(group: Any) -> None:
    """Puts each node one column before its first reader, level with its readers where there is room."""
    readers: dict[Any, list[Any]] = {node: [] for node in group.nodes}
    for link in group.links:
        readers[link.from_node].append(link.to_node)

    depth: dict[Any, int] = {}
    columns = defaultdict(list)
    for node in TopologicalSorter(readers).static_order():
        depth[node] = 1 + max((depth[reader] for reader in readers[node]), default=-1)
        columns[depth[node]].append(node)

    top: dict[Any, float] = {}
    for _, nodes in sorted(columns.items()):
        wanted = {node: sum(top[r] for r in readers[node]) / max(len(readers[node]), 1) for node in nodes}
        free = 0.0
        for node in sorted(nodes, key=wanted.__getitem__):
            top[node] = max(wanted[node], free)
            free = top[node] + _height(node)
    # In bulk, since each assignment would have Blender go over the whole tree.
    places = [each for node in group.nodes for each in (-depth[node] * COLUMN_WIDTH, -top[node])]
    group.nodes.foreach_set("location", places)
    group.nodes.foreach_set("select", [False] * len(group.nodes))


def _height(node: Any) -> float:
    """An estimate: Blender knows a node's size only once it has drawn it."""
    return HEADER_HEIGHT + ROW_HEIGHT * sum(1 for socket in (*node.inputs, *node.outputs) if socket.enabled)
