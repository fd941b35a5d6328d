"""The water's material, for EEVEE and Cycles."""

import bpy
from bpy.types import Material

from .. import objects, rollback
from ..nodes import Float, Shader, Tree, Vector
from ..nodes import maths as m
from .waves import FOAM

_MARK = "splinetools_water"
_DEEP = (0.004, 0.035, 0.06, 1.0)


def is_water(material: Material | None) -> bool:
    return bool(material and material.get(_MARK))


def water_material() -> Material:
    """One for the whole file, so that tiles match."""
    for material in bpy.data.materials:
        if is_water(material) and objects.is_editable(material):
            return material
    material = rollback.created(bpy.data.materials.new("Water"))
    material[_MARK] = True
    objects.mark_as_helper(material)
    material.diffuse_color, material.roughness = (0.03, 0.16, 0.26, 1.0), 0.15
    with Tree.of_material(material) as tree:
        tree.node("ShaderNodeOutputMaterial", surface=_surface(tree))
    return material


def _surface(tree: Tree) -> Shader:
    # The surface rises and falls through noise that stands still: so ripples move, and loop, with it.
    p = tree.node("ShaderNodeNewGeometry").out(Vector, "position")
    ripples = tree.node("ShaderNodeTexNoise", p, scale=1.6, detail=3, roughness=0.55).out(Float, "fac")
    lace = tree.node("ShaderNodeTexNoise", p, scale=2.5, detail=6, roughness=0.75).out(Float, "fac")
    normal = tree.node("ShaderNodeBump", height=ripples, strength=0.6, distance=0.15).out(Vector)
    water = tree.node("ShaderNodeBsdfPrincipled", base_color=_DEEP, roughness=0.07, ior=1.333, normal=normal)
    white = tree.node("ShaderNodeBsdfDiffuse", color=(0.8, 0.85, 0.87, 1.0))
    foam = tree.node("ShaderNodeAttribute", attribute_name=FOAM).out(Float, "fac")
    cover = m.smoothstep(0.0, 0.3, foam * 0.6 + lace - 0.72) * m.clamp(foam * 8)
    return tree.node("ShaderNodeMixShader", cover, water.out(Shader), white.out(Shader)).out(Shader)
