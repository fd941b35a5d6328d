"""A follower that stands on its tyres or on a ground: from its objects to a `Drive`, and back to keys."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import product

import numpy as np
from bpy.types import Object

from ...blender import context
from ...blender.axes import axes_of
from ...blender.objects import ancestors
from ...core.arrays import Floats, dot, norm
from ...core.errors import SplineToolsError
from ...core.ground.drape import STEP_UP
from ...core.rig.skeleton import Facing
from ...core.units import GRAVITY
from ...core.vehicle.chassis import Placed, Tyres
from ...core.vehicle.driving import Drive, Motion
from ...core.vehicle.springs import Springs
from ...core.vehicle.survey import Unit, surveyed
from ...core.vehicle.tracking import Course
from . import lanes, spinning
from .finding import Disc, disc_of, frame_of
from .group import COPY
from .journey import Journey, Ride, require_room
from .keying import KeysByPath, Reduction, channel_keys, rotation_keys
from .resting import channels_for, family, matrix_at_rest, points_at_rest
from .settings import BakeFollow
from .straying import footing
from .timings import in_units


def drives(settings: BakeFollow) -> bool:
    """Otherwise its wheels only roll, as those of a coaster's cart do."""
    hanging = (
        {each for body in settings.bodies for each in body.children_recursive} if settings.rolling else ()
    )
    loose = [each for each in settings.rolling if each not in hanging]
    needs = [
        name
        for name in ("trailers", "suspension", "lane")
        if not settings.declared[name].is_default(getattr(settings, name))
    ]
    can_drive = settings.rotation == "PATH"
    if needs and not can_drive:
        raise SplineToolsError(f"{needs[0]}: this needs rotation PATH. Change that, or this.")
    if (loose := [*loose, *settings.carried]) and not can_drive:
        raise SplineToolsError(
            f'"{loose[0].name}" does not hang on "{settings.object.name}", and loose parts need rotation '
            "PATH. Parent the model's parts to its body first."
        )
    may_steer = settings.steer and not (settings.ping_pong and settings.turn_round)
    return can_drive and bool(needs or loose or settings.ground or (may_steer and _has_two_axles(settings)))


def tyres_depth(settings: BakeFollow, body: Object, facing: Facing) -> float | None:
    """How far its origin is above the tyres that hang on it. None if it stands on none."""
    if not settings.steer or len(settings.rolling) < 2:
        return None
    own = set(body.children_recursive)
    wheels = [each for each in settings.rolling if each in own and len(points_at_rest(*family(each)))]
    if len(wheels) < 2:
        return None
    frame = frame_of(body, axes_of(body, settings.forward, facing))
    floor = min(each.hub[2] - each.radius for each in _discs(wheels, frame, settings.wheel_radius))
    return float(matrix_at_rest(body)[:3, 3] @ frame[:, 2] - floor)


def _has_two_axles(settings: BakeFollow) -> bool:
    shapes = [points for each in settings.rolling if len(points := points_at_rest(*family(each)))]
    if len(shapes) < 2 or len(shapes) < len(settings.rolling):
        return False
    frame = frame_of(settings.object, np.eye(3))
    discs = [disc_of(each @ frame) for each in shapes]
    along = np.delete(np.array([each.hub for each in discs]), discs[0].axle, axis=1)
    return bool(np.ptp(along, axis=0).max() > max(each.radius for each in discs))


@dataclass(frozen=True)
class _Member:
    """A body or a trailer as it stood. `anchor` and `frame` are those of its chassis, in the world."""

    body: Object
    wheels: list[Object]
    anchor: Floats
    frame: Floats
    tyres: Tyres

    def motion(self, placed: Placed, about: Floats | None = None) -> Floats:
        """The matrices that take it there from rest. `about` is the point that goes to the positions."""
        matrices = np.tile(np.eye(4), (len(placed.position), 1, 1))
        turned = placed.basis.reshape(-1, 3) @ self.frame.T
        matrices[:, :3, :3] = turned.reshape(-1, 3, 3)
        pivot = self.anchor if about is None else self.anchor + self.frame @ about
        matrices[:, :3, 3] = placed.position - (turned @ pivot).reshape(-1, 3)
        return matrices


