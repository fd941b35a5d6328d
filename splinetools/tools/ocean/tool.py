"""`add_ocean`, and the life of its result."""

from collections.abc import Iterator

import bpy
from bpy.types import ID, Object

from ...blender import context, objects, rollback
from ...blender.nodes.modifiers import remove_modifier
from ...blender.shape_keys import freeze_modifiers
from ...blender.types import mesh_of
from ...core.errors import SplineToolsError, suggest, warn
from ...engine.commands import command
from ...engine.inputs import UNIT_SCALE, Input, Measured, Result
from ...engine.memory import Memory
from ...engine.recipe import AnyRecipe, Recipe, recipe_of, recipes_of
from ...engine.settings import Values
from ...engine.tool import Tool
from . import attributes
from .features import feature_inputs, features_of, hold_rings, write_features
from .frozen import Recording, forget_swell
from .grid import set_grid, spacing_of, subdivisions_for
from .horizon import EYE, restore_sight, stays_near
from .inputs import input_for
from .kelvin import TRACK
from .material import Given, give_material, take_material
from .modifier import (
    ensure_modifier,
    ocean_modifier,
    read_inputs,
    wake_modifiers,
    write_gravity,
    write_inputs,
)
from .settings import INPUTS, PRESETS, Ocean
from .tiles import leave_bounds


class Applied(Memory):
    preset: str | None = None
    grid: list[float] | None = None
    """The size and the resolution that the mesh has. None for the user's own mesh."""


class OceanTool(Tool[Ocean]):
    name = "add_ocean"
    label = "Ocean"
    settings = Ocean
    object_type = "MESH"

    def read(self, recipe: Recipe[Ocean]) -> Values:
        modifier = ocean_modifier(recipe.owner)
        inputs = read_inputs(modifier) if modifier else {name: each.default for name, each in INPUTS.items()}
        return super().read(recipe) | inputs

    def write(self, recipe: Recipe[Ocean], values: Values) -> None:
        super().write(recipe, values)
        modifier = ensure_modifier(recipe.owner, features_of(values))
        if Applied.of(recipe).preset not in (None, values["preset"]):
            # What is changed along with the preset wins over it.
            now = read_inputs(modifier)
            values = values | {
                n: value for n, value in PRESETS[values["preset"]].items() if values[n] == now[n]
            }
            Applied.of(recipe).preset = values["preset"]
        write_inputs(modifier, values)

    def inputs(self, recipe: Recipe[Ocean]) -> Iterator[Input]:
        yield UNIT_SCALE
        yield Measured(lambda: (self.edited_by_hand(recipe), _has_shore(recipe.owner), _is_faded(recipe)))
        yield from (Result(each) for each in recipes_of(recipe.owner) if each.tool.makes_object)
        yield from feature_inputs(recipe)
        yield Measured(lambda: None, [each.owner for each in _wakes_on(recipe.owner)])

    def sync(self, recipe: Recipe[Ocean]) -> None:
        for modifier in wake_modifiers(recipe.owner):
            if input_for(modifier, TRACK).get() is None and objects.is_local(recipe.owner):
                remove_modifier(recipe.owner, modifier)  # Its boat was deleted.

    def edited_by_hand(self, recipe: Recipe[Ocean]) -> bool:
        return ocean_modifier(recipe.owner) is None

    def written(self, recipe: Recipe[Ocean]) -> tuple[ID | None, tuple[str, ...]]:
        return recipe.owner.data, ("grid",)

    def build(self, recipe: Recipe[Ocean]) -> None:
        sea, settings = recipe.owner, recipe.settings
        modifier = ensure_modifier(sea, features_of(settings.values()))
        write_gravity(modifier)
        if settings.preset != Applied.of(recipe).preset:
            write_inputs(modifier, PRESETS[settings.preset])
            Applied.of(recipe).preset = settings.preset
        grid, stretch = [settings.size, settings.resolution], None
        if is_grid(recipe) and grid != Applied.of(recipe).grid:
            if sea.mode == "EDIT":
                raise SplineToolsError(f'"{sea.name}" is in Edit Mode. Leave it to change the grid.')
            stretch = set_grid(sea, settings.size, settings.resolution, Applied.of(recipe).grid)
            Applied.of(recipe).grid = grid
        write_features(recipe, modifier, stretch)
        if not _has_shore(sea):
            groups = suggest(settings.shore, sea.vertex_groups.keys())
            warn(f'"{sea.name}" has no vertex group "{settings.shore}", so nothing is calmed. {groups}')
        if _is_faded(recipe):
            finer = "resolution" if is_grid(recipe) else "subdivisions"
            warn(f"The waves are too short for the mesh, and fade out. Raise the {finer} or the wavelength.")

    def remove(self, recipe: Recipe[Ocean]) -> None:
        sea = recipe.owner
        restore_sight(recipe)
        if is_grid(recipe):
            objects.delete(sea)
            return
        for modifier in filter(None, (ocean_modifier(sea), *wake_modifiers(sea))):
            remove_modifier(sea, modifier)
        if Given.of(recipe).gave_material:
            replaced = Given.of(recipe).replaced_material
            rollback.on_success(lambda: take_material(mesh_of(sea), replaced))

    def freeze(self, recipe: Recipe[Ocean], frames: range) -> None:
        """The modifiers before the ocean's are applied with it, and those after it stay."""
        sea = recipe.owner
        if modifier := ocean_modifier(sea):
            applied = [
                each for each in sea.modifiers[: sea.modifiers.find(modifier.name)] if each.show_viewport
            ]
            wakes = [each for each in wake_modifiers(sea) if each.show_viewport and each not in applied]
            hidden = [each for each in wake_modifiers(sea) if not each.show_viewport]
            leave_bounds(recipe, modifier)
            eye, recordings = recipe.linked(EYE), []

            def prepare(copy: Object) -> None:
                if eye:
                    hold_rings(copy, frames[0], light=not stays_near(eye, frames))
                elif _has_swell_for_floats(recipe):
                    recordings.append(Recording(copy, frames))

            _end_wakes(sea)
            # Foam cannot follow shape keys, and would stand still on moving water.
            freeze_modifiers(sea, [*applied, modifier, *wakes], frames, attributes.ALL, prepare)
            for wake in hidden:  # Without the ocean's modifier they could never be shown again.
                remove_modifier(sea, wake)
            forget_swell(sea)
            for each in recordings:
                each.keep_on(sea)
            if applied:
                names = ", ".join(each.name for each in applied)
                warn(f'The modifiers before the ocean were applied to "{sea.name}": {names}.')


