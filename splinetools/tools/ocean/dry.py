"""Where objects would be if nothing floated.

The water is made from the camera's place and from a boat's course, and either may ride on that water.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import bpy
import numpy as np
from bpy.types import ID, Object

from ...blender import cache, context
from ...blender.dependencies import Aspect, Part, animation_of, blocks_of, direct
from ...blender.sampling import sampled_matrices
from ...blender.states import own_state
from ...blender.timeline import Period, period_among
from ...blender.types import Struct
from ...core.arrays import Floats
from ...core.digest import digest

ROLE = "splinetools_float"
"""Marks the helpers of a floating object."""
_LONGEST_LAP = 20_000  # Frames.


def dry_parts(bodies: Sequence[Object]) -> list[Part]:
    """All that places them, but for the water."""
    found = list(dict.fromkeys(map(Part, bodies)))
    seen = set(found)
    with cache.scope():
        for part in found:  # The list grows as it is walked.
            for other in direct(part):
                if other not in seen and ROLE not in other.block:
                    seen.add(other)
                    found.append(other)
    return found


def dry_period(bodies: Sequence[Object]) -> Period:
    """A lap repeats even if its keys do not, as when each adds a whole turn."""
    parts = dry_parts(bodies)
    period = period_among(parts)[0]
    curves = [each for part in parts for each in animation_of(part).keyed]
    cycles = {
        round(e.range()[1] - e.range()[0]) for e in curves if any(m.type == "CYCLES" for m in e.modifiers)
    }
    lap, start = math.lcm(*cycles - {0}), context.scene().frame_start
    if period.repeats or not 1 < lap <= _LONGEST_LAP:
        return period
    frames = np.linspace(period.first, period.last, 7).round()
    now, later = np.split(dry_matrices(bodies, [*frames, *frames + lap]), 2)
    return Period(start, start + lap, True) if np.allclose(now, later, 1e-4, 1e-3) else period


def dry_state(bodies: Sequence[Object]) -> str:
    parts = dry_parts(bodies)
    return digest(map(own_state, parts), period_among(parts), context.frame_rate())


def dry_blocks(bodies: Sequence[Object]) -> list[ID]:
    return [context.scene(), *(block for part in dry_parts(bodies) for block in blocks_of(part))]


def dry_matrices(bodies: Sequence[Object], frames: Sequence[float]) -> Floats:
    """Shaped (frames, bodies, 4, 4)."""
    with _dry_copies(bodies) as copies:
        return sampled_matrices(copies, frames)


@contextmanager
def _dry_copies(bodies: Sequence[Object]) -> Iterator[list[Object]]:
    """With copies of the parents and the targets through which the water would reach them."""
    placed = dict.fromkeys(part.block for part in dry_parts(bodies) if part.aspect is Aspect.PLACE)
    copies: dict[Object, Struct] = {each: each.copy() for each in placed if _is_afloat(each)}
    try:
        for copy in copies.values():
            if copy.parent in copies:
                inverse = copy.matrix_parent_inverse.copy()
                copy.parent, copy.matrix_parent_inverse = copies[copy.parent], inverse
            for constraint in list(copy.constraints):
                target = getattr(constraint, "target", None)
                if target and ROLE in target:
                    copy.constraints.remove(constraint)
                elif target in copies:
                    constraint.target = copies[target]
        yield [copies.get(each, each) for each in bodies]
    finally:
        if copies:
            bpy.data.batch_remove(list(copies.values()))


def _is_afloat(body: Object) -> bool:
    return any(ROLE in other.block for part in dry_parts([body]) for other in direct(part))
