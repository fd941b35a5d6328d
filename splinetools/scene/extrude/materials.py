"""The materials that results start with, and the care of their slots."""

from collections.abc import Callable, Mapping
from typing import Any

import bpy
from bpy.types import Material

from .. import objects, rollback
from ..nodes import Color, Float, Shader, Tree, Vector
from ..nodes.maths import maximum
from ..recipe import Recipe

CAP = "Extrusion Cap"
_STOCK = "splinetools_material"

Colour = tuple[float, float, float]
Slots = Mapping[str, Material | str | None]
"""Materials in slot order, each under its role: "0", "1", ... or "cap". A stock one goes by its name."""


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
    material: Any = rollback.created(bpy.data.materials.new(name))
    material[_STOCK] = name
    objects.mark_as_helper(material)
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
    made: Material = material
    return made


def fill_slots(recipe: Recipe[Any], wanted: Slots) -> None:
    """Gives each role its material, but for those that the user has chosen. Added slots stay, at the end."""
    slots: Any = recipe.owner.data.materials  # type: ignore[union-attr]
    before: list[Any] = list(slots)
    given: dict[str, str | None] = recipe.recall("slots", {})
    # A material from a profile is linked. A stock one must not be, or it would be deleted with this recipe.
    labels = {role: each if isinstance(each, str) else stock_name(each) for role, each in wanted.items()}
    links: dict[str, Any] = {role: None if labels[role] else each for role, each in wanted.items()}
    if list(given.items()) == list(labels.items()) and all(
        recipe.linked(f"slot {role}") == each for role, each in links.items()
    ):
        return

    chosen = {
        role: material
        for (role, label), material in zip(given.items(), before, strict=False)
        if material
        and material != recipe.linked(f"slot {role}")
        and not (label and material.get(_STOCK) == label)
    }
    after = [chosen.pop(role, material) for role, material in wanted.items()]
    after = [stock_material(each) if isinstance(each, str) else each for each in after]
    after += [*chosen.values(), *before[len(given) :]]
    for index, material in enumerate(after):
        if index < len(slots):
            slots[index] = material
        else:
            slots.append(material)
    while len(slots) > len(after):
        slots.pop()
    for role in {*given, *wanted}:
        recipe.link(f"slot {role}", links.get(role))
    recipe.remember(slots=labels)
    objects.delete(*{each for each in before if stock_name(each) and not each.users})
