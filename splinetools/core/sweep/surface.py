"""The arrays of a swept mesh, in the types that Blender copies without converting.

Every ring repeats one small pattern of edges and faces, shifted along. Each array is made only
when it is asked for, so that one at a time is in memory.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from ..arrays import Bools, Floats, Ints
from .profile import Profile
from .scratch import BLOCK, Empty


class MeshArrays(Protocol):
    """A mesh, ready to be written."""

    @property
    def counts(self) -> tuple[int, int, int, int]:
        """Of vertices, edges, faces and face corners."""

    @property
    def uv_maps(self) -> list[str]: ...

    def layout(self) -> list[Ints | Bools]:
        """Small arrays that are the same for two meshes only if their edges, faces and materials are."""

    def positions(self) -> Floats: ...
    def edges(self) -> Ints: ...
    def face_starts(self) -> Ints: ...
    def corner_vertices(self) -> Ints: ...
    def corner_edges(self) -> Ints: ...
    def uvs(self, name: str, empty: Empty = np.empty) -> Floats:
        """The array may be made with `empty`."""

    def materials(self) -> Ints: ...
    def sharp_edges(self) -> Bools: ...
    def sharp_faces(self) -> Bools: ...


@dataclass(frozen=True)
class Cap:
    faces: list[list[int]]  # As indices into a ring, wound to face outwards.
    uvs: Floats  # For each point of the ring.


@dataclass(frozen=True)
class Surface:
    """Vertices go ring by ring. Each ring's edges are followed by those that lead on to the next."""

    profile: Profile
    vertices: Floats  # (rings, points, 3)
    v: Floats  # For each ring, and for a loop once more at the end.
    creased_rings: Ints
    caps: tuple[Cap, Cap] | tuple[()]
    cap_material: int

    @property
    def counts(self) -> tuple[int, int, int, int]:
        rings, points, _ = self.vertices.shape
        edges = rings * len(self.profile.edges) + self._steps * points + len(self._caps.bridges)
        return (
            rings * points,
            edges,
            self._quads + len(self._caps.sizes),
            4 * self._quads + len(self._caps.vertices),
        )

    @property
    def uv_maps(self) -> list[str]:
        return ["UVMap"]

    def layout(self) -> list[Ints | Bools]:
        profile = self.profile
        sizes = np.array([*self.counts, self.cap_material])
        return [
            sizes,
            profile.edges,
            profile.materials,
            profile.sharp,
            self.creased_rings,
            self._caps.vertices,
        ]

    def ring_of_vertex(self) -> Ints:
        return np.repeat(np.arange(len(self.vertices)), self.vertices.shape[1])

    def positions(self) -> Floats:
        return self.vertices.reshape(-1, 3)

    def edges(self) -> Ints:
        rings, points, _ = self.vertices.shape
        onward = np.arange(points)[:, None] + (0, points)
        pattern = np.concatenate([self.profile.edges, onward]).ravel()
        last_ring = self.profile.edges.ravel() + self._steps * points if rings > self._steps else []
        tail = np.concatenate([last_ring, self._caps.bridges.ravel()])
        return self._repeated(pattern, points, tail)

    def face_starts(self) -> Ints:
        corners, sizes = 4 * len(self.profile.edges), self._caps.sizes
        tail = 4 * self._quads + np.cumsum(sizes) - sizes
        return self._repeated(np.arange(0, corners, 4), corners, tail).view(np.uint32)

    def corner_vertices(self) -> Ints:
        points = self.vertices.shape[1]
        a, b = self.profile.edges.T
        pattern = np.stack([a, a + points, b + points, b], axis=1).ravel()
        return self._repeated(pattern, points, self._caps.vertices)

    def corner_edges(self) -> Ints:
        a, b = self.profile.edges.T + len(self.profile.edges)
        around = np.arange(len(a))
        pattern = np.stack([a, around + self._edge_stride, b, around], axis=1).ravel()
        return self._repeated(pattern, self._edge_stride, self._caps.edges)

    def uvs(self, name: str, empty: Empty = np.empty) -> Floats:
        uvs = empty(2 * self.counts[3], np.float32).reshape(-1, 2)
        around = len(self.profile.edges)
        of_step, of_edge = np.zeros((self._steps, 4, 2), np.float32), np.zeros((around, 4, 2), np.float32)
        for corner, v in enumerate((self.v[:-1], self.v[1:], self.v[1:], self.v[:-1])):
            of_step[:, corner, 1] = v
        of_edge[..., 0] = self.profile.u[:, (0, 0, 1, 1)]
        # Broadcasting is slow over rows of 8 numbers, so both parts are spread out, a block at a time.
        steps = min(max(BLOCK // of_edge.size, 1), self._steps)
        step_of_quad, u = np.arange(steps).repeat(around), np.tile(of_edge, (steps, 1, 1))
        quads = uvs[: 4 * self._quads].reshape(-1, 4, 2)
        for first in range(0, self._steps, steps):
            block = quads[first * around : (first + steps) * around]
            of_step[first:].take(step_of_quad[: len(block)], axis=0, out=block, mode="clip")
            block += u[: len(block)]
        uvs[4 * self._quads :] = self._caps.uvs
        return uvs

    def materials(self) -> Ints:
        materials = np.empty(self.counts[2], np.int32)
        materials[: self._quads].reshape(self._steps, -1)[:] = self.profile.materials
        materials[self._quads :] = self.cap_material
        return materials

    def sharp_edges(self) -> Bools:
        sharp = np.full(self.counts[1], False)  # Large `zeros` are slower to touch.
        around = len(self.profile.edges)
        sharp[: self._steps * self._edge_stride].reshape(self._steps, -1)[:, around:] = self.profile.sharp
        sharp[self.creased_rings[:, None] * self._edge_stride + np.arange(around)] = True
        sharp[self._caps.edges] = True
        return sharp

    def sharp_faces(self) -> Bools:
        sharp = np.full(self.counts[2], False)
        sharp[self._quads :] = True
        return sharp

    @property
    def _steps(self) -> int:
        return len(self.v) - 1

    @property
    def _quads(self) -> int:
        return self._steps * len(self.profile.edges)

    @property
    def _edge_stride(self) -> int:
        return len(self.profile.edges) + int(self.vertices.shape[1])

    def _repeated(self, pattern: Ints, stride: int, tail: Ints) -> Ints:
        """The pattern once for each step, shifted by `stride` each time, and then the tail."""
        result = np.empty(self._steps * len(pattern) + len(tail), np.int32)
        body = result[: self._steps * len(pattern)].reshape(self._steps, -1)
        # Broadcasting is slow over short rows, so each block of steps is the first one, shifted.
        steps = min(max(BLOCK // len(pattern), 1), self._steps)
        block = np.arange(steps, dtype=np.int32)[:, None] * np.int32(stride) + pattern.astype(np.int32)
        for first in range(0, self._steps, steps):
            np.add(block[: self._steps - first], np.int32(first * stride), out=body[first : first + steps])
        body[-1] %= len(self.vertices) * stride  # A loop's last step leads back to the first ring.
        result[body.size :] = tail
        return result

    @cached_property
    def _caps(self) -> "_CapArrays":
        rings, points, _ = self.vertices.shape
        around = {frozenset(edge): index for index, edge in enumerate(self.profile.edges.tolist())}
        first_bridge = rings * len(around) + self._steps * points
        bridges: dict[tuple[int, int], int] = {}
        sizes, vertices, edges = [], [], []
        uvs: list[Floats] = [np.empty((0, 2))]
        for cap, ring in zip(self.caps, (0, rings - 1), strict=False):
            for face in cap.faces:
                sizes.append(len(face))
                vertices += [ring * points + point for point in face]
                uvs.append(cap.uvs[face])
                for a, b in zip(face, [*face[1:], face[0]], strict=True):
                    if (index := around.get(frozenset((a, b)))) is not None:
                        edges.append(ring * self._edge_stride + index)
                    else:
                        ends = (ring * points + min(a, b), ring * points + max(a, b))
                        edges.append(first_bridge + bridges.setdefault(ends, len(bridges)))
        indices = (np.array(values, np.int32) for values in (sizes, vertices, edges, list(bridges)))
        return _CapArrays(np.concatenate(uvs), *indices)


@dataclass(frozen=True)
class _CapArrays:
    uvs: Floats
    sizes: Ints
    vertices: Ints
    edges: Ints
    bridges: Ints  # The edges that only the caps have.
