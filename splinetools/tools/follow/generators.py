"""Motion as generators of poses, which compose with `yield from`."""

import inspect
from collections.abc import Iterator
from typing import Any

import numpy as np
from bpy.types import Object

from ...blender import context
from ...blender.axes import axes_of
from ...blender.sampling import world_matrices
from ...core import arrays, rotations
from ...core.errors import SplineToolsError
from ...core.follow.poses import Pose, Poses, Recording
from ...core.rig.skeleton import BLENDERS_FRONT
from ...engine.settings import REQUIRED, Settings, Unit, number
from .draining import played, running_bake
from .journey import Journey, require_room
from .settings import Following
from .standing import facing_of, lift_of
from .timings import USUAL_DURATION, frames_in


def follow(*args: Any, **kwargs: Any) -> Iterator[Pose]:
    """The poses along a path. It takes the settings of `bake_follow` that are about one body's motion.

    Under `bake` it knows the object and the frame, so `forward` and `frame_start` can be left out.
    """
    settings = Following(*args, **kwargs)
    settings.warn_of_unused()
    return _follow(settings)


follow.__signature__ = inspect.signature(Following).replace(return_annotation=Iterator[Pose])  # type: ignore[attr-defined]


def _follow(settings: Following) -> Iterator[Pose]:
    context.view_layer().update()
    baking = running_bake()
    if baking:
        baking.paths.append(settings.path)
        settings = (
            settings if settings.frame_start is not None else settings.changed(frame_start=opening_frame())
        )
    journey = Journey(settings)
    early = journey.first_frame - settings.first_frame
    if early < 0:
        raise SplineToolsError(
            f"The first waypoint is due on frame {journey.first_frame}, but the move starts on frame "
            f"{settings.first_frame}. Give it a later frame."
        )
    body, facing = (baking.body, facing_of(baking.body)) if baking else (None, BLENDERS_FRONT)
    lift = lift_of(body, facing) if body else 0.0
    yield from journey.ride(axes_of(body, settings.forward, facing), waiting=early, lift=lift, rider=body)


class _Lasting(Settings):
    duration: float = number(REQUIRED, "How long it takes", unit=Unit.TIME, min=0)


def lerp(start: Object | Pose, end: Object | Pose, duration: float = USUAL_DURATION) -> Iterator[Pose]:
    """Straight from one object or pose to another, turning by slerp. An `end` that moves is followed."""
    return _lerp(start, end, max(1, frames_in(_Lasting(duration).duration)))


def _lerp(start: Object | Pose, end: Object | Pose, steps: int) -> Iterator[Pose]:
    context.view_layer().update()
    require_room(opening_frame() + steps)
    baking, frames = running_bake(), opening_frame() + np.arange(steps + 1.0)
    if baking and start is baking.body:
        start = baking.recording.last
    first, last = _poses_of(start, frames[:1]), _poses_of(end, frames)
    t = np.arange(steps + 1) / steps
    locations = turns = None
    if first.locations is not None and last.locations is not None:
        locations = arrays.lerp(first.locations, last.locations, t[:, None])
    if first.rotations is not None and last.rotations is not None:
        turns = rotations.slerp(first.rotations, last.rotations, t)
    if locations is None and turns is None:
        raise SplineToolsError("The two poses have neither a location nor a rotation in common. Give both.")
    yield from played(Poses(locations, turns))


def _poses_of(source: Any, frames: arrays.Floats) -> Poses:
    if isinstance(source, Object):
        matrices = world_matrices([source], frames)[:, 0]
        return Poses(matrices[:, :3, 3], rotations.unscaled(matrices[:, :3, :3]))
    recording = Recording(int(frames[0]))
    is_point = hasattr(source, "__len__") and len(source) == 3
    recording.add(Pose(source) if is_point else source)
    return recording.poses()[[0] * len(frames)]


def wait(duration: float) -> Iterator[None]:
    """Holds the last pose."""
    return (None for _ in range(frames_in(_Lasting(duration).duration)))


def opening_frame() -> int:
    """The frame of a move's first pose, which it shares with the last pose of the move before."""
    baking = running_bake()
    return baking.recording.frame - baking.recording.has_begun if baking else context.scene().frame_start
