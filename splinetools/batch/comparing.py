"""Whether an object that a tool made is still just as the tool would make it.

It is made a second time, and the two are compared property by property. So no list of what users may do to
a result has to be kept complete. A difference that does not matter costs only a larger file.
"""

import re
from collections.abc import Iterator, Mapping
from functools import partial
from operator import setitem

import bpy
import numpy as np
from bpy.types import ID, Image, Material, Mesh, NodeTree, Object, bpy_struct

from ..blender import context, objects, rollback
from ..core.errors import SplineToolsError, collected_warnings
from ..engine import live
from ..engine.commands import COMMANDS
from ..engine.recipe import AnyRecipe

_OWN = "splinetools"
_IGNORED = re.compile(
    r"rna_type|original|preview|select.*|active.*|.*_active|is_valid|show_expanded|.*_panel.*|tag"
    r"|use_extra_user|is_runtime_data|texspace_.*|bakes|use_nodes|texture_paint_.*|internal_links"
)
# A step says where the object is.
_PLACE = re.compile(
    r"location|rotation_(euler|quaternion|axis_angle)|scale|dimensions|matrix_(world|local|basis)"
)
_TOLERANCE = 1e-5


def is_as_made(recipe: AnyRecipe, arguments: Mapping[str, object]) -> bool:
    """`arguments` are those with which the recipe's tool is to make it again."""
    now = list(_Contents(recipe.owner))
    try:
        with live.paused(), collected_warnings(), rollback.trial() as finish:
            _hide_shared_blocks()
            twin = COMMANDS[recipe.tool.name].function(**arguments)
            finish()
            context.view_layer().update()
            fresh = list(_Contents(twin))
            return len(now) == len(fresh) and all(map(_is_close, now, fresh))
    except SplineToolsError:
        return False


def own_keys(block: ID) -> list[str]:
    """The custom properties that the user gave it."""
    keys = block.keys()
    return [key for key in keys if not key.startswith(_OWN) and key not in block.bl_rna.properties]


def _hide_shared_blocks() -> None:
    """Tools find their materials and node groups by a mark. Without it they make new, unedited ones."""
    for block in (*bpy.data.materials, *bpy.data.node_groups):
        if objects.is_helper(block) and objects.is_editable(block):
            for key in [key for key in block.keys() if key.startswith(_OWN)]:  # noqa: SIM118
                value = block[key]
                if isinstance(value, str | int):
                    rollback.on_failure(partial(setitem, block, key, value))
                    del block[key]


def _is_close(first: object, second: object) -> bool:
    if isinstance(first, float) and isinstance(second, float):
        return abs(first - second) <= _TOLERANCE
    if isinstance(first, np.ndarray) and isinstance(second, np.ndarray):
        return first.shape == second.shape and np.allclose(first, second, rtol=0, atol=_TOLERANCE)
    return type(first) is type(second) and first == second


class _Contents:
    """Every value of an object, of its data and helpers, and of their materials and node groups."""

    def __init__(self, root: Object) -> None:
        self.root = root
        self.seen: dict[bpy_struct, int] = {}

    def __iter__(self) -> Iterator[object]:
        self.seen[self.root] = 0
        waiting: list[bpy_struct] = [self.root]
        for struct in waiting:  # The list grows as it is walked.
            for value in self._values(struct):
                if isinstance(value, Image) and value.packed_file:  # Each stock material has its own.
                    value = value.is_dirty, value.packed_file.data
                if not isinstance(value, bpy_struct) or self._is_foreign(value):
                    yield value
                    continue
                if value not in self.seen:
                    self.seen[value] = len(self.seen)
                    waiting.append(value)
                yield self.seen[value]

    def _is_foreign(self, value: bpy_struct) -> bool:
        if not isinstance(value, ID) or value in self.seen or value.is_embedded_data:
            return False
        helpers = (each for each in self.seen if isinstance(each, Object))
        return not (objects.is_helper(value) or any(each.data == value for each in helpers))

    def _values(self, struct: bpy_struct) -> Iterator[object]:
        yield type(struct).__name__
        if isinstance(struct, ID):
            yield own_keys(struct)
        if isinstance(struct, Material | NodeTree):
            yield re.sub(r"\.\d+$", "", struct.name)
        if isinstance(struct, Mesh):
            yield from _geometry(struct)
        for prop in struct.bl_rna.properties:
            name = prop.identifier
            if prop.is_runtime or _IGNORED.fullmatch(name) or (isinstance(struct, ID) and name == "name"):
                continue
            if struct == self.root and not self.root.parent and _PLACE.fullmatch(name):
                continue
            if prop.type == "COLLECTION":
                if not isinstance(struct, Mesh) or name == "materials":
                    yield from getattr(struct, name)
                    yield name
            elif prop.type == "POINTER" or not prop.is_readonly:
                value = getattr(struct, name)
                yield np.array(value, float) if getattr(prop, "is_array", False) else value


def _geometry(mesh: Mesh) -> Iterator[object]:
    yield mesh.has_custom_normals
    for attribute in sorted(mesh.attributes, key=lambda each: each.name):
        if re.match(r"\.(select|uv_select|vs\.|es\.|pn\.)", attribute.name):
            continue
        yield attribute.name, attribute.domain, attribute.data_type
        items = attribute.path_resolve("data")
        for name in ("value", "vector", "color") if items and attribute.data_type != "STRING" else ():
            if hasattr(items[0], name):
                first = np.array(getattr(items[0], name))
                values = np.empty(
                    len(items) * first.size, {"f": np.float32, "i": np.int32}.get(first.dtype.kind, bool)
                )
                items.foreach_get(name, values)
                yield values.astype(float)
