"""Which frames an export holds. If all that moves repeats, that is one loop."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from bpy.types import FCurve, Object

from ..blender import context
from ..blender.dependencies import Aspect, Part, animation_of, closure, shape_of
from ..blender.shape_keys import MAX_FRAMES
from ..blender.types import Struct
from ..core.arrays import Ints
from ..core.errors import SplineToolsError
from ..engine.recipe import recipes_of
from ..tools.ocean.tool import OCEAN


@dataclass(frozen=True)
class Clip:
    """A row is a frame, counted from the first."""

    first: int
    length: int
    """In frames, unless it turns out to loop."""
    period: int = 0
    """After which it may repeat; 0 if it is not expected to. The samples decide."""
    step: int = 1
    """From one sample of a mesh to the next."""

    @property
    def frames(self) -> range:
        """Those to sample. A loop ends on its first pose."""
        return range(self.first, self.first + max(self.length, self.period + 1))

    @property
    def mesh_rows(self) -> Ints:
        rows = np.arange(len(self.frames))
        return np.flatnonzero(
            (rows % (self.period or len(rows)) % self.step == 0) | (rows == self.length - 1)
        )


def frames_of(frame_start: int | None, frame_end: int | None) -> range:
    frames = context.keyed_frames(frame_start, frame_end)
    if len(frames) > MAX_FRAMES:
        raise SplineToolsError(f"{len(frames):,} frames are past the limit of {MAX_FRAMES:,}. Export fewer.")
    return frames


def clip_of(objects: list[Object], frames: range, may_loop: bool, step: int) -> Clip:
    parts = closure(part for each in objects for part in (Part(each), shape_of(each)))
    periods = set(_periods(parts)) if may_loop else set()
    period = math.lcm(*periods) if periods else 0
    if period > min(max([len(frames), *periods]), MAX_FRAMES):
        period = 0
    return Clip(frames.start, len(frames), period, step)


def _periods(parts: Iterable[Part]) -> Iterator[int]:
    for part in parts:
        yield from filter(None, map(_cycle_of, animation_of(part).keyed))
        if part.aspect is Aspect.SHAPE:
            seas = (recipe.values for recipe in recipes_of(part.block, OCEAN))
            yield from (each["loop"] for each in seas if each["loop"] and each["mode"] == "SEA")


def _cycle_of(curve: FCurve) -> int:
    modifiers: Struct = curve.modifiers
    modes = [each.mode_after for each in modifiers if each.type == "CYCLES" and not each.mute]
    first, last = curve.range()[:]
    return round((last - first) * (2 if "MIRROR" in modes else 1)) if modes else 0
