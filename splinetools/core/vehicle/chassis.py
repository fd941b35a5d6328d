"""How a rigid chassis lies on its tyres. In its own frame, x is right, y forward and z up."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints, Y, across, cross, divide, dot, norm, unit
from ..rotations import about

Surface = Callable[[Floats, Floats, Ints | slice], tuple[Floats, Floats]]
"""For (moments, n, 3) points about this far ahead, on these moments: how far the surface is above each,
and its normal."""

EVERY = slice(None)
_CREASE = np.cos(np.radians(1))  # A gentler one moves a wheel by under 0.5% of its radius.
_PROBE = 0.6  # Radians round a tyre, ahead and behind, at which it feels for another slope.


@dataclass(frozen=True)
class Tyres:
    """One row a wheel. A body without wheels has points of no radius."""

    hubs: Floats
    radii: Floats
    widths: Floats
    """Of their treads."""

    @property
    def is_single_track(self) -> bool:
        return bool(np.ptp(self.hubs[:, 0]) <= self.radii.max())

    @property
    def is_front(self) -> Floats:
        y = self.hubs[:, 1]
        return np.asarray(y > (y.min() + y.max()) / 2 + self.radii.max() / 4)

    @property
    def pivot(self) -> float:
        """The y of the axle that it turns about."""
        return float(self.hubs[self.is_front == 0, 1].mean())

    def steering(self, curvature: Floats, lean: Floats) -> Floats:
        """To the left, so that all axles point at one centre, as Ackermann's linkage has them."""
        x, ahead = self.hubs[:, 0], (self.hubs[:, 1] - self.pivot) * self.is_front
        curvature = curvature[:, None]
        return np.arctan2(ahead * curvature * np.cos(lean)[:, None], 1 + x * curvature) * self.is_front


class Placed(NamedTuple):
    """One row a moment. The columns of a basis are right, forward and up."""

    position: Floats
    basis: Floats

    def points(self, own: Floats) -> Floats:
        return np.asarray(self.position[:, None] + own @ self.basis.swapaxes(1, 2))


def tilted(forward: Floats, up: Floats, slopes: Floats) -> Floats:
    """A basis with this heading, which rises by `slopes` to the right and ahead."""
    ahead = unit(forward + slopes[:, 1:] * up)
    right = unit(across(cross(forward, up) + slopes[:, :1] * up, ahead))
    return np.stack([right, ahead, cross(right, ahead)], axis=-1)


def wheel_bases(basis: Floats, steering: Floats) -> Floats:
    """(moments, wheels, 3, 3)."""
    right, forward, up = (basis[:, None, :, column] for column in range(3))
    cos, sin = np.cos(steering)[..., None], np.sin(steering)[..., None]
    return np.stack(
        np.broadcast_arrays(right * cos + forward * sin, forward * cos - right * sin, up), axis=-1
    )


class _Wheels:
    def __init__(self, placed: Placed, tyres: Tyres, steering: Floats) -> None:
        self.hubs, self.bases = placed.points(tyres.hubs), wheel_bases(placed.basis, steering)
        self.radii, self.ahead = tyres.radii[:, None], tyres.hubs[:, 1]
        self._shoulders = np.minimum(tyres.widths / 2, tyres.radii / 4)[:, None]  # A wide edge gives way.

    def lowest(self, normals: Floats, rows: Ints | slice = EVERY) -> Floats:
        """Where each would touch a plane. One that leans does so with a shoulder."""
        axles = self.bases[rows, :, :, 0]
        side = np.sign(dot(normals, axles))[..., None]
        return self.hubs[rows] - self.radii * unit(across(normals, axles)) - axles * side * self._shoulders

    def rim(self, angle: float, rows: Ints | slice = EVERY) -> Floats:
        """Ahead of its lowest point it is the right shoulder, and behind it the left."""
        right, forward, up = np.moveaxis(self.bases[rows], -1, 0)
        around = self.radii * (forward * np.sin(angle) - up * np.cos(angle))
        return np.asarray(self.hubs[rows] + around + right * self._shoulders * np.sign(angle))


def lifts(placed: Placed, tyres: Tyres, steering: Floats, surface: Surface) -> Floats:
    """How far each wheel must rise to touch. Near a crease it tries the slope on either side."""
    wheels = _Wheels(placed, tyres, steering)
    (behind, first), (ahead, second) = (
        surface(wheels.rim(each), wheels.ahead, EVERY) for each in (-_PROBE, _PROBE)
    )
    below, third = surface(wheels.lowest(first), wheels.ahead, EVERY)
    found = np.maximum(below, np.maximum(behind, ahead))
    rows = np.flatnonzero((np.minimum(dot(first, second), dot(first, third)) < _CREASE).any(axis=1))
    if rows.size:
        points = [wheels.lowest(each[rows], rows) for each in (second, third, unit(first + second))]
        for each in (*points, *(wheels.rim(side * 1e-9, rows) for side in (-1, 1))):
            found[rows] = np.maximum(found[rows], surface(each, wheels.ahead, rows)[0])
    return found


@dataclass(frozen=True)
class Stand:
    """Where a chassis is on each moment, before it has met the surface."""

    position: Floats
    forward: Floats
    up: Floats
    lean: Floats
    """To the right, about the line on which its tyres touch."""

    def placed(self, settling: Floats) -> Placed:
        """`settling` is its two slopes and its rise."""
        basis = tilted(self.forward, self.up, settling[:, :2])
        position = self.position + settling[:, 2:] * self.up
        return Placed(position, basis @ about(Y, self.lean) if self.lean.any() else basis)

    def settled(
        self, tyres: Tyres, steering: Floats, surface: Surface, free: tuple[bool, bool, bool]
    ) -> Floats:
        """The `settling` that lifts its wheels least. Of roll, pitch and rise, only some may be `free`."""
        design = np.column_stack([tyres.hubs[:, :2], np.ones(len(tyres.hubs))]) * free
        solve, settling = np.linalg.pinv(design, 1e-6).T, np.zeros((len(self.position), 3))
        for _ in range(5):
            wheels = _Wheels(self.placed(settling), tyres, steering)
            gaps, normals = surface(below := wheels.rim(0), wheels.ahead, EVERY)
            beyond = divide(dot(wheels.lowest(normals) - below, normals), dot(normals, self.up[:, None]))
            change = (gaps - beyond) @ solve
            # On a slope the wheels are closer together, seen from above.
            settling += change * np.column_stack([np.sqrt(1 + settling[:, :2] ** 2), np.ones(len(change))])
            settling[:, :2] = settling[:, :2].clip(-2, 2)
            if norm(change[:, :2]).max() < 0.02:
                break
        return settling


def spins(hubs: Floats, bases: Floats, radii: Floats) -> Floats:
    """The angle that each wheel has rolled, by its own way."""
    forward = unit(bases[1:, ..., 1] + bases[:-1, ..., 1])
    return np.cumsum(np.pad(divide(dot(np.diff(hubs, axis=0), forward), radii), ((1, 0), (0, 0))), axis=0)
