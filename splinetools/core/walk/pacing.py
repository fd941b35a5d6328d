"""How far along the path a walker is on each frame. The gait goes by that alone, however it came about."""

import math
from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats, divide, interval_of, running_sum
from ..errors import SplineToolsError
from ..follow.timetable import Timetable, completed, stops_of
from ..follow.timing import Pace
from ..path import Path
from .course import Course
from .gait import Gait

MAX_FRAMES = 100_000


@dataclass(frozen=True)
class Progress:
    first_frame: int
    distances: Floats
    """One a frame."""


def ramp_frames(gait: Gait) -> float:
    """From standing to full speed. The first step must not leave the other foot out of reach."""
    return 0.6 * gait.stride_frames / math.sqrt(min(max(gait.duty, 0.1), 0.6))


def require_frames(frames: float) -> None:
    if not frames < MAX_FRAMES:
        raise SplineToolsError(
            f"The walk would last {frames:,.0f} frames, which is past the limit of {MAX_FRAMES:,}. "
            "Raise the speed, or shorten the path or the laps."
        )


def paced(
    course: Course, gait: Gait, table: Timetable, speed: float | None, laps: float, loops: bool
) -> Progress:
    """`speed` is a frame. It starts and ends standing, unless it `loops`. The table is for one lap."""
    marks, arrivals, holds = _over_laps(course.path, table, laps)
    if loops:
        holds[-1], holds[0] = 0, holds[0] + holds[-1]
    stands = holds > 0
    stands[[0, -1]] = stands[0] if loops else True
    efforts, ramp = course.effort(marks), ramp_frames(gait)
    is_due = np.isfinite(arrivals)
    last = int(np.flatnonzero(is_due)[-1])
    usual = speed or gait.speed
    if last and not speed:
        usual = efforts[last] / max(arrivals[last] - arrivals[0] - holds[:last].sum(), 1) or usual

    # Each start and each stop costs as much time as half a ramp at full speed.
    moves = np.diff(efforts) > 0
    kept = np.flatnonzero(is_due | stands | (np.arange(len(marks)) == len(marks) - 1))
    ramp *= min(1.0, math.sqrt(gait.speed / usual))
    costs = np.zeros(len(moves))
    for first, end in zip(kept[:-1].tolist(), kept[1:].tolist(), strict=True):
        costs[end - 1] = (int(stands[first]) + int(stands[end])) * ramp / 2 * usual * moves[first:end].any()
    whole = Timetable(arrivals, holds, lambda row: table.name_of(row % len(table.holds)))
    pace = Pace(0, usual) if speed or not last else None
    frames = completed(whole, efforts + running_sum(costs), pace, 1.0)[kept]
    require_frames(frames[-1] + holds[-1] - frames[0])
    frames = np.rint(frames)
    knots = np.column_stack([frames, frames + holds[kept]]).ravel()
    distinct = np.diff(knots, append=np.inf) > 0
    values, stops = np.repeat(efforts[kept], 2)[distinct], np.repeat(stands[kept], 2)[distinct]
    if distinct.sum() < 2:
        raise SplineToolsError("The walk would be over in less than a frame. Lower the speed.")
    travelled = _eased(knots[distinct] - knots[0], values, stops, ramp)
    return Progress(int(knots[0]), np.clip(course.distance(travelled), 0, marks[-1]))


def by_shares(first_frame: int, shares: Floats, length: float) -> Progress:
    """Where it turns back, it stands for a frame, so that its steps each way have frames of their own."""
    distances, steps = shares * length, np.diff(shares)
    for row in np.flatnonzero(steps[:-1] * steps[1:] < 0).tolist():
        shorter = row if abs(steps[row]) < abs(steps[row + 1]) else row + 2
        distances[shorter] = distances[row + 1]
    return Progress(first_frame, distances)


def _over_laps(path: Path, table: Timetable, laps: float) -> tuple[Floats, Floats, Floats]:
    """The distance, arrival and hold of each waypoint that is passed, and of the end. Laps take alike."""
    marks, arrivals, holds = stops_of(path), table.arrivals.copy(), table.holds.astype(float)
    if laps > 1:
        lap = arrivals[-1] + holds[-1] - arrivals[0]  # NaN leaves the later laps to go on at its pace.
        later = np.arange(1, math.ceil(laps))[:, None]
        again = np.tile(holds[1:], (len(later), 1))
        holds[-1] += holds[0]
        again[:-1, -1] += holds[0]
        marks = np.append(marks, marks[1:] + later * path.length)
        arrivals, holds = np.append(arrivals, arrivals[1:] + later * lap), np.append(holds, again)
    length = laps * path.length
    passed = marks <= length * (1 + 1e-9)
    marks, arrivals, holds = marks[passed], arrivals[passed], holds[passed]
    if marks[-1] < length * (1 - 1e-9):
        return np.append(marks, length), np.append(arrivals, np.nan), np.append(holds, 0)
    return marks, arrivals, holds


def _eased(frames: Floats, values: Floats, stops: Bools, ramp: float) -> Floats:
    """On each frame from 0. Through each value on its frame, at an even pace but for a ramp at either end."""
    spans, rises = np.diff(frames), np.diff(values)
    paces = rises / spans
    before, after = np.append(paces[-1], paces), np.append(paces, paces[0])
    passing = divide(2 * before * after, before + after) * ~stops
    ramps = np.minimum(ramp, spans / 2)
    cruises = (rises - (passing[:-1] + passing[1:]) * ramps / 2) / (spans - ramps)

    times = np.arange(frames[-1] + 1)
    leg = interval_of(frames, times)
    since, span, ramps, cruise = times - frames[leg], spans[leg], ramps[leg], cruises[leg]

    def ramp_left(elapsed: Floats) -> Floats:
        left = 1 - np.clip(elapsed / ramps, 0, 1)
        return np.asarray(ramps * left**3 * (1 - left / 2))

    gained = (passing[leg] - cruise) * (ramps / 2 - ramp_left(since))
    gained += (passing[leg + 1] - cruise) * ramp_left(span - since)
    travelled = values[leg] + cruise * since + gained
    travelled[-1] = values[-1]
    return np.asarray(travelled)
