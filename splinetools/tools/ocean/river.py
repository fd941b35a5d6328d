"""Water that flows along a path: a table of the current, and the nodes that read it.

The waves are laid out by the time that the water takes to get to a place, and by the distance from the
path. So they follow the bends, and stretch where the water is fast, however long it has run.
"""

from math import tau

import numpy as np

from ...blender.nodes import Float, Geometry, Integer, Tree, Vector
from ...blender.nodes import maths as m
from ...core.arrays import Floats, norm, running_sum, unit
from ...core.ground.surface import Ground
from ...core.path import Path
from ...core.water.current import pace_of, widths_of
from .clock import Clock
from .inputs import Inputs
from .tables import Rows, Table

CHANNEL = "Channel"
_ROWS = 1000
_ACROSS = 161
_OWN_SPEED = 0.25  # Of that of free waves: a river's are mostly carried.
_REPEAT = 50  # In main wavelengths: the ripples repeat after this, if no loop decides.


def channel_rows(path: Path, surface: Ground, ground: Ground | None, current: float) -> Rows:
    distances = np.linspace(0, path.length, _ROWS + 1)
    frames, step = path.frames(distances), path.length / _ROWS
    level = norm(frames.forward[:, :2])
    ahead = unit(frames.forward * (1, 1, 0))
    left = np.stack([-ahead[:, 1], ahead[:, 0], 0 * level], axis=1)
    widths = _widths(frames.position, left, surface, ground)
    pace = pace_of(widths, -frames.forward[:, 2] / np.maximum(level, 0.1), step, path.closed)
    drifted = running_sum(2 * step / (pace[:-1] + pace[1:]))
    bend = (frames.curvature * left).sum(axis=1)
    columns = {
        "position": frames.position,
        "forward": frames.forward,
        "flow": np.stack([drifted, pace, bend], axis=1),
    }
    return Rows(columns, [step, drifted[-1] * path.closed, current])


def _widths(places: Floats, left: Floats, surface: Ground, ground: Ground | None) -> Floats:
    """Of the water's mesh, as far as it is above the ground."""
    rows = np.arange(0, len(places), 4)
    a, b, c = surface.vertices[surface.triangles].swapaxes(0, 1)
    length = norm(np.diff(places, axis=0)).sum()
    reach = 1.5 * norm(np.cross(b - a, c - a)).sum() / 2 / length  # From the mean width.
    offsets = np.linspace(-reach, reach, _ACROSS)
    points = (places[rows, None] + left[rows, None] * offsets[:, None]).reshape(-1, 3)
    points[:, 2] = np.nan_to_num(top := surface.under(points, step=reach).height)
    is_wet = np.isfinite(top) & ~(ground.under(points).height > top if ground else np.False_)
    widths = widths_of(is_wet.reshape(len(rows), -1), offsets[1] - offsets[0])
    known = np.isfinite(widths)
    return (
        np.interp(np.arange(len(places)), rows[known], widths[known]) if known.any() else np.ones(len(places))
    )


class River:
    """Fields on `mesh`."""

    def __init__(self, tree: Tree, mesh: Geometry, p: Vector, given: Inputs, clock: Clock) -> None:
        tree.section("River")
        table = Table(tree, CHANNEL)
        step, self._lap, self._current = table.facts(3)
        self._given = given
        row = tree.node("GeometryNodeSampleNearest", table.mesh, sample_position=p).out(Integer)
        gap, forward, flow = p - table.row("position", row), table.row("forward", row), table.row("flow", row)
        ahead = m.unit(forward * (1, 1, 0))
        aside = m.cross(ahead, gap).z
        along = m.dot(gap, forward) / m.maximum(1 - flow.z * aside, 0.2)
        ahead = m.unit(ahead + m.cross((0, 0, 1), ahead) * (flow.z * m.clamp(along, -step, step)))
        self.mesh, (self.place, self.pace, self._ahead) = m.capture_all(
            mesh, m.vector(flow.x + along / flow.y, aside, 0), flow.y, ahead
        )
        # Ripples lie on a drum that turns with the current, so that they can repeat in a loop or a lap.
        speed = self._current * clock.speed
        girth = m.switch(clock.loops, abs(speed) * clock.period, clock.wavelength * _REPEAT)
        girth = m.maximum(girth, clock.wavelength)
        girth = m.switch(self._lap > 0, self._lap / m.maximum(m.rounded(self._lap / girth), 1), girth)
        turn = self.place.x * (tau / girth) - clock.phase(speed * tau / girth)
        self.carried = m.heading(turn) * (girth / tau) + m.vector(0, 0, self.place.y)
        """A place that moves with the water."""

    def course(self, k: Float, side: Float) -> tuple[Float, Vector, Float]:
        """Every wave runs downstream, and a closed river holds a whole number of each."""
        wave = m.heading(side / m.maximum(self._given.spread, 1)) * k
        fitted = m.maximum(m.rounded(wave.x * self._lap / tau), 1) * tau / self._lap
        wave = m.vector(m.switch(self._lap > 0, fitted, wave.x), wave.y, 0)
        k = m.length(wave)
        return k, m.unit(wave), wave.x * self._current + _OWN_SPEED * m.sqrt(self._given.gravity * k)

    def offset(self, sway: Vector, rise: Float) -> Vector:
        """In the world. Rapids are rougher."""
        side = (self._ahead * sway.x + m.cross((0, 0, 1), self._ahead) * sway.y) * (
            0.6 * m.minimum(self.pace, 1)
        )
        return side + m.vector(0, 0, rise * m.sqrt(self.pace))

    def white_water(self, crest: Float) -> Float:
        return m.smoothstep(1.1, 2.8, self.pace + crest * 0.3) * 0.8
