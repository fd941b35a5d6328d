"""How large an object is, with what it carries. It is the same whichever frame is shown."""

from collections.abc import Iterator, Sequence
from contextlib import closing

import numpy as np
from bpy.types import Object

from ..core.arrays import Floats, box_corners, transform
from . import context
from .dependencies import Part, animation_of, changes_over_time, direct, shape_of
from .meshes import evaluated_positions, positions_of
from .sampling import evaluated_frames
from .types import Struct, mesh_of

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


def boxes_of(bodies: Sequence[Object], will_bend: bool = False) -> list[Floats]:
    """Eight corners of each, in its own space. A shape that changes is taken on the scene's first frame."""
    boxes = {each: np.array(each.bound_box) for each in bodies}
    changing = [each for each in bodies if _may_deform(each) and changes_over_time([shape_of(each)])]
    modelled = {each for each in changing if _is_laid_in_the_world(each)}
    modelled |= {each for each in bodies if will_bend and each.type == "MESH" and mesh_of(each).vertices}
    for each in modelled:
        points = positions_of(mesh_of(each))
        boxes[each] = box_corners(points.min(axis=0), points.max(axis=0))
    if sampled := [each for each in changing if each not in modelled]:
        with closing(evaluated_frames(sampled, [context.scene().frame_start])) as depsgraphs:
            depsgraph = next(depsgraphs)
            boxes |= {each: np.array(each.evaluated_get(depsgraph).bound_box) for each in sampled}
    return [boxes[each] for each in bodies]


def points_of(body: Object) -> Floats:
    """Its vertices, in its own space. A shape that changes is taken on the scene's first frame."""
    if not (_may_deform(body) and changes_over_time([shape_of(body)])):
        return evaluated_positions(body)
    with closing(evaluated_frames([body], [context.scene().frame_start])) as depsgraphs:
        mesh = body.evaluated_get(next(depsgraphs)).to_mesh()  # It goes with the depsgraph.
        return positions_of(mesh).astype(float) if mesh else np.zeros((0, 3))


def _may_deform(body: Struct) -> bool:
    return bool(body.type != "MESH" or body.modifiers or body.data.shape_keys)


def _is_laid_in_the_world(body: Struct) -> bool:
    """As a mesh that bends along a path is. It counts as modelled, or its size would hang on its place."""
    has_nodes = body.type == "MESH" and any(each.type == "NODES" for each in body.modifiers)
    return bool(has_nodes and body.data.vertices and Part(body) in direct(shape_of(body)))


def _corners(body: Object) -> Iterator[Floats]:
    if body.type in _SOLID:
        yield from boxes_of([body])
        return
    boxes = {child: list(_corners(child)) for child in body.children}
    # A propeller or an oar adds nothing, unless all is keyed.
    still = [each for each in boxes if boxes[each] and not animation_of(Part(each)).curves]
    for child in still or boxes:
        placed = np.array(child.matrix_parent_inverse @ child.matrix_basis)
        yield from (transform(placed, box) for box in boxes[child])
    if collection := body.instance_collection:
        parts = [each for each in collection.all_objects if each.type in _SOLID]
        for part, box in zip(parts, boxes_of(parts), strict=True):
            yield transform(np.array(part.matrix_world), box) - np.array(collection.instance_offset)
