"""The waves of a sea, and their sum at any point, as nodes."""

from collections.abc import Callable
from dataclasses import dataclass
from math import cos, sin, tau
from math import sqrt as root
from typing import NamedTuple

from ...blender.nodes import Float, Geometry, Integer, Tree, Vector
from ...blender.nodes import maths as m
from ...blender.nodes.sockets import math, vector_math
from .clock import Clock
from .inputs import Inputs

GOLDEN = (root(5) - 1) / 2  # Its multiples fill 0 to 1 evenly, however many are taken.
_LONGEST, _SHORTEST = 0.6, -2.6  # In octaves from the main wavelength.
OCTAVES = _LONGEST - _SHORTEST
_MEANDERS = ((6.7, 1.2), (10.3, 2.9), (17.1, 0.4))  # Their lengths in main wavelengths, and their headings.
MEANDER_SLOPE = tau * sum(1 / length for length, _ in _MEANDERS)
"""At most, along a main wavelength."""

Course = Callable[[Float, Float], tuple[Float, Vector, Float]]
"""From a wave's k and its angle off the main wave: its k, its heading and its angular speed."""


@dataclass(frozen=True)
class Spectrum:
    """Fields on a cloud with one point for each wave."""

    points: Geometry
    count: Float
    amplitude: Float
    k: Float
    heading: Vector
    phase: Float
    bend: Float
    """The phase that it gains from a `meander` of 1."""

    def total(self, field: Float) -> Float:
        return m.statistic(self.points, field, "sum")


def spectrum_of(tree: Tree, given: Inputs, clock: Clock, course: Course | None = None) -> Spectrum:
    """Wave 0 is the main one. The others share out the octaves round it, and the spread."""
    count, i, wavelength, direction = (
        given.waves,
        tree.index() % given.waves,
        given.wavelength,
        given.direction,
    )
    share = tree.constant(1)
    if fade := clock.fade:
        count, is_next = count * (1 + (fade.blend > 0)), tree.index() > given.waves - 0.5
        sea = m.switch(is_next, fade.after, fade.before)
        wavelength, direction, share = sea.x, sea.y, m.cos((fade.blend - is_next) * (tau / 4))
    points = tree.node("GeometryNodePoints", count=count).out(Geometry)
    lesser = i > 0
    dice = tree.node("ShaderNodeTexWhiteNoise", m.vector(i, given.seed, 0), noise_dimensions="2D")
    random = dice.out(Vector, "color")
    ratio = 2 ** (lesser * (_LONGEST - OCTAVES * (i - random.x) / (given.waves - 1)))
    side = given.spread * lesser * (2 * ((0.5 + i * GOLDEN + 0.25 * (random.y - 0.5)) % 1) - 1)
    # Shorter waves are all equally steep, and longer ones die away fast, as under a steady wind.
    weight = m.minimum(ratio, ratio**-2) * (1 - 0.25 * lesser) * share
    amplitude = given.height * weight / m.sqrt(m.statistic(points, weight * weight, "sum"))
    k, heading = tau / (wavelength * ratio), m.heading(direction + side)
    bend = m.cos(i * 2.4 + 2.2) * 1.5 / m.sqrt(ratio) * given.irregularity * (given.waves > 1)
    if given.tile is not None:
        k, heading = _fitted(k, heading, given.tile)
    k, heading, omega = course(k, side) if course else (k, heading, m.sqrt(given.gravity * k))
    phase = lesser * tau * random.z - clock.phase(omega * clock.speed)
    repeats = course is not None or given.tile is not None
    # Once, and not for each sum that reads them.
    points, kept = m.capture_all(points, amplitude, k, heading, phase, bend * (not repeats))
    return Spectrum(points, count, *kept)


def _fitted(k: Float, heading: Vector, tile: Float) -> tuple[Float, Vector]:
    """The nearest wave with whole cycles along each side of the tile, and at least one."""
    wanted = heading * m.maximum(k * tile / tau, 1)
    cycles = m.vector(m.rounded(wanted.x), m.rounded(wanted.y), 0)
    return m.length(cycles) * tau / tile, m.unit(cycles)


def resolved(wavelength: Float, spacing: Float) -> Float:
    """1 from four vertices a wave, and 0 at two, below which it would alias."""
    return m.smoothstep(spacing * 2, spacing * 4, wavelength)


def meandered(p: Vector, wavelength: Float) -> Vector:
    """X and Y, and for Z a slow swing that never repeats. Plane waves alone would add up to a lattice."""
    ways = [(tau / length * cos(angle), tau / length * sin(angle), 0.0) for length, angle in _MEANDERS]
    at = p / wavelength
    swing = m.dot(vector_math("SINE", m.vector(*(m.dot(at, way) for way in ways))).out(Vector), (1, 1, 1))
    return m.vector(p.x, p.y, swing)


class Wave(NamedTuple):
    """One wave, as the sum needs it."""

    slope: Vector
    """Of its phase, along X, Y and the meander."""
    phase: Float
    length: Float
    sway: Vector
    """To the side, and for Z its part in the crests."""
    lift: Float


class Swell(NamedTuple):
    sway: Vector
    """To the side. Z is the `crest` a quarter of a period ago."""
    rise: Float
    crest: Float


def summed(count: Float, wave_at: Callable[[Integer], Wave], at: Vector, spacing: Float | None) -> Swell:
    """Gerstner waves: each lifts a point by a sin(theta), and moves it along by q a cos(theta)."""
    ends = (spacing * 2, spacing * 4) if spacing is not None else None

    def add_wave(i: Integer, sway: Vector, rise: Float, crest: Float) -> tuple[Vector, Float, Float]:
        wave = wave_at(i)
        theta, side, lift = m.dot(at, wave.slope) + wave.phase, wave.sway, wave.lift
        if ends:
            held = m.smoothstep(*ends, wave.length)
            side, lift = side * held, lift * held
        sine = m.sin(theta)
        return (
            sway + side * m.cos(theta),
            math("MULTIPLY_ADD", sine, lift, rise),
            math("MULTIPLY_ADD", sine, side.z, crest),
        )

    zero = at.tree.constant(0)
    return Swell(*at.tree.repeat(count, add_wave, m.vector(zero, 0, 0), zero, zero))


def perlin(at: Vector, dimensions: str = "2D") -> Float:
    """One octave, from 0 to 1."""
    noise = at.tree.node("ShaderNodeTexNoise", at, noise_dimensions=dimensions, scale=1, detail=0)
    return noise.out(Float, "fac")


def tiled_perlin(at: Vector, period: Float) -> Float:
    """X and Y each go round a circle of that length. The two circles make a flat torus in 4D."""
    radius = period / tau
    u, v = (m.heading(each / radius) * radius for each in (at.x, at.y))
    noise = at.tree.node(
        "ShaderNodeTexNoise", m.vector(u.x, u.y, v.x), noise_dimensions="4D", w=v.y, scale=1, detail=0
    )
    return noise.out(Float, "fac")
