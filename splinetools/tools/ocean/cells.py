"""How large a mesh's cells are, as nodes."""

from math import sqrt as root
from typing import NamedTuple

from ...blender.nodes import Float, Geometry, Integer, Matrix, Vector
from ...blender.nodes import maths as m
from .spectrum import GOLDEN

_FLAT = (1.0, 1.0, 0.0)


class Lattice(NamedTuple):
    """A square grid with its vertices row by row, in the world."""

    side: Float
    """In vertices; 0 if the mesh is no such grid."""
    corner: Vector
    along: Vector
    across: Vector


def lattice_of(mesh: Geometry, to_world: Matrix) -> Lattice:
    """From a sample of the vertices: to look at them all would slow every frame."""
    tree = mesh.tree
    count = tree.node("GeometryNodeAttributeDomainSize", mesh).out(Integer, "point_count")
    side, pick = m.rounded(m.sqrt(count)), m.floor(tree.index() * GOLDEN % 1 * count)
    corner, right, back, picked = (
        to_world @ m.sample(mesh, tree.position(), index) for index in (0, side - 1, count - side, pick)
    )
    along, across = (right - corner) / (side - 1), (back - corner) / (side - 1)
    miss = m.length((corner + along * (pick % side) + across * m.floor(pick / side) - picked) * _FLAT)
    worst = m.statistic(tree.node("GeometryNodePoints", count=233).out(Geometry), miss, "max")
    is_lattice = (worst < 0.02 * m.length(along * _FLAT)) * (abs(side * side - count) < 0.5)
    return Lattice(side * is_lattice, corner, along, across)


def cells_of(mesh: Geometry, to_world: Matrix, lattice: Lattice) -> tuple[Geometry, Float]:
    """About the longest edge at each vertex. On a lattice that is one number, which costs nothing."""
    ends = mesh.tree.node("GeometryNodeInputMeshEdgeVertices")
    edge = m.length(to_world.direction(ends.out(Vector, "position_2") - ends.out(Vector, "position_1")))
    powers = m.vector(edge, edge * edge, 0)
    means = mesh.tree.node("GeometryNodeFieldOnDomain", powers, domain="EDGE", data_type="FLOAT_VECTOR").out(
        Vector
    )
    measured, each = m.capture(mesh, means.y / means.x)
    even = m.maximum(m.length(lattice.along), m.length(lattice.across))
    return m.switch(lattice.side > 0, mesh, measured), m.switch(lattice.side > 0, even, each)


def steepest(mesh: Geometry, field: Float, to_world: Matrix) -> Float:
    """A bound on the slope of a field on the vertices."""
    ends = mesh.tree.node("GeometryNodeInputMeshEdgeVertices")
    a, b = (m.sample(mesh, field, ends.out(Integer, f"vertex_index_{end}")) for end in (1, 2))
    run = m.length(to_world.direction(ends.out(Vector, "position_2") - ends.out(Vector, "position_1")))
    return root(2) * m.statistic(mesh, abs(b - a) / run, "max", "EDGE")
