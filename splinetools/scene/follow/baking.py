"""`bake`: any generator of poses, drained into keys."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from bpy.types import ID, Object

from ...core.errors import SplineToolsError
from ...core.follow.poses import Pose, Poses, Recording
from ...core.rotations import unscaled
from .. import context, objects
from ..commands import changing_scene
from ..keys import FIRST_FRAME, LAST_FRAME
from ..path import path_inputs, path_state
from ..recipe import Recipe
from ..results import take_off
from ..sampling import world_matrices
from ..settings import Settings, owner
from ..tool import Tool
from .axes import axes_of
from .keying import Reduction, keys_for
from .layers import Layer, layers_of
from .settings import frame_setting

LEADER = "leader"


class Baked(Settings):
    object: Object = owner("The object that was keyed")


class BakeTool(Tool[Baked]):
    """Keys with no settings of their own: a script's, or those that a leader gave its group and wheels."""

    name = "bake"
    label = "Baked Keys"
    settings = Baked
    order = 65

    def build(self, recipe: Recipe[Baked]) -> None:
        if self._paths(recipe) or not recipe.linked(LEADER):
            raise SplineToolsError(
                f'The keys of "{recipe.owner.name}" came from a script, and cannot be made again without it. '
                "Run the script again."
            )
        for leading in layers_of(recipe.linked(LEADER)):
            if leading.recipe.key == recipe.recall(LEADER):
                leading.recipe.build()

    def inputs(self, recipe: Recipe[Baked]) -> Iterable[ID | None]:
        return [block for path in self._paths(recipe) for block in path_inputs(path)]

    def state(self, recipe: Recipe[Baked]) -> object:
        return [path_state(path) for path in self._paths(recipe)]

    def _paths(self, recipe: Recipe[Baked]) -> list[Any]:
        return [block for key, block in recipe.links() if key.startswith("path ")]

    def remove(self, recipe: Recipe[Baked]) -> None:
        Layer(recipe).clear()

    def figures(self, recipe: Recipe[Baked]) -> dict[str, Any]:
        first, last = Layer(recipe).span or (0, 0)
        return {"frame_start": round(first), "frame_end": round(last)}


BAKE = BakeTool()


def make_room(
    body: Object, first: float, last: float, paths: Iterable[Object], sparing: Layer | None = None
) -> None:
    """Takes off the earlier bakes that a new one replaces: those on its frames, or on one of its paths."""
    paths = set(paths)
    for layer in layers_of(body):
        used = {block for key, block in layer.recipe.links() if key.startswith("path ")}
        if layer != sparing and layer.recipe.exists and (layer.overlaps(first, last) or used & paths):
            take_off(layer.recipe)


@dataclass
class Baking:
    """What the generators may ask of the `bake` that is draining them."""

    body: Object
    recording: Recording
    paths: list[Object] = field(default_factory=list)


_running: list[Baking] = []


def running_bake() -> Baking | None:
    return _running[-1] if _running else None


@contextmanager
def _run(baking: Baking) -> Iterator[None]:
    _running.append(baking)
    try:
        yield
    finally:
        _running.pop()


class _Range(Baked):
    frame_start: int = frame_setting(1, "The frame of the first pose")
    frame_end: int | None = frame_setting(None, "The last frame to key", unset=FIRST_FRAME - 1)

    def check(self) -> None:
        if self.frame_end is not None and self.frame_end < self.frame_start:
            raise SplineToolsError(
                f"frame_end, {self.frame_end}, is before frame_start, {self.frame_start}. Swap them."
            )


def bake(
    object: Object, poses: Iterable[Pose | None], frame_start: int = 1, frame_end: int | None = None
) -> Object:
    """Keys one pose a frame onto the object, in world space. None holds the last pose."""
    settings = _Range(object, frame_start, frame_end)
    body, first = settings.object, settings.frame_start
    context.view_layer().update()
    matrix = world_matrices([body], [first])[0]
    (before,) = Poses(matrix[:, :3, 3], unscaled(matrix[:, :3, :3])).rows()
    baking = Baking(body, Recording(first, Pose(*before)))
    _drain(poses, baking, settings.frame_end)
    with changing_scene():
        drained = baking.recording.poses()
        make_room(body, first, first + len(drained) - 1, baking.paths)
        recipe = Recipe.add(body, BAKE, Baked(body))
        for number, path in enumerate(dict.fromkeys(filter(objects.exists, baking.paths))):
            recipe.link(f"path {number}", path)
        Layer(recipe).write(keys_for(body, first, drained, axes_of(body), Reduction()))
        recipe.set(fingerprint=recipe.fingerprint())
    return body


def _drain(poses: Any, baking: Baking, frame_end: int | None) -> None:
    if not isinstance(poses, Iterable) or isinstance(poses, Pose | str):
        mend = (
            "Call the generator function, as in bake(body, patrol())"
            if callable(poses)
            else "Give a generator or a list"
        )
        raise SplineToolsError(f"{poses!r:.60} is not a series of poses. {mend}.")
    recording = baking.recording
    with _run(baking):
        for pose in poses:
            recording.add(pose)
            if recording.frame - 1 == frame_end:
                break
            if recording.frame - 1 > LAST_FRAME:
                raise SplineToolsError(
                    f"The poses go on past Blender's last frame, {LAST_FRAME:,}. "
                    "Give frame_end, or end the generator."
                )
    if not recording.count:
        raise SplineToolsError(
            "There are no poses to bake. A generator can be drained only once: make a new one."
        )
