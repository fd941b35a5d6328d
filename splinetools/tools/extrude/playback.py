"""The nodes that play a stored motion, so that a result moves without the add-on.

The table is a mesh of loose vertices: the shapes of `core.sweep.motion`, then their weights frame by frame,
then the four columns of the matrix from the world into the result. The nodes look up and interpolate.

Where nodes can read the curve, each ring is then moved onto it. On a stored frame that changes nothing. It
keeps the result on its path between frames, beyond them, and while a waypoint is dragged but not yet keyed.
"""

import numpy as np

from ...blender.nodes import Boolean, Float, Geometry, Integer, Matrix, Object, Rotation, Tree, Vector
from ...blender.nodes import maths as m
from ...blender.timeline import Period
from ...core.arrays import Floats
from ...core.sweep.motion import ANCHOR, END_T, FORWARD, POINT, VECTORS

RING = "path_ring"
VERSION = 4  # Of every group that holds `motion`.
_PANEL = "Motion"


def table_of(weights: Floats, shapes: Floats, from_world: Floats) -> Floats:
    return np.concatenate([shapes.reshape(-1, 3), weights.reshape(-1, 1) * (1, 0, 0), from_world[:3].T])


def inputs_for(period: Period, shapes: Floats) -> dict[str, object]:
    return {
        "First Frame": period.first,
        "Last Frame": period.last,
        "Repeat": period.repeats,
        **dict(zip(("Shapes", "Rings", "Vectors"), shapes.shape, strict=False)),
    }


def move_with_path(tree: Tree) -> None:
    mesh = tree.input(Geometry, "Geometry")
    tree.output("Geometry", m.set_position(mesh, motion(tree) @ tree.position()))


def motion(tree: Tree) -> Matrix:
    """Adds the inputs, and gives each vertex's move since it was built."""
    curve = tree.input(Object, "Path", description="The animated curve, if its points are the path")
    points = tree.input(Integer, "Points", panel=_PANEL, description="How many the curve has")
    stored = tree.input(Object, "Table", panel=_PANEL, description="Holds the motion")
    pinned = tree.input(Boolean, "Pinned", panel=_PANEL, description="Stay on the path as this object moves")
    shapes, rings, vectors = (
        tree.input(Integer, name, panel=_PANEL) for name in ("Shapes", "Rings", "Vectors")
    )
    table = tree.node("GeometryNodeObjectInfo", stored).out(Geometry, "geometry")
    now = _weighted(tree, table, shapes, rings * vectors)

    def vector(which: int) -> Vector:
        return m.sample(now, tree.position(), tree.index() * vectors + which)

    into_world = _matrix([vector(column) for column in range(4)])
    info = tree.node("GeometryNodeObjectInfo", curve)
    live = tree.node("GeometryNodeCurveSplineType", info.out(Geometry, "geometry"), spline_type="BEZIER").out(
        Geometry
    )
    is_readable = (abs(_count(live, "CURVE") - points) < 0.5) * (vectors > VECTORS - 1.0)
    point, forward = _on_curve(live, vector(ANCHOR))
    place = info.out(Matrix, "transform")
    onto_curve = _carrying(vector(POINT), vector(FORWARD), place @ point, place.direction(forward))
    into_world = m.switch(is_readable, m.product(onto_curve, into_world), into_world)

    last = _count(table, "MESH")
    own = tree.node("GeometryNodeObjectInfo", tree.node("GeometryNodeSelfObject").out(Object))
    from_world = _matrix([m.sample(table, tree.position(), last - (4.0 - column)) for column in range(4)])
    from_world = m.switch(pinned, own.out(Matrix, "transform").inverted(), from_world)
    each_ring = tree.node("GeometryNodePoints", rings).out(Geometry)
    moves = m.sample(each_ring, m.product(from_world, into_world), tree.attribute(Integer, RING))
    return m.switch(last > 0.0, moves, tree.node("FunctionNodeCombineTransform").out(Matrix))


def _weighted(tree: Tree, table: Geometry, shapes: Float, size: Float) -> Geometry:
    """The table, with the sum of the shapes on this frame in its first `size` vertices."""
    first, last = (tree.input(Integer, name, panel=_PANEL) for name in ("First Frame", "Last Frame"))
    repeats = tree.input(Boolean, "Repeat", panel=_PANEL, description="Play those frames over and over")
    elapsed = tree.node("GeometryNodeInputSceneTime").out(Float, "frame") - first
    time = m.switch(repeats, elapsed % (last - first), m.clamp(elapsed, 0.0, last - first))
    entry = tree.index() % size
    shape = m.rounded((tree.index() - entry) / size)
    before, after = (
        m.sample(table, tree.position().x, (size + row) * shapes + shape)
        for row in (m.floor(time), m.minimum(m.floor(time) + 1.0, last - first))
    )
    share = tree.position() * (m.lerp(before, after, time % 1.0) * (shape < shapes))
    sums = tree.node("GeometryNodeAccumulateField", share, entry, data_type="FLOAT_VECTOR")
    return m.set_position(table, sums.out(Vector, "total"))


def _on_curve(curve: Geometry, anchor: Vector) -> tuple[Vector, Vector]:
    """The point of a Bezier segment, and the direction there."""
    tree = curve.tree
    handles = tree.node("GeometryNodeInputCurveHandlePositions")
    b0, b1 = (
        m.sample(curve, each, m.rounded(anchor.x)) for each in (tree.position(), handles.out(Vector, "right"))
    )
    b2, b3 = (
        m.sample(curve, each, m.rounded(anchor.y)) for each in (handles.out(Vector, "left"), tree.position())
    )

    def quadratic(a: Vector, b: Vector, c: Vector, t: Float) -> Vector:
        return m.lerp(m.lerp(a, b, t), m.lerp(b, c, t), t)

    t = anchor.z
    point = m.lerp(quadratic(b0, b1, b2, t), quadratic(b1, b2, b3, t), t)
    return point, quadratic(b1 - b0, b2 - b1, b3 - b2, m.clamp(t, END_T, 1 - END_T))


def _carrying(point: Vector, forward: Vector, to: Vector, onto: Vector) -> Matrix:
    """Takes one point to another, with the shortest turn from one direction onto another."""
    tree, axis = point.tree, m.cross(forward, onto)
    # Rings that do not lean have no direction, but rounding.
    angle = m.atan2(m.length(axis), m.dot(forward, onto)) * (m.length(forward) > 0.5)
    turn = tree.node("FunctionNodeAxisAngleToRotation", axis, angle).out(Rotation)
    turned = tree.node("FunctionNodeRotateVector", point, turn).out(Vector)
    return tree.node("FunctionNodeCombineTransform", to - turned, turn).out(Matrix)


def _matrix(columns: list[Vector]) -> Matrix:
    parts = {
        f"column_{number}_row_{row}": part
        for number, column in enumerate(columns, start=1)
        for row, part in enumerate((column.x, column.y, column.z), start=1)
    }
    return columns[0].tree.node("FunctionNodeCombineMatrix", **parts).out(Matrix)


def _count(geometry: Geometry, component: str) -> Integer:
    return geometry.tree.node("GeometryNodeAttributeDomainSize", geometry, component=component).out(Integer)
