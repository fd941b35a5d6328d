"""The way that a follower takes. `travel` is how far it has come; `distance` is along the path."""

import dataclasses
import math
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, norm
from ..errors import SplineToolsError
from ..path import Frames, Path

MAX_PASSES = 20_000_000


@dataclass(frozen=True)
class Route:
    """One stretch of the path, a leg, taken a number of times. Laps of a closed path are one long leg."""

    path: Path
    start: float
    span: float
    """Negative against the path's direction."""
    legs: float = 1
    ping_pong: bool = False

    @staticmethod
    def along(
        path: Path,
        start: float = 0,
        end: float | None = None,
        laps: float = 1,
        ping_pong: bool = False,
        room: tuple[float, float] = (0, 0),
    ) -> "Route":
        """`start` and `end` are shares of the length. On an open path, `room` is kept behind and ahead."""
        if path.closed:
            share = 1.0 if end is None else (end - start) % 1 or 1.0
            first, span = start * path.length, share * path.length
            if not ping_pong:
                return Route(path, first, (math.ceil(laps) - 1) * path.length + span * (laps % 1 or 1))
        else:
            end = 1.0 if end is None else end
            low, high = room if end >= start else room[::-1]
            if np.any(low + high >= path.length):
                raise SplineToolsError(
                    f"The follower is {np.max(low + high):.4g} long, and the path only "
                    f"{np.min(path.length):.4g}. Lower the wheelbase or the spacing, or lengthen the path."
                )
            first, last = (np.clip(share * path.length, low, path.length - high) for share in (start, end))
            span = last - first
            if not np.all(span):
                raise SplineToolsError("The follower would start where it ends. Move start and end apart.")
        return Route(path, first, span, laps * (1 + ping_pong), ping_pong)

    @property
    def leg(self) -> float:
        return abs(self.span)

    @property
    def length(self) -> float:
        return self.leg * self.legs

    @property
    def is_loop(self) -> bool:
        """Whether it ends where it starts."""
        laps = self.legs / 2 if self.ping_pong else self.leg / self.path.length
        return (self.ping_pong or self.path.closed) and abs(laps - round(laps)) < 1e-9

    @property
    def reversals(self) -> Floats:
        return self.leg * np.arange(1.0, math.ceil(self.legs) if self.ping_pong else 0)

    def behind(self, gap: float) -> "Route":
        """The route of the next car of a train."""
        return dataclasses.replace(self, start=self.start - gap * np.sign(self.span))

    def split(self, travel: Floats) -> tuple[Floats, Floats, Floats]:
        """Which leg, how far from `start`, and 1 on the way out or -1 on the way back."""
        leg = np.clip(np.floor(travel / self.leg), 0, math.ceil(self.legs) - 1)
        within, is_back = travel - leg * self.leg, self.ping_pong & (leg % 2 == 1)
        return leg, np.where(is_back, self.leg - within, within), np.where(is_back, -1.0, 1.0)

    def join(self, leg: Floats, outwards: Floats) -> Floats:
        """The travel for what `split` gives."""
        is_back = self.ping_pong & (leg % 2 == 1)
        return np.asarray(leg * self.leg + np.where(is_back, self.leg - outwards, outwards))

    def distances(self, travel: Floats) -> Floats:
        return np.asarray(self.start + np.sign(self.span) * self.split(travel)[1])

    def passes(self, distances: Floats) -> Floats:
        """The travel at each time that it passes one of these distances, ascending."""
        outwards = (distances - self.start) * np.sign(self.span)
        laps = math.ceil(self.leg / self.path.length) + 1 if self.path.closed else 1
        if len(distances) * laps * self.legs > MAX_PASSES:
            raise SplineToolsError(
                "There are too many laps for so detailed a path. Lower laps, or simplify it."
            )
        if self.path.closed:
            outwards = np.add.outer(np.arange(laps) * self.path.length, outwards % self.path.length).ravel()
        outwards = outwards[(outwards >= 0) & (outwards <= self.leg * (1 + 1e-12))]
        travel = np.unique(self.join(np.arange(math.ceil(self.legs), dtype=float)[:, None], outwards))
        return np.minimum(travel[travel <= self.length * (1 + 1e-12)], self.length)

    def fine_steps(self) -> Floats:
        """Travel from 0 to the end, in steps short enough to take height and bend as even within each."""
        stations = self.path.stations
        halves = (stations[1:] + stations[:-1]) / 2
        distances = np.concatenate([stations, halves, np.linspace(0, self.path.length, 2000)])
        travel = np.unique(np.concatenate([self.passes(distances), self.reversals, [0, self.length]]))
        return np.asarray(travel[np.diff(travel, append=np.inf) > 1e-12 * self.length])


def frames_beyond(path: Path, distances: Floats, de_casteljau: bool = False) -> Frames:
    """As `Path.frames`, and straight on past the ends of an open path."""
    frames = path.frames(distances, de_casteljau=de_casteljau)
    over = (distances - np.clip(distances, 0, path.length)).ravel()
    return frames if path.closed or not over.any() else frames.straight_on(over)


def half_arcs(path: Path, distances: Floats, chord: float, ends: tuple[float, float] = (-1, 1)) -> Floats:
    """For each distance, the a for which the points at distance + a x `ends` are a chord apart."""
    half = np.full(len(distances), chord / 2)
    for _ in range(12):
        rear, front = (_positions_beyond(path, distances + half * end) for end in ends)
        ratio = chord / np.maximum(norm(front - rear), chord / 4)
        if np.abs(ratio - 1).max() < 1e-7:
            break
        half = np.minimum(half * ratio, chord)  # In a bend tighter than the body, there is no answer.
    return half


def _positions_beyond(path: Path, distances: Floats) -> Floats:
    is_on = path.closed or (distances.min() >= 0 and (distances <= path.length).all())
    return path.positions(distances) if is_on else frames_beyond(path, distances).position
