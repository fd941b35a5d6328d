"""How large the thing is that is placed, for copies that are stretched to fit."""

import numpy as np
from bpy.types import Collection, Object

from ...blender.bounds import bounds_of
from ...blender.meshes import evaluated_positions
from ...blender.sampling import current_matrices
from ...core.arrays import Floats, box_corners, transform
from ...core.errors import SplineToolsError
from ...engine.recipe import AnyRecipe
from .family import families_of
from .fields import MESH_LIKE


def boxes_of(recipe: AnyRecipe) -> Floats:
    """The low and the high corner of each thing that a copy may be, as it is shown, about its origin."""
    return np.array([_box(each.objects, each.head) for each in families_of(recipe)])


def _box(members: list[Object], whole: Object | Collection) -> Floats:
    found = [transform(*each) for each in zip(current_matrices(members), map(_points, members), strict=True)]
    points = np.concatenate([np.empty((0, 3)), *found])
    if not len(points):
        raise SplineToolsError(f'"{whole.name}" has no size to stretch. Choose a mesh.')
    origin = current_matrices([whole])[0, :3, 3] if isinstance(whole, Object) else whole.instance_offset
    return np.asarray([points.min(axis=0), points.max(axis=0)] - np.array(origin))


def _points(member: Object) -> Floats:
    if member.type in MESH_LIKE:
        return evaluated_positions(member)
    box = bounds_of(member) if member.instance_collection else None
    return box_corners(*box) if box else np.empty((0, 3))
