"""The surface of the water, as nodes."""

from dataclasses import dataclass
from math import sqrt as root
from math import tau
from types import SimpleNamespace

from ...blender.nodes import Float, Geometry, Integer, Matrix, Object, Tree, Vector
from ...blender.nodes import maths as m
from ...blender.nodes.sockets import math, vector_math

FOAM = "foam"
"""The attribute, from 0 to 1 on each vertex."""
MAX_CORNERS = 1 << 24

_GOLDEN = (root(5) - 1) / 2  # Its multiples fill 0 to 1 evenly, however many are taken.
_LONGEST, _SHORTEST = 0.6, -2.6  # In octaves from the main wavelength.
_MAX_SQUEEZE = 0.9  # At 1, a crest would fold over.
_DRIFT = 0.35  # The noise's speed, as a part of that of a wave of its size.


class Inputs(SimpleNamespace):
    """The modifier's inputs, as sockets, under the names of the settings."""

    tile: Float | None
    """The length over which the waves repeat, in the group for a tileable sea."""


def water(mesh: Geometry, given: Inputs) -> Geometry:
    tree = mesh.tree
    mesh = m.switch(given.subdivisions > 0, _subdivided(mesh, given.subdivisions), mesh)
    shore = tree.node("GeometryNodeInputNamedAttribute", name=given.shore, data_type="FLOAT")
    has_shore = tree.node("FunctionNodeStringLength", given.shore).out(Integer) > 0
    freedom = m.switch(has_shore, 1 - m.clamp(shore.out(Float)), tree.constant(1))
    moved = m.switch(given.mode, _classic(mesh, given, freedom), _sea(mesh, given, freedom, has_shore))
    return tree.node("GeometryNodeSetShadeSmooth", moved).out(Geometry)


def _subdivided(mesh: Geometry, levels: Float) -> Geometry:
    tree = mesh.tree
    corners = tree.node("GeometryNodeAttributeDomainSize", mesh).out(Integer, "face_corner_count")
    affordable = m.floor(math("LOGARITHM", MAX_CORNERS / corners, 4))
    # Cut towards its centre, a concave outline would overlap itself.
    is_outline = tree.node("GeometryNodeInputMeshFaceNeighbors").out(Integer, "vertex_count") > 4
    convex = tree.node("GeometryNodeTriangulate", mesh, selection=is_outline).out(Geometry)
    return tree.node("GeometryNodeSubdivideMesh", convex, m.minimum(levels, affordable)).out(Geometry)


def _perlin(at: Vector) -> Float:
    """One octave in two dimensions, from 0 to 1."""
    return at.tree.node("ShaderNodeTexNoise", at, noise_dimensions="2D", scale=1, detail=0).out(Float, "fac")


def _heading(angle: Float) -> Vector:
    return m.vector(m.cos(angle), m.sin(angle), 0)


def _classic(mesh: Geometry, given: Inputs, freedom: Float) -> Geometry:
    tree = mesh.tree
    time = tree.node("GeometryNodeInputSceneTime").out(Float, "seconds")
    p = tree.position()
    d = tree.node("ShaderNodeVectorRotate", p, rotation_type="Z_AXIS", angle=given.direction).out(Vector)
    wave = m.sin(time * given.speed + d.x + d.z + d.y * given.frequency) * given.height
    noise = _perlin(m.vector(p.x + given.noise_walk, p.z + m.sin(0.1 * time), 0)) * given.noise_strength
    rise = m.switch(given.noise_strength > 0, wave + noise, wave)
    return m.displace(mesh, m.vector(0, 0, rise * freedom))


