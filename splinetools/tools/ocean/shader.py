"""The water's shader. It carries on, as normals, the waves that the mesh is too coarse for."""

from math import cos, sin, tau

from ...blender.nodes import Float, Node, Shader, Tree, Vector
from ...blender.nodes import maths as m
from ...blender.nodes.sockets import vector_math
from . import attributes
from .spectrum import resolved

DEEP = (0.004, 0.035, 0.06, 1.0)
_FAN = (-0.75, 0.05, 0.7)  # The headings of a band's three waves, off the wind.
_STEEPNESS = (0.8, 0.85, 0.75, 0.6, 0.5)  # Of each band, as a part of that of an octave of the mesh's waves.
_FINEST = 700  # In wavelengths from the camera, where a band becomes roughness.


def water_shader(tree: Tree) -> Shader:
    # No render shows this one. Blender 4's glTF exporter reads the first that it finds, and would take
    # minutes to search the nodes behind the other.
    plain = tree.node("ShaderNodeBsdfPrincipled", base_color=DEEP, roughness=0.15, ior=1.333).out(Shader)
    return tree.node("ShaderNodeMixShader", 1.0, plain, _surface(tree)).out(Shader)


def _surface(tree: Tree) -> Shader:
    geometry = tree.node("ShaderNodeNewGeometry")
    cell, view = _attribute(tree, attributes.CELL), geometry.out(Vector, "incoming")
    rest = geometry.out(Vector, "position") + _attribute(tree, attributes.REST)
    in_metres = rest * (cell.z + 1)
    slope, blur, whitecaps, has_bands = _far_waves(tree, rest, cell.x)
    # Where no wind is known, as on a river, ripples are noise that the water carries.
    ripples = _noise(in_metres, scale=2.2, detail=2, roughness=0.6).out(Vector, "color") - (0.5, 0.5, 0.5)
    normal = m.unit(geometry.out(Vector, "normal") - slope + ripples * (1, 1, 0) * (0.7 - 0.55 * has_bands))
    # Seen at a low angle, waves hide their far sides. That is what makes the horizon darker than the sky.
    normal = m.unit(normal + view * m.maximum(0.07 + blur * 0.6 - m.dot(normal, view), 0))
    roughness = m.sqrt(0.005 + blur * 0.5)
    deep = tree.node(
        "ShaderNodeBsdfPrincipled", base_color=DEEP, roughness=roughness, ior=1.333, normal=normal
    )
    depth = m.maximum(1 / m.maximum(cell.y, 1e-3) - 1, 0)
    water = _mix(m.exp(depth / -4.5), deep.out(Shader), _shallow(depth, normal, roughness))
    foam = m.maximum(
        tree.node("ShaderNodeAttribute", attribute_name=attributes.FOAM).out(Float, "fac"), whitecaps
    )
    white = tree.node("ShaderNodeBsdfDiffuse", color=(0.8, 0.85, 0.87, 1.0)).out(Shader)
    return _mix(_cover(in_metres, abs(ripples.z), foam), water, white)


def _attribute(tree: Tree, name: str) -> Vector:
    return tree.node("ShaderNodeAttribute", attribute_name=name).out(Vector, "vector")


def _noise(at: Vector, **settings: object) -> Node:
    return at.tree.node("ShaderNodeTexNoise", at, **settings)


def _mix(share: Float, first: Shader, second: Shader) -> Shader:
    return share.tree.node("ShaderNodeMixShader", share, first, second).out(Shader)


