"""Lets a mesh move with an animated path, in Geometry Nodes, so that it needs no add-on.

The mesh stays as it was built. Its rings' centres form a line, once as built and once where the same
points of the curve are now. Both lines are given frames by one rule, and each vertex goes from the
one frame to the other. What the rule does not know, such as rolls and widths, thus carries over.

On a Bezier curve, forward is the curve's own, as a follower's is. The line's is a degree or so off that.
"""

import math
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ...blender.nodes import Boolean, Float, Geometry, Integer, Matrix, Object, Tree, Vector, shared_group
from ...blender.nodes import maths as m
from ...core.arrays import Bools, Floats, Ints, divide, interval_of
from ...core.errors import warn
from ...core.sweep.course import Course, Rings
from ...core.sweep.mitres import MITRE_LIMIT
from . import modifiers

GROUP = "Move with Path"
VERSION = 2  # Of every group that holds `motion`.
ATTRIBUTES = RING, LEADS, CENTRE, PLACE, FORWARD = (
    "path_ring",
    "path_ring_first",
    "path_ring_centre",
    "path_ring_place",
    "path_ring_forward",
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
        course, path, count = self.course, self.course.path, len(self._points)
        is_last = (np.arange(len(rings)) == len(rings) - 1) & (not course.closed)
        distances = course.snapped(course.on_path(rings.distance, is_last), path.knots)
        has_segments = self._spline.type != "NURBS" and len(path.knots) == count + path.closed
        if has_segments:
            first = np.where(is_last, *(interval_of(path.knots, distances, side) for side in (True, False)))
            place = [first, first + 1, divide(distances - path.knots[first], np.diff(path.knots)[first])]
        else:
            place = [np.zeros(len(rings)), np.full(len(rings), count), distances / path.length]
        forward = self._forward(distances, is_last) if has_segments and self.may_bend else 0 * rings.forward
        leads = np.zeros(len(ring_of_vertex), bool)
        leads[np.unique(ring_of_vertex, return_index=True)[1]] = True
        return {
            RING: ("INT", ring_of_vertex),
            LEADS: ("BOOLEAN", leads),
            CENTRE: ("FLOAT_VECTOR", rings.position[ring_of_vertex]),
            PLACE: ("FLOAT_VECTOR", np.stack(place, axis=1)[ring_of_vertex]),
            FORWARD: ("FLOAT_VECTOR", forward[ring_of_vertex]),
        }

    def _forward(self, distances: Floats, is_last: Bools) -> Floats:
        """The mean of the ways in and out. At a corner, its length is the cosine of half the angle."""
        has_previous = (np.arange(len(distances)) > 0) | self.course.closed
        arriving, leaving = (self.course.path.frames(distances, side) for side in (has_previous, is_last))
        return (arriving.forward + leaving.forward) / 2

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
        modifiers.ensure(owner, GROUP, _move_with_path, link.inputs(mitre_limit), VERSION)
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
    position, forward = _on_curve(tree, curve, spline, closed)
    is_known = m.length(tree.attribute(Vector, FORWARD)) > 1e-3
    now = m.set_position(m.store(built, FORWARD, forward * is_known), position)

    frames = shared_group("Frames of a Line", _frames, VERSION)
    before, after = (tree.call(frames, line, **rule).out(Matrix) for line in (built, now))
    return m.sample(
        built, tree.node("FunctionNodeMatrixMultiply", after, before.inverted()).out(Matrix), ring
    )


def _on_curve(tree: Tree, curve: Object, spline: Integer, closed: Boolean) -> tuple[Vector, Vector]:
    """Where a ring's place is now, and forward there. If the curve is gone, the ring stays as it was."""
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
    found = tree.node("GeometryNodeSampleCurve", fine, value=tree.index(), mode="LENGTH", length=distance)
    # The points' numbers run evenly with Bezier t, from one end of a segment to the other.
    t = (found.out(Float, "value") - place.x) / (place.y % count - place.x)
    is_joint = (place.z < 1e-12) * m.maximum(closed, tree.index() > 0.0)
    arriving, leaving = _direction(fine, place.x - 1.0, tree.constant(1)), _direction(fine, place.x, t)
    forward = m.switch(is_joint, (arriving + leaving) * 0.5, leaving)
    return (
        m.switch(count > 1.0, found.out(Vector, "position"), tree.position()),
        m.switch(count > 1.0, forward, tree.attribute(Vector, FORWARD)),
    )


def _direction(curve: Geometry, segment: Float, t: Float) -> Vector:
    """Of a Bezier segment. Blender's own tangents are smoothed over its joins."""
    tree, count = curve.tree, _point_count(curve)
    handles = tree.node("GeometryNodeInputCurveHandlePositions")
    start, end = segment % count, (segment + 1.0) % count
    b0, b1 = (m.sample(curve, each, start) for each in (tree.position(), handles.out(Vector, "right")))
    b2, b3 = (m.sample(curve, each, end) for each in (handles.out(Vector, "left"), tree.position()))
    t = m.clamp(t, 1e-5, 1 - 1e-5)  # A handle may have no length.
    s = 1.0 - t
    return m.unit((b1 - b0) * (s * s) + (b2 - b1) * (2.0 * s * t) + (b3 - b2) * (t * t))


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
    known = tree.attribute(Vector, FORWARD)
    is_known = m.length(known) > 1e-3
    forward = m.switch(is_known, m.unit(known), tree.node("GeometryNodeInputTangent").out(Vector))
    binormal = m.unit(m.cross(forward, tree.node("GeometryNodeInputNormal").out(Vector)))
    normal = m.cross(binormal, forward)  # Only to measure angles from.

    def bearing(direction: Vector) -> Float:
        return m.atan2(m.dot(direction, binormal), m.dot(direction, normal))

    def carried(direction: Vector, was_forward: Vector) -> Vector:
        """By the shortest turn onto this point's forward."""
        share = m.dot(direction, forward) / (1.0 + m.dot(was_forward, forward))
        return direction - (was_forward + forward) * share

    untwisted = bearing(carried(m.sample(line, normal, previous), m.sample(line, forward, previous)))
    # Follow the level direction from point to point, and let go where the line is too steep to have one.
    sideways = m.cross(forward, _Z)
    grip = m.smoothstep(0.1, 0.4, m.length(sideways)) * level
    levelling = _wrapped(bearing(sideways) - m.sample(line, bearing(sideways), previous) - untwisted, math.pi)
    change = untwisted + levelling * m.minimum(grip, m.sample(line, grip, previous))
    sums = tree.node("GeometryNodeAccumulateField", change)
    leftover = _wrapped(sums.out(Float, "total"), math.tau) * closed
    # A line that starts upright has no level direction there: X is carried down from the pole instead.
    from_pole = carried(m.vector(tree.constant(1), 0.0, 0.0), m.vector(0.0, 0.0, rising))
    start = m.sample(line, bearing(m.switch(abs(rising) > 0.0, from_pole, sideways)) - change, 0)
    way_round = tree.node("GeometryNodeSplineParameter").out(Float, "factor")
    angle = start + sums.out(Float, "leading") - leftover * way_round
    right = normal * m.cos(angle) + binormal * m.sin(angle)

    inwards = m.unit(leaving - arriving)
    cosine = m.switch(is_known, m.length(known), m.maximum(m.dot(forward, arriving), m.dot(forward, leaving)))
    stretch = m.minimum(1.0 / m.maximum(cosine, 1e-3), limit)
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
