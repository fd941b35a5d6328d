"""What the overlay shows, as points in the world. Reading it changes nothing, so it is safe while drawing."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from bpy.types import Object
from mathutils import Vector

from ...blender import context
from ...core.arrays import Floats, norm
from ...core.path import Path
from ...engine import live
from ...engine.recipe import AnyRecipe, recipe_of
from ...tools.path import PATH, path_as_it_stands, waypoints_of
from ..tools.rig import measured

MAX_STEPS = 20_000
MAX_HANDLES = 1_000
MAX_NUMBERS = 300


@dataclass
class Marks:
    """Lines and dots go by their role, which gives them their look. A line is two rows, its ends."""

    lines: dict[str, Floats] = field(default_factory=dict)
    dots: dict[str, Floats] = field(default_factory=dict)
    labels: list[tuple[str, Floats]] = field(default_factory=list)
    frames: list[tuple[str, Floats]] = field(default_factory=list)
    """Labels too, in another look than the waypoints' numbers."""
    shapes: tuple[Path, Path] | None = None
    """Of a path through waypoints: as it is, and as its handles alone shape it."""


def path_marks(owner: Any) -> Marks:
    recipe = recipe_of(owner, PATH)
    kind = recipe.stored.kind if recipe else "CUBIC"
    is_draped = bool(recipe and recipe.values["ground"])
    path = path_as_it_stands(owner, plain=bool(is_draped and recipe and live.is_waiting(recipe)))
    marks = _along(path, with_handles=not recipe)  # A waypoint's handles are gizmos.
    if recipe:
        if not PATH.edited_by_hand(recipe):
            marks.shapes = path, path_as_it_stands(owner, plain=True) if is_draped else path
        points = np.array([each.matrix_world.translation for each in waypoints_of(owner) if each])
        if kind == "BEZIER":
            corners = np.vstack([points, points[:1]]) if recipe.stored.closed else points
            marks.lines["handle"] = between(corners[:-1], corners[1:])
        elif is_draped and len(points) == len(path.waypoints):
            marks.lines["handle"] = between(points, path.positions(path.waypoints))
        marks.dots["point"] = points
        every = math.ceil(len(points) / MAX_NUMBERS)
        marks.labels = [(str(row + 1), points[row]) for row in range(0, len(points), every)]
    return marks


def _along(path: Path, with_handles: bool) -> Marks:
    marks = Marks()
    distances = path.stations if len(path.stations) <= MAX_STEPS else np.linspace(0, path.length, MAX_STEPS)
    points = path.positions(distances)
    marks.lines["curve"] = between(points[:-1], points[1:])

    size = float(norm(np.ptp(points, axis=0))) / 40
    count = int(np.clip(path.length / size / 6, 4, 40))
    ups = path.frames((np.arange(4 * count) + 0.5) * path.length / (4 * count))
    marks.lines["up"] = between(ups.position, ups.position + size * ups.up)
    tips = path.frames((np.arange(count) + 0.5) * path.length / count)
    barbs = [tips.position + 0.6 * size * (side * tips.right - tips.forward) for side in (-0.6, 0.6)]
    marks.lines["arrow"] = np.vstack([between(tips.position, barb) for barb in barbs])

    control = path.spline.control
    if with_handles and len(control) <= MAX_HANDLES:
        marks.lines["handle"] = control.reshape(-1, 3)
        marks.dots = {
            "handle": control[:, 1:3].reshape(-1, 3),
            "point": np.vstack([control[:, 0], control[-1, 3]]),
        }
    return marks


def rig_marks(recipe: AnyRecipe) -> Marks:
    if reach := measured(recipe):
        half = 0.25 * (reach.hinge - reach.ball).length * reach.axis
        lines = {"axis": np.array([reach.hinge - half, reach.hinge + half])}
        lines["miss" if reach.shortfall else "sight"] = np.array([reach.ball, reach.target])
        return Marks(lines, {"point": np.array([reach.ball, reach.hinge, reach.effector])})
    stored = recipe.stored
    if recipe.tool.name != "add_gaze" or recipe.problem:
        return Marks()
    target, bone = stored.target, stored.target_bone
    for each in sorted(stored.switches, key=lambda each: each.frame):
        if each.frame + each.blend / 2 <= context.current_frame():
            target, bone = each.target, each.bone
    if not target:
        return Marks()
    ends = np.array([_place(recipe.owner, stored.bone), _place(target, bone)])
    return Marks({"sight": ends}, {"point": ends})


def _place(owner: Object, bone: str) -> Vector:
    posed = owner.pose.bones.get(bone) if owner.pose else None
    return owner.matrix_world @ posed.head if posed else owner.matrix_world.translation


def between(starts: Floats, ends: Floats) -> Floats:
    return np.stack([starts, ends], axis=1).reshape(-1, 3)
