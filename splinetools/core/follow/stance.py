"""Where a body is on its route, and how it lies there."""

from dataclasses import dataclass

import numpy as np

from ..arrays import (
    Floats,
    X,
    Z,
    across,
    cross,
    dot,
    held_over,
    norm,
    side_by_side,
    smoothstep,
    unit,
)
from ..rotations import about, axis_and_angle
from ..up import upright_along
from .moving import MovingPath
from .route import Route, frames_beyond, half_arcs


@dataclass(frozen=True)
class Stance:
    """One row a moment."""

    position: Floats
    basis: Floats
    """Its columns are right, forward and up."""
    bend: Floats
    """Curvature towards the right."""

    @staticmethod
    def empty(count: int) -> "Stance":
        return Stance(np.empty((count, 3)), np.empty((count, 3, 3)), np.empty(count))

    def fill(self, rows: slice, part: "Stance") -> None:
        self.position[rows], self.basis[rows], self.bend[rows] = part.position, part.basis, part.bend


@dataclass(frozen=True)
class Chassis:
    wheelbase: float = 0
    turn_distance: float = 0
    """Over which it turns at a corner or a reversal."""
    turns_round: bool = True
    """Whether it faces the way back on a ping-pong, or backs up."""
    faces_start_at_end: bool = False
    """Whether it turns round at the very end of a ping-pong, to start again."""
    de_casteljau: bool = True

    def stance(self, route: Route, travel: Floats) -> Stance:
        # At a corner, the side that it is on says which way the body faces.
        epsilon = _epsilon(route)
        travel = np.clip(travel, epsilon, route.length - epsilon)
        at, begins, ends = self._nearest_turns(route, travel)
        travel = np.where((np.abs(travel - at) < epsilon) & (at < route.length), at + epsilon, travel)
        sharp = self.sharp(route, travel)
        near = np.flatnonzero((travel > begins) & (travel < ends))
        if near.size:
            rows = slice(None) if isinstance(route.path, MovingPath) else near  # That has no part of itself.
            before, after = np.empty((2, *sharp.basis.shape))
            for basis, side in ((before, -epsilon), (after, epsilon)):
                basis[rows] = self.sharp(route, ((at + side) % route.length)[rows]).basis
            before, after = before[near], after[near]
            axes, angles = axis_and_angle(after @ before.swapaxes(1, 2))
            axes *= np.where((angles > np.pi - 1e-6) & (dot(axes, before[..., 2]) < 0), -1, 1)[:, None]
            share = smoothstep((travel - begins)[near] / (ends - begins)[near]) - (travel > at)[near]
            sharp.basis[near] = about(axes, angles * share) @ sharp.basis[near]
        return sharp

    def _nearest_turns(self, route: Route, travel: Floats) -> Floats:
        """Three rows: the travel at the nearest turn, and where it begins and ends. With none, all are -1."""
        found = np.full((3, len(travel)), -1.0)
        if isinstance(route.path, MovingPath):
            rows = route.path.near_turns(route, travel, self.turn_distance)
            for row in np.flatnonzero(rows).tolist():
                found[:, [row]] = self._nearest_turns(route.path.route_on(row, route), travel[[row]])
        elif (turns := self._turns(route)).size:
            turn = np.searchsorted((turns[1:] + turns[:-1]) / 2, travel, "right")
            found[:] = np.array([turns, *self._windows(route, turns)])[:, turn]
        return found

    def _turns(self, route: Route) -> Floats:
        """The travel at which the direction jumps. Two axles take a corner smoothly by themselves."""
        epsilon = _epsilon(route)
        corners = route.passes(route.path.corners if not self.wheelbase else np.empty(0))
        reversals = route.reversals if self.turns_round else np.empty(0)
        turns = np.unique(np.concatenate([corners, reversals]))
        at_ends = (turns < 4 * epsilon) | (turns > route.length - 4 * epsilon)
        turns_last = self.faces_start_at_end and self.turns_round if route.ping_pong else at_ends.any()
        turns = turns[~at_ends & (np.diff(turns, prepend=-np.inf) > 4 * epsilon)]
        return np.append(turns, route.length) if route.is_loop and turns_last else turns

    def _windows(self, route: Route, turns: Floats) -> tuple[Floats, Floats]:
        """Where each turn begins and ends. One at the end of a loop is over by then, so the ends match."""
        halfway = (turns[1:] + turns[:-1]) / 2
        lead = self.turn_distance * np.where(turns == route.length, 1.0, 0.5)
        begins = np.maximum(turns - lead, np.append(0, halfway))
        return begins, np.minimum(turns + self.turn_distance / 2, np.append(halfway, route.length))

    def sharp(self, route: Route, travel: Floats) -> Stance:
        """As `stance`, but it turns at once at a corner or a reversal."""
        path, distances = route.path, route.distances(travel)
        frames = frames_beyond(path, distances, self.de_casteljau)
        position, forward, up = frames.position, frames.forward, frames.up
        if self.wheelbase:
            half = half_arcs(path, distances, self.wheelbase)
            rear, front = (
                frames_beyond(path, distances + side * half, self.de_casteljau) for side in (-1, 1)
            )
            position, forward = (
                (rear.position + front.position) / 2,
                unit(front.position - rear.position, forward),
            )
            up = unit(cross(unit(rear.right + front.right, frames.right), forward), up)
        facing = np.reshape(
            np.sign(route.span) * (route.split(travel)[2] if self.turns_round else 1.0), (-1, 1)
        )
        right = cross(forward * facing, up)
        return Stance(position, side_by_side(right, forward * facing, up), dot(frames.curvature, right))


def _epsilon(route: Route) -> float:
    return 1e-11 * (route.length + route.path.length)


def upright(basis: Floats) -> Floats:
    """Only the heading of each."""
    level = across(basis[..., 1], Z)
    forward = held_over(unit(level), norm(level) > 1e-6, cross(Z, X))
    return basis_of(forward, np.broadcast_to(Z, forward.shape))


def looking_along(sight: Floats, otherwise: Floats) -> Floats:
    forward = held_over(unit(sight), norm(sight) > 0, otherwise[..., 1])
    return basis_of(forward, upright_along(forward))


def basis_of(forward: Floats, up: Floats) -> Floats:
    """Its columns are right, forward and up."""
    return np.stack([cross(forward, up), forward, up], axis=-1)


def lean(bend: Floats, speeds: Floats, gravity: float, window: float, is_loop: bool) -> Floats:
    """The roll at which the bend feels straight, averaged over a window of this many rows."""
    angles, reach = np.arctan(speeds**2 * bend / gravity), int(window / 2)
    weights = np.hanning(2 * reach + 3)[1:-1]
    if is_loop and len(angles) > 1:
        around = np.append(np.pad(angles[:-1], reach, "wrap"), angles[:-1][reach % (len(angles) - 1)])
    else:
        around = np.pad(angles, reach, "edge")
    return np.asarray(np.convolve(around, weights / weights.sum(), "valid"))
