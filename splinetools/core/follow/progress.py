"""A timing as a curve of the share of the way by frame, with few keys."""

from bisect import bisect_left
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints, interval_of
from ..interpolate import Hermite, monotone_slopes
from .fitting import Slopes
from .route import Route
from .timetable import stops_of

_TOLERANCE = 2e-4  # Of the whole way, and never more than a quarter of an average frame's step.
_ANGLE_TOLERANCE = np.radians(0.5)  # Which a smaller error would pass, in a tight bend.
_INSTANT = 1e-3  # In frames.
_ON_WAYPOINT = 2e-6

Turning = Callable[[Floats], Floats]
"""At these shares, how fast the follower turns, in radians for the whole way."""


class Fitted(NamedTuple):
    frames: Floats
    shares: Floats
    slopes: Slopes


def tolerance_for(frames: int) -> float:
    return min(_TOLERANCE, 0.25 / frames)


def fitted(
    frames: Floats, shares: Floats, slopes: Slopes, exact: Floats, turning: Turning | None = None
) -> Fitted:
    """The keys that it takes, with one on each of the `exact` frames. Each reaches as far as it can."""
    tolerances = np.full(len(frames), tolerance_for(len(frames)))
    if turning:
        tolerances = np.minimum(tolerances, _ANGLE_TOLERANCE / np.maximum(turning(shares), 1e-9))

    def fits(first: int, last: int) -> bool:
        ends, rows = [first, last], slice(first, last + 1)
        piece = Hermite(frames[ends], shares[ends], np.array([slopes[1][first], slopes[0][last]]))
        found = piece(frames[rows])
        # However slightly it would stir or back up, a walker would take a step for it.
        steps, wanted = np.diff(found), np.diff(shares[rows])
        is_astray = (np.abs(steps) > 1e-12) & (steps * wanted <= 0)
        return bool((np.abs(found - shares[rows]) <= tolerances[rows]).all() and not is_astray.any())

    kept = [0]
    for goal in [*np.flatnonzero(np.isin(frames, exact)).tolist(), len(frames) - 1]:
        if kept[-1] < goal and fits(kept[-1], goal):
            kept.append(goal)
        while (first := kept[-1]) < goal:
            reach = 1
            while first + reach < goal and fits(first, min(first + 2 * reach, goal)):
                reach = min(2 * reach, goal - first)
            further = range(first + reach + 1, min(first + 2 * reach, goal + 1))
            kept.append(first + reach + bisect_left(further, True, key=lambda last: not fits(kept[-1], last)))
    return Fitted(frames[kept], shares[kept], (slopes[0][kept], slopes[1][kept]))


def fitted_to_frames(first: int, shares: Floats, exact: Floats) -> Fitted:
    """For a timing that is known on whole frames alone."""
    frames = first + np.arange(len(shares), dtype=float)
    slopes = monotone_slopes(frames, shares)
    if len(shares) > 2:  # At either end, as the next two steps show, which is level if it is eased.
        steps = np.diff(shares)
        ends = 1.5 * steps[[0, -1]] - steps[[1, -2]] / 2
        slopes[[0, -1]] = np.where(ends * steps[[0, -1]] > 0, ends, 0)
    return fitted(frames, shares, (slopes, slopes), exact)


def fitted_to(
    share_on: Callable[[Floats], Floats], first: int, last: float, exact: Floats, turning: Turning | None
) -> Fitted:
    """For a timing that is known between the frames too."""
    frames = np.unique(np.round(np.concatenate([np.arange(first, last), exact, [last]]), 4))
    shares = share_on(frames)
    before, after = (
        (4 * share_on(frames + step) - share_on(frames + 2 * step) - 3 * shares) / (2 * step)
        for step in (-_INSTANT, _INSTANT)
    )
    before[0], after[-1] = after[0], before[-1]
    before, after = (np.where(np.abs(each) * len(frames) < 1e-5, 0.0, each) for each in (before, after))
    return fitted(frames, shares, (before, after), np.round(exact, 4), turning)


def waypoints_at(route: Route, shares: Floats) -> Ints:
    """The waypoint on which each of these shares of the route lies, or -1. Its two ends count as none."""
    path, stops = route.path, stops_of(route.path)
    distances = route.distances(np.clip(shares, 0, 1) * route.length)
    distances = distances % path.length if path.closed else distances
    nearest = interval_of(np.concatenate([[0], (stops[1:] + stops[:-1]) / 2, [path.length]]), distances)
    is_on = np.abs(stops[nearest] - distances) <= _ON_WAYPOINT * route.length
    return np.where(is_on & (np.abs(shares - 0.5) < 0.5 - _ON_WAYPOINT), nearest % len(path.waypoints), -1)


def share_at(route: Route, waypoint: int, near: float) -> float:
    """Of the times that the route passes it, the one nearest to this share."""
    shares = route.passes(route.path.waypoints[waypoint : waypoint + 1]) / route.length
    return float(shares[np.abs(shares - near).argmin()]) if shares.size else near


def moved(shares: Floats, old: Floats, new: Floats) -> tuple[Floats, Floats]:
    """Where these shares go when the `old` ones become the `new`, and by how much slopes there grow."""
    old, new = (np.concatenate([[-1, 0], each, [1, 2]]) for each in (old, new))
    growth = np.diff(new) / np.diff(old)
    sides = (
        growth[interval_of(old, np.clip(shares + side, _ON_WAYPOINT, 1 - _ON_WAYPOINT))]
        for side in (-_ON_WAYPOINT, _ON_WAYPOINT)
    )
    # The geometric mean, so that a waypoint that is moved back leaves the curve as it was.
    return shares + np.interp(shares, old, new - old), np.sqrt(np.prod(list(sides), axis=0))
