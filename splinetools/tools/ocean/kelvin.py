"""A wake, as nodes: Kelvin's pattern, laid along the course that the boat has come.

The course is cut by age into stretches that overlap. Each vertex finds its place beside each of them, and
their waves add up, so a boat can cross its own wake.
"""

from math import sqrt as root
from math import tau
from typing import NamedTuple

import numpy as np

from ...blender.nodes import Float, Geometry, Integer, Matrix, Object, Tree, Vector
from ...blender.nodes import maths as m
from ...blender.nodes.sockets import vector_math
from ...blender.timeline import Period
from ...core.arrays import Floats
from ...core.water.course import Course, crowding_of, stretches_for
from . import attributes
from .spectrum import resolved
from .tables import Rows, Table

TRACK = "Track"
_WEDGE = 1 / root(8)  # The tangent of Kelvin's 19.5 degrees.
_WIDEST = 1.3 * _WEDGE  # With the waves that fade outside it.
_RASTER = 40
_PICKS = 48  # Points of a stretch, among which the nearest is sought.
_OVERLAP = 0.15  # Of a stretch, at each end.
_SUM, _PLACE = "water_wake", "water_wake_place"
_FLAT = (1.0, 1.0, 0.0)


class Boat(NamedTuple):
    length: float
    beam: float
    gravity: float

    @property
    def life(self) -> float:
        """Seconds until its waves have died away."""
        return float(np.clip(28 * root(self.length / self.gravity), 8, 90))


def track_rows(
    course: Course | None, boat: Boat, immersion: Floats, sampled: range, period: Period, frame_rate: float
) -> Rows:
    """`immersion` has a value for each of the `sampled` frames."""
    if course is None:
        return Rows({"position": np.zeros((1, 1))})
    stretches = stretches_for(course, boat.life)
    immersed = np.interp(course.time * frame_rate, np.arange(len(immersion)), immersion)
    columns = {
        "position": np.column_stack([course.place, course.time]),
        "motion": np.column_stack([course.heading, course.speed]),
        "bend": np.column_stack([course.curvature, course.clear, immersed]),
        "crowding": crowding_of(course, boat.life / stretches * (1 + 2 * _OVERLAP)),
        "row": course.row_on_frame[:, None],
    }
    lap = (period.last - period.first) * period.repeats
    times = [sampled.start, period.first, lap, frame_rate, boat.life, stretches]
    return Rows(columns, [*times, course.step, len(course.time) - 1, course.speed.max(), *boat])


def build_wake(tree: Tree) -> None:
    tree.group.is_modifier = True
    mesh = tree.input(Geometry, "Geometry")
    wake = _Wake(tree)
    placed = m.store(mesh, _PLACE, (wake.to_world @ tree.position()) * _FLAT)
    tree.section(None)
    (summed,) = tree.repeat(wake.stretches, wake.add_stretch, placed)
    tree.section("Apply")
    added = tree.attribute(Vector, _SUM)
    foam = m.maximum(tree.attribute(Float, attributes.FOAM), m.clamp(added.y))
    moved = m.displace(
        m.store(summed, attributes.FOAM, foam), wake.to_world.inverted().direction(added * (0, 0, 1))
    )
    for name in (_SUM, _PLACE):
        moved = tree.node("GeometryNodeRemoveAttribute", moved, name=name).out(Geometry)
    tree.output("Geometry", m.switch(wake.stretches * wake.strength > 0, moved, mesh))


