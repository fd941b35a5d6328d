"""Which way is up along a path.

A normal is carried along without twist, and each mode is an angle about the direction of travel from
that normal. A positive angle lowers the right side.
"""

import numpy as np

from .arrays import Bools, Floats, X, across, cross, divide, dot, lerp, norm, running_sum, smoothstep, unit

UP_MODES = {
    "LEVEL": "Level: The sides stay level, and a loop is ridden upside down",
    "MIN_TWIST": "Least Twist: Turns as little as it can about the direction of travel. For pipes and cables",
    "WAYPOINTS": "Waypoints: Up is each waypoint's own Z axis",
    "UPRIGHT": "Upright: Level, and never upside down. For noisy GPS tracks",
}

# Angles from the vertical.
STEEP = np.radians(45)
_LEVEL_DOWN_TO, _CARRIED_FROM = np.radians(12), np.radians(3)
_TURNS_BACK = np.cos(np.radians(160))


def wrapped(angle: Floats) -> Floats:
    return (angle + np.pi) % (2 * np.pi) - np.pi


def level_up(forward: Floats) -> Floats:
    """Up with a level side axis. Straight up or down, the side axis is X."""
    x, y, z = forward.T
    flat = x * x + y * y
    up = np.array([-x * z, -y * z, flat]).T  # (forward x Z) x forward
    if (vertical := np.flatnonzero(flat <= 1e-18)).size:
        up[vertical] = cross(X, forward[vertical])
    return unit(up)


def is_gentle(forward: Floats, onward: Floats) -> Bools:
    """Whether plain level up will do for a step between two directions: it is not steep, nor turns back."""
    flat, flat_onward = forward[:, :2], onward[:, :2]
    goes_on = dot(flat, flat_onward) > _TURNS_BACK * norm(flat) * norm(flat_onward)
    return np.asarray(goes_on & (np.maximum(np.abs(forward[:, 2]), np.abs(onward[:, 2])) < np.cos(STEEP)))


def turned(normal: Floats, forward: Floats, angle: Floats) -> Floats:
    return normal * np.cos(angle)[:, None] + cross(forward, normal) * np.sin(angle)[:, None]


def angle_to(target: Floats, normal: Floats, forward: Floats) -> Floats:
    return np.arctan2(dot(target, cross(forward, normal)), dot(target, normal))


def parallel_transport(normal: Floats, forward: Floats, onto: Floats, chord: Floats) -> Floats:
    """The normal one step on, by two reflections (Wang and others, 2008). A chord of zero skips the first."""
    mirror = unit(chord)
    normal, forward = (each - 2 * dot(each, mirror)[:, None] * mirror for each in (normal, forward))
    mirror = unit(onto - forward)
    return unit(across(normal - 2 * dot(normal, mirror)[:, None] * mirror, onto))


def level_steps(forward: Floats, onward: Floats, chords: Floats) -> Floats:
    """For each step from one direction to the next, how far level up turns away from a carried normal."""
    return angle_to(level_up(onward), parallel_transport(level_up(forward), forward, onward, chords), onward)


def keep_level(
    distance: Floats, forward: Floats, steps: Floats, closed: bool, may_invert: bool
) -> tuple[Floats, Bools]:
    """Each station's angle from the carried normal, and whether the side axis is level there.

    A closed path's last station repeats its first.
    """
    tilt = np.arccos(np.clip(np.abs(forward[:, 2]), 0, 1))
    level_angle = running_sum(steps)
    if tilt.max() < _CARRIED_FROM:
        return np.zeros(len(tilt)), np.zeros(len(tilt), bool)
    # Work from a station where level is beyond doubt.
    steep = tilt < STEEP if closed else _is_steep(tilt)
    anchor = int(np.argmax(tilt) if steep.all() else np.argmin(steep))
    shift = anchor if closed else 0
    order = np.roll(np.arange(len(steps)), -shift)
    stations = np.append(order, shift if closed else len(steps))
    turns = dot(forward[:-1], forward[1:])
    rider = _Rider(np.diff(distance)[order], tilt[stations], steps[order], turns[order], may_invert)
    angle = running_sum(np.roll(rider.ride(closed), shift))
    is_level = np.ones(len(tilt), bool)
    is_level[stations] = rider.is_level
    is_level[-1] = is_level[0] if closed else is_level[-1]
    angle += level_angle[anchor] - angle[anchor]
    if closed and np.diff(distance)[np.cos(angle - level_angle)[1:] < 0].sum() > 0.7 * distance[-1]:
        angle += np.pi  # It starts at the top of a loop.
    return angle, is_level


def upright_along(forward: Floats) -> Floats:
    """Up for directions that are evenly spaced in time: level, with no flip where they pass the vertical."""
    steps = level_steps(forward[:-1], forward[1:], forward[:-1] + forward[1:])
    angle, is_level = keep_level(np.arange(len(forward), dtype=float), forward, steps, False, False)
    return turned(level_up(forward), forward, np.where(is_level, 0.0, angle - running_sum(steps)))


