"""The materials that results start with."""

import bpy
from bpy.types import Material

from ...blender import objects, rollback
from ...blender.images import packed_image
from ...blender.nodes import Color, Shader, Tree
from ...core.arrays import Triple
from ...core.sweep import markings

CAP = "Extrusion Cap"
_STOCK = "splinetools_material"


def stock_name(material: Material | None) -> str | None:
    """What `stock_material` made it for; None for any other material."""
    return material.get(_STOCK) if material else None


def stock_material(name: str) -> Material:
    """The file's one copy, made on first use and found again even if renamed."""
    for found in bpy.data.materials:
        if found.get(_STOCK) == name and found.library is None:
            return found
    material = rollback.created(bpy.data.materials.new(name))
    material[_STOCK] = name
    colour = colour_of(name)
    texture = markings.texture_of(name, colour)
    material.diffuse_color, material.roughness = (*colour, 1.0), 0.5 if colour == markings.WHITE else 0.8
    with Tree.of_material(material) as tree:
        base: object = (*colour, 1.0)
        if texture is not None:  # The FBX exporter sees only an image that feeds the shader directly.
            base = tree.node("ShaderNodeTexImage", image=packed_image(name, texture)).out(Color)
        surface = tree.node("ShaderNodeBsdfPrincipled", base_color=base, roughness=material.roughness)
        tree.node("ShaderNodeOutputMaterial", surface.out(Shader))
    objects.mark_as_stock(material)
    return material


def colour_of(name: str) -> Triple:
    if markings.lanes_of(name):
        return markings.ASPHALT
    return markings.CONCRETE if name in (markings.PLAIN_KERB, markings.LINING) else markings.WHITE
