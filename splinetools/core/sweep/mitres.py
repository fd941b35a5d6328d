"""Sharp corners, cut as a carpenter would: both legs end on the plane that halves the angle.

A point at depth d towards the inside of a corner of angle a slides d tan(a / 2) along its leg to
reach that plane. Rings close to the corner slide part of the way, so they never cross it, and the
legs keep their shape.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints, across, dot, norm
from .path_range import PathRange, Rings
from .sections import Section

MITRE_LIMIT = 4.0


class _Leg(NamedTuple):
    """One side of every corner."""

    inwards: Floats  # Across the leg, towards the inside of the corner.
    slide: Floats  # Where a point at unit depth moves, on the corner's own ring.
    roll: Floats  # Half of the twist between the two legs' frames.
    reach: Floats  # How far along the leg the corner is felt.


class Mitres:
    """`limit` is the most that a ring may be stretched. A sharper corner gets thinner instead."""

    def __init__(self, span: PathRange, section: Section, limit: float = MITRE_LIMIT) -> None:
        self.at = span.corners
        if not len(self.at):  # As on most paths, and numpy takes its time over empty arrays too.
            self.angles, self.limited, self._reshaped = np.zeros(0), np.zeros(0, bool), np.zeros(0, bool)
            return
        arriving, leaving = span.rings(self.at, before=True), span.rings(self.at)
        forward = arriving.forward
        sideways = across(leaving.forward, forward)
        self.angles = np.arctan2(norm(sideways), dot(forward, leaving.forward))
        turns_aside = norm(sideways)[:, None] > 1e-9
        inwards = np.where(turns_aside, sideways, arriving.right)
        inwards /= norm(inwards)[:, None]

        def turned(angles: Floats) -> Floats:
            direction: Floats = inwards * np.cos(angles)[:, None] - forward * np.sin(angles)[:, None]
            return direction

        half = self.angles / 2
        stretch = 1 / np.maximum(np.cos(half), 1 / limit)
        on_mitre, inwards_after = stretch[:, None] * turned(half), turned(self.angles)
        twist = (
            _bearing(inwards_after, leaving) - _bearing(inwards, arriving) + math.pi
        ) % math.tau - math.pi
        twisted = np.abs(twist) > 1e-3
        self.limited = np.cos(half) < 1 / limit
        self._reshaped = self.limited | twisted

        size = norm(np.abs(section.box(leaving)).max(axis=1)) * np.abs(leaving.scale)
        reach = 2 * size * (np.tan(half) + twisted) + 1e-12 * span.length
        gaps = np.diff(np.concatenate([[span.start], self.at, [span.end]]))
        self._arriving = _Leg(inwards, on_mitre - inwards, twist / 2, np.minimum(reach, gaps[:-1]))
        self._leaving = _Leg(inwards_after, on_mitre - inwards_after, -twist / 2, np.minimum(reach, gaps[1:]))

    def guards(self) -> Floats:
        """Where extra rings keep a corner's twist or thinning from spreading along its legs."""
        if not self._reshaped.any():
            return np.zeros(0)
        return self.reaches().compress(np.tile(self._reshaped, 2))

    def reaches(self) -> Floats:
        """Where each corner starts and ceases to be felt."""
        return (
            np.append(self.at - self._arriving.reach, self.at + self._leaving.reach)
            if len(self.at)
            else self.at
        )

    def aligned(self, rings: Rings, before: bool = False) -> Rings:
        """The rings, rolled near each corner so that its two legs meet point for point."""
        if not self._reshaped.any():
            return rings
        roll = np.zeros(len(rings))
        for leg, rows, corner, weight in self._felt(rings.distance, before):
            roll[rows] += weight * leg.roll[corner]
        return rings.rolled(roll)

    def axes(self, rings: Rings) -> Floats:
        """The directions of the profile's x and y, as (rings, 2, 3), slid towards the mitres."""
        rings = self.aligned(rings)
        axes = np.array([rings.right.T, rings.up.T]).transpose(2, 0, 1)
        for leg, rows, corner, weight in self._felt(rings.distance, before=False):
            depths = np.stack(
                [dot(axis[rows], leg.inwards[corner]) for axis in (rings.right, rings.up)], axis=1
            )
            axes[rows] += (weight[:, None] * depths)[..., None] * leg.slide[corner, None]
        return axes

    def _felt(self, distances: Floats, before: bool) -> Iterator[tuple[_Leg, Ints, Ints, Floats]]:
        """For the next corner and for the last: the rows that feel it, which it is, and how strongly."""
        if not len(self.at):
            return
        following = np.searchsorted(self.at, distances, "left" if before else "right")
        for leg, corners in ((self._arriving, following), (self._leaving, following - 1)):
            rows = np.flatnonzero((corners >= 0) & (corners < len(self.at)))
            away = np.abs(distances[rows] - self.at[corners[rows]])
            near = away < leg.reach[corners[rows]]
            corner = corners[rows[near]]
            yield leg, rows[near], corner, 1 - away[near] / leg.reach[corner]


def _bearing(direction: Floats, rings: Rings) -> Floats:
    return np.arctan2(dot(direction, rings.up), dot(direction, rings.right))
