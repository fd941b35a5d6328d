"""The size of a floating object."""

import numpy as np
from bpy.types import Object

from ...blender.bounds import bounds_of
from ...core.arrays import Floats

_POINT_REACH = 0.05
_THINNEST = 0.02  # Of the longest side: a flat footprint has no slope across it.
_NEAR = 0.25  # Of half the longest side: an origin no further than this from the bounds belongs to the hull.


def hull_of(body: Object) -> tuple[Floats, Floats]:
    """The centre and half the size of its bounds, in its own space."""
    if not (bounds := bounds_of(body)):
        return np.zeros(3), np.full(3, _POINT_REACH)
    low, high = bounds
    reach = (high - low) / 2
    return (low + high) / 2, np.maximum(reach, _THINNEST * reach.max() or _POINT_REACH)


def pivot_of(body: Object) -> Floats:
    """The point that floats, in its own space: the origin, or the centre on an axis where that is far off."""
    centre, reach = hull_of(body)
    return np.where(abs(centre) > reach + _NEAR * reach.max(), centre, 0.0)
