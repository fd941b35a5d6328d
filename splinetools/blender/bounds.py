"""How large an object is, with what it carries."""

from collections.abc import Iterator

import numpy as np
from bpy.types import Object

from ..core.arrays import Floats, transform

_SOLID = {"MESH", "CURVE", "SURFACE", "FONT", "META"}


def bounds_of(body: Object) -> tuple[Floats, Floats] | None:
    """The low and the high corner, in its own space. None if it has no shape.

    An object without one of its own, such as the root of an imported model, has that of what it carries.
    """
    corners = list(_corners(body))
    return (np.min(corners, axis=(0, 1)), np.max(corners, axis=(0, 1))) if corners else None


def parts_of(body: Object) -> list[Object]:
    """The other objects that its bounds come from."""
    return [] if body.type in _SOLID else list(body.children_recursive)


def _corners(body: Object) -> Iterator[Floats]:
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
