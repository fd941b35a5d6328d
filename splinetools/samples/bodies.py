"""Stand-in bodies. Each faces -Y with +Z up, and stands or floats at Z = 0."""

import math
from collections.abc import Callable

from ..core.arrays import Triple
from .character import character
from .hills import hills
from .solids import DARK, GLASS, LIGHT, PAINT, SAND, STONE, WOOD, Body


def _car() -> Body:
    body = Body().hull(
        [
            (-2.2, 0.3, 0.7, 0.55, 0.65),
            (-1.7, 0.2, 0.85, 0.75, 0.8),
            (1.7, 0.2, 0.85, 0.88, 0.8),
            (2.2, 0.35, 0.75, 0.85, 0.7),
        ]
    )
    body.hull(
        [
            (-0.95, 0.7, 0.74, 0.78, 0.72),
            (-0.2, 0.7, 0.76, 1.3, 0.58),
            (0.8, 0.7, 0.76, 1.3, 0.58),
            (1.6, 0.7, 0.74, 0.87, 0.7),
        ],
        GLASS,
    )
    body.box((0, 0.3, 1.31), (1.16, 1.0, 0.04))
    for x in (-0.8, 0.8):
        body.wheel((x, -1.35, 0.34), 0.34, 0.24).wheel((x, 1.35, 0.34), 0.34, 0.24)
    return body


def _jeep() -> Body:
    body = Body().hull(
        [(-2.0, 0.5, 0.72, 0.95, 0.7), (-1.8, 0.45, 0.8, 1.1, 0.78), (1.9, 0.45, 0.8, 1.15, 0.78)]
    )
    body.hull(
        [(-0.85, 1.1, 0.75, 1.14, 0.75), (-0.45, 1.1, 0.75, 1.7, 0.68), (1.85, 1.1, 0.75, 1.7, 0.68)], GLASS
    )
    body.box((0, 0.7, 1.74), (1.44, 2.45, 0.1), LIGHT).box((0, -2.0, 0.76), (0.8, 0.04, 0.24), DARK)
    for y in (0.6, 1.8):
        body.hull([(y + step, 1.1, 0.77, 1.7, 0.7) for step in (-0.08, 0.08)])
    for y in (-2.0, 1.92):
        body.box((0, y, 0.5), (1.7, 0.22, 0.16), DARK)
    for y in (-1.25, 1.25):
        arch = ((-0.62, 0.5), (-0.38, 0.88), (0.38, 0.88), (0.62, 0.5))
        body.hull([(y + along, z, 0.98, z + 0.08, 0.95) for along, z in arch], DARK)
    for x in (-0.55, 0.55):
        body.ball((x, -1.96, 0.8), 0.12, LIGHT)
    return body.box((0, 2.15, 0.45), (0.1, 0.4, 0.08), DARK)


def _caravan() -> Body:
    """Its origin is its hitch."""
    outline = (
        (1.0, 0.35, 1.0),
        (1.15, 0.1, 1.45),
        (1.6, 0, 1.8),
        (3.3, 0, 1.8),
        (3.9, 0.1, 1.4),
        (4.1, 0.35, 0.9),
    )
    body = Body().hull([(y, low, 0.82, high, 0.82) for y, low, high in outline], LIGHT)
    body.hull([(y + (y - 2.5) * 0.01, low - 0.01, 0.835, 0.7, 0.835) for y, low, _ in outline])
    for y in (1.9, 3.05):
        body.box((0, y, 1.15), (1.67, 0.85, 0.48), GLASS)
    body.hull([(0.98, 1.0, 0.6, 1.02, 0.6), (1.12, 1.0, 0.6, 1.42, 0.6)], GLASS)
    body.box((0, 2.5, 1.83), (0.6, 0.6, 0.08))
    return body.hull([(-0.06, -0.03, 0.05, 0.05, 0.05), (1.4, -0.03, 0.3, 0.05, 0.3)], DARK)


def _gull() -> Body:
    body = Body().hull(
        [(-0.3, 0, 0.01, 0.01, 0.01), (-0.12, -0.05, 0.05, 0.06, 0.04), (0.3, 0, 0.06, 0.01, 0.06)]
    )
    half = ((0.03, -0.1, 0.1, 0.02), (0.3, -0.17, 0.04, 0.14), (0.7, 0.06, 0.1, 0.06))
    wing = [*((-x, *rest) for x, *rest in reversed(half)), *half]
    return body.loft([[(x, a, z), (x, b, z), (x, a, z + 0.025)] for x, a, b, z in wing])


