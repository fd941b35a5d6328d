"""Several meshes as one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats, Ints
from .scratch import Empty
from .surface import MeshArrays

_VERTICES, _EDGES, _FACES, _CORNERS = range(4)


def joined(parts: Sequence[MeshArrays]) -> MeshArrays:
    return parts[0] if len(parts) == 1 else _Joined(parts)


@dataclass(frozen=True)
class _Joined:
    parts: Sequence[MeshArrays]

    @property
    def counts(self) -> tuple[int, int, int, int]:
        vertices, edges, faces, corners = np.sum([each.counts for each in self.parts], axis=0).tolist()
        return vertices, edges, faces, corners

    def layout(self) -> list[Ints | Bools]:
        return [array for each in self.parts for array in each.layout()]

    def positions(self) -> Floats:
        return np.concatenate([each.positions() for each in self.parts])

    def edges(self, empty: Empty = np.empty) -> Ints:
        return self._shifted(lambda each: each.edges(), _VERTICES)

    def face_starts(self, empty: Empty = np.empty) -> Ints:
        return self._shifted(lambda each: each.face_starts(), _CORNERS)

    def corner_vertices(self, empty: Empty = np.empty) -> Ints:
        return self._shifted(lambda each: each.corner_vertices(), _VERTICES)

    def corner_edges(self, empty: Empty = np.empty) -> Ints:
        return self._shifted(lambda each: each.corner_edges(), _EDGES)

    def uvs(self, empty: Empty = np.empty) -> dict[str, Floats]:
        maps = [each.uvs() for each in self.parts]
        return {name: np.concatenate([each[name] for each in maps]) for name in maps[0]}

    def materials(self, empty: Empty = np.empty) -> Ints:
        return np.concatenate([each.materials() for each in self.parts])

    def sharp_edges(self, empty: Empty = np.empty) -> Bools:
        return np.concatenate([each.sharp_edges() for each in self.parts])

    def sharp_faces(self, empty: Empty = np.empty) -> Bools:
        return np.concatenate([each.sharp_faces() for each in self.parts])

    def _shifted(self, indices_of: Callable[[MeshArrays], Ints], counted: int) -> Ints:
        shifts = np.cumsum([0, *(each.counts[counted] for each in self.parts[:-1])]).tolist()
        return np.concatenate(
            [indices_of(each) + shift for each, shift in zip(self.parts, shifts, strict=True)]
        )
