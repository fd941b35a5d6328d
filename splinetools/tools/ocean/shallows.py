"""Waves over a ground: a raster of the bed and of the waves' phase on it, and the nodes that read it."""

from collections.abc import Sequence
from math import cos, sin, tau
from typing import NamedTuple

import numpy as np

from ...blender.nodes import Float, Tree, Vector
from ...blender.nodes import maths as m
from ...core.arrays import Floats
from ...core.ground.surface import Ground
from ...core.water.shallows import DEEP, SHORTER, joined, phase_of, shoaling
from .tables import Rows, Table

BED = "Bed"
_CELLS = 400  # Along the raster's longer side, at most.
_BREAKS = 0.78  # A wave breaks when its height is this much of the depth.
_SWASH = 0.5  # Of the waves' height: how far the water rises and falls at the shore.
_OUTWARDS = np.array([[-1.0], [1.0]])


def bed_rows(
    ground: Ground,
    surface: Ground | None,
    tiles: Sequence[Floats],
    level: float,
    wavelength: float,
    direction: float,
    flows: bool,
) -> Rows:
    """It lies along the direction, under the `surface` and those `tiles` that join it, or else all ground."""
    axes = _axes(direction)
    low, high = bounds_along(ground.vertices, direction) + _OUTWARDS * 0.02 * ground.size
    if surface:
        around = joined(bounds_along(surface.vertices, direction), tiles, wavelength) + _OUTWARDS * wavelength
        low, high = np.clip(low, *around), np.clip(high, *around)
    cell = max(float((high - low).max()) / _CELLS, wavelength / 100)
    x, y = (
        start + cell * np.arange(int(size / cell) + 2) for start, size in zip(low, high - low, strict=True)
    )
    places = np.stack(np.meshgrid(x, y, indexing="ij"), axis=-1).reshape(-1, 2) @ axes
    points = np.column_stack([places, np.full(len(places), level)])
    if surface and flows:
        points[:, 2] = np.nan_to_num(surface.under(points).height, nan=level)
    bed = ground.under(points).height
    deepest = min(points[:, 2].min() - DEEP * wavelength, ground.vertices[:, 2].min())
    bed = np.nan_to_num(bed, nan=deepest).reshape(len(x), len(y))
    columns = {"position": bed.reshape(-1, 1)} if flows else _refracted(bed, level, wavelength, cell, axes)
    return Rows(columns, [*low, direction, cell, len(x), len(y)])


def _axes(direction: float) -> Floats:
    return np.array([[cos(direction), sin(direction)], [-sin(direction), cos(direction)]])


def bounds_along(points: Floats, direction: float) -> Floats:
    """The low and the high corner, along the direction and across it."""
    turned = points[:, :2] @ _axes(direction).T
    return np.array([turned.min(axis=0), turned.max(axis=0)])


def _refracted(bed: Floats, level: float, wavelength: float, cell: float, axes: Floats) -> dict[str, Floats]:
    depth, k = level - bed, tau / wavelength
    main, short = (phase_of(each, depth, cell) for each in (k, k / SHORTER))
    in_deep_water = k * cell * np.arange(len(bed))[:, None]
    slope = np.dstack([np.gradient(main, cell, axis=axis) for axis in (0, 1)]) / k
    size = np.linalg.norm(slope, axis=-1, keepdims=True)
    slope *= np.minimum(4 / np.maximum(size, 1e-9), 1)
    lags = _rounded(np.dstack([main - in_deep_water, short - in_deep_water / SHORTER]), 1 / 64)
    return {
        "position": np.dstack([level - _rounded(depth, (wavelength + 100 * abs(depth)) / 1e4), lags]).reshape(
            -1, 3
        ),
        "waves": _rounded(np.dstack([slope @ axes, shoaling(k, depth)]), 1 / 64).reshape(-1, 3),
    }


def _rounded(values: Floats, step: Floats | float) -> Floats:
    """To the power of two under this step. Digits that no one can see would be most of a compressed file."""
    step = 2 ** np.floor(np.log2(step))
    return np.asarray(np.rint(values / step) * step + 0.0)


