"""`add_wake`: a modifier on the sea, which reads the course from a table that the boat keeps."""

import math
from collections.abc import Iterator

import bpy
import numpy as np
from bpy.types import NodesModifier, Object

from ...blender import context, objects, rollback
from ...blender.bounds import bounds_of, parts_of
from ...blender.dependencies import Part, is_rigid_body
from ...blender.nodes import shared_group
from ...blender.nodes.modifiers import add_modifier, remove_modifier
from ...blender.sampling import require_baked
from ...core.arrays import Floats, norm, unit
from ...core.digest import digest
from ...core.errors import SplineToolsError, warn
from ...core.units import GRAVITY
from ...core.water.course import course_of
from ...engine.commands import command
from ...engine.inputs import UNIT_SCALE, Input, Measured
from ...engine.recipe import Recipe, recipe_of
from ...engine.settings import REQUIRED, Settings, number, owner, reference
from ...engine.tool import Tool
from .dry import dry_blocks, dry_matrices, dry_parts, dry_period, dry_state
from .features import features_of
from .hull import hull_of
from .immersion import immersion, immersion_state
from .inputs import input_for
from .kelvin import TRACK, Boat, build_wake, track_rows
from .modifier import WAKE_GROUP, is_as_released, ocean_modifier, set_features, wake_modifiers
from .tables import Rows, write_table
from .tool import OCEAN

_USUAL_HULL = (5.0, 1.8)  # The length and the beam, in metres, of an object that has no shape.
_WIDEST = 0.4  # Of the length: what is wider than this is wings, and no hull.


class Wake(Settings):
    object: Object = owner("The boat")
    sea: Object = reference(REQUIRED, "The water that it moves through", types=("MESH",))
    strength: float = number(1.0, "Scales the waves and the foam", min=0, max=100, soft_max=3)

    def check(self) -> None:
        if self.object == self.sea:
            raise SplineToolsError(f'"{self.sea.name}" cannot leave a wake on itself. Choose a boat.')


class WakeTool(Tool[Wake]):
    name = "add_wake"
    label = "Wake"
    settings = Wake

    def build(self, recipe: Recipe[Wake]) -> None:
        boat, sea = recipe.owner, recipe.settings.sea
        water, waves = recipe_of(sea, OCEAN), ocean_modifier(sea)
        if water is None or waves is None:
            raise SplineToolsError(
                f'"{sea.name}" is no ocean, or was frozen. Choose one that Add Ocean made.'
            )
        objects.require_editable(sea)
        objects.unlock(sea)
        if is_as_released(waves):  # It does not tell the size of its cells.
            set_features(waves, features_of(water.values, waves), needs_newest=True)
        table = write_table(recipe, TRACK, digest(_state_of(boat, sea)), lambda: _track_of(boat, waves))
        if len(table.data.vertices) == 1:  # type: ignore[union-attr]
            warn(f'"{boat.name}" does not move, so it has no wake yet. Key it, or have it follow a path.')
        modifier = _modifier_of(recipe, sea)
        if modifier is None:
            _take_off(recipe)  # From the sea that it had before.
            last = [waves, *wake_modifiers(sea)][-1]
            modifier = add_modifier(sea, f"Wake of {boat.name[:40]}", shared_group(WAKE_GROUP, build_wake))
            sea.modifiers.move(len(sea.modifiers) - 1, sea.modifiers.find(last.name) + 1)
        input_for(modifier, TRACK).assign(table)
        input_for(modifier, "strength").assign(recipe.settings.strength)

    def inputs(self, recipe: Recipe[Wake]) -> Iterator[Input]:
        boat, sea = recipe.owner, recipe.settings.sea
        yield UNIT_SCALE
        yield Measured(lambda: _state_of(boat, sea), [*dry_blocks([boat, sea]), *parts_of(boat), sea.data])
        yield Measured(lambda: (_modifier_of(recipe, sea) is None, ocean_modifier(sea) is None))

    def outputs(self, recipe: Recipe[Wake]) -> list[Part]:
        """None, or a boat that floats would rest on itself. What reads the sea sees the table change."""
        return []

    def separate(self, recipe: Recipe[Wake], shared: list[str]) -> None:
        """A sea that was copied along with the boat has the wake already."""
        sea, table = recipe.stored.sea, recipe.linked(TRACK)
        modifier = _modifier_of(recipe, sea) if sea and objects.is_editable(sea) else None
        others = (recipe_of(each, self) for each in bpy.data.objects if each != recipe.owner)
        super().separate(recipe, shared)
        if modifier and not any(
            each and (each.stored.sea, each.linked(TRACK)) == (sea, table) for each in others
        ):
            twin = rollback.created(table.copy())
            recipe.link(TRACK, twin)
            input_for(modifier, TRACK).assign(twin)

    def remove(self, recipe: Recipe[Wake]) -> None:
        _take_off(recipe)

    def freeze(self, recipe: Recipe[Wake], frames: range) -> None:
        """The wake stays on the sea as it is, and the sea holds its table from now on."""
        table, water = recipe.linked(TRACK), recipe_of(recipe.stored.sea, OCEAN)
        if table and water and _modifier_of(recipe, water.owner):
            water.link(f"{TRACK} {table.name}", table)
            recipe.link(TRACK, None)


