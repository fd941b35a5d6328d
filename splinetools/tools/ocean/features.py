"""What a sea reads besides its modifier's inputs, and the tables that it keeps of that."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from bpy.types import NodesModifier, Object

from ...blender import context
from ...blender.dependencies import blocks_of, closure
from ...blender.ground import Terrain, ground_of, members_of
from ...blender.nodes.groups import find_input
from ...blender.nodes.modifiers import ModifierInput
from ...blender.types import Struct, mesh_of
from ...core.arrays import Floats, transform
from ...core.digest import digest
from ...core.ground.surface import Ground
from ...engine.hidden import drop_helper
from ...engine.inputs import Input, Measured, Sampled, digest_of
from ...engine.recipe import Recipe, recipes_of
from ...engine.settings import Values
from ..path import path_inputs, path_moves, paths_on_frames, read_path
from .clock import HISTORY, first_values, history_of, history_state, keyed_parts, state_of_inputs
from .dry import dry_blocks
from .grid import middle_of
from .horizon import EYE, RINGS, cameras, extend_sight, eye_rows, eye_state, restore_sight
from .inputs import Feature, input_for
from .material import renew_material
from .modifier import is_as_released, ocean_modifier, set_features, surface_of
from .rings import LIGHT_HALF, lay_out, ring_rows
from .river import CHANNEL, channel_rows
from .settings import AS_RELEASED, Ocean
from .shallows import BED, bed_rows
from .tables import Rows, write_table
from .tiles import REFRACTED, note_bounds, seas, tile_bounds, tiles_state

_BY_SETTING = {"horizon": Feature.HORIZON, "ground": Feature.GROUND, "flow": Feature.FLOW}


def features_of(values: Values, modifier: NodesModifier | None = None) -> set[Feature]:
    found = {Feature.TILEABLE} if values["tileable"] else set()
    if values["mode"] == "SEA":
        found |= {feature for name, feature in _BY_SETTING.items() if values[name]}
        found |= {Feature.KEYED} if modifier and keyed_parts(modifier) else set()
    return found


def feature_inputs(recipe: Recipe[Ocean]) -> Iterator[Input]:
    sea, modifier = recipe.owner, ocean_modifier(recipe.owner)
    if modifier is None:
        return
    features = features_of(recipe.values, modifier)
    yield Measured(lambda: sorted(each.name for each in features - {Feature.TILEABLE}) or None)
    if Feature.KEYED in features:
        keys = [block for part in closure(keyed_parts(modifier)) for block in blocks_of(part)]
        yield Measured(partial(history_state, modifier), [context.scene(), *keys])
    if Feature.HORIZON in features:
        yield Measured(lambda: list(eye_state()), dry_blocks(cameras()))
        yield Measured(lambda: middle if (middle := middle_of(sea)).any() else None, [sea.data])
        yield Measured(lambda: input_for(modifier, "material").get() == _material_of(sea), [sea.data])
    yield from _land_inputs(recipe, modifier, features)


def _land_inputs(recipe: Recipe[Ocean], modifier: NodesModifier, features: set[Feature]) -> Iterator[Input]:
    settings = recipe.settings
    if features & {Feature.GROUND, Feature.FLOW}:
        yield Sampled(surface_of(modifier).parts)
        terrains = [surface_of(modifier), *_terrains(settings)]
        yield Measured(lambda: [each.frame for each in terrains], [context.scene()])
    if Feature.GROUND in features:
        yield Sampled([part for each in _terrains(settings) for part in each.parts])
        yield Measured(lambda: list(state_of_inputs(modifier, REFRACTED)), [settings.ground])
        others = [each.owner for each in seas() if each != recipe]
        yield Measured(partial(tiles_state, recipe), [*dry_blocks(others), *(each.data for each in others)])
    if Feature.FLOW in features and settings.flow:
        yield from path_inputs(settings.flow)


def _terrains(settings: Ocean) -> list[Terrain]:
    """Of a collection, the water itself and what floats on it are no ground."""
    members = members_of(settings.ground) if settings.ground else []
    return [Terrain(each) for each in members if each == settings.ground or not _is_wet(each)]


def _is_wet(member: Object | None) -> bool:
    if member is None:
        return False
    tools = {each.tool.name for each in recipes_of(member)}
    return bool(tools & {"add_ocean", "add_float", "add_wake"}) or _is_wet(member.parent)


def _material_of(sea: Object) -> object:
    return sea.material_slots[0].material if sea.material_slots else None


def write_features(recipe: Recipe[Ocean], modifier: NodesModifier, stretch: Floats | None) -> None:
    """`stretch` is what `set_grid` has yet to do to the mesh."""
    sea, settings = recipe.owner, recipe.settings
    features = features_of(settings.values(), modifier)
    looks = {name: getattr(settings, name) for name in AS_RELEASED}
    set_features(modifier, features, needs_newest=looks != AS_RELEASED)
    if features & set(_BY_SETTING.values()):
        renew_material(sea)
    inputs: dict[str, object] = {} if is_as_released(modifier) else dict(looks)
    tables: dict[str, tuple[object, Callable[[], Rows]]] = {}
    if Feature.TILEABLE in features:
        inputs["tile"] = settings.size
    if Feature.KEYED in features:
        tables[HISTORY] = history_state(modifier), partial(history_of, modifier)
    if Feature.HORIZON in features:
        finest, middle = settings.size / (settings.resolution - 1), middle_of(sea)
        tables[RINGS] = None, ring_rows
        source = eye_state(), finest, middle, context.metres_per_unit()
        tables[EYE] = source, partial(eye_rows, finest, middle)
        inputs["material"] = _material_of(sea)
        extend_sight(recipe)
    else:
        restore_sight(recipe)
    land = digest_of(_land_inputs(recipe, modifier, features)), stretch, sorted(e.name for e in features)
    if Feature.GROUND in features:
        tables[BED] = land, partial(_bed, recipe, modifier, stretch)
    if Feature.FLOW in features:
        current = settings.current / context.metres_per_unit()
        tables[CHANNEL] = (land, current), partial(_channel, settings, modifier, stretch, current)
    for role in (HISTORY, RINGS, EYE, BED, CHANNEL):
        if role in tables:
            inputs[role] = write_table(recipe, role, digest(tables[role][0]), tables[role][1])
        else:
            drop_helper(recipe, role)
    if RINGS in tables:
        lay_out(recipe.linked(RINGS))
    for name, value in inputs.items():
        input_for(modifier, name).assign(value)


def _at_rest(modifier: NodesModifier, stretch: Floats | None = None) -> Ground:
    surface = surface_of(modifier)
    if stretch is None:
        return ground_of([surface])
    if not mesh_of(surface.object).vertices:
        square = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]) / 2
        return Ground(transform(surface.matrix @ stretch, square), np.array([(0, 1, 2), (0, 2, 3)]))
    now, in_world = ground_of([surface]), surface.matrix @ stretch @ np.linalg.pinv(surface.matrix)
    return Ground(transform(in_world, now.vertices), now.triangles)


def _level_of(modifier: NodesModifier) -> float:
    surface = surface_of(modifier)
    return float(transform(surface.matrix, middle_of(surface.object))[2])


def _bed(recipe: Recipe[Ocean], modifier: NodesModifier, stretch: Floats | None) -> Rows:
    settings = recipe.settings
    surface = None if settings.horizon else _at_rest(modifier, stretch)
    level = np.median(surface.vertices[:, 2]) if surface else _level_of(modifier)
    wavelength, direction = first_values(modifier, REFRACTED)
    note_bounds(recipe, modifier)
    ground, tiles = ground_of(_terrains(settings)), tile_bounds(recipe)
    return bed_rows(ground, surface, tiles, float(level), wavelength, direction, bool(settings.flow))


def _channel(settings: Ocean, modifier: NodesModifier, stretch: Floats | None, current: float) -> Rows:
    assert settings.flow
    if path_moves(settings.flow):
        path = next(paths_on_frames(settings.flow, [context.scene().frame_start]))
    else:
        path = read_path(settings.flow)
    ground = ground_of(_terrains(settings)) if settings.ground else None
    return channel_rows(path, _at_rest(modifier, stretch), ground, current)


def hold_rings(owner: Object, frame: int, light: bool = False) -> None:
    """Morph targets cannot follow a camera. So a sea to the horizon keeps the mesh of this frame.

    A `light` one has fewer vertices, and lies under all of the camera's way.
    """
    modifier: Struct = ocean_modifier(owner)
    if modifier and find_input(modifier.node_group, "Held"):
        ModifierInput(modifier, "Held").assign((1.0, float(frame), float(light)))
        if light and (rings := input_for(modifier, RINGS).get()):
            lay_out(rings, LIGHT_HALF)
