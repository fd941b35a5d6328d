"""What a clip says of its walker: the legs, their contacts, the stride, and how it stands.

All is in the body's frame: the walk goes along Y, the floor is at Z = 0, and the origin rides the path.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ..arrays import Bools, Floats, Y, Z, cross, dot, norm, smoothstep, unit
from .clip import Clip
from .contacts import Footwork, find_contacts, ground_velocity
from .feet import FootPose, Sole, find_floor, find_sole, foot_skin, pointing, with_true_tip
from .legs import Leg, NoSteps, find_legs
from .rig import Matrices, Rig, composed, inverse
from .signals import cyclic_runs

STRAIGHTEST = 0.996
"""Of its length, the most that a leg spans in a walk. The knee is then bent by 10 degrees."""

Span = tuple[float | None, float | None]
"""The clip's frames on which a foot lands and lifts. None is to be found."""


@dataclass(frozen=True)
class Foot:
    leg: Leg
    sole: Sole
    flat: FootPose
    contacts: Floats
    """For each, the phases at which it lands and lifts. The second is the greater, and may be past 1."""
    spots: Floats
    """For each contact, how far from `flat` it stands while the body is half way over it."""
    pitches: Floats
    """For each sample and joint, how far it is tipped from flat, toes up. This is its roll."""
    sunk: float
    """How far the clip has the flat foot in the floor."""
    hip: Floats
    extension: float
    """From hip to ankle, when the leg is as straight as it often is under the body."""
    tucked: float
    """From hip to ankle, at the least."""
    straight: float
    """From hip to ankle, along the bones."""
    reach: float
    """The furthest that the ankle may go from the hip. Any nearer to straight, the knee would pop."""


@dataclass(frozen=True)
class Corrections:
    """What the user says, in place of what would be found."""

    contacts: Mapping[int, Sequence[Span]] = field(default_factory=dict)
    """By each foot's bone."""
    stride: float | None = None


@dataclass(frozen=True)
class Gait:
    clip: Clip
    feet: list[Foot]
    frame: Floats
    """From the world, as the clip plays in it, to the body's frame."""
    length: float
    """Of a leg."""
    distance: float
    """Covered by one loop of the clip."""
    pitching: tuple[float, float]
    """The share of the slope that the body takes, uphill and downhill."""
    longest: float
    """The longest stride that the legs can take without a crouch, as a share of `stride`."""

    @cached_property
    def strides(self) -> int:
        """In one loop."""
        return min(len(foot.contacts) for foot in self.feet)

    @property
    def stride(self) -> float:
        return self.distance / self.strides

    @property
    def stride_frames(self) -> float:
        return self.clip.frames / self.strides

    @property
    def speed(self) -> float:
        """A frame."""
        return self.distance / self.clip.frames

    @cached_property
    def duty(self) -> float:
        """The share of the time for which a foot is down."""
        return float(np.mean([np.diff(foot.contacts).sum() for foot in self.feet]))

    @cached_property
    def hips(self) -> tuple[float, float]:
        """How far ahead the hindmost and the foremost are."""
        along = [float(foot.hip[1]) for foot in self.feet]
        return min(along), max(along)


def in_world(places: Floats, matrices: Matrices) -> Matrices:
    return {bone: places @ each for bone, each in matrices.items()}


