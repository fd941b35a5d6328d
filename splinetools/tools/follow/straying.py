"""What takes a body off its path: its place in a flock, and a ground."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...blender import context
from ...blender.ground import ground_of
from ...core.arrays import Floats, across, divide, norm, unit
from ...core.follow.flock import Flock
from ...core.follow.stance import Stance, basis_of
from ...core.ground.drape import STEP_UP
from ...core.ground.surface import Ground
from ...engine.recipe import Recipe
from ..path import paths_on_frames
from ..path.ground import road_on, terrains_for
from .group import Row
from .journey import Journey
from .rows import count_of
from .settings import BakeFollow
from .sizes import models_among, reach_of


def flock_of(recipe: Recipe[BakeFollow]) -> Flock | None:
    settings, row = recipe.settings, Row.of(recipe)
    if not (settings.spread and (settings.group or row.row_count)):
        return None
    reaches = [row.frozen_reach, *map(reach_of, models_among(settings.bodies))]
    size = float(f"{2 * max(reaches):.3g}") or settings.spread / 10
    return Flock(
        count_of(recipe),
        size,
        settings.spread,
        settings.seed,
        is_flat=bool(settings.ground or settings.yaw_only),
    )


def footing(journey: Journey, settings: BakeFollow) -> tuple[Ground | None, float]:
    """Its ground. A road that moves with the path is none, but a height above that."""
    if not settings.ground:
        return None, 0.0
    terrains = terrains_for(settings.ground, settings.path, carved=True, roads=True)
    roads = [each for each in terrains if journey.path_moves and road_on(each.object, settings.path)]
    if roads:
        (path,) = paths_on_frames(settings.path, [context.scene().frame_start], settings.spline)
        frames = path.frames(np.linspace(0, path.length, 33))
        rises = (_heights(ground_of(roads), frames.position) - frames.position[:, 2]) * frames.up[:, 2]
        if np.isfinite(rises).any():  # A fence beside the path is no road.
            return None, float(np.nanmedian(rises))
    return ground_of(terrains), 0.0


def _heights(ground: Ground, points: Floats) -> Floats:
    return ground.around(points).along(points, STEP_UP / context.metres_per_unit()).height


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
            basis = basis_of(forward, up)
        ground, height = footing(journey, settings)
        if ground:
            heights = _heights(ground, position)
            position = np.column_stack(
                [position[:, :2], np.where(np.isnan(heights), position[:, 2], heights)]
            )
        elif height:
            position = position + height * stance.basis[..., 2]
        return replace(stance, position=position, basis=basis)

    return displaced
