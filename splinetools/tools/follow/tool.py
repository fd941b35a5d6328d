"""`bake_follow`: keys for a follower, its group and its wheels, made again when their inputs change."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from bpy.types import ID, Object

from ...blender import cache, channels, context, objects
from ...blender.axes import axes_of
from ...blender.motion import dependencies, motion_inputs, motion_state
from ...core.errors import SplineToolsError
from ...core.follow.poses import Recording
from ...engine.commands import command
from ...engine.recipe import AnyRecipe, Recipe, recipes_of
from ...engine.tool import Tool
from ..path import path_inputs, path_state
from . import timetable, wheels
from .baking import BAKE, LEADER, Baked, make_room
from .draining import Baking, drain
from .journey import Journey, Ride
from .keying import KeysByPath, Reduction, keys_for
from .layers import Layer
from .settings import BakeFollow

_LISTS = ("group", "wheels")


class FollowTool(Tool[BakeFollow]):
    name = "bake_follow"
    label = "Follow"
    settings = BakeFollow
    order = 60

    def build(self, recipe: Recipe[BakeFollow]) -> None:
        settings = recipe.settings
        _refuse_cycles(settings)
        spacing = settings.spacing or (0.0 if settings.delay or not settings.group else _one_length(settings))
        journey = Journey(settings, train=spacing * (len(settings.bodies) - 1))
        rides: dict[Object, Ride] = {}
        recordings = {body: Recording(journey.first_frame) for body in settings.bodies}
        for rank, (body, recording) in enumerate(recordings.items()):
            poses = journey.ride(
                axes_of(body, settings.forward), spacing * rank, (settings.delay or 0) * rank
            )
            rides[body] = drain(poses, Baking(body, recording))
        radii = {wheel: settings.wheel_radius or wheels.radius_of(wheel) for wheel in settings.rolling}
        for wheel, radius in radii.items():  # So that it is refused before any key is written.
            wheels.samples_a_frame(wheel, rides[wheels.body_of(wheel, settings.bodies)], radius)
        for led in self._led(recipe):
            if led.owner not in (*rides, *settings.rolling):
                led.remove()
        for body, ride in rides.items():
            layer = self._layer(recipe, body, ride)
            angle = settings.angle_tolerance if settings.tolerance else 0.0
            # The last key may go to a bake that starts there, so the one before it must stay.
            handover = (ride.last_frame - 1,) if layer.others else ()
            reduction = Reduction(settings.tolerance, angle, ride.exact_frames + handover)
            drained, axes = recordings[body].poses(), axes_of(body, settings.forward)
            self._write(recipe, layer, keys_for(body, ride.first_frame, drained, axes, reduction))
        for wheel, radius in radii.items():
            body = wheels.body_of(wheel, settings.bodies)
            layer, axes = self._layer(recipe, wheel, rides[body]), axes_of(body, settings.forward)
            self._write(recipe, layer, wheels.wheel_keys(layer, body, axes, rides[body], radius))
        recipe.link("path 0", settings.path)
        timetable.offer_rows(recipe)
        timetable.tie(recipe)
        recipe.remember(figures=_figures(journey, list(rides.values())))

    def _layer(self, recipe: Recipe[BakeFollow], moved: Object, ride: Ride) -> Layer:
        """The one that holds this object's keys. A new one replaces the bakes that are in its way."""
        objects.require_editable(moved)
        found: AnyRecipe | None = (
            recipe
            if moved == recipe.owner
            else next((each for each in self._led(recipe) if each.owner == moved), None)
        )
        if found is None:
            found = Recipe.add(moved, BAKE, Baked(moved))
            found.link(LEADER, recipe.owner)
            found.remember(leader=recipe.key)
            recipe.link(f"led {max(self._led_links(recipe), default=0) + 1}", moved)
        layer = Layer(found)
        if not layer.span:
            make_room(moved, ride.first_frame, ride.last_frame, [recipe.stored.path], layer)
        return layer

    def _write(self, recipe: Recipe[BakeFollow], layer: Layer, keys: KeysByPath) -> None:
        layer.write(keys, recipe.stored.repeat)
        if layer.recipe != recipe:
            layer.recipe.set(fingerprint=layer.recipe.fingerprint(), problem="")

    def _led_links(self, recipe: Recipe[BakeFollow]) -> dict[int, Any]:
        return {int(key[4:]): block for key, block in recipe.links() if key.startswith("led ")}

    def _led(self, recipe: Recipe[BakeFollow]) -> list[AnyRecipe]:
        """The recipes that hold the keys of its group and wheels."""
        found = (each for moved in set(self._led_links(recipe).values()) for each in recipes_of(moved, BAKE))
        return [
            each
            for each in found
            if each.linked(LEADER) == recipe.owner and each.recall(LEADER) == recipe.key
        ]

    @cache.cached
    def read(self, recipe: Recipe[BakeFollow]) -> dict[str, Any]:
        return super().read(recipe)

    def write(self, recipe: Recipe[BakeFollow], values: dict[str, Any]) -> None:
        timetable.untie(recipe)
        super().write(recipe, values)

    def sync(self, recipe: Recipe[BakeFollow]) -> None:
        """Drops members and wheels that were deleted or removed, or that belong to a duplicate's original."""
        values = self.read(recipe)
        changes = timetable.follow_waypoints(recipe)
        links = self._led_links(recipe)
        if links:
            led = {each.owner for each in self._led(recipe)} - objects.deleted_among(links.values())
            for number, moved in links.items():
                if moved not in led:
                    recipe.link(f"led {number}", None)
                    for name in _LISTS:
                        changes[name] = tuple(
                            each for each in changes.get(name, values[name]) or () if each != moved
                        )
        if changes:
            recipe.write_values({**values, **changes})
            if values["path"]:
                timetable.tie(recipe)

    def inputs(self, recipe: Recipe[BakeFollow]) -> Iterable[ID | None]:
        settings = recipe.settings
        return [*path_inputs(settings.path), *motion_inputs(*_dependencies(settings))]

    def state(self, recipe: Recipe[BakeFollow]) -> object:
        settings, layer = recipe.settings, Layer(recipe)
        end = recipe.recall("figures", {}).get("frame_end")
        return (
            path_state(settings.path, settings.spline),
            (context.frame_rate(), context.metres_per_unit()),
            motion_state(*_dependencies(settings)),
            [channels.space_state(each) for each in (*settings.bodies, *settings.rolling)],
            [settings.wheel_radius or wheels.radius_of(each) for each in settings.rolling],
            any(other.span and other.span[0] == end for other in layer.others),
        )

    def edited_by_hand(self, recipe: Recipe[BakeFollow]) -> bool:
        return any(Layer(each).is_edited for each in (recipe, *self._led(recipe)))

    def written(self, recipe: Recipe[BakeFollow]) -> tuple[ID | None, tuple[str, ...]]:
        return Layer(recipe).written

    def remove(self, recipe: Recipe[BakeFollow]) -> None:
        for led in self._led(recipe):
            led.remove()
        Layer(recipe).clear()

    def freeze(self, recipe: Recipe[BakeFollow], frames: range) -> None:
        for led in self._led(recipe):
            led.forget()


