"""The height that the land takes beside roads: clamped between two cones that open from each shoulder."""

from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Z, divide, dot, lerp
from .bed import BORE_WALLS, BORE_WIDTH, BRIDGE, ON_GROUND, TUNNEL
from .runs import ROUNDING, SHOULDER, Runs
from .surface import Floors

SINK = 0.005
"""How far the bed is under the road's surface. The mesh may miss the bed by a fifth of that."""
_BATCH = 16_000  # Points, whose arrays then stay in the cache.


class Land(NamedTuple):
    """One row a point."""

    height: Floats
    gap: Floats
    """To the nearest road's edge, seen from above: 0 under it, and infinite if none is near."""
    is_bed: Bools
    """Under a road or on its shoulder."""
    width: Floats
    """Of the narrowest road near it."""
    bore: Floats
    """Below 0 inside a tunnel."""


class RoadSurface(NamedTuple):
    """The roads' triangles that face up. Where a quad twists, they stray from the smooth bed."""

    floors: Floors
    is_paving: Bools
    """Those that the land lies just under."""


class Earthworks(NamedTuple):
    runs: Runs
    roads: RoadSurface

    def land(self, points: Floats, covers: Floats | None = None) -> Land:
        """For points of the land as it was. One with a cover only sinks, to keep that far under the works."""
        batches = (slice(row, row + _BATCH) for row in range(0, max(len(points), 1), _BATCH))
        parts = [
            _Pairs(self.runs, points[rows]).land(self.roads)
            if covers is None
            else self._covered(points[rows], covers[rows])
            for rows in batches
        ]
        return Land._make(map(np.concatenate, zip(*parts, strict=True)))

    def _covered(self, points: Floats, covers: Floats) -> Land:
        lifted, is_top = points + covers[:, None] * Z, covers == 0
        pairs = _Pairs(self.runs, lifted)
        land = pairs.land(self.roads)
        height = np.where(is_top, land.height, points[:, 2] + np.minimum(land.height - lifted[:, 2], 0))
        gap = np.where(is_top, land.gap, np.inf)
        return Land(height, gap, land.is_bed & is_top, land.width, pairs.bore(height))


class _Pairs:
    """One row for each point and each run that has a say in its height."""

    def __init__(self, runs: Runs, points: Floats) -> None:
        self.points, self.table = points, runs.table
        self.rows, self.run = rows, run = runs.pairs(points)
        self._firsts = np.flatnonzero(np.diff(rows, prepend=-1))
        self.kind, self.width, plan = self.table.kind[run], self.table.width[run], points[rows, :2]
        self.cuts, self.fills = self.kind != TUNNEL, self.kind == ON_GROUND
        self.level, self.aside, self.half, self.gap, beside = runs.across(plan, run)
        self.gates = dot(plan[:, None] - self.table.gate_points[run], self.table.gate_normals[run]).max(
            axis=1
        )
        # Past its reach a cone turns upright, so that a far cliff is left alone.
        fading = np.clip(2 * beside / runs.reach[run] - 1, 0, 1 - 1e-6)
        self.rise = self.table.slope[run] * (beside / (1 - fading**2) + np.maximum(self.gates, 0))
        """How far the land may be from the bed's level."""
        self.narrowest = self.least(self.width, self.width > 0)

    def least(self, values: Floats, chosen: Bools) -> Floats:
        """For each point, of its chosen pairs. Infinite if it has none."""
        found = np.full(len(self.points), np.inf)
        if len(self.rows):
            found[self.rows[self._firsts]] = np.minimum.reduceat(
                np.where(chosen, values, np.inf), self._firsts
            )
        return found

    def _closest(self, chosen: Bools) -> Bools:
        return chosen & (self.gap <= self.least(self.gap, chosen)[self.rows] + 1e-4 * self.width)

    def land(self, roads: RoadSurface) -> Land:
        bed = self.least(self.level, self._closest(self.cuts) & (self.rise <= 1e-4 * self.width))
        height = self._under(roads, np.minimum(self._with_shoulders(self._between_cones()), bed))
        reaches_deck = (self.kind == BRIDGE) & (self.points[self.rows, 2] > self.level - self.width / 2)
        gap = self.least(self.gap, self.fills | reaches_deck)
        return Land(height, gap, bed < np.inf, self.narrowest, self.bore(height))

    def _between_cones(self) -> Floats:
        level, rise, rows = self.level, self.rise, self.rows
        ceiling, floor = self.least(level + rise, self.cuts), -self.least(rise - level, self.fills)
        rounding = np.nan_to_num(self.least(np.minimum(ROUNDING * self.width, rise / 2), self.cuts), posinf=0)
        height = _soft_max(-_soft_max(-self.points[:, 2], -ceiling, rounding), floor, rounding)
        # Between two roads that are too close for both slopes, the land runs straight from one to the other.
        tight = np.flatnonzero(floor > ceiling)
        from_cut = self.least(rise, level + rise == ceiling[rows])[tight]
        from_fill = self.least(rise, level - rise == floor[rows])[tight]
        height[tight] = lerp(ceiling[tight], floor[tight], divide(from_cut, from_cut + from_fill))
        return height

    def _with_shoulders(self, height: Floats) -> Floats:
        """Whatever other roads ask, each has its own bed. Of two that overlap, the lower has."""
        rise = self.least(self.rise, self.fills)
        near = np.flatnonzero(rise < SHOULDER * self.narrowest)
        own = self.least(self.level, self._closest(self.fills))[near]
        play = rise[near] / (1 - rise[near] / (SHOULDER * self.narrowest[near]))
        height[near] = np.clip(height[near], own - play, own + play)
        return height

    def _under(self, roads: RoadSurface, height: Floats) -> Floats:
        near = np.flatnonzero(self.least(self.gap, self.cuts) < SHOULDER * self.narrowest)
        probes = np.column_stack([self.points[near, :2], height[near] - self.narrowest[near] / 2])
        found, tops, triangles = roads.floors.over(probes)
        under = near[found]
        width = self.narrowest[under]
        # Only up to a road that is on the ground, and not to a bridge over it.
        highest = width / 4 - self.least(-self.level, self.fills & (self.gap == 0))[under]
        rises, tops = roads.is_paving[triangles] & (tops < highest), tops - SINK * width
        height[under] = np.where(rises, tops, np.minimum(height[under], tops))
        return height

    def bore(self, height: Floats) -> Floats:
        aside, half = np.abs(self.aside), self.half
        above = (height[self.rows] - self.level) / np.maximum(self.table.bore_height[self.run], 1e-9)
        arch = np.hypot(
            divide(aside, BORE_WIDTH * half), np.maximum(above - BORE_WALLS, 0) / (1 - BORE_WALLS)
        )
        # A run may have only one gate, as when the road ends in the hill.
        normals = self.table.gate_normals[self.run]
        past = dot(self.points[self.rows, None, :2] - self.table.gate_points[self.run], normals)
        gates = np.where(normals.any(axis=2), past, -np.inf).max(axis=1)
        bore = np.maximum(np.maximum(arch - 1, -above - 1) * half, gates)
        return self.least(bore, ~self.cuts & (self.gap <= np.maximum(aside - half, 0) + self.width / 2))


def _soft_max(a: Floats, b: Floats, rounding: Floats) -> Floats:
    """With a rounded corner where the two are within `rounding`."""
    overlap = np.maximum(rounding - np.abs(a - b), 0)
    return np.maximum(a, b) + divide(overlap**2, 4 * rounding)
