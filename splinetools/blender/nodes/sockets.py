"""The values that flow through a node tree. An operator on one adds the node that computes it."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

if TYPE_CHECKING:
    from .tree import Node, Tree


class Socket:
    """An output of a node. Blender has three spellings of each type, and each subclass lists them."""

    interface_type: ClassVar[str]  # in a group's interface
    socket_type: ClassVar[str]  # in a zone or a switch
    data_type: ClassVar[str]  # in an attribute

    def __init__(self, tree: Tree, output: Any) -> None:
        self.tree = tree
        self.output = output

    def __bool__(self) -> bool:
        raise TypeError("A socket has no value until Blender evaluates it: choose with `switch`")


class Geometry(Socket):
    interface_type, socket_type = "NodeSocketGeometry", "GEOMETRY"


class Object(Socket):
    interface_type, socket_type = "NodeSocketObject", "OBJECT"


class Collection(Socket):
    interface_type, socket_type = "NodeSocketCollection", "COLLECTION"


class Material(Socket):
    interface_type, socket_type = "NodeSocketMaterial", "MATERIAL"


class String(Socket):
    interface_type, socket_type = "NodeSocketString", "STRING"


class Shader(Socket):
    interface_type, socket_type = "NodeSocketShader", "SHADER"


class Color(Socket):
    interface_type, socket_type, data_type = "NodeSocketColor", "RGBA", "FLOAT_COLOR"


class Rotation(Socket):
    interface_type, socket_type, data_type = "NodeSocketRotation", "ROTATION", "QUATERNION"


class Matrix(Socket):
    interface_type, socket_type, data_type = "NodeSocketMatrix", "MATRIX", "FLOAT4X4"

    def __matmul__(self, point: VectorLike) -> Vector:
        return self.tree.node("FunctionNodeTransformPoint", vector=point, transform=self).out(Vector)

    def direction(self, direction: VectorLike) -> Vector:
        """As `@`, without the translation."""
        node = self.tree.node("FunctionNodeTransformDirection", direction=direction, transform=self)
        return node.out(Vector)

    def inverted(self) -> Matrix:
        return self.tree.node("FunctionNodeInvertMatrix", self).out(Matrix)


class Float(Socket):
    interface_type, socket_type, data_type = "NodeSocketFloat", "FLOAT", "FLOAT"

    def __add__(self, other: FloatLike) -> Float:
        return math("ADD", self, other)

    def __sub__(self, other: FloatLike) -> Float:
        return math("SUBTRACT", self, other)

    def __rsub__(self, other: float) -> Float:
        return math("SUBTRACT", other, self)

    def __mul__(self, other: FloatLike) -> Float:
        """To scale a vector, write it first: `v * s`."""
        return math("MULTIPLY", self, other)

    def __truediv__(self, other: FloatLike) -> Float:
        """In a node tree, x / 0 is 0."""
        return math("DIVIDE", self, other)

    def __rtruediv__(self, other: float) -> Float:
        return math("DIVIDE", other, self)

    def __mod__(self, other: FloatLike) -> Float:
        return math("FLOORED_MODULO", self, other)

    def __pow__(self, other: FloatLike) -> Float:
        return math("POWER", self, other)

    def __rpow__(self, other: float) -> Float:
        return math("POWER", other, self)

    def __neg__(self) -> Float:
        return self * -1.0

    def __abs__(self) -> Float:
        return math("ABSOLUTE", self)

    def __lt__(self, other: FloatLike) -> Float:
        """1 or 0, which Blender takes as a Boolean where it needs one."""
        return math("LESS_THAN", self, other)

    def __gt__(self, other: FloatLike) -> Float:
        return math("GREATER_THAN", self, other)

    __radd__ = __add__
    __rmul__ = __mul__


class Integer(Float):
    """Arithmetic on it is in floats, and so exact up to 2**24 only: Blender 4.2 has no integer maths."""

    interface_type, socket_type, data_type = "NodeSocketInt", "INT", "INT"


class Boolean(Float):
    interface_type, socket_type, data_type = "NodeSocketBool", "BOOLEAN", "BOOLEAN"


class Vector(Socket):
    interface_type, socket_type, data_type = "NodeSocketVector", "VECTOR", "FLOAT_VECTOR"

    @cached_property
    def _parts(self) -> Node:
        return self.tree.node("ShaderNodeSeparateXYZ", self)

    @property
    def x(self) -> Float:
        return self._parts.out(Float, "x")

    @property
    def y(self) -> Float:
        return self._parts.out(Float, "y")

    @property
    def z(self) -> Float:
        return self._parts.out(Float, "z")

    def __add__(self, other: VectorLike) -> Vector:
        return vector_math("ADD", self, other).out(Vector)

    def __sub__(self, other: VectorLike) -> Vector:
        return vector_math("SUBTRACT", self, other).out(Vector)

    def __rsub__(self, other: VectorLike) -> Vector:
        return vector_math("SUBTRACT", other, self).out(Vector)

    def __mul__(self, other: VectorLike | FloatLike) -> Vector:
        """By a number, or part by part."""
        return vector_math("MULTIPLY" if isinstance(other, Vector | tuple) else "SCALE", self, other).out(
            Vector
        )

    def __truediv__(self, other: VectorLike | FloatLike) -> Vector:
        if isinstance(other, Vector | tuple):
            return vector_math("DIVIDE", self, other).out(Vector)
        return self * (1.0 / other)

    def __neg__(self) -> Vector:
        return self * -1.0

    __radd__ = __add__


FloatLike: TypeAlias = Float | float
VectorLike: TypeAlias = Vector | tuple[float, float, float]


def tree_of(*values: object) -> Tree:
    """The tree that the sockets among the values belong to."""
    for value in values:
        if isinstance(value, Socket):
            return value.tree
    raise TypeError("At least one argument must be a socket: work out constants in Python")


def math(operation: str, *operands: FloatLike) -> Float:
    """Any operation of the Math node."""
    return tree_of(*operands).node("ShaderNodeMath", *operands, operation=operation).out(Float)


def vector_math(operation: str, *operands: VectorLike | FloatLike) -> Node:
    """Any operation of the Vector Math node."""
    return tree_of(*operands).node("ShaderNodeVectorMath", *operands, operation=operation)
