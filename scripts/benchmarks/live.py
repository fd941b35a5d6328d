"""What the add-on costs while the user works on something else."""

import itertools
import math
from collections.abc import Callable
from typing import Any

import bpy

import splinetools as st
from splinetools.blender.types import window_context

from .case import Case


def enabled(objects: int) -> Callable[[], object]:
    context: Any = bpy.context
    waypoints = [bpy.data.objects.new(f"Waypoint {index}", None) for index in range(5)]
    for index, each in enumerate(waypoints):
        each.location = (index, index % 2, 0)
        context.scene.collection.objects.link(each)
    path = st.build_path(waypoints)
    for _ in range(objects // 100 - 1):  # Each gets drivers of its own at the next update.
        context.scene.collection.objects.link(path.copy())
    context.view_layer.update()
    for index in range(objects - len(bpy.data.objects)):
        unrelated = bpy.data.objects.new(f"Thing {index}", None)
        context.scene.collection.objects.link(unrelated)
    context.view_layer.update()
    heights = itertools.count()

    def move() -> None:
        unrelated.location.z = next(heights)
        context.view_layer.update()

    return move


def disabled(objects: int) -> Callable[[], object]:
    move = enabled(objects)
    st.unregister()
    return move


def _new_object(name: str) -> bpy.types.Object:
    made = bpy.data.objects.new(name, None)
    window_context().scene.collection.objects.link(made)
    return made


def _lap(height: float) -> bpy.types.Object:
    path = st.build_path([(20 * x, 15 * math.sin(x * math.pi / 2), height) for x in range(5)])
    st.extrude(path, "ROAD")
    st.place(_new_object("Post"), path)
    st.bake_follow(_new_object("Car"), path)
    return path


def _laps(count: int) -> list[bpy.types.Object]:
    """Copies are quicker to make than laps, and are all the same to Blender. Returns the paths."""
    _lap(0)
    scene = window_context().scene
    for each in scene.objects:
        each.select_set(True)
    for _ in range(count - 1):
        bpy.ops.object.duplicate()
    return [each for each in scene.objects if each.type == "CURVE"]


def add_among_laps(laps: int) -> Callable[[], object]:
    _laps(laps)

    def add() -> None:
        _new_object("Thing")
        window_context().view_layer.update()

    return add


def add_among_laps_disabled(laps: int) -> Callable[[], object]:
    add = add_among_laps(laps)
    st.unregister()
    return add


def call_among_laps(laps: int) -> Callable[[], object]:
    paths = itertools.cycle(_laps(laps))  # Or one would gather dozens of roads.
    return lambda: st.extrude(next(paths), "ROAD")


CASES = [
    Case(
        "Move an unrelated object among 5,000, with 50 paths",
        "the add-on disabled",
        enabled,
        disabled,
        5000,
        1.2,
        1.05,
    ),
    Case(
        "Add an unrelated object among 40 paths, each with a road, posts and a follower",
        "the add-on disabled",
        add_among_laps,
        add_among_laps_disabled,
        40,
        1.2,
    ),
    Case(
        "Extrude a road among those 40 paths",
        "adding an object with the add-on disabled, which rebuilds Blender's relations once",
        call_among_laps,
        add_among_laps_disabled,
        40,
        1.5,
    ),
]