OCEAN = OceanTool()


def is_grid(recipe: Recipe[Ocean]) -> bool:
    """Whether the tool made the object."""
    return Applied.of(recipe).grid is not None


@command(Ocean)
def add_ocean(settings: Ocean) -> Object:
    """Make moving water, on a new grid or on a mesh of your own.

    The preset fills in the settings that are not given.
    """
    sea = settings.object
    if sea is None:
        name = settings.name or "Ocean"
        sea = objects.new_object(name, rollback.created(bpy.data.meshes.new(name)))
    else:
        settings = _fitted(settings, sea)
    recipe = recipe_of(sea, OCEAN)
    if recipe:
        Applied.of(recipe).preset = settings.preset  # First, or `write` would lay it over what was given.
        recipe.write(settings)
    else:
        recipe = Recipe.add(sea, OCEAN, settings)
    if settings.object is None:
        Applied.of(recipe).grid = []
    Applied.of(recipe).preset = settings.preset
    give_material(recipe)
    recipe.build()
    return sea


def _fitted(settings: Ocean, sea: Object) -> Ocean:
    if sea.mode == "EDIT":
        sea.update_from_editmode()
    if not mesh_of(sea).vertices and not sea.modifiers:
        raise SplineToolsError(f'"{sea.name}" has no vertices. Choose another mesh, or none for a new grid.')
    if settings.shore and settings.shore not in _weights(sea):
        groups = suggest(settings.shore, sea.vertex_groups.keys())
        raise SplineToolsError(f'"{sea.name}" has no vertex group "{settings.shore}". {groups}')
    if mesh_of(sea).edges and not mesh_of(sea).polygons:
        warn(f'"{sea.name}" has no faces, so no water will show. Fill it in Edit Mode, with Face > Fill.')
    others = [each for each in sea.modifiers if each != ocean_modifier(sea)]
    if settings.subdivisions is None and settings.mode == "SEA":
        shown = context.evaluated(sea) if others and not ocean_modifier(sea) else sea
        return settings.changed(subdivisions=subdivisions_for(mesh_of(shown)))
    return settings


def _wakes_on(sea: Object) -> list[AnyRecipe]:
    """Those that it shows."""
    tables = [input_for(each, TRACK).get() for each in wake_modifiers(sea)]
    recipes = (recipe for each in (bpy.data.objects if tables else ()) for recipe in recipes_of(each))
    return [each for each in recipes if each.tool.name == "add_wake" and each.linked(TRACK) in tables]


def _end_wakes(sea: Object) -> None:
    """For a sea that is being frozen. A duplicate of it that shows the same wake takes the boat over."""
    own = [each for each in _wakes_on(sea) if each.stored.sea == sea and objects.is_editable(each.owner)]
    others = [each for each in (bpy.data.objects if own else ()) if each != sea and recipe_of(each, OCEAN)]
    for wake in own:
        if heir := next((each for each in others if wake in _wakes_on(each)), None):
            wake.write_values(wake.values | {"sea": heir})
        else:
            wake.forget()


def _has_swell_for_floats(recipe: Recipe[Ocean]) -> bool:
    floats = (each for body in bpy.data.objects for each in recipes_of(body) if each.tool.name == "add_float")
    is_open = recipe.values["mode"] == "SEA" and not recipe.values["flow"]
    return is_open and any(each.stored.sea == recipe.owner for each in floats)


def _weights(sea: Object) -> list[str]:
    return [*sea.vertex_groups.keys(), *mesh_of(sea).attributes.keys()]


def _has_shore(sea: Object) -> bool:
    """False only if a shore is named and is not there."""
    modifier = ocean_modifier(sea)
    return modifier is None or read_inputs(modifier)["shore"] in (None, *_weights(sea))


def _is_faded(recipe: Recipe[Ocean]) -> bool:
    sea, settings = recipe.owner, recipe.settings
    if settings.mode != "SEA" or settings.horizon or sea.modifiers[:1] != [ocean_modifier(sea)]:
        return False
    spacing = settings.size / (settings.resolution - 1) if is_grid(recipe) else spacing_of(sea)
    return bool(settings.wavelength < 3 * spacing / 2 ** (settings.subdivisions or 0))