class Bed:
    """Fields, for points at rest in the world."""

    def __init__(self, tree: Tree, p: Vector) -> None:
        tree.section("Bed")
        self._table = Table(tree, BED)
        x, y, direction, cell, rows, self._columns = self._table.facts(6)
        u = m.clamp((m.dot(p, m.heading(direction)) - x) / cell, 0, rows - 1.001)
        v = m.clamp((m.dot(p, m.heading(direction + tau / 4)) - y) / cell, 0, self._columns - 1.001)
        corner = m.floor(u) * self._columns + m.floor(v)
        self._corners = corner, corner + 1, corner + self._columns, corner + (self._columns + 1)
        self._shares = u % 1, v % 1
        self.lags = self.read("position")
        """Y and Z: the phase that the main wave and a shorter one have gained."""
        self.depth = p.z - self.lags.x

    def read(self, column: str) -> Vector:
        a, b, c, d = (self._table.row(column, each) for each in self._corners)
        return m.lerp(m.lerp(a, b, self._shares[1]), m.lerp(c, d, self._shares[1]), self._shares[0])


def lag_shares(ratio: Float) -> Vector:
    """How much of each of the bed's `lags` a wave of that many main wavelengths takes."""
    main = m.clamp((ratio - SHORTER) / (1 - SHORTER))
    return m.vector(0, main, (1 - main) * m.minimum(ratio / SHORTER, 1) ** 2)


class Surf(NamedTuple):
    offset: Vector
    foam: Float


class Shoal:
    """What the bed does to the sum of the waves."""

    def __init__(self, bed: Bed, height: Float, wavelength: Float) -> None:
        waves = bed.read("waves")
        self._depth, self._height, self._wavelength = bed.depth, height, wavelength
        self._way, self._gain = waves * (1, 1, 0), waves.z
        self._room = (_BREAKS / 2) * m.maximum(bed.depth, 0)
        """The amplitude at which a wave breaks."""
        self._shortening = m.maximum(m.length(self._way), 1)
        self._nearness = m.smoothstep(3.5, 1.0, self._room / (height * self._gain))

    def spacing(self, cells: Float) -> Float:
        """Waves shorten, and the surf sorts the short ones out, which leaves long lines of breakers."""
        return m.maximum(cells * self._shortening, self._nearness * self._wavelength * 0.17)

    def surf(self, sway: Vector, rise: Float, crest: Float, envelope: Float, age: Float) -> Surf:
        """`age` is the share of a period since the crest passed."""
        rise.tree.section("Surf")
        height, near = self._height, self._nearness
        size = height * self._gain * m.maximum(envelope, 0.6)
        is_ashore = m.smoothstep(height * -0.1, height * -1.1, self._depth)
        gain = self._gain * m.minimum((self._room + height * _SWASH) / size, 1) * (1 - is_ashore)
        # Stokes's second harmonic: peaked crests and flat troughs. The crest then leans forward.
        peaked = (crest * crest - envelope * envelope * 0.5) / m.maximum(envelope, 0.6) * height
        up = (rise + peaked * near * 0.55) * gain
        # A trough never drains the bed further out than the swash does.
        up = m.maximum(
            up, m.maximum(self._depth, 0) * -0.6 - m.smoothstep(height * 0.4, 0, self._depth) * height * 0.12
        )
        forward = m.minimum(height * gain * 1.3, self._wavelength / self._shortening * 0.07)
        lean = m.unit(self._way) * (
            forward * near * m.clamp(crest, -1, 1) * m.smoothstep(0, height, self._depth)
        )
        side = sway * (m.minimum(gain, 1) / self._shortening * (1 - near)) + lean
        breaks = m.smoothstep(0.8, 1.2, size / m.maximum(self._room, height * 0.01))
        white = m.maximum(m.exp(age * -3.2), m.smoothstep(0.9, 0.98, age)) * 0.72 + 0.26
        edge = m.smoothstep(height * 0.15, 0, self._depth + up) * 0.65
        foam = m.maximum(
            breaks
            * white
            * (1 - 0.35 * m.smoothstep(height * 0.5, 0, self._depth))
            * m.smoothstep(0, 0.5, envelope),
            edge,
        ) * (height > 0)
        return Surf(m.vector(side.x, side.y, up), foam)
