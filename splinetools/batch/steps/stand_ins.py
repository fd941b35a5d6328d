"""`add_object`: a stand-in body, a solid or an empty."""

import math
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...scene import context, objects, rollback
from ...scene.settings import (
    Unit,
    choice,
    number,
    object_name,
)
from .bodies import BODIES
from .character import SKELETON
from .fields import Triple, color
from .paint import plain_material, trim_material
from .placing import Placement
from .solids import PAINT, Body
from .table import step

_DEFAULT_PAINT = (0.6, 0.05, 0.03)


class AddObject(Placement):
    name: str | None = object_name("object")
    kind: str = choice(
        "CAR", "What it looks like", {**{key: label for key, (label, _) in BODIES.items()}, "EMPTY": "Empty"}
    )
    size: float | None = number(None, "Its longest side", unit=Unit.LENGTH, above=0)
    color: Triple | None = color(None, "Its colour")


@step(AddObject)
def add_object(settings: AddObject) -> Object:
    """Add a stand-in body, a simple solid or an empty."""
    name = settings.name or settings.kind.title()
    if settings.kind == "EMPTY":
        return settings.apply(objects.new_empty(name, (0, 0, 0), (settings.size or 1.0) / 2))
    body = BODIES[settings.kind][1]()
    scale = settings.size / np.ptp(body.vertices, axis=0).max() if settings.size else 1.0
    rig = _armature(name, scale) if body.groups else None
    skin = _mesh_object(f"{name} Body" if rig else name, body, scale, settings.color or _DEFAULT_PAINT)
    if rig:
        skin.parent = skin.modifiers.new("Armature", "ARMATURE").object = rig
    return settings.apply(rig or skin)


def _mesh_object(name: str, body: Body, scale: float, paint: Triple) -> Any:
    mesh: Any = rollback.created(bpy.data.meshes.new(name))
    mesh.from_pydata((np.array(body.vertices) * scale).tolist(), [], body.faces)
    finishes = sorted(set(body.finishes), key=lambda finish: (finish != PAINT, finish))
    for finish in finishes:
        mesh.materials.append(plain_material(name, paint) if finish == PAINT else trim_material(finish))
    mesh.polygons.foreach_set("material_index", [finishes.index(finish) for finish in body.finishes])
    mesh.shade_smooth()
    mesh.set_sharp_from_angle(angle=math.radians(25))
    made = objects.new_object(name, mesh)
    for group, vertices in body.groups.items():
        made.vertex_groups.new(name=group).add(vertices, 1.0, "REPLACE")
    return made


def _armature(name: str, scale: float) -> Any:
    rig: Any = objects.new_object(name, rollback.created(bpy.data.armatures.new(name)))
    rig.data.display_type = "STICK"
    layer_objects = context.view_layer().objects
    active, layer_objects.active = layer_objects.active, rig
    bpy.ops.object.mode_set(mode="EDIT")
    for bone_name, (parent, head, tail) in SKELETON.items():
        made = rig.data.edit_bones.new(bone_name)
        made.head, made.tail = np.multiply([head, tail], scale).tolist()
        made.parent = rig.data.edit_bones.get(parent)
    bpy.ops.object.mode_set(mode="OBJECT")
    layer_objects.active = active
    return rig
