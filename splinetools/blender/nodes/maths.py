"""Functions on sockets. Those above `switch` work in shaders too."""

from typing import Any, TypeVar, TypeVarTuple

from .sockets import (
    Float,
    FloatLike,
    Geometry,
    Matrix,
    Socket,
    String,
    Vector,
    VectorLike,
    math,
    tree_of,
    vector_math,
)

S = TypeVar("S", bound=Socket)
N = TypeVar("N", Float, Vector)
Fields = TypeVarTuple("Fields")


def sin(x: Float) -> Float:
    return math("SINE", x)


def cos(x: Float) -> Float:
    return math("COSINE", x)


def atan2(y: FloatLike, x: FloatLike) -> Float:
    return math("ARCTAN2", y, x)


def sqrt(x: Float) -> Float:
    return math("SQRT", x)


def exp(x: Float) -> Float:
    return math("EXPONENT", x)


def log2(x: Float) -> Float:
    return math("LOGARITHM", x, 2)


def floor(x: Float) -> Float:
    return math("FLOOR", x)


def rounded(x: Float) -> Float:
    return math("ROUND", x)


def sign(x: Float) -> Float:
    return math("SIGN", x)


def minimum(a: FloatLike, b: FloatLike) -> Float:
    return math("MINIMUM", a, b)


def maximum(a: FloatLike, b: FloatLike) -> Float:
    return math("MAXIMUM", a, b)


def clamp(x: Float, low: FloatLike = 0.0, high: FloatLike = 1.0) -> Float:
    return x.tree.node("ShaderNodeClamp", x, low, high).out(Float)


def smoothstep(low: FloatLike, high: FloatLike, x: FloatLike) -> Float:
    node = tree_of(low, high, x).node("ShaderNodeMapRange", x, low, high, interpolation_type="SMOOTHSTEP")
    return node.out(Float)


def lerp(a: N, b: N, t: FloatLike) -> N:
    return a + (b - a) * t


def vector(x: FloatLike, y: FloatLike, z: FloatLike) -> Vector:
    return tree_of(x, y, z).node("ShaderNodeCombineXYZ", x, y, z).out(Vector)


def heading(angle: Float) -> Vector:
    """Level, anticlockwise from +X."""
    return vector(cos(angle), sin(angle), 0)


def dot(a: VectorLike, b: VectorLike) -> Float:
    return vector_math("DOT_PRODUCT", a, b).out(Float)


def cross(a: VectorLike, b: VectorLike) -> Vector:
    return vector_math("CROSS_PRODUCT", a, b).out(Vector)


def length(a: Vector) -> Float:
    return vector_math("LENGTH", a).out(Float)


def unit(a: Vector) -> Vector:
    return vector_math("NORMALIZE", a).out(Vector)


def switch(condition: Float, if_true: S | FloatLike | VectorLike, if_false: S) -> S:
    """Where the condition is a single value, Blender evaluates only the side that it takes."""
    kind = type(if_false)
    node = condition.tree.node(
        "GeometryNodeSwitch", switch=condition, true=if_true, false=if_false, input_type=kind.socket_type
    )
    return node.out(kind)


def product(a: Matrix, b: Matrix) -> Matrix:
    return a.tree.node("FunctionNodeMatrixMultiply", a, b).out(Matrix)


def sample(geometry: Geometry, field: S, index: FloatLike, domain: str = "POINT", clamp: bool = False) -> S:
    """The field's value on one element of the geometry. Past the ends, 0 or with `clamp` the nearest."""
    node = geometry.tree.node(
        "GeometryNodeSampleIndex",
        geometry,
        field,
        index,
        data_type=field.data_type,
        domain=domain,
        clamp=clamp,
    )
    return node.out(type(field))


def statistic(geometry: Geometry, field: N, which: str, domain: str = "POINT") -> N:
    """The field's "mean", "sum", "min", "max" or "median" over the geometry."""
    node = geometry.tree.node(
        "GeometryNodeAttributeStatistic", geometry, attribute=field, data_type=field.data_type, domain=domain
    )
    return node.out(type(field), which)


def capture(geometry: Geometry, field: S, domain: str = "POINT") -> tuple[Geometry, S]:
    """Evaluates the field once, now, and keeps it on the geometry with no name."""
    geometry, (kept,) = capture_all(geometry, field, domain=domain)
    return geometry, kept


def capture_all(
    geometry: Geometry, *fields: *Fields, domain: str = "POINT"
) -> tuple[Geometry, tuple[*Fields]]:
    """As `capture`, in one pass, so that what the fields share is computed once."""
    sockets: tuple[Any, ...] = fields
    named = {f"value_{number}": field for number, field in enumerate(sockets)}
    node = geometry.tree.node("GeometryNodeCaptureAttribute", domain=domain)
    for name, field in named.items():
        node.node.capture_items.new(field.socket_type, name)
    node.feed(geometry=geometry, **named)
    kept: Any = tuple(node.out(type(field), name) for name, field in named.items())
    return node.out(Geometry), kept


def store(
    geometry: Geometry, name: str | String, field: Socket, domain: str = "POINT", where: Float | None = None
) -> Geometry:
    node = geometry.tree.node(
        "GeometryNodeStoreNamedAttribute",
        geometry,
        name=name,
        value=field,
        selection=where,
        data_type=field.data_type,
        domain=domain,
    )
    return node.out(Geometry)


def set_position(geometry: Geometry, position: Vector) -> Geometry:
    return geometry.tree.node("GeometryNodeSetPosition", geometry, position=position).out(Geometry)


def displace(geometry: Geometry, offset: Vector) -> Geometry:
    return geometry.tree.node("GeometryNodeSetPosition", geometry, offset=offset).out(Geometry)
