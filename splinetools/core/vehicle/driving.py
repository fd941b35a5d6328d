"""The motion of a vehicle, its trailers and all their wheels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints, Y, Z, cross, divide, dot, norm
from ..follow.stance import lean
from ..ground.surface import Floors, Ground
from ..rotations import about
from .chassis import EVERY, Placed, Stand, Surface, Wheels, spins
from .contact import contacts, near_bumps
from .springs import TRAVEL, Springs
from .survey import Survey, Unit

_MOST_CAMBER = np.radians(20)


class Motion(NamedTuple):
    body: Placed
    hubs: Floats
    wheel_bases: Floats
    """Steered, but not spun."""
    spins: Floats


@dataclass(frozen=True)
class Drive:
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

    def motions(self, units: Sequence[Unit], survey: Survey, jumps: Sequence[int]) -> list[Motion]:
        """At the rows of `jumps` it starts again."""
        rows = np.arange(len(survey.points))
        if len(jumps):
            parts = [self.motions(units, survey.rows(each), ()) for each in np.split(rows, jumps)]
            return [_joined(each) for each in zip(*parts, strict=True)]
        if len(rows) < 3:
            longer = survey.rows(np.pad(rows, (0, 2), "edge"))
            return [_first(each, len(rows)) for each in self.motions(units, longer, ())]
        position, forward, up = survey.points[:, 0], survey.forwards[:, 0], survey.ups[:, 0]
        reach = max((norm(each.tyres.hubs) + each.tyres.radii + each.tyres.widths).max() for each in units)
        span = float(reach + sum(norm(each.hitch) for each in units))
        floors = self.ground.around(position, span) if self.ground else None
        found: list[Motion] = []
        last_wheel = len(units)
        for rank, (unit, angle) in enumerate(zip(units, survey.angles.T, strict=True)):
            heading = forward * np.cos(angle)[:, None] + cross(up, forward) * np.sin(angle)[:, None]
            wheels = last_wheel + np.arange(len(unit.tyres.hubs))
            last_wheel += len(wheels)
            if floors:
                surface = self._ground_surface(floors, survey.points[:, rank])
            else:
                surface = self._own_surface(survey, np.append(wheels, rank))
            found.append(self._motion(unit, survey, position, heading, surface, floors, is_towed=bool(found)))
            position = found[-1].body.points(unit.hitch[None])[:, 0]
        return found

    def _own_surface(self, survey: Survey, columns: Ints) -> Surface:
        origins, normals = survey.points[:, columns], survey.ups[:, columns]
        slants, moments = dot(normals, survey.ups[:, :1]), np.arange(len(origins))[:, None]

        def beneath(points: Floats, wheels: Ints, rows: Ints | slice) -> tuple[Floats, Floats]:
            origin, normal, slant = (each[moments[rows], wheels] for each in (origins, normals, slants))
            return divide(dot(origin - points, normal), slant) + self.height, normal

        return beneath

    def _ground_surface(self, floors: Floors, position: Floats) -> Surface:
        own = floors.along(position, self.step_up).height
        own = np.where(np.isnan(own), position[:, 2], own)

        def on_ground(points: Floats, wheels: Ints, rows: Ints | slice) -> tuple[Floats, Floats]:
            """The floor that the course is on. Off its edge, a wheel keeps its height and its slope."""
            # Wheel by wheel, since the floors are found sooner for points that lie in a row.
            x, y, z = np.ascontiguousarray(points.T)
            away = np.sqrt((x - position[rows, 0]) ** 2 + (y - position[rows, 1]) ** 2)
            probes = np.array([x, y, own[rows] + 0.7 * away]).reshape(3, -1).T
            heights, normals = floors.under(probes, self.step_up)
            over = heights.reshape(z.shape) - own[rows]
            over[np.abs(over) > self.step_up + 3 * away] = np.nan  # A hill over a tunnel, or under a bridge.
            over, normals = over.T, normals.T.reshape(3, *z.shape).T
            if rows is EVERY:
                _bridge_gaps(over, normals)
            else:  # Moments far apart say nothing of each other.
                over[np.isnan(over)] = -np.inf
            return own[rows, None] + over + self.height - z.T, normals

        return on_ground

    def _motion(
        self,
        unit: Unit,
        survey: Survey,
        position: Floats,
        heading: Floats,
        surface: Surface,
        floors: Floors | None,
        is_towed: bool,
    ) -> Motion:
        tyres, none, up, curvature = unit.tyres, np.zeros(len(position)), survey.ups[:, 0], survey.curvature
        is_bike = unit.has_wheels and tyres.is_single_track and not is_towed
        steps = np.pad(survey.steps(position[:, None])[:, 0], ((1, 1), (0, 0)), "edge")
        speeds = norm(steps[1:] + steps[:-1]) / 2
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
            settling[:, 2] = surface(position[:, None], np.array([-1]), EVERY)[0][:, 0]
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
        most_camber = _MOST_CAMBER * bool(self.ground and unit.has_wheels and free[0])
        is_bumpy = near_bumps(wheels, floors) if floors and unit.has_wheels else False
        rises, cambers = contacts(wheels, up[:, None], surface, most_camber, is_bumpy)
        if cambers.any():  # High in the air, its wheels hang square.
            wheels = wheels.cambered(
                cambers * np.where(is_down[:, None], 1, (4 + rises / travel).clip(0, 2) / 2)
            )
        rises = np.where(is_down[:, None], rises, np.maximum(rises, -travel))
        hubs, bases = wheels.hubs + rises[..., None] * up[:, None], wheels.bases
        return Motion(body, hubs, bases, spins(survey.steps(hubs), bases, tyres.radii))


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
