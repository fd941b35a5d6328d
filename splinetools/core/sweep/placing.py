"""Where copies of something stand along a path."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Floats, Ints, Triple, X, Y, Z, cross, divide, dot, lerp, norm, running_sum, unit
from ..errors import SplineToolsError, warn
from ..ground.surface import Ground
from .limits import MAX_COPIES
from .mitres import Mitres
from .path_range import PathRange, Rings
from .sections import box_section

FITTED_AXES = {"LENGTH": 1, "HEIGHT": 2}


@dataclass(frozen=True)
class Mount:
    """How a copy stands on the path. Offsets are to the right, forwards and up."""

    side: str = "CENTRE"  # Or LEFT or RIGHT: the offset then counts from that edge of the path.
    offset: Triple = (0.0, 0.0, 0.0)
    upright: bool = False
    along_path: bool = False  # Whether lengths are those of the path, and not of the line beside it.
    ground: Ground | None = None
    step_up: float = 0.0  # A floor that is at most this far over the path is still the one to stand on.
    fit: str = ""  # HEIGHT reaches from the path down to the ground, and LENGTH to the next place.

    @property
    def unlifted(self) -> "Mount":
        return replace(self, offset=(self.offset[0], 0.0, 0.0))

    def footing(self, points: Floats) -> tuple[Floats, Floats]:
        """The points on the ground, and its normals. One that has no ground stays where it is."""
        assert self.ground
        heights, normals = self.ground.under(points, self.step_up)
        is_missing = np.isnan(heights)
        if is_missing.any():
            x, y, _ = points[is_missing][0]
            what = "are left out" if self.fit == "HEIGHT" else "stay level with the path"
            warn(f"There is no ground near ({x:.4g}, {y:.4g}). The copies that have none {what}.")
        return np.column_stack([points[:, :2], np.where(is_missing, points[:, 2], heights)]), normals

    def grounded(self, span: PathRange, rings: Rings) -> Rings:
        """Raised or lowered, so that the line beside them is on the ground."""
        if self.ground is None:
            return rings
        points = self.unlifted.points(span, rings)
        return replace(rings, position=rings.position + self.footing(points)[0] - points)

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

    def lengths(self, distances: Floats) -> Floats:
        return np.asarray(np.interp(distances, self._distances, self._lengths))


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
    distances: Floats  # Of every place.
    shown: Ints  # The places that have a copy. The next three have a row for each of those.
    points: Floats
    turns: Floats  # (copies, 3, 3), from right, forward and up into the world.
    picks: Floats  # From 0 to 1, for choosing one of several things.
    mount: Mount
    strays: Floats  # From the lane: to the right, straight on, and up.

    def poses(self, span: PathRange, distances: Floats) -> tuple[Floats, Floats]:
        return _poses(span, distances, self.mount, self.strays)


def refuse_too_many_copies(count: float, spacing: float | None) -> None:
    if count > MAX_COPIES:
        mend = "Lower count." if spacing is None else "Raise spacing."
        raise SplineToolsError(f"That makes {count:,.0f} copies, and the limit is {MAX_COPIES:,}. {mend}")


def _poses(span: PathRange, distances: Floats, mount: Mount, strays: Floats) -> tuple[Floats, Floats]:
    """The axis along which a copy is fitted is as long as the copy must be."""
    rings = span.rings(distances)
    axes = mount.axes(rings)
    aside = strays[:, :1] * rings.right + strays[:, 1:2] * rings.forward
    points: Floats
    if mount.ground is None:
        points = mount.points(span, rings) + aside + strays[:, 2:] * axes[..., 2]
    elif mount.fit == "HEIGHT":
        tops = mount.points(span, rings) + aside + strays[:, 2:] * Z
        points = mount.footing(tops)[0]
        axes = axes * (1, 1, 0) + ((tops - points) * Z)[..., None] * Z
    else:
        points, normals = mount.footing(mount.unlifted.points(span, rings) + aside)
        if not mount.upright:
            axes = _frames(
                unit(rings.forward - Z * divide(dot(rings.forward, normals), normals[:, 2])[:, None]), normals
            )
        points += (mount.offset[2] + strays[:, 2:]) * Z
    if mount.fit == "LENGTH":
        chords = np.roll(points, -1, axis=0) - points
        ups = (
            Z if mount.upright or mount.ground else unit(axes[..., 2] + np.roll(axes[..., 2], -1, axis=0), Z)
        )
        axes = _frames(unit(chords, Y), ups)
        axes[..., 1] = chords
    return points, axes


def _frames(forward: Floats, up: Floats) -> Floats:
    right = unit(cross(forward, up), X)
    return np.stack([right, forward, cross(right, forward)], axis=-1)


def place_copies(
    span: PathRange, distances: Floats, mount: Mount, scatter: Scatter, boxes: Floats | None = None
) -> Copies:
    """A fit needs the `boxes` of what may be picked, in right, forward and up."""
    # Drawn row by row, so that adding copies at the end leaves the others as they were.
    chance = np.random.default_rng([scatter.seed, scatter.spline]).uniform(-1, 1, (len(distances), 8))
    strays, picks = chance[:, :3] * scatter.offset, (chance[:, 7] + 1) / 2
    along = distances + strays[:, 1] + mount.offset[1]
    on_span = along % span.length if span.closed else np.clip(along, span.start, span.end)
    strays[:, 1] = 0 if span.closed else along - on_span

    points, axes = _poses(span, on_span, mount, strays)
    scales = np.tile(1 + chance[:, 6:7] * scatter.scale, 3)
    shown, fitted = np.arange(len(distances)), FITTED_AXES.get(mount.fit)
    if fitted:
        assert boxes is not None
        low, high = _fitted_ends(boxes[(picks * len(boxes)).astype(int), :, fitted], mount.fit)
        lengths = axes[:, 2, 2] if mount.fit == "HEIGHT" else norm(axes[..., 1])
        lengths = np.where(
            (shown == len(shown) - 1) & (mount.fit == "LENGTH" and not span.closed), 0, lengths
        )
        shown = np.flatnonzero(lengths > 1e-4 * (high - low))
        points = points - axes[..., fitted] * (low / (high - low))[:, None]
        axes[..., fitted], scales[:, fitted] = unit(axes[..., fitted]), lengths / (high - low)
    for axis in np.flatnonzero(scatter.rotation)[::-1]:
        axes = axes @ _turns(axis, chance[:, 3 + axis] * scatter.rotation[axis])
    return Copies(on_span, shown, points[shown], (axes * scales[:, None])[shown], picks[shown], mount, strays)


def _fitted_ends(ends: Floats, fit: str) -> tuple[Floats, Floats]:
    low, high = ends.T
    if (high - low <= 1e-6 * np.abs(ends).max(initial=0)).any():
        mend = "Set forward to the axis that it lies along." if fit == "LENGTH" else "Stand it up."
        raise SplineToolsError(f"The object has no {fit.lower()} to stretch. {mend}")
    # What a pillar has a little below its origin is its footing, which goes into the ground.
    return np.where((fit == "HEIGHT") & (low < 0) & (-3 * low < high), 0, low), high


def _turns(axis: int, angles: Floats) -> Floats:
    a, b = (axis + 1) % 3, (axis + 2) % 3
    turns = np.tile(np.eye(3), (len(angles), 1, 1))
    turns[:, a, a] = turns[:, b, b] = np.cos(angles)
    turns[:, b, a], turns[:, a, b] = np.sin(angles), -np.sin(angles)
    return turns
