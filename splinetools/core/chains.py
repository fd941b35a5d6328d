"""Chains of edges as paths: what is left of a curve after its modifiers."""

from functools import lru_cache

import numpy as np

from . import tangents
from .arrays import Floats, Ints, cross, dot, norm, unit
from .errors import SplineToolsError

_CORNER = np.cos(np.radians(30))
_MAX_STRAY = 0.005
"""A bend is a corner too if rounding it would leave the edges by more than this share of the chain's size."""


def trace_chains(edges: Ints, positions: Floats) -> list[tuple[Ints, bool]]:
    """The vertices of each chain in order, and whether it is closed. Each runs as they are numbered."""
    if (forks := np.flatnonzero(np.bincount(edges.ravel()) > 2)).size:
        x, y, z = positions[forks[0]].round(3) + 0.0
        raise SplineToolsError(f"its edges branch near ({x:g}, {y:g}, {z:g})")
    return _traced(edges.astype(np.int32).tobytes())


@lru_cache(maxsize=1)  # The edges are mostly the same on every frame.
def _traced(packed_edges: bytes) -> list[tuple[Ints, bool]]:
    neighbours: dict[int, list[int]] = {}
    for a, b in np.frombuffer(packed_edges, np.int32).reshape(-1, 2).tolist():
        neighbours.setdefault(a, []).append(b)
        neighbours.setdefault(b, []).append(a)
    chains, seen = [], set[int]()
    for first in sorted(neighbours, key=lambda vertex: (len(neighbours[vertex]), vertex)):
        chain, onward = [], [first]
        while unseen := [vertex for vertex in onward if vertex not in seen]:
            chain.append(min(unseen))
            seen.add(chain[-1])
            onward = neighbours[chain[-1]]
        if chain:
            chains.append((np.array(chain), len(neighbours[first]) == 2))
    return sorted(chains, key=lambda each: int(each[0].min()))


def rounded_segments(points: Floats, closed: bool) -> Floats:
    """Cubics through the points, smooth where those only stand for a smooth curve, and sharp at corners."""
    before, after = (points[index] - points for index in tangents.neighbours(len(points), closed))
    back, ahead = norm(before)[:, None], norm(after)[:, None]
    # The longer edge has the say, so that a straight stays straight beside a fillet.
    forward = unit(after * ahead - before * back)
    stray = np.maximum(norm(cross(forward, before)), norm(cross(forward, after))) / 4
    is_smooth = (dot(unit(before), unit(after)) < -_CORNER) & (
        stray < _MAX_STRAY * norm(np.ptp(points, axis=0))
    )
    left = np.where(is_smooth[:, None], -forward * back, before)
    right = np.where(is_smooth[:, None], forward * ahead, after)
    return tangents.segments(points, points + left / 3, points + right / 3, closed)
