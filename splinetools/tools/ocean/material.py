"""The water's material, for EEVEE and Cycles, and its place on a mesh."""

from typing import Any

import bpy
from bpy.types import Material

from ...blender import objects, rollback
from ...blender.nodes import Float, Shader, Tree, Vector
from ...blender.nodes import maths as m
from ...engine.memory import Memory
from ...engine.recipe import AnyRecipe
from ..extrude.materials import stock_material, stock_name
from .waves import FOAM

_MARK = "splinetools_water"
_DEEP = (0.004, 0.035, 0.06, 1.0)


class Given(Memory):
    gave_material: bool = False
    replaced_material: str | None = None
    """The name of the stock material that the water took the place of."""


def is_water(material: Material | None) -> bool:
    return bool(material and material.get(_MARK))


def water_material() -> Material:
    """One for the whole file, so that tiles match."""
    for material in bpy.data.materials:
        if is_water(material) and objects.is_editable(material):
            return material
    return _painted(rollback.created(bpy.data.materials.new("Water")))


def look_of_new_water() -> str:
    return objects.look_of_new("Water", _painted)


def _painted(material: Material) -> Material:
    material[_MARK] = True
    material.diffuse_color, material.roughness = (0.03, 0.16, 0.26, 1.0), 0.15
    with Tree.of_material(material) as tree:
        tree.node("ShaderNodeOutputMaterial", surface=_surface(tree))
    objects.mark_as_stock(material)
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
    # Even the thickest foam has holes, without which it would look like snow.
    cover = m.smoothstep(0.0, 0.2, foam * 0.36 + lace - 0.74) * m.clamp(foam * 8) * 0.9
    return tree.node("ShaderNodeMixShader", cover, water.out(Shader), white.out(Shader)).out(Shader)


def give_material(recipe: AnyRecipe) -> None:
    """A mesh keeps a material that the user gave it, but not the one that an extrusion starts with."""
    mesh: Any = recipe.owner.data
    if not objects.is_editable(mesh):
        return
    if not mesh.materials:
        mesh.materials.append(water_material())
        rollback.on_failure(mesh.materials.clear)
        Given.of(recipe).gave_material = True
    elif name := stock_name(before := mesh.materials[0]):
        mesh.materials[0] = water_material()
        rollback.on_failure(lambda: mesh.materials.__setitem__(0, before))
        given = Given.of(recipe)
        given.gave_material, given.replaced_material = True, name
        objects.discard_if_unused(before)


def take_material(mesh: Any, replaced: str | None) -> None:
    if not mesh.materials or not is_water(material := mesh.materials[0]):
        return
    if replaced:
        mesh.materials[0] = stock_material(replaced)
    elif len(mesh.materials) == 1:
        mesh.materials.clear()
    objects.discard_if_unused(material)