def _far_waves(tree: Tree, rest: Vector, cell: Float) -> tuple[Vector, Float, Float, Float]:
    """Their slope; the slope of those too small to see; their foam; and whether there are any.

    Each band is three waves whose phase and size wander in a way that stands still. So they travel at
    their own speed, loop with the sea, and make no pattern.
    """
    wind, first, second = (_attribute(tree, name) for name in (attributes.WIND, *attributes.PHASES))
    ahead, aside = m.heading(wind.y), m.heading(wind.y + tau / 4)
    at = m.vector(m.dot(rest, ahead), m.dot(rest, aside), 0) / wind.x
    distance = tree.node("ShaderNodeCameraData").out(Float, "view_distance") / wind.x
    gusts = m.dot(_wander(at, 0.07, 5), (0.33, 0.33, 0.33))
    slopes, blurs, crests = [], [], []
    phases = (first.x, first.y, first.z, second.x, second.y)
    for number, (length, steepness, phase) in enumerate(
        zip(attributes.BANDS, _STEEPNESS, phases, strict=True)
    ):
        fan = [angle * (1 + 0.12 * number) + 0.15 * (-1) ** number for angle in _FAN]
        ways = [
            (cos(a) * tau * f / length, sin(a) * tau * f / length, 0.0)
            for a, f in zip(fan, (1.2, 0.85, 1), strict=True)
        ]
        wander = _wander(at, 0.3 / length, number)
        theta = m.vector(*(m.dot(at, way) for way in ways)) + wander * 13 - m.vector(phase, phase, phase)
        waves = vector_math("COSINE", theta).out(Vector) * (
            m.vector(wander.y, wander.z, wander.x) * 3.5 - (0.95, 0.95, 0.95)
        )
        missing = 1 - resolved(wind.x * length, cell) if number < 3 else tree.constant(1)
        size = missing * (steepness if number < 2 else gusts * (3 * steepness) - 0.5 * steepness)
        seen = m.smoothstep(_FINEST * length, 0.3 * _FINEST * length, distance)
        along, across = (m.dot(waves, (f(fan[0]), f(fan[1]), f(fan[2]))) for f in (cos, sin))
        slopes.append(m.vector(along, across, 0) * (size * seen))
        blurs.append(size * size * (1 - seen * seen))
        crests.append((m.dot(waves, (1, 1, 1)), missing))
    slope = sum(slopes[1:], slopes[0]) * wind.z
    onset = 3.6 - 2.2 * second.z
    whitecaps = (
        m.smoothstep(onset, onset + 1.5, crests[0][0] + crests[1][0] * 0.6)
        * crests[1][1]
        * m.clamp(second.z * 10)
    )
    return ahead * slope.x + aside * slope.y, m.sqrt(sum(blurs[1:], blurs[0])) * wind.z, whitecaps, wind.x > 0


def _wander(at: Vector, scale: float, seed: int) -> Vector:
    """Three smooth, uneven values round a half. A noise texture for each band makes EEVEE slow to compile."""

    def ramps(rates: tuple[float, float, float], turn: float) -> Vector:
        angles = [turn + seed * 0.9 + each * 2.1 for each in range(3)]
        x, y, z = (
            m.dot(at, (cos(angle) * rate * scale, sin(angle) * rate * scale, 0.0))
            for angle, rate in zip(angles, rates, strict=True)
        )
        return m.vector(x, y, z)

    slow = vector_math("SINE", ramps((1.31, 0.83, 1.07), 1.2)).out(Vector)
    bent = ramps((2.3, 2.9, 2.03), 0.0) + slow * 1.9 + m.vector(slow.y, slow.z, slow.x) * 1.3
    return (vector_math("SINE", bent).out(Vector) + slow * 0.6) * 0.17 + (0.5, 0.5, 0.5)


def _shallow(depth: Float, normal: Vector, roughness: Float) -> Shader:
    """The bed shows through, without its red first, until the light that the water scatters hides it."""
    tree = depth.tree
    tint = m.vector(*(m.exp(depth * -each) for each in (0.55, 0.12, 0.1)))
    clear = tree.node("ShaderNodeBsdfTransparent", color=tint).out(Shader)
    murk = tree.node("ShaderNodeBsdfDiffuse", color=(0.02, 0.2, 0.2, 1.0)).out(Shader)
    mirror = tree.node("ShaderNodeBsdfAnisotropic", color=(1, 1, 1, 1), roughness=roughness, normal=normal)
    is_front = 1 - tree.node("ShaderNodeNewGeometry").out(Float, "backfacing")  # Or it would shade the bed.
    fresnel = tree.node("ShaderNodeFresnel", ior=1.333, normal=normal).out(Float) * is_front
    return _mix(fresnel, _mix(m.exp(depth / -1.3), murk, clear), mirror.out(Shader))


def _cover(at: Vector, threads: Float, foam: Float) -> Float:
    """Thin foam is a net of threads. Even the thickest has holes, or it would look like snow."""
    patches = _noise(at, scale=1.1, detail=5, roughness=0.72).out(Float, "fac")
    lace = patches - threads * 1.1
    return m.smoothstep(0.0, 0.3, foam * 0.62 + lace - 0.62) * m.clamp(foam * 8) * 0.95
