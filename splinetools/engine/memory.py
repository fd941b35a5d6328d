"""The small facts that a recipe keeps beside its settings, such as the frames that it keyed."""

import dataclasses
import json
from functools import lru_cache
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
        """The facts as they are stored now. Assign a new list or dict, and never change one in place."""
        memory = object.__new__(cls)
        vars(memory).update(cls._facts(getattr(recipe.item, cls._stored_in)), _recipe=recipe)
        return memory

    def __setattr__(self, name: str, value: object) -> None:
        self.update(**{name: value})

    def update(self, **facts: object) -> None:
        """Assigns several at the cost of one."""
        if recipe := vars(self).get("_recipe"):
            stored = json.loads(getattr(recipe.item, self._stored_in) or "{}")
            if not facts.items() <= stored.items():
                recipe.set(**{self._stored_in: json.dumps(stored | facts)})
        vars(self).update(facts)

    @classmethod
    @lru_cache(maxsize=64)  # A build asks for the same few hundreds of times.
    def _facts(cls, text: str) -> dict[str, object]:
        stored = json.loads(text or "{}")
        return {name: stored.get(name, default) for name, default in vars(cls()).items()}


class Report(Memory):
    figures: "Values" = dataclasses.field(default_factory=dict)
    """Those worth checking, such as a length, for batch reports and for the panel's first values."""
