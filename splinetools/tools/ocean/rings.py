"""A mesh out to the horizon: square rings round the camera, each with larger cells than the one inside it.

Each vertex moves only in steps of its own cell, so it is always on one lattice in the world, and does not
swim through the waves. Between two rings, a strip of faces takes up the difference.

Stored, the mesh would add 5 MB to a file. So a helper holds a row for each ring, and a modifier lays them
out. It does not depend on time, and so runs once.
"""

from math import pi

import numpy as np
from bpy.types import Object

from ...blender.nodes import Float, Geometry, Integer, Tree, Vector, shared_group
from ...blender.nodes import maths as m
from ...blender.nodes.modifiers import ModifierInput, add_modifier, find_modifier
from ...blender.nodes.sockets import vector_math
from .tables import Rows

HALF = 100
"""Cells from the middle to the edge, in the inner rings."""
LIGHT_HALF = 40
"""The same in an export, where each vertex costs a share of every morph target."""
EVEN_CELL = 2**5
"""Up to this size cells grow as the distance does, and beyond it faster."""
_RINGS = (
    *((2**level, HALF) for level in range(6)), (2**7, 50), (2**9, 26), (2**11, 16), (2**13, 12), (2**15, 10),
)  # fmt: skip
"""The size of a cell, in finest cells, and the most cells from the middle to the edge."""
REACH = _RINGS[-1][0] * _RINGS[-1][1]
_GAP = 2  # Cells. Two rings are never a whole cell out of step, so the strip cannot fold.
_GROUP = "Spline Tools Rings"


def ring_rows() -> Rows:
    return Rows({"position": np.array(_RINGS, float)})


def lay_out(helper: Object, half: int = HALF) -> None:
    """Its vertices are then X, Y and the size of the cell, all in finest cells."""
    modifier = find_modifier(helper, _GROUP) or add_modifier(helper, "Rings", shared_group(_GROUP, _build))
    ModifierInput(modifier, "Half").assign(float(half))


def _build(tree: Tree) -> None:
    tree.group.is_modifier = True
    table, most, p = tree.input(Geometry, "Geometry"), tree.input(Float, "Half", HALF), tree.position()

    def ring(index: Float | int) -> tuple[Float, Float]:
        row = m.sample(table, p, index)
        return row.x, m.minimum(row.y, most)

    def grid(cell: Float, half: Float) -> Geometry:
        flat = tree.node("GeometryNodeMeshGrid", half * 2, half * 2, half * 2 + 1, half * 2 + 1).out(Geometry)
        return m.set_position(flat, _whole(p + (0, 0, 1)) * cell)

    def add_ring(index: Integer, mesh: Geometry) -> tuple[Geometry]:
        (small, edge), (cell, half) = ring(index), ring(index + 1)
        hole = m.floor(small * edge / cell) + _GAP
        is_inside = m.maximum(abs(p.x), abs(p.y)) < (hole - 0.5) * cell
        parts = [mesh, tree.node("GeometryNodeDeleteGeometry", grid(cell, half), is_inside).out(Geometry)]
        # Its outer vertices go to the nearest of the larger ring, where some meet and leave triangles.
        strip = tree.node("GeometryNodeMeshGrid", edge * 2, 2, edge * 2 + 1, 2).out(Geometry)
        inner, outer = m.vector(p.x, edge, 1), m.vector(p.x * hole / edge, hole, 1)
        strip = m.set_position(strip, m.switch(p.y > 0, _whole(outer) * cell, _whole(inner) * small))
        for side in range(4):
            parts.append(
                tree.node("GeometryNodeTransform", strip, rotation=(0, 0, side * pi / 2)).out(Geometry)
            )
        return (tree.node("GeometryNodeJoinGeometry", parts).out(Geometry),)

    count = tree.node("GeometryNodeAttributeDomainSize", table).out(Integer, "point_count")
    (pieces,) = tree.repeat(count - 1, add_ring, grid(*ring(0)))
    welded = tree.node("GeometryNodeMergeByDistance", m.set_position(pieces, _whole(p)), distance=0.1)
    tree.output("Geometry", m.set_position(welded.out(Geometry), _whole(p)))


def _whole(vector: Vector) -> Vector:
    return vector_math("FLOOR", vector + (0.5, 0.5, 0.5)).out(Vector)
