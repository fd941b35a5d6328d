"""The small facts that a recipe keeps beside its settings, such as the frames that it keyed."""

import dataclasses
import json
from typing import TYPE_CHECKING, Self, dataclass_transform

if TYPE_CHECKING:
    from .recipe import AnyRecipe


@dataclass_transform()
class Memory:
    """A dataclass whose fields are stored in a recipe, as JSON, under their own names.

        class Keyed(Memory):
            last_frame: float | None = None

        Keyed.of(recipe).last_frame = 24  # Stored at once, and taken back if the transaction fails.

    Every field needs a default. To rename one, or to change its meaning, takes a migration.
    """

    def __init_subclass__(cls) -> None:
        dataclasses.dataclass(cls)

    @classmethod
    def of(cls, recipe: "AnyRecipe") -> Self:
        """The facts as they are stored now."""
        memory, stored = cls(), json.loads(recipe.item.memory or "{}")
        vars(memory).update({name: stored[name] for name in vars(memory).keys() & stored}, _recipe=recipe)
        return memory

    def __setattr__(self, name: str, value: object) -> None:
        if recipe := vars(self).get("_recipe"):
            recipe.set(memory=json.dumps({**json.loads(recipe.item.memory or "{}"), name: value}))
        super().__setattr__(name, value)
