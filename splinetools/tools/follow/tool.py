"""`bake_follow`: keys for a follower, its group and its wheels, made again when their inputs change."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from bpy.types import ID, Object

from ...blender import cache, channels, objects
from ...blender.axes import axes_of
from ...blender.bounds import parts_of
from ...blender.dependencies import Aspect, Part, space_of
from ...blender.types import Struct
from ...core.errors import warn
from ...core.follow.flock import Flock
from ...core.follow.poses import Recording
from ...core.follow.progress import Fitted
from ...core.rig.skeleton import Facing
from ...engine.commands import command
from ...engine.hidden import release_helper
from ...engine.inputs import FRAME_RATE, UNIT_SCALE, Input, Measured, Sampled
from ...engine.memory import Report
from ...engine.recipe import AnyRecipe, Recipe
from ...engine.settings import Values
from ...engine.tool import Tool
from ..path import path_inputs
from ..path.ground import ground_inputs
from ..path.positions import position_inputs
from ..subjects import switches
from . import (
    anchoring,
    bending,
    copies,
    finding,
    group,
    lanes,
    optics,
    origins,
    progress,
    retiming,
    rows,
    spinning,
    standing,
    straying,
    ticks,
    timetable,
    vehicle,
    wheels,
)
from .aim import aim_inputs
from .baking import BAKE, Baked, make_room
from .draining import Baking, drain
from .journey import Journey, Ride, Rider
from .keying import KeysByPath, Reduction, keys_for, optics_keys
from .layers import Layer, Spun
from .progress import Retimable
from .settings import BakeFollow
from .sizes import length_of, models_among

_LISTS = ("group", "wheels", "trailers", "parts")
_Led = dict[Object, AnyRecipe]


class FollowTool(Tool[BakeFollow], Retimable):
    name = "bake_follow"
    label = "Follow"
    settings = BakeFollow

    def build(self, recipe: Recipe[BakeFollow]) -> None:
        timetable.require_waypoints(recipe)
        copies.provide(recipe)
        switches.require_targets(recipe)
        progress.prepare(recipe, recipe.settings.plain_timing)
        facings, holders, flock = _facings(recipe), rows.holders_of(recipe), straying.flock_of(recipe)
        spacing, ranks = _spacing(recipe, facings, flock), rows.ranks_of(recipe)
        journey = _planned(recipe, train=spacing * (rows.count_of(recipe) - 1))
        settings = journey.settings = recipe.settings  # Its switches may have moved.
        copies.require_room_for(len(settings.moved), journey)
        drives = vehicle.drives(settings)
        riders = {
            body: Rider(
                axes_of(body, settings.forward, facing),
                _lift(settings, body, facing, holders.get(body), drives),
                spacing * ranks[body],
                (settings.delay or 0) * ranks[body],
            )
            for body, facing in facings.items()
        }
        led, kept = group.led_by(recipe), set(settings.moved)
        for each in [
            each for each in led if each not in kept or (not drives and Spun.of(led[each]).rotation_mode)
        ]:
            led.pop(each).remove()
        lanes.note_road(recipe)
        rides = (self._drive if drives else self._ride)(recipe, journey, riders, flock, led)
        for body in facings if settings.rotation != "KEEP" else ():
            standing.keep(led.get(body, recipe), facings[body])
        if settings.bend:
            bending.bend(recipe, journey, riders)
        else:
            bending.straighten(recipe)
        recipe.link("path 0", settings.path)
        timetable.offer_rows(recipe)
        timetable.tie(recipe)
        retiming.note_visits(recipe, journey.timing.visits() if journey.timing.visits else None)
        rows.note_ranks(recipe)
        group.name_heir(recipe)
        origins.note(_model_of(recipe))
        _keep_rest_in_place(recipe)
        for keeper in (
            recipe,
            *(each for each in group.led_by(recipe).values() if group.Led.of(each).is_heir),
        ):
            progress.keep_spare(recipe, keeper)
        Report.of(recipe).figures = _figures(journey, rides)

    def _ride(
        self,
        recipe: Recipe[BakeFollow],
        journey: Journey,
        riders: dict[Object, Rider],
        flock: Flock | None,
        led: _Led,
    ) -> list[Ride]:
        settings, rides = recipe.settings, {}
        bakings = {body: Baking(body, Recording(journey.first_frame)) for body in riders}
        for body, rank in rows.ranks_of(recipe).items():
            axes, lift, behind, later = riders[body]
            displaced = straying.displacement(journey, settings, flock, rank)
            poses = journey.ride(axes, behind, later, lift=lift, rider=body, rank=rank, displaced=displaced)
            rides[body] = drain(poses, bakings[body])
        radii = {wheel: settings.wheel_radius or wheels.radius_of(wheel) for wheel in settings.rolling}
        for wheel, radius in radii.items():  # So that it is refused before any key is written.
            wheels.samples_a_frame(wheel, rides[wheels.body_of(wheel, settings.bodies)], radius)
        for body, ride in rides.items():
            layer = self._layer(recipe, led, body, ride)
            angle = settings.angle_tolerance if settings.tolerance else 0.0
            # The last key may go to a bake that starts there, so the one before it must stay.
            handover = (ride.last_frame - 1,) if layer.others else ()
            jumps = tuple(ride.first_frame + row for row in bakings[body].jumps)
            reduction = Reduction(settings.tolerance, angle, ride.exact_frames + handover, jumps)
            drained = bakings[body].recording.poses()
            keys = keys_for(body, ride.first_frame, drained, riders[body].axes, reduction)
            self._write(recipe, layer, keys | optics_keys(ride.first_frame, ride.optics, reduction))
            _warn_of_focus_object(body, ride)
            if body == recipe.owner and drained.locations is not None:
                ticks.note_ticks(recipe, ride.first_frame, drained.locations)
        for wheel, radius in radii.items():
            body = wheels.body_of(wheel, settings.bodies)
            layer, rolled = self._layer(recipe, led, wheel, rides[body]), rides[body].rolled
            radius /= wheels.closing_factor((rolled[-1] - rolled[0]) / radius) if settings.repeat else 1
            self._write(recipe, layer, wheels.wheel_keys(layer, body, riders[body].axes, rides[body], radius))
        return list(rides.values())

    def _drive(
        self,
        recipe: Recipe[BakeFollow],
        journey: Journey,
        riders: dict[Object, Rider],
        flock: Flock | None,
        led: _Led,
    ) -> list[Ride]:
        rides, rolling = [], set(recipe.settings.rolling)
        road = lanes.sizes_for(recipe)
        for body, rank in rows.ranks_of(recipe).items():
            ride, positions, keyers = vehicle.driven(
                journey, body, *riders[body], float(flock.lane(rank)[0]) if flock else 0.0, road
            )
            # All are at rest until the last has its keys: one may hang on another.
            layers = {moved: self._layer(recipe, led, moved, ride) for moved in keyers}
            for wheel in rolling.intersection(layers):
                spinning.prepare(layers[wheel].recipe)
            for moved, keys in {moved: keyer() for moved, keyer in keyers.items()}.items():
                self._write(recipe, layers[moved], keys)
            if body == recipe.owner:
                ticks.note_ticks(recipe, ride.first_frame, positions)
            rides.append(ride)
        return rides

    def fit(self, recipe: Recipe[BakeFollow], timing: str) -> Fitted:
        return Journey(recipe.settings.changed(timing=timing), _train(recipe)).as_curve()

    def _layer(
        self, recipe: Recipe[BakeFollow], led: dict[Object, AnyRecipe], moved: Object, ride: Ride
    ) -> Layer:
        """The one that holds this object's keys. A new one replaces the bakes that are in its way."""
        objects.require_editable(moved)
        found: AnyRecipe | None = recipe if moved == recipe.owner else led.get(moved)
        if found is None:
            found = led[moved] = Recipe.add(moved, BAKE, Baked(moved))
            group.join(found, recipe)
        layer = Layer(found)
        if not layer.span:
            make_room(moved, ride.first_frame, ride.last_frame, [recipe.stored.path], layer)
        return layer

    def _write(self, recipe: Recipe[BakeFollow], layer: Layer, keys: KeysByPath) -> None:
        layer.write(keys, recipe.stored.repeat)
        if layer.recipe != recipe:
            layer.recipe.set(fingerprint=layer.recipe.fingerprint(), problem="")

    def write(self, recipe: Recipe[BakeFollow], values: Values) -> None:
        timetable.untie(recipe)
        switches.forget_targets(recipe)
        super().write(recipe, values)

    def sync(self, recipe: Recipe[BakeFollow]) -> None:
        """Drops members and wheels that were deleted or removed, or that belong to a duplicate's original."""
        values = recipe.values
        changes = timetable.follow_waypoints(recipe)
        links = group.links_of(recipe)
        if links:
            led = group.led_by(recipe).keys() - objects.deleted_among(links.values())
            for number, moved in links.items():
                if moved not in led:
                    group.let_go(recipe, number)
                    gone = {moved, *group.carried_by(moved, recipe)}
                    for name in _LISTS:
                        changes[name] = tuple(
                            each for each in changes.get(name, values[name]) or () if each not in gone
                        )
        if "group" in changes:
            changes["copies"] = len(copies.among(changes["group"]))
        if changes:
            recipe.write_values({**values, **changes})
            if values["path"]:
                timetable.tie(recipe)
            retiming.note_table(recipe)
        retiming.settle(recipe, in_use=values["timing"] == "WAYPOINTS")
        if values["path"] == recipe.linked("path 0"):  # A move to another path may yet fail.
            lanes.note_road(recipe)
        _follow_library(recipe)
        origins.sync(_model_of(recipe))
        _keep_rest_in_place(recipe)

    def merged(self, recipe: Recipe[BakeFollow]) -> None:
        retiming.start_over(recipe)

    def copies(self, recipe: Recipe[BakeFollow]) -> list[Object]:
        return copies.made_by(recipe)

    def separate(self, recipe: Recipe[BakeFollow], shared: list[str]) -> None:
        if progress.HOLDER in shared:
            progress.separate(recipe)
        if bending.TABLE in shared:
            recipe.link(bending.TABLE, None)

    def inputs(self, recipe: Recipe[BakeFollow]) -> Iterator[Input]:
        settings, end = recipe.settings, Report.of(recipe).figures.get("frame_end")
        yield from (*path_inputs(settings.path), FRAME_RATE, UNIT_SCALE)
        yield from position_inputs(settings.path, settings.start, settings.end)
        yield Measured(lambda: settings.first_frame)
        yield Sampled([part for body in settings.bodies for part in space_of(body)])
        yield from aim_inputs(settings, settings.bodies)
        yield Measured(lambda: switches.targets_state(recipe))
        yield from progress.inputs(recipe)
        if marks := settings.lens_marks:
            yield from optics.mark_inputs(marks, recipe.owner)
        yield Measured(lambda: [channels.space_state(each) for each in settings.moved])
        yield from ground_inputs(settings.ground, settings.path, carved=True, roads=True)
        yield from lanes.inputs(recipe)
        yield from bending.inputs(recipe)
        parts = [part for each in settings.rolling for part in parts_of(each)]
        if drives := vehicle.drives(settings):
            yield Measured(lambda: vehicle.state(settings), parts)
        else:
            yield Measured(
                lambda: [settings.wheel_radius or wheels.radius_of(each) for each in settings.rolling]
            )
            yield Measured(lambda: list(map(wheels.hub_of, settings.rolling)), parts)
        yield Measured(lambda: (flock := straying.flock_of(recipe)) and flock.size)
        yield Measured(lambda: _sizes_state(recipe, drives))
        yield Measured(lambda: any(other.span and other.span[0] == end for other in Layer(recipe).others))

    def outputs(self, recipe: Recipe[BakeFollow]) -> list[Part]:
        settings = recipe.settings
        moved = [
            Part(body, aspect)
            for body in (*settings.bodies, *settings.towed)
            for aspect in (Aspect.ORIGIN, Aspect.PLACE)
        ]
        return [*moved, *map(Part, (*settings.rolling, *settings.carried))]

    def edited_by_hand(self, recipe: Recipe[BakeFollow]) -> bool:
        holders = rows.holders_of(recipe).values()
        return bending.has_lost_modifier(recipe) or any(Layer(each).is_edited for each in holders)

    def written(self, recipe: Recipe[BakeFollow]) -> tuple[ID | None, tuple[str, ...]]:
        return Layer(recipe).written

    def remove(self, recipe: Recipe[BakeFollow]) -> None:
        for led in group.led_by(recipe).values():
            led.remove()
        Layer(recipe).clear()
        bending.straighten(recipe)
        copies.remove(recipe)

    def freeze(self, recipe: Recipe[BakeFollow], frames: range) -> None:
        for led in group.led_by(recipe).values():
            led.forget()
        if table := recipe.linked(bending.TABLE):
            release_helper(recipe, bending.TABLE, table)