def find_gait(rig: Rig, clip: Clip, corrections: Corrections) -> Gait:
    bones = np.flatnonzero(rig.deforms).tolist()
    places = rig.place(clip.samples, clip.count)
    world = in_world(places, rig.pose(clip.samples, clip.count, bones))
    legs, way = find_legs(rig, world, list(corrections.contacts))
    length = float(np.mean([leg.length(world) for leg in legs]))
    if max(np.ptp(world[leg.bones[0]][:, 2, 3]) for leg in legs) > 0.7 * length:
        raise NoSteps("its body does not stay up on its legs")
    ends = in_world(rig.place(clip.ends(), 2), rig.pose(clip.ends(), 2, [leg.bones[0] for leg in legs]))
    drift = np.mean([each[1, :3, 3] - each[0, :3, 3] for each in ends.values()], axis=0) * (1, 1, 0)
    has_root_motion = norm(drift) > 0.2 * length and unit(drift) @ way > 0.5

    axes = _heading(drift if has_root_motion else way)
    work = [Footwork.of(leg.joints(world)[:, leg.ankle :] @ axes, length) for leg in legs]
    contacts = find_contacts(work)
    for foot, spans in enumerate(corrections.contacts.values()):
        contacts[foot] = _given(clip, spans, contacts[foot])
    travel = drift if has_root_motion else axes @ -ground_velocity(work, contacts)
    strides = min(len(cyclic_runs(each)) for each in contacts)
    if not corrections.stride:
        _require_steps(work, contacts, float(travel @ axes[:, 1]), length * strides)
        _require_support(contacts, np.mean([world[leg.bones[0]][:, 2, 3] for leg in legs], axis=0) / length)
        axes = _heading(travel)

    hips = np.array([world[leg.bones[0]][:, :3, 3].mean(axis=0) for leg in legs])
    origin = places[:, :3, 3].mean(axis=0)
    centre = origin if norm((origin - hips.mean(axis=0))[:2]) < 0.6 * length else hips.mean(axis=0)
    frame = composed(-(centre * (1, 1, 0) @ axes)[None], axes.T[None])[0]
    world = in_world(frame, world)
    skins = [foot_skin(rig, leg, world, each.flat) for leg, each in zip(legs, work, strict=True)]
    legs = [
        with_true_tip(leg, world, each.flat, skin) for leg, each, skin in zip(legs, work, skins, strict=True)
    ]
    flats = [FootPose.of(leg, world).on(each.flat) for leg, each in zip(legs, work, strict=True)]
    floor = find_floor(flats, skins, (float(origin[2]), float(rig.space[2, 3])), length)
    frame[2, 3] -= floor
    world = in_world(composed(-Z[None] * floor, np.eye(3)[None]), world)

    distance = corrections.stride * strides if corrections.stride else float(norm(travel))
    feet = [
        _foot(leg, world, each.flat, down, [points - Z * floor for points in skin], distance)
        for leg, each, down, skin in zip(legs, work, contacts, skins, strict=True)
    ]
    extent = np.ptp([each[:, :3, 3].mean(axis=0) for each in world.values()], axis=0)
    is_long = np.ptp(hips @ axes[:, 1]) > 0.4 * length
    # On two legs, a long body leans enough to keep its tail off the hill behind it.
    tail = float(smoothstep(extent[1] / extent[2] - 0.9))
    pitching = (1.0, 1.0) if is_long else (0.4 * tail, 0.85 * tail)
    feet, longest = _fitted(feet, work, world, distance, length)
    if not (corrections.stride or has_root_motion):
        distance *= min(longest, 1)  # It keeps its cadence, and takes the stride that its legs can plant.
    return Gait(clip, feet, frame, length, distance, pitching, max(longest, 1))


