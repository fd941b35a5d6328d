"""A mesh, repeated and bent along a path."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints, norm, unit
from ..errors import SplineToolsError, warn
from .folds import repair_folds
from .limits import refuse_too_many
from .mitres import Mitres
from .path_range import SAME_PLACE, PathRange, Rings
from .piece import Piece, Repeated
from .placing import Lane, Mount, refuse_too_many_copies
from .sections import box_section
from .sweep import warn_of_folds

_SHORTCUT = 0.98  # Of the path between two rings: what a chord has left round a bend of 40 degrees.


@dataclass(frozen=True)
class Bent:
    mesh: Repeated
    distances: Floats  # Ascending: those at which there are vertices.
    rings: Ints  # For each vertex, which of them is its own.
    normals: Floats | None  # For each corner.
    reach: Floats  # How far the copies go from the path, sideways and up.
    mount: Mount

    def poses(self, span: PathRange, distances: Floats) -> tuple[Floats, Floats]:
        rings = self.mount.grounded(span, span.rings(distances))
        axes = _axes(span, rings, self.reach, self.mount)
        return rings.position, np.stack([axes[:, 0], rings.forward, axes[:, 1]], axis=-1)


def _axes(span: PathRange, rings: Rings, reach: Floats, mount: Mount) -> Floats:
    axes = Mitres(span, box_section(reach)).axes(rings)
    if mount.upright or mount.ground:
        axes[:, 1] = (0, 0, 1)
    return axes


def bend(span: PathRange, piece: Piece, mount: Mount, spacing: float | None, count: int | None) -> Bent:
    """The piece lies with x to the right, y forwards and z up. It is stretched so that whole copies fit."""
    x, along, z = piece.positions.astype(float).T
    if not len(along) or np.ptp(along) <= 1e-6 * np.ptp(piece.positions):
        raise SplineToolsError("The mesh has no length to bend. Set forward to the axis that it lies along.")
    length = np.ptp(along)
    step = spacing or length
    overhang = 0.0 if span.closed else length - step
    lane = Lane(span, mount)
    count = count or max(round((lane.length - overhang) / step), 1)
    refuse_too_many_copies(count, spacing)
    refuse_too_many(count * len(along), "Lower count, raise spacing, or use a lighter mesh.")

    levels, level_of = np.unique(np.round((along - along.min()) / length, 6), return_inverse=True)
    fractions = (np.arange(count)[:, None] * step + levels * length) / (count * step + overhang)
    ticks = np.round(fractions / SAME_PLACE)
    ticks, ring_of = np.unique(ticks % round(1 / SAME_PLACE) if span.closed else ticks, return_inverse=True)
    ring_of = ring_of.reshape(count, -1)[:, level_of]
    distances = span.snapped(lane.distances(ticks * SAME_PLACE * lane.length), span.corners)
    rings = span.rings(distances)
    if (norm(np.diff(rings.position, axis=0)) < _SHORTCUT * np.diff(distances)).any():
        warn("The mesh bends only at its vertices, and cuts a corner of the path. Add loop cuts along it.")

    rings = mount.grounded(span, rings)
    sideways, lift = mount.sideways(rings), mount.offset[2]
    box = np.array([(x.min(), z.min()), (x.max(), z.min()), (x.max(), z.max()), (x.min(), z.max())])
    boxes = box + np.stack([sideways, np.full(len(rings), lift)], axis=1)[:, None]
    reach = np.abs(boxes).max(axis=(0, 1)) + 1e-6 * length
    axes = _axes(span, rings, reach, mount)

    points = np.stack([x + sideways[ring_of], np.broadcast_to(z + lift, ring_of.shape)], axis=-1)
    offsets = np.einsum("cvi,cvij->cvj", points.astype(np.float32), axes.astype(np.float32)[ring_of])
    stops = np.append(distances, span.end) if span.closed else distances
    if repair := repair_folds(stops, rings.position, axes, boxes, span.closed):
        moved = np.isin(ring_of, repair.rings)
        offsets[moved] = repair.offsets(
            points[moved][:, None], np.searchsorted(repair.rings, ring_of[moved])
        )[:, 0]
        warn_of_folds(span, rings[repair.middles])
    normals = None
    if piece.normals is not None:
        turns = mount.axes(rings)[ring_of[:, piece.corner_vertices]]
        normals = unit(np.einsum("ckij,kj->cki", turns, piece.normals)).reshape(-1, 3)
    mesh = Repeated(piece, rings.position.astype(np.float32)[ring_of] + offsets)
    return Bent(mesh, distances, ring_of.ravel(), normals, reach, mount)
