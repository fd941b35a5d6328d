"""From a follower's settings to its poses. `bake_follow` and `follow` both run the generator here."""

import math
from collections.abc import Generator, Iterator
from dataclasses import dataclass

import numpy as np

from ...blender import context
from ...blender.keys import LAST_FRAME
from ...blender.sampling import world_matrices
from ...core.arrays import Floats, Y
from ...core.errors import SplineToolsError
from ...core.follow import stance as posing
from ...core.follow.poses import Pose, Poses
from ...core.follow.route import Route, half_arcs
from ...core.follow.stance import Chassis, Stance
from ...core.path import Path
from ...core.rotations import about
from ...core.units import GRAVITY
from ..path import path_moves, paths_on_frames, read_path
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
            (path,) = paths_on_frames(settings.path, [settings.frame_start], settings.spline)
        else:
            path = read_path(settings.path, settings.spline)
        if settings.rotation == "WAYPOINTS" and path.spline.rotations is None:
            raise SplineToolsError(
                f'"{settings.path.name}" has no waypoints to take rotations from. '
                "Choose another rotation, or build the path through empties."
            )
        self.route = self._route_on(path)
        self.timing = TIMINGS[settings.timing].plan(self.route, settings)
        self.first_frame = (
            settings.frame_start if self.timing.first_frame is None else self.timing.first_frame
        )
        frames = self.timing.seconds * self.rate
        self.steps = max(1, round(frames) if settings.repeat else math.ceil(min(frames, 1e15) - 1e-5))
        require_room(self.first_frame + self.steps)

    def ride(
        self, axes: Floats, behind: float = 0.0, later: float = 0.0, waiting: int = 0
    ) -> Generator[Pose, None, Ride]:
        """The poses of a body with these `axes_of`, that comes some distance behind, or some seconds later.

        It first stands at its start for `waiting` frames.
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
        stances, turns, travels = [], [], []
        for route, rows in self._routes(frames):
            travel = self.timing.travel(route, times[rows])
            stances.append(body.stance(route.behind(behind), travel))
            travels.append(
                travel if body.turns_round else route.split(travel)[1] if route.ping_pong else travel
            )
            if settings.rotation == "WAYPOINTS":
                distances = route.behind(behind).distances(travel)
                turns.append(posing.between_waypoints(route.path, distances, settings.timing == "SEGMENTS"))
        stance = Stance.joined(stances)
        locations, basis = self._placed(stance, times)
        if settings.rotation == "TARGET" and settings.target:
            basis = posing.looking_at(
                locations, world_matrices([settings.target], frames)[:, 0, :3, 3], basis
            )
            basis = posing.upright(basis) if settings.yaw_only else basis
        turned = np.concatenate(turns) if turns else np.einsum("nij,kj->nik", basis, axes)
        rotations = None if settings.rotation == "KEEP" else turned
        rolled = np.concatenate(travels) - (elapsed < 0) * settings.repeat * self.route.length
        exact = tuple(frame + int(whole_frames) for frame in self.timing.exact_frames)
        poses = Poses(locations, rotations)
        yield from played(poses[np.maximum(np.arange(-waiting, count), 0)] if waiting else poses)
        return Ride(first, rolled, exact)

    def _placed(self, stance: Stance, times: Floats) -> tuple[Floats, Floats]:
        """It leans about the point on the path, so the height comes after the bank."""
        settings = self.settings
        basis = posing.upright(stance.basis) if settings.yaw_only else stance.basis
        locations = stance.position + basis[..., 0] * settings.offset_side
        if settings.bank:
            window = settings.bank_smoothing * self.rate
            lean = posing.lean(stance.bend, self.speeds(times), in_units(GRAVITY), window, self.route.is_loop)
            basis = basis @ about(Y, lean * settings.bank)
        return locations + basis[..., 2] * settings.offset_up, basis

    def speeds(self, times: Floats) -> Floats:
        before, after = (np.clip(times + side * 0.01 / self.rate, 0, self.timing.seconds) for side in (-1, 1))
        gone = self.timing.travel(self.route, after) - self.timing.travel(self.route, before)
        return np.asarray(gone / (after - before))

    def _routes(self, frames: Floats) -> Iterator[tuple[Route, slice]]:
        """The route as it stands, for each run of frames in which the path keeps its shape."""
        if not self.path_moves:
            yield self.route, slice(None)
            return
        since, standing = 0, None
        for row, path in enumerate(
            paths_on_frames(self.settings.path, frames.tolist(), self.settings.spline)
        ):
            if standing and path is not standing:
                yield self._route_on(standing), slice(since, row)
                since = row
            standing = path
        assert standing
        yield self._route_on(standing), slice(since, None)

    def _route_on(self, path: Path) -> Route:
        settings = self.settings
        if settings.timing == "WAYPOINTS":
            return Route.along(path, laps=settings.laps, ping_pong=settings.ping_pong)
        rear = front = 0.0
        if settings.wheelbase and not path.closed:
            rear = float(half_arcs(path, np.zeros(1), settings.wheelbase, (0, 2))[0])
            front = float(half_arcs(path, np.full(1, path.length), settings.wheelbase, (-2, 0))[0])
        room = (rear + self.train, front)
        return Route.along(path, settings.start, settings.end, settings.laps, settings.ping_pong, room)


def require_room(last_frame: int) -> None:
    if last_frame > LAST_FRAME:
        raise SplineToolsError(
            f"The motion would last until frame {last_frame:,}, and Blender's last is {LAST_FRAME:,}. "
            "Raise the speed, or lower the duration or the laps."
        )
