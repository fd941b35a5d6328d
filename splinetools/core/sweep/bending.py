"""A mesh, repeated and bent along a path."""

from dataclasses import dataclass, field, replace

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..errors import SplineToolsError
from .course import SAME_PLACE, Course
from .folds import repair_folds
from .limits import refuse_too_many
from .mitres import Mitres
from .placing import Stance, refuse_too_many_copies
from .profile import Outline, Profile
from .sections import FixedSection
from .sweep import warn_of_folds


@dataclass(frozen=True)
class Piece:
    """A plain mesh."""

    positions: Floats
    edges: Ints = field(default_factory=lambda: np.zeros((0, 2), int))
    face_starts: Ints = field(default_factory=lambda: np.zeros(0, int))
    corner_vertices: Ints = field(default_factory=lambda: np.zeros(0, int))
    corner_edges: Ints = field(default_factory=lambda: np.zeros(0, int))
    materials: Ints = field(default_factory=lambda: np.zeros(0, int))
    sharp_edges: Bools = field(default_factory=lambda: np.zeros(0, bool))
    sharp_faces: Bools = field(default_factory=lambda: np.zeros(0, bool))
    uvs: dict[str, Floats] = field(default_factory=dict)

    @property
    def corner_faces(self) -> Ints:
        sizes = np.diff(self.face_starts, append=len(self.corner_vertices))
        return np.repeat(np.arange(len(sizes)), sizes)

    def transformed(self, matrix: Floats) -> "Piece":
        """Through a 3 x 3 matrix. A mirror image has its faces wound the other way, to keep facing out."""
        moved = replace(self, positions=self.positions @ matrix.T)
        if np.linalg.det(matrix) >= 0:
            return moved
        faces = self.corner_faces
        first, stop = self.face_starts[faces], np.append(self.face_starts[1:], len(faces))[faces]
        backwards = first + stop - 1 - np.arange(len(faces))
        return replace(
            moved,
            corner_vertices=self.corner_vertices[backwards],
            corner_edges=self.corner_edges[np.where(backwards == first, stop, backwards) - 1],
            uvs={name: uvs[backwards] for name, uvs in self.uvs.items()},
        )


@dataclass(frozen=True)
class Repeated:
    """Copies of one piece, each with vertices of its own."""

    piece: Piece
    vertices: Floats  # (copies, the piece's vertices, 3)

    @property
    def counts(self) -> tuple[int, int, int, int]:
        piece, copies = self.piece, len(self.vertices)
        parts = (piece.positions, piece.edges, piece.face_starts, piece.corner_vertices)
        vertices, edges, faces, corners = (copies * len(part) for part in parts)
        return vertices, edges, faces, corners

    def layout(self) -> list[Ints | Bools]:
        piece = self.piece
        joins = [piece.edges, piece.face_starts, piece.corner_vertices]
        return [np.array(self.counts), *joins, piece.materials, piece.sharp_edges, piece.sharp_faces]

    def positions(self) -> Floats:
        return self.vertices.reshape(-1, 3)

    def edges(self) -> Ints:
        return self._shifted(self.piece.edges, len(self.piece.positions))

    def face_starts(self) -> Ints:
        return self._shifted(self.piece.face_starts, len(self.piece.corner_vertices))

    def corner_vertices(self) -> Ints:
        return self._shifted(self.piece.corner_vertices, len(self.piece.positions))

    def corner_edges(self) -> Ints:
        return self._shifted(self.piece.corner_edges, len(self.piece.edges))

    def uvs(self) -> dict[str, Floats]:
        return {name: np.tile(uvs, (len(self.vertices), 1)) for name, uvs in self.piece.uvs.items()}

    def materials(self) -> Ints:
        return np.tile(self.piece.materials, len(self.vertices))

    def sharp_edges(self) -> Bools:
        return np.tile(self.piece.sharp_edges, len(self.vertices))

    def sharp_faces(self) -> Bools:
        return np.tile(self.piece.sharp_faces, len(self.vertices))

    def _shifted(self, indices: Ints, stride: int) -> Ints:
        shifts = np.arange(len(self.vertices), dtype=np.int32) * np.int32(stride)
        return (shifts[:, None] + indices.astype(np.int32).ravel()).ravel()


@dataclass(frozen=True)
class Bent:
    mesh: Repeated
    distances: Floats  # Ascending: those at which there are vertices.
    rings: Ints  # For each vertex, which of them is its own.


def bend(course: Course, piece: Piece, stance: Stance, spacing: float | None, count: int | None) -> Bent:
    """The piece lies with x to the right, y forwards and z up. It is stretched so that whole copies fit."""
    x, along, z = piece.positions.astype(float).T
    if not len(along) or np.ptp(along) <= 1e-6 * np.ptp(piece.positions):
        raise SplineToolsError("The mesh has no length to bend. Set forward to the axis that it lies along.")
    length = np.ptp(along)
    step = spacing or length
    overhang = 0.0 if course.closed else length - step
    count = count or max(round((course.length - overhang) / step), 1)
    refuse_too_many_copies(count, spacing)
    refuse_too_many(count * len(along), "Lower count, raise spacing, or use a lighter mesh.")

    levels, level_of = np.unique(np.round((along - along.min()) / length, 6), return_inverse=True)
    fractions = (np.arange(count)[:, None] * step + levels * length) / (count * step + overhang)
    ticks = np.round(fractions / SAME_PLACE)
    ticks, ring_of = np.unique(ticks % round(1 / SAME_PLACE) if course.closed else ticks, return_inverse=True)
    ring_of = ring_of.reshape(count, -1)[:, level_of]
    distances = course.snapped(
        course.start + np.minimum(ticks * SAME_PLACE, 1) * course.length, course.corners
    )
    rings = course.rings(distances)

    sideways, lift = stance.sideways(rings), stance.offset[2]
    box = np.array([(x.min(), z.min()), (x.max(), z.min()), (x.max(), z.max()), (x.min(), z.max())])
    boxes = box + np.stack([sideways, np.full(len(rings), lift)], axis=1)[:, None]
    reach = np.abs(boxes).max(axis=(0, 1)) + 1e-6 * length
    axes = Mitres(course, FixedSection(Profile([Outline(np.stack([-reach, reach]), closed=False)]))).axes(
        rings
    )
    if stance.upright:
        axes[:, 1] = (0, 0, 1)

    points = np.stack([x + sideways[ring_of], np.broadcast_to(z + lift, ring_of.shape)], axis=-1)
    offsets = np.einsum("cvi,cvij->cvj", points.astype(np.float32), axes.astype(np.float32)[ring_of])
    stops = np.append(distances, course.end) if course.closed else distances
    if repair := repair_folds(stops, rings.position, axes, boxes, course.closed):
        moved = np.isin(ring_of, repair.rings)
        offsets[moved] = repair.offsets(
            points[moved][:, None], np.searchsorted(repair.rings, ring_of[moved])
        )[:, 0]
        warn_of_folds(course, rings[repair.middles])
    return Bent(
        Repeated(piece, rings.position.astype(np.float32)[ring_of] + offsets), distances, ring_of.ravel()
    )