WAKE = WakeTool()


@command(Wake)
def add_wake(settings: Wake) -> Object:
    """Give a boat a bow wave, a wake and a trail of foam, from the way that it moves."""
    Recipe.put(settings.object, WAKE, settings).build()
    return settings.object


def _modifier_of(recipe: Recipe[Wake], sea: Object) -> NodesModifier | None:
    table = recipe.linked(TRACK)
    return next((e for e in wake_modifiers(sea) if table and input_for(e, TRACK).get() == table), None)


def _take_off(recipe: Recipe[Wake]) -> None:
    """A duplicate of the sea has the wake too."""
    for sea in filter(objects.is_editable, bpy.data.objects):
        if modifier := _modifier_of(recipe, sea):
            remove_modifier(sea, modifier)


def _state_of(boat: Object, sea: Object) -> object:
    water = list(immersion_state(boat, waves)) if (waves := ocean_modifier(sea)) else None
    return dry_state([boat]), np.round(hull_of(boat), 5) + 0.0, context.metres_per_unit(), water


def _track_of(body: Object, waves: NodesModifier) -> Rows:
    period, rate = dry_period([body]), context.frame_rate()
    require_baked(Part(each.block) for each in dry_parts([body]) if is_rigid_body(each))
    frames = range(period.first - 1, period.last + 2)
    centre, reach = hull_of(body) if bounds_of(body) else (np.zeros(3), None)
    matrices = dry_matrices([body], frames)[:, 0]
    centres = matrices[:, :3] @ np.append(centre, 1)
    places = centres[:, :2]
    boat = _boat_of(matrices, places, reach)
    half_heights = np.abs(matrices[:, 2, :3]) @ hull_of(body)[1]
    immersed = immersion(body, waves, frames, centres, half_heights, min(boat.beam, _WIDEST * boat.length))
    if np.ptp(places, axis=0).any() and not immersed.any():
        warn(f'"{body.name}" is never at the surface, so it has no wake. Move it there, or have it float.')
    if period.repeats:  # Earlier laps have left a wake, and the bow is in the next.
        lap = period.last - period.first
        frames = range(period.first - math.ceil(1.2 * boat.life * rate), period.last + lap)
        rows = (np.array(frames) - period.first) % lap + 1
        places, immersed = places[rows], immersed[rows]
    return track_rows(course_of(places, rate, boat.length), boat, immersed, frames, period, rate)


def _boat_of(matrices: Floats, places: Floats, reach: Floats | None) -> Boat:
    """Its length is along the way that it goes, whichever axis leads."""
    metres, steps = context.metres_per_unit(), np.diff(places, axis=0)
    if reach is None or not steps.any():
        return Boat(_USUAL_HULL[0] / metres, _USUAL_HULL[1] / metres, GRAVITY / metres)
    moving = norm(steps) > 0
    ahead, axes = unit(steps[moving]), matrices[:-1, :2, :3][moving] * reach
    length, beam = (
        2 * float(np.median(np.abs(np.einsum("fi,fij->fj", way, axes)).max(axis=1)))
        for way in (ahead, ahead[:, ::-1] * (1, -1))
    )
    return Boat(max(length, 0.2 * beam, 1e-4), max(beam, 0.05 * length, 1e-4), GRAVITY / metres)
