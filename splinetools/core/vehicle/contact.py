"""Where each wheel touches a surface that may be rough."""

from functools import reduce

import numpy as np

from ..arrays import Floats, divide, dot, unit
from .chassis import EVERY, Surface, Wheels

_CREASE = np.cos(np.radians(3))  # A gentler one moves a wheel by under 1% of its radius.
_SHARP = np.cos(np.radians(12))
_FAN = np.linspace(-1.5, 1.5, 25)  # Where it feels for the ground at a sharp crease.
_SQUARE = np.sin(np.radians(2.5))  # Up to this slope across its tread, a wheel stays square to its chassis.
_PROBE = 0.6  # Radians round a tyre, ahead and behind, at which it feels for another slope.
_BATCH = 1000  # Wheels at sharp creases. Each takes 75 points.


def contacts(wheels: Wheels, surface: Surface, most_camber: float) -> tuple[Floats, Floats]:
    """How far each wheel must rise to touch, and its camber. Near a crease it tries both slopes."""
    every = np.arange(len(wheels.radii))
    behind, ahead = (surface(wheels.rim(each), every, EVERY) for each in (-_PROBE, _PROBE))
    middle, aside = wheels.lowest(behind[1], leans=False), wheels.right * wheels.shoulders
    left, right = (surface(each, every, EVERY) for each in (middle - aside, middle + aside))
    gaps, normals = zip(behind, ahead, left, right, strict=True)
    rises, cambers = reduce(np.maximum, gaps), np.zeros_like(gaps[0])
    creases = reduce(np.minimum, (dot(normals[0], each) for each in normals[1:]))
    is_askew = np.abs(dot(normals[2], wheels.right)) > (_SQUARE if most_camber else 1)
    rows, which = np.nonzero((creases < _CREASE) | is_askew)
    if not rows.size:
        return rises, cambers
    some, slopes = wheels.some(rows, which), np.stack([each[rows, which] for each in normals], axis=1)
    camber = _camber(some, (left[0] - right[0])[rows, which], slopes).clip(-most_camber, most_camber)
    some, slopes[:, 0] = some.cambered(camber), unit(slopes[:, 0] + slopes[:, 1])
    found = surface(some.lowest(slopes[:, :2]), which[:, None], rows)[0].max(axis=1)
    holds = np.abs(camber) < _SQUARE  # It has tilted so little that what was felt before still holds.
    rough = np.flatnonzero((creases[rows, which] < _SHARP) | ~holds)
    for first in range(0, len(rough), _BATCH):
        sharp = rough[first : first + _BATCH]
        tread = wheels.some(rows[sharp], which[sharp]).cambered(camber[sharp]).tread(_FAN)
        felt = surface(tread, which[sharp, None], rows[sharp])[0]
        found[sharp] = np.maximum(found[sharp], felt.max(axis=1))
        holds[sharp] |= np.isinf(felt).any(axis=1)  # Off the edge, there is nothing better to go by.
    rises[rows, which] = np.where(holds, np.maximum(found, rises[rows, which]), found)
    cambers[rows, which] = camber
    return rises, cambers


def _camber(wheels: Wheels, falls: Floats, normals: Floats) -> Floats:
    """To the right, as far as lays each tread on a surface that `falls` so from shoulder to shoulder."""
    slopes = dot(normals, wheels.right)
    slope = divide(falls * normals[:, -1, 2], 2 * wheels.shoulders.ravel())
    slope = slope.clip(slopes.min(axis=1), slopes.max(axis=1))  # The step of a kerb is no slope.
    return np.asarray(np.arcsin(slope - slope.clip(-_SQUARE, _SQUARE)))
