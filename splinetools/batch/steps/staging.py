"""Steps for the scene's own settings, its camera and its light."""

import math

import bpy
import numpy as np
from bpy.types import Object, SunLight, TrackToConstraint, World
from mathutils import Vector

from ...blender import context, nodes, objects, rollback
from ...blender.nodes import Tree
from ...blender.nodes.maths import smoothstep
from ...core.arrays import Triple, transform
from ...core.errors import SplineToolsError
from ...engine.settings import (
    REQUIRED,
    Settings,
    Unit,
    choice,
    frame,
    number,
    object_name,
    reference,
    text,
    vector,
)
from .fields import color
from .placing import Placement, collection_named
from .table import step

_VIEW = Vector((0.45, -0.7, 0.55)).normalized()
"""From the scene to a camera that was given no place."""


class SetScene(Settings):
    fps: float | None = number(None, "Frames a second. Set it before anything is baked", min=1, max=1000)
    frame_start: int | None = frame(None, "First frame", least=0)
    frame_end: int | None = frame(None, "Last frame", least=0)
    unit_scale: float | None = number(None, "Metres in one Blender unit", min=1e-6, max=1e6)
    sky: Triple | None = color(None, "Colour of the sky, which also lights the scene")
    horizon: Triple | None = color(None, "Colour that the sky fades to, low down")
    view_transform: str | None = choice(
        None,
        "How light becomes the colours of a picture",
        {"AGX": "AgX: Soft, as on film", "STANDARD": "Standard: Vivid, and true to the colours given"},
    )

    def check(self) -> None:
        if self.frame_end is not None and self.frame_end < (self.frame_start or 0):
            raise SplineToolsError("frame_end is before frame_start. Swap them.")
        if self.horizon and not self.sky:
            raise SplineToolsError("horizon needs a sky. Give that a colour too.")


@step(SetScene)
def set_scene(settings: SetScene) -> None:
    """Set the frame rate, the frame range, the scale of units, the sky or the view transform."""
    scene = context.scene()
    if settings.fps:
        whole = round(settings.fps)
        # 29.97 is short for 30 / 1.001.
        base = (
            1.001
            if abs(whole / 1.001 - settings.fps) < 0.002 and whole != settings.fps
            else whole / settings.fps
        )
        rollback.assign(scene.render, "fps", whole)
        rollback.assign(scene.render, "fps_base", base)
    for name in ("frame_start", "frame_end"):
        if getattr(settings, name) is not None:
            rollback.assign(scene, name, getattr(settings, name))
    if settings.unit_scale:
        rollback.assign(scene.unit_settings, "scale_length", settings.unit_scale)
    if settings.sky:
        rollback.assign(scene, "world", new_sky(settings.sky, settings.horizon))
    if settings.view_transform:
        name = {"AGX": "AgX", "STANDARD": "Standard"}[settings.view_transform]
        rollback.assign(scene.view_settings, "view_transform", name)


def new_sky(rgb: Triple, horizon: Triple | None = None) -> World:
    world = rollback.created(bpy.data.worlds.new("Sky"))
    world.color = horizon or rgb
    with Tree.of_material(world) as tree:  # type: ignore[arg-type]
        shade: object = (*rgb, 1.0)
        if horizon:
            height = tree.node("ShaderNodeTexCoord").out(nodes.Vector, "generated").z
            fade = smoothstep(-0.1, 0.3, height)
            shade = tree.node("ShaderNodeMix", fade, (*horizon, 1.0), shade, data_type="RGBA").out(
                nodes.Color
            )
        tree.node("ShaderNodeOutputWorld", tree.node("ShaderNodeBackground", shade).out(nodes.Shader))
    return world


class SetCollection(Settings):
    collection: str = text(REQUIRED, "Its name. It is made if need be")


@step(SetCollection)
def set_collection(settings: SetCollection) -> None:
    """Choose the collection that the later steps put their objects in."""
    home, view_layer = collection_named(settings.collection), context.view_layer()
    layers = [view_layer.layer_collection]
    for layer in layers:  # The list grows as it is walked.
        layers += layer.children
    layer = next(each for each in layers if each.collection == home)
    if layer.exclude or layer.hide_viewport or home.hide_viewport:
        raise SplineToolsError(f'The collection "{home.name}" is hidden. Show it, or name another.')
    rollback.assign(view_layer, "active_layer_collection", layer)


class AddCamera(Placement):
    name: str | None = object_name("camera")
    target: Object | None = reference(None, "An object to keep in the middle of the picture")
    look_at: Triple | None = vector(None, "A point to turn towards, in place of a rotation")
    lens: float = number(35.0, "Focal length in millimetres", min=1, max=5000)

    def check(self) -> None:
        super().check()
        if sum(each is not None for each in (self.target, self.look_at, self.rotation)) > 1:
            raise SplineToolsError("target, look_at and rotation each turn the camera. Give only one.")


@step(AddCamera)
def add_camera(settings: AddCamera) -> Object:
    """Add the scene's camera. With no location, it sees all that the scene holds so far."""
    name = settings.name or "Camera"
    data = rollback.created(bpy.data.cameras.new(name))
    centre, radius = bounds()
    camera = objects.new_object(name, data)
    render = context.scene().render
    half_view = math.atan(
        data.sensor_width / 2 / settings.lens * min(1, render.resolution_y / render.resolution_x)
    )
    if not settings.parent:
        camera.location = centre + _VIEW * (radius / math.sin(half_view))
    settings.apply(camera)
    data.lens, data.clip_end = settings.lens, max(1000.0, 2 * ((camera.location - centre).length + radius))
    if settings.target:
        track = camera.constraints.new("TRACK_TO")
        assert isinstance(track, TrackToConstraint)
        track.target, track.track_axis, track.up_axis = settings.target, "TRACK_NEGATIVE_Z", "UP_Y"
    elif not settings.rotation:
        ahead = camera.location + Vector((0, -1, 0)) if settings.parent else centre
        sight = (Vector(settings.look_at) if settings.look_at else ahead) - camera.location
        camera.rotation_euler = sight.to_track_quat("-Z", "Y").to_euler()
    rollback.assign(context.scene(), "camera", camera)
    return camera


def bounds() -> tuple[Vector, float]:
    """The centre and the radius of all that can be seen."""
    corners = [
        transform(np.array(each.matrix_world), np.array(each.bound_box))
        for each in context.scene().objects
        if each.type in ("MESH", "CURVE") and not each.hide_render
    ]
    points = np.vstack(corners or [np.zeros((1, 3))])
    low, high = points.min(axis=0), points.max(axis=0)
    return Vector(((low + high) / 2).tolist()), float(np.linalg.norm(high - low)) / 2 or 1.0


class AddSun(Settings):
    name: str | None = object_name("sun")
    elevation: float = number(math.radians(45), "Above the horizon", unit=Unit.ANGLE, min=0, max=math.pi / 2)
    direction: float = number(
        math.radians(-120), "Where it stands: 0 is towards +X, anticlockwise from above", unit=Unit.ANGLE
    )
    strength: float = number(3.0, "How bright it is", min=0)
    color: Triple = color((1.0, 1.0, 1.0), "Its colour")


@step(AddSun)
def add_sun(settings: AddSun) -> Object:
    """Add sunlight."""
    name = settings.name or "Sun"
    light = rollback.created(bpy.data.lights.new(name, "SUN"))
    assert isinstance(light, SunLight)
    light.energy, light.color = settings.strength, settings.color
    sun = objects.new_object(name, light)
    sun.rotation_euler = (math.pi / 2 - settings.elevation, 0, settings.direction + math.pi / 2)
    return sun
