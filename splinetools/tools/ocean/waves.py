"""The surface of the water, as nodes."""

from collections.abc import Collection
from math import tau

from ...blender.nodes import Float, Geometry, Integer, Matrix, Object, Vector
from ...blender.nodes import maths as m
from ...blender.nodes.sockets import math
from ...core.units import GRAVITY
from . import attributes, published
from .cells import Lattice, cells_of, lattice_of, steepest
from .clock import Clock
from .horizon import rings_round_camera
from .inputs import Feature, Inputs
from .river import River
from .shallows import Bed, Shoal, lag_shares
from .spectrum import (
    MEANDER_SLOPE,
    OCTAVES,
    Swell,
    Wave,
    meandered,
    perlin,
    resolved,
    spectrum_of,
    summed,
    tiled_perlin,
)  # fmt: skip

MAX_CORNERS = 1 << 24

_MAX_SQUEEZE = 0.9  # At 1, a crest would fold over.
_DRIFT = 0.35  # The noise's speed, as a part of that of a wave of its size.


def water(mesh: Geometry, given: Inputs, features: Collection[Feature]) -> Geometry:
    tree = mesh.tree
    tree.section("Mesh")
    mesh = m.switch(given.subdivisions > 0, _subdivided(mesh, given.subdivisions), mesh)
    shore = tree.node("GeometryNodeInputNamedAttribute", name=given.shore, data_type="FLOAT")
    has_shore = tree.node("FunctionNodeStringLength", given.shore).out(Integer) > 0
    freedom = m.switch(has_shore, 1 - m.clamp(shore.out(Float)), tree.constant(1))
    sea = _Sea(mesh, given, features, freedom, has_shore).surface()
    tree.section("Classic")
    classic = _classic(mesh, given, freedom)
    tree.section(None)
    moved = m.switch(given.mode, classic, sea)
    return tree.node("GeometryNodeSetShadeSmooth", moved).out(Geometry)


def _subdivided(mesh: Geometry, levels: Float) -> Geometry:
    tree = mesh.tree
    corners = tree.node("GeometryNodeAttributeDomainSize", mesh).out(Integer, "face_corner_count")
    affordable = m.floor(math("LOGARITHM", MAX_CORNERS / corners, 4))
    # Cut towards its centre, a concave outline would overlap itself.
    is_outline = tree.node("GeometryNodeInputMeshFaceNeighbors").out(Integer, "vertex_count") > 4
    convex = tree.node("GeometryNodeTriangulate", mesh, selection=is_outline).out(Geometry)
    return tree.node("GeometryNodeSubdivideMesh", convex, m.minimum(levels, affordable)).out(Geometry)


def _classic(mesh: Geometry, given: Inputs, freedom: Float) -> Geometry:
    tree = mesh.tree
    time = tree.node("GeometryNodeInputSceneTime").out(Float, "seconds")
    p = tree.position()
    d = tree.node("ShaderNodeVectorRotate", p, rotation_type="Z_AXIS", angle=given.direction).out(Vector)
    wave = m.sin(time * given.speed + d.x + d.z + d.y * given.frequency) * given.height
    noise = perlin(m.vector(p.x + given.noise_walk, p.z + m.sin(0.1 * time), 0)) * given.noise_strength
    rise = m.switch(given.noise_strength > 0, wave + noise, wave)
    return m.displace(mesh, m.vector(0, 0, rise * freedom))