def _cart() -> Body:
    body = Body().hull(
        [(-1.0, 0.2, 0.3, 0.35, 0.3), (-0.55, 0.1, 0.5, 0.6, 0.55), (1.0, 0.1, 0.5, 0.6, 0.55)]
    )
    for y in (0.1, 0.85):
        body.box((0, y, 0.75), (0.9, 0.12, 0.4), DARK).box((0, y - 0.3, 0.6), (0.9, 0.5, 0.04), DARK)
    return body


def _ship() -> Body:
    body = Body().hull(
        [(-1.5, -0.02, 0.02, 0.02, 0.02), (0.3, -0.2, 0.25, 0.2, 0.2), (1.3, -0.12, 0.22, 0.15, 0.2)]
    )
    body.hull(
        [(-0.1, -0.03, 0.2, 0.03, 0.2), (1.1, -0.03, 1.3, 0.03, 1.3), (1.5, -0.02, 1.3, 0.02, 1.3)], LIGHT
    )
    body.hull(
        [(-0.6, 0.0, 0.08, 0.1, 0.06), (0.0, 0.0, 0.16, 0.32, 0.08), (0.5, 0.0, 0.14, 0.2, 0.08)], GLASS
    )
    for x in (-1.3, 1.3):
        body.hull([(0.7, -0.02, 0.03, 0.03, 0.03), (1.5, -0.15, 0.03, 0.45, 0.02)], x=x)
    return body


def _boat() -> Body:
    stations = [
        (-2.45, 0.55, 0.02, 0.75, 0.04),
        (-2.0, 0.05, 0.06, 0.68, 0.38),
        (-1.3, -0.28, 0.2, 0.6, 0.7),
        (0.0, -0.35, 0.5, 0.52, 0.9),
        (2.45, -0.25, 0.5, 0.52, 0.75),
    ]
    body = Body().hull(stations)
    body.hull([(y * 1.02, z - 0.06, w + 0.04, z + 0.03, w + 0.04) for y, _, _, z, w in stations], LIGHT)
    body.hull([(y * 0.93, z - 0.03, w * 0.85, z + 0.055, w * 0.85) for y, _, _, z, w in stations], SAND)
    body.box((0, 0.3, 0.75), (1.1, 1.5, 0.5), LIGHT).box((0, 0.3, 1.15), (1.04, 1.4, 0.3), GLASS)
    return body.box((0, 0.35, 1.34), (1.2, 1.7, 0.08), LIGHT).box((0, 0.6, 1.8), (0.06, 0.06, 0.9), DARK)


def _sphere() -> Body:
    angles = [math.pi * (0.02 + 0.96 * i / 12) for i in range(13)]
    heights = [-math.cos(angle) / math.cos(angles[0]) / 2 for angle in angles]
    return Body().lathe([(z, math.sin(angle) / 2) for z, angle in zip(heights, angles, strict=True)])


def _plane() -> Body:
    return Body([(-0.5, -0.5, 0), (0.5, -0.5, 0), (0.5, 0.5, 0), (-0.5, 0.5, 0)], [(0, 1, 2, 3)], [PAINT])


def _island() -> Body:
    def shore(z: float, radius: float, raggedness: float) -> list[Triple]:
        angles = [math.tau * i / 96 for i in range(96)]
        bays = [math.sin(3 * a + 1) + 0.7 * math.sin(5 * a) + 0.4 * math.sin(11 * a + z * 90) for a in angles]
        radii = [radius + raggedness * bay for bay in bays]
        return [(r * math.cos(a), r * math.sin(a), z) for r, a in zip(radii, angles, strict=True)]

    beach = [shore(-0.04, 0.5, 0.01), shore(-0.014, 0.46, 0.009), shore(-0.005, 0.42, 0.007)]
    lawn = [shore(-0.009, 0.43, 0.007), shore(-0.001, 0.426, 0.007), shore(0, 0.42, 0.007)]
    return Body().loft(beach, SAND).loft(lawn)


def _tree() -> Body:
    body = Body().lathe([(0, 0.2), (1.2, 0.15)], WOOD, 6)
    for z, radius in ((0.8, 1.3), (1.7, 1.0), (2.6, 0.7)):
        body.lathe([(z, radius), (z + 1.4, radius - 0.69)], sides=7)
    return body


