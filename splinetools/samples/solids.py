"""`Body`: a mesh that is put together from simple solids."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from mathutils import Vector

from ..core.arrays import Triple

PAINT = "Paint"
"""The finish that takes the object's own colour."""
GLASS, DARK, LIGHT, SKIN, SAND, WOOD = "Glass", "Dark", "Light", "Skin", "Sand", "Wood"
STONE = "Stone"
TRIMS: dict[str, tuple[Triple, float]] = {
    GLASS: ((0.02, 0.04, 0.07), 0.15),
    DARK: ((0.02, 0.025, 0.04), 0.6),
    LIGHT: ((0.85, 0.84, 0.8), 0.4),
    SKIN: ((0.8, 0.47, 0.28), 0.6),
    SAND: ((0.83, 0.66, 0.36), 0.9),
    STONE: ((0.5, 0.46, 0.4), 0.9),
    WOOD: ((0.22, 0.1, 0.04), 0.8),
}
"""The colour and roughness of the other finishes."""
LAND, BEACH = "Land", "Beach"
GROUNDS: dict[str, Triple] = {LAND: (0.1, 0.25, 0.035), BEACH: (0.72, 0.57, 0.32)}
"""The finishes of a terrain. They render alike, and show these colours in Solid shading and in an export."""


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

    def lathe(self, outline: Sequence[tuple[float, float]], finish: str = PAINT, sides: int = 24) -> "Body":
        """Round Z, from heights and radii."""
        return self.loft([[(r * c, r * s, z) for c, s in _circle(sides)] for z, r in outline], finish)

    def capsule(
        self, start: Triple, end: Triple, radius: float, finish: str = PAINT, bone: str = ""
    ) -> "Body":
        """A rod with round ends."""
        ends = Vector(start), Vector(end)
        turn = Vector((0, 0, 1)).rotation_difference(ends[1] - ends[0] if start != end else Vector((0, 0, 1)))
        rings = []
        for latitude in map(math.radians, range(-81, 82, 18)):
            across, along = radius * math.cos(latitude), radius * math.sin(latitude)
            points = (
                ends[latitude > 0] + turn @ Vector((across * c, across * s, along)) for c, s in _circle(16)
            )
            rings.append([(point.x, point.y, point.z) for point in points])
        return self.loft(rings, finish, bone)

    def ball(self, centre: Triple, radius: float, finish: str = PAINT, bone: str = "") -> "Body":
        return self.capsule(centre, centre, radius, finish, bone)

    def wheel(self, centre: Triple, radius: float, width: float) -> "Body":
        x, y, z = centre
        rings = [
            [(x + side * width / 2, y + radius * c, z + radius * s) for c, s in _circle(16)]
            for side in (-1, 1)
        ]
        return self.loft(rings, DARK).box(centre, (width * 1.1, radius * 1.3, radius * 0.3), LIGHT)


def _circle(sides: int) -> list[tuple[float, float]]:
    return [(math.cos(math.tau * i / sides), math.sin(math.tau * i / sides)) for i in range(sides)]
