"""Where copies of something stand along a path."""

import math
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Triple, X, Z, cross, norm, unit
from ..errors import SplineToolsError
from .course import Course, Rings
from .limits import MAX_COPIES


@dataclass(frozen=True)
class Mount:
    """How a copy stands on the path. Offsets are to the right, forwards and up."""

    side: str = "CENTRE"  # Or LEFT or RIGHT: the offset then counts from that edge of the path.
    offset: Triple = (0.0, 0.0, 0.0)
    upright: bool = False

    def sideways(self, rings: Rings) -> Floats:
        edges = {"CENTRE": np.zeros(len(rings)), "LEFT": -rings.width_left, "RIGHT": rings.width_right}
        return edges[self.side] * rings.scale + self.offset[0]

    def axes(self, rings: Rings) -> Floats:
        """Right, forward and up, as the columns of a matrix for each ring."""
        if not self.upright:
            return np.stack([rings.right, rings.forward, rings.up], axis=-1)
        level = cross(rings.forward, Z)
        # Where the path climbs straight up, only its own right side shows a heading.
        right = unit(np.where(norm(level)[:, None] > 1e-6, level, rings.right * (1, 1, 0)), X)
        return np.stack([right, cross(Z, right), np.broadcast_to(Z, right.shape)], axis=-1)


@dataclass(frozen=True)
class Scatter:
    """The most that each copy differs, either way."""

    offset: Triple = (0.0, 0.0, 0.0)
    rotation: Triple = (0.0, 0.0, 0.0)
    scale: float = 0.0
    seed: int = 0


@dataclass(frozen=True)
class Copies:
    distances: Floats
    matrices: Floats  # (copies, 4, 4), from right, forward and up into the world.
    picks: Floats  # From 0 to 1, for choosing one of several things.


def refuse_too_many_copies(count: float, spacing: float | None) -> None:
    if count > MAX_COPIES:
        mend = "Lower count." if spacing is None else "Raise spacing."
        raise SplineToolsError(f"That makes {count:,.0f} copies, and the limit is {MAX_COPIES:,}. {mend}")


def spread(course: Course, spacing: float | None, count: int | None) -> Floats:
    """A count includes both ends. A spacing is kept exactly, but on a loop it gives way, for equal gaps."""
    if spacing is not None:
        gaps = course.length / spacing
        # A spacing that fits the path must reach its end, though Blender has rounded both.
        fit = max(round(gaps), 1) if course.closed else math.floor(gaps + min(1e-6 * gaps, 1e-3)) + 1
        count = min(fit, count or fit)
        refuse_too_many_copies(count, spacing)
        step = course.length / fit if course.closed else spacing
        return np.minimum(course.start + step * np.arange(count), course.end)
    assert count is not None
    refuse_too_many_copies(count, spacing)
    return course.evenly(count)[:count] if count > 1 else np.array([course.start])


def place_copies(course: Course, distances: Floats, mount: Mount, scatter: Scatter) -> Copies:
    # Drawn row by row, so that adding copies at the end leaves the others as they were.
    chance = np.random.default_rng(scatter.seed).uniform(-1, 1, (len(distances), 8))
    offsets = chance[:, :3] * scatter.offset
    along = distances + offsets[:, 1] + mount.offset[1]
    on_course = along % course.length if course.closed else np.clip(along, course.start, course.end)
    rings = course.rings(on_course)
    offsets += np.stack([mount.sideways(rings), along, np.full(len(rings), mount.offset[2])], axis=1)
    offsets[:, 1] = 0 if course.closed else along - on_course

    axes = mount.axes(rings)
    matrices = np.tile(np.eye(4), (len(rings), 1, 1))
    # The step aside follows the path's own slope, so that an upright post still meets a banked road.
    matrices[:, :3, 3] = rings.position + offsets[:, :1] * rings.right + offsets[:, 1:2] * rings.forward
    matrices[:, :3, 3] += offsets[:, 2:] * axes[..., 2]
    for axis in np.flatnonzero(scatter.rotation)[::-1]:
        axes = axes @ _turns(axis, chance[:, 3 + axis] * scatter.rotation[axis])
    matrices[:, :3, :3] = axes * (1 + chance[:, 6] * scatter.scale)[:, None, None]
    return Copies(on_course, matrices, (chance[:, 7] + 1) / 2)


def _turns(axis: int, angles: Floats) -> Floats:
    a, b = (axis + 1) % 3, (axis + 2) % 3
    turns = np.tile(np.eye(3), (len(angles), 1, 1))
    turns[:, a, a] = turns[:, b, b] = np.cos(angles)
    turns[:, b, a], turns[:, a, b] = np.sin(angles), -np.sin(angles)
    return turns
