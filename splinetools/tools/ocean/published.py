"""The waves, written on the sea's first vertices, so that a boat can ride on where the mesh ends.

A floating object has only the mesh to read. There are a few rows about the whole sea, and two for each wave.
"""

from typing import NamedTuple

from ...blender.nodes import Float, Geometry, Integer, Vector
from ...blender.nodes import maths as m
from .attributes import WAVES
from .cells import Lattice
from .spectrum import Spectrum, Wave, meandered, perlin, summed, tiled_perlin

_SEAL = 7919.0  # Shows that no later modifier has shuffled the vertices.
_STEPS = 6


class Header(NamedTuple):
    sizes: Vector
    """The seal, and the number of waves."""
    sea: Vector
    """The level, the main wavelength, and the length of a tile."""
    noise: Vector
    """Its origin's X and Y, and its size."""
    reach: Vector
    """The noise's strength, and about how far two vertices may move apart."""
    grid: Vector
    """Of a lattice: the vertices along a side and in all, and the size of a cell. Else zeros."""
    corner: Vector
    to_column: Vector
    """Its dot product with the way from the corner is the column."""
    to_row: Vector


ROWS = len(Header._fields)
LEVEL_ROW = Header._fields.index("sea")
MAX_ROWS = ROWS + 2 * 2 * 32
"""With the most waves, while one sea fades into the next."""


def sizes_of(count: Float) -> Vector:
    return m.vector(_SEAL, count, 0)


def grid_of(lattice: Lattice) -> tuple[Vector, Vector, Vector, Vector]:
    side, corner, along, across = lattice
    area, up = m.cross(along, across).z, (0.0, 0.0, 1.0)
    grid = m.vector(side, side * side, m.sqrt(abs(area)))
    return grid, corner, m.cross(across, up) / area, m.cross(up, along) / area


def publish(mesh: Geometry, header: Header, waves: Spectrum, amplitude: Float, q: Float) -> Geometry:
    tree = mesh.tree
    row = tree.index() - ROWS
    first, second = (
        m.sample(waves.points, each, m.floor(row / 2))
        for each in (
            waves.heading * waves.k + m.vector(0, 0, waves.bend),
            m.vector(amplitude, q * amplitude, waves.phase),
        )
    )
    value = m.switch(row % 2 > 0, second, first)
    for number, each in enumerate(header):
        value = m.switch(abs(tree.index() - number) < 0.5, each, value)
    # On a few points first: the mesh then pays for one look-up.
    count = ROWS + 2 * waves.count
    rows, value = m.capture(tree.node("GeometryNodePoints", count=count).out(Geometry), value)
    return m.store(mesh, WAVES, m.sample(rows, value, tree.index()), where=tree.index() < count)


def header_of(sea: Geometry) -> Header:
    column = sea.tree.attribute(Vector, WAVES)
    return Header(*(m.sample(sea, column, row) for row in range(ROWS)))


def is_sealed(header: Header) -> Float:
    return abs(header.sizes.x - _SEAL) < 0.01


def open_water(sea: Geometry, header: Header, points: Geometry, at: Vector) -> tuple[Geometry, Float]:
    """The height that the surface would have over these places, if the mesh went on."""
    tree = sea.tree
    column = tree.attribute(Vector, WAVES)

    def wave_at(i: Integer) -> Wave:
        slope, size = (m.sample(sea, column, i * 2 + (ROWS + half)) for half in (0, 1))
        return Wave(slope, size.z, size.x, m.unit(slope * (1, 1, 0)) * size.y, size.x)

    def step(_: Integer, points: Geometry) -> tuple[Geometry]:
        """Towards the point at rest that the waves carry to the place. Z is its rise."""
        swell = summed(header.sizes.y, wave_at, meandered(tree.attribute(Vector, "rest"), header.sea.y), None)
        rest = (wanted - swell.sway) * (1, 1, 0) + m.vector(0, 0, swell.rise)
        return (m.store(points, "rest", rest),)

    points, wanted = m.capture(points, at)
    (points,) = tree.repeat(_STEPS, step, m.store(points, "rest", wanted))
    rest, tile, size = tree.attribute(Vector, "rest"), header.sea.z, header.noise.z
    in_noise = (rest - header.noise) / size
    noise = m.switch(tile > 0, tiled_perlin(in_noise, tile / size), perlin(in_noise))
    return points, header.sea.x + rest.z + (noise - 0.5) * (2 * header.reach.x)
