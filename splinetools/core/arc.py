"""Distance along cubic segments, and back from distance to Bezier t."""

import numpy as np

from .arrays import Bools, Floats, Ints, X, divide, dot, interval_of, norm, rows_of, running_sum
from .bezier import velocity_terms
from .errors import SplineToolsError

# Lobatto's five points on 0 to 1. The first node, 0, is left out: the speed at a station is known.
_NODES = np.array([1 - np.sqrt(3 / 7), 1, 1 + np.sqrt(3 / 7), 2]) / 2
_WEIGHTS = np.array([9, 49, 64, 49, 9]) / 180
_START_MIDDLE_END = np.array([[0.0], [0.5], [1.0]])
_STRAIGHT_ENOUGH = np.cos(np.radians(6))
_EVEN_ENOUGH = 1.6
_FINEST = 2.0**-16
_BATCH = 4096  # Segments. All at once, a long track's working arrays would be five times its results.


class Arc:
    """Stations along the segments, so close that the curve is nearly straight from one to the next.

    Each segment has a station at both ends, so a join is two stations at one distance: before and after.
    Segments of no length have none.
    """

    def __init__(self, control: Floats) -> None:
        self._terms = np.stack(velocity_terms(control), axis=1).copy(order="F")
        sizes = norm(np.diff(control, axis=1)).sum(axis=1)
        if not np.isfinite(sizes).all():
            raise SplineToolsError("The path has a point that is not a finite number. Move it or delete it.")
        if not sizes.any():
            raise SplineToolsError(
                "The path has no length: its points are all in one place. Move them apart."
            )
        self._least_speed = 1e-7 * sizes
        segments = np.flatnonzero(sizes > 1e-12 * sizes.max())
        batches = [self._stations(segments[i : i + _BATCH]) for i in range(0, len(segments), _BATCH)]
        self.segment, self.t, forward, self._squared_speeds, lengths = (
            np.concatenate(each, axis=-1) for each in zip(*batches, strict=True)
        )
        self.forward = forward.T
        within = self.segment[:-1] == self.segment[1:]
        self.is_smooth = within & (dot(self.forward[:-1], self.forward[1:]) > 0.9)
        """For each step between stations: false at a join, and at a cusp, where the curve turns back."""
        self.distance = running_sum(np.where(self.is_smooth, lengths[:-1], 0.0))

    def velocity(self, segment: Ints, t: Floats) -> Floats:
        """`t` has a value for each segment, or several rows of them."""
        a, b, c = self._terms_of(segment)
        return (a * t[..., None] + b) * t[..., None] + c

    def acceleration(self, segment: Ints, t: Floats) -> Floats:
        a, b, _ = self._terms_of(segment)
        return 2 * a * t[:, None] + b

    def direction(self, segment: Ints, t: Floats) -> Floats:
        """Where the curve stands still, as it does at a handle of no length, the way it goes nearby."""
        velocity = self.velocity(segment, t)
        speed = norm(velocity)
        still = np.flatnonzero(speed <= self._least_speed[segment])
        if still.size:
            velocity[still] = self.velocity(
                segment[still], t[still] + np.where(t[still] < 0.999, 1e-5, -1e-5)
            )
            speed[still] = norm(velocity[still])
        return divide(velocity, speed[:, None], X)

    def curvature(self, segment: Ints, t: Floats) -> Floats:
        velocity, acceleration = self.velocity(segment, t), self.acceleration(segment, t)
        squared = dot(velocity, velocity)
        squared = np.where(squared > (1e3 * self._least_speed[segment]) ** 2, squared, np.inf)[:, None]
        return (acceleration - velocity * dot(velocity, acceleration)[:, None] / squared) / squared

    def chord(self, segment: Ints, start: Floats, end: Floats) -> Floats:
        """The chord's direction. Simpson's rule is exact here, and loses no digits on a short chord."""
        first, middle, last = self.velocity(segment, np.array([start, (start + end) / 2, end]))
        chord: Floats = first + 4 * middle + last
        return chord

    def locate(self, distances: Floats, before: bool | Bools = False) -> tuple[Ints, Floats]:
        """The station that starts the step which holds each distance, and the Bezier t there."""
        station = interval_of(self.distance, distances)
        if np.any(before):
            rows = np.flatnonzero(np.broadcast_to(before, station.shape))
            station[rows] = interval_of(self.distance, distances[rows], before=True)
        # For a few distances on a long track, working out every step would be the larger job.
        is_dense = len(distances) > len(self.distance)
        steps = self._steps(np.arange(len(self.distance) - 1) if is_dense else station)
        start, low, length, width, least, *guess = steps.take(station, 1, mode="wrap") if is_dense else steps
        squared = self._squared_speeds.take(station, 1, mode="wrap")
        wanted = np.minimum(np.maximum(distances - start, 0), length)
        ahead = _horner(guess, wanted) * wanted
        rough: slice | Ints = slice(None)
        for _ in range(3):  # Newton's method, from a cubic guess. Each round squares the miss.
            reached, speed = _length_and_speed(squared[:, rough], ahead[rough])
            miss = reached - wanted[rough]
            better = ahead[rough] - miss / np.maximum(speed, least[rough])
            ahead[rough] = np.minimum(np.maximum(better, 0), width[rough])
            rough = np.arange(len(ahead))[rough][np.abs(miss) > 3e-4 * length[rough]]
            if not rough.size:
                break
        return station, low + ahead

    def _steps(self, station: Ints) -> Floats:
        """A column a step: its distance and t, how far each goes, its least speed, and a `_guess`."""
        start, low = self.distance[station], self.t[station]
        length, width = self.distance[station + 1] - start, self.t[station + 1] - low
        speeds = np.sqrt(self._squared_speeds[-1][np.array([station, station + 1])])
        least = self._least_speed[self.segment[station]]
        return np.array([start, low, length, width, least, *_guess(length, width, speeds)])

    def distances(self, parameters: Floats) -> Floats:
        """Distances at segment index + Bezier t."""
        station = interval_of(self.segment + self.t, parameters)
        segment, low = self.segment[station], self.t[station]
        t = np.clip(parameters - segment, low, np.maximum(low, self.t[station + 1]))
        reached = self.distance[station] + _length_and_speed(self._squared_speeds[:, station], t - low)[0]
        return np.minimum(reached, self.distance[station + 1])

    def _terms_of(self, segment: Ints) -> tuple[Floats, Floats, Floats]:
        terms = rows_of(self._terms, segment)
        return terms[:, 0], terms[:, 1], terms[:, 2]

    def _stations(self, segments: Ints) -> tuple[Ints, Floats, Floats, Floats, Floats]:
        """A column a station: its segment, t, direction and quartic, and the length of the step from it."""
        segment, t = self._place_stations(segments)
        quartics = self._quartics(segment, t)
        lengths, _ = _length_and_speed(quartics, np.diff(t, append=1))
        return segment, t, self.direction(segment, t).T, quartics, lengths

    def _quartics(self, segment: Ints, t: Floats) -> Floats:
        """A column a station: the squared speed as a polynomial in t beyond it, highest power first."""
        a, b, c = self._terms_of(segment)[0], self.acceleration(segment, t), self.velocity(segment, t)
        return np.array([dot(a, a), 2 * dot(a, b), dot(b, b) + 2 * dot(a, c), 2 * dot(b, c), dot(c, c)])

    def _place_stations(self, segments: Ints) -> tuple[Ints, Floats]:
        found = [segments + 1 - _FINEST / 2]  # Sorts last within its segment; it becomes t = 1.
        segment, start, width = np.repeat(segments, 4), np.tile(np.arange(4) / 4, len(segments)), 0.25
        while segment.size:
            v0, v1, v2 = velocities = self.velocity(segment, start + width * _START_MIDDLE_END)
            s0, s1, s2 = norm(velocities)
            bend = np.minimum(
                dot(v0, v2) - _STRAIGHT_ENOUGH * s0 * s2, dot(v0, v1) - _STRAIGHT_ENOUGH * s0 * s1
            )
            uneven = np.maximum(s0, s2) > _EVEN_ENOUGH * np.minimum(s0, s2)
            split = ((bend < 0) | uneven) & (width > _FINEST)
            found.append((segment + start)[~split])
            width /= 2
            segment, start = segment[split], start[split]
            segment, start = np.concatenate([segment, segment]), np.concatenate([start, start + width])
        whole, t = np.divmod(np.sort(np.concatenate(found)), 1)
        return whole.astype(np.intp), np.where(t > 1 - _FINEST * 0.75, 1.0, t)


def _guess(length: Floats, width: Floats, speeds: Floats) -> Floats:
    """For steps with these speeds at their ends: t by distance, as a cubic without its constant term."""
    # How fast t runs at the two ends, against its mean. Up to 3, a cubic between them only climbs.
    first, last = np.minimum(divide(length, width * speeds, 1.0), 3)
    inverse = divide(1.0, length)
    return np.asarray(
        width * inverse * [(first + last - 2) * inverse**2, (3 - 2 * first - last) * inverse, first]
    )


def _horner(terms: Floats | list[Floats], x: Floats) -> Floats:
    """A polynomial, highest power first."""
    total: Floats = terms[0] * x
    for term in terms[1:-1]:
        total += term
        total *= x
    total += terms[-1]
    return total


def _length_and_speed(squared: Floats, t: Floats) -> tuple[Floats, Floats]:
    """From a station to t beyond it, by Lobatto's quadrature, whose last sample is the speed there."""
    speeds = _horner(squared, _NODES[:, None] * t)
    np.sqrt(np.abs(speeds, out=speeds), out=speeds)
    return (dot(speeds.T, _WEIGHTS[1:]) + _WEIGHTS[0] * np.sqrt(squared[-1])) * t, speeds[-1]
