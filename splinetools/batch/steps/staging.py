"""Steps for the scene's own settings, its camera and its light."""

import math
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, World
from mathutils import Vector

from ...core.arrays import transform
from ...core.errors import SplineToolsError
from ...scene import context, objects, rollback
from ...scene.settings import Settings, Unit, number, object_name, reference, vector
from .fields import Triple, color, frame
from .placing import Placement
from .table import step

_VIEW = Vector((0.45, -0.7, 0.55)).normalized()
"""From the scene to a camera that was given no place."""


class SetScene(Settings):
    fps: float | None = number(None, "Frames a second. Set it before anything is baked", min=1, max=1000)
    frame_start: int | None = frame("First frame", least=0)
    frame_end: int | None = frame("Last frame", least=0)
    unit_scale: float | None = number(None, "Metres in one Blender unit", min=1e-6, max=1e6)
    sky: Triple | None = color(None, "Colour of the sky, which also lights the scene")

    def check(self) -> None:
        if self.frame_end is not None and self.frame_end < (self.frame_start or 0):
            raise SplineToolsError("frame_end is before frame_start. Swap them.")


@step(SetScene)
def set_scene(settings: SetScene) -> None:
    """Set the frame rate, the frame range, the scale of units or the sky."""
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
        rollback.assign(scene, "world", new_sky(settings.sky))


def new_sky(rgb: Triple) -> World:
    world: Any = rollback.created(bpy.data.worlds.new("Sky"))
    world.color = rgb
    if bpy.app.version < (5, 0):
        world.use_nodes = True
    background = next(node for node in world.node_tree.nodes if node.type == "BACKGROUND")
    background.inputs[0].default_value = (*rgb, 1.0)
    made: World = world
    return made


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
    data: Any = rollback.created(bpy.data.cameras.new(name))
    centre, radius = _bounds()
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
        track: Any = camera.constraints.new("TRACK_TO")
        track.target, track.track_axis, track.up_axis = settings.target, "TRACK_NEGATIVE_Z", "UP_Y"
    elif not settings.rotation:
        ahead = camera.location + Vector((0, -1, 0)) if settings.parent else centre
        sight = (Vector(settings.look_at) if settings.look_at else ahead) - camera.location
        camera.rotation_euler = sight.to_track_quat("-Z", "Y").to_euler()
    rollback.assign(context.scene(), "camera", camera)
    return camera


def _bounds() -> tuple[Vector, float]:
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
    light: Any = rollback.created(bpy.data.lights.new(name, "SUN"))
    light.energy, light.color = settings.strength, settings.color
    sun = objects.new_object(name, light)
    sun.rotation_euler = (math.pi / 2 - settings.elevation, 0, settings.direction + math.pi / 2)
    return sun
