"""The samples' materials."""

import bpy
from bpy.types import Material

from ..blender import rollback
from ..blender.nodes import Color, Float, Shader, Tree, Vector
from ..blender.nodes.maths import smoothstep
from ..core.arrays import Triple
from .solids import BEACH, GROUNDS, LAND, TRIMS

_TRIM = "splinetools_trim"


def plain_material(name: str, rgb: Triple, roughness: float = 0.55) -> Material:
    material = rollback.created(bpy.data.materials.new(name))
    material.diffuse_color, material.roughness = (*rgb, 1.0), roughness
    with Tree.of_material(material) as tree:
        surface = tree.node("ShaderNodeBsdfPrincipled", base_color=(*rgb, 1.0), roughness=roughness)
        tree.node("ShaderNodeOutputMaterial", surface.out(Shader))
    return material


def trim_material(finish: str) -> Material:
    """One for the whole file."""
    for material in bpy.data.materials:
        if material.get(_TRIM) == finish:
            return material
    material = _ground_material(finish) if finish in GROUNDS else plain_material(finish, *TRIMS[finish])
    material[_TRIM] = finish
    return material


def _ground_material(finish: str) -> Material:
    """Sand low down, rock where it is steep, earth where a road has carved it, and grass elsewhere."""
    material = rollback.created(bpy.data.materials.new(finish))
    material.diffuse_color, material.roughness = (*GROUNDS[finish], 1.0), 0.9
    with Tree.of_material(material) as tree:

        def mix(share: Float, *colours: Color | Triple) -> Color:
            sockets = ((*each, 1.0) if isinstance(each, tuple) else each for each in colours)
            return tree.node("ShaderNodeMixRGB", share, *sockets).out(Color)

        place = tree.node("ShaderNodeTexCoord").out(Vector, "object")
        level = tree.node("ShaderNodeNewGeometry").out(Vector, "normal").z
        worked = tree.node("ShaderNodeAttribute", attribute_name="earthworks").out(Float, "fac")
        patches, grain = (
            tree.node("ShaderNodeTexNoise", place * stretch, scale=1, detail=3, roughness=0.65).out(
                Float, "fac"
            )
            for stretch in ((0.09, 0.09, 0.09), (0.5, 0.5, 1.6))
        )
        grass = mix(smoothstep(0.35, 0.7, patches), GROUNDS[LAND], (0.22, 0.33, 0.045))
        sand = mix(smoothstep(0.7, 0.1, place.z), GROUNDS[BEACH], (0.5, 0.38, 0.2))
        colour = mix(smoothstep(2.6, 2.9, place.z + 2 * grain), sand, grass)
        colour = mix(smoothstep(0.75, 1.0, worked * (grain + 1.5 * (1 - level))), colour, (0.24, 0.17, 0.08))
        rock = mix(smoothstep(0.35, 0.65, grain), (0.2, 0.16, 0.12), (0.36, 0.3, 0.23))
        colour = mix(smoothstep(0.86, 0.8, level + 0.4 * grain), colour, rock)
        surface = tree.node(
            "ShaderNodeBsdfPrincipled", base_color=colour, roughness=0.9, specular_ior_level=0.1
        )
        tree.node("ShaderNodeOutputMaterial", surface.out(Shader))
    return material
