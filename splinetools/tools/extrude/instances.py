"""Shows a copy of an object or a collection at the vertices of a mesh, each with a matrix of its own."""

from collections.abc import Mapping
from functools import partial

import bpy
import numpy as np

from ...blender import rollback
from ...blender.nodes import (
    Boolean,
    Collection,
    Float,
    Geometry,
    Integer,
    Matrix,
    Object,
    Rotation,
    Tree,
    Vector,
)
from ...blender.nodes import maths as m
from ...blender.nodes.modifiers import ModifierInput, find_modifier
from ...core.arrays import Floats
from ...core.sweep.piece import Layer
from . import modifiers, playback
from .family import CHOICE

STILL, MOVING = "Copies", "Copies on a Moving Path"
_MATRIX, _PICK = "copy_matrix", "copy_pick"
ATTRIBUTES = ("copy", _MATRIX, _PICK)


def layers(turns: Floats, picks: Floats) -> list[Layer]:
    """A copy stands on each vertex, with one of these 3 x 3 matrices."""
    by_column = np.tile(np.eye(4), (len(turns), 1, 1))
    by_column[:, :3, :3] = turns.transpose(0, 2, 1)
    return [
        Layer(_MATRIX, "FLOAT4X4", "POINT", by_column.reshape(-1, 16)),
        Layer(_PICK, "FLOAT", "POINT", picks),
    ]


def set_modifier(
    owner: bpy.types.Object, source: bpy.types.ID, pick_one: bool, motion: Mapping[str, object] | None
) -> None:
    is_object = isinstance(source, bpy.types.Object)
    inputs: dict[str, object] = {
        "Object": source if is_object else None,
        "Collection": None if is_object else source,
        "Pick One": pick_one,
    }
    modifiers.clear(owner, STILL if motion else MOVING)
    name, version = (MOVING, playback.VERSION) if motion else (STILL, 3)
    modifiers.ensure(owner, name, partial(_copies, moves=bool(motion)), {**inputs, **(motion or {})}, version)
    # The glTF and FBX exporters look for instances only on an object that says that it has some.
    rollback.assign(owner, "instance_type", "VERTS")


def clear_modifier(owner: bpy.types.Object) -> None:
    modifiers.clear(owner, STILL)
    modifiers.clear(owner, MOVING)
    rollback.assign(owner, "instance_type", "NONE")


def realize(owner: bpy.types.Object) -> None:
    """Has moving copies come out as one mesh."""
    if modifier := find_modifier(owner, MOVING):
        ModifierInput(modifier, "Realize").set(True)


def _copies(tree: Tree, moves: bool) -> None:
    points = tree.input(Geometry, "Geometry")
    one = tree.input(Object, "Object", description="What to copy")
    collection = tree.input(Collection, "Collection", description="What to copy, in place of an object")
    pick_one = tree.input(Boolean, "Pick One", description="One member of the collection at a time")
    realize = tree.input(Boolean, "Realize", description="Give one mesh, for the modifiers that follow")

    info = tree.node("GeometryNodeObjectInfo", one, as_instance=m.switch(pick_one, 0, tree.constant(1)))
    shown = tree.node(
        "GeometryNodeTransform",
        info.out(Geometry, "geometry"),
        rotation=info.out(Rotation, "rotation"),
        scale=info.out(Vector, "scale"),
    ).out(Geometry)
    choice = tree.attribute(Integer, CHOICE)
    families = tree.node("GeometryNodeSplitToInstances", shown, group_id=choice, domain="INSTANCE")
    shown = m.switch(pick_one, families.out(Geometry, "instances"), shown)
    members = tree.node("GeometryNodeCollectionInfo", collection, separate_children=pick_one).out(Geometry)
    zero = m.vector(tree.constant(0), 0, 0)
    members = m.switch(pick_one, m.set_position(members, zero), members)
    source = tree.node("GeometryNodeJoinGeometry", [shown, members]).out(Geometry)
    choices = tree.node("GeometryNodeAttributeDomainSize", source, component="INSTANCES").out(Float)

    place = tree.node("FunctionNodeCombineTransform", tree.position()).out(Matrix)
    matrix = m.product(place, tree.attribute(Matrix, _MATRIX))
    matrix = m.sample(points, m.product(playback.motion(tree), matrix) if moves else matrix, tree.index())
    at_origin = tree.node(
        "GeometryNodeInstanceOnPoints",
        m.set_position(points, zero),
        instance=source,
        pick_instance=True,
        instance_index=m.floor(tree.attribute(Float, _PICK) * choices),
    ).out(Geometry)
    # A whole matrix, since a rotation and a scale cannot hold a stretch that was applied to the result.
    transform = m.product(matrix, tree.node("GeometryNodeInstanceTransform").out(Matrix))
    copies = tree.node("GeometryNodeSetInstanceTransform", at_origin, transform=transform).out(Geometry)
    tree.output(
        "Geometry", m.switch(realize, tree.node("GeometryNodeRealizeInstances", copies).out(Geometry), copies)
    )
