"""A plain mesh as arrays, and copies of one."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints, unit
from .scratch import Empty


class Layer(NamedTuple):
    """One attribute, with its values. Its kind and its domain have Blender's names."""

    name: str
    kind: str
    domain: str
    values: Floats | Ints | Bools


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
    layers: tuple[Layer, ...] = ()
    """Colours and other attributes."""
    normals: Floats | None = None
    """For each corner, if it has custom ones."""

    @property
    def corner_faces(self) -> Ints:
        sizes = np.diff(self.face_starts, append=len(self.corner_vertices))
        return np.repeat(np.arange(len(sizes)), sizes)

    def transformed(self, matrix: Floats) -> "Piece":
        """Through a 3 x 3 matrix. A mirror image has its faces wound the other way, to keep facing out."""
        normals = None if self.normals is None else unit(self.normals @ np.linalg.pinv(matrix))
        moved = replace(self, positions=self.positions @ matrix.T, normals=normals)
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
            layers=tuple(
                each._replace(values=each.values[backwards]) if each.domain == "CORNER" else each
                for each in self.layers
            ),
            normals=None if normals is None else normals[backwards],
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

    @property
    def uv_maps(self) -> list[str]:
        return list(self.piece.uvs)

    def layout(self) -> list[Ints | Bools]:
        piece = self.piece
        joins = [piece.edges, piece.face_starts, piece.corner_vertices]
        return [np.array(self.counts), *joins, piece.materials, piece.sharp_edges, piece.sharp_faces]

    def positions(self) -> Floats:
        return self.vertices.reshape(-1, 3)

    def edges(self) -> Ints:
        return self._shifted(self.piece.edges, len(self.piece.positions))

    def face_starts(self) -> Ints:
        return self._shifted(self.piece.face_starts, len(self.piece.corner_vertices)).view(np.uint32)

    def corner_vertices(self) -> Ints:
        return self._shifted(self.piece.corner_vertices, len(self.piece.positions))

    def corner_edges(self) -> Ints:
        return self._shifted(self.piece.corner_edges, len(self.piece.edges))

    def uvs(self, name: str, empty: Empty = np.empty) -> Floats:
        return np.tile(self.piece.uvs[name], (len(self.vertices), 1))

    def materials(self) -> Ints:
        return np.tile(self.piece.materials, len(self.vertices))

    def sharp_edges(self) -> Bools:
        return np.tile(self.piece.sharp_edges, len(self.vertices))

    def sharp_faces(self) -> Bools:
        return np.tile(self.piece.sharp_faces, len(self.vertices))

    def layers(self) -> list[Layer]:
        copies = len(self.vertices)
        return [
            each._replace(values=each.values[np.tile(np.arange(len(each.values)), copies)])
            for each in self.piece.layers
        ]

    def _shifted(self, indices: Ints, stride: int) -> Ints:
        shifts = np.arange(len(self.vertices), dtype=np.int32) * np.int32(stride)
        result = np.empty(len(shifts) * indices.size, np.int32)
        np.add(shifts[:, None], indices.astype(np.int32).ravel(), out=result.reshape(len(shifts), -1))
        return result
