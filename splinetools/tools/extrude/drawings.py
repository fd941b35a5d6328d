"""Reads the user's own mesh, curve or text as a profile."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from bpy.types import Material, Object, Spline

from ...blender.cache import cached
from ...blender.meshes import read_piece
from ...blender.sampling import current_matrices
from ...blender.types import curve_of
from ...core.arrays import Bools, Floats, Ints, dot, norm, unit
from ...core.errors import SplineToolsError
from ...core.sweep.outlines import MAX_POINTS, trace_outlines
from ...core.sweep.profile import Outline


@dataclass(frozen=True)
class Drawing:
    """The edges of an object that have a face on one side at most, at the scale that the user sees."""

    name: str
    points: Floats
    edges: Ints
    slots: Ints  # For each edge.
    sharp: Bools  # For each point.
    materials: list[Material | None]

    def state(self) -> list[object]:
        return [self.points, self.edges, self.slots, self.sharp, material_names(self.materials)]

    def outlines(self, smooth_angle: float) -> list[Outline]:
        try:
            return trace_outlines(self.points, self.edges, self.slots, self.sharp, smooth_angle)
        except SplineToolsError as error:
            raise SplineToolsError(f'"{self.name}" cannot be a profile: {error}') from None


def material_names(materials: list[Material | None]) -> list[str | None]:
    return [material.name if material else None for material in materials]


@cached
def read_drawing(source: Object) -> Drawing:
    piece, materials = read_piece(source)
    slots = np.zeros(len(piece.edges), int)
    sharp = np.zeros(len(piece.positions), bool)
    if source.type == "CURVE" and 0 < len(piece.edges) <= 3 * MAX_POINTS:
        slots = _spline_slots(curve_of(source).splines[:], piece.edges, len(sharp)).clip(
            0, max(len(materials) - 1, 0)
        )
        sharp = _bezier_corners(curve_of(source).splines[:], piece.positions)
    slots[piece.corner_edges] = piece.materials[piece.corner_faces]
    rim = np.bincount(piece.corner_edges, minlength=len(slots)) < 2
    points = piece.positions * _scale(source)
    return Drawing(source.name, points, piece.edges[rim], slots[rim], sharp, materials)


def _scale(source: Object) -> Floats:
    """Rounded, so that turning the object does not count as scaling it."""
    lengths = norm(current_matrices([source])[0, :3, :3].T)
    rounded = np.array([float(f"{length:.6g}") for length in lengths])
    return np.where(np.array(source.scale) < 0, -rounded, rounded)


def _spline_slots(splines: Sequence[Spline], edges: Ints, point_count: int) -> Ints:
    """An unfilled curve becomes one run of points a spline, with no materials. A Mirror repeats them all."""
    continues = np.zeros(point_count, bool)
    continues[edges.max(axis=1)[np.ptp(edges, axis=1) == 1]] = True
    slots = np.array([spline.material_index for spline in splines])
    found: Ints = slots[(np.cumsum(~continues) - 1)[edges[:, 0]] % len(slots)]
    return found


def _bezier_corners(splines: Sequence[Spline], points: Floats) -> Bools:
    """Handles that are not in line make a corner, however shallow."""
    sharp = np.zeros(len(points), bool)
    size = np.ptp(points)
    for spline in splines:
        for control in spline.bezier_points:
            left, at, right = np.array([control.handle_left, control.co, control.handle_right])
            if dot(unit(at - left), unit(right - at)) < 0.9999:
                sharp |= norm(points - at) < 1e-5 * size
    return sharp