def _lighthouse() -> Body:
    body = Body().lathe([(-1, 2), (0.5, 2)], STONE)
    for band in range(5):
        rings = [(0.5 + 1.6 * each, 1.7 - 0.12 * each) for each in (band, band + 1)]
        body.lathe(rings, PAINT if band % 2 else LIGHT)
    body.lathe([(8.3, 1.1), (8.7, 1.65), (8.85, 1.65)], DARK).lathe([(8.85, 0.85), (10.1, 0.85)], GLASS, 8)
    return body.lathe([(10.1, 1.2), (11, 0.05)]).box((0, -1.55, 1.3), (0.8, 0.36, 1.7), WOOD)


def _steps() -> Body:
    body = Body()
    for n in range(6):
        half, low, high = 3.3 - 0.32 * n, 0.17 * n if n else -0.5, 0.17 * (n + 1)
        body.lathe([(low, half), (high, half)], STONE, 8)
    return body


def _pillar() -> Body:
    """Its footing is below its origin."""
    sizes = ((-0.12, 0.2), (0.8, 0.17), (0.87, 0.36), (0.88, 0.36))
    return Body().loft([[(x * w, y * 0.08, z) for x, y in _CORNERS] for z, w in sizes])


def _lamp() -> Body:
    body = Body().lathe([(-0.3, 0.11), (1, 0.1), (1.1, 0.07), (6, 0.05)], sides=8)
    return body.capsule((0, 0, 6), (1.4, 0, 6.3), 0.045).box((1.6, 0, 6.28), (0.7, 0.25, 0.1), LIGHT)


def _fence() -> Body:
    body = Body()
    for z in (0.35, 0.7, 1.05):
        body.box((0, 0, z), (0.04, 2, 0.12), WOOD)
    return body


def _railing() -> Body:
    body = Body().box((0, 0, 1.0), (0.1, 2, 0.08)).box((0, 0, 0.55), (0.05, 2, 0.05))
    for y in (-0.5, 0.5):
        body.box((0, y, 0.48), (0.07, 0.07, 0.96))
    return body


_CORNERS = ((-1, -1), (1, -1), (1, 1), (-1, 1))

BODIES: dict[str, tuple[str, Callable[[], Body]]] = {
    "CAR": ("Car: 4.4 long", _car),
    "JEEP": ("Jeep: 4.5 long, for wheels 0.8 across on axles 2.5 apart", _jeep),
    "CARAVAN": ("Caravan: 4.2 long, with its hitch as its origin, and no wheels", _caravan),
    "CART": ("Cart: A roller coaster's, 2 long", _cart),
    "WHEEL": ("Wheel: 1 across, round X", lambda: Body().wheel((0, 0, 0), 0.5, 0.3)),
    "SHIP": ("Ship: A spaceship, 3 long", _ship),
    "BOAT": ("Boat: 5 long", _boat),
    "GULL": ("Gull: 1.4 across", _gull),
    "CHARACTER": ("Character: An armature with a body, 1.8 tall", character),
    "TREE": ("Tree: A fir, 4 tall", _tree),
    "ISLAND": ("Island: 1 across, with a flat top and a beach below it", _island),
    "HILLS": ("Hills: An island with a cove, a beach and a headland, on a sea bed 200 across", hills),
    "LIGHTHOUSE": ("Lighthouse: 11 tall", _lighthouse),
    "STEPS": ("Steps: Six on every side of a landing, 1 high and 6.6 across", _steps),
    "CUBE": ("Cube: 1 across", lambda: Body().box((0, 0, 0), (1, 1, 1))),
    "SPHERE": ("Sphere: 1 across", _sphere),
    "CYLINDER": ("Cylinder: 1 across and 1 tall", lambda: Body().lathe([(0, 0.5), (1, 0.5)])),
    "CONE": ("Cone: 1 across and 1 tall", lambda: Body().lathe([(0, 0.5), (1, 0.005)])),
    "PLANE": ("Plane: 1 across", _plane),
    "PILLAR": ("Pillar: For a bridge, 1 tall", _pillar),
    "LAMP": ("Lamp: A street lamp, 6.6 tall, that reaches to its right", _lamp),
    "POST": ("Post: For a fence, 1.5 tall", lambda: Body().box((0, 0, 0.5), (0.14, 0.14, 1.5), WOOD)),
    "FENCE": ("Fence: Three rails, 2 long", _fence),
    "RAILING": ("Railing: For a bridge, 2 long", _railing),
}
