"""How much room the members of a group take."""

import numpy as np
from bpy.types import Object

from ...blender.bounds import bounds_of, boxes_of
from ...core.arrays import Floats, box_corners, norm, transform, unit
from .group import COPY
from .resting import SOLID, family, matrix_at_rest, points_at_rest


def models_among(bodies: list[Object]) -> list[Object]:
    """A copy is as large as its leader, unless the user has scaled it."""
    leader, *others = bodies
    return [leader, *(each for each in others if not each.get(COPY) or each.scale != leader.scale)]


def offsets_of(body: Object) -> Floats:
    """From its origin to the points of all that it carries or instances, at rest in the world."""
    parts = family(body)
    points = [points_at_rest(*parts)]
    for each in parts:
        if each.instance_collection and (bounds := bounds_of(each)):
            points.append(transform(matrix_at_rest(each), box_corners(*bounds)))
    return np.asarray(np.concatenate(points) - matrix_at_rest(body)[:3, 3])


def reach_of(body: Object) -> float:
    return float(norm(offsets_of(body)).max(initial=0))


def length_of(body: Object, forward: Floats, will_bend: bool) -> float:
    """Along that axis of its own. A root without a shape is as long as what it carries."""
    axes = matrix_at_rest(body)[:3, :3]
    if body.type not in SOLID and len(offsets := offsets_of(body)):
        return float(np.ptp(offsets @ unit(axes @ forward)))
    return float(np.ptp(boxes_of([body], will_bend)[0], axis=0) * norm(axes.T) @ np.abs(forward))
