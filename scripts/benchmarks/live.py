"""What the add-on costs while the user works on something else."""

import itertools
from collections.abc import Callable
from typing import Any

import bpy

import splinetools as st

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


CASES = [
    Case(
        "Move an unrelated object among 5,000, with 50 paths",
        "the add-on disabled",
        enabled,
        disabled,
        5000,
        1.2,
        1.05,
    )
]
