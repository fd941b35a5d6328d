"""The size of a floating object."""

import numpy as np
from bpy.types import Object

from ...blender.bounds import bounds_of
from ...core.arrays import Floats

_POINT_REACH = 0.05
_THINNEST = 0.02  # Of the longest side: a flat footprint has no slope across it.


def hull_of(body: Object) -> tuple[Floats, Floats]:
    """The centre and half the size of its bounds, in its own space."""
    if not (bounds := bounds_of(body)):
        return np.zeros(3), np.full(3, _POINT_REACH)
    low, high = bounds
    reach = (high - low) / 2
    return (low + high) / 2, np.maximum(reach, _THINNEST * reach.max() or _POINT_REACH)
