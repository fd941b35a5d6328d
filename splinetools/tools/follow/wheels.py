"""Wheels that roll by the distance covered."""

import numpy as np
from bpy.types import Object

from ...blender import channels
from ...blender.bounds import bounds_of
from ...blender.sampling import current_matrices, world_matrices
from ...blender.transforms import rotation_path
from ...core.arrays import Floats, norm, unit
from ...core.errors import SplineToolsError
from ...core.interpolate import Hermite
from ...core.rotations import about
from .journey import Ride
from .keying import KeysByPath, Reduction, channel_keys, rotation_keys
from .layers import Layer

_LONGEST_STEP = np.pi / 4
"""A fast wheel turns more than once a frame, so it is sampled between frames too."""
_LONGEST_ORBIT_STEP = np.pi / 12
"""For a wheel whose origin is keyed round its hub."""
_OFF_CENTRE = 0.12
"""Of the radius. Up to this the origin is the hub: the bounds of a wheel with few sides are off centre."""
_MOST_SLIP = 0.05
MAX_A_FRAME, MAX_SAMPLES = 64, 5_000_000


def body_of(wheel: Object, bodies: list[Object]) -> Object:
    above = wheel.parent
    while above and above not in bodies:
        above = above.parent
    if above is None:
        raise SplineToolsError(
            f'The wheel "{wheel.name}" is not a child of "{bodies[0].name}". Parent it to the follower first.'
        )
    return above


def radius_of(wheel: Object) -> float:
    """Half its largest size. An empty takes that of its children."""
    parts = [wheel] if wheel.data else [each for each in wheel.children_recursive if each.data]
    sizes = [np.ptp(np.array(each.bound_box), axis=0) for each in parts] or [
        np.full(3, 2 * wheel.empty_display_size)
    ]
    scales = norm(current_matrices(parts or [wheel])[:, :3, :3].swapaxes(1, 2))
    return float(f"{(np.array(sizes) * scales).max() / 2:.4g}")


def hub_of(wheel: Object) -> Floats:
    """From its origin to the middle of its bounds, along its own axes, in its parent's measure."""
    low, high = np.array(bounds_of(wheel) or np.zeros((2, 3))) * np.array(wheel.scale)
    hub, sizes = (low + high) / 2, np.abs(high - low)
    off_axle = np.delete(hub, np.argmin(sizes))
    return np.round(hub, 6) + 0.0 if norm(off_axle) > _OFF_CENTRE * sizes.max() / 2 else np.zeros(3)


def closing_factor(angle: float) -> float:
    """One that gives a lap whole turns, so that it has no seam, unless the wheel would be seen to slip."""
    turns = abs(angle) / (2 * np.pi)
    whole = max(round(turns), 1)
    return whole / turns if abs(turns / whole - 1) <= _MOST_SLIP else 1.0


def samples_a_frame(wheel: Object, ride: Ride, radius: float) -> int:
    if not radius:
        raise SplineToolsError(f'The wheel "{wheel.name}" has no size. Give wheel_radius.')
    return parts_for(
        wheel, np.abs(np.diff(ride.rolled)).max() / radius, len(ride.rolled), bool(hub_of(wheel).any())
    )


def parts_for(wheel: Object, fastest: float, frames: int, orbits: bool) -> int:
    """How many keys a frame it needs, at this angle a frame. Refuses a wheel that cannot be keyed."""
    step = _LONGEST_ORBIT_STEP if orbits else _LONGEST_STEP
    parts: int = 2 ** int(np.ceil(np.log2(max(1.0, fastest / step))))
    if parts > MAX_A_FRAME or parts * frames > MAX_SAMPLES:
        raise SplineToolsError(
            f'The wheel "{wheel.name}" would turn too fast to key: it can have {MAX_A_FRAME} keys a frame, '
            f"and {MAX_SAMPLES:,} in all. Check wheel_radius and the speed."
        )
    return parts


def wheel_keys(layer: Layer, body: Object, axes: Floats, ride: Ride, radius: float) -> KeysByPath:
    wheel, angles = layer.owner, ride.rolled / radius
    frames = ride.first_frame + np.arange(len(angles), dtype=float)
    parts = samples_a_frame(wheel, ride, radius)
    moments = frames[0] + np.arange((len(frames) - 1) * parts + 1) / parts
    spaces = channels.parent_spaces(wheel, frames[:1])
    assert spaces is not None
    space = (np.linalg.pinv(world_matrices([body], frames[:1])[0, 0]) @ spaces[0])[:3, :3]
    axle = np.round(unit(np.linalg.pinv(space) @ axes[:, 0]), 5) * np.sign(np.linalg.det(space))
    rest = channels.rotation_matrix(wheel, layer.values_at_rest(rotation_path(wheel)))
    matrices = about(unit(axle), -Hermite.through(frames, angles)(moments)) @ rest
    if not (hub := hub_of(wheel)).any():
        return rotation_keys(wheel, moments, matrices, Reduction(angle=2e-3))
    orbit = np.array(layer.values_at_rest("location")) + (rest - matrices) @ hub
    return {"location": channel_keys(moments, orbit)} | rotation_keys(wheel, moments, matrices, Reduction())