FOLLOW = FollowTool()


@command(BakeFollow)
def bake_follow(settings: BakeFollow) -> Object:
    """Key an object to travel along a path. It is keyed again when the path or a setting changes."""
    settings.warn_of_unused()
    if settings.rotation == "TARGET":
        switches.require_bone(settings.target, settings.target_bone)
    if not settings.retime:
        settings = settings.changed(**retiming.as_given(settings))
    if settings.timing in ("WAYPOINTS", "CURVE"):
        settings = settings.changed(**retiming.started(settings.frame_start, settings.arrivals))
    settings = settings.changed(frame_start=settings.first_frame)  # It stays if the scene's range changes.
    lengths = {len(column) for column in (settings.arrivals, settings.holds) if column}
    if settings.timing == "WAYPOINTS" and len(lengths) > 1:  # Stored side by side, the shorter would pass.
        Journey(settings)
    if settings.parts is None and settings.rolling:
        settings = settings.changed(parts=_loose_parts(settings) or None)
    Recipe.add(settings.object, FOLLOW, settings).build()
    return settings.object


@cache.scope()
def _loose_parts(settings: BakeFollow) -> list[Object]:
    """Those of each vehicle and trailer."""
    wheels_of, found = defaultdict(list), list[Object]()
    for each in settings.rolling:
        wheels_of[vehicle.owner_of(each, settings)].append(each)
    for body, own in wheels_of.items():
        found += finding.loose_parts(body, own, [*settings.moved, *found])
    return found


