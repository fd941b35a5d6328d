"""What a road rests on, and where it is on a bridge or in a tunnel."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Floats, Ints, divide
from ..errors import SplineToolsError
from ..path import Path
from .buckets import ranges
from .surface import Ground

ON_GROUND, BRIDGE, TUNNEL = range(3)

BORE_WIDTH, BORE_HEIGHT, BORE_WALLS = 1.3, 0.65, 0.35
"""A tunnel's width and height, as shares of its road's width, and its upright walls, of that height."""
PORTAL_INSET = 0.125
MAX_WIDTHS = 50_000
"""Each width of road takes 60 triangles or more."""


def bore_height(width: float, tunnel_depth: float) -> float:
    """It leaves some cover at the portal."""
    return min(BORE_HEIGHT * width, 0.8 * tunnel_depth)


@dataclass(frozen=True)
class Stretches:
    """Each starts where the one before ends."""

    edges: Floats
    """Distances along the path, from 0 to its length."""
    kinds: list[int]

    @staticmethod
    def of(path: Path, lands: Sequence[tuple[Ground, float | None, float | None]]) -> "Stretches":
        """Each land comes with its bridge height and its tunnel depth."""
        along = np.linspace(0, path.length, 2000 + 4 * len(path.knots))
        points, past = path.positions(along), np.full((2, len(along)), -1.0)
        for ground, *limits in lands:
            over = points[:, 2] - ground.top(points) if limits != [None, None] else along
            for row, (limit, sign) in enumerate(zip(limits, (1, -1), strict=True)):
                if limit is not None:
                    past[row] = np.fmax(past[row], _steadied(sign * over - limit, limit, along[1]))
        kinds = np.select(list(past > 0), [BRIDGE, TUNNEL], ON_GROUND)
        last = np.flatnonzero(np.diff(kinds))
        limit = (np.maximum(kinds[last], kinds[last + 1]) == TUNNEL).astype(int)
        shares = divide(past[limit, last], past[limit, last] - past[limit, last + 1])
        edges = np.concatenate([[0], along[last] + along[1] * shares, [path.length]])
        return Stretches(edges, kinds[np.append(0, last + 1)].tolist())

    def spans(self, kind: int, closed: bool) -> list[tuple[float, float]]:
        """The start and the end of each of this kind. One through a loop's seam ends past its length."""
        found = [
            (self.edges[row], self.edges[row + 1]) for row, each in enumerate(self.kinds) if each == kind
        ]
        if closed and len(found) > 1 and self.kinds[0] == self.kinds[-1] == kind:
            return [*found[1:-1], (found[-1][0], self.edges[-1] + found[0][1])]
        return found


def _steadied(past: Floats, limit: float, step: float) -> Floats:
    """How far past a limit, without the stretches that are too short to build, or to come out for."""
    for sign, longest in ((-1, 2 * limit), (1, limit / 2)):
        bounds = np.flatnonzero(np.diff(sign * past > 0, prepend=False, append=False)).reshape(-1, 2)
        for first, beyond in bounds[np.diff(bounds)[:, 0] * step < longest].tolist():
            if first and beyond < len(past) and (sign * past[first:beyond]).max() < 0.15 * limit:
                past[first:beyond] *= -1
    return past


@dataclass(frozen=True)
class Bed:
    """A strip from the road's left edge to its right, at the height that the ground must have."""

    along: Floats
    left: Floats
    right: Floats
    width: float
    """The usual one."""
    stretches: Stretches
    slope: float
    """Of cuttings and embankments, as rise over run."""
    tunnel_depth: float | None = None
    is_river: bool = False

    @cached_property
    def _edges(self) -> Floats:
        """The bed runs a little way into each tunnel, so that the portal's face starts within the lining."""
        edges, is_tunnel = self.stretches.edges.copy(), np.array(self.stretches.kinds) == TUNNEL
        insets = np.minimum(PORTAL_INSET * self.width, np.diff(edges) / 3) * is_tunnel
        edges[1:-1] += insets[1:] - insets[:-1]
        return edges

    def with_more_rings(self) -> "Bed":
        """At the ends of its stretches, and at most half a width apart."""
        edges = np.append(self._edges, self._edges + self._edges[-1])
        marks = np.union1d(self.along, edges[(edges > self.along[0]) & (edges < self.along[-1])])
        counts = np.ceil(np.diff(marks) / max(self.width / 2, np.ptp(marks) / 50_000)).astype(int)
        rows, nth = ranges(counts)
        along = np.append(marks[rows] + np.diff(marks)[rows] * nth / counts[rows], marks[-1])
        left, right = (
            np.column_stack([np.interp(along, self.along, column) for column in side.T])
            for side in (self.left, self.right)
        )
        return replace(self, along=along, left=left, right=right)

    def widths_on(self, ground: Ground) -> float:
        """Roughly how many of its widths lie over this ground."""
        along = np.linspace(self.along[0], self.along[-1], 500)
        points = np.column_stack([np.interp(along, self.along, column) for column in self.left.T])
        return float(np.isfinite(ground.under(points).height).mean() * np.ptp(along) / self.width)

    def kinds(self) -> Ints:
        """Of each step from one ring to the next."""
        edges = self._edges
        middles = (self.along[1:] + self.along[:-1]) / 2 % edges[-1]
        return np.asarray(np.take(self.stretches.kinds, np.searchsorted(edges[1:-1], middles)))


def require_room(beds: Sequence[Bed], ground: Ground) -> None:
    if (widths := sum(each.widths_on(ground) for each in beds)) > MAX_WIDTHS:
        raise SplineToolsError(
            f"The road is {widths:,.0f} times as long as it is wide, which is past the limit of "
            f"{MAX_WIDTHS:,}. Carve a shorter or a wider road."
        )