class _Sea:
    def __init__(
        self, mesh: Geometry, given: Inputs, features: Collection[Feature], freedom: Float, has_shore: Float
    ) -> None:
        self.tree = tree = mesh.tree
        self.given, self.freedom = given, freedom
        itself = tree.node("GeometryNodeSelfObject").out(Object)
        self.to_world = to_world = tree.node("GeometryNodeObjectInfo", itself).out(Matrix, "transform")
        self.tree.section("Clock")
        self.clock = clock = Clock(tree, given, Feature.KEYED in features)
        self.tree.section("Cells")
        self.p = p = to_world @ tree.position()
        if Feature.HORIZON in features:
            mesh, self.cells, middle = rings_round_camera(tree, to_world, clock.wavelength)
            self.lattice = Lattice(tree.constant(0), middle, middle, middle)
        else:
            self.lattice = lattice_of(mesh, to_world)
            mesh, self.cells = cells_of(mesh, to_world, self.lattice)
        self.river = river = River(tree, mesh, p, given, clock) if Feature.FLOW in features else None
        self.mesh = river.mesh if river else mesh
        self.bed = bed = Bed(tree, p) if Feature.GROUND in features else None
        self.shoal = Shoal(bed, given.height, clock.wavelength) if bed and not river else None
        self.tree.section("Spectrum")
        self.waves = waves = spectrum_of(tree, given, clock, river.course if river else None)

        self.tree.section("Choppiness")
        # The surface cannot fold while the sideways motion has a slope under 1, that of the shore included.
        shore_slope = m.switch(has_shore, steepest(mesh, freedom, to_world), tree.constant(0))
        slope = waves.k + abs(waves.bend) * (MEANDER_SLOPE / clock.wavelength) + shore_slope
        self.q = m.clamp(given.choppiness) * m.minimum(_MAX_SQUEEZE / waves.total(waves.amplitude * slope), 1)
        speed = _DRIFT * clock.speed * m.sqrt(given.gravity * clock.noise_size * (2 / tau))
        drift = clock.drift(speed) * (given.noise_size / clock.noise_size)
        self.noise_origin = drift - m.vector(given.noise_walk, 0, 0)

    def surface(self) -> Geometry:
        given, river, shoal = self.given, self.river, self.shoal
        self.tree.section("Waves")
        spacing = shoal.spacing(self.cells) if shoal else self.cells
        sway, rise, crest = self._swell(spacing / m.minimum(river.pace, 1) if river else spacing)
        rise = m.switch(given.noise_strength > 0, rise + self._noise(spacing), rise)
        self.tree.section("Foam")
        # The crest now and a quarter of a period ago tell how high the last one was, and when it passed.
        envelope, age = m.sqrt(crest * crest + sway.z * sway.z), m.atan2(sway.z, crest) / tau % 1
        age = m.switch(self.clock.speed < 0, 1 - age, age)
        foam = self._foam(crest)
        trail = self._foam(envelope) * 0.75 * m.smoothstep(given.foam_trail, 0, age)
        foam = m.switch(given.foam_trail > 0, m.maximum(foam, trail), foam)
        offset = river.offset(sway, rise) if river else m.vector(sway.x, sway.y, rise)
        if shoal:
            offset, white = shoal.surf(sway, rise, crest, envelope, age)
            foam = m.maximum(foam, m.clamp(white * self.freedom))
        if river:
            foam = m.maximum(foam, river.white_water(crest) * self.freedom * m.clamp(given.foam * 10))
        mesh, (offset, foam) = m.capture_all(self.mesh, offset * self.freedom, foam)
        mesh = self._published(self._for_material(m.store(mesh, attributes.FOAM, foam), offset))
        return m.displace(mesh, self.to_world.inverted().direction(offset))

    def _swell(self, spacing: Float) -> Swell:
        waves = self.waves
        # Foam favours short waves more than height does, which draws it out into streaks along the crests.
        peak = m.sqrt(waves.k) / m.sqrt(waves.total(waves.amplitude**2 * waves.k))
        table, (slopes, sways, sizes) = m.capture_all(
            waves.points,
            waves.heading * waves.k + m.vector(0, 0, waves.bend),
            (waves.heading * self.q + m.vector(0, 0, peak)) * waves.amplitude,
            m.vector(waves.phase, tau / waves.k, waves.amplitude),
        )

        def wave_at(i: Integer) -> Wave:
            slope, sway, size = (m.sample(table, each, i) for each in (slopes, sways, sizes))
            phase = size.x
            if self.bed and self.shoal:
                phase += m.dot(self.bed.lags, lag_shares(size.y / self.clock.wavelength))
            return Wave(slope, phase, size.y, sway, size.z)

        at = self.river.place if self.river else self.p
        if not self.river and self.given.tile is None:
            at = m.switch(self.given.irregularity > 0, meandered(at, self.clock.wavelength), at)
        return summed(waves.count, wave_at, at, spacing)

    def _noise(self, spacing: Float) -> Float:
        given, size = self.given, self.given.noise_size
        if self.river:
            noise = perlin((self.river.carried + m.vector(given.noise_walk, 0, 0)) / size, "3D")
        else:
            at = (self.p - self.noise_origin) / size
            noise = perlin(at) if given.tile is None else tiled_perlin(at, given.tile / size)
        strength: Float = resolved(2 * size, spacing) * given.noise_strength
        return (noise - 0.5) * (strength * 2)

    def _foam(self, crest: Float) -> Float:
        onset: Float = 1.3 * (1 - self.given.foam)
        return m.smoothstep(onset, onset + 1, crest * self.freedom) * m.clamp(self.given.foam * 10)

    def _for_material(self, mesh: Geometry, offset: Vector) -> Geometry:
        given, clock, waves = self.given, self.clock, self.waves
        self.tree.section("For the Material")
        metres = GRAVITY / given.gravity
        shallowness = 1 / m.maximum(1 + (self.bed.depth + offset.z) * metres, 0.5) if self.bed else 0.0
        mesh = m.store(mesh, attributes.CELL, m.vector(self.cells, shallowness, metres - 1))
        if self.river:
            return m.store(mesh, attributes.REST, self.river.carried - self.p - offset)
        slope = m.sqrt(waves.total((waves.amplitude * waves.k) ** 2) / (2 * OCTAVES))
        mesh = m.store(mesh, attributes.REST, offset * (-1, -1, 0))
        mesh = m.store(
            mesh, attributes.WIND, m.vector(clock.wavelength, clock.direction, slope * self.freedom)
        )
        omega = m.sqrt(given.gravity * tau / clock.wavelength) * clock.speed
        bands = self.tree.node("GeometryNodePoints", count=len(attributes.BANDS)).out(Geometry)
        bands, phase = m.capture(bands, clock.phase(omega * attributes.BAND ** (self.tree.index() * -0.5)))
        values = [*(m.sample(bands, phase, band) for band in range(len(attributes.BANDS))), given.foam]
        for name, three in zip(attributes.PHASES, (values[:3], values[3:]), strict=True):
            mesh = m.store(mesh, name, m.vector(*three))
        return mesh

    def _published(self, mesh: Geometry) -> Geometry:
        """A river has no waves beyond its banks."""
        self.tree.section("For Floating")
        given, lattice, waves = self.given, self.lattice, self.waves
        spacing = m.maximum(m.length(lattice.along), m.length(lattice.across)) * (lattice.side > 0) + 1e-9
        amplitude = waves.amplitude * resolved(tau / waves.k, spacing)
        strength = given.noise_strength * resolved(2 * given.noise_size, spacing)
        header = published.Header(
            published.sizes_of(waves.count * (self.river is None)),
            m.vector(lattice.corner.z, self.clock.wavelength, 0 if given.tile is None else given.tile),
            m.vector(self.noise_origin.x, self.noise_origin.y, given.noise_size),
            m.vector(strength, given.height * self.q * 2, 0),
            *published.grid_of(lattice),
        )
        return published.publish(mesh, header, waves, amplitude, self.q)
