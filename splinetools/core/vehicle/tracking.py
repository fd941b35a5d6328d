"""Which way each part of a vehicle points, so that no axle slips sideways.

That is worked out by distance, and not by time, so a vehicle that backs up retraces its tracks.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, X, Z, across, cross, dot, interval_of, norm, running_sum, unit
from ..follow.route import Route, frames_beyond
from ..path import Frames

_SETTLING = 20  # Of its own lengths, after which an axle has forgotten how it started.
_MOST_STEPS = 400_000


@dataclass(frozen=True)
class Course:
    """The line that the middle of a vehicle keeps to."""

    route: Route
    sideways: Callable[[Frames, float], Floats]
    """How far to the path's right, for a vehicle that goes its way (1) or against it (-1)."""
    is_level: bool
    """Whether it is seen from above, as on a ground, or else in the path's own surface."""

    def at(self, outwards: Floats) -> tuple[Floats, Floats, Floats]:
        """Positions, forwards and ups, this far from the route's start."""
        sign = float(np.sign(self.route.span))
        frames = frames_beyond(self.route.path, self.route.start + sign * outwards)
        position = frames.position + frames.right * self.sideways(frames, sign)[:, None]
        if not self.is_level:
            return position, sign * frames.forward, frames.up
        return position, unit(across(sign * frames.forward, Z), X), np.broadcast_to(Z, position.shape)


def _turns(before: Floats, after: Floats, up: Floats) -> Floats:
    return np.arctan2(dot(cross(before, after), up), dot(across(before, up), after))


def towed(points: NDArray[np.complex128], length: float, start: float) -> Floats:
    """The headings of a bar whose front is drawn through these points of a plane: a tractrix.

    Along a straight step, the tangent of half its angle to that step shrinks by exp(-step / length). On
    exp(i heading / 2) that is a linear map, w -> p w + q conj(w), and so all steps can be joined by doubling.
    """
    steps = np.diff(points)
    kept = np.exp(-np.abs(steps) / length)
    p, q = (1 + kept) / 2 + 0j, (1 - kept) / 2 * np.exp(1j * np.angle(steps))
    reach = 1
    while reach < len(steps):
        (p2, p1), (q2, q1) = ((each[reach:], each[:-reach]) for each in (p, q))
        p[reach:], q[reach:] = p2 * p1 + q2 * q1.conj(), p2 * q1 + q2 * p1.conj()
        size = np.abs(p)
        p, q, reach = p / size, q / size, 2 * reach
    first = np.exp(0.5j * start)
    return np.unwrap(np.append(start, 2 * np.angle(p * first + q * first.conjugate())))


def swings(
    course: Course, outwards: Floats, forwards: Floats, links: Sequence[tuple[float, complex]]
) -> tuple[Floats, Floats]:
    """For each link of a train and each moment, its angle to the left of the path. Also the angle from the
    first link to the way that its front goes, which a lane of changing width turns from the path's.

    A link is its length from its front to its axle, and where the next hangs: ahead + i left of that front.
    `forwards` are the course's on those moments.
    """
    path, lengths = course.route.path, [length for length, _ in links]
    if path.closed:
        outwards = outwards % path.length
    low, high = outwards.min() - _SETTLING * sum(lengths), outwards.max() + lengths[0]
    along = np.linspace(low, high, int(min((high - low) / min(lengths) * 3, _MOST_STEPS)) + 2)
    position, forward, up = course.at(along)
    # The course, unrolled into a plane.
    headings, chords = running_sum(_turns(forward[:-1], forward[1:], up[:-1])), np.diff(position, axis=0)
    steps = norm(across(chords, up[:-1])) * np.exp(
        1j * (headings[:-1] + _turns(forward[:-1], chords, up[:-1]))
    )
    points = np.append(0, np.cumsum(steps))

    row = interval_of(along, outwards)
    own = headings[row] + _turns(forward[row], forwards, up[row])
    found = []
    for length, hitch in links:
        heading = towed(points, length, 0.0)
        found.append(np.interp(outwards, along, heading) - own)
        points = points + hitch * np.exp(1j * heading)
    going = np.interp(outwards, (along[1:] + along[:-1]) / 2, np.unwrap(np.angle(steps)))
    return np.array(found), going - own - found[0]
