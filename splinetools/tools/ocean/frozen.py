"""The waves beyond the edge of a frozen sea, for what floats there.

Shape keys cannot hold the `published` rows. The mesh keeps them for each key, and a float makes its table.
"""

from contextlib import closing

import numpy as np
from bpy.types import Object

from ...blender.meshes import read_attribute
from ...blender.nodes import Float, Geometry, Tree
from ...blender.nodes import maths as m
from ...blender.sampling import evaluated_frames
from ...blender.shape_keys import require_room
from ...blender.types import Struct, mesh_of
from ...core.arrays import Floats
from ...core.digest import digest
from .attributes import WAVES
from .grid import middle_of
from .modifier import ocean_modifier
from .published import LEVEL_ROW, MAX_ROWS, ROWS
from .tables import Rows, Table

SWELL = "Swell"
_KEY = "splinetools_swell"


class Recording:
    def __init__(self, sea: Object, frames: range) -> None:
        """Of a sea whose modifiers are still live."""
        self._frames, rows, heights = frames, [], []
        times = range(frames.start, frames.stop - 1 + frames.step, frames.step)
        with closing(evaluated_frames([sea], times)) as depsgraphs:
            for depsgraph in depsgraphs:
                shown = sea.evaluated_get(depsgraph)
                count = len(mesh_of(shown).vertices)
                require_room(sea.name, count, len(times))
                first = read_attribute(mesh_of(shown), WAVES, "FLOAT_VECTOR", count)[:MAX_ROWS]
                rows.append(np.pad(first.astype(float), ((0, MAX_ROWS - len(first)), (0, 0))))
                heights.append(shown.matrix_world[2][:])
        self._rows: Floats = np.array(rows)[:, : ROWS + 2 * round(max(each[0, 1] for each in rows))]
        self._rows[:, ROWS + 1 :: 2, 2] = np.unwrap(self._rows[:, ROWS + 1 :: 2, 2], axis=0)  # The phases.
        self._heights = np.array(heights)

    def keep_on(self, frozen: Object) -> None:
        """The level counts from the mesh, so that it moves along."""
        rows, frames = self._rows.copy(), self._frames
        rows[:, LEVEL_ROW, 0] -= self._heights @ np.append(middle_of(frozen), 1)
        facts = [frames.start, frames.stop - 1, frames.step, rows.shape[1]]
        mesh_of(frozen)[_KEY] = {"rows": rows.ravel(), "facts": facts, "digest": digest(rows, facts)}


def forget_swell(frozen: Object) -> None:
    mesh_of(frozen).pop(_KEY, None)


def swell_state(sea: Object) -> str | None:
    """None, if it keeps no waves."""
    kept: Struct = None if ocean_modifier(sea) else mesh_of(sea).get(_KEY)
    return str(kept["digest"]) if kept else None


def swell_rows(sea: Object) -> Rows:
    kept: Struct = mesh_of(sea)[_KEY]
    return Rows({"position": np.array(kept["rows"]).reshape(-1, 3)}, list(kept["facts"]))


def replayed(tree: Tree, level: Float) -> Geometry:
    """Points that hold what the sea published on this frame. There are none without a table."""
    table, row = Table(tree, SWELL), tree.index()
    first, last, step, count = table.facts(4)
    key = (m.clamp(tree.node("GeometryNodeInputSceneTime").out(Float, "frame"), first, last) - first) / step
    before, after = (table.row("position", (m.floor(key) + each) * count + row) for each in (0, 1))
    value = m.lerp(before, after, key % 1) + m.vector(level * (abs(row - LEVEL_ROW) < 0.5), 0, 0)
    return m.store(tree.node("GeometryNodePoints", count=count).out(Geometry), WAVES, value)
