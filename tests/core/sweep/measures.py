"""Measurements of a swept mesh, made from its arrays alone."""

from collections import Counter
from itertools import pairwise

import numpy as np

from splinetools.core.errors import collected_warnings
from splinetools.core.sweep.builtin import BuiltInShape
from splinetools.core.sweep.path_range import PathRange
from splinetools.core.sweep.profile import Profile
from splinetools.core.sweep.sections import FixedSection, built_in_section
from splinetools.core.sweep.sweep import SweepOptions, sweep


class Swept:
    def __init__(self, path, profile, **options):
        span = path if isinstance(path, PathRange) else PathRange(path)
        if isinstance(profile, BuiltInShape):
            profile = built_in_section(profile, span.path.has_widths)
        elif isinstance(profile, list):
            profile = FixedSection(Profile(profile))
        with collected_warnings() as self.warnings:
            result = sweep(span, profile, SweepOptions(**options))
        self.surface, self.distances, self.centres = (
            result.surface,
            result.rings.distance,
            result.rings.position,
        )
        self.rings = self.surface.vertices.astype(float)
        self.points = self.rings.reshape(-1, 3)
        self.faces = np.split(self.surface.corner_vertices(), self.surface.face_starts()[1:].astype(int))

    def is_watertight(self):
        """Every edge is passed once in each direction."""
        passes = Counter((a, b) for face in self.faces for a, b in zip(face, np.roll(face, -1), strict=True))
        return all(count == 1 and passes[b, a] == 1 for (a, b), count in passes.items())

    def edges_match_corners(self):
        edges = np.sort(self.surface.edges().reshape(-1, 2))
        onward = np.concatenate([np.roll(face, -1) for face in self.faces])
        wanted = np.sort(np.stack([np.concatenate(self.faces), onward], axis=1))
        return (
            len(np.unique(edges, axis=0)) == len(edges)
            and (edges[self.surface.corner_edges()] == wanted).all()
        )

    def volume(self):
        """Positive if the faces look outwards."""
        points = self.points - self.points.mean(axis=0)
        fans = np.array([(face[0], b, c) for face in self.faces for b, c in pairwise(face[1:])])
        return np.linalg.det(points[fans]).sum() / 6

    def corner_normals(self):
        """Of each quad's four corners, which between them cover both ways to triangulate it."""
        quads = self.points[np.array([face for face in self.faces if len(face) == 4])]
        return np.cross(np.roll(quads, -1, axis=1) - quads, np.roll(quads, 1, axis=1) - quads)


def distance_to_segment(points, a, b):
    a, b = np.array(a, float), np.array(b, float)
    t = np.clip((points - a) @ (b - a) / ((b - a) @ (b - a)), 0, 1)
    return np.linalg.norm(points - a - t[..., None] * (b - a), axis=-1)


def arc(radius, degrees, count=25):
    angles = np.radians(np.linspace(0, degrees, count))
    return radius * np.stack([np.sin(angles), 1 - np.cos(angles), 0 * angles], axis=1)


def bend(radius, degrees, leg=8.0):
    """Points on two straights and the left bend between them."""
    turn = arc(radius, degrees)
    steps = np.linspace(0, leg, 41)[1:, None]
    heading = np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees)), 0])
    return np.concatenate([-steps[::-1] * (1, 0, 0), turn, turn[-1] + steps * heading])