def owner_of(part: Object, settings: BakeFollow) -> Object:
    """The body or the trailer that it hangs on, or else is nearest to."""
    holders = [*settings.bodies, *settings.towed]
    above = next((each for each in ancestors(part) if each in holders), None)
    if above or len(holders) == 1:
        return above or holders[0]

    def gap(holder: Object) -> float:
        points = np.vstack([points_at_rest(*family(holder, tuple(holders))), matrix_at_rest(holder)[:3, 3]])
        return float(norm(middle - np.clip(middle, points.min(axis=0), points.max(axis=0))))

    middle = np.vstack([points_at_rest(*family(part)), matrix_at_rest(part)[:3, 3]]).mean(axis=0)
    # A copy stood where its leader did, and all its parts hang on it.
    return min((each for each in holders if each == holders[0] or not each.get(COPY)), key=gap)


def _discs(wheels: list[Object], frame: Floats, radius: float | None) -> list[Disc]:
    found = []
    for wheel in wheels:
        points = points_at_rest(*family(wheel))
        if not len(points) and not radius:
            raise SplineToolsError(f'The wheel "{wheel.name}" has no size. Give wheel_radius.')
        found.append(disc_of((points if len(points) else matrix_at_rest(wheel)[None, :3, 3]) @ frame))
    # A rim turns with its tyre.
    largest = (max(o.radius for o in found if norm(o.hub - each.hub) <= o.radius / 2) for each in found)
    return [each._replace(radius=radius or own) for each, own in zip(found, largest, strict=True)]


def _measured(settings: BakeFollow, body: Object, frame: Floats, lift: float, floor: float | None) -> _Member:
    """A trailer comes with the `floor` that the vehicle stands on."""
    wheels = [each for each in settings.rolling if owner_of(each, settings) == body]
    discs, origin = _discs(wheels, frame, settings.wheel_radius), matrix_at_rest(body)[:3, 3]
    points = points_at_rest(*family(body, (*settings.towed, *settings.bodies))) @ frame
    if floor is None and settings.forward == "AUTO" and discs and all(each.axle for each in discs):
        frame = np.column_stack([-frame[:, 1], frame[:, 0], frame[:, 2]]) * (-1, -1, 1)  # It lies along X.
        discs = _discs(wheels, frame, settings.wheel_radius)
    own = origin @ frame
    if discs:
        hubs, radii, widths = (np.array(column) for column in list(zip(*discs, strict=True))[:3])
        low, high = hubs.min(axis=0), hubs.max(axis=0)
        anchor = np.append((low + high)[:2] / 2, (hubs[:, 2] - radii).min()) if floor is None else own
    else:
        low, high = (points.min(axis=0), points.max(axis=0)) if len(points) else (own - 0.5, own + 0.5)
        anchor = own - (0, 0, lift)
        half = np.maximum((high - low) / 2, 0.05 * (high - low).max())
        spots = np.array([(x * half[0], y * half[1], 0) for x, y in product((-0.7, 0.7), repeat=2)])
        # A trailer rests on an axle a quarter of its length from the back.
        hubs = anchor + spots if floor is None else spots * (1, 0, 0) + (own[0], low[1] + half[1] / 2, floor)
        radii = widths = np.zeros(len(hubs))
    tyres = Tyres(hubs - anchor, radii, widths)
    if floor is not None and tyres.hubs[:, 1].mean() > -1e-3 * (high - low).max():
        raise SplineToolsError(
            f'The origin of "{body.name}" is not ahead of its axle. Put it on the hitch, and stand the '
            "trailer in line behind what tows it."
        )
    return _Member(body, wheels, frame @ anchor, frame, tyres)


def state(settings: BakeFollow) -> object:
    """For a fingerprint: how its parts stood, and their sizes."""
    parts = (*settings.bodies, *settings.towed, *settings.rolling, *settings.carried)
    shapes = ((each, points_at_rest(*family(each, parts))) for each in parts)
    bounds = (
        (each, (points.min(axis=0), points.max(axis=0)) if len(points) else ()) for each, points in shapes
    )
    return [np.round(np.append(matrix_at_rest(each)[:3], ends), 4) + 0.0 for each, ends in bounds]


