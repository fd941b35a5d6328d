"""The built-in profiles. A class added at the end of this file appears in the panel, job files and docs.

A field that is named as a setting of `extrude` gets that setting's value, and shows it in the panel.
A size left at None is in proportion to the width.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Floats
from ..errors import SplineToolsError
from ..ground.bed import BORE_HEIGHT, BORE_WALLS, BORE_WIDTH
from . import markings
from .profile import Outline

BUILT_IN: dict[str, type["BuiltInShape"]] = {}


@dataclass
class BuiltInShape(ABC):
    """A shape of one or more outlines, whose sides follow the path's widths."""

    width: float = 1.0

    def __init_subclass__(cls) -> None:
        if cls.__module__ == __name__:
            BUILT_IN[cls.__name__.removesuffix("Shape").upper()] = cls

    @abstractmethod
    def outlines(self, width: float) -> list[Outline]:
        """The profile where the path is that wide. Its points must move in proportion to the change."""

    @property
    def materials(self) -> tuple[str, ...]:
        return ("Extrusion",)

    @property
    def side_count(self) -> int:
        return len(self._points)

    @property
    def closed(self) -> bool:
        return self.outlines(self.width)[0].closed

    def get_position(self, t: float, index: int) -> tuple[float, float]:
        x, y = self._points[index]
        return x, y

    @cached_property
    def _points(self) -> Floats:
        return np.concatenate([outline.points for outline in self.outlines(self.width)])

    def _size(self, given: float | None, share_of_width: float) -> float:
        return share_of_width * self.width if given is None else given

    def _refuse_thicker_than(self, thickness: float, room: float) -> None:
        if 2 * thickness >= room:
            raise SplineToolsError(f"A thickness of {thickness:g} leaves no gap. Keep it under {room / 2:g}.")


@dataclass
class CircleShape(BuiltInShape):
    """A rod, or with a thickness a pipe"""

    sides: int = 16
    thickness: float | None = None

    def outlines(self, width: float) -> list[Outline]:
        rim = _circle(self.sides) * width / 2
        if not self.thickness:
            return [Outline(rim, sharp=False)]
        self._refuse_thicker_than(self.thickness, self.width)
        return [Outline(rim, sharp=False), Outline(rim * (1 - 2 * self.thickness / self.width), sharp=False)]


@dataclass
class SquareShape(BuiltInShape):
    """A beam, or with a thickness a duct"""

    height: float | None = None
    thickness: float | None = None

    def outlines(self, width: float) -> list[Outline]:
        corners = np.array([(1, -1), (1, 1), (-1, 1), (-1, -1)]) / 2
        rim = corners * (width, self.height or width)
        if not self.thickness:
            return [Outline(rim)]
        sides = np.array([self.width, self.height or self.width])
        self._refuse_thicker_than(self.thickness, sides.min())
        return [Outline(rim), Outline(rim * (1 - 2 * self.thickness / sides))]


@dataclass
class RibbonShape(BuiltInShape):
    """A flat strip that faces up"""

    def outlines(self, width: float) -> list[Outline]:
        return [Outline(np.array([(-width / 2, 0), (width / 2, 0)]), closed=False)]


@dataclass
class RoadShape(BuiltInShape):
    """A slab with lane markings and kerbs, whose top lies on the path"""

    thickness: float | None = None
    kerbs: bool = True
    kerb_width: float | None = None
    kerb_height: float | None = None
    lanes: int = 2
    kerb_style: str = "RACING"

    @property
    def materials(self) -> tuple[str, ...]:
        kerb = markings.PLAIN_KERB if self.kerb_style.upper() == "PLAIN" else markings.KERB
        return markings.road_name(self.lanes), kerb

    def outlines(self, width: float) -> list[Outline]:
        edge = width / 2
        outside = edge + self.kerbs * self._size(self.kerb_width, 0.03)
        top, bottom = self._size(self.kerb_height, 0.01), -self._size(self.thickness, 0.025)
        right = [(outside, bottom), *[(outside, top), (edge, top)] * self.kerbs, (edge, 0.0)]
        # A point down the middle keeps the lane marking from zigzagging over uneven quads.
        points = np.array([*right, (0.0, 0.0), *((-x, y) for x, y in reversed(right))])
        middle = len(right)
        materials = np.zeros(len(points), int)
        materials[: middle - 1] = materials[middle + 1 : -1] = self.kerbs
        return [Outline(points, materials=materials, texture_span=(middle - 1, middle + 1))]


@dataclass
class RailsShape(BuiltInShape):
    """Two railway rails, whose tops lie level with the path"""

    thickness: float | None = None
    height: float | None = None

    def outlines(self, width: float) -> list[Outline]:
        thickness = self._size(self.thickness, 0.07)
        self._refuse_thicker_than(thickness, self.width)
        foot_to_head = [(0.5, -1), (0.5, -0.9), (0.13, -0.76), (0.13, -0.38), (0.36, -0.28), (0.36, 0)]
        rail = np.array([*foot_to_head, *((-x, y) for x, y in reversed(foot_to_head))])
        rail *= (thickness, self.height or 1.3 * thickness)
        return [Outline(rail + np.array([side * (width - thickness) / 2, 0])) for side in (-1, 1)]


@dataclass
class TubesShape(BuiltInShape):
    """Two round rails, as on a roller coaster, whose tops lie level with the path"""

    sides: int = 16
    thickness: float | None = None

    def outlines(self, width: float) -> list[Outline]:
        thickness = self._size(self.thickness, 0.12)
        self._refuse_thicker_than(thickness, self.width)
        centres = np.array([(thickness - width, -thickness), (width - thickness, -thickness)]) / 2
        return [Outline(_circle(self.sides) * thickness / 2 + centre, sharp=False) for centre in centres]


@dataclass
class TunnelShape(BuiltInShape):
    """The lining of a tunnel, for a road of this width"""

    height: float | None = None
    thickness: float | None = None

    @property
    def materials(self) -> tuple[str, ...]:
        return (markings.LINING,)

    def outlines(self, width: float) -> list[Outline]:
        """The bore that Carve opens ends within its wall."""
        height, wall = self._size(self.height, BORE_HEIGHT), self._size(self.thickness, 0.12)
        half, floor = 0.95 * BORE_WIDTH * width / 2, -0.004 * self.width
        arch = _circle(24)[:13]

        def rim(grown: float) -> Floats:
            spring = BORE_WALLS * height
            top = arch * (half + grown, 0.93 * height + grown - spring) + (0, spring)
            return np.vstack([top, [(-half - grown, floor - grown), (half + grown, floor - grown)]])

        return [Outline(rim(wall)), Outline(rim(0))]


def _circle(sides: int) -> Floats:
    angles = np.arange(sides) * math.tau / sides
    return np.stack([np.cos(angles), np.sin(angles)], axis=1)
