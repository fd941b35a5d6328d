"""Node trees, written as mathematics and data flow. Every difference between Blender versions about nodes
lives in this package.

    with Tree.geometry("Ripple") as tree:
        mesh = tree.input(Geometry, "Geometry")
        height = tree.input(Float, "Height", 0.1, subtype="DISTANCE", description="Of a crest")
        p = tree.position()
        lifted = tree.node("GeometryNodeSetPosition", mesh, offset=vector(0, 0, height * sin(length(p))))
        tree.output("Geometry", lifted.out(Geometry))

`sockets` has the values and their operators, `maths` the functions on them, `tree` the builder, and
`modifiers` the inputs of a Geometry Nodes modifier.
"""

from .groups import is_shared_group, shared_group
from .sockets import (
    Boolean,
    Collection,
    Color,
    Float,
    Geometry,
    Integer,
    Material,
    Matrix,
    Object,
    Rotation,
    Shader,
    Socket,
    String,
    Vector,
)
from .tree import Node, Tree

__all__ = [
    "Boolean",
    "Collection",
    "Color",
    "Float",
    "Geometry",
    "Integer",
    "Material",
    "Matrix",
    "Node",
    "Object",
    "Rotation",
    "Shader",
    "Socket",
    "String",
    "Tree",
    "Vector",
    "is_shared_group",
    "shared_group",
]
