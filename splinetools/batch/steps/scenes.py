"""`append_scene`: a whole scene from a .blend, as Save Job writes it."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import bpy
from bpy.types import ID, LayerCollection, Object, Scene, bpy_struct

from ...blender import context, objects, rollback
from ...blender.keys import action_of, assign_action, slot_of
from ...core.errors import SplineToolsError, suggest
from ...engine.recipe import recipes_of
from ...engine.settings import REQUIRED, Settings, Text, text
from .fields import file_of_kind, list_of
from .models import arrivals
from .table import step

# Groups of a scene's settings. Each comes after those that decide what it may hold.
_GROUPS = (
    "render", "render.image_settings", "render.ffmpeg", "display_settings", "view_settings",
    "display.shading", "eevee", "cycles", "rigidbody_world", "rigidbody_world.point_cache",
)  # fmt: skip
# The job's own `set_scene` gives the frame rate, and Blender complains when a scene's wire colour is read.
_NOT_COPIED = ("name", "fps", "fps_base", "wireframe_color_type")


class AppendScene(Settings):
    file: str = file_of_kind(REQUIRED, "The file that has it", suffixes=(".blend",))
    scene: str | None = text(None, "The scene to bring; the first if not given")
    without: Sequence[str] = list_of((), "Objects to leave out", Text(REQUIRED, ""))
    without_results: Sequence[str] = list_of(
        (), "Objects to bring as they were before the tools worked on them", Text(REQUIRED, "")
    )


@step(AppendScene)
def append_scene(settings: AppendScene) -> dict[str, Object]:
    """Bring a scene's objects, results, collections, world, camera and render settings into this one."""
    file = Path(settings.file)
    with arrivals(file), bpy.data.libraries.load(str(file)) as (contents, wanted):  # type: ignore[func-returns-value, attr-defined]
        names = list(contents.objects)
        scene = settings.scene or next(iter(contents.scenes), "Scene")
        asked = {"scene": [scene], "object": [*settings.without, *settings.without_results]}
        for kind, known in (("scene", set(contents.scenes)), ("object", set(names))):
            for name in (name for name in asked[kind] if name not in known):
                raise SplineToolsError(f'{file.name} has no {kind} "{name[:80]}". {suggest(name, known)}')
        wanted.scenes, wanted.objects = [scene], list(names)
    (source,), by_name = wanted.scenes, dict(zip(names, wanted.objects, strict=True))
    _take_contents(source)
    _take_settings(source)
    bpy.data.scenes.remove(source)
    context.view_layer().update()
    for owner in (by_name[name] for name in settings.without_results):
        for recipe in reversed(recipes_of(owner)):
            if recipe.exists:  # It may have gone with its leader.
                recipe.remove()
    for name in dict.fromkeys(settings.without):
        _discard(by_name.pop(name))
    return by_name


def _take_contents(source: Scene) -> None:
    root, view_layer = context.scene().collection, context.view_layer()
    for collection in source.collection.children:
        if collection.name not in root.children or not collection.library:
            root.children.link(collection)
    for each in set(source.collection.objects) - set(root.objects):
        root.objects.link(each)
    view_layer.update()
    shown = source.view_layers[0]
    _take_layers(shown.layer_collection, view_layer.layer_collection)
    view_layer.update()
    for each in shown.objects:
        if each.hide_get(view_layer=shown):
            each.hide_set(True)


def _take_layers(source: LayerCollection, target: LayerCollection) -> None:
    twins = {each.collection: each for each in target.children}
    for child in source.children:
        for name in ("exclude", "hide_viewport", "holdout", "indirect_only"):
            setattr(twins[child.collection], name, getattr(child, name))
        _take_layers(child, twins[child.collection])


def _take_settings(source: Scene) -> None:
    scene = context.scene()
    for name in ("world", "camera", "use_gravity", "gravity"):
        if getattr(source, name) is not None:
            rollback.assign(scene, name, getattr(source, name))
    for marker in source.timeline_markers:
        copy = scene.timeline_markers.new(marker.name, frame=marker.frame)
        rollback.on_failure(partial(scene.timeline_markers.remove, copy))
        copy.camera = marker.camera
    if source.rigidbody_world and not scene.rigidbody_world:
        bpy.ops.rigidbody.world_add()
        rollback.on_failure(bpy.ops.rigidbody.world_remove)
    if action_of(source) and not action_of(scene):
        assign_action(scene, action_of(source), slot_of(source))
    for group in _GROUPS:
        with suppress(ValueError):  # This scene or this Blender has no such group.
            if settings := source.path_resolve(group):
                _copy_values(settings, scene.path_resolve(group))


def _copy_values(source: bpy_struct, target: bpy_struct) -> None:
    for prop in source.bl_rna.properties:
        name = prop.identifier
        if prop.is_readonly or prop.type == "COLLECTION" or name in _NOT_COPIED:
            continue
        value = getattr(source, name)
        if value != getattr(target, name) and (prop.type != "POINTER" or isinstance(value, ID)):
            with suppress(TypeError, AttributeError):  # Such as an engine that is not installed here.
                rollback.assign(target, name, value)


def _discard(leaving: Object) -> None:
    """Inside a larger transaction it stays a while, out of the scene and under another name."""
    links = (block for recipe in recipes_of(leaving) for _, block in recipe.links())
    for each in (leaving, *(each for each in links if isinstance(each, Object) and objects.is_helper(each))):
        each.name = "Leaving"
        for collection in each.users_collection:
            collection.objects.unlink(each)
        objects.delete(each)
