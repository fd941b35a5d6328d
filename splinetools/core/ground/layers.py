"""What lies under the top of a terrain: its underside, its walls and its caves.

Only the top is cut and filled. The rest is carved as if it lay higher by a `cover`, and is never raised.
So it stays where it is unless a cutting comes near, and then it keeps that far under the cutting.
"""

import numpy as np

from ..arrays import Bools, Floats, Ints, Z, cross, divide, norm
from .earthworks import SINK, Earthworks, Land
from .runs import ROUNDING
from .surface import Floors, Ground

COVER = 0.25
"""As a share of the widest road's width. It is far more than a mesh may miss a slope by."""
_WALL = 0.01
"""A tilt is the z of a face's normal. Within this it is upright, whichever way rounding makes it look."""
_BASE = -0.3
"""Where a floor meets an underside, their tilts add up to less than this at the foot of a wall."""


class Layers:
    def __init__(self, ground: Ground, works: Earthworks) -> None:
        self._works, runs = works, works.runs
        self.is_near = ground.near(runs.low, runs.high)
        self.is_sheet = ground.is_sheet
        self.is_floor, self.is_wall = ground.is_floor, np.zeros(len(ground.triangles), bool)
        self.cover = COVER * runs.table.width.max()
        self.lowest = runs.lowest - self.cover - ROUNDING * runs.table.width.max()
        """Below this, only the top changes."""
        self.is_thin = False
        """Whether an underside is within reach of the works."""
        if self.is_sheet:
            return
        corners = ground.vertices[ground.triangles[self.is_near]]
        normals = cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        self._tilts = np.where(ground.looks_up, 1.0, -1.0)
        self._tilts[self.is_near] *= divide(np.abs(normals[:, 2]), norm(normals))
        self.is_floor, self.is_wall = self._tilts > _WALL, np.abs(self._tilts) <= _WALL
        self._floors = Floors(corners[self.is_floor[self.is_near]])
        self.is_thin = bool((corners[self._tilts[self.is_near] < -_WALL, :, 2] > self.lowest).any())

    def is_base(self, parts: Ints, sources: Ints, count: int) -> Bools:
        """Of `count` vertices or edges, those that no fill may lift. Each triangle has three `parts`."""
        if self.is_sheet:
            return np.zeros(count, bool)
        tilts, (most, least) = self._tilts[sources].repeat(3), np.zeros((2, count))
        np.maximum.at(most, parts.ravel(), tilts)
        np.minimum.at(least, parts.ravel(), tilts)
        return np.asarray(most + least < _BASE)

    def land(self, points: Floats, is_floor: Bools) -> tuple[Land, Bools]:
        """With the points that are under the top."""
        if self.is_sheet:
            return self._works.land(points), ~is_floor
        is_buried, step = ~is_floor, SINK * self._works.runs.least_width
        found, roofs, _ = self._floors.over(points[is_floor] + step * Z)
        lower = np.flatnonzero(is_floor)[found]
        is_buried[lower] = self._is_roofed(points[lower], roofs)
        land = self._works.land(points, self.cover * is_buried)
        # A floor is worked a little way in under an overhang, so that no slit opens at its lip. It keeps a
        # step lower there, because faces that coincide render black.
        land.height[lower] -= step * (land.height[lower] != points[lower, 2])
        return land, is_buried

    def may_uncover(self, points: Floats, heights: Floats) -> Bools:
        """The edges of the top that sink at one place, and at another are where an underside would not.

        Both arrays have a row for each edge's starts, its middles and its ends.
        """
        sinks = heights < points[..., 2]
        is_clear = ~sinks & sinks.any(axis=0)
        if len(asked := points[is_clear]):
            lowered = self._works.land(asked, np.full(len(asked), self.cover / 2)).height
            is_clear[is_clear.nonzero()] = lowered == asked[:, 2]
        return np.asarray(is_clear.any(axis=0))

    def _is_roofed(self, points: Floats, roofs: Floats) -> Bools:
        """Whether the floors at these heights over the points reach some way to each side."""
        halfway = np.column_stack([points[:, :2], (points[:, 2] + roofs) / 2])
        steps = self.cover * np.array([(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)])
        found = self._floors.over((halfway[:, None] + steps).reshape(-1, 3))[0]
        return np.asarray(np.bincount(found // len(steps), minlength=len(points)) == len(steps))
