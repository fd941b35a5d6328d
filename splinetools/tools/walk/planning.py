"""From a walk's settings to its motion. `bake_walk` and the `walk` generator both get it here."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from bpy.types import Action

from ...blender import channels, context
from ...blender.dependencies import changes_over_time, space_of
from ...core.arrays import Floats
from ...core.errors import SplineToolsError
from ...core.follow.progress import tolerance_for
from ...core.path import Path
from ...core.walk.clip import PROPERTY, Clip
from ...core.walk.course import Course
from ...core.walk.gait import Gait
from ...core.walk.pacing import MAX_FRAMES, Progress, by_shares, paced, require_frames
from ...core.walk.standing import find_standing
from ...core.walk.walking import LOOPED_LAPS, Walk, Walker
from ...engine.settings import Values
from ..follow.journey import require_room
from ..follow.progress import CURVE
from ..follow.progress import Progress as Curve
from ..follow.timings import timetable_of
from ..path import path_moves, paths_on_frames, read_path
from .action import rest_of
from .channels import looped
from .cycles import gait_of, own_cycle
from .ground import land_of
from .puppet import Puppet
from .settings import BakeWalk

MAX_KEYS = 30_000_000


@dataclass(frozen=True)
class Plan:
    puppet: Puppet
    gait: Gait
    progress: Progress
    walk: Walk
    path: Path
    clips: tuple[Action, Action | None]
    """The cycle and the idle."""

    @property
    def figures(self) -> Values:
        gait, rate, clip = self.gait, context.frame_rate(), self.gait.clip
        contacts = [
            (
                self.puppet.names[foot.leg.named],
                *(round(clip.first_frame + each % 1 * clip.frames, 2) for each in span),
            )
            for foot in gait.feet
            for span in foot.contacts.tolist()
        ]
        return {
            "frame_start": self.progress.first_frame,
            "frame_end": self.progress.first_frame + len(self.progress.distances) - 1,
            "length": float(np.abs(np.diff(self.progress.distances)).sum()),
            "slide": self.walk.slide,
            "sinking": self.walk.sinking,
            "leg_length": gait.length,
            "stride": gait.stride,
            "cycle_speed": gait.speed * rate,
            "contacts": contacts,
        }


def plan(settings: BakeWalk, turn: Floats | None = None, curve: Curve | None = None) -> Plan:
    """`turn` is the rotation in the world that the armature starts from, if it has one."""
    armature = settings.armature
    path = path_of(settings)
    puppet = Puppet(armature, rest_of(armature))
    cycle = settings.cycle or own_cycle(armature)
    gait = gait_of(puppet, cycle, settings)
    idle = looped(settings.idle.name, *puppet.channels.sampled(settings.idle)) if settings.idle else None
    if idle and settings.idle:
        if not idle.samples:
            raise SplineToolsError(f'"{idle.name}" keys nothing of "{armature.name}". Choose another idle.')
        gait, idle = (
            replace(gait, clip=_with_tracks(puppet, gait.clip, idle)),
            _with_tracks(puppet, idle, gait.clip),
        )

    standing = find_standing(puppet, gait, idle)
    heading = None if turn is None else standing.heading(puppet, gait, turn)
    length = path.length * settings.laps * (LOOPED_LAPS if settings.repeat else 1)
    if settings.timing != CURVE and not settings.arrivals:  # A long course is much work to lay out.
        speed = settings.speed / context.frame_rate() if settings.speed else gait.speed
        require_frames(path.length * settings.laps / speed)
    course = Course(path, length, gait, land_of(settings), heading)
    progress = (
        _by_curve(settings, course, gait, curve)
        if settings.timing == CURVE
        else _progress(settings, course, gait)
    )
    frames = progress.first_frame + np.arange(len(progress.distances), dtype=float)
    require_room(int(frames[-1]))
    if (
        count := len(frames) * sum(each.shape[1] for each in gait.clip.samples.values() if len(each) > 1)
    ) > MAX_KEYS:
        raise SplineToolsError(
            f"The walk would take {count:,} keys, which is past the limit of {MAX_KEYS:,}. "
            "Raise the speed, or shorten the path or the laps."
        )
    spaces = channels.parent_spaces(armature, frames) if changes_over_time(space_of(armature)) else None
    if spaces is not None:
        channels.inverted(armature, spaces)  # It refuses a scale of 0.
    walker = Walker(puppet, gait, standing, course)
    walk = walker.walk(
        progress.distances,
        progress.first_frame,
        puppet.space[None] if spaces is None else spaces,
        settings.repeat,
    )
    return Plan(puppet, gait, progress, walk, path, (cycle, settings.idle))


def path_of(settings: BakeWalk) -> Path:
    """As it stands on the first frame, since planted feet cannot go with a path that moves."""
    if path_moves(settings.path):
        (path,) = paths_on_frames(settings.path, [settings.first_frame], settings.spline)
    else:
        path = read_path(settings.path, settings.spline)
    if not path.closed and (settings.laps > 1 or settings.repeat):
        raise SplineToolsError(
            f'"{settings.path.name}" is open, so it can be walked only once. Close it, or set laps to 1 '
            "and switch repeat off."
        )
    if settings.repeat and settings.laps % 1:
        raise SplineToolsError("A walk that repeats must end where it starts. Give a whole number of laps.")
    return path


def _progress(settings: BakeWalk, course: Course, gait: Gait) -> Progress:
    table = timetable_of(settings.path, course.path, settings.arrivals, settings.holds)
    if np.isnan(table.arrivals[0]):
        table.arrivals[0] = settings.first_frame
    speed = settings.speed and settings.speed / context.frame_rate()
    return paced(course, gait, table, speed, settings.laps, settings.repeat)


def _by_curve(settings: BakeWalk, course: Course, gait: Gait, curve: Curve | None) -> Progress:
    if curve is None:
        raise SplineToolsError("A generator has no timing curve. Use bake_walk, or another timing.")
    first, last = curve.span
    if last - first >= MAX_FRAMES:
        raise SplineToolsError(
            f"The walk would last {last - first:,.0f} frames, which is past the limit of {MAX_FRAMES:,}. "
            "Move the timing curve's keys closer together."
        )
    shares = curve.shares(np.arange(first, math.ceil(last) + 1.0))
    if settings.repeat and not np.allclose(shares[[0, -1]], (0, 1), atol=1e-5):
        raise SplineToolsError(
            "A walk that repeats needs a timing curve from 0 to 1. Mend it, or switch repeat off."
        )
    length = course.path.length * settings.laps
    # A millimetre can tip a footfall onto another frame or tread. So as long as the curve is the pace that
    # it was fitted to, within the tolerance of that fit, the pace itself is taken.
    with suppress(SplineToolsError):
        own = _progress(settings, course, gait)
        is_as_long = (own.first_frame, len(own.distances)) == (first, len(shares))
        if is_as_long and np.abs(own.distances / length - shares).max() < tolerance_for(len(shares)) + 1e-6:
            return own
    return by_shares(first, shares, length)


def _with_tracks(puppet: Puppet, clip: Clip, other: Clip) -> Clip:
    """So that the two can be blended."""
    lacking = {
        track: values[:1] if track.node == PROPERTY else puppet.at_rest(track)
        for track, values in other.samples.items()
        if track not in clip.samples
    }
    return replace(clip, samples=clip.samples | lacking)