def _is_steep(tilt: Floats) -> Bools:
    """The two ends count as level unless they are nearly vertical."""
    steep: Bools = tilt < STEEP
    steep[[0, -1]] = tilt[[0, -1]] < _LEVEL_DOWN_TO
    return steep


class _Rider:
    """Follows level up, except through steep stretches, where level would spin or flip."""

    def __init__(self, gaps: Floats, tilt: Floats, steps: Floats, turns: Floats, may_invert: bool) -> None:
        self.distance, self.tilt, self.steps = running_sum(gaps), tilt, steps.copy()
        self.may_invert = may_invert
        self.is_level = np.ones(len(tilt), bool)
        self.inversions: list[tuple[float, slice, Floats]] = []
        """How sure each is, its steps, and what would undo it."""
        # A sharp corner in a vertical plane goes over the top with no steep station to show for it.
        over_the_top = (np.abs(steps) > np.radians(170)) & (turns > np.cos(np.radians(150))) & (gaps == 0)
        over_the_top &= may_invert & (np.minimum(tilt[:-1], tilt[1:]) > _LEVEL_DOWN_TO)
        for step in np.flatnonzero(over_the_top):
            half_turn = np.pi * np.sign(steps[step : step + 1])
            self.steps[step : step + 1] -= half_turn
            self.inversions.append((np.pi, slice(step, step + 1), half_turn))

    def ride(self, closed: bool) -> Floats:
        edges = np.flatnonzero(np.diff(_is_steep(self.tilt), prepend=False, append=False)).reshape(-1, 2)
        for first, beyond in edges.tolist():
            self._cross(first - 1, beyond)
        if closed and len(self.inversions) % 2:  # It must come home upright.
            _, steps, undo = min(self.inversions, key=lambda inversion: inversion[0])
            self.steps[steps] += undo
        return self.steps

    def _cross(self, entry: int, exit: int) -> None:
        """Rewrites the steps between the stations on either side of a steep stretch."""
        is_through = entry >= 0 and exit < len(self.tilt)
        entry, exit = max(entry, 0), min(exit, len(self.tilt) - 1)
        steps, stations = slice(entry, exit), slice(entry, exit + 1)
        tilt, level = self.tilt[stations], running_sum(self.steps[steps])
        carried = float(smoothstep((_LEVEL_DOWN_TO - tilt.min()) / (_LEVEL_DOWN_TO - _CARRIED_FROM)))
        if not is_through:  # The path starts or ends near the vertical.
            self.steps[steps] *= 1 - carried
            self.is_level[stations] = not carried
            return
        (start, level_in), (end, level_out) = (
            self._edge(stations, level, *pair) for pair in ((0, 1), (-1, -2))
        )
        swing = level_out - level_in
        spurious = swing - float(wrapped(np.array(swing))) if carried == 1 else 0.0
        # A loop comes close to the vertical and leaves it the other way; a steep helix only circles it.
        nears_vertical = tilt.min() < 0.6 * min(STEEP, max(tilt[0], tilt[-1]))
        inverts = (
            self.may_invert and nears_vertical and np.radians(100) < abs(swing - spurious) < np.radians(260)
        )
        if not (inverts or carried):
            return
        half_turn = np.pi * np.sign(swing - spurious) * inverts
        along = divide(self.distance[stations] - start, np.array(end - start), 1.0)
        share = smoothstep(along if inverts else _centred(along, self.steps[steps]))
        share[0], share[-1] = 0, 1
        bridge = level_in + (swing - spurious - half_turn) * share
        bridge[0], bridge[-1] = 0, level[-1] - spurious - half_turn
        self.steps[steps] = np.diff(bridge if inverts else lerp(level, bridge, carried))
        self.is_level[entry + 1 : exit] = False
        if inverts:
            self.inversions.append((abs(swing - spurious), steps, half_turn * np.diff(share)))

    def _edge(self, stations: slice, level: Floats, outer: int, inner: int) -> tuple[float, float]:
        """The distance and the level angle just where the path gets steep, wherever the stations fall."""
        distance, tilt = self.distance[stations], self.tilt[stations]
        is_between = distance[outer] != distance[inner] and tilt[outer] > STEEP
        share = (tilt[outer] - STEEP) / (tilt[outer] - tilt[inner]) if is_between else 0.0
        return float(lerp(distance[outer], distance[inner], share)), float(
            lerp(level[outer], level[inner], share)
        )


def _centred(along: Floats, steps: Floats) -> Floats:
    """Shares of a stretch, moved so that a turn is half done where level swings round."""
    weights = np.abs(steps) + 1e-9
    middle = np.clip(np.average((along[1:] + along[:-1]) / 2, weights=weights), 0.1, 0.9)
    return np.asarray(np.interp(along, [0, middle, 1], [0, 0.5, 1]))
