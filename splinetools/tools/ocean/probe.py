"""The nodes that measure the water under a hull.

They cast rays at the mesh that Blender draws, so they agree with whatever moves it. The result is
a triangle whose centre is the lift that the hull needs and whose plane is its tilt: an object that has
three vertices for a parent turns that into a transform.
"""

from math import pi
from typing import NamedTuple

from ...blender.nodes import Float, Geometry, Integer, Matrix, Object, Rotation, Tree, Vector
from ...blender.nodes import maths as m
from ...blender.nodes.sockets import math, vector_math
from .attributes import CELL
from .frozen import replayed
from .published import Header, header_of, is_sealed, open_water

TRIANGLE = ((-1.0, -1.0, 0.0), (2.0, -1.0, 0.0), (-1.0, 2.0, 0.0))
"""Centred on the origin, with its first side along X: as a parent, it changes nothing."""
UPRIGHT = pi / 2
"""The triangle is turned by this about X, and its child turns it back. Blender finds the turn of a level
one by an arc cosine, to only 0.02 degrees, which is centimetres at a hull far from its origin."""

_RAYS = 11  # Along each side of the hull. Odd, so that one is at its centre.
_SIDE = 2 - 2 / _RAYS  # The centres of equal cells from -1 to 1.
_VARIANCE = (1 - _RAYS**-2) / 3  # Of those centres.
_WINDOW = 11  # Vertices along each side of the piece of a grid that the rays are cast at.
_MISSED = 1e15  # A height that spoils any mean.
_UP = (0.0, 0.0, 1.0)
_FLAT = (1.0, 1.0, 0.0)


class _Hull(NamedTuple):
    rays: Geometry
    at: Vector
    """Where each ray is, in the world."""
    centre: Vector
    radius: Float


class _Sea(NamedTuple):
    mesh: Geometry
    to_world: Matrix
    header: Header
    level: Float


def build_probe(tree: Tree) -> None:
    triangle = tree.input(Geometry, "Geometry")
    water = tree.node("GeometryNodeObjectInfo", tree.input(Object, "Sea"))
    proxy = tree.node("GeometryNodeObjectInfo", tree.input(Object, "Course")).out(Matrix, "transform")
    centre = proxy @ tree.input(Vector, "Centre", description="Of the hull's bounds, in its own space")
    a, b = _footprint(proxy, tree.input(Vector, "Reach", description="Half the size of those bounds"))
    draft, stiffness = tree.input(Float, "Draft"), tree.input(Float, "Stiffness")

    p, radius = tree.position(), m.length(a * _FLAT) + m.length(b * _FLAT)
    rays = tree.node("GeometryNodeMeshGrid", _SIDE, _SIDE, _RAYS, _RAYS).out(Geometry)
    hull = _Hull(rays, centre + a * p.x + b * p.y, centre, radius)
    mesh = water.out(Geometry, "geometry")
    to_world = water.out(Matrix, "transform")
    middle = to_world @ tree.input(Vector, "Middle", description="Of the water at rest, in its own space")
    sea = _Sea(mesh, to_world, header_of(mesh), middle.z)
    count = tree.node("GeometryNodeAttributeDomainSize", mesh).out(Integer, "point_count")
    is_grid = abs(sea.header.grid.y - count) < 0.5
    tree.section("On a Grid")
    quick = _fitted(_on_grid(sea, hull), radius / sea.header.grid.z)
    lifted, spacing = _anywhere(sea, hull, count)
    tree.section("Plane")
    thorough = _fitted(lifted, radius / spacing)
    tree.section(None)
    fit = m.switch(m.switch(is_grid, abs(quick.z) < _MISSED * 1e-6, tree.constant(0)), quick, thorough)
    normal = m.cross(m.vector(a.x, a.y, fit.x), m.vector(b.x, b.y, fit.y))
    slope, level = normal * _FLAT * ((stiffness - 1) / normal.z), fit.z

    pivot = proxy @ tree.input(Vector, "Pivot", description="The point that floats, in the hull's own space")
    lift = level + m.dot(slope, pivot - centre) - draft - pivot.z
    tilt = tree.node("FunctionNodeAlignRotationToVector", vector=_UP - slope, axis="Z").out(Rotation)
    # The constraint turns the object about its origin, which would swing the pivot aside.
    arm = pivot - proxy @ (0, 0, 0)
    shift = m.vector(0, 0, lift) + arm - tree.node("FunctionNodeRotateVector", arm, tilt).out(Vector)
    # A triangle that grows with the lift keeps its angles exact in 32 bits.
    placed = tree.node(
        "GeometryNodeTransform",
        tree.node("GeometryNodeTransform", triangle, rotation=(UPRIGHT, 0, 0)).out(Geometry),
        translation=shift,
        rotation=tilt,
        scale=1 + m.length(shift),
    )
    tree.output("Geometry", placed.out(Geometry))


def _footprint(proxy: Matrix, reach: Vector) -> tuple[Vector, Vector]:
    """Two half-axes of the hull's box, in the world: all but the most upright one."""
    x, y, z = (proxy.direction(reach * axis) for axis in ((1, 0, 0), (0, 1, 0), (0, 0, 1)))
    x_up, y_up, z_up = (abs(m.unit(axis).z) for axis in (x, y, z))
    drop_x, drop_z = x_up > m.maximum(y_up, z_up), z_up > m.maximum(x_up, y_up)
    return m.switch(drop_x, y, x), m.switch(drop_z, y, z)


