"""Stand-in bodies. Each faces -Y with +Z up, and stands or floats at Z = 0."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from .fields import Triple

PAINT, GLASS, DARK, LIGHT = "Paint", "Glass", "Dark", "Light"
TRIM_COLORS = {GLASS: (0.02, 0.04, 0.07), DARK: (0.015, 0.015, 0.015), LIGHT: (0.8, 0.78, 0.7)}


@dataclass
class Body:
    vertices: list[Triple] = field(default_factory=list)
    faces: list[tuple[int, ...]] = field(default_factory=list)
    finishes: list[str] = field(default_factory=list)
    """One a face."""
    groups: dict[str, list[int]] = field(default_factory=dict)
    """The vertices that each bone moves."""

    def loft(self, rings: Sequence[Sequence[Triple]], finish: str = PAINT, bone: str = "") -> "Body":
        """A closed solid through the rings. Each runs anticlockwise, seen from beyond the last."""
        first, sides = len(self.vertices), len(rings[0])
        self.vertices += [point for ring in rings for point in ring]
        last = len(self.vertices) - sides
        faces: list[tuple[int, ...]] = [
            (start + i, start + (i + 1) % sides, start + sides + (i + 1) % sides, start + sides + i)
            for start in range(first, last, sides)
            for i in range(sides)
        ]
        faces += [tuple(range(first, first + sides))[::-1], tuple(range(last, last + sides))]
        self.faces += faces
        self.finishes += [finish] * len(faces)
        if bone:
            self.groups.setdefault(bone, []).extend(range(first, len(self.vertices)))
        return self

    def hull(self, stations: Sequence[Sequence[float]], finish: str = PAINT, x: float = 0.0) -> "Body":
        """From front to back. A station is y, then the height and half width of the bottom and of the top."""
        rings = [
            [(x - low, y, bottom), (x - high, y, top), (x + high, y, top), (x + low, y, bottom)]
            for y, bottom, low, top, high in stations
        ]
        return self.loft(rings, finish)

    def box(self, centre: Triple, size: Triple, finish: str = PAINT, bone: str = "") -> "Body":
        (x, y, z), (w, d, h) = centre, (part / 2 for part in size)
        corners = ((-w, -d), (w, -d), (w, d), (-w, d))
        return self.loft([[(x + a, y + b, z + c) for a, b in corners] for c in (-h, h)], finish, bone)

    def lathe(self, outline: Sequence[tuple[float, float]], finish: str = PAINT) -> "Body":
        """Round Z, from heights and radii."""
        return self.loft([[(r * c, r * s, z) for c, s in _circle(24)] for z, r in outline], finish)

    def wheel(self, centre: Triple, radius: float, width: float) -> "Body":
        x, y, z = centre
        rings = [
            [(x + side * width / 2, y + radius * c, z + radius * s) for c, s in _circle(16)]
            for side in (-1, 1)
        ]
        return self.loft(rings, DARK).box(centre, (width * 1.1, radius * 1.3, radius * 0.3), LIGHT)


def _circle(sides: int) -> list[tuple[float, float]]:
    return [(math.cos(math.tau * i / sides), math.sin(math.tau * i / sides)) for i in range(sides)]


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
    body = Body().hull(
        [
            (-2.5, 0.55, 0.02, 0.75, 0.04),
            (-1.5, -0.25, 0.15, 0.62, 0.65),
            (0.0, -0.35, 0.5, 0.52, 0.9),
            (2.5, -0.25, 0.5, 0.52, 0.75),
        ]
    )
    body.box((0, 0.3, 0.75), (1.1, 1.5, 0.5), LIGHT).box((0, 0.3, 1.15), (1.04, 1.4, 0.3), GLASS)
    return body.box((0, 0.35, 1.34), (1.2, 1.7, 0.08), LIGHT).box((0, 0.6, 1.8), (0.06, 0.06, 0.9), DARK)


def _sphere() -> Body:
    angles = [math.pi * (0.02 + 0.96 * i / 12) for i in range(13)]
    heights = [-math.cos(angle) / math.cos(angles[0]) / 2 for angle in angles]
    return Body().lathe([(z, math.sin(angle) / 2) for z, angle in zip(heights, angles, strict=True)])


def _plane() -> Body:
    return Body([(-0.5, -0.5, 0), (0.5, -0.5, 0), (0.5, 0.5, 0), (-0.5, 0.5, 0)], [(0, 1, 2, 3)], [PAINT])


def _skeleton() -> dict[str, tuple[str, Triple, Triple, float]]:
    """Each bone's parent, head, tail and thickness. Knees and elbows are a little bent, to show which way."""
    bones: dict[str, tuple[str, Triple, Triple, float]] = {
        "Hips": ("", (0, 0, 0.9), (0, 0, 1.08), 0.3),
        "Chest": ("Hips", (0, 0, 1.08), (0, 0, 1.46), 0.34),
        "Neck": ("Chest", (0, 0, 1.46), (0, 0, 1.54), 0.09),
        "Head": ("Neck", (0, 0, 1.54), (0, 0, 1.8), 0.24),
        "Nose": ("Head", (0, -0.09, 1.65), (0, -0.16, 1.65), 0.04),
    }
    for side, x in (("L", 1), ("R", -1)):
        arm = [(0.22 * x, 0, 1.42), (0.25 * x, 0.04, 1.13), (0.26 * x, -0.02, 0.87), (0.26 * x, -0.04, 0.77)]
        leg = [(0.09 * x, 0, 0.9), (0.09 * x, -0.03, 0.48), (0.09 * x, 0, 0.05), (0.09 * x, -0.19, 0.05)]
        for parent, names, joints, thickness in (
            ("Chest", ("Upper Arm", "Forearm", "Hand"), arm, 0.09),
            ("Hips", ("Thigh", "Shin", "Foot"), leg, 0.13),
        ):
            for index, name in enumerate(names):
                bones[f"{name}.{side}"] = (parent, joints[index], joints[index + 1], thickness)
                parent = f"{name}.{side}"
    return bones


