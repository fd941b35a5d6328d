"""What is swept: something that gives the points of every ring."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..arrays import Floats, Ints
from .builtin import BuiltInShape
from .path_range import Rings
from .profile import SMOOTH_ANGLE, Outline, Profile


@dataclass(frozen=True)
class Cut:
    profile: Profile
    points: Floats  # (rings, points, 2), or (1, points, 2) where every ring is alike.


class Section(Protocol):
    @property
    def point_count(self) -> int:
        """Points in a ring, as far as that is known before cutting."""

    @property
    def unpredictable(self) -> bool:
        """Whether it may change anywhere along the path, and so needs evenly spaced rings."""

    def box(self, rings: Rings) -> Floats:
        """Roughly the lowest and the highest x and y of each ring, as (rings, 2, 2)."""

    def cut(self, rings: Rings) -> Cut:
        """Called once, with all the rings."""


@dataclass(frozen=True)
class FixedSection:
    """One profile all the way. With a `stretch`, its sides follow the path's widths."""

    profile: Profile
    stretch: Floats | None = None  # How far each point moves as the width grows by one.
    width: float = 1.0  # The width at which the profile is drawn.

    unpredictable = False

    @property
    def point_count(self) -> int:
        return len(self.profile.points)

    def box(self, rings: Rings) -> Floats:
        points = self.profile.points
        extremes = np.concatenate([points.argmin(axis=0), points.argmax(axis=0)])
        corners = self._points(rings, extremes)[:, range(4), (0, 1, 0, 1)]
        return np.broadcast_to(corners.reshape(-1, 2, 2), (len(rings), 2, 2))

    def cut(self, rings: Rings) -> Cut:
        return Cut(self.profile, self._points(rings, slice(None)))

    def _points(self, rings: Rings, which: Ints | slice) -> Floats:
        points = self.profile.points[which]
        if self.stretch is None:
            return points[None]
        left, right = rings.width_left, rings.width_right
        weights = np.stack([np.ones(len(rings)), left + right - self.width, (right - left) / 2], axis=1)
        terms = np.stack([points, self.stretch[which], np.broadcast_to((1.0, 0.0), points.shape)])
        return np.asarray(np.einsum("rk,kpa->rpa", weights.astype(np.float32), terms.astype(np.float32)))


@dataclass(frozen=True)
class OffsetSection:
    """Another, moved to the right and up by lengths that no taper changes."""

    section: Section
    offset: tuple[float, float]

    LEAST_SCALE = 1e-6
    """Rings must have some size, to carry the offset."""

    @property
    def point_count(self) -> int:
        return self.section.point_count

    @property
    def unpredictable(self) -> bool:
        return self.section.unpredictable

    def box(self, rings: Rings) -> Floats:
        return self.section.box(rings) + self._shifts(rings)

    def cut(self, rings: Rings) -> Cut:
        cut = self.section.cut(rings)
        return Cut(cut.profile, cut.points + self._shifts(rings))

    def _shifts(self, rings: Rings) -> Floats:
        scales = rings.scale if len(rings) and np.ptp(rings.scale) else rings.scale[:1]
        return np.asarray(self.offset / scales[:, None, None])


def box_section(reach: Floats) -> FixedSection:
    """Stands for anything that goes this far from the path, in x and in y."""
    return FixedSection(Profile([Outline(np.stack([-reach, reach]), closed=False)]))


def built_in_section(
    shape: BuiltInShape, follow_widths: bool, smooth_angle: float = SMOOTH_ANGLE
) -> FixedSection:
    profile = Profile(shape.outlines(shape.width), smooth_angle)
    if not follow_widths:
        return FixedSection(profile)
    doubled = np.concatenate([outline.points for outline in shape.outlines(2 * shape.width)])
    return FixedSection(profile, (doubled - profile.points) / shape.width, shape.width)


def fitted_section(outlines: Sequence[Outline], width: float, follow_widths: bool) -> FixedSection:
    """A drawing, centred and stretched from side to side to a width."""
    x = np.concatenate([outline.points[:, 0] for outline in outlines])
    middle, drawn_width = (x.min() + x.max()) / 2, np.ptp(x) or width
    fitted = [
        Outline((o.points - (middle, 0)) * (width / drawn_width, 1), o.closed, o.sharp, o.materials)
        for o in outlines
    ]
    profile = Profile(fitted)
    return FixedSection(profile, profile.points * (1 / width, 0) if follow_widths else None, width)
