"""Roads as short, nearly straight runs, and where each point of the land lies beside them."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from ..arrays import Bools, Floats, Ints, divide, dot, lerp, norm, running_sum, smoothstep, unit
from ..sweep.profile import cross2
from .bed import BRIDGE, ON_GROUND, PORTAL_INSET, TUNNEL, Bed, bore_height, require_room
from .buckets import Buckets, ranges
from .surface import Ground

# As shares of the road's width.
SHOULDER = 0.125
ROUNDING = 0.15
"""Of the crease where a slope meets the land."""
_RUN = 4.0
_RIVER_DEPTH, _FREEBOARD = 0.15, 0.04

_RUN_BEND = np.radians(20)
_STEEPER = {ON_GROUND: 0.0, BRIDGE: 2.5, TUNNEL: 6.0}
"""An abutment and a portal's face are this many times steeper than a slope."""


@dataclass(frozen=True)
class RunTable:
    """One row a run. A gate is the line across the road where its stretch starts or ends."""

    first: Ints
    last: Ints
    kind: Ints
    width: Floats
    slope: Floats
    is_river: Bools
    bore_height: Floats
    gate_points: Floats
    gate_normals: Floats
    """They point out of the stretch, as long as the land is steeper there. Zero where there is none."""


class Runs:
    def __init__(self, beds: Sequence[Bed], ground: Ground) -> None:
        require_room(beds, ground)
        beds = [each.with_more_rings() for each in beds]
        self._left, self._right = (
            np.concatenate([getattr(bed, side) for bed in beds]) for side in ("left", "right")
        )
        starts = running_sum(np.array([len(bed.along) for bed in beds])).astype(int)
        parts = [_runs_of(bed, start) for bed, start in zip(beds, starts, strict=False)]
        self.table = runs = RunTable(
            *(np.concatenate([getattr(each, f.name) for each in parts]) for f in fields(RunTable))
        )
        self.reach = self._daylight(ground)
        corners = np.stack(
            [side[rows, :2] for side in (self._left, self._right) for rows in (runs.first, runs.last)]
        )
        margin = (self.reach + 1.5 * runs.width)[:, None]
        self.low, self.high = corners.min(axis=0) - margin, corners.max(axis=0) + margin
        """The boxes outside which nothing changes."""
        self._buckets = Buckets(self.low, self.high)
        self._centres = corners.mean(axis=0)
        self._radii = norm(corners - self._centres).max(axis=0) + runs.width
        self.least_width = float(runs.width.min())
        depths = np.maximum(runs.bore_height, _RIVER_DEPTH * runs.width * runs.is_river)
        self.lowest = float(min(self._left[:, 2].min(), self._right[:, 2].min()) - depths.max())
        """Of all beds and bores."""
        self._capsules = self._bounding_capsules()
        across = unit((self._right - self._left)[:, :2])
        self._lines = np.stack([-across[:, 1], across[:, 0], -cross2(across, self._left)])
        """Times x, y and 1, each ring's gives how far ahead of it a point is."""

    def _bounding_capsules(self) -> Floats:
        """Rows of each run's start and chord in x and y, its radius about that, and its least and most z."""
        runs, middles = self.table, (self._left + self._right)[:, :2] / 2
        starts, chords = middles[runs.first], middles[runs.last] - middles[runs.first]
        counts = runs.last - runs.first + 1
        run, nth = ranges(counts)
        edges, firsts = (
            np.stack([self._left, self._right])[:, runs.first[run] + nth],
            np.cumsum(counts) - counts,
        )
        gaps = _gaps(*(edges[..., :2] - starts[run]).transpose(2, 0, 1), *chords[run].T)
        radii, high, low = (
            np.maximum.reduceat(each.max(axis=0), firsts) for each in (gaps, edges[..., 2], -edges[..., 2])
        )
        slack = (ROUNDING + SHOULDER) * runs.width
        return np.vstack([starts.T, chords.T, radii + SHOULDER * runs.width, -low - slack, high + slack])

    def pairs(self, points: Floats) -> tuple[Ints, Ints]:
        """Rows of points, ascending, each with a run that is beside it or may move it."""
        rows, run = self._buckets.pairs(points[:, :2])
        x, y, z = points.T.take(rows, axis=1)
        start_x, start_y, chord_x, chord_y, radius, low, high = self._capsules.take(run, axis=1)
        gaps = _gaps(x - start_x, y - start_y, chord_x, chord_y) - radius
        outside = np.maximum(z - low, high - z) / self.table.slope.take(run)
        matters = np.flatnonzero(gaps < np.maximum(outside, self.table.width.take(run) / 2))
        return rows[matters], run[matters]

    def _daylight(self, ground: Ground) -> Floats:
        """For each run, how far from its edges a slope may go. It first meets the land well before that."""
        runs = self.table
        rings = np.stack([runs.first, (runs.first + runs.last) // 2, runs.last], axis=1)
        edges = np.stack([self._left[rings], self._right[rings]], axis=2)
        outwards = unit((edges - edges[:, :, ::-1]) * (1, 1, 0))
        reach, is_open = (
            np.zeros(edges.shape[:3]),
            np.broadcast_to((runs.kind != TUNNEL)[:, None, None], edges.shape[:3]).copy(),
        )
        for widths in ([0.0, 0.25, 0.5, 0.75, 1, 1.5, 2, 3], 4 * 1.3 ** np.arange(20)):
            run = np.nonzero(is_open)[0]
            if not run.size:
                break
            gaps = runs.width[run, None] * widths
            points = (
                edges[is_open][:, None]
                + outwards[is_open][:, None] * (gaps + SHOULDER * runs.width[run, None])[..., None]
            )
            over = ground.top(points.reshape(-1, 3)).reshape(gaps.shape) - points[..., 2]
            over = np.where((runs.kind[run] == BRIDGE)[:, None], np.maximum(over, 0), over)
            # Land that is as steep as the slope itself may leave the cones again further out.
            meets = ~(np.abs(over) > gaps * runs.slope[run, None]) & (gaps > 0)
            reach[is_open] = gaps[np.arange(len(gaps)), np.where(meets.any(axis=1), meets.argmax(axis=1), -1)]
            is_open[is_open] = ~meets.any(axis=1)
        own = np.pad(reach.max(axis=(1, 2)), 1, "edge")
        return np.asarray(2 * np.maximum(own[1:-1], np.maximum(own[:-2], own[2:]) / 2) + runs.width)

    def rough_gaps(self, points: Floats) -> Floats:
        """At most the distance from each point to the nearest road, however far that is."""
        batch = max(1, 2_000_000 // len(self._centres))
        parts = (points[row : row + batch, None, :2] for row in range(0, len(points), batch))
        return np.concatenate(
            [np.empty(0), *((norm(each - self._centres) - self._radii).min(axis=1) for each in parts)]
        )

    def across(self, points: Floats, run: Ints) -> tuple[Floats, Floats, Floats, Floats, Floats]:
        """Across the run from each point: the bed's height, how far right of the middle the point is, half
        the road's width, and the level distances to the road and to its shoulder.
        """
        runs, left, across = self.table, self._left, self._right - self._left
        x, y = points.T.copy()

        def ahead(ring: Ints) -> Floats:
            a, b, c = self._lines.take(ring, axis=1)
            return np.asarray(a * x + b * y + c)

        low, high = runs.first[run], runs.last[run]
        while (high - low > 1).any():
            middle = (low + high) // 2
            is_ahead = ahead(middle) >= 0
            low, high = np.where(is_ahead, middle, low), np.where(is_ahead | (middle == low), high, middle)
        before, after = ahead(low), ahead(high)
        t = np.where(before < 0, 0.0, np.where(after >= 0, 1.0, divide(before, before - after)))[:, None]
        span, start = (lerp(each.take(low, axis=0), each.take(high, axis=0), t) for each in (across, left))
        middle_point = start + span / 2
        half, offset = norm(span[:, :2]) / 2, points - middle_point[:, :2]
        aside = divide(dot(offset, span[:, :2]), 2 * half)
        onward = np.sqrt(np.maximum(dot(offset, offset) - aside**2, 0)) * ((before < 0) | (after >= 0))
        shoulder = SHOULDER * runs.width[run]
        outside = np.maximum(np.abs(aside) - half, 0)
        level = middle_point[:, 2] + span[:, 2] * divide(
            np.clip(aside, -half - shoulder, half + shoulder), 2 * half
        )
        if runs.is_river.any():
            trough = _RIVER_DEPTH * 2 * half * np.maximum(1 - divide(aside, half) ** 4, 0)
            level += runs.is_river[run] * (
                _FREEBOARD * runs.width[run] * smoothstep(2 * outside / shoulder - 1) - trough
            )
        return (
            level,
            aside,
            half,
            np.hypot(outside, onward),
            np.hypot(np.maximum(outside - shoulder, 0), onward),
        )


def _gaps(x: Floats, y: Floats, chord_x: Floats, chord_y: Floats) -> Floats:
    """From points to chords that start at the origin."""
    t = np.clip(divide(x * chord_x + y * chord_y, chord_x**2 + chord_y**2), 0, 1)
    return np.asarray(np.sqrt((x - t * chord_x) ** 2 + (y - t * chord_y) ** 2))


def _runs_of(bed: Bed, start: int) -> RunTable:
    """`start` is the number of its first ring among those of all beds."""
    middles, across, width = (bed.left + bed.right)[:, :2] / 2, unit((bed.right - bed.left)[:, :2]), bed.width
    forward, kinds = across[:, ::-1] * (-1, 1), bed.kinds()
    turned = running_sum(np.arccos(np.clip(dot(across[1:], across[:-1]), -1, 1)))
    changes = np.flatnonzero(np.diff(kinds)) + 1
    progress = np.floor(turned / _RUN_BEND + bed.along / (_RUN * width))
    bounds = np.unique([0, *changes, *np.flatnonzero(np.diff(progress)) + 1, len(middles) - 1])
    first, last = bounds[:-1], bounds[1:]

    ends = np.array([0, *changes, len(kinds)])
    stretch = np.searchsorted(changes, first, "right")
    gates = np.column_stack([ends[stretch], ends[stretch + 1]])
    beyond = np.pad(kinds, 1, "edge")[gates + (0, 1)]
    steeper = np.where(
        kinds[first, None] == TUNNEL, 1.0, np.array([_STEEPER[each] for each in range(3)])[beyond]
    )
    # Far round a bend, the road itself is beyond its gate.
    applies = (beyond != kinds[first, None]) & (np.abs(turned[gates] - turned[first, None]) < np.pi / 3)
    normals = forward[gates] * (steeper * applies * (-1, 1))[..., None]
    same = np.ones(len(first))
    height = bore_height(width, bed.tunnel_depth or 0.0)
    return RunTable(
        first + start,
        last + start,
        kinds[first],
        width * same,
        bed.slope * same,
        (same > 0) & bed.is_river,
        height * same,
        middles[gates] + normals * (kinds[first] == TUNNEL)[:, None, None] * 0.8 * PORTAL_INSET * width,
        normals,
    )
