"""What the add-on costs while the user works on something else."""

import itertools
from collections.abc import Callable
from typing import Any

import bpy

import splinetools as st

from .case import Case

_MOVES = 20


def enabled(objects: int) -> Callable[[], object]:
    context: Any = bpy.context
    for row in range(objects // 100):
        st.build_path([(x, row, x % 2) for x in range(5)])
    for index in range(objects - len(bpy.data.objects)):
        unrelated = bpy.data.objects.new(f"Thing {index}", None)
        context.scene.collection.objects.link(unrelated)
    context.view_layer.update()
    heights = itertools.count()

    def move() -> None:
        for _ in range(_MOVES):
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
