"""Lets a mesh move with an animated path, in Geometry Nodes, so that it needs no add-on.

The mesh stays as it was built. Its rings' centres form a line, once as built and once where the same
points of the curve are now. Both lines are given frames by one rule, and each vertex goes from the
one frame to the other. What the rule does not know, such as rolls and widths, thus carries over.
"""

import math
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ...core.arrays import Ints, divide, interval_of
from ...core.errors import warn
from ...core.sweep.course import Course, Rings
from ...core.sweep.mitres import MITRE_LIMIT
from ..nodes import Boolean, Float, Geometry, Integer, Matrix, Object, Tree, Vector, shared_group
from ..nodes import maths as m
from . import modifiers

GROUP = "Move with Path"
ATTRIBUTES = RING, LEADS, CENTRE, PLACE = (
    "path_ring",
    "path_ring_first",
    "path_ring_centre",
    "path_ring_place",
)

_Z = (0.0, 0.0, 1.0)
_STEEP = 0.7


@dataclass(frozen=True)
class Link:
    """Ties a mesh to the animated curve that it was built on."""

    curve: Any
    spline: int | None
    course: Course

    @property
    def _spline(self) -> Any:
        return self.curve.data.splines[self.spline or 0]

    @property
    def _points(self) -> Any:
        return self._spline.bezier_points if self._spline.type == "BEZIER" else self._spline.points

    @property
    def may_bend(self) -> bool:
        if self._spline.type != "BEZIER":
            return bool(self._spline.type != "POLY")
        return any(point.handle_right_type != "VECTOR" for point in self._points)

    def attributes(self, rings: Rings, ring_of_vertex: Ints) -> dict[str, tuple[str, Any]]:
        """A ring's place is two control points and how far it is from the one to the other."""
        path, count = self.course.path, len(self._points)
        distances = self.course.on_path(rings.distance)
        if self._spline.type != "NURBS" and len(path.knots) == count + path.closed:
            first = interval_of(path.knots, distances)
            place = [first, first + 1, divide(distances - path.knots[first], np.diff(path.knots)[first])]
        else:
            place = [np.zeros(len(rings)), np.full(len(rings), count), distances / path.length]
        leads = np.zeros(len(ring_of_vertex), bool)
        leads[np.unique(ring_of_vertex, return_index=True)[1]] = True
        return {
            RING: ("INT", ring_of_vertex),
            LEADS: ("BOOLEAN", leads),
            CENTRE: ("FLOAT_VECTOR", rings.position[ring_of_vertex]),
            PLACE: ("FLOAT_VECTOR", np.stack(place, axis=1)[ring_of_vertex]),
        }

    def inputs(self, mitre_limit: float) -> dict[str, object]:
        data = self.curve.data
        if data.bevel_depth or data.extrude or data.bevel_object:
            warn(
                f'"{self.curve.name}" has a bevel, which hides its motion from this result. Remove the bevel.'
            )
        if self.course.path.spline.up == "WAYPOINTS":
            warn(
                f'On the moving path "{self.curve.name}", this result does not roll with the waypoints. '
                "Set the path's up to LEVEL or MIN_TWIST, for a follower to agree with it."
            )
        climb = self.course.rings(np.array([self.course.start])).forward[0, 2]
        pole = float(np.sign(climb)) if abs(climb) > _STEEP else 0.0
        return {
            "Path": self.curve,
            "Spline": self.spline or 0,
            "Closed": bool(self.course.closed),
            "Level": not pole and self.course.path.spline.up != "MIN_TWIST",
            "Rising": pole,
            "Mitre Limit": mitre_limit,
        }


def set_modifier(owner: bpy.types.Object, link: Link | None, mitre_limit: float = MITRE_LIMIT) -> None:
    if link:
        modifiers.ensure(owner, GROUP, _move_with_path, link.inputs(mitre_limit))
    else:
        modifiers.clear(owner, GROUP)


def _move_with_path(tree: Tree) -> None:
    mesh = tree.input(Geometry, "Geometry")
    tree.output("Geometry", m.set_position(mesh, motion(tree, mesh) @ tree.position()))


def motion(tree: Tree, mesh: Geometry) -> Matrix:
    """Adds the inputs that `Link.inputs` fills, and gives each vertex's move since it was built."""
    curve = tree.input(Object, "Path", description="The animated curve")
    spline = tree.input(Integer, "Spline", panel="Path", description="Which of its splines, from 0")
    closed = tree.input(Boolean, "Closed", panel="Path", description="The last ring joins the first")
    rule = {
        "closed": closed,
        "level": tree.input(Boolean, "Level", panel="Path", description="Keep the sides level"),
        "rising": tree.input(
            Float, "Rising", panel="Path", description="1 or -1 if it starts steeply up or down"
        ),
        "limit": tree.input(
            Float, "Mitre Limit", MITRE_LIMIT, panel="Path", description="Of a corner's stretch"
        ),
    }
    ring = tree.attribute(Integer, RING)
    centres = tree.node(
        "GeometryNodeMeshToPoints", mesh, tree.attribute(Boolean, LEADS), tree.attribute(Vector, CENTRE)
    )
    built = tree.node("GeometryNodePointsToCurves", centres.out(Geometry), weight=ring).out(Geometry)
    built = tree.node("GeometryNodeSetSplineCyclic", built, cyclic=closed).out(Geometry)
    now = m.set_position(built, _on_curve(tree, curve, spline))

    frames = shared_group("Frames of a Line", _frames)
    before, after = (tree.call(frames, line, **rule).out(Matrix) for line in (built, now))
    return m.sample(
        built, tree.node("FunctionNodeMatrixMultiply", after, before.inverted()).out(Matrix), ring
    )


