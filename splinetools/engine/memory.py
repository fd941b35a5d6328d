"""The small facts that a recipe keeps beside its settings, such as the frames that it keyed."""

import dataclasses
import json
from typing import TYPE_CHECKING, ClassVar, Self, dataclass_transform

if TYPE_CHECKING:
    from .recipe import AnyRecipe
    from .settings import Values


@dataclass_transform()
class Memory:
    """A dataclass whose fields are stored in a recipe, as JSON, under their own names.

        class Keyed(Memory):
            last_frame: float | None = None

        Keyed.of(recipe).last_frame = 24  # Stored at once, and taken back if the transaction fails.

    Every field needs a default. To rename one, or to change its meaning, takes a migration.
    """

    _stored_in: ClassVar[str]

    def __init_subclass__(cls, stored_in: str = "memory") -> None:
        dataclasses.dataclass(cls)
        cls._stored_in = stored_in

    @classmethod
    def of(cls, recipe: "AnyRecipe") -> Self:
        """The facts as they are stored now."""
        memory, stored = cls(), cls._read(recipe)
        vars(memory).update({name: stored[name] for name in vars(memory).keys() & stored}, _recipe=recipe)
        return memory

    def __setattr__(self, name: str, value: object) -> None:
        if recipe := vars(self).get("_recipe"):
            recipe.set(**{self._stored_in: json.dumps({**self._read(recipe), name: value})})
        super().__setattr__(name, value)

    @classmethod
    def _read(cls, recipe: "AnyRecipe") -> dict[str, object]:
        return dict(json.loads(getattr(recipe.item, cls._stored_in) or "{}"))


class Report(Memory):
    figures: "Values" = dataclasses.field(default_factory=dict)
    """Those worth checking, such as a length, for batch reports and for the panel's first values."""
