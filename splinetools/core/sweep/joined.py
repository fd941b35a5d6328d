"""Several meshes as one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Bools, Floats, Ints
from .piece import Layer, Piece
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

    @property
    def uv_maps(self) -> list[str]:
        return self.parts[0].uv_maps

    def layout(self) -> list[Ints | Bools]:
        return [array for each in self.parts for array in each.layout()]

    def positions(self) -> Floats:
        return np.concatenate([each.positions() for each in self.parts])

    def edges(self) -> Ints:
        return self._shifted(lambda each: each.edges(), _VERTICES)

    def face_starts(self) -> Ints:
        return self._shifted(lambda each: each.face_starts(), _CORNERS)

    def corner_vertices(self) -> Ints:
        return self._shifted(lambda each: each.corner_vertices(), _VERTICES)

    def corner_edges(self) -> Ints:
        return self._shifted(lambda each: each.corner_edges(), _EDGES)

    def uvs(self, name: str, empty: Empty = np.empty) -> Floats:
        return np.concatenate([each.uvs(name) for each in self.parts])

    def materials(self) -> Ints:
        return np.concatenate([each.materials() for each in self.parts])

    def sharp_edges(self) -> Bools:
        return np.concatenate([each.sharp_edges() for each in self.parts])

    def sharp_faces(self) -> Bools:
        return np.concatenate([each.sharp_faces() for each in self.parts])

    def _shifted(self, indices_of: Callable[[MeshArrays], Ints], counted: int) -> Ints:
        shifts = np.cumsum([0, *(each.counts[counted] for each in self.parts[:-1])]).tolist()
        return np.concatenate(
            [indices_of(each) + shift for each, shift in zip(self.parts, shifts, strict=True)]
        )


def merged(pieces: Sequence[Piece]) -> Piece:
    """As Blender's Join. Their first UV maps become one, whatever their names."""
    if len(pieces) < 2:
        return pieces[0] if pieces else Piece(np.zeros((0, 3)))
    sizes = {
        "POINT": [len(each.positions) for each in pieces],
        "EDGE": [len(each.edges) for each in pieces],
        "FACE": [len(each.face_starts) for each in pieces],
        "CORNER": [len(each.corner_vertices) for each in pieces],
    }

    def column(name: str, counted: str = "") -> Any:
        shifts = np.cumsum([0, *sizes[counted][:-1]]).tolist() if counted else ()
        parts = [getattr(each, name) for each in pieces]
        return np.concatenate([part + shift for part, shift in zip(parts, shifts, strict=False)] or parts)

    def filled(parts: list[Any], domain: str, blank: int = 0) -> Any:
        like = next(each for each in parts if each is not None)
        blanks = (np.full((size, *like.shape[1:]), blank, like.dtype) for size in sizes[domain])
        return np.concatenate([b if part is None else part for part, b in zip(parts, blanks, strict=True)])

    first = next((name for each in pieces for name in each.uvs), "")
    maps = [
        {name if row else first: uvs for row, (name, uvs) in enumerate(each.uvs.items())} for each in pieces
    ]
    names = dict.fromkeys(name for each in maps for name in each)
    layers = [{layer[:3]: layer.values for layer in each.layers} for each in pieces]
    kinds: dict[str, tuple[str, str, str]] = {}
    for key in (key for each in layers for key in each):
        kinds.setdefault(key[0], key)
    normals = [each.normals for each in pieces]
    return Piece(
        column("positions"),
        column("edges", "POINT"),
        column("face_starts", "CORNER"),
        column("corner_vertices", "POINT"),
        column("corner_edges", "EDGE"),
        column("materials"),
        column("sharp_edges"),
        column("sharp_faces"),
        {name: filled([one.get(name) for one in maps], "CORNER") for name in names},
        tuple(
            Layer(*key, filled([each.get(key) for each in layers], key[2], blank="COLOR" in key[1]))
            for key in kinds.values()
        ),
        # Blender works out the normals that are left at zero.
        None if all(each is None for each in normals) else filled(normals, "CORNER"),
    )
