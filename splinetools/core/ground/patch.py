"""Refines the part of a terrain that earthworks change, with no cracks, and moves its vertices."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats, Ints, divide, lerp, norm, smoothstep
from ..errors import SplineToolsError
from .earthworks import SINK, Earthworks, Land
from .layers import Layers
from .runs import SHOULDER
from .surface import Ground

MAX_TRIANGLES = 5_000_000
# As shares of the road's width.
_SLOPE_TOLERANCE, _BURIED_TOLERANCE = 0.012, 0.05
_PASSES = 48


@dataclass(frozen=True)
class Patch:
    """Triangles that take the place of some of the terrain's faces."""

    replaced: Ints
    """Those faces."""
    triangles: Ints
    sources: Ints
    """For each triangle, the terrain's own that it is a part of."""
    before: Floats
    """Where each vertex is on the terrain as it was."""
    after: Floats
    originals: Ints
    """For each vertex, the terrain's own, or -1."""
    is_seam: Bools
    """The vertices that it shares with the rest of the terrain."""
    earthworks: Floats
    """From 0 on untouched land to 1."""


def carve(ground: Ground, faces: Ints, works: Earthworks) -> Patch:
    """`faces` says which face each of the ground's triangles is a part of."""
    layers = Layers(ground, works)
    touched = _touched(ground, works, layers)
    is_chosen = np.zeros(faces.max() + 1, bool)
    for corner in ground.triangles.T:  # A ring more, so that the faces round the patch need not change.
        is_chosen[faces[touched[corner]]] = True
    mesh = _Mesh(ground, np.flatnonzero(is_chosen[faces]), works, layers)
    for _ in range(_PASSES):
        if not mesh.refine():
            break
    mesh.open_portals()
    return mesh.patch(faces)


def _touched(ground: Ground, works: Earthworks, layers: Layers) -> Bools:
    """The vertices that may change."""
    near = ground.triangles[layers.is_near & layers.is_floor]
    touched = np.zeros(len(ground.vertices), bool)
    touched[near] = True
    rows = np.flatnonzero(touched)
    touched[rows] = False
    touched[rows[works.runs.pairs(ground.vertices[rows])[0]]] = True
    # A road may cross a large triangle far from its corners.
    x, y = ground.vertices[:, :2].T.take(near.T, axis=1)
    is_large = np.maximum(np.ptp(x, axis=0), np.ptp(y, axis=0)) > works.runs.least_width / 3
    touched[near[is_large | touched[near.T].any(axis=0)]] = True
    others = ground.triangles[layers.is_near & ~layers.is_floor].ravel()
    touched[others[ground.vertices[others, 2] > layers.lowest]] = True
    return touched


def _numbered(triangles: Ints) -> tuple[Ints, Ints]:
    """The vertices that are used, and the triangles by their numbers among those."""
    is_used = np.bincount(triangles.ravel()) > 0
    return np.flatnonzero(is_used), (np.cumsum(is_used) - 1)[triangles]


