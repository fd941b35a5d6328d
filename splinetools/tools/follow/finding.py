"""Finds a model's wheels by their shape and place."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ...blender import context, objects
from ...blender.axes import axes_of, character_in
from ...blender.skeleton import armature_of, pose_bones
from ...core.arrays import Floats, norm
from ...core.rotations import unscaled
from ...engine.recipe import recipes_of
from ...engine.settings import REQUIRED, Settings, reference
from .resting import family, matrix_at_rest, points_at_rest
from .standing import facing_of


class Disc(NamedTuple):
    hub: Floats
    radius: float
    tread: float
    width: float
    axle: int
    """Which of the level axes it turns about."""
    is_round: bool

    @property
    def is_ball(self) -> bool:
        return self.width > 1.7 * self.radius and self.tread < self.width / 2


def disc_of(points: Floats) -> Disc:
    """The points are in right, forward and up."""
    low, high = points.min(axis=0), points.max(axis=0)
    hub, size = (low + high) / 2, high - low
    reaches = [float(norm(np.delete(points - hub, axle, axis=1)).max()) for axle in (0, 1)]
    axle = int(np.argmin(np.abs(size[[1, 0]] - size[2]) + np.abs(2 * np.array(reaches) - size[2])))
    radius = float(max(size[1 - axle], size[2])) / 2
    is_round = min(size[1 - axle], size[2]) > 1.7 * radius and reaches[axle] < 1.13 * radius
    plane = np.delete(points - hub, axle, axis=1)
    tread, width = points[norm(plane) >= 0.97 * reaches[axle], axle], float(size[axle])
    hub[axle] = (tread.min() + tread.max()) / 2  # A hub cap may stand out on one side.
    return Disc(hub, radius, float(np.ptp(tread)), width, axle, bool(is_round and width < 2.6 * radius))


def frame_of(body: Object, axes: Floats) -> Floats:
    """Its right, forward and up in the world, as it stood."""
    frame = unscaled(matrix_at_rest(body)[None, :3, :3])[0] @ axes
    return np.asarray(frame)


def _standing_frame(body: Object) -> Floats:
    return frame_of(body, axes_of(body, facing=facing_of(body)))


def _neighbours(body: Object) -> list[Object]:
    """Those that may be parts of the same model, though they do not hang on it. A character has none."""
    if character_in(body) and all(armature_of(each) for each in family(body) if each.type == "MESH"):
        return []
    rigs = (each for each in context.scene().objects if each.pose)
    shapes = {bone.custom_shape for rig in rigs for bone in pose_bones(rig)}
    roots = (each for each in context.scene().objects if each.parent == body.parent and each != body)
    free = (each for each in roots if all(recipe.tool.name == "bake" for recipe in recipes_of(each)))
    parts = (part for each in free if not objects.is_helper(each) for part in family(each))
    return [each for each in parts if each.type == "MESH" and each not in shapes and not armature_of(each)]


def _box(parts: Sequence[Object], frame: Floats) -> Floats:
    """From their bounds, which is quick for a terrain too."""
    matrices = map(matrix_at_rest, parts)
    corners = [
        np.array(each.bound_box) @ m[:3, :3].T + m[:3, 3] for each, m in zip(parts, matrices, strict=True)
    ]
    points = np.concatenate(corners) @ frame
    return np.array([points.min(axis=0), points.max(axis=0)])


def _within(parts: Sequence[Object], box: Floats, frame: Floats) -> list[Object]:
    return [
        each
        for each in parts
        if (np.abs(_box([each], frame) - box.mean(axis=0)) <= np.ptp(box, axis=0) / 2).all()
    ]


class _Vehicle(Settings):
    vehicle: Object = reference(REQUIRED, "The body, or what all its parts hang on")


def find_wheels(vehicle: Object) -> list[Object]:
    """Its round parts that it stands on, whatever their names, origins and parents. A spare wheel is none."""
    context.view_layer().update()
    body = _Vehicle(vehicle).vehicle
    frame, own = _standing_frame(body), [each for each in family(body) if each.type == "MESH"]
    if not own:
        return []
    box = _box(own, frame)
    around = box + np.outer((-1, 1), 0.4 * np.ptp(box, axis=0).max() * np.array([1, 1, 1.5]))
    for parts in (own, own + _within(_neighbours(body), around, frame)):
        points = {each: points_at_rest(each) @ frame for each in parts if each != body}
        discs = {
            each: disc for each, some in points.items() if len(some) > 9 and (disc := disc_of(some)).is_round
        }
        # A loose one must at least touch the body's outline, or it is a trailer's or another car's.
        discs = {
            each: disc
            for each, disc in discs.items()
            if (np.abs(disc.hub - box.mean(axis=0)) - np.ptp(box, axis=0) / 2 < 1.2 * disc.radius)[:2].all()
        }
        floor = min([box[0, 2], *(each.hub[2] - each.radius for each in discs.values())])
        tyres = [each for each in discs.values() if each.hub[2] - 1.3 * each.radius < floor]
        found = [each for each, disc in discs.items() if any(_is_on(disc, tyre) for tyre in tyres)]
        if len(found) == 1 and found[0] not in own and discs[found[0]].is_ball:
            return []
        if found:
            return sorted(
                (e for e in found if not any(e in other.children_recursive for other in found)),
                key=lambda e: e.name,
            )
    return []


def _is_on(disc: Disc, tyre: Disc) -> bool:
    """As its rim is, or the tyre itself."""
    offset = disc.hub - tyre.hub
    return bool(
        abs(offset[tyre.axle]) <= tyre.width and norm(np.delete(offset, tyre.axle)) < 0.15 * tyre.radius
    )


def loose_parts(body: Object, wheels: Sequence[Object], taken: Sequence[Object]) -> list[Object]:
    """Of a model with no common parent: the other meshes within its outline."""
    own, frame = family(body), _standing_frame(body)
    if all(each in own for each in wheels) or not any(each.type == "MESH" for each in own):
        return []
    box = _box([each for each in own if each.type == "MESH"], frame)
    box[0, 2] = min(box[0, 2], _box(wheels, frame)[0, 2])
    box += np.outer((-1, 1), 0.08 * np.ptp(box, axis=0))
    others = {part for each in (*wheels, *taken) for part in family(each)}
    found = _within([each for each in _neighbours(body) if each not in others], box, frame)
    return [each for each in found if each.parent not in found]


def is_trailer(body: Object, wheels: Sequence[Object]) -> bool:
    """Whether its origin is a hitch: at its front, off the ground, and well ahead of all its wheels."""
    if not wheels:
        return False
    frame = _standing_frame(body)
    box, tyres = (
        _box([each for each in (*family(body), *wheels) if each.type == "MESH"], frame),
        _box(wheels, frame),
    )
    _, ahead, height = matrix_at_rest(body)[:3, 3] @ frame
    return bool(
        ahead - tyres[1, 1] > 0.2 * np.ptp(box[:, 1]) and height - tyres[0, 2] > 0.2 * np.ptp(tyres[:, 2])
    )