def driven(
    journey: Journey,
    body: Object,
    axes: Floats,
    lift: float,
    behind: float,
    later: float,
    aside: float,
    road: lanes.Sizes,
) -> tuple[Ride, Floats, dict[Object, Callable[[], KeysByPath]]]:
    """With the body's positions, and what gives the keys of each object that moves with it."""
    settings = journey.settings
    assert isinstance(settings, BakeFollow)
    members = [_measured(settings, body, frame_of(body, axes), lift, None)]
    for each in settings.towed if body == settings.object else ():
        first = members[0]
        members.append(_measured(settings, each, first.frame, 0.0, float(first.anchor @ first.frame[:, 2])))
    units = [
        Unit(each.tyres, (following.anchor - each.anchor) @ each.frame)
        for each, following in zip(members, [*members[1:], members[-1]], strict=True)
    ]

    route, gravity = journey.route, in_units(GRAVITY) / journey.rate**2
    loops = settings.repeat and route.is_loop
    springs = Springs(settings.suspension, gravity, journey.rate, loops) if settings.suspension else None
    first_frame, times, _ = journey.moments(later)
    steps = np.abs(np.diff(route.split(journey.travel(route, times))[1]))
    if springs and not settings.repeat and steps[-1] < 0.1 * steps.max():  # It has stopped, and settles.
        times = np.pad(times, (0, springs.settling_frames), "edge")
        require_room(first_frame + len(times) - 1)
    frames, travel = first_frame + np.arange(len(times), dtype=float), np.empty(len(times))
    (ground, height), sideways = footing(journey, settings), lanes.sideways(settings, road, aside)

    def runs() -> Iterator[tuple[Course, slice, Floats]]:
        for now, rows in journey.routes(frames):
            travel[rows] = journey.travel(now, times[rows])
            course = Course(now, sideways, is_level=bool(ground or settings.yaw_only))
            yield course, rows, now.split(travel[rows])[1] - behind

    survey = surveyed(units, runs(), len(times), on_ground=bool(ground))
    drive = Drive(
        ground,
        STEP_UP / context.metres_per_unit(),
        gravity,
        springs,
        settings.bank,
        settings.bank_smoothing * journey.rate,
        settings.offset_up + height,
        settings.yaw_only,
        loops,
    )
    jumps = journey.jumps(times).tolist()
    motions = drive.motions(units, survey, jumps)
    exact = tuple(each + first_frame - journey.first_frame for each in journey.timing.exact_frames)
    ride = Ride(first_frame, travel, exact)
    angle = settings.angle_tolerance if settings.tolerance else 0.0
    reduction = Reduction(settings.tolerance, angle, exact, tuple(first_frame + row for row in jumps))
    keys = {
        moved: keyer
        for member, motion in zip(members, motions, strict=True)
        for moved, keyer in _keyers(settings, member, motion, frames, reduction, members, motions)
    }
    return ride, motions[0].body.position, keys


def _keyers(
    settings: BakeFollow,
    member: _Member,
    motion: Motion,
    frames: Floats,
    reduction: Reduction,
    members: list[_Member],
    motions: list[Motion],
) -> Iterator[tuple[Object, Callable[[], KeysByPath]]]:
    def carrier(part: Object) -> Floats | None:
        """Undoes the motion of the nearest of its parents that is keyed here."""
        bodies = [each.body for each in members]
        return next((back(bodies.index(each)) for each in ancestors(part) if each in bodies), None)

    @cache
    def back(index: int) -> Floats:
        matrices = members[index].motion(motions[index].body)  # They are rigid, so a transpose turns back.
        turns = matrices[:, :3, :3].swapaxes(1, 2).copy()
        matrices[:, :3, :3], matrices[:, :3, 3] = turns, -dot(turns, matrices[:, None, :3, 3])
        return matrices

    def rigid(part: Object) -> KeysByPath:
        locations, rotations = channels_for(part, member.motion(motion.body), frames, carrier(part))
        moves = channel_keys(frames, locations, reduction.distance, reduction)
        return {"location": moves} | rotation_keys(part, frames, rotations, reduction)

    def wheel(index: int) -> KeysByPath:
        part, hub = member.wheels[index], member.tyres.hubs[index]
        moved = member.motion(Placed(motion.hubs[:, index], motion.wheel_bases[:, index]), hub)
        pose = channels_for(part, moved, frames, carrier(part))
        at_rest = member.anchor + member.frame @ hub, member.frame[:, 0]
        return spinning.keys(part, frames, pose, at_rest, motion.spins[:, index], settings.repeat, reduction)

    for part in (
        member.body,
        *(each for each in settings.carried if owner_of(each, settings) == member.body),
    ):
        yield part, partial(rigid, part)
    for index, part in enumerate(member.wheels):
        yield part, partial(wheel, index)