class _Clock:
    def __init__(self, tree: Tree, loop: Float) -> None:
        now = tree.node("GeometryNodeInputSceneTime")
        frame, self.seconds = now.out(Float, "frame"), now.out(Float, "seconds")
        # Nodes cannot read the frame rate. Rounded, this is the same on all frames but 0, where every
        # phase is 0 at any rate.
        rate = m.rounded(frame / self.seconds * 1000) / 1000
        self.loops = loop > 0
        self.period = m.switch(abs(frame) > 0, loop / rate, loop)
        self.progress = frame % loop / loop

    def phase(self, omega: Float) -> Float:
        """In a loop, the speed is rounded to whole cycles, and at least one."""
        cycles = m.sign(omega) * m.maximum(m.rounded(abs(omega) * self.period / tau), 1)
        return m.switch(self.loops, cycles * self.progress % 1 * tau, omega * self.seconds % tau)

    def drift(self, speed: Float, direction: Float) -> Vector:
        """Along a line, or at the same speed once round a circle in a loop."""
        turn, radius = tau * self.progress, speed * self.period / tau
        circled = _heading(direction) * (radius * m.sin(turn))
        circled += _heading(direction + tau / 4) * (radius * (1 - m.cos(turn)))
        return m.switch(self.loops, circled, _heading(direction) * (speed * self.seconds))


@dataclass(frozen=True)
class _Spectrum:
    """Fields on a cloud with one point for each wave."""

    points: Geometry
    amplitude: Float
    k: Float
    heading: Vector
    phase: Float

    def total(self, field: Float) -> Float:
        return m.statistic(self.points, field, "sum")


def _spectrum(tree: Tree, given: Inputs, clock: _Clock) -> _Spectrum:
    """Wave 0 is the main one. The others share out the octaves round it, and the spread."""
    points = tree.node("GeometryNodePoints", count=given.waves).out(Geometry)
    i = tree.index()
    lesser = i > 0
    dice = tree.node("ShaderNodeTexWhiteNoise", m.vector(i, given.seed, 0), noise_dimensions="2D")
    random = dice.out(Vector, "color")
    ratio = 2 ** (lesser * (_LONGEST + (_SHORTEST - _LONGEST) * (i - random.x) / (given.waves - 1)))
    side = lesser * (2 * ((0.5 + i * _GOLDEN + 0.25 * (random.y - 0.5)) % 1) - 1)
    # Shorter waves are all equally steep, and longer ones die away fast, as under a steady wind.
    weight = m.minimum(ratio, ratio**-2) * (1 - 0.25 * lesser)
    amplitude = given.height * weight / m.sqrt(m.statistic(points, weight * weight, "sum"))
    k = tau / (given.wavelength * ratio)
    heading = _heading(given.direction + given.spread * side)
    if given.tile is not None:
        k, heading = _fitted(k, heading, given.tile)
    phase = lesser * tau * random.z - clock.phase(m.sqrt(given.gravity * k) * given.speed)
    return _Spectrum(points, amplitude, k, heading, phase)


def _fitted(k: Float, heading: Vector, tile: Float) -> tuple[Float, Vector]:
    """The nearest wave with whole cycles along each side of the tile, and at least one."""
    wanted = heading * m.maximum(k * tile / tau, 1)
    cycles = m.vector(m.rounded(wanted.x), m.rounded(wanted.y), 0)
    return m.length(cycles) * tau / tile, m.unit(cycles)


def _spacing(mesh: Geometry, to_world: Matrix) -> Float:
    """The length of the mesh's longer edges, from a sample: measuring them all would slow every frame."""
    tree = mesh.tree
    count = tree.node("GeometryNodeAttributeDomainSize", mesh).out(Integer, "edge_count")
    edge, ends = m.floor(tree.index() * _GOLDEN % 1 * count), tree.node("GeometryNodeInputMeshEdgeVertices")
    a, b = (
        m.sample(mesh, tree.position(), m.sample(mesh, ends.out(Integer, end), edge, "EDGE"))
        for end in ("vertex_index_1", "vertex_index_2")
    )
    picks = tree.node("GeometryNodePoints", count=233).out(Geometry)
    lengths = tree.node(
        "GeometryNodeAttributeStatistic", picks, attribute=m.length(to_world.direction(b - a))
    )
    return lengths.out(Float, "mean") + lengths.out(Float, "standard_deviation")


def _resolved(wavelength: Float, spacing: Float) -> Float:
    """1 from four vertices a wave, and 0 at two, below which it would alias."""
    return m.smoothstep(2, 4, wavelength / m.maximum(spacing, 1e-9))


