"""Faces that close the end of an extrusion.

A face may be concave but cannot have a hole. So each hole is tied to its surroundings by two
bridges, one to the right and one to the left, which cuts the island into simple polygons.
"""

from collections import defaultdict

import numpy as np

from ..arrays import Floats, Ints, dot, norm
from ..errors import SplineToolsError
from .profile import cross2

Edge = tuple[int, int]


def cap_faces(points: Floats, islands: list[list[Ints]]) -> list[list[int]]:
    """Anticlockwise polygons that cover the islands, each an outer loop followed by its holes."""
    faces: list[list[int]] = []
    for loops in islands:
        faces += _cut_round_holes(points, loops) if len(loops) > 1 else [loops[0].tolist()]
    return faces


def _cut_round_holes(points: Floats, loops: list[Ints]) -> list[list[int]]:
    rim = np.concatenate([np.stack([loop, np.roll(loop, -1)], axis=1) for loop in loops])
    walls = rim
    bridges: set[Edge] = set()
    for hole in loops[1:]:
        for side in (1, -1):
            start = int(hole[np.argmax(side * points[hole, 0])])
            if not any(a == start and side * (points[b, 0] - points[a, 0]) > 0 for a, b in bridges):
                end = _nearest_in_sight(points, start, side, rim[:, 0], walls)
                bridges |= {(start, end), (end, start)}
                walls = np.append(walls, [[start, end]], axis=0)
    return _trace_faces(points, [(a, b) for a, b in rim.tolist()] + sorted(bridges))


def _nearest_in_sight(points: Floats, start: int, side: int, candidates: Ints, walls: Ints) -> int:
    """The nearest candidate on that side of `start` with no wall in between."""
    seen = points - points[start]
    candidates = candidates[side * seen[candidates, 0] > 0]
    walls = walls[(walls != start).all(axis=1)]
    a, b = seen[walls[:, 0]], seen[walls[:, 1]]
    for end in candidates[np.argsort(norm(seen[candidates]), kind="stable")]:
        sight = seen[end]
        crossed = (cross2(sight, a) * cross2(sight, b) <= 0) & (
            cross2(a, b) * cross2(a - sight, b - sight) <= 0
        )
        elsewhere = (dot(a, sight) <= 0) & (dot(b, sight) <= 0) | (dot(a - sight, sight) >= 0) & (
            dot(b - sight, sight) >= 0
        )
        if not (crossed & ~elsewhere & (walls != end).all(axis=1)).any():
            return int(end)
    raise SplineToolsError("The profile's outlines cross, so it has no cap. Part them, or switch caps off.")


def _trace_faces(points: Floats, edges: list[Edge]) -> list[list[int]]:
    """Walks the directed edges, always taking the sharpest turn to the left."""
    onward = defaultdict(list)
    for a, b in edges:
        onward[a].append(b)

    def after(a: int, b: int) -> int:
        choices = [c for c in onward[b] if c != a]
        if len(choices) == 1:
            return choices[0]
        heading, ways = points[b] - points[a], points[choices] - points[b]
        return choices[np.argmax(np.arctan2(cross2(heading, ways), dot(heading, ways)))]

    faces, unvisited = [], set(edges)
    for a, b in edges:
        face = []
        while (a, b) in unvisited:
            unvisited.remove((a, b))
            face.append(a)
            a, b = b, after(a, b)
        if len(face) > 2:
            faces.append(face)
    return faces