SKELETON = _skeleton()


def _character() -> Body:
    body = Body()
    for name, (_, head, tail, thickness) in SKELETON.items():
        finish = (
            LIGHT if name.startswith(("Head", "Neck", "Nose", "Hand")) else DARK if "Foot" in name else PAINT
        )
        w, d = thickness / 2, min(thickness * 0.38, 0.11)
        if head[2] == tail[2]:
            body.box(
                (head[0], (head[1] + tail[1]) / 2 + d / 2, head[2]),
                (2 * w, head[1] - tail[1] + d, 2 * d),
                finish,
                name,
            )
        else:
            ends = sorted((head, tail), key=lambda end: end[2])
            corners = ((-w, -d), (w, -d), (w, d), (-w, d))
            body.loft([[(x + a, y + b, z) for a, b in corners] for x, y, z in ends], finish, name)
    for x in (-0.055, 0.055):
        body.box((x, -0.09, 1.71), (0.035, 0.02, 0.035), DARK, "Head")
    return body


BODIES: dict[str, tuple[str, Callable[[], Body]]] = {
    "CAR": ("Car: 4.4 long", _car),
    "CART": ("Cart: A roller coaster's, 2 long", _cart),
    "WHEEL": ("Wheel: 1 across, round X", lambda: Body().wheel((0, 0, 0), 0.5, 0.3)),
    "SHIP": ("Ship: A spaceship, 3 long", _ship),
    "BOAT": ("Boat: 5 long", _boat),
    "CHARACTER": ("Character: An armature with a body, 1.8 tall", _character),
    "CUBE": ("Cube: 1 across", lambda: Body().box((0, 0, 0), (1, 1, 1))),
    "SPHERE": ("Sphere: 1 across", _sphere),
    "CYLINDER": ("Cylinder: 1 across and 1 tall", lambda: Body().lathe([(0, 0.5), (1, 0.5)])),
    "CONE": ("Cone: 1 across and 1 tall", lambda: Body().lathe([(0, 0.5), (1, 0.005)])),
    "PLANE": ("Plane: 1 across", _plane),
}
