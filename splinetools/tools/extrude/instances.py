"""Shows a copy of an object or a collection at the vertices of a mesh, each with a matrix of its own."""

from functools import partial

import bpy
import numpy as np

from ...blender import rollback
from ...blender.meshes import Attributes
from ...blender.nodes import Boolean, Collection, Float, Geometry, Matrix, Object, Rotation, Tree, Vector
from ...blender.nodes import maths as m
from ...blender.nodes.modifiers import ModifierInput, find_modifier
from ...core.sweep.placing import Copies
from . import modifiers, moving

STILL, MOVING = "Copies", "Copies on a Moving Path"
ATTRIBUTES = _PLACED, _MATRIX, _PICK = "copy", "copy_matrix", "copy_pick"


def attributes(copies: Copies, vertex_count: int) -> Attributes:
    """The copies stand on the first vertices."""
    spare = vertex_count - len(copies.picks)
    by_column = copies.matrices.transpose(0, 2, 1).reshape(-1, 16)
    return {
        _PLACED: ("BOOLEAN", np.arange(vertex_count) < len(copies.picks)),
        _MATRIX: ("FLOAT4X4", np.pad(by_column, ((0, spare), (0, 0)))),
        _PICK: ("FLOAT", np.pad(copies.picks, (0, spare))),
    }


def set_modifier(
    owner: bpy.types.Object, source: bpy.types.ID, pick_one: bool, upright: bool, link: moving.Link | None
) -> None:
    is_object = isinstance(source, bpy.types.Object)
    inputs: dict[str, object] = {
        "Object": source if is_object else None,
        "Collection": None if is_object else source,
        "Pick One": pick_one and not is_object,
    }
    if link:
        inputs |= {**link.inputs(mitre_limit=1.0), "Upright": upright}
    modifiers.clear(owner, STILL if link else MOVING)
    name, version = (MOVING, moving.VERSION) if link else (STILL, 1)
    modifiers.ensure(owner, name, partial(_copies, moves=bool(link)), inputs, version)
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

    info = tree.node("GeometryNodeObjectInfo", one, as_instance=True)
    shown = tree.node(
        "GeometryNodeTransform",
        info.out(Geometry, "geometry"),
        rotation=info.out(Rotation, "rotation"),
        scale=info.out(Vector, "scale"),
    ).out(Geometry)
    members = tree.node("GeometryNodeCollectionInfo", collection, separate_children=pick_one).out(Geometry)
    members = m.switch(pick_one, m.set_position(members, m.vector(tree.constant(0), 0, 0)), members)
    source = tree.node("GeometryNodeJoinGeometry", [shown, members]).out(Geometry)
    choices = tree.node("GeometryNodeAttributeDomainSize", source, component="INSTANCES").out(Float)

    placed = tree.node("FunctionNodeSeparateTransform", tree.attribute(Matrix, _MATRIX))
    rotation = placed.out(Rotation, "rotation")
    if moves:
        upright = tree.input(Boolean, "Upright", description="Turn with the path, but do not lean with it")
        points, motion = m.capture(points, moving.motion(tree, points))
        turn = tree.node("FunctionNodeSeparateTransform", motion).out(Rotation, "rotation")
        heading = tree.node("FunctionNodeAlignRotationToVector", turn, vector=(0, 0, 1), axis="Z").out(
            Rotation
        )
        rotation = tree.node("FunctionNodeRotateRotation", rotation, m.switch(upright, heading, turn)).out(
            Rotation
        )
        points = m.set_position(points, motion @ tree.position())
    copies = tree.node(
        "GeometryNodeInstanceOnPoints",
        points,
        selection=tree.attribute(Boolean, _PLACED),
        instance=source,
        pick_instance=True,
        instance_index=m.floor(tree.attribute(Float, _PICK) * choices),
        rotation=rotation,
        scale=placed.out(Vector, "scale"),
    ).out(Geometry)
    tree.output(
        "Geometry", m.switch(realize, tree.node("GeometryNodeRealizeInstances", copies).out(Geometry), copies)
    )
