"""How a rigid chassis lies on its tyres. In its own frame, x is right, y forward and z up."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints, Y, across, cross, divide, dot, norm, unit
from ..rotations import about

Surface = Callable[[Floats, Ints, Ints | slice], tuple[Floats, Floats]]
"""For (moments, n, 3) points near these wheels (-1: the chassis's origin), on these moments: how far the
surface is above each, and its normal. Off its edge that is minus infinity, unless `EVERY` moment is asked
for."""

EVERY = slice(None)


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


@dataclass(frozen=True)
class Wheels:
    """Each array is shaped (moments, wheels, 3), or spreads to that."""

    hubs: Floats
    right: Floats
    forward: Floats
    up: Floats
    radii: Floats
    shoulders: Floats

    @staticmethod
    def on(placed: Placed, tyres: Tyres, steering: Floats) -> "Wheels":
        # With the moments of each number in one piece of memory, as `rows_of` explains.
        right, forward, up = np.ascontiguousarray(placed.basis.T)[:, :, None]
        cos, sin = np.cos(steering.T, order="C"), np.sin(steering.T, order="C")
        x, y, z = tyres.hubs.T[..., None]
        hubs = right * x + forward * y + up * z + np.ascontiguousarray(placed.position.T)[:, None]
        right, forward = right * cos + forward * sin, forward * cos - right * sin
        return Wheels(hubs.T, right.T, forward.T, up.T, tyres.radii[:, None], tyres.widths[:, None] / 2)

    def some(self, rows: Ints, wheels: Ints) -> "Wheels":
        """One wheel to a row."""
        hubs, right, forward = (each[rows, wheels, None] for each in (self.hubs, self.right, self.forward))
        return Wheels(
            hubs, right, forward, self.up[rows], self.radii[wheels, None], self.shoulders[wheels, None]
        )

    @property
    def bases(self) -> Floats:
        return np.stack(np.broadcast_arrays(self.right, self.forward, self.up), axis=-1)

    def depth(self, aside: Floats) -> Floats:
        """From each hub to a plane that its tyre touches, whose normal is so far `aside`. A row a wheel."""
        return self.radii * np.sqrt(np.maximum(1 - aside**2, 0)) + self.shoulders * np.abs(aside)

    def cambered(self, angles: Floats) -> "Wheels":
        angles = np.asfortranarray(angles.reshape(len(angles), -1, 1))  # Laid out as the others are.
        cos, sin = np.cos(angles), np.sin(angles)
        return replace(self, right=self.right * cos - self.up * sin, up=self.up * cos + self.right * sin)

    def tread(self, angles: Floats | float, sides: Iterable[float]) -> list[Floats]:
        """Its points at these angles ahead of its bottom. Its shoulders are the `sides` -1 and 1."""
        middle = (
            self.hubs + self.forward * (self.radii * np.sin(angles)) - self.up * (self.radii * np.cos(angles))
        )
        return [middle + self.right * (side * self.shoulders) for side in sides]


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
        for attempt in range(5):
            wheels = Wheels.on(self.placed(settling), tyres, steering)
            below = wheels.hubs - wheels.up * wheels.radii
            gaps, normals = surface(below, np.arange(len(tyres.hubs)), EVERY)
            # One that is free to take a plane's slope does so in one step. The wheels take up what is left.
            lies_flat = all(free) and not attempt
            if not lies_flat:
                sunk = wheels.depth(dot(normals, wheels.right).T).T - tyres.radii * dot(normals, wheels.up)
                gaps = gaps + divide(sunk, dot(normals, self.up[:, None]))
            change = gaps @ solve
            # On a slope the wheels are closer together, seen from above.
            settling += change * np.column_stack([np.sqrt(1 + settling[:, :2] ** 2), np.ones(len(change))])
            settling[:, :2] = settling[:, :2].clip(-2, 2)
            if norm(change[:, :2]).max() < (0.5 if lies_flat else 0.02):
                break
        return settling


def spins(steps: Floats, bases: Floats, radii: Floats) -> Floats:
    """The angle that each wheel has rolled, by the steps of its own hub."""
    forward = unit(bases[1:, ..., 1] + bases[:-1, ..., 1])
    return np.cumsum(np.pad(divide(dot(steps, forward), radii), ((1, 0), (0, 0))), axis=0)
