"""`bake`: any generator of poses, drained into keys."""

from collections.abc import Iterable, Iterator

from bpy.types import ID, Object

from ...blender import context, objects, rollback
from ...blender.axes import axes_of
from ...blender.dependencies import Part
from ...blender.sampling import world_matrices
from ...core.errors import SplineToolsError
from ...core.follow.poses import Pose, Poses, Recording, Run
from ...core.rotations import unscaled
from ...engine.commands import changing_scene
from ...engine.inputs import Input, Measured, Result
from ...engine.recipe import Recipe
from ...engine.settings import Settings, Values, frame, owner
from ...engine.settings.references import with_editable_owner
from ...engine.tool import Tool
from ..path import path_inputs
from . import anchoring, bending, group, rows
from .draining import Baking, drain
from .keying import Reduction, keys_for
from .layers import Layer, Spun, layers_of
from .standing import facing_of


class Baked(Settings):
    object: Object = owner("The object that was keyed")


class BakeTool(Tool[Baked]):
    """Keys with no settings of their own: a script's, or those that a leader gave its group and wheels."""

    name = "bake"
    label = "Baked Keys"
    settings = Baked

    def build(self, recipe: Recipe[Baked]) -> None:
        if group.has_lost_leader(recipe):
            raise SplineToolsError(
                f'The follower that "{recipe.owner.name}" went with was deleted. '
                "Its keys stay until you remove them."
            )
        if not (leader := group.leader_of(recipe)):
            raise SplineToolsError(
                f'The keys of "{recipe.owner.name}" came from a script, and cannot be made again without it. '
                "Run the script again."
            )
        leader.build()

    def sync(self, recipe: Recipe[Baked]) -> None:
        if group.has_lost_leader(recipe):
            group.succeed(recipe)
        elif not group.leader_of(recipe):
            Layer(recipe).follow_library()
            anchoring.sync_layers(recipe.owner)

    def copies(self, recipe: Recipe[Baked]) -> Iterable[Object]:
        """A loose wheel or part is copied with its leader."""
        leader = group.leader_of(recipe)
        if leader and any(recipe.owner in (leader.values[name] or ()) for name in ("wheels", "parts")):
            return leader.tool.copies(leader)
        return ()

    def inputs(self, recipe: Recipe[Baked]) -> Iterator[Input]:
        for path in self._paths(recipe):
            yield from path_inputs(path)
        if group.has_lost_leader(recipe):
            yield Measured(lambda: "no leader")
        if leader := group.leader_of(recipe):
            yield Result(leader)

    def outputs(self, recipe: Recipe[Baked]) -> list[Part]:
        """A leader answers for its group. A script's keys may well have been made from their own object."""
        return []

    def _paths(self, recipe: Recipe[Baked]) -> list[Object]:
        return [
            block for key, block in recipe.links() if key.startswith("path ") and isinstance(block, Object)
        ]

    def written(self, recipe: Recipe[Baked]) -> tuple[ID | None, tuple[str, ...]]:
        return Layer(recipe).written

    def remove(self, recipe: Recipe[Baked]) -> None:
        Layer(recipe).clear()
        if mode := Spun.of(recipe).rotation_mode:
            rollback.assign(recipe.owner, "rotation_mode", mode)

    def freeze(self, recipe: Recipe[Baked], frames: range) -> None:
        if leader := group.leader_of(recipe):
            if objects.is_editable(leader.owner):
                rows.keep_gap(leader, recipe)
                bending.freeze_member(leader, recipe.owner)
            led = group.led_by(leader)
            for each in led.keys() & group.carried_by(recipe.owner, leader):
                led[each].forget()

    def figures(self, recipe: Recipe[Baked]) -> Values:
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
            layer.recipe.remove()


class _Range(Baked):
    frame_start: int = frame(1, "The frame of the first pose")
    frame_end: int | None = frame(None, "The last frame to key")

    def check(self) -> None:
        if self.frame_end is not None and self.frame_end < self.frame_start:
            raise SplineToolsError(
                f"frame_end, {self.frame_end}, is before frame_start, {self.frame_start}. Swap them."
            )


def bake(
    object: Object, poses: Iterable[Pose | None], frame_start: int | None = None, frame_end: int | None = None
) -> Object:
    """Keys one pose a frame onto the object, in world space. None holds the last pose.

    It starts on the scene's first frame, unless told otherwise.
    """
    settings = _Range(object, context.scene().frame_start if frame_start is None else frame_start, frame_end)
    body, first = settings.object, settings.frame_start
    _require_series(poses)
    context.view_layer().update()
    matrix = world_matrices([body], [first])[0]
    before = Run.of(Poses(matrix[:, :3, 3], unscaled(matrix[:, :3, :3]))).pose(0)
    baking = Baking(body, Recording(first, before))
    drain(poses, baking, settings.frame_end)
    if not baking.recording.count:
        raise SplineToolsError(
            "There are no poses to bake. A generator can be drained only once: make a new one."
        )
    with changing_scene():
        drained, axes = baking.recording.poses(), axes_of(body, facing=facing_of(body))
        make_room(body, first, first + len(drained) - 1, baking.paths)
        keys = keys_for(
            body, first, drained, axes, Reduction(jumps=tuple(first + row for row in baking.jumps))
        )
        if baking.keyer:
            recipe = baking.keyer(keys)
        else:
            recipe = Recipe.add(body, BAKE, with_editable_owner(Baked(body)))
            Layer(recipe).write(keys)
            anchoring.sync_layers(body)
        for number, path in enumerate(dict.fromkeys(filter(objects.exists, baking.paths))):
            recipe.link(f"path {number}", path)
        recipe.set(fingerprint=recipe.fingerprint())
    return body


def _require_series(poses: object) -> None:
    if not isinstance(poses, Iterable) or isinstance(poses, Pose | str):
        mend = (
            "Call the generator function, as in bake(body, patrol())"
            if callable(poses)
            else "Give a generator or a list"
        )
        raise SplineToolsError(f"{poses!r:.60} is not a series of poses. {mend}.")
