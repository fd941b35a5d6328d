"""What a result reads. A tool lists that once, in `Tool.inputs`, and the engine derives the rest:
what to watch, the fingerprint, the order of building and freezing, and the refusal of rings.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from bpy.types import ID

from ..blender import context
from ..blender.dependencies import Aspect, Part, blocks_of, changes_over_time, closure, is_rigid_body
from ..blender.states import state_of
from ..core.digest import digest

if TYPE_CHECKING:
    from .recipe import AnyRecipe


class Input:
    affects: Aspect | None = None
    """The only aspect of the result that it goes into, if not all."""

    @property
    def parts(self) -> Sequence[Part]:
        """The results that write any of these come first."""
        return ()

    @property
    def results(self) -> "Sequence[AnyRecipe]":
        """These come first too."""
        return ()

    def watched(self) -> Iterable[ID | None]:
        """The data-blocks whose edits may change `state`."""
        return ()

    def state(self) -> object:
        """When it changes, the result is rebuilt. It must not change with the frame."""
        return None


@dataclass
class Live(Input):
    """Parts of the scene that Blender reads as it plays the result, so an edit needs no rebuild."""

    read: Sequence[Part]

    @cached_property
    def parts(self) -> Sequence[Part]:
        return closure(self.read)


@dataclass
class Sampled(Live):
    """Parts of the scene that are baked into the result, with all that they depend on."""

    still: Callable[[], object] | None = None
    """What the tool takes from them. While they do not move, only a change to that calls for a rebuild."""
    affects: Aspect | None = None

    def watched(self) -> Iterable[ID | None]:
        yield from (block for part in self.parts for block in blocks_of(part))
        if any(map(is_rigid_body, self.parts)):
            yield context.scene()

    def state(self) -> object:
        return self._digest

    @cached_property
    def _digest(self) -> str:
        return (
            digest(self.still()) if self.still and not changes_over_time(self.read) else state_of(self.read)
        )


@dataclass
class Measured(Input):
    """A value that the tool works out itself, in a form that `digest` takes."""

    measure: Callable[[], object]
    blocks: Iterable[ID | None] = ()
    """Those that it is read from, besides the owner and the ones in the settings."""

    def watched(self) -> Iterable[ID | None]:
        return self.blocks

    def state(self) -> object:
        return self.measure()


@dataclass
class Result(Input):
    """Another result, which is built first."""

    recipe: "AnyRecipe"

    @property
    def results(self) -> "Sequence[AnyRecipe]":
        return [self.recipe]

    def watched(self) -> Iterable[ID | None]:
        return [self.recipe.owner]


FRAME_RATE = Measured(context.frame_rate)
UNIT_SCALE = Measured(context.metres_per_unit)


def digest_of(inputs: Iterable[Input]) -> str:
    """An input whose state is None leaves no trace, so a tool can gain one without a migration."""
    return digest(state for each in inputs if (state := each.state()) is not None)
