"""The stock materials of version 1, which drew their markings with nodes. Files from then still hold them."""

from functools import partial

from bpy.types import Material

from ...blender import objects
from ...blender.images import image_nodes
from ...blender.nodes import Color, Float, Shader, Tree, Vector
from ...blender.nodes.maths import maximum
from ...blender.types import Struct
from ...core.arrays import Floats
from ...core.sweep import markings
from .materials import colour_of, stock_name


def _road(tree: Tree, uv: Vector) -> Vector:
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


_PATTERNS = {markings.ROAD: _road, markings.KERB: _kerb}


def look_of_new(name: str) -> str:
    return objects.look_of_new(name, partial(_paint, name))


def _paint(name: str, material: Material) -> None:
    pattern, colour = _PATTERNS.get(name), (*colour_of(name), 1.0)
    material.diffuse_color = colour
    with Tree.of_material(material) as tree:
        base: object = colour
        if pattern:
            factor = pattern(tree, tree.node("ShaderNodeTexCoord").out(Vector, "uv"))
            mix = tree.node("ShaderNodeMix", 1.0, base, factor, data_type="RGBA", blend_type="MULTIPLY")
            base = mix.out(Color)
        surface = tree.node("ShaderNodeBsdfPrincipled", base_color=base, roughness=0.8 if pattern else 0.5)
        tree.node("ShaderNodeOutputMaterial", surface.out(Shader))


def as_texture(material: Material, base_colour: Struct) -> Floats | None:
    """What such a material feeds into this socket, in the colour that the user may have given it."""
    name, mix = stock_name(material), base_colour.links[0].from_node if base_colour.links else None
    if name not in _PATTERNS or not mix or mix.type != "MIX" or image_nodes(material):
        return None
    tint = next(each for each in mix.inputs if each.identifier == "A_Color")
    return markings.texture_of(name, tint.default_value[:3])
