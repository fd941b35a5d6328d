"""The water's time. A phase is a speed times the time, so keys on what sets that speed need their history."""

from collections.abc import Iterator
from contextlib import closing
from math import tau
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import NodesModifier

from ...blender import context
from ...blender.dependencies import Aspect, Part, animation_of
from ...blender.nodes import Float, Tree, Vector
from ...blender.nodes import maths as m
from ...blender.sampling import evaluated_frames
from ...blender.states import state_of
from ...blender.timeline import period_of
from ...blender.types import Struct
from ...core.arrays import Floats, running_sum
from ...core.water.stages import stages_of
from .inputs import Inputs, input_for
from .tables import Rows, Table

HISTORY = "History"
_TIMED = ("speed", "wavelength", "direction", "noise_size")


class Fade(NamedTuple):
    """From one steady sea to the next. X is the wavelength, and Y the direction."""

    before: Vector
    after: Vector
    blend: Float


class Clock:
    """With the values that stand in for keyed ones wherever a change would make the water race."""

    def __init__(self, tree: Tree, given: Inputs, is_keyed: bool) -> None:
        now = tree.node("GeometryNodeInputSceneTime")
        frame, self.seconds = now.out(Float, "frame"), now.out(Float, "seconds")
        self.fade: Fade | None = None
        self.loops = given.loop > 0
        # The `period` of a loop is in whole seconds, as stored seas have it. It only picks the cycles.
        if is_keyed:
            frame, rate = self._keyed(Table(tree, HISTORY), frame)
            self.seconds, self.period = frame / rate, m.floor(given.loop / rate)
        else:
            self.speed, self.wavelength, self.direction, self.noise_size = (getattr(given, n) for n in _TIMED)
            # Nodes cannot read the frame rate. Rounded, this is the same on all frames but 0, where every
            # phase is 0 at any rate.
            rate = m.rounded(frame / self.seconds * 1000) / 1000
            self.period = m.switch(abs(frame) > 0, given.loop / rate, given.loop)
        self.progress = frame % given.loop / given.loop

    def _keyed(self, table: Table, frame: Float) -> tuple[Float, Float]:
        """The frame that the water would be on at a steady speed, and the frame rate."""
        first, last, rate, pace_before, pace_after, *steady = table.facts(5 + len(_TIMED))
        self.speed, self.wavelength, self.direction, self.noise_size = steady
        row = m.clamp(frame, first, last) - first
        blend = table.row("blend", m.floor(row))
        before, after = (table.row(each, m.floor(row)) for each in ("before", "after"))
        self.fade = Fade(before, after, m.smoothstep(0, 1, m.lerp(blend.x, blend.y, row % 1)))
        beyond = m.minimum(frame - first, 0) * pace_before + m.maximum(frame - last, 0) * pace_after
        return table.between(row, "position")[0].x + beyond, rate

    def phase(self, omega: Float) -> Float:
        """In a loop, the speed is rounded to whole cycles, and at least one."""
        cycles = m.sign(omega) * m.maximum(m.rounded(abs(omega) * self.period / tau), 1)
        return m.switch(self.loops, cycles * self.progress % 1 * tau, omega * self.seconds % tau)

    def drift(self, speed: Float) -> Vector:
        """With the waves along a line, or at the same speed once round a circle in a loop."""
        turn, radius, ahead = tau * self.progress, speed * self.period / tau, m.heading(self.direction)
        circled = ahead * (radius * m.sin(turn))
        circled += m.heading(self.direction + tau / 4) * (radius * (1 - m.cos(turn)))
        return m.switch(self.loops, circled, ahead * (speed * self.seconds))


def _part(modifier: NodesModifier, name: str) -> Part:
    return Part(modifier.id_data, Aspect.PROPERTY, input_for(modifier, name).data_path())


def keyed_parts(modifier: Struct, names: tuple[str, ...] = _TIMED) -> list[Part]:
    if not modifier.id_data.animation_data:
        return []
    return [part for name in names if animation_of(part := _part(modifier, name)).curves]


def state_of_inputs(modifier: NodesModifier, names: tuple[str, ...]) -> Iterator[object]:
    """For a fingerprint: the keys of those that have any, and the values of the others."""
    for name in names:
        keyed = keyed_parts(modifier, (name,))
        yield (state_of(keyed), context.scene().frame_start) if keyed else input_for(modifier, name).get()


def history_state(modifier: NodesModifier) -> object:
    """None, if the water needs no history."""
    if not keyed_parts(modifier):
        return None
    return list(state_of_inputs(modifier, (*_TIMED, "loop"))), _frames(modifier), context.frame_rate()


def _frames(modifier: NodesModifier) -> range:
    parts = keyed_parts(modifier)
    first, last, repeats = period_of(parts)[0]
    if repeats:
        first, last = min(first, context.scene().frame_start), max(last, context.scene().frame_end)
    return range(first - 1, last + 2)


def values_on(modifier: Struct, names: tuple[str, ...], frames: range) -> Floats:
    """One row a frame, as keys, strips and drivers give them."""
    if not keyed_parts(modifier, names):
        return np.tile([float(input_for(modifier, name).get()) for name in names], (len(frames), 1))
    stand_in: Struct = modifier.id_data.copy()
    stand_in.data = bare = bpy.data.meshes.new("Bare")
    try:
        for each in stand_in.modifiers:
            each.show_viewport = False
        stand_in.hide_viewport = False
        paths = [input_for(modifier, name).data_path() for name in names]
        with closing(evaluated_frames([stand_in], frames)) as depsgraphs:
            shown = (stand_in.evaluated_get(each) for each in depsgraphs)
            return np.array([[each.path_resolve(path) for path in paths] for each in shown], float)
    finally:
        bpy.data.batch_remove([stand_in, bare])


def first_values(modifier: NodesModifier, names: tuple[str, ...]) -> Floats:
    """On the scene's first frame."""
    start = context.scene().frame_start
    return np.asarray(values_on(modifier, names, range(start, start + 1))[0])


def history_of(modifier: NodesModifier) -> Rows:
    frames, rate, start = _frames(modifier), context.frame_rate(), context.scene().frame_start
    values = values_on(modifier, _TIMED, frames)
    speeds, seas = values[:, 0], np.maximum(values[:, 1:3], (1e-4, -np.inf))
    _, *steady, loop = first_values(modifier, (*_TIMED, "loop"))
    # A loop closes if it takes as long as it would at its mean speed.
    in_loop = np.interp(start + np.arange(max(loop, 1)) + 0.5, frames, speeds).mean()
    usual = in_loop if loop and abs(in_loop) > 1e-6 else 1.0
    pace = speeds / usual
    elapsed = frames[0] * pace[0] + running_sum((pace[:-1] + pace[1:]) / 2)
    stages = stages_of(seas[:, 0], seas[:, 1], rate)
    columns = {"position": elapsed[:, None], "before": seas[stages.before], "after": seas[stages.after]}
    facts = [frames[0], frames[-1], rate, pace[0], pace[-1], usual, *steady]
    return Rows(columns | {"blend": stages.blend}, facts)
