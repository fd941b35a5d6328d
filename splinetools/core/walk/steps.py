"""From the distance on each frame to the clip's phase, and to the frames on which each foot is down."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Bools, Floats, Ints, divide, running_sum
from .course import Course
from .gait import Foot, Gait
from .pacing import ramp_frames
from .signals import running_max, runs, smoothed

_SLOWEST_CADENCE = 0.75
_WALKING_DUTY = 0.55


@dataclass(frozen=True)
class Stances:
    """Those of one foot. The first starts on the first frame, and the last ends on the last."""

    first: Ints
    last: Ints
    contact: Ints
    """Which of the clip's contacts each is, or -1 if the walker stands during it."""
    stands_on: Ints
    """For those, a frame on which it stands."""

    def of_frames(self) -> tuple[Ints, Bools]:
        """For each frame, the latest stance to have begun, and whether it still lasts."""
        frames = np.arange(self.last[-1] + 1)
        latest = np.searchsorted(self.first, frames, "right") - 1
        return latest, frames <= self.last[latest]

    def within(self, can_land: Bools, can_stay: Bools) -> "Stances":
        """Each lands late and lifts early, as far as it must to keep to these frames."""
        frames = np.arange(len(can_land))
        keeps = np.where(self.contact < 0, self.stands_on, (self.first + self.last) // 2)
        earliest = np.minimum.accumulate(np.where(can_land, frames, len(frames))[::-1])[::-1]
        latest = np.maximum.accumulate(np.where(can_stay, frames, -1))
        first, last = np.minimum(earliest[self.first], keeps), np.maximum(latest[self.last], keeps)
        return replace(self, first=np.append(0, first[1:]), last=np.append(last[:-1], frames[-1]))

    def swings(self) -> tuple[Ints, Ints, Floats]:
        """For each frame in the air: when it lifted, when it lands, and the share that is done."""
        latest, is_down = self.of_frames()
        frames = np.arange(len(is_down))
        lifts = np.where(is_down, frames, self.last[latest])
        lands = np.where(is_down, frames, np.append(self.first, 0)[latest + 1])
        return lifts, lands, (frames - lifts) / np.maximum(lands - lifts, 1)


@dataclass(frozen=True)
class Steps:
    phases: Floats
    weights: Floats
    """Of the cycle against the standing pose."""
    stances: list[Stances]


def plan_steps(
    gait: Gait, course: Course, distances: Floats, lap: int = 0, delays: Floats | float = 0.0
) -> Steps:
    """A walk that loops gives the frames of a `lap`. `delays` puts the steps off by so many strides.

    Where it goes backwards, the steps are those that it would take forwards, played in reverse.
    """
    speeds = np.abs(np.diff(course.effort(distances)))
    rates = _cadence(gait, course, distances, speeds) / gait.clip.frames
    late = np.broadcast_to(delays / gait.strides, distances.shape)
    rates = np.maximum(rates - np.diff(late), 0.5 * rates)
    phases, bouts = np.zeros(len(distances)), runs(speeds > 1e-10 * gait.length).tolist()
    widening = max(_WALKING_DUTY - gait.duty, 0) / gait.strides / 2
    start = float(gait.feet[0].contacts[0, 1]) + widening
    landings = np.concatenate([foot.contacts[:, 0] for foot in gait.feet]) - widening
    phases[:] = start
    for first, last in bouts:
        way = -1 if distances[last] < distances[first] else 1
        clock = running_sum(rates[first:last][::way])
        if lap and last - first == len(speeds):
            clock *= max(round(clock[lap]), 1) / clock[lap]
        else:  # It sets off as a foot lifts, and comes to rest as one lands.
            ends = (
                (landings - start) % 1 + np.arange(max(clock[-1] // 1 - 1, 0), clock[-1] + 3)[:, None]
            ).ravel()
            ends = ends[ends > 0.85 / gait.strides]
            clock *= ends[np.abs(np.log(ends / clock[-1])).argmin()] / clock[-1]
        phases[first : last + 1] = start + clock[::way]
        rates[first:last] = np.diff(clock)[::way]

    shares = divide(speeds, rates * gait.distance)
    shares = np.sqrt(np.append(shares[0] * bool(lap), shares) * np.append(shares, shares[-1] * bool(lap)))
    # At an even pace, however slow, the clip plays in full until its stride is well under its own.
    shown = shares * (0.4 + 0.6 * np.minimum(course.freedom(distances), 1)) / 0.7
    weights = np.sin(np.pi / 2 * np.minimum(shown, 1))
    return Steps(phases, weights, [_stances(gait, foot, phases, shares, bouts) for foot in gait.feet])


def _cadence(gait: Gait, course: Course, distances: Floats, speeds: Floats) -> Floats:
    """As a share of the clip's. Starts and stops keep that of the pace beside them, with shorter steps."""
    reach = ramp_frames(gait)
    paces = smoothed(running_max(speeds, reach), reach / 2) / gait.speed
    slowest = np.clip(paces / 0.35, 0.05, _SLOWEST_CADENCE)
    free = np.maximum(np.maximum(np.sqrt(np.abs(paces)), paces / gait.longest), slowest)
    stairs = smoothed(np.sign(course.treads(distances[1:])), reach / 3)  # There, the treads set the stride.
    return np.asarray(free + (np.maximum(paces, 0.05) - free) * stairs)


def _stances(gait: Gait, foot: Foot, phases: Floats, shares: Floats, bouts: list[list[int]]) -> Stances:
    first, last, contact, stands_on = [0], [], [-1], [0]
    count = len(foot.contacts)
    for start, end in bouts:
        way = -1 if phases[end] < phases[start] else 1
        frames, clock = np.arange(start, end + 1.0)[::way], phases[start : end + 1][::way]
        numbers = np.arange((math.floor(clock[0]) - 2) * count, (math.ceil(clock[-1]) + 1) * count)
        lifts = foot.contacts[numbers % count, 1] + numbers // count
        lands = foot.contacts[(numbers + 1) % count, 0] + (numbers + 1) // count
        # A run that slows down keeps its feet down for longer, until it is a walk.
        for edges, sign in ((lifts, 1), (lands, -1)):
            share = np.maximum(np.interp(edges, clock, shares[start : end + 1][::way]), 1e-3)
            duty = np.maximum(np.minimum(gait.duty / share, _WALKING_DUTY), gait.duty)
            edges += sign * (duty - gait.duty) / count / 2
        inside = (np.minimum(lands, clock[-1]) - np.maximum(lifts, clock[0])) / (lands - lifts)
        chosen = np.flatnonzero(inside >= min(0.5, inside.max()))
        ups, downs = (np.rint(np.interp(each[chosen], clock, frames)).astype(int) for each in (lifts, lands))
        (ups, downs), landed = (ups, downs)[::way], numbers[chosen] + (way > 0)
        for up, down, number in list(zip(ups.tolist(), downs.tolist(), landed.tolist(), strict=True))[::way]:
            up = min(max(up, first[-1]), end - 1)
            if up >= first[-1]:
                last.append(up)
                first.append(max(down, up + 1))
                contact.append(number % count)
                stands_on.append(end)
        contact[-1] = -1
    return Stances(*map(np.array, (first, [*last, len(phases) - 1], contact, stands_on)))