class _Wake:
    def __init__(self, tree: Tree) -> None:
        self.tree, self.table = tree, Table(tree, TRACK)
        self.tree.section("Track")
        self.strength = tree.input(Float, "Strength", 1.0, hide_in_modifier=True, force_non_field=True)
        start, first, lap, self.rate, self.life, self.stretches, *rest = self.table.facts(12)
        self.step, self.last_row, self.fastest, self.length, self.beam, self.gravity = rest
        frame = tree.node("GeometryNodeInputSceneTime").out(Float, "frame")
        self.now = (m.switch(lap > 0, (frame - first) % lap + first, frame) - start) / self.rate
        itself = tree.node("GeometryNodeSelfObject").out(Object)
        self.to_world = tree.node("GeometryNodeObjectInfo", itself).out(Matrix, "transform")

    def _rough_rows(self, p: Vector, young: Float, old: Float) -> Float:
        """About the row that each vertex is beside, or under 0 outside the stretch's wedge.

        The search is made on a coarse raster, so most vertices cost one look-up.
        """
        tree, table = self.tree, self.table
        newest, oldest = (table.between((self.now - age) * self.rate, "row")[0].x for age in (young, old))
        newest = m.minimum(newest + self.length / self.step, self.last_row)  # The bow is ahead of the middle.
        rows_apart = (newest - oldest) / (_PICKS - 1)
        picks = tree.node("GeometryNodePoints", count=_PICKS).out(Geometry)
        picks = m.set_position(picks, table.row("position", oldest + tree.index() * rows_apart) * _FLAT)
        margin = m.vector(reach := self.fastest * old * _WIDEST + self.length * 2, reach, 0)
        low = m.statistic(picks, tree.position(), "min") - margin
        cell = (m.statistic(picks, tree.position(), "max") + margin - low) / (_RASTER - 1.0)

        centre = low + m.vector(tree.index() % _RASTER, m.floor(tree.index() / _RASTER), 0) * cell
        nearest = tree.node("GeometryNodeSampleNearest", picks, sample_position=centre).out(Integer)
        row = m.rounded(oldest + nearest * rows_apart)
        place, motion, bend = (table.row(each, row) for each in ("position", "motion", "bend"))
        ahead, aside = _beside(centre, place, motion)
        apart, slack = rows_apart * self.step, m.length(cell) * 0.5 + self.length
        is_beside = abs(ahead) < apart * (1 + abs(bend.x * aside)) + slack
        is_within = (
            abs(aside) < (motion.z * m.maximum(self.now - place.z, 0) + apart + slack) * _WIDEST + slack
        )
        row = m.maximum(row + m.clamp(ahead / self.step, -rows_apart, rows_apart), 0)
        raster = tree.node("GeometryNodePoints", count=_RASTER**2).out(Geometry)
        raster, rows = m.capture(raster, (row + 1) * is_beside * is_within - 1)
        at = vector_math("FLOOR", (p - (low - cell * 0.5)) / cell).out(Vector)
        # The rim is outside the wedge, and a look-up past the first or the last row ends there.
        return m.sample(raster, rows, m.clamp(at.x, 0, _RASTER - 1) + at.y * _RASTER, clamp=True)

    def add_stretch(self, number: Integer, mesh: Geometry) -> tuple[Geometry]:
        self.tree.section("Stretch")
        tree, table, span = self.tree, self.table, self.life / self.stretches
        young, old, blur = span * number, span * (number + 1), span * _OVERLAP
        p = tree.attribute(Vector, _PLACE)
        rough = self._rough_rows(p, m.maximum(young - blur, 0), old + blur)
        tree.section("Place Beside the Course")
        row = m.rounded(rough)
        place, motion, bend = (table.row(each, row) for each in ("position", "motion", "bend"))
        ahead, aside = _beside(p, place, motion)
        row = m.clamp(row + ahead / (m.maximum(1 - bend.x * aside, 0.3) * self.step), 0, self.last_row)
        place, motion, bend, crowding = table.between(row, "position", "motion", "bend", "crowding")
        ahead, aside = _beside(p, place, motion)
        speed = m.maximum(motion.z, 1e-3)
        age = self.now - place.z - ahead / speed

        share = m.maximum(m.smoothstep(young - blur, young + blur, age), number < 0.5)
        share *= m.smoothstep(old + blur, old - blur, age)
        # Towards the middle of a turn, and past an end, no one place on the course is beside the vertex.
        share *= m.smoothstep(0.8, 0.35, m.maximum(crowding.x * aside, crowding.y * -aside))
        share *= m.smoothstep(0, self.length * 0.6 + abs(aside), bend.y - abs(ahead))
        added = self._pattern(age, abs(aside), speed) * (share * bend.z)
        return (m.store(mesh, _SUM, tree.attribute(Vector, _SUM) + added, where=rough > -0.5),)

    def _pattern(self, age: Float, y: Float, speed: Float) -> Vector:
        """Y is the foam, and Z the rise, at `y` to the side of where the boat was `age` ago."""
        self.tree.section("Kelvin Waves")
        length, beam, cell = self.length, self.beam, self.tree.attribute(Vector, attributes.CELL).x
        behind = speed * age + length * 0.5  # Of the bow.
        x, k0 = m.maximum(behind, length * 1e-3), self.gravity / (speed * speed)
        # Two waves reach each point in the wedge, at the angles whose tangents make their phase stationary.
        side = m.clamp(y / x, 1e-3, _WEDGE)
        gap = 1 + m.sqrt(1 - side * side * 8)
        finest = m.maximum(cell, beam * 0.15)

        def wave(tangent: Float, lead: float) -> Float:
            squared = 1 + tangent * tangent
            k = k0 * squared
            # A hull makes best the waves of about its own length.
            fit = k * (length * 0.22)
            size = m.sqrt(fit * 2 / (1 + fit * fit)) * resolved(tau / k, finest)
            return m.cos(k0 * m.sqrt(squared) * (x - y * tangent) + lead) * size

        transverse = wave(side * 2 / gap, 0.4)
        divergent = wave(gap / (side * 4), -0.4)
        size = m.minimum(beam * 0.2, 0.1 / k0) * self.strength
        left = m.clamp(1 - age / self.life)
        edge = m.smoothstep(beam * 0.5 + x * 0.09, 0, y - x * _WEDGE)
        spent = (
            m.smoothstep(0, length * 0.6, behind)
            * edge
            * m.smoothstep(0, 0.8, left)
            / m.sqrt(1 + x / (length * 4))
        )
        waves = (transverse * 0.55 + divergent) * spent

        self.tree.section("Bow Wave and Foam")
        # The bow wave is a ridge to each side, which a fast boat leaves behind as a narrow V.
        spread = m.minimum(m.sqrt(self.gravity * beam) * 0.5 / speed, _WEDGE)
        ridge = beam * 0.55 * m.smoothstep(length * -0.1, length * 0.5, behind) + x * spread
        thick = beam * 0.28 + x * 0.02
        bow = _bell(y - ridge, thick, cell) * m.smoothstep(length * -0.15, length * 0.1, behind)
        bow *= m.exp(m.maximum(age, 0) * -7 / self.life) * m.clamp(left * 4)
        churn = m.smoothstep(0.03, 0.6, speed / m.sqrt(self.gravity * length)) * self.strength
        wide = beam * (0.5 + m.sqrt(m.maximum(age, 0) / self.life) * 2.1)
        trail = (
            _bell(y, wide, cell) * m.smoothstep(length * 0.3, length, behind) * (left**3 * 0.9 + left * 0.35)
        )
        foam = m.maximum(m.maximum(trail, bow * 1.1), (waves - 0.25) * 0.8 * left) * churn
        return m.vector(0, foam, (waves + bow * 0.7) * size)


def _beside(p: Vector, place: Vector, motion: Vector) -> tuple[Float, Float]:
    """How far ahead of a row of the course the point is, and how far to its left."""
    gap = p - place * _FLAT
    return m.dot(gap, motion), m.cross(motion, gap).z


def _bell(offset: Float, width: Float, cell: Float) -> Float:
    """Wider and lower where the cells are too large for it."""
    held = m.maximum(width, cell * 0.8)
    ratio = offset / held
    return m.exp(ratio * -ratio) * m.sqrt(width / held)