class _Mesh:
    def __init__(self, ground: Ground, sources: Ints, works: Earthworks, layers: Layers) -> None:
        self._ground, self._works, self._layers, self.sources = ground, works, layers, sources
        own = ground.triangles[sources]
        used, corners = _numbered(own)
        # Imported terrains are often split along their seams, where refining each side alone would crack.
        places = np.ascontiguousarray(ground.vertices[used] + 0.0).view("V24").ravel()
        _, firsts, welded = np.unique(places, return_index=True, return_inverse=True)
        self.originals, self.triangles = used[firsts], welded.ravel()[corners].reshape(-1, 3)
        self.points = ground.vertices[self.originals]
        outside = np.ones(len(ground.triangles), bool)
        outside[sources] = False
        is_shared = np.zeros(len(ground.vertices), bool)
        is_shared[ground.triangles[outside]] = True
        self.is_fixed = np.bincount(welded.ravel(), is_shared[used], len(firsts)) > 0
        is_floor = np.bincount(self.triangles[layers.is_floor[sources]].ravel(), minlength=len(firsts)) > 0
        is_base = layers.is_base(self.triangles, sources, len(firsts))
        land, self.is_buried = self._land(self.points, is_floor, is_base)
        self.land = land._replace(
            height=np.where(self.is_fixed, self.points[:, 2], land.height),
            bore=np.where(self.is_fixed, np.inf, land.bore),
        )
        self._tested = 0
        """The edges between vertices below this number need no split."""

    def _land(self, points: Floats, is_floor: Bools, is_base: Bools) -> tuple[Land, Bools]:
        land, is_buried = self._layers.land(points, is_floor)
        np.minimum(land.height, points[:, 2], out=land.height, where=is_base)
        return land, is_buried

    def _edges(self) -> tuple[Ints, Ints, Ints, Bools, Bools]:
        """Each edge's ends, each triangle's edges, the edges of floors, and those that may be split."""
        starts, ends = self.triangles, self.triangles[:, [1, 2, 0]]
        keys = np.minimum(starts, ends).astype(np.int64) * len(self.points) + np.maximum(starts, ends)
        unique, edges = np.unique(keys, return_inverse=True)
        a, b, edges = *np.divmod(unique, len(self.points)), edges.reshape(-1, 3)
        is_floor = np.zeros(len(a), bool)
        is_floor[edges[self._layers.is_floor[self.sources]]] = True
        return a, b, edges, is_floor, ~(self.is_fixed[a] & self.is_fixed[b])

    def refine(self) -> bool:
        """Splits the edges that are too long. Returns whether there were any."""
        a, b, edges, is_floor, may_split = self._edges()
        lengths = norm(self.points[a, :2] - self.points[b, :2])
        lengths[~is_floor] = norm(self.points[a[~is_floor]] - self.points[b[~is_floor]])  # Walls are upright.
        new = np.flatnonzero((b >= self._tested) & may_split)
        is_split = np.zeros(len(a), bool)
        is_wall = np.zeros(len(a), bool)
        is_wall[edges[self._layers.is_wall[self.sources]]] = True
        is_split[new] = self._is_too_long(a[new], b[new], lengths[new], is_floor[new], is_wall[new])
        if not is_split.any():
            return False
        # A triangle is split across its longest edge first, which keeps it from becoming a sliver.
        longest = edges[np.arange(len(edges)), np.argmax((lengths * may_split)[edges], axis=1)]
        while not is_split[needed := longest[is_split[edges].any(axis=1)]].all():
            is_split[needed] = True
        self._tested = len(self.points)
        self._split(a, b, edges, is_split, np.full(is_split.sum(), 0.5), lengths, is_floor)
        return True

    def _is_too_long(self, a: Ints, b: Ints, lengths: Floats, is_floor: Bools, is_wall: Bools) -> Bools:
        land, middles = self.land, (self.points[a] + self.points[b]) / 2
        middle, is_buried = self._layers.land(middles, is_floor)
        is_buried &= ~is_floor | (self.is_buried[a] & self.is_buried[b])
        width = np.minimum(np.minimum(land.width[a], land.width[b]), middle.width)
        width = np.where(np.isfinite(width), width, self._works.runs.least_width)
        shoulder, is_bed = SHOULDER * width, land.is_bed[a] & land.is_bed[b]
        # An edge under the road must not reach beyond the shoulder, where the land rises.
        gaps = np.minimum(land.gap[a], land.gap[b]) + middle.gap - lengths / 2
        spans_edge = (gaps <= 0) & ~is_bed & (lengths > shoulder / 2)
        miss = np.abs(middle.height - (land.height[a] + land.height[b]) / 2)
        steep_lengths = np.hypot(lengths, land.height[a] - land.height[b])
        is_rough = np.where(
            is_bed | (is_wall & is_buried),  # A wall that is pressed down would fold over itself in view.
            (miss > SINK / 5 * width) & (lengths > shoulder / 8),
            (miss > _SLOPE_TOLERANCE * width) & (steep_lengths > shoulder) & (lengths > shoulder / 12),
        )
        is_rough &= ~is_buried | is_wall | ((miss > _BURIED_TOLERANCE * width) & (lengths > shoulder / 2))
        if self._layers.is_thin:
            points = np.stack([self.points[a], middles, self.points[b]])
            heights = np.stack([land.height[a], middle.height, land.height[b]])
            top = np.flatnonzero(~is_buried & (lengths > shoulder / 12))
            is_rough[top] |= self._layers.may_uncover(points[:, top], heights[:, top])
        bores = np.stack([land.bore[a], middle.bore, land.bore[b]])
        at_portal = (
            (np.abs(bores).min(axis=0) < steep_lengths / 2)
            & (steep_lengths > shoulder / 2)
            & (lengths > shoulder / 12)
        )
        # A long edge could step right over a road.
        is_coarse = lengths > width
        long = np.flatnonzero(is_coarse)
        is_coarse[long] = lengths[long] > 1.5 * np.maximum(self._works.runs.rough_gaps(middles[long]), 0)
        is_deep = is_buried & (np.maximum(self.points[a, 2], self.points[b, 2]) < self._layers.lowest)
        return np.asarray((spans_edge | is_rough | at_portal | is_coarse) & ~is_deep)

    def _split(
        self, a: Ints, b: Ints, edges: Ints, is_split: Bools, shares: Floats, order: Floats, is_floor: Bools
    ) -> None:
        """Puts a vertex at these shares of the chosen edges. A triangle's longest is split first."""
        a, b = a[is_split], b[is_split]
        points = lerp(self.points[a], self.points[b], shares[:, None])
        numbers = np.where(is_split, len(self.points) + np.cumsum(is_split) - 1, -1)
        is_base = self._layers.is_base(edges, self.sources, len(is_split))
        added, is_buried = self._land(points, is_floor[is_split], is_base[is_split])
        self.is_buried = np.append(self.is_buried, is_buried)
        self.land = Land._make(map(np.concatenate, zip(self.land, added, strict=True)))
        self.points = np.vstack([self.points, points])
        self.is_fixed = np.append(self.is_fixed, np.zeros(len(a), bool))

        triangles, sources, middles, ranks = self.triangles, self.sources, numbers[edges], order[edges]
        done = []
        while len(triangles):
            is_whole = (middles < 0).all(axis=1)
            done.append((triangles[is_whole], sources[is_whole]))
            turn = (
                np.argmax(np.where(middles < 0, -1, ranks)[~is_whole], axis=1)[:, None] + np.arange(3)
            ) % 3
            (p, q, r), (pq, qr, rp) = (
                np.take_along_axis(each[~is_whole], turn, 1).T for each in (triangles, middles)
            )
            none = np.full(len(p), -1)
            triangles = np.column_stack([np.append(p, pq), np.append(pq, q), np.append(r, r)])
            middles = np.column_stack([np.append(none, none), np.append(none, qr), np.append(rp, none)])
            sources, ranks = np.tile(sources[~is_whole], 2), np.zeros(middles.shape)
        self.triangles, self.sources = map(np.concatenate, zip(*done, strict=True))
        if len(self.triangles) > MAX_TRIANGLES:
            raise SplineToolsError(
                f"Carving would take over {MAX_TRIANGLES:,} triangles. Carve a shorter or a wider road."
            )

    def open_portals(self) -> None:
        """Cuts the triangles along the walls of the tunnels. Those inside are left with a bore below 0."""
        if not (self.land.bore < 0).any():
            return
        a, b, edges, is_floor, may_split = self._edges()
        height, bore, count = (
            self.land.height,
            np.minimum(self.land.bore, self._ground.size),
            len(self.points),
        )
        crosses = (bore[a] * bore[b] < 0) & may_split
        shares = divide(bore[a], bore[a] - bore[b])[crosses].clip(0.01, 0.99)
        self._split(a, b, edges, crosses, shares, np.zeros(len(a)), is_floor)
        self.land.height[count:] = lerp(height[a[crosses]], height[b[crosses]], shares)
        self.land.bore[count:] = 0

    def patch(self, faces: Ints) -> Patch:
        """Of only the faces that have changed."""
        rise, count = self.land.height - self.points[:, 2], len(self.originals)
        is_changed = (rise != 0) | (self.land.bore < 0) | self.land.is_bed
        is_changed[count:] = True
        replaced = np.unique(faces[self.sources[is_changed[self.triangles].any(axis=1)]])
        is_replaced = np.isin(faces[self.sources], replaced)
        is_seam = self.is_fixed.copy()
        is_seam[self.triangles[~is_replaced]] = True
        kept = is_replaced & ~(self.land.bore[self.triangles] < 0).any(axis=1)
        used, triangles = _numbered(self.triangles[kept])
        before, width = self.points[used], np.minimum(self.land.width[used], self._ground.size)
        worked = np.maximum(
            smoothstep(np.abs(rise[used]) / (0.03 * width)),
            self.land.is_bed[used] & (self.land.gap[used] < 2 * SHOULDER * width),
        )
        originals = np.append(self.originals, -1)[np.minimum(used, count)]
        after = np.column_stack([before[:, :2], self.land.height[used]])
        return Patch(
            replaced,
            triangles.reshape(-1, 3),
            self.sources[kept],
            before,
            after,
            originals,
            is_seam[used],
            worked,
        )
