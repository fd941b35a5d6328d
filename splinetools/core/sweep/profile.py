"""A cross-section: its outlines, which way they face, and what lies inside what.

x points to the right of travel and y up. The solid lies to the left of each edge, so outer
outlines run anticlockwise and holes clockwise.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..arrays import Bools, Floats, Ints, dot, norm, running_sum
from ..errors import SplineToolsError

SMOOTH_ANGLE = math.radians(30)


@dataclass(frozen=True)
class Outline:
    """One run of points, wound either way. Edge i joins point i to the next."""

    points: Floats
    closed: bool = True
    sharp: Bools | bool | None = None  # For each point. None: by its angle.
    materials: Ints | int = 0  # For each edge.
    texture_span: tuple[int, int] | None = None  # The two points between which U covers 0 to 1.


class Chain(NamedTuple):
    """An outline's points, as indices into the profile, in the order that faces outwards."""

    indices: Ints
    closed: bool

    @property
    def walk(self) -> Ints:
        """The points passed on the way from end to end, or all the way round."""
        return np.append(self.indices, self.indices[0]) if self.closed else self.indices


class Profile:
    """Outlines joined into one table of points and directed edges. The points keep their order."""

    def __init__(self, outlines: Sequence[Outline], smooth_angle: float = SMOOTH_ANGLE) -> None:
        self.points = np.concatenate([outline.points for outline in outlines]).astype(float)
        if not np.isfinite(self.points).all():
            raise SplineToolsError("The profile has a point that is not a finite number. Mend that point.")
        if not np.ptp(self.points, axis=0).any():
            raise SplineToolsError("The profile has no size: its points are all in one place. Spread them.")

        containers = _containers(outlines)
        self.chains: list[Chain] = []
        materials, arcs, first = [], [], 0
        for outline, around in zip(outlines, containers, strict=True):
            count = len(outline.points)
            walk = np.arange(count + outline.closed) % count
            edge_materials = np.broadcast_to(outline.materials, len(walk) - 1)
            if _runs_backwards(outline, is_hole=len(around) % 2 == 1):
                walk, edge_materials = walk[::-1], edge_materials[::-1]
            self.chains.append(Chain(first + walk[:count], outline.closed))
            materials.append(edge_materials)
            arcs.append(_texture_arc(outline, walk))
            first += count

        self.edges = np.concatenate([_pairs(chain.walk) for chain in self.chains])
        self.materials = np.concatenate(materials)
        self.sharp = np.concatenate([_sharp_points(outline, smooth_angle) for outline in outlines])
        self.texture_width = max(width for _, width in arcs) or self.size
        self.u = np.concatenate([_pairs(arc) for arc, _ in arcs]) / self.texture_width
        self.islands = self._islands(containers)

    @property
    def size(self) -> float:
        return float(np.ptp(self.points, axis=0).max())

    def _islands(self, containers: list[list[int]]) -> list[list[Ints]]:
        """Each solid piece, as its outer loop and then its holes."""
        islands = {
            index: [chain.indices]
            for index, chain in enumerate(self.chains)
            if chain.closed and len(containers[index]) % 2 == 0
        }
        for chain, around in zip(self.chains, containers, strict=True):
            if len(around) % 2:
                nearest = max(islands.keys() & around, key=lambda outer: len(containers[outer]))
                islands[nearest].append(chain.indices)
        return list(islands.values())


def cross2(a: Floats, b: Floats) -> Floats:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def signed_area(loop: Floats) -> float:
    """Positive for a loop that runs anticlockwise."""
    loop = loop - loop[0]
    return float(cross2(loop[:-1], loop[1:]).sum() / 2)


def encloses(loop: Floats, points: Floats) -> Bools:
    """Whether each point is inside the loop: a ray from it then crosses an odd number of edges."""
    a = loop - points[:, None]
    b = np.roll(a, -1, axis=1)
    straddles = (a[..., 1] > 0) != (b[..., 1] > 0)
    crossings: Ints = (straddles & ((cross2(a, b) > 0) == (b[..., 1] > 0))).sum(axis=1)
    return (crossings % 2).astype(bool)


def _pairs(values: NDArray[Any]) -> NDArray[Any]:
    return np.stack([values[:-1], values[1:]], axis=1)


def _containers(outlines: Sequence[Outline]) -> list[list[int]]:
    """For each outline, the closed ones that it lies within. Those that only overlap stay apart."""
    low = np.array([outline.points.min(axis=0) for outline in outlines])
    high = np.array([outline.points.max(axis=0) for outline in outlines])

    def around(index: int) -> list[int]:
        points = outlines[index].points
        samples = points[:: len(points) // 64 + 1]
        boxes = np.flatnonzero(((low < low[index]) & (high > high[index])).all(axis=1)).tolist()
        return [i for i in boxes if outlines[i].closed and encloses(outlines[i].points, samples).all()]

    return [around(index) if outline.closed else [] for index, outline in enumerate(outlines)]


def _runs_backwards(outline: Outline, is_hole: bool) -> bool:
    """An open outline faces up; failing that, away from what it wraps; failing that, right."""
    area = signed_area(outline.points)
    if outline.closed:
        return (area < 0) != is_hole
    size = np.ptp(outline.points, axis=0).max()
    across, upwards = outline.points[-1] - outline.points[0]
    if abs(across) > 1e-4 * size:
        return bool(across > 0)
    return area < 0 if abs(area) > 1e-4 * size**2 else bool(upwards < 0)


def _texture_arc(outline: Outline, walk: Ints) -> tuple[Floats, float]:
    """Distance round the outline, and how much of it one repeat of the texture covers.

    It falls along the walk, so that a texture seen from outside is not mirrored.
    """
    arc = running_sum(norm(np.diff(outline.points[walk], axis=0)))
    span = arc[[0, -1]] if outline.texture_span is None else arc[np.isin(walk, outline.texture_span)]
    return span[1] - arc, float(span[1] - span[0])


def _sharp_points(outline: Outline, smooth_angle: float) -> Bools:
    if outline.sharp is not None:
        return np.broadcast_to(outline.sharp, len(outline.points))
    return corners_of(outline.points, outline.closed, smooth_angle)


def corners_of(points: Floats, closed: bool, smooth_angle: float) -> Bools:
    """Where an outline turns by more than the angle."""
    onward = np.roll(points, -1, axis=0) - points
    inward = np.roll(onward, 1, axis=0)
    sharp: Bools = np.abs(np.arctan2(cross2(inward, onward), dot(inward, onward))) > smooth_angle + 1e-3
    if not closed:
        sharp[[0, -1]] = False
    return sharp