def journey_of(recipe: Recipe[BakeFollow]) -> Journey:
    return Journey(recipe.settings, _train(recipe), progress.progress_of(recipe))


def _train(recipe: Recipe[BakeFollow]) -> float:
    return _spacing(recipe, _facings(recipe), straying.flock_of(recipe)) * (rows.count_of(recipe) - 1)


def _planned(recipe: Recipe[BakeFollow], train: float) -> Journey:
    """Its timing curve stays on the waypoints, and its switches at their place in a timetable."""
    curve = progress.progress_of(recipe)
    journey = Journey(recipe.settings, train, curve)
    if curve:
        progress.keep_on_waypoints(recipe, journey.timed_route, journey.route.path)
        if (own := progress.progress_of(recipe)) != curve:  # It was a library's.
            journey = Journey(recipe.settings, train, own)
    retiming.scale_switches(recipe, journey.first_frame, journey.timing.seconds)
    return journey


def _warn_of_focus_object(body: Struct, ride: Ride) -> None:
    if optics.FOCUS in ride.optics and body.data.dof.focus_object:
        warn(f'"{body.name}" has a Focus on Object, which overrides the keys of its focus. Clear that.')


def _facings(recipe: Recipe[BakeFollow]) -> dict[Object, Facing]:
    holders = rows.holders_of(recipe)
    return {body: standing.facing_of(body, holders.get(body)) for body in recipe.settings.bodies}


