"""A library's camera data takes no keys, so a follower gets a copy that keeps up with it.

An override would not do: Blender drops it, with its keys, whenever it resyncs the object's own override.
"""

from dataclasses import field

import bpy
from bpy.types import FCurve

from ...blender import keys, objects, rollback
from ...blender.drivers import drivers_of
from ...blender.types import Struct
from ...core.digest import digest
from ...engine.memory import Memory
from ...engine.recipe import AnyRecipe, recipes_of

_LINK = "linked camera"


class Copied(Memory):
    camera_settings: dict[str, object] = field(default_factory=dict)
    """Those of the library's camera, as they were last seen."""


def source_of(recipe: AnyRecipe) -> Struct:
    source = recipe.linked(_LINK)
    return source if source and not source.is_missing else None


def own(recipe: AnyRecipe) -> None:
    """For before keys are written."""
    data = recipe.owner.data
    known = filter(None, map(source_of, recipes_of(recipe.owner)))
    source = next(known, None) if data and objects.is_local(data) else data
    if source and source != recipe.linked(_LINK):
        recipe.link(_LINK, source)
        Copied.of(recipe).camera_settings = _settings(source)
    objects.own_data(recipe.owner)


def sync(recipe: AnyRecipe) -> None:
    """Takes what the library has changed, where the user has not."""
    source, data = source_of(recipe), recipe.owner.data
    if not (source and data and objects.is_local(data)):
        return
    seen, now, ours = Copied.of(recipe).camera_settings, _settings(source), _settings(data)
    for path in ours.keys() & now.keys() & seen.keys():
        if ours[path] == seen[path] != now[path]:
            holder = data.path_resolve("dof") if path.startswith("dof.") else data
            rollback.assign(holder, path.removeprefix("dof."), source.path_resolve(path))
    Copied.of(recipe).camera_settings = now


def give_back(owner: Struct, source: Struct) -> None:
    """For after its keys are gone. A copy that the user has changed stays."""
    copy = owner.data
    if copy != source and _state(copy) == _state(source):
        owner.data = source
        objects.discard_if_unused(copy)


def _settings(camera: Struct) -> dict[str, object]:
    """By data path, without those that are keyed, and the angles that follow from the lens."""
    skipped = {"angle", "angle_x", "angle_y", *(each.data_path for each in keys.fcurves_of(camera))}
    skipped.update(each.identifier for each in bpy.types.ID.bl_rna.properties)
    found = {
        path: value.name if isinstance(value := camera.path_resolve(path), bpy.types.ID) else value
        for prefix, holder in (("", camera), ("dof.", camera.dof))
        for each in holder.bl_rna.properties
        if not each.is_readonly and (path := prefix + each.identifier) not in skipped
    }
    return {path: value for path, value in found.items() if isinstance(value, str | int | float | None)}


def contents_of(fcurves: list[FCurve]) -> list[tuple[str, int, str]]:
    return sorted((each.data_path, each.array_index, digest(keys.Keys.of(each).rows)) for each in fcurves)


def _state(camera: Struct) -> object:
    curves = contents_of([*keys.fcurves_of(camera), *drivers_of(camera)])
    return _settings(camera), curves, len(camera.background_images), sorted(camera.keys())
