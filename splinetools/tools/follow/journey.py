"""From a follower's settings to its poses. `bake_follow` and `follow` both run the generator here."""

import math
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple, cast

import numpy as np
from bpy.types import Object

from ...blender import context
from ...blender.keys import LAST_FRAME
from ...core.arrays import Bools, Floats, Ints, Y, norm
from ...core.errors import SplineToolsError
from ...core.follow import aiming, pans
from ...core.follow import stance as posing
from ...core.follow.marks import Passage, mark_numbers
from ...core.follow.moving import MovingPath, batches
from ...core.follow.poses import Pose, Poses
from ...core.follow.progress import Fitted, fitted_to, fitted_to_frames
from ...core.follow.route import Route, half_arcs
from ...core.follow.stance import Chassis, Stance
from ...core.follow.timing import Timing
from ...core.path import Path
from ...core.rotations import about, unscaled
from ...core.units import GRAVITY
from ..path import path_moves, paths_on_frames, read_path
from ..path.positions import share_of
from ..path.reading import path_on_frame, splines_on_frames
from . import optics
from .aim import Aim, subjects_of
from .draining import played
from .optics import Optics
from .progress import Progress
from .settings import Following
from .timings import TIMINGS, in_units

_TURN_SECONDS = 1 / 3
_STOPPING = ("CONSTANT", "SEGMENTS", "WAYPOINTS")
"""The timings that stop for a pan on the spot. The others go by forces."""


@dataclass(frozen=True)
class Ride:
    """What there is to know of one body's part in a journey, besides its poses."""

    first_frame: int
    rolled: Floats
    """The distance that its wheels have covered on each frame; backing up counts against it."""
    exact_frames: tuple[int, ...]
    optics: Optics = field(default_factory=dict)

    @property
    def last_frame(self) -> int:
        return self.first_frame + len(self.rolled) - 1


class Rider(NamedTuple):
    """One body of a group. See `Journey.ride`."""

    axes: Floats
    lift: float
    behind: float
    later: float


