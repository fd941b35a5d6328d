"""Where each wheel touches a surface that may be rough."""

import numpy as np

from ..arrays import Bools, Floats, divide, dot
from .chassis import EVERY, Surface, Wheels

_PROBE = 0.6  # Radians round a tyre, ahead and behind, at which its shoulders feel for the surface.
_AHEAD, _ASIDE = np.array([(-1, -1, 1, 1), (-1, 1, -1, 1)])[..., None, None]
_HOLLOW, _RIDGE, _CORNER = np.radians([12, 6, 3])
"""Up to these changes of slope, the planes that the probes find give the contact to 2% of a radius."""
_STEP = 0.01  # Of a radius.
_SQUARE = np.sin(np.radians(2.5))  # Up to this slope across its tread, a wheel stays square to its chassis.
_NEAR, _AROUND = np.linspace(-0.15, 0.15, 3), np.linspace(-1.5, 1.5, 25)
"""The angles at which a tyre feels again, where the surface is uneven, and where it is rough."""
_BATCH = 1000  # Wheels that do so at once. Each takes up to 125 points.


def contacts(wheels: Wheels, up: Floats, surface: Surface, most_camber: float) -> tuple[Floats, Floats]:
    """How far each wheel must rise to touch, and its camber to the right."""
    radii, shoulders, every = wheels.radii, wheels.shoulders, np.arange(len(wheels.radii))
    probes = (each for angle in (-_PROBE, _PROBE) for each in wheels.tread(angle, (-1, 1)))
    felt = (surface(each, every, EVERY) for each in probes)
    found = [
        (gap, *(dot(normal, each) for each in (wheels.forward, wheels.right, up))) for gap, normal in felt
    ]
    # Each is shaped (probes, wheels, moments), since numpy is slow along a short last axis.
    gaps, ahead, aside, upright = np.array(
        [[each.T for each in column] for column in zip(*found, strict=True)]
    )

    slope = divide(-(_ASIDE * gaps).mean(axis=0) * upright[0], shoulders)
    slope = slope.clip(aside.min(axis=0), aside.max(axis=0))  # The step of a kerb is no slope.
    cambers = np.arcsin(slope - slope.clip(-_SQUARE, _SQUARE)).clip(-most_camber, most_camber)

    # Each probe gives a plane. In a hollow the wheel stands on the highest, and on a ridge on the lowest.
    outwards = _AHEAD * radii * np.sin(_PROBE) * ahead + _ASIDE * shoulders * aside
    below = radii * np.cos(_PROBE) * np.sqrt(np.maximum(1 - ahead**2 - aside**2, 0))
    planes = gaps + divide(wheels.depth(aside - cambers) + outwards - below, upright)
    low, high, is_hollow = planes.min(axis=0), planes.max(axis=0), outwards.sum(axis=0) < 0
    rises = np.where(is_hollow, high, low)

    (along, is_split), (across, is_split_across) = _spread(ahead), _spread(aside)
    crease, middle = np.sqrt(along**2 + across**2), -np.arcsin(ahead.mean(axis=0).clip(-1, 1))
    is_step = high - low > radii * (along + _STEP) + shoulders * across
    is_past_probes = (np.abs(cambers) > _RIDGE) | (np.abs(middle) > _PROBE)
    is_rough = (crease > _HOLLOW) | is_step | is_past_probes
    is_uneven = np.where(is_split | is_split_across, crease > _CORNER, (crease > _RIDGE) & ~is_hollow)
    for chosen, centres, fan in ((is_uneven & ~is_rough, middle, _NEAR), (is_rough, 0 * middle, _AROUND)):
        places = np.argwhere(chosen & (radii > 0))
        for first in range(0, len(places), _BATCH):
            which, rows = places[first : first + _BATCH].T
            some = wheels.some(rows, which).cambered(cambers[which, rows])
            tread = some.tread(np.add.outer(centres[which, rows], fan)[..., None], np.linspace(-1, 1, 5))
            gaps = surface(np.hstack(tread), which[:, None], rows)[0]
            # Where a part of it is off the edge, there is nothing better to go by than the planes.
            least = np.where(np.isinf(gaps).any(axis=1), planes[:, which, rows].mean(axis=0), -np.inf)
            rises[which, rows] = np.maximum(gaps.max(axis=1), least)
    return rises.T, cambers.T


def _spread(slopes: Floats) -> tuple[Floats, Bools]:
    """How far the probes' slopes differ, and whether there are more than two."""
    low, high = slopes.min(axis=0), slopes.max(axis=0)
    return high - low, np.minimum(slopes - low, high - slopes).max(axis=0) > 1e-3
