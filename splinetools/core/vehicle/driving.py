"""The motion of a vehicle, its trailers and all their wheels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints, Y, Z, cross, divide, dot, norm
from ..follow.stance import lean
from ..ground.surface import Floors, Ground
from ..rotations import about
from .chassis import EVERY, Placed, Stand, Surface, Tyres, Wheels, lifts, spins
from .springs import TRAVEL, Springs
from .tracking import Course, swings


@dataclass(frozen=True)
class Unit:
    """The first is measured from the ground between its axles, and a trailer from its hitch."""

    tyres: Tyres
    hitch: Floats
    """Where the next one hangs."""

    @property
    def has_wheels(self) -> bool:
        return bool(self.tyres.radii.any())


class Motion(NamedTuple):
    body: Placed
    hubs: Floats
    wheel_bases: Floats
    """Steered, but not spun."""
    spins: Floats


@dataclass(frozen=True)
class Drive:
    course: Course
    ground: Ground | None
    step_up: float
    gravity: float
    """In units a frame squared."""
    springs: Springs | None
    bank: float
    bank_window: float
    height: float
    upright: bool
    loops: bool

    def motions(self, units: Sequence[Unit], outwards: Floats, jumps: Sequence[int]) -> list[Motion]:
        """`outwards` is its distance from the route's start on each frame. At `jumps` it starts again."""
        if len(jumps):
            parts = [self.motions(units, each, ()) for each in np.split(outwards, jumps)]
            return [_joined(each) for each in zip(*parts, strict=True)]
        if len(outwards) < 3:
            return [
                _first(each, len(outwards))
                for each in self.motions(units, np.pad(outwards, (0, 2), "edge"), ())
            ]
        size = float(norm(units[0].tyres.hubs).max())
        links = [
            (max(-each.tyres.pivot, 0.02 * size), complex(each.hitch[1], -each.hitch[0])) for each in units
        ]
        position, forward, up = self.course.at(outwards)
        angles, lag = swings(self.course, outwards, forward, links)
        span = sum(length + abs(hitch) for length, hitch in links) + 3 * size
        floors = self.ground.around(position, span) if self.ground else None
        found: list[Motion] = []
        behind, curvature = 0.0, np.tan(((lag + np.pi) % (2 * np.pi) - np.pi).clip(-1.4, 1.4)) / links[0][0]
        for unit, angle, (_, hitch) in zip(units, angles, links, strict=True):
            heading = forward * np.cos(angle)[:, None] + cross(up, forward) * np.sin(angle)[:, None]
            on_course = self.course.at(outwards + behind)[0] if found else position
            surface = self._surface(floors, outwards + behind, on_course, up)
            found.append(self._motion(unit, position, heading, up, curvature, surface, is_towed=bool(found)))
            position, behind = found[-1].body.points(unit.hitch[None])[:, 0], behind + hitch.real
        return found

    def _surface(self, floors: Floors | None, outwards: Floats, position: Floats, up: Floats) -> Surface:
        def beneath(points: Floats, ahead: Floats, rows: Ints | slice) -> tuple[Floats, Floats]:
            origins, _, normals = (
                each.reshape(points.shape) for each in self.course.at((outwards[rows, None] + ahead).ravel())
            )
            return divide(dot(origins - points, normals), dot(normals, up[rows, None])) + self.height, normals

        if floors is None:
            return beneath
        own = floors.along(position, self.step_up).height
        own = np.where(np.isnan(own), position[:, 2], own)

        def on_ground(points: Floats, ahead: Floats, rows: Ints | slice) -> tuple[Floats, Floats]:
            """The floor that the course is on. Off its edge, a wheel keeps its height and its slope."""
            probes, away = points.copy(), norm((points - position[rows, None])[..., :2])
            probes[..., 2] = own[rows, None] + 0.7 * away
            heights, normals = floors.under(probes.reshape(-1, 3), self.step_up)
            over = heights.reshape(points.shape[:2]) - own[rows, None]
            over[np.abs(over) > self.step_up + 3 * away] = np.nan  # A hill over a tunnel, or under a bridge.
            normals = normals.reshape(points.shape)
            if rows is EVERY:
                _bridge_gaps(over, normals)
            else:  # Moments far apart say nothing of each other.
                over[np.isnan(over)] = -np.inf
            return own[rows, None] + over + self.height - points[..., 2], normals

        return on_ground

    def _motion(
        self,
        unit: Unit,
        position: Floats,
        heading: Floats,
        up: Floats,
        curvature: Floats,
        surface: Surface,
        is_towed: bool,
    ) -> Motion:
        tyres, none = unit.tyres, np.zeros(len(position))
        is_bike = unit.has_wheels and tyres.is_single_track and not is_towed
        speeds = norm(np.gradient(position, axis=0))
        if self.loops:
            speeds[[0, -1]] = speeds[[0, -1]].mean()
        leaning = lean(-curvature, speeds, self.gravity, self.bank_window, self.loops) * (
            self.bank or is_bike
        )
        stand = Stand(position, heading, up, leaning if is_bike else none)
        steering = tyres.steering(curvature * (unit.has_wheels and not is_towed), stand.lean)
        tilts = not self.upright or is_towed
        free = tilts and not (unit.has_wheels and tyres.is_single_track), tilts, not is_towed
        settling = resting = stand.settled(tyres, steering, surface, free)
        if not (unit.has_wheels or is_towed):  # It stands on its origin.
            settling[:, 2] = surface(position[:, None], np.zeros(1), EVERY)[0][:, 0]
        travel = TRAVEL * float(tyres.radii.mean() or 0.2 * norm(tyres.hubs).max())
        if self.springs and self.ground and not is_towed:
            settling = self.springs.flown(settling, position @ Z + settling[:, 2], position, travel)
        elif self.springs and self.ground:  # Its axle flies, and it turns about the hitch.
            length = -tyres.pivot
            heights = position @ Z - length * np.sin(np.arctan(settling[:, 1]))
            flight = self.springs.flown(0 * settling, heights, position, travel)[:, 2]
            settling = settling.copy()
            settling[:, 1] = np.tan(np.arcsin(((position @ Z - heights - flight) / length).clip(-0.9, 0.9)))
        is_down = np.abs(settling - resting).max(axis=1) < 1e-9
        chassis = body = stand.placed(settling)
        if not is_towed:
            if self.springs:
                reach = np.abs(tyres.hubs[:, :2]).max(axis=0) + (
                    1e9 * is_bike,
                    0,
                )  # A bike does not roll on them.
                body = self.springs.sprung(chassis, reach, travel, is_down * 1.0)
            if self.bank and not is_bike:
                body = Placed(body.position, body.basis @ about(Y, leaning))
        wheels = Wheels.on(chassis, tyres, steering)
        rises = lifts(wheels, tyres.hubs[:, 1], surface)
        rises = np.where(is_down[:, None], rises, np.maximum(rises, -travel))
        hubs, bases = wheels.hubs + rises[..., None] * up[:, None], wheels.bases
        return Motion(body, hubs, bases, spins(hubs, bases, tyres.radii))


def _bridge_gaps(heights: Floats, normals: Floats) -> None:
    """Fills in the moments on which a wheel has no height, from those on which it has."""
    is_off = np.isnan(heights)
    heights[is_off] = 0.0
    for wheel in np.flatnonzero(is_off.any(axis=0) & ~is_off.all(axis=0)).tolist():
        known = np.flatnonzero(~is_off[:, wheel])
        for column in (heights[:, wheel], *normals[:, wheel].T):
            column[:] = np.interp(np.arange(len(column)), known, column[known])
        normals[:, wheel] /= norm(normals[:, wheel])[:, None]


def _joined(parts: Sequence[Motion]) -> Motion:
    position, basis, *rest = map(
        np.concatenate, zip(*((*each.body, *each[1:]) for each in parts), strict=True)
    )
    return Motion(Placed(position, basis), *rest)


def _first(motion: Motion, count: int) -> Motion:
    position, basis, *rest = (
        each[:count] for each in (*motion.body, motion.hubs, motion.wheel_bases, motion.spins)
    )
    return Motion(Placed(position, basis), *rest)