def _on_curve(tree: Tree, curve: Object, spline: Integer) -> Vector:
    """Where a ring's place is now. If the curve is gone, the ring stays where it was."""
    splines = tree.node("GeometryNodeObjectInfo", curve, transform_space="RELATIVE").out(Geometry, "geometry")
    one = tree.node("GeometryNodeSeparateGeometry", splines, abs(tree.index() - spline) < 0.5, domain="CURVE")
    fine = tree.node("GeometryNodeSetSplineResolution", one.out(Geometry), resolution=128).out(Geometry)
    count = _point_count(fine)
    total = tree.node("GeometryNodeCurveLength", fine).out(Float)
    along = tree.node("GeometryNodeSplineParameter").out(Float, "length")

    def distance_of(point: Float) -> Float:
        return m.switch(point < count, m.sample(fine, along, point), total)

    place = tree.attribute(Vector, PLACE)
    distance = m.lerp(distance_of(place.x), distance_of(place.y), place.z)
    found = tree.node("GeometryNodeSampleCurve", fine, mode="LENGTH", length=distance).out(Vector, "position")
    return m.switch(count > 1.0, found, tree.position())


def _frames(tree: Tree) -> None:
    """For each point of a line: across, along and up, with the stretch of a mitre, and the point itself."""
    line = tree.input(Geometry, "Line")
    closed, level = tree.input(Boolean, "Closed"), tree.input(Boolean, "Level")
    rising, limit = tree.input(Float, "Rising"), tree.input(Float, "Limit")
    index, count, point = tree.index(), _point_count(line), tree.position()

    def neighbour(step: float) -> Float:
        return m.switch(closed, (index + step) % count, m.clamp(index + step, 0.0, count - 1.0))

    previous = neighbour(-1.0)
    arriving, leaving = (
        m.unit(point - m.sample(line, point, previous)),
        m.unit(m.sample(line, point, neighbour(1.0)) - point),
    )
    forward = tree.node("GeometryNodeInputTangent").out(Vector)
    normal = tree.node("GeometryNodeInputNormal").out(Vector)  # Blender's, of minimum twist.
    binormal = m.cross(forward, normal)

    def bearing(direction: Vector) -> Float:
        return m.atan2(m.dot(direction, binormal), m.dot(direction, normal))

    # Follow the level direction from point to point, and let go where the line is too steep to have one.
    sideways = m.cross(forward, _Z)
    grip = m.smoothstep(0.1, 0.4, m.length(sideways)) * level
    change = _wrapped(bearing(sideways) - m.sample(line, bearing(sideways), previous), math.pi)
    change *= m.minimum(grip, m.sample(line, grip, previous))
    sums = tree.node("GeometryNodeAccumulateField", change)
    leftover = _wrapped(sums.out(Float, "total"), math.tau) * closed
    # A line that starts upright has no level direction there: X is carried down from the pole instead.
    carried = (1.0, 0.0, 0.0) - (forward + m.vector(0.0, 0.0, rising)) * (
        forward.x / (1.0 + rising * forward.z)
    )
    start = m.sample(line, bearing(m.switch(abs(rising) > 0.0, carried, sideways)) - change, 0)
    angle = start + sums.out(Float, "leading") - leftover * index / count
    right = normal * m.cos(angle) + binormal * m.sin(angle)

    inwards = m.unit(leaving - arriving)
    stretch = m.minimum(
        1.0 / m.maximum(m.maximum(m.dot(forward, arriving), m.dot(forward, leaving)), 1e-3), limit
    )
    across, up = (
        axis + inwards * (m.dot(axis, inwards) * (stretch - 1.0)) for axis in (right, m.cross(right, forward))
    )
    columns = {
        f"column_{number}_row_{row}": part
        for number, column in enumerate((across, forward, up, point), start=1)
        for row, part in enumerate((column.x, column.y, column.z), start=1)
    }
    tree.output("Frame", m.sample(line, tree.node("FunctionNodeCombineMatrix", **columns).out(Matrix), index))


def _point_count(curve: Geometry) -> Integer:
    return curve.tree.node("GeometryNodeAttributeDomainSize", curve, component="CURVE").out(Integer)


def _wrapped(angle: Float, period: float) -> Float:
    return angle - m.rounded(angle / period) * period
