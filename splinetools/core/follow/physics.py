"""Timings that come from forces: a driver's, and gravity's. Both work on the square of the speed."""

import numpy as np

from ..arrays import Floats, divide, dot, interval_of, norm, running_sum
from ..errors import SplineToolsError
from .route import Route
from .timing import Timing


def drive(
    route: Route,
    top_speed: float,
    grip: float,
    acceleration: float,
    braking: float,
    end_speeds: tuple[float | None, float | None] = (None, None),
) -> Timing:
    """As fast as the limits allow. Unless told, it takes a loop flying, and all else from rest to rest."""
    steps = route.fine_steps()
    with np.errstate(divide="ignore"):
        limits = np.minimum(top_speed**2, grip / _bends(route, steps))
    limits[interval_of(np.append(steps, np.inf), route.reversals * (1 + 1e-12))] = 0
    is_flying = route.is_loop and not route.ping_pong and end_speeds == (None, None)
    if not is_flying:
        limits[[0, -1]] = np.minimum(limits[[0, -1]], [(speed or 0) ** 2 for speed in end_speeds])

    def reachable(limits: Floats) -> Floats:
        gain, loss = 2 * acceleration * steps, 2 * braking * (steps[-1] - steps)
        speeding_up = np.minimum.accumulate(limits - gain) + gain
        slowing_down = np.minimum.accumulate((limits - loss)[::-1])[::-1] + loss
        return np.asarray(np.maximum(np.minimum(speeding_up, slowing_down), 0))

    squares = reachable(limits)
    if is_flying:
        squares[[0, -1]] = squares[[0, -1]].min()
        squares = reachable(squares)
    return _timing(steps, squares)


def _bends(route: Route, steps: Floats) -> Floats:
    """Curvature. A sharp corner counts as the widest arc that fits between its neighbours."""
    path = route.path
    # Curvature jumps where two cubics meet, and the tighter side counts.
    sides_of_steps = (route.distances(steps) + epsilon * path.length for epsilon in (-1e-9, 1e-9))
    bends: Floats = np.maximum.reduce([norm(path.frames(each).curvature) for each in sides_of_steps])
    # The speed changes evenly over a step, so both of its ends must suit its tightest part.
    padded = np.pad(bends, 1, "edge")
    bends = np.maximum(bends, np.maximum(padded[:-2], padded[2:]))
    corners = route.passes(path.corners)
    if corners.size:
        at = route.distances(corners)
        cosine = dot(path.frames(at, before=True).forward, path.frames(at).forward)
        sides = np.diff(corners, prepend=-np.inf if corners[0] == 0 else 0, append=np.inf)
        room = np.minimum(np.minimum(sides[:-1], sides[1:]), path.length) / 2
        sharp = np.tan(np.arccos(np.clip(cosine, -1, 1)) / 2) / room
        np.maximum.at(bends, np.minimum(np.searchsorted(steps, corners * (1 - 1e-12)), len(steps) - 1), sharp)
    return bends


def coast(route: Route, start_speed: float, gravity: float, friction: float) -> Timing:
    """Friction costs as much as a climb of that slope."""
    steps = route.fine_steps()
    points = route.path.positions(route.distances(steps))
    heights = points[:, 2]
    level_way = running_sum(np.sqrt(np.maximum(np.diff(steps) ** 2 - np.diff(heights) ** 2, 0)))
    squares = start_speed**2 + 2 * gravity * (heights[0] - heights - friction * level_way)
    stalled = np.flatnonzero(squares[1:] <= 0) + 1
    if stalled.size:
        x, y, z = points[stalled[0]]
        needed = np.sqrt(start_speed**2 - squares.min())
        raise SplineToolsError(
            f"The follower stops after {steps[stalled[0]]:.4g} of {route.length:.4g}, at ({x:.4g}, {y:.4g}, "
            f"{z:.4g}), and cannot climb on. Raise start_speed above {needed:.4g}, "
            "or lower the hill or the friction."
        )
    return _timing(steps, squares)


def _timing(steps: Floats, squares: Floats) -> Timing:
    """The acceleration is even within each step."""
    speeds = np.sqrt(squares)
    durations = divide(2 * np.diff(steps), speeds[1:] + speeds[:-1])
    moments, rates = running_sum(durations), divide(np.diff(speeds), durations)

    def travel(now: Route, times: Floats) -> Floats:
        step = interval_of(moments, times)
        since = np.clip(times - moments[step], 0, durations[step])
        return np.asarray(
            (steps[step] + (speeds[step] + rates[step] * since / 2) * since) * now.length / steps[-1]
        )

    return Timing(float(moments[-1]), travel)
