"""Meshes extruded along a path, and copies of things placed along one."""

from ...core.sweep.builtin import (
    CircleShape,
    RailsShape,
    RibbonShape,
    RoadShape,
    SquareShape,
    TubesShape,
    TunnelShape,
)
from ...core.sweep.path_range import Rings
from ...core.sweep.shapes import Shape
from . import migrations as migrations
from .extrusion import extrude
from .placement import place
from .registry import register_shape, unregister_shape

__all__ = [
    "CircleShape",
    "RailsShape",
    "RibbonShape",
    "Rings",
    "RoadShape",
    "Shape",
    "SquareShape",
    "TubesShape",
    "TunnelShape",
    "extrude",
    "place",
    "register_shape",
    "unregister_shape",
]