def _fitted(rays: Geometry, cells: Float) -> Vector:
    """The plane X u + Y v + Z that fits the heights best, under a hull with a radius of this many cells."""
    p = rays.tree.position()
    middle = m.sample(rays, p, _RAYS**2 // 2).z
    weights = vector_math("MULTIPLY_ADD", p, (1 / _VARIANCE, 1 / _VARIANCE, 0), _UP).out(Vector)
    fit = m.statistic(rays, weights * (p.z - middle), "mean")
    # A hull no larger than a face rides over the creases between faces, and does not smooth them away.
    return m.vector(fit.x, fit.y, middle + fit.z * m.maximum(m.smoothstep(0.7, 2.8, cells), 1e-3))


def _on_grid(sea: _Sea, hull: _Hull) -> Geometry:
    """The rays, lifted to the water, or to `_MISSED`.

    The vertices under the hull are found by their numbers, so the time does not grow with the sea.
    """
    tree, header = sea.mesh.tree, sea.header
    side, cell, p = header.grid.x, header.grid.z, tree.position()
    last, numbering = side - 1, m.vector(1, side, 0)
    # The waves have carried the vertices aside, and each by a different way.
    reach = hull.radius * 0.85 + m.minimum(hull.radius, header.reach.y) + cell * 1.5
    stride = math("CEIL", reach / (cell * (_WINDOW / 2 - 1)))

    def in_cells(gap: Vector) -> Vector:
        return m.vector(m.dot(gap, header.to_column), m.dot(gap, header.to_row), 0)

    def vertex_at(steps: Vector) -> Vector:
        within = vector_math("MINIMUM", vector_math("MAXIMUM", steps, (0, 0, 0)).out(Vector), last)
        return sea.to_world @ m.sample(sea.mesh, p, m.dot(within.out(Vector), numbering))

    guess = vector_math("FLOOR", in_cells(hull.centre - header.corner)).out(Vector)
    found = vertex_at(guess)
    middle = vector_math("FLOOR", (guess + in_cells(hull.centre - found)) / stride + (0.5, 0.5, 0)).out(
        Vector
    )
    window = tree.node("GeometryNodeMeshGrid", _WINDOW - 1, _WINDOW - 1, _WINDOW, _WINDOW).out(Geometry)
    window = m.set_position(window, vertex_at((p + middle) * stride))
    hit, z = _cast_down(window, hull.at, found.z + reach * 4)
    return m.displace(hull.rays, m.vector(0, 0, m.switch(hit, z, tree.constant(_MISSED))))


def _anywhere(sea: _Sea, hull: _Hull, count: Float) -> tuple[Geometry, Float]:
    """The rays, lifted to the water, and the size of a cell: on any mesh, and beyond its edge."""
    tree = sea.mesh.tree
    tree.section("On Any Mesh")
    is_known = is_sealed(sea.header)
    bounds = tree.node("GeometryNodeBoundBox", sea.mesh)
    usual = m.length(sea.to_world.direction(bounds.out(Vector, "max") - bounds.out(Vector, "min"))) / m.sqrt(
        count * 2
    )
    cell = m.switch(is_known, tree.attribute(Vector, CELL).x, usual)
    is_far = m.length((sea.to_world @ tree.position() - hull.centre) * _FLAT) > hull.radius + 4 * cell
    near = tree.node("GeometryNodeDeleteGeometry", sea.mesh, is_far).out(Geometry)
    near, whole = (m.set_position(each, sea.to_world @ tree.position()) for each in (near, sea.mesh))
    rays, (hit, z) = m.capture_all(hull.rays, *_cast_down(near, hull.at))
    hits = m.statistic(rays, hit, "sum")

    tree.section("Past the Edge")
    # Searching all of the surface is slow, and only needed among unusually large faces of unknown size.
    found = m.switch(*_cast_down(whole, hull.at), sea.level)
    bank = m.switch(is_known * hits > 0, m.statistic(rays, z * hit, "sum") / hits, found)
    source = m.switch(is_known, sea.mesh, replayed(tree, sea.level))
    header = header_of(source)
    has_waves = is_sealed(header) * header.sizes.y > 0
    beyond, swell = open_water(source, header, rays, hull.at)
    mended = m.switch(
        has_waves,
        *(
            m.displace(these, m.vector(0, 0, m.switch(hit, z, other)))
            for these, other in ((beyond, swell), (rays, bank))
        ),
    )
    tree.section(None)
    return m.switch(hits > _RAYS**2 - 0.5, m.displace(rays, m.vector(0, 0, z)), mended), m.maximum(
        m.statistic(near, cell, "min"), 1e-6
    )


def _cast_down(surface: Geometry, at: Vector, top: Float | None = None) -> tuple[Float, Float]:
    """Whether there is water above or below the point, and its height."""
    tree = surface.tree
    if top is None:
        top = tree.node("GeometryNodeBoundBox", surface).out(Vector, "max").z + 1
    ray = tree.node(
        "GeometryNodeRaycast",
        surface,
        source_position=m.vector(at.x, at.y, top),
        ray_direction=(0, 0, -1),
        ray_length=1e9,
    )
    return ray.out(Float, "is_hit"), ray.out(Vector, "hit_position").z
