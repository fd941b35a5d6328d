"""Where copies of something stand along a path."""

import math
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Triple, X, Z, cross, divide, dot, lerp, norm, running_sum, unit
from ..errors import SplineToolsError
from .limits import MAX_COPIES
from .mitres import Mitres
from .path_range import PathRange, Rings
from .sections import box_section


@dataclass(frozen=True)
class Mount:
    """How a copy stands on the path. Offsets are to the right, forwards and up."""

    side: str = "CENTRE"  # Or LEFT or RIGHT: the offset then counts from that edge of the path.
    offset: Triple = (0.0, 0.0, 0.0)
    upright: bool = False
    along_path: bool = False  # Whether lengths are those of the path, and not of the line beside it.

    def sideways(self, rings: Rings) -> Floats:
        edges = {"CENTRE": np.zeros(len(rings)), "LEFT": -rings.width_left, "RIGHT": rings.width_right}
        return edges[self.side] * rings.scale + self.offset[0]

    def points(self, span: PathRange, rings: Rings) -> Floats:
        """On the line that runs beside the path, which is mitred at corners as the edge of a road is."""
        sideways, lift = self.sideways(rings), self.offset[2]
        right, up = rings.right, rings.up
        if len(span.corners) and not self.along_path:
            right, up = self.mitres(span).axes(rings).swapaxes(0, 1)
        # The step aside follows the path's own slope, so that an upright post still meets a banked road.
        points: Floats = rings.position + sideways[:, None] * right + lift * (Z if self.upright else up)
        return points

    def mitres(self, span: PathRange) -> Mitres:
        sideways = np.abs(self.sideways(span.rings(span.corners))).max(initial=0)
        return Mitres(span, box_section(np.array([sideways, abs(self.offset[2])]) + 1e-6 * span.length))

    def axes(self, rings: Rings) -> Floats:
        """Right, forward and up, as the columns of a matrix for each ring."""
        if not self.upright:
            return np.stack([rings.right, rings.forward, rings.up], axis=-1)
        level = cross(rings.forward, Z)
        # Where the path climbs straight up, only its own right side shows a heading.
        right = unit(np.where(norm(level)[:, None] > 1e-6, level, rings.right * (1, 1, 0)), X)
        return np.stack([right, cross(Z, right), np.broadcast_to(Z, right.shape)], axis=-1)


class Lane:
    """The line that copies stand on. Inside a bend it is shorter than the path, and outside longer."""

    def __init__(self, span: PathRange, mount: Mount) -> None:
        self._distances, self._lengths = np.array([span.start, span.end]), np.array([0, span.length])
        is_beside = mount.side != "CENTRE" or mount.offset[0] or (mount.offset[2] and not mount.upright)
        if is_beside and not mount.along_path:
            self._measure(span, mount)
        self.length = float(self._lengths[-1])

    def _measure(self, span: PathRange, mount: Mount) -> None:
        stations = span.path.stations
        marks = np.concatenate([stations, stations + span.path.length, mount.mitres(span).reaches()])
        marks = np.unique(marks.clip(span.start, span.end))
        pieces = int(np.clip(4096 // len(marks), 1, 16))
        marks = np.unique(lerp(marks[:-1, None], marks[1:, None], np.arange(pieces) / pieces))
        rings = span.rings(np.append(marks, span.end))
        own, beside = np.diff(rings.position, axis=0), np.diff(mount.points(span, rings), axis=0)
        # Inside a bend that is tighter than the offset, the line runs backwards, and has no room.
        steps = np.diff(rings.distance) * divide(norm(beside), norm(own)) * (dot(own, beside) > 0)
        if steps.sum() > 1e-3 * span.length:
            self._distances, self._lengths = rings.distance, running_sum(steps)

    def distances(self, lengths: Floats) -> Floats:
        """Along the path, for these lengths from the start of the lane."""
        return np.asarray(np.interp(lengths, self._lengths, self._distances))


@dataclass(frozen=True)
class Scatter:
    """The most that each copy differs, either way."""

    offset: Triple = (0.0, 0.0, 0.0)
    rotation: Triple = (0.0, 0.0, 0.0)
    scale: float = 0.0
    seed: int = 0
    spline: int = 0  # Each of a curve's splines has an arrangement of its own.


@dataclass(frozen=True)
class Copies:
    distances: Floats
    matrices: Floats  # (copies, 4, 4), from right, forward and up into the world.
    picks: Floats  # From 0 to 1, for choosing one of several things.
    mount: Mount
    strays: Floats  # From the lane: to the right, straight on, and up.

    def poses(self, span: PathRange, distances: Floats) -> tuple[Floats, Floats]:
        return _poses(span, distances, self.mount, self.strays)


def refuse_too_many_copies(count: float, spacing: float | None) -> None:
    if count > MAX_COPIES:
        mend = "Lower count." if spacing is None else "Raise spacing."
        raise SplineToolsError(f"That makes {count:,.0f} copies, and the limit is {MAX_COPIES:,}. {mend}")


def spread(span: PathRange, lane: Lane, spacing: float | None, count: int | None) -> Floats:
    """A count includes both ends. A spacing is kept exactly, but on a loop it gives way, for equal gaps."""
    if spacing is not None:
        gaps = lane.length / spacing
        # A spacing that fits the path must reach its end, though Blender has rounded both.
        fit = max(round(gaps), 1) if span.closed else math.floor(gaps + min(1e-6 * gaps, 1e-3)) + 1
        count, step = min(fit, count or fit), lane.length / fit if span.closed else spacing
    else:
        assert count is not None
        step = lane.length / max(count - (not span.closed), 1)
    refuse_too_many_copies(count, spacing)
    return span.snapped(lane.distances(step * np.arange(count)), span.corners)


def _poses(span: PathRange, distances: Floats, mount: Mount, strays: Floats) -> tuple[Floats, Floats]:
    rings = span.rings(distances)
    axes = mount.axes(rings)
    aside = strays[:, :1] * rings.right + strays[:, 1:2] * rings.forward + strays[:, 2:] * axes[..., 2]
    return mount.points(span, rings) + aside, axes


def place_copies(span: PathRange, distances: Floats, mount: Mount, scatter: Scatter) -> Copies:
    # Drawn row by row, so that adding copies at the end leaves the others as they were.
    chance = np.random.default_rng([scatter.seed, scatter.spline]).uniform(-1, 1, (len(distances), 8))
    strays = chance[:, :3] * scatter.offset
    along = distances + strays[:, 1] + mount.offset[1]
    on_span = along % span.length if span.closed else np.clip(along, span.start, span.end)
    strays[:, 1] = 0 if span.closed else along - on_span

    matrices = np.tile(np.eye(4), (len(distances), 1, 1))
    matrices[:, :3, 3], axes = _poses(span, on_span, mount, strays)
    for axis in np.flatnonzero(scatter.rotation)[::-1]:
        axes = axes @ _turns(axis, chance[:, 3 + axis] * scatter.rotation[axis])
    matrices[:, :3, :3] = axes * (1 + chance[:, 6] * scatter.scale)[:, None, None]
    return Copies(on_span, matrices, (chance[:, 7] + 1) / 2, mount, strays)


def _turns(axis: int, angles: Floats) -> Floats:
    a, b = (axis + 1) % 3, (axis + 2) % 3
    turns = np.tile(np.eye(3), (len(angles), 1, 1))
    turns[:, a, a] = turns[:, b, b] = np.cos(angles)
    turns[:, b, a], turns[:, a, b] = np.sin(angles), -np.sin(angles)
    return turns
