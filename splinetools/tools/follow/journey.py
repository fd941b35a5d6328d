"""From a follower's settings to its poses. `bake_follow` and `follow` both run the generator here."""

import math
from collections.abc import Callable, Generator
from dataclasses import dataclass
from itertools import groupby
from typing import cast

import numpy as np

from ...blender import context
from ...blender.keys import LAST_FRAME
from ...blender.sampling import world_matrices
from ...core.arrays import Floats, Ints, Y
from ...core.errors import SplineToolsError
from ...core.follow import stance as posing
from ...core.follow.moving import MovingPath, batches
from ...core.follow.poses import Pose, Poses
from ...core.follow.route import Route, half_arcs
from ...core.follow.stance import Chassis, Stance
from ...core.path import Path
from ...core.rotations import about
from ...core.units import GRAVITY
from ..path import path_moves, paths_on_frames, read_path
from ..path.positions import share_of
from ..path.reading import path_on_frame, splines_on_frames
from .draining import played
from .settings import Following
from .timings import TIMINGS, in_units

_TURN_SECONDS = 1 / 3


@dataclass(frozen=True)
class Ride:
    """What there is to know of one body's part in a journey, besides its poses."""

    first_frame: int
    rolled: Floats
    """The distance that its wheels have covered on each frame; backing up counts against it."""
    exact_frames: tuple[int, ...]

    @property
    def last_frame(self) -> int:
        return self.first_frame + len(self.rolled) - 1


class Journey:
    """Timed on the path as it stands on the first frame. `train` is the length that comes behind."""

    def __init__(self, settings: Following, train: float = 0.0) -> None:
        self.settings, self.train = settings, train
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
        self.timing = TIMINGS[settings.timing].plan(self.route, settings)
        self.first_frame = (
            settings.first_frame if self.timing.first_frame is None else self.timing.first_frame
        )
        frames = self.timing.seconds * self.rate
        self.steps = max(1, round(frames) if settings.repeat else math.ceil(min(frames, 1e15) - 1e-5))
        require_room(self.first_frame + self.steps)

    def ride(
        self, axes: Floats, behind: float = 0.0, later: float = 0.0, waiting: int = 0, lift: float = 0.0
    ) -> Generator[Pose, None, Ride]:
        """The poses of a body with these `axes_of`, that comes some distance behind, or some seconds later.

        It first stands at its start for `waiting` frames. Its origin is `lift` above its feet.
        """
        settings, seconds = self.settings, self.timing.seconds
        whole_frames, fraction = divmod(round(later * self.rate, 4), 1)
        first, count = (
            self.first_frame + int(whole_frames),
            self.steps + 1 + (fraction > 0 and not settings.repeat),
        )
        require_room(first + count - 1)
        frames, elapsed = first + np.arange(count, dtype=float), np.arange(count) - fraction
        if settings.repeat:
            times = np.where(elapsed < 0, elapsed + self.steps, elapsed) * seconds / self.steps
        else:
            times = np.clip(elapsed / self.rate, 0, seconds)
        body = Chassis(
            settings.wheelbase,
            self.route.length / seconds * _TURN_SECONDS
            if settings.turn_distance is None
            else settings.turn_distance,
            turns_round=settings.turn_round and not self.train,
            faces_start_at_end=settings.repeat,
            de_casteljau=settings.de_casteljau,
        )
        stance, covered, turns = self._stances(body, frames, times, behind)
        locations, basis = self._placed(stance, times, lift)
        if settings.rotation == "TARGET" and settings.target:
            basis = posing.looking_at(
                locations, world_matrices([settings.target], frames)[:, 0, :3, 3], basis
            )
            basis = posing.upright(basis) if settings.yaw_only else basis
        turned = np.einsum("nij,kj->nik", basis, axes) if turns is None else turns
        rotations = None if settings.rotation == "KEEP" else turned
        rolled = covered - (elapsed < 0) * settings.repeat * self.route.length
        exact = tuple(frame + int(whole_frames) for frame in self.timing.exact_frames)
        poses, jumps = Poses(locations, rotations), self._jumps(times)
        yield from played(
            poses[np.maximum(np.arange(-waiting, count), 0)] if waiting else poses, jumps + waiting
        )
        return Ride(first, rolled, exact)

    def _jumps(self, times: Floats) -> Ints:
        """The rows on which a lap of an open path has started again."""
        route = self.route
        if route.path.closed or route.ping_pong or not (route.legs > 1 or self.settings.repeat):
            return np.empty(0, int)
        laps = route.split(self.timing.travel(route, times))[0]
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
        gone = self.timing.travel(self.route, after) - self.timing.travel(self.route, before)
        return np.asarray(gone / (after - before))

    def _stances(
        self, body: Chassis, frames: Floats, times: Floats, behind: float
    ) -> tuple[Stance, Floats, Floats | None]:
        """With the distance that the wheels have covered, and the waypoints' rotations if it takes those."""
        settings, count = self.settings, len(frames)
        stance, covered = Stance.empty(count), np.empty(count)
        turns = np.empty((count, 3, 3)) if settings.rotation == "WAYPOINTS" else None

        def place(route: Route, rows: slice, pose: Callable[[Route, Floats], Stance]) -> Floats:
            travel, own = self.timing.travel(route, times[rows]), route.behind(behind)
            stance.fill(rows, pose(own, travel))
            covered[rows] = route.split(travel)[1] if route.ping_pong and not body.turns_round else travel
            if turns is not None:
                turns[rows] = posing.between_waypoints(
                    route.path, own.distances(travel), settings.timing == "SEGMENTS"
                )
            return travel

        if not self.path_moves:
            place(self.route, slice(None), body.stance)
            return stance, covered, turns
        first = 0
        for splines in batches(splines_on_frames(settings.path, frames.tolist(), settings.spline)):
            is_done = np.zeros(len(splines), bool)
            if (
                turns is None
                and splines[0] is not splines[-1]
                and (moving := MovingPath(splines)).is_level.any()
            ):
                route = self._route_on(cast(Path, moving))
                travel = place(route, slice(first, first + len(splines)), body.sharp)
                is_done = moving.is_level & ~moving.near_turns(
                    route.behind(behind), travel, body.turn_distance
                )
            # The rest go frame by frame, or all at once while the path stands still.
            for _, run in groupby(np.flatnonzero(~is_done).tolist(), key=lambda row: id(splines[row])):
                rows = list(run)
                path = path_on_frame(splines[rows[0]], frames[first + rows[0]])
                place(self._route_on(path), slice(first + rows[0], first + rows[-1] + 1), body.stance)
            first += len(splines)
        return stance, covered, turns

    def _route_on(self, path: Path) -> Route:
        settings = self.settings
        if settings.timing == "WAYPOINTS":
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


def require_room(last_frame: int) -> None:
    if last_frame > LAST_FRAME:
        raise SplineToolsError(
            f"The motion would last until frame {last_frame:,}, and Blender's last is {LAST_FRAME:,}. "
            "Raise the speed, or lower the duration or the laps."
        )
