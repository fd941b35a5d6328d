"""Tables: numbers that the add-on works out on an edit, and that nodes look up as the scene plays.

A table is the mesh of a hidden helper, with a row on each vertex. Its few facts fill one column more.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import cast

import bpy
import numpy as np
from bpy.types import Mesh, Object

from ...blender import nodes, objects, rollback
from ...blender.meshes import read_attribute, write_attribute
from ...blender.nodes import Float, Geometry, Tree, Vector
from ...blender.nodes import maths as m
from ...blender.nodes.sockets import FloatLike
from ...blender.types import Struct, mesh_of
from ...core.arrays import Floats
from ...engine.hidden import new_hidden
from ...engine.recipe import AnyRecipe

_FACTS = "facts"
_SOURCE = "splinetools_source"


@dataclass(frozen=True)
class Rows:
    columns: Mapping[str, Floats]
    """Each up to three numbers wide. One is called "position"."""
    facts: Sequence[float] = ()


def write_table(recipe: AnyRecipe, role: str, source: str, make: Callable[[], Rows]) -> Object:
    """`source` is a digest of all that it is made from. While that stays, so does the table."""
    helper: Struct = recipe.linked(role)
    if helper and helper.data.get(_SOURCE) == source:
        return cast("Object", helper)
    rows, name = make(), f"{recipe.owner.name[:40]} {role}"
    mesh = rollback.created(bpy.data.meshes.new(name))
    _fill(mesh, rows)
    mesh[_SOURCE] = source
    if helper and objects.is_local(helper):
        objects.discard_if_unused(helper.data)
        rollback.assign(helper, "data", mesh)
        rollback.on_success(lambda: setattr(mesh, "name", helper.name))
    else:
        helper = new_hidden(name, mesh)
        recipe.link(role, helper)
    return cast("Object", helper)


def facts_of(table: Object) -> Floats:
    return np.asarray(read_attribute(mesh_of(table), _FACTS, "FLOAT", len(mesh_of(table).vertices)))


def _fill(mesh: Mesh, rows: Rows) -> None:
    count = max(len(rows.facts), *map(len, rows.columns.values()))
    mesh.vertices.add(count)
    for name, values in rows.columns.items():
        wide = np.pad(values, ((0, 0), (0, 3 - values.shape[1])))
        write_attribute(mesh, name, np.pad(wide, ((0, count - len(wide)), (0, 0)), "edge"), "FLOAT_VECTOR")
    if rows.facts:
        write_attribute(mesh, _FACTS, np.pad(rows.facts, (0, count - len(rows.facts))), "FLOAT")
    mesh.update()


class Table:
    """The nodes' side. It adds a hidden input, named after the role, for the helper."""

    def __init__(self, tree: Tree, role: str) -> None:
        helper = tree.input(nodes.Object, role, hide_in_modifier=True)
        self.tree, self.mesh = tree, tree.node("GeometryNodeObjectInfo", helper).out(Geometry, "geometry")

    def facts(self, count: int) -> list[Float]:
        column = self.tree.attribute(Float, _FACTS)
        return [m.sample(self.mesh, column, index) for index in range(count)]

    def row(self, column: str, index: FloatLike) -> Vector:
        return m.sample(self.mesh, self.tree.attribute(Vector, column), index, clamp=True)

    def between(self, index: Float, *columns: str) -> list[Vector]:
        """Straight from row to row."""
        low = m.floor(index)
        high, share = low + 1, index - low
        return [m.lerp(self.row(each, low), self.row(each, high), share) for each in columns]