FOLLOW = FollowTool()


@command(BakeFollow)
def bake_follow(settings: BakeFollow) -> Object:
    """Key an object to travel along a path. It is keyed again when the path or a setting changes."""
    settings.warn_of_unused()
    lengths = {len(column) for column in (settings.arrivals, settings.holds) if column}
    if settings.timing == "WAYPOINTS" and len(lengths) > 1:  # Stored side by side, the shorter would pass.
        Journey(settings)
    Recipe.add(settings.object, FOLLOW, settings).build()
    return settings.object


def _dependencies(settings: BakeFollow) -> list[Object]:
    """The objects, besides the path, whose motion goes into the keys."""
    target = settings.target if settings.rotation == "TARGET" else None
    return [each for each in (target, *(body.parent for body in settings.bodies)) if each]


def _refuse_cycles(settings: BakeFollow) -> None:
    of_path = (each for each in path_inputs(settings.path) if isinstance(each, Object))
    needed = {*of_path, *dependencies(_dependencies(settings))}
    for body in settings.bodies:
        if body in needed:
            raise SplineToolsError(
                f'"{body.name}" cannot follow this path: the path, the target or another follower moves '
                "with it. Choose another object, or clear the parent that ties them."
            )


def _one_length(settings: BakeFollow) -> float:
    """A spacing at which the group's bodies just clear each other."""
    lengths = [
        abs(np.array(body.dimensions) @ axes_of(body, settings.forward)[:, 1]) for body in settings.bodies
    ]
    return float(f"{1.1 * max(lengths):.3g}") or 1.0


def _figures(journey: Journey, rides: list[Ride]) -> dict[str, Any]:
    return {
        "frame_start": rides[0].first_frame,
        "frame_end": rides[-1].last_frame,
        "length": journey.route.length,
        "top_speed": float(np.abs(np.diff(rides[0].rolled)).max() * journey.rate),
    }
