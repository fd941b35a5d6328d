"""Which way each part of a vehicle points, so that no axle slips sideways.

That is worked out by distance, and not by time, so a vehicle that backs up retraces its tracks.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, X, Z, across, cross, dot, lerp, norm, unit
from ..follow.route import Route, frames_beyond
from ..path import Frames

_SETTLING = 20  # Of its own lengths, after which an axle has forgotten how it started.
_FORGOTTEN = np.exp(-_SETTLING)
_MOST_STEPS = 400_000


@dataclass(frozen=True)
class Course:
    """The line that the middle of a vehicle keeps to."""

    route: Route
    sideways: Callable[[Frames, float], Floats]
    """How far to the path's right, for a vehicle that goes its way (1) or against it (-1)."""
    is_level: bool
    """Whether it is seen from above, as on a ground, or else in the path's own surface."""

    @property
    def moves(self) -> bool:
        """Whether its path is another on each moment."""
        return bool(np.ndim(self.route.path.length))

    def at(self, outwards: Floats) -> tuple[Floats, Floats, Floats]:
        """Positions, forwards and ups, this far from the route's start. The last axis is the moments'."""
        sign = float(np.sign(np.sum(self.route.span)))
        distances = self.route.start + sign * outwards
        frames = frames_beyond(self.route.path, distances if self.moves else distances.ravel())
        position = frames.position + frames.right * self.sideways(frames, sign)[:, None]
        forward, up = sign * frames.forward, frames.up
        if self.is_level:
            forward, up = unit(across(forward, Z), X), np.broadcast_to(Z, position.shape)
        shape = *outwards.shape, 3
        return position.reshape(shape), forward.reshape(shape), up.reshape(shape)


def _turns(before: Floats, after: Floats, up: Floats) -> Floats:
    return np.arctan2(dot(cross(before, after), up), dot(across(before, up), after))


def towed(points: NDArray[np.complex128], length: float) -> Floats:
    """The headings of a bar whose front is drawn through these points of a plane: a tractrix.

    Each column is a bar of its own, and starts at a heading of 0.
    Along a straight step, the tangent of half its angle to that step shrinks by exp(-step / length). On
    exp(i heading / 2) that is a linear map, w -> p w + q conj(w), and so all steps can be joined by doubling.
    """
    steps = np.diff(points, axis=0)
    kept = np.exp(-np.abs(steps) / length)
    p, q = (1 + kept) / 2 + 0j, (1 - kept) / 2 * np.exp(1j * np.angle(steps))
    reach = 1
    while reach < len(steps) and kept[reach:].max() > _FORGOTTEN:
        (p2, p1), (q2, q1) = ((each[reach:], each[:-reach]) for each in (p, q))
        p[reach:], q[reach:] = p2 * p1 + q2 * q1.conj(), p2 * q1 + q2 * p1.conj()
        size, kept[reach:] = np.abs(p), kept[reach:] * kept[:-reach]
        p, q, reach = p / size, q / size, 2 * reach
    return np.unwrap(_from_zero(2 * np.angle(p + q)), axis=0)


def _from_zero(rows: NDArray[Any]) -> NDArray[Any]:
    return np.pad(rows, ((1, 0), (0, 0)))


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
    # A path that moves is measured round the vehicle on each moment, and one that stands still only once.
    columns = len(outwards) if course.moves else 1
    first, spread = (outwards, 0.0) if course.moves else (outwards.min(keepdims=True), np.ptp(outwards))
    reach = _SETTLING * sum(lengths) + spread + lengths[0]
    step = max(min(lengths) / 3, reach * columns / _MOST_STEPS)
    # Steps that slid along with it would make it shiver at a corner.
    low = (first - _SETTLING * sum(lengths)) // step * step
    position, forward, up = course.at(low + step * np.arange(reach // step + 4)[:, None])
    # The course, unrolled into a plane.
    headings = _from_zero(np.cumsum(_turns(forward[:-1], forward[1:], up[:-1]), axis=0))
    chords = np.diff(position, axis=0)
    steps = norm(across(chords, up[:-1])) * np.exp(
        1j * (headings[:-1] + _turns(forward[:-1], chords, up[:-1]))
    )
    points = _from_zero(np.cumsum(steps, axis=0))

    places, column = (outwards - low) / step, np.arange(len(outwards)) % columns

    def between(table: Floats, places: Floats) -> Floats:
        row = places.astype(int)
        return lerp(table[row, column], table[row + 1, column], places - row)

    last = places.astype(int), column
    own = headings[last] + _turns(forward[last], forwards, up[last])
    found = []
    for length, hitch in links:
        heading = towed(points, length)
        found.append(between(heading, places) - own)
        points = points + hitch * np.exp(1j * heading)
    going = between(np.unwrap(np.angle(steps), axis=0), places - 0.5)
    return np.array(found), going - own - found[0]
