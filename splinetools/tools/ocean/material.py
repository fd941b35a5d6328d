"""The water's material, for EEVEE and Cycles, and its place on a mesh."""

from collections.abc import Callable
from functools import partial
from typing import Any

import bpy
from bpy.types import Material, Object

from ...blender import objects, rollback
from ...blender.nodes import Float, Shader, Tree, Vector
from ...blender.nodes import maths as m
from ...blender.types import mesh_of
from ...core.errors import warn
from ...engine.memory import Memory
from ...engine.recipe import AnyRecipe
from ..extrude.materials import stock_material, stock_name
from .attributes import FOAM
from .shader import DEEP, water_shader

_MARK = "splinetools_water"
_VERSION = 2


class Given(Memory):
    gave_material: bool = False
    replaced_material: str | None = None
    """The name of the stock material that the water took the place of."""


def is_water(material: Material | None) -> bool:
    return bool(material and material.get(_MARK))


def water_material() -> Material:
    """One for the whole file, so that tiles match."""
    for material in bpy.data.materials:
        if material.get(_MARK) == _VERSION and objects.is_editable(material):
            return material
    return _painted(rollback.created(bpy.data.materials.new("Water")))


def look_of_released_water() -> str:
    return objects.look_of_new("Water", partial(_painted, surface=_released_surface))


def renew_material(sea: Object) -> None:
    """That of format 1 shows no far waves, depth or current. One that the user has edited stays."""
    for slot in sea.material_slots:
        old = slot.material
        if not old or not is_water(old) or old[_MARK] == _VERSION:
            continue
        if objects.look_of(old) == look_of_released_water() and objects.is_editable(mesh_of(sea)):
            rollback.assign(slot, "material", water_material())
            objects.discard_if_unused(old)
        else:
            warn(
                f'"{old.name}" shows no far waves, depth or current. Empty its slot and add the ocean again.'
            )


def _painted(material: Material, surface: Callable[[Tree], Shader] = water_shader) -> Material:
    material[_MARK] = _VERSION
    material.diffuse_color, material.roughness = (0.03, 0.16, 0.26, 1.0), 0.15
    with Tree.of_material(material) as tree:
        tree.node("ShaderNodeOutputMaterial", surface=surface(tree))
    objects.mark_as_stock(material)
    return material


def _released_surface(tree: Tree) -> Shader:
    """As format 1 stored it, which tells whether the user has edited a stored one."""
    # The surface rises and falls through noise that stands still: so ripples move, and loop, with it.
    p = tree.node("ShaderNodeNewGeometry").out(Vector, "position")
    ripples = tree.node("ShaderNodeTexNoise", p, scale=1.6, detail=3, roughness=0.55).out(Float, "fac")
    lace = tree.node("ShaderNodeTexNoise", p, scale=2.5, detail=6, roughness=0.75).out(Float, "fac")
    normal = tree.node("ShaderNodeBump", height=ripples, strength=0.6, distance=0.15).out(Vector)
    water = tree.node("ShaderNodeBsdfPrincipled", base_color=DEEP, roughness=0.07, ior=1.333, normal=normal)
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
