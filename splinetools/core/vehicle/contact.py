"""Where each wheel touches a surface that may be rough.

Five probes on its tyre each find a plane. Where those planes disagree, or a bump could lie between
the probes, it feels again with more points.
The arrays here have a row a wheel and a column a moment, since numpy is slow along a short last axis.
"""

import numpy as np

from ..arrays import Bools, Floats, divide, dot
from ..ground.surface import Floors
from .chassis import EVERY, Surface, Wheels

_REACH = 0.6  # Radians round a tyre, from its bottom.
_PROBES = {0.0: (0,), -_REACH: (-1, 1), _REACH: (-1, 1)}
"""The sides of the tread that feel at each angle."""
_ANGLES, _SIDES = np.array([(at, side) for at in _PROBES for side in _PROBES[at]]).T[..., None, None]

_HOLLOW, _RIDGE, _CORNER = np.radians([12, 6, 3])
"""Up to these changes of slope, the planes give the contact to 2% of a radius."""
_STEP, _EDGE = 0.01, np.radians(20)  # A step of this share of a radius is an edge, and so is such a crease.
_BUMP = 0.02  # A lower one, as a share of a radius, is within what the planes miss anyway.
_SQUARE = np.sin(np.radians(2.5))  # Up to this slope across its tread, a wheel stays square to its chassis.

_NEAR, _AROUND, _FINE = (np.linspace(-far, far, count) for far, count in ((0.15, 3), (1.5, 25), (1.5, 121)))
"""The angles at which a tyre feels again: on an uneven surface, on a rough one, and at an edge."""
_ACROSS = np.linspace(-1, 1, 5)
_BATCH = 100_000  # Points.


def near_bumps(wheels: Wheels, floors: Floors) -> Bools:
    """Where a tyre may be on something so narrow that its probes miss it."""
    radii = wheels.radii[wheels.radii > 0]
    bumps = floors.bumps(np.sin(_REACH) * radii.max(), _BUMP * radii.min())
    reach = float(np.hypot(wheels.radii, wheels.shoulders).max())
    return bumps.are_near(wheels.hubs.T.reshape(3, -1).T, reach).reshape(len(wheels.radii), -1)


def contacts(
    wheels: Wheels, up: Floats, surface: Surface, most_camber: float, is_bumpy: Bools | bool
) -> tuple[Floats, Floats]:
    """For each moment and wheel: how far it must rise to touch, and its camber to the right."""
    radii, shoulders = wheels.radii, wheels.shoulders
    gaps, ahead, aside, upright = _probed(wheels, up, surface)
    slope = divide(-(_SIDES * gaps).sum(axis=0) * upright[0], 4 * shoulders)
    slope = slope.clip(aside.min(axis=0), aside.max(axis=0))  # The step of a kerb is no slope.
    cambers = np.arcsin(slope - slope.clip(-_SQUARE, _SQUARE)).clip(-most_camber, most_camber)

    # In a hollow the wheel stands on the highest plane, and on a ridge on the lowest.
    outwards = radii * np.sin(_ANGLES) * ahead + _SIDES * shoulders * aside
    below = radii * np.cos(_ANGLES) * np.sqrt(np.maximum(1 - ahead**2 - aside**2, 0))
    planes = gaps + divide(wheels.depth(aside - cambers) + outwards - below, upright)
    low, high, is_hollow = planes.min(axis=0), planes.max(axis=0), outwards.sum(axis=0) < 0
    rises = np.where(is_hollow, high, low)

    (along, is_split), (across, is_split_across) = _spread(ahead), _spread(aside)
    crease, angles = np.sqrt(along**2 + across**2), -np.arcsin(ahead.mean(axis=0).clip(-1, 1))
    is_edge = _near(high - low > radii * (along + _STEP) + shoulders * across, wheels) | (crease > _EDGE)
    is_edge |= is_bumpy
    is_rough = (crease > _HOLLOW) | (np.abs(cambers) > _RIDGE) | (np.abs(angles) > _REACH)
    is_uneven = np.where(is_split | is_split_across, crease > _CORNER, (crease > _RIDGE) & ~is_hollow)
    # Where a part of it is off the edge, there is nothing better to go by than the planes.
    if_off, has_tyre = planes.mean(axis=0), radii > 0
    for chosen, middles, fan in (
        (is_uneven & ~is_rough & ~is_edge, angles, _NEAR),
        (is_rough & ~is_edge, 0 * angles, _AROUND),
        (is_edge, 0 * angles, _FINE),
    ):
        places, count = np.argwhere(chosen & has_tyre), _BATCH // (len(fan) * len(_ACROSS))
        for first in range(0, len(places), count):
            at = which, rows = tuple(places[first : first + count].T)
            some = wheels.some(rows, which).cambered(cambers[at])
            tread = np.hstack(some.tread(np.add.outer(middles[at], fan)[..., None], _ACROSS))
            felt = surface(tread, which[:, None], rows)[0]
            rises[at] = np.maximum(
                felt.max(axis=1), np.where(np.isinf(felt).any(axis=1), if_off[at], -np.inf)
            )
    return rises.T, cambers.T


def _probed(wheels: Wheels, up: Floats, surface: Surface) -> Floats:
    """For each probe: how far the surface is over it, and how far its normal points ahead, aside and `up`."""
    every = np.arange(len(wheels.radii))
    found = np.empty((4, len(_ANGLES), len(every), len(wheels.hubs)))
    probes = (each for angle, sides in _PROBES.items() for each in wheels.tread(angle, sides))
    for number, probe in enumerate(probes):
        gaps, normals = surface(probe, every, EVERY)
        found[0, number] = gaps.T
        for row, axis in enumerate((wheels.forward, wheels.right, up), start=1):
            found[row, number] = dot(normals, axis).T
    return found


def _near(steps: Bools, wheels: Wheels) -> Bools:
    """With the moments around them: a tyre meets a high kerb before its probes do."""
    way = np.abs(dot(np.diff(wheels.hubs, axis=0, prepend=wheels.hubs[:1]), wheels.forward)).T.cumsum(axis=1)
    before = np.maximum.accumulate(np.where(steps, way, -np.inf), axis=1)
    after = np.minimum.accumulate(np.where(steps, way, np.inf)[:, ::-1], axis=1)[:, ::-1]
    return np.asarray(np.minimum(way - before, after - way) <= wheels.radii / 2)


def _spread(slopes: Floats) -> tuple[Floats, Bools]:
    """How far the probes' slopes differ, and whether there are more than two."""
    low, high = slopes.min(axis=0), slopes.max(axis=0)
    return high - low, np.minimum(slopes - low, high - slopes).max(axis=0) > 1e-3
