"""The nodes that measure the water under a hull.

They cast rays at the mesh that Blender draws, so they need to know nothing about waves. The result is
a triangle whose centre is the lift that the hull needs and whose plane is its tilt: an object that has
three vertices for a parent turns that into a transform.
"""

from ...blender.nodes import Float, Geometry, Integer, Matrix, Object, Rotation, Tree, Vector
from ...blender.nodes import maths as m

TRIANGLE = ((-1.0, -1.0, 0.0), (2.0, -1.0, 0.0), (-1.0, 2.0, 0.0))
"""Centred on the origin, with its first side along X: as a parent, it changes nothing."""

_RAYS = 21  # Along each side of the hull. Odd, so that one is at its centre.
_UP = (0.0, 0.0, 1.0)
_FLAT = (1.0, 1.0, 0.0)


def build_probe(tree: Tree) -> None:
    triangle = tree.input(Geometry, "Geometry")
    sea = tree.node("GeometryNodeObjectInfo", tree.input(Object, "Sea"), transform_space="RELATIVE")
    proxy = tree.node("GeometryNodeObjectInfo", tree.input(Object, "Course")).out(Matrix, "transform")
    centre = proxy @ tree.input(Vector, "Centre", description="Of the hull's bounds, in its own space")
    a, b = _footprint(proxy, tree.input(Vector, "Reach", description="Half the size of those bounds"))
    draft, stiffness = tree.input(Float, "Draft"), tree.input(Float, "Stiffness")

    side = 2 - 2 / _RAYS  # The centres of equal cells from -1 to 1.
    rays = tree.node("GeometryNodeMeshGrid", side, side, _RAYS, _RAYS).out(Geometry)
    u, v = tree.position().x, tree.position().y
    surface = sea.out(Geometry, "geometry")
    radius, spacing = m.length(a * _FLAT) + m.length(b * _FLAT), _spacing(surface)
    near = _around(surface, centre, radius + 3 * spacing)
    rays, (hit, z) = m.capture_all(rays, *_cast_down(near, centre + a * u + b * v))
    # Searching all of the surface is slow, and only needed at its edge or among unusually large faces.
    anywhere = m.switch(*_cast_down(surface, centre + a * u + b * v), sea.out(Vector, "location").z)
    rays, z = m.capture(rays, m.switch(m.statistic(rays, hit, "min") > 0, z, anywhere))

    # The plane level + along_a u + along_b v that fits the heights best.
    level = m.statistic(rays, z, "mean")
    along_a, along_b = (
        m.statistic(rays, (z - level) * w, "sum") / m.statistic(rays, w * w, "sum") for w in (u, v)
    )
    normal = m.cross(m.vector(a.x, a.y, along_a), m.vector(b.x, b.y, along_b))
    slope = normal * _FLAT / -normal.z * (1 - stiffness)
    # A hull no larger than a face rides over the creases between faces, and does not smooth them away.
    level = m.lerp(m.sample(rays, z, _RAYS**2 // 2), level, m.smoothstep(0.5, 2, radius / spacing))

    origin = proxy @ (0, 0, 0)
    lift = level + m.dot(slope, origin - centre) - draft - origin.z
    tilt = tree.node("FunctionNodeAlignRotationToVector", vector=_UP - slope, axis="Z").out(Rotation)
    # A triangle that grows with the lift keeps its angles exact in 32 bits.
    corner = tree.node("FunctionNodeRotateVector", tree.position() * (1 + abs(lift)), tilt).out(Vector)
    tree.output("Geometry", m.set_position(triangle, corner + m.vector(0, 0, lift)))


def _footprint(proxy: Matrix, reach: Vector) -> tuple[Vector, Vector]:
    """Two half-axes of the hull's box, in the world: all but the most upright one."""
    x, y, z = (proxy.direction(reach * axis) for axis in ((1, 0, 0), (0, 1, 0), (0, 0, 1)))
    x_up, y_up, z_up = (abs(m.unit(axis).z) for axis in (x, y, z))
    drop_x, drop_z = x_up > m.maximum(y_up, z_up), z_up > m.maximum(x_up, y_up)
    return m.switch(drop_x, y, x), m.switch(drop_z, y, z)


def _spacing(surface: Geometry) -> Float:
    """About the diagonal of a face."""
    tree = surface.tree
    bounds = tree.node("GeometryNodeBoundBox", surface)
    count = tree.node("GeometryNodeAttributeDomainSize", surface).out(Integer, "point_count")
    return m.length(bounds.out(Vector, "max") - bounds.out(Vector, "min")) / m.sqrt(count)


def _around(surface: Geometry, centre: Vector, radius: Float) -> Geometry:
    tree = surface.tree
    far = m.length((tree.position() - centre) * _FLAT) > radius
    return tree.node("GeometryNodeDeleteGeometry", surface, far).out(Geometry)


def _cast_down(surface: Geometry, at: Vector) -> tuple[Float, Float]:
    """Whether there is water above or below the point, and its height."""
    tree = surface.tree
    top = tree.node("GeometryNodeBoundBox", surface).out(Vector, "max").z + 1
    ray = tree.node(
        "GeometryNodeRaycast",
        surface,
        source_position=m.vector(at.x, at.y, top),
        ray_direction=(0, 0, -1),
        ray_length=1e9,
    )
    return ray.out(Float, "is_hit"), ray.out(Vector, "hit_position").z
