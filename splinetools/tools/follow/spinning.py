"""Keys for a wheel that is steered and sprung, and may turn several times a frame."""

import numpy as np
from bpy.types import Object

from ...blender import rollback
from ...blender.keys import fcurves_of
from ...blender.transforms import rotation_path
from ...core.arrays import Floats, norm, unit
from ...core.interpolate import Hermite
from ...core.rotations import about, continuous_eulers, slerp
from ...engine.recipe import AnyRecipe, recipes_of
from . import wheels
from .keying import KeysByPath, Reduction, channel_keys, rotation_keys
from .layers import Spun
from .resting import matrix_at_rest


def _own_axle(wheel: Object, axle: Floats) -> Floats:
    matrix = matrix_at_rest(wheel)[:3, :3]
    turned = matrix / np.array(wheel.scale)
    return np.asarray(unit(np.linalg.pinv(turned) @ axle) * np.sign(np.linalg.det(turned)))


def prepare(recipe: AnyRecipe) -> None:
    """A quaternion needs many keys for each turn, and an Euler angle one a frame, so a wheel gets those."""
    wheel = recipe.owner
    if wheel.rotation_mode == "QUATERNION" and not fcurves_of(wheel) and len(recipes_of(wheel)) == 1:
        Spun.of(recipe).rotation_mode = wheel.rotation_mode
        rollback.assign(wheel, "rotation_mode", "XYZ")


def keys(
    wheel: Object,
    frames: Floats,
    pose: tuple[Floats, Floats],
    at_rest: tuple[Floats, Floats],
    angles: Floats,
    repeats: bool,
    reduction: Reduction,
) -> KeysByPath:
    """`pose` is its own locations and rotations if it did not spin, and `at_rest` its hub and axle."""
    (locations, rotations), axle = pose, _own_axle(wheel, at_rest[1])
    hub = (np.linalg.pinv(matrix_at_rest(wheel)) @ np.append(at_rest[0], 1))[:3] * np.array(wheel.scale)
    orbits = norm(hub - axle * (hub @ axle)) > 0.01 * np.ptp(np.array(wheel.bound_box) * wheel.scale[:])
    angles = -angles * (wheels.closing_factor(float(angles[-1] - angles[0])) if repeats else 1)
    axis = int(np.abs(axle).argmax())
    if wheel.rotation_mode[0] == "XYZ"[axis] and abs(axle[axis]) > 0.99999 and not orbits:
        order = wheel.rotation_mode
        eulers = continuous_eulers(rotations, order, np.zeros(3))
        if np.abs(np.sin(eulers[:, "XYZ".index(order[1])])).max() < 0.95:  # Clear of gimbal lock.
            eulers[:, axis] += np.sign(axle[axis]) * angles
            return {
                "location": channel_keys(frames, locations, reduction.distance, reduction),
                rotation_path(wheel): channel_keys(frames, eulers, reduction.angle / 2.3, reduction),
            }
    steps = np.where(np.isin(frames[1:], reduction.jumps), 0, np.diff(angles))
    parts = wheels.parts_for(wheel, float(np.abs(steps).max()), len(frames), bool(orbits))
    moments = frames[0] + np.arange((len(frames) - 1) * parts + 1) / parts
    row = np.minimum(np.arange(len(moments)) // parts, len(frames) - 2)
    steered = slerp(rotations[row], rotations[row + 1], moments - frames[row])
    spun = steered @ about(axle, Hermite.through(frames, angles)(moments))
    turns = rotation_keys(wheel, moments, spun, Reduction())
    if not orbits:
        return {"location": channel_keys(frames, locations, reduction.distance, reduction)} | turns
    hubs = locations + rotations @ hub
    between = np.column_stack([Hermite(frames, each, np.gradient(each))(moments) for each in hubs.T])
    return {"location": channel_keys(moments, between - spun @ hub)} | turns
