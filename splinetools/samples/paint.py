"""Materials of one colour."""

import bpy
from bpy.types import Material

from ..blender import rollback
from ..blender.nodes import Shader, Tree
from ..core.arrays import Triple
from .solids import TRIMS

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
    material = plain_material(finish, *TRIMS[finish])
    material[_TRIM] = finish
    return material