def _spacing(recipe: Recipe[BakeFollow], facings: dict[Object, Facing], flock: Flock | None) -> float:
    """By default, one at which the group's bodies just clear each other."""
    settings, row = recipe.settings, group.Row.of(recipe)
    if settings.spacing or settings.delay or not (settings.group or row.row_count):
        return settings.spacing or 0.0
    if flock:
        return flock.spacing
    lengths = (
        length_of(body, axes_of(body, settings.forward, facings[body])[:, 1], settings.bend)
        for body in models_among(settings.bodies)
    )
    return float(f"{1.1 * max(row.frozen_length, *lengths):.3g}") or 1.0


def _lift(
    settings: BakeFollow, body: Object, facing: Facing, holder: AnyRecipe | None, drives: bool
) -> float:
    depth = None if drives else vehicle.tyres_depth(settings, body, facing)
    return standing.lift_of(body, facing, holder) if depth is None else depth


def _sizes_state(recipe: Recipe[BakeFollow], drives: bool) -> object:
    """What the bodies' sizes decide: how far apart they keep, and how high each origin is."""
    facings, holders = _facings(recipe), rows.holders_of(recipe)
    lifts = [
        _lift(recipe.settings, body, facing, holders.get(body), drives) for body, facing in facings.items()
    ]
    return _train(recipe), np.round(lifts, 4) + 0.0


def _model_of(recipe: Recipe[BakeFollow]) -> list[AnyRecipe]:
    """The recipes that hold the keys of a model's parts. None for one that is a single object."""
    has_parts = any(recipe.values[name] for name in ("wheels", "trailers", "parts"))
    return [recipe, *group.led_by(recipe).values()] if has_parts else []


def _follow_library(recipe: Recipe[BakeFollow]) -> None:
    moved = [each for each in rows.holders_of(recipe).values() if Layer(each).follow_library()]
    for each in moved:  # The library has made up for any new origin or parent.
        anchoring.Anchored.of(each).anchor = None
    if moved and (model := _model_of(recipe)):
        origins.note(model)
        recipe.make_stale()


def _keep_rest_in_place(recipe: Recipe[BakeFollow]) -> None:
    """A model's parts that have a parent are left to `origins`, which keeps them assembled."""
    holders, is_model = rows.holders_of(recipe), bool(_model_of(recipe))
    for each in holders:
        if each.parent in holders:  # Its rest goes by that of its parent, and not by its parent's keys.
            anchoring.Anchored.of(holders[each]).anchor = None
        else:
            anchoring.sync_layers(each, only_unparented=is_model)


def _figures(journey: Journey, rides: list[Ride]) -> Values:
    return {
        "frame_start": rides[0].first_frame,
        "frame_end": rides[-1].last_frame,
        "length": journey.route.length,
        "top_speed": float(np.abs(np.diff(rides[0].rolled)).max() * journey.rate),
    }
