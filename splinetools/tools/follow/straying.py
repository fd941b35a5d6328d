"""What takes a body off its path: its place in a flock, and a ground."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...blender import context
from ...core.arrays import Floats, across, cross, divide, norm, unit
from ...core.follow.flock import Flock
from ...core.follow.stance import Stance
from ...core.ground.drape import STEP_UP
from ..path.ground import ground_under
from .journey import Journey
from .resting import family, matrix_at_rest, points_at_rest
from .settings import BakeFollow


def flock_of(settings: BakeFollow) -> Flock | None:
    if not (settings.spread and settings.group):
        return None
    models = {each.data or each: each for each in settings.bodies}.values()
    reaches = (
        norm(points_at_rest(*family(each)) - matrix_at_rest(each)[:3, 3]).max(initial=0) for each in models
    )
    size = float(f"{2 * max(reaches):.3g}") or settings.spread / 10
    return Flock(
        len(settings.bodies),
        size,
        settings.spread,
        settings.seed,
        is_flat=bool(settings.ground or settings.yaw_only),
    )


def displacement(
    journey: Journey, settings: BakeFollow, flock: Flock | None, rank: int
) -> Callable[[Stance, Floats], Stance]:
    """See `Journey.ride`."""

    def displaced(stance: Stance, covered: Floats) -> Stance:
        position, basis = stance.position, stance.basis
        if flock:
            lap = journey.route.length if journey.route.is_loop and not journey.route.ping_pong else None
            offsets, slopes = (each[:, None] for each in flock.strays(rank, covered, lap))
            position = position + (basis[..., ::2] * offsets).sum(axis=2)
            # Its lane bends and twists with the path.
            gone = np.gradient(covered)[:, None, None]
            lane = divide(np.gradient(basis[..., ::2], axis=0), gone * (np.abs(gone) > 1e-9)) * offsets
            lane *= norm(lane.sum(axis=2))[:, None, None] < 0.8  # But not round a sharp corner.
            forward = unit(basis[..., 1] + (basis[..., ::2] * slopes + lane).sum(axis=2))
            up = unit(across(basis[..., 2], forward))
            basis = np.stack([cross(forward, up), forward, up], axis=-1)
        if settings.ground:
            floors = ground_under(settings.ground, settings.path, carved=True, roads=True).around(position)
            heights = floors.along(position, STEP_UP / context.metres_per_unit()).height
            position = np.column_stack(
                [position[:, :2], np.where(np.isnan(heights), position[:, 2], heights)]
            )
        return replace(stance, position=position, basis=basis)

    return displaced
