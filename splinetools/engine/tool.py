"""What a tool must say for its results to be stored, kept up to date, frozen and removed."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

from bpy.types import ID, Object

from ..blender import drag, host
from ..blender.dependencies import Part, shape_of
from .memory import Report
from .settings import Settings, Values

if TYPE_CHECKING:
    from .inputs import Input
    from .recipe import Recipe

S = TypeVar("S", bound=Settings)

TOOLS: dict[str, Tool[Any]] = {}


class Tool(Generic[S]):
    """Making the one instance of a subclass enters it in TOOLS. Every method runs in a transaction."""

    name: ClassVar[str]
    """That of the public function. Files store it."""
    label: ClassVar[str]
    settings: type[S]
    makes_object: ClassVar[bool] = False
    """Whether the recipe's owner is always the tool's own work, so that `remove` deletes it."""
    object_type: ClassVar[str] = ""
    """If the result is its owner's data. An owner that is converted to another type is plain from then on."""
    is_live: ClassVar[bool] = False
    """Whether Blender reads its inputs on every frame. It then cannot stay as it was when one is removed."""

    def __init__(self) -> None:
        TOOLS[self.name] = self

    def build(self, recipe: Recipe[S]) -> None:
        """Makes the result, or makes it again in place. It may run inside the depsgraph handler."""
        raise NotImplementedError

    def remove(self, recipe: Recipe[S]) -> None:
        """Takes off what `build` added. The recipe and the helpers that it links are deleted afterwards."""

    def freeze(self, recipe: Recipe[S], frames: range) -> None:
        """Turns what is live into plain data. Afterwards the recipe and its helpers are deleted."""

    def inputs(self, recipe: Recipe[S]) -> Iterable[Input]:
        """All that the result reads, besides its settings."""
        return ()

    def outputs(self, recipe: Recipe[S]) -> Iterable[Part]:
        """The parts of the scene that the result decides. Whatever reads one of them is built after it."""
        return [shape_of(recipe.owner)]

    def edited_by_hand(self, recipe: Recipe[S]) -> bool:
        """If so, the result is only marked out of date, until the user asks for a rebuild."""
        return False

    def written(self, recipe: Recipe[S]) -> tuple[ID | None, tuple[str, ...]]:
        """The data-block that `build` fills, with the recipe's facts and arrays that say what it holds.

        Undo may take the recipe back and keep that block. These are then kept too.
        """
        return None, ()

    def separate(self, recipe: Recipe[S], shared: list[str]) -> None:
        """The owner is a duplicate, and these of its linked helpers are still the original's."""
        for key in shared:
            recipe.link(key, None)

    def copies(self, recipe: Recipe[S]) -> Iterable[Object]:
        """Objects that may be linked copies of the owner, each with what hangs on it."""
        return ()

    def update_copy(self, recipe: Recipe[S], copy: Object) -> None:
        """Gives a linked copy of the owner what it needs, besides their data, to show this result."""

    def sync(self, recipe: Recipe[S]) -> None:
        """Mends the stored settings before they are read, for example after an input was deleted."""

    def merged(self, recipe: Recipe[S]) -> None:
        """The owner is an override, whose tables have just taken in the changes of its library."""

    def read(self, recipe: Recipe[S]) -> Values:
        """Override this and `write` to keep some settings elsewhere, such as on a modifier."""
        stored, declared = recipe.stored, self.settings.declared.items()
        return drag.reused(
            (recipe, "values"),
            lambda: host.raw_values(stored),
            lambda: {name: each.read(stored) for name, each in declared if each.stored},
        )

    def write(self, recipe: Recipe[S], values: Values) -> None:
        recipe.item.property_unset(self.name)
        stored = recipe.stored
        for name, setting in self.settings.declared.items():
            if setting.stored:
                setting.write(stored, values[name])

    def figures(self, recipe: Recipe[S]) -> Values:
        """Figures worth checking, for a batch report."""
        return Report.of(recipe).figures