def _fitted(
    feet: list[Foot], work: list[Footwork], world: Matrices, distance: float, length: float
) -> tuple[list[Foot], float]:
    """A loosely keyed foot floats at the ends of its contacts, and the hips must drop to plant it.

    Moves each spot to where that takes least, and finds the longest stride that takes little.
    """
    shares, shifts = np.linspace(0.8, 1.2, 9), np.linspace(-0.15, 0.15, 31) * length
    fitted, worst = [], np.zeros(len(shares))
    for foot, each in zip(feet, work, strict=True):
        joints, spots = foot.leg.joints(world), foot.spots.copy()
        hips, ankles = joints[:, 0], joints[:, foot.leg.ankle]
        pinned = ankles - Footwork(joints[:, foot.leg.ankle :], each.flat, length).pivots[0]
        pinned += foot.flat.joints[0] - ankles[each.flat]
        for spot, span in zip(spots, np.rint(foot.contacts * len(joints)).astype(int), strict=True):
            rows = np.arange(span[0], span[1] + 1)
            passed, rows = (rows - rows.mean()) / len(joints) * distance, rows % len(joints)
            gaps = hips[rows] - pinned[rows] - spot
            along = gaps[:, 1] + shares[:, None, None] * passed - shifts[:, None]
            reaches = np.maximum(norm(hips - ankles)[rows], foot.reach)
            drops = (gaps[:, 2] - np.sqrt(np.maximum(reaches**2 - gaps[:, 0] ** 2 - along**2, 0))).max(axis=2)
            best = (np.maximum(drops[len(shares) // 2], 0) + 0.1 * np.abs(shifts)).argmin()
            spot[1] += shifts[best]
            worst = np.maximum(worst, drops[:, best])
        fitted.append(replace(foot, spots=spots))
    return fitted, float(shares[worst <= max(0.07 * length, worst.min())].max())


def _heading(way: Floats) -> Floats:
    ahead = unit(way)
    return np.column_stack([cross(ahead, Z), ahead, Z])


def _given(clip: Clip, spans: Sequence[Span], found: Bools) -> Bools:
    if all(each is None for span in spans for each in span):
        return found
    rows, own, is_down = np.arange(clip.count), cyclic_runs(found) - (0, 1), np.zeros(clip.count, bool)
    for number, span in enumerate(spans):
        first, last = (
            row if frame is None else round((frame - clip.first_frame) / clip.frames * clip.count)
            for frame, row in zip(span, own[number % len(own)].tolist(), strict=True)
        )
        is_down |= (rows - first) % clip.count <= (last - first) % clip.count
    if is_down.all():
        raise NoSteps("with the frames that are given, a foot never lifts")
    return is_down


def _require_steps(work: list[Footwork], contacts: list[Bools], distance: float, least: float) -> None:
    if distance < 0.2 * least or distance * np.mean(contacts) < 0.15 * least:
        raise NoSteps("its feet do not push it along")
    for foot, down in zip(work, contacts, strict=True):
        pushed = -foot.pivots[1][down, 1].mean()
        if not 0.35 * distance < pushed < 2.5 * distance:
            raise NoSteps("its feet do not keep one pace while they are down")


def _require_support(contacts: list[Bools], heights: Floats) -> None:
    """A body that is off its feet for most of a stride must leap. `heights` are the hips', in leg lengths."""
    count, is_down = len(heights), np.any(contacts, axis=0)
    strides = min(len(cyclic_runs(each)) for each in contacts)
    for first, end in cyclic_runs(~is_down).tolist():
        arch = heights[np.arange(first, end) % count].max() - heights[[first, end % count]].mean()
        if (end - first) * strides > 0.55 * count and arch < 0.15:
            raise NoSteps("it floats, as in a swim, with no foot down for most of the time")


def _foot(leg: Leg, world: Matrices, flat: int, is_down: Bools, skin: list[Floats], distance: float) -> Foot:
    joints, poses, count = leg.joints(world), FootPose.of(leg, world), len(is_down)
    sole, spans = find_sole(poses.on(flat), skin), cyclic_runs(is_down)
    shifts = Footwork(poses.joints, flat, 0).pivots[0] * (1, 1, 0)
    # The middle of its range, so that a foot which slides in the clip is as far off at one end as the other.
    spots = []
    for first, end in spans.tolist():
        rows = np.arange(first, end)
        over_ground = shifts[rows % count] + np.outer((rows - rows.mean()) / count * distance, Y)
        spots.append((over_ground.min(axis=0) + over_ground.max(axis=0)) / 2)

    ahead = pointing(poses.joints[flat])
    tipped = poses.turns @ inverse(poses.turns[flat]) @ ahead
    pitches = np.arctan2(tipped[..., 2], dot(tipped, ahead))
    # A planted foot that tipped on past its toe would lie down on its instep.
    links = np.diff(poses.joints[flat], axis=0)
    most = np.maximum(np.radians(100) - np.arctan2(-links[:, 2], np.abs(links @ ahead)), np.radians(10))
    pitches[:, :-1] /= (1 + (np.minimum(pitches[:, :-1], 0) / most) ** 4) ** 0.25

    extensions = norm(joints[:, leg.ankle] - joints[:, 0])
    straight = float(norm(np.diff(joints[:, : leg.ankle + 1], axis=1)).sum(axis=1).min())
    return Foot(
        leg,
        sole,
        sole.grounded(poses.on(flat)),
        (spans - (0, 1)) / count,
        np.array(spots),
        pitches,
        -float(sole.points(poses.on(flat))[:, 2].min()),
        joints[:, 0].mean(axis=0),
        float(np.quantile(extensions[is_down], 0.8)),
        float(extensions.min()),
        straight,
        float(np.clip(extensions.max(), 0.95 * straight, STRAIGHTEST * straight)),
    )