def _steepest(mesh: Geometry, field: Float, to_world: Matrix) -> Float:
    """A bound on the slope of a field on the vertices."""
    ends = mesh.tree.node("GeometryNodeInputMeshEdgeVertices")
    a, b = (m.sample(mesh, field, ends.out(Integer, f"vertex_index_{end}")) for end in (1, 2))
    run = m.length(to_world.direction(ends.out(Vector, "position_2") - ends.out(Vector, "position_1")))
    return root(2) * m.statistic(mesh, abs(b - a) / run, "max", "EDGE")


def _noise(p: Vector, given: Inputs, clock: _Clock, spacing: Float) -> Float:
    speed = _DRIFT * given.speed * m.sqrt(given.gravity * given.noise_size * (2 / tau))
    origin = clock.drift(speed, given.direction) - m.vector(given.noise_walk, 0, 0)
    strength: Float = given.noise_strength * _resolved(2 * given.noise_size, spacing)
    at = (p - origin) / given.noise_size
    noise = _perlin(at) if given.tile is None else _tiled_perlin(at, given.tile / given.noise_size)
    return (noise - 0.5) * (2 * strength)


def _tiled_perlin(at: Vector, period: Float) -> Float:
    """X and Y each go round a circle of that length. The two circles make a flat torus in 4D."""
    radius = period / tau
    u, v = (_heading(each / radius) * radius for each in (at.x, at.y))
    noise = at.tree.node(
        "ShaderNodeTexNoise", m.vector(u.x, u.y, v.x), noise_dimensions="4D", w=v.y, scale=1, detail=0
    )
    return noise.out(Float, "fac")


def _sea(mesh: Geometry, given: Inputs, freedom: Float, has_shore: Float) -> Geometry:
    """Gerstner waves: each lifts a point by a sin(theta), and moves it along by q a cos(theta)."""
    tree = mesh.tree
    itself = tree.node("GeometryNodeSelfObject").out(Object)
    to_world = tree.node("GeometryNodeObjectInfo", itself).out(Matrix, "transform")
    clock, spacing = _Clock(tree, given.loop), _spacing(mesh, to_world)
    waves = _spectrum(tree, given, clock)

    # The surface cannot fold while the sideways motion has a slope under 1, that of the shore included.
    shore_slope = m.switch(has_shore, _steepest(mesh, freedom, to_world), tree.constant(0))
    squeeze = waves.total(waves.amplitude * (waves.k + shore_slope))
    q = m.clamp(given.choppiness) * m.minimum(_MAX_SQUEEZE / squeeze, 1)
    a = waves.amplitude * _resolved(tau / waves.k, spacing)
    # Foam favours short waves more than height does, which draws it out into streaks along the crests.
    peak = m.sqrt(waves.k) / m.sqrt(waves.total(waves.amplitude**2 * waves.k))
    table, wave_vectors = m.capture(waves.points, waves.heading * waves.k + m.vector(0, 0, waves.phase))
    table, sways = m.capture(table, waves.heading * (q * a))
    table, lifts = m.capture(table, m.vector(a, a * peak, 0))

    p = to_world @ tree.position()
    xy1 = vector_math("MULTIPLY_ADD", p, (1, 1, 0), (0, 0, 1)).out(Vector)

    def add_wave(i: Integer, sway: Vector, rise: Float, crest: Float) -> tuple[Vector, Float, Float]:
        theta, lift = m.dot(xy1, m.sample(table, wave_vectors, i)), m.sample(table, lifts, i)
        sine = m.sin(theta)
        return (
            sway + m.sample(table, sways, i) * m.cos(theta),
            math("MULTIPLY_ADD", sine, lift.x, rise),
            math("MULTIPLY_ADD", sine, lift.y, crest),
        )

    zero = tree.constant(0)
    sway, rise, crest = tree.repeat(given.waves, add_wave, m.vector(zero, 0, 0), zero, zero)
    rise = m.switch(given.noise_strength > 0, rise + _noise(p, given, clock, spacing), rise)
    offset = to_world.inverted().direction((sway + m.vector(0, 0, rise)) * freedom)
    onset = 1.3 * (1 - given.foam)
    foam = m.smoothstep(onset, onset + 1, crest * freedom) * m.clamp(given.foam * 10)
    mesh, (offset, foam) = m.capture_all(mesh, offset, foam)
    return m.displace(m.store(mesh, FOAM, foam), offset)
