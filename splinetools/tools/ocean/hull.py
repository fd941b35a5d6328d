"""The size of a floating object."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from bpy.types import Object

from ...core.arrays import Floats, transform

_SOLID = {"MESH", "CURVE", "SURFACE", "FONT", "META"}
_POINT_REACH = 0.05
_THINNEST = 0.02  # Of the longest side: a flat footprint has no slope across it.


def hull_of(body: Object) -> tuple[Floats, Floats]:
    """The centre and half the size of its bounds, in its own space."""
    corners = list(_corners(body))
    if not corners:
        return np.zeros(3), np.full(3, _POINT_REACH)
    low, high = np.min(corners, axis=(0, 1)), np.max(corners, axis=(0, 1))
    reach = (high - low) / 2
    return (low + high) / 2, np.maximum(reach, _THINNEST * reach.max() or _POINT_REACH)


def parts_of(body: Object) -> list[Object]:
    """The other objects that its size comes from."""
    return [] if body.type in _SOLID else list(body.children_recursive)


def _corners(body: Any) -> Iterator[Floats]:
    """An object without a shape, such as the root of an imported model, has that of what it carries."""
    if body.type in _SOLID:
        yield np.array(body.bound_box)
        return
    for child in body.children:
        placed = np.array(child.matrix_parent_inverse @ child.matrix_basis)
        yield from (transform(placed, box) for box in _corners(child))
    if collection := body.instance_collection:
        for part in collection.all_objects:
            if part.type in _SOLID:
                box = transform(np.array(part.matrix_world), np.array(part.bound_box))
                yield box - np.array(collection.instance_offset)
