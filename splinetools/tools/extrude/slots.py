"""The care of a result's material slots, which the user may fill and add to."""

from collections.abc import Mapping
from dataclasses import field
from typing import Any

from bpy.types import Material

from ...blender import objects
from ...engine.memory import Memory
from ...engine.recipe import AnyRecipe
from .materials import stock_material, stock_name

Slots = Mapping[str, Material | str | None]
"""Materials in slot order, each under its role: "0", "1", ... or "cap". A stock one goes by its name."""


class Filled(Memory):
    slots: dict[str, str | None] = field(default_factory=dict)
    """For each role, the name of the stock material that it was given."""


def fill_slots(recipe: AnyRecipe, wanted: Slots) -> None:
    """Gives each role its material, but for those that the user has chosen. Added slots stay, at the end."""
    slots: Any = recipe.owner.data.materials  # type: ignore[union-attr]
    before: list[Any] = list(slots)
    given = Filled.of(recipe).slots
    # A material from a profile is linked. A stock one must not be, or it would be deleted with this recipe.
    labels = {role: each if isinstance(each, str) else stock_name(each) for role, each in wanted.items()}
    links: dict[str, Any] = {role: None if labels[role] else each for role, each in wanted.items()}
    if list(given.items()) == list(labels.items()) and all(
        recipe.linked(f"slot {role}") == each for role, each in links.items()
    ):
        return

    asked = recipe.values.get("material")  # A new choice there is later than any in the slot.
    chosen = {
        role: material
        for (role, label), material in zip(given.items(), before, strict=False)
        if material
        and material != recipe.linked(f"slot {role}")
        and not (label and stock_name(material) == label)
        and not (asked and wanted.get(role) == asked and recipe.linked(f"slot {role}") != asked)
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
    Filled.of(recipe).slots = labels
    for each in set(filter(stock_name, before)):
        objects.discard_if_unused(each)
