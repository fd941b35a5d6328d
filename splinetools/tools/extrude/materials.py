"""The materials that results start with."""

from collections.abc import Callable
from typing import Any

import bpy
from bpy.types import Material

from ...blender import objects, rollback
from ...blender.nodes import Color, Float, Shader, Tree, Vector
from ...blender.nodes.maths import maximum

CAP = "Extrusion Cap"
_STOCK = "splinetools_material"

Colour = tuple[float, float, float]


def _road(tree: Tree, uv: Vector) -> Vector:
    """U runs from edge to edge, and V repeats every road's width unless a tile is set."""
    from_middle = abs(uv.x - 0.5)
    edge_lines = abs(from_middle - 0.465) < 0.008
    dashes = (from_middle < 0.008) * (uv.y % 1.0 < 0.5)
    position = tree.node("ShaderNodeTexCoord").out(Vector, "object")
    grain = tree.node("ShaderNodeTexNoise", vector=position, scale=3.0, detail=6.0).out(Float, "factor")
    brightness = maximum(0.7 + 0.6 * grain, 16.0 * (edge_lines + dashes))
    return Vector(tree, brightness.output)


def _kerb(tree: Tree, uv: Vector) -> Vector:
    red = (uv.y * 4.0) % 1.0 < 0.5
    return Vector(tree, red.output) * (-0.25, -0.96, -0.96) + (1.0, 1.0, 1.0)


_LOOKS: dict[str, tuple[Colour, Callable[[Tree, Vector], Vector]]] = {
    "Road": ((0.05, 0.05, 0.055), _road),
    "Kerb": ((0.8, 0.8, 0.8), _kerb),
}
"""A colour, and a pattern that multiplies it. Exporters keep the colour, and cannot keep the pattern."""


def stock_name(material: Material | None) -> str | None:
    """What `stock_material` made it for; None for any other material."""
    return material.get(_STOCK) if material else None


def stock_material(name: str) -> Material:
    """The file's one copy, made on first use and found again even if renamed."""
    for found in bpy.data.materials:
        if found.get(_STOCK) == name and found.library is None:
            return found
    return _painted(rollback.created(bpy.data.materials.new(name)), name)


def look_of_new(name: str) -> str:
    return objects.look_of_new(name, lambda material: _painted(material, name))


def _painted(material: Any, name: str) -> Material:
    material[_STOCK] = name
    colour, pattern = _LOOKS.get(name, ((0.8, 0.8, 0.8), None))
    material.diffuse_color, material.roughness = (*colour, 1.0), 0.8 if pattern else 0.5
    with Tree.of_material(material) as tree:
        base: object = material.diffuse_color[:]
        if pattern:
            factor = pattern(tree, tree.node("ShaderNodeTexCoord").out(Vector, "uv"))
            mix = tree.node("ShaderNodeMix", 1.0, base, factor, data_type="RGBA", blend_type="MULTIPLY")
            base = mix.out(Color)
        surface = tree.node("ShaderNodeBsdfPrincipled", base_color=base, roughness=material.roughness)
        tree.node("ShaderNodeOutputMaterial", surface.out(Shader))
    objects.mark_as_stock(material)
    made: Material = material
    return made