class Journey:
    """Timed on the path as it stands on the first frame. `train` is the length that comes behind."""

    def __init__(self, settings: Following, train: float = 0.0, progress: Progress | None = None) -> None:
        self.settings, self.train = settings, train
        self.mode = progress.source if progress else settings.timing
        self.lens_marks = settings.lens_marks
        self.uses_marks = settings.rotation == "WAYPOINTS" or bool(self.lens_marks)
        self.path_moves, self.rate = path_moves(settings.path), context.frame_rate()
        if self.path_moves:
            (path,) = paths_on_frames(settings.path, [settings.first_frame], settings.spline)
        else:
            path = read_path(settings.path, settings.spline)
        if settings.rotation == "WAYPOINTS" and path.spline.rotations is None:
            raise SplineToolsError(
                f'"{settings.path.name}" has no waypoints to take rotations from. '
                "Choose another rotation, or build the path through empties."
            )
        self._start = share_of(settings.start, settings.path, path)
        self._end = None if settings.end is None else share_of(settings.end, settings.path, path, is_end=True)
        self.route = self._route_on(path)
        self.is_pan = self._pans_on(path)
        self.timed_route = self._timed(self.route)
        """The one that the timing goes by: with pans on the spot, a longer one."""
        mode = "CONSTANT" if self.mode == "SEGMENTS" and self.is_pan is not None else settings.timing
        self.timing = (
            _by_curve(progress, self.rate) if progress else TIMINGS[mode].plan(self.timed_route, settings)
        )
        self.first_frame = (
            settings.first_frame if self.timing.first_frame is None else self.timing.first_frame
        )
        frames = self.timing.seconds * self.rate
        self.steps = max(1, round(frames) if settings.repeat else math.ceil(min(frames, 1e15) - 1e-5))
        require_room(self.first_frame + self.steps)

    def _pans_on(self, path: Path) -> Bools | None:
        """For each stretch between waypoints, whether it is a pan or a zoom on the spot. None if none is."""
        if not (self.uses_marks and self.mode in _STOPPING and (twins := pans.twins_on(path)).any()):
            return None
        count, settings, held = len(path.waypoints), self.settings, []
        if settings.rotation == "WAYPOINTS" and path.spline.rotations is not None:
            held.append(unscaled(path.spline.rotations).reshape(count, -1))
        if self.lens_marks:
            held.append(optics.table_of(self.lens_marks, np.array([float(settings.first_frame)]))[0])
        values = np.hstack(held)
        is_pan = twins & (np.abs(np.roll(values, -1, axis=0) - values).max(axis=1) > 1e-5)[: len(twins)]
        return is_pan if is_pan.any() else None

    def _timed(self, route: Route) -> Route:
        return route if self.is_pan is None else pans.lengthened(route, self.is_pan, self.mode == "SEGMENTS")

    def travel(self, route: Route, times: Floats) -> Floats:
        timed = self._timed(route)
        travel = self.timing.travel(timed, times)
        return travel if timed is route else pans.real_travel(route, timed, travel)

    def as_curve(self) -> Fitted:
        """Its timing, as the share of the way by frame."""
        timing, first, route = self.timing, self.first_frame, self.timed_route
        length = self.steps if self.settings.repeat else max(timing.seconds * self.rate, 1)

        def share_on(frames: Floats, route: Route = route) -> Floats:
            return (
                timing.travel(route, np.clip((frames - first) / length, 0, 1) * timing.seconds) / route.length
            )

        exact = np.array(timing.exact_frames if self.settings.arrivals or self.settings.holds else (), float)
        if exact.size:  # The same again on each lap, and backwards on the way back.
            lap, laps = (
                length * route.path.length / route.length,
                np.arange(math.ceil(route.length / route.path.length))[:, None],
            )
            within = (exact - first) * lap / max(exact[-1] - first, 1)
            exact = (
                first + laps * lap + np.where(route.ping_pong & (laps % 2 == 1), lap - within, within)
            ).ravel()
            exact = exact[exact <= first + length]

        def turning(shares: Floats) -> Floats:
            real = self.route
            return norm(real.path.frames(real.distances(shares * real.length)).curvature) * real.length

        if not self.path_moves:
            return fitted_to(
                share_on, first, first + length, exact, turning if self.settings.rotation == "PATH" else None
            )
        frames = first + np.arange(self.steps + 1.0)
        paths = paths_on_frames(self.settings.path, frames.tolist(), self.settings.spline)
        routes = (self._timed(self._route_on(each)) for each in paths)
        shares = np.concatenate([share_on(frames[row : row + 1], each) for row, each in enumerate(routes)])
        return fitted_to_frames(first, shares, exact)

    def moments(self, later: float) -> tuple[int, Floats, Floats]:
        """For a body that goes some seconds later: its first frame, its times, and the frames gone by."""
        repeats, seconds = self.settings.repeat, self.timing.seconds
        whole_frames, fraction = divmod(round(later * self.rate, 4), 1)
        first, count = self.first_frame + int(whole_frames), self.steps + 1 + (fraction > 0 and not repeats)
        require_room(first + count - 1)
        elapsed = np.arange(count) - fraction
        if repeats:
            return first, np.where(elapsed < 0, elapsed + self.steps, elapsed) * seconds / self.steps, elapsed
        return first, np.clip(elapsed / self.rate, 0, seconds), elapsed

    def ride(
        self,
        axes: Floats,
        behind: float = 0.0,
        later: float = 0.0,
        waiting: int = 0,
        lift: float = 0.0,
        rider: Object | None = None,
        rank: int = 0,
        displaced: Callable[[Stance, Floats], Stance] | None = None,
    ) -> Generator[Pose, None, Ride]:
        """The poses of a body with these `axes_of`, that comes some distance behind, or some seconds later.

        It first stands at its start for `waiting` frames. Its origin is `lift` above its feet. `displaced`
        takes it off the path, by the distance covered.
        """
        settings, seconds = self.settings, self.timing.seconds
        first, times, elapsed = self.moments(later)
        count, whole_frames = len(times), first - self.first_frame
        frames = first + np.arange(count, dtype=float)
        body = Chassis(
            settings.wheelbase,
            self.route.length / seconds * _TURN_SECONDS
            if settings.turn_distance is None
            else settings.turn_distance,
            turns_round=settings.turn_round and not self.train,
            faces_start_at_end=settings.repeat,
            de_casteljau=settings.de_casteljau,
        )
        stance, covered, numbers, turns = self._stances(body, frames, times, behind)
        locations, along = self._placed(displaced(stance, covered) if displaced else stance, times, lift)
        basis, jumps, loops = along, self.jumps(times), settings.repeat and self.route.is_loop
        seen: Optics = {}
        if self.uses_marks:
            passage = self._passage(numbers, times, jumps, loops, is_behind=behind > 0)
            basis = basis if turns is None else passage.rotations(turns @ axes)
            seen = optics.from_marks(self.lens_marks, rider, frames, passage)
        if subjects_of(settings):
            aim = Aim(settings, rider, frames, locations, along, jumps, loops)
            basis, seen = aim.at_subjects(basis, seen)
        if settings.shake:
            period = self.steps / self.rate if settings.repeat else None
            basis = basis @ aiming.handheld(frames / self.rate, settings.shake, (settings.seed, rank), period)
        rotations = None if settings.rotation == "KEEP" else np.einsum("nij,kj->nik", basis, axes)
        rolled = covered - (elapsed < 0) * settings.repeat * self.route.length
        exact = tuple(frame + whole_frames for frame in self.timing.exact_frames)
        poses = Poses(locations, rotations)
        cuts = [each.frame - first for each in settings.switches if not each.blend]
        jumps = np.union1d(jumps, [row for row in cuts if 0 < row < count]).astype(int)
        yield from played(
            poses[np.maximum(np.arange(-waiting, count), 0)] if waiting else poses, jumps + waiting
        )
        return Ride(first, rolled, exact, seen)

    def _passage(self, numbers: Floats, times: Floats, jumps: Ints, loops: bool, is_behind: bool) -> Passage:
        route = self.route if is_behind else self.timed_route
        if loops and not route.ping_pong:  # One that starts later is first on the end of the lap before.
            lap = round(route.length / route.path.length) * len(route.path.waypoints)
            numbers = numbers + lap * np.cumsum(np.diff(times, prepend=0) < 0)
        return Passage(numbers, route.path, jumps, loops)

    def jumps(self, times: Floats) -> Ints:
        """The rows on which a lap of an open path has started again."""
        route = self.route
        if route.path.closed or route.ping_pong or not (route.legs > 1 or self.settings.repeat):
            return np.empty(0, int)
        laps = route.split(self.travel(route, times))[0]
        return np.flatnonzero((np.diff(laps) != 0) | (np.diff(times) < 0)) + 1

    def _placed(self, stance: Stance, times: Floats, lift: float) -> tuple[Floats, Floats]:
        """It leans about the point on the path, so the height comes after the bank."""
        settings = self.settings
        basis = posing.upright(stance.basis) if settings.yaw_only else stance.basis
        locations = stance.position + basis[..., 0] * settings.offset_side
        if settings.bank:
            window = settings.bank_smoothing * self.rate
            lean = posing.lean(stance.bend, self.speeds(times), in_units(GRAVITY), window, self.route.is_loop)
            basis = basis @ about(Y, lean * settings.bank)
        return locations + basis[..., 2] * (settings.offset_up + lift), basis

    def speeds(self, times: Floats) -> Floats:
        before, after = (np.clip(times + side * 0.01 / self.rate, 0, self.timing.seconds) for side in (-1, 1))
        gone = self.travel(self.route, after) - self.travel(self.route, before)
        return np.asarray(gone / (after - before))

    def _stances(
        self, body: Chassis, frames: Floats, times: Floats, behind: float
    ) -> tuple[Stance, Floats, Floats, Floats | None]:
        """With the distance that the wheels have covered, `mark_numbers`, and the waypoints' rotations."""
        settings, count = self.settings, len(frames)
        stance, covered, numbers = Stance.empty(count), np.empty(count), np.empty(count)
        shape = count if self.path_moves else 1, len(self.route.path.waypoints), 3, 3
        turns = np.empty(shape) if settings.rotation == "WAYPOINTS" else None

        for route, rows in self.routes(frames):
            travel, own = self.travel(route, times[rows]), route.behind(behind)
            stance.fill(rows, body.stance(own, travel))
            covered[rows] = route.split(travel)[1] if route.ping_pong and not body.turns_round else travel
            if self.uses_marks:
                timed = own if behind else self._timed(route)
                gone = travel if behind else self.timing.travel(timed, times[rows])
                numbers[rows] = mark_numbers(timed.path, timed.distances(gone), timed.length)
            if turns is not None and (rotations := route.path.per_waypoint("rotations")) is not None:
                turns[rows] = unscaled(rotations)
        return stance, covered, numbers, turns

    def routes(self, frames: Floats) -> Iterator[tuple[Route, slice]]:
        """The route on runs of these frames. A frame that comes again was wrong in its first run."""
        if not self.path_moves:
            yield self.route, slice(0, len(frames))
            return
        first = 0
        for splines in batches(splines_on_frames(self.settings.path, frames.tolist(), self.settings.spline)):
            is_left = np.ones(len(splines), bool)
            if self.is_pan is None and splines[0] is not splines[-1]:
                yield self._route_on(moving := MovingPath(splines)), slice(first, first + len(splines))
                is_left = moving.is_odd
            # The rest go frame by frame, or all at once while the path stands still.
            for _, run in groupby(np.flatnonzero(is_left).tolist(), key=lambda row: id(splines[row])):
                rows = list(run)
                path = path_on_frame(splines[rows[0]], frames[first + rows[0]])
                yield self._route_on(path), slice(first + rows[0], first + rows[-1] + 1)
            first += len(splines)

    def _route_on(self, path: Path) -> Route:
        settings = self.settings
        if self.mode == "WAYPOINTS":
            return Route.along(path, laps=settings.laps, ping_pong=settings.ping_pong)
        rear = front = 0.0
        if settings.wheelbase and not path.closed:
            ends = np.atleast_1d(path.length)  # One for each frame, of a path that moves.
            rear, front = (
                cast(float, half_arcs(path, at, settings.wheelbase, reach).reshape(np.shape(path.length))[()])
                for at, reach in ((0 * ends, (0, 2)), (ends, (-2, 0)))
            )
        room = (rear + self.train, front)
        return Route.along(path, self._start, self._end, settings.laps, settings.ping_pong, room)


def _by_curve(progress: Progress, rate: float) -> Timing:
    first, last = progress.span
    keyed = tuple(round(each.co[0]) for each in progress.fcurve.keyframe_points)
    return Timing(
        (last - first) / rate,
        lambda now, times: now.length * progress.shares(first + times * rate),
        first,
        keyed,
    )


def require_room(last_frame: int) -> None:
    if last_frame > LAST_FRAME:
        raise SplineToolsError(
            f"The motion would last until frame {last_frame:,}, and Blender's last is {LAST_FRAME:,}. "
            "Raise the speed, or lower the duration or the laps."
        )
