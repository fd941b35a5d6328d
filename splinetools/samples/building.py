"""Puts a sample into the scene."""

import math

import bpy
import numpy as np
from bpy.types import ArmatureModifier, Object

from ..blender import context, objects, rollback
from ..core.arrays import Triple
from .bodies import BODIES
from .character import SKELETON
from .paint import plain_material, trim_material
from .solids import PAINT, Body

_DEFAULT_PAINT = (0.6, 0.05, 0.03)


def add_sample(kind: str, name: str, size: float | None = None, paint: Triple | None = None) -> Object:
    """One of `BODIES`, at the origin, with `size` as its longest side. Of a character, returns the rig."""
    body = BODIES[kind][1]()
    scale = size / np.ptp(body.vertices, axis=0).max() if size else 1.0
    rig = _armature(name, scale) if body.groups else None
    skin = _mesh_object(f"{name} Body" if rig else name, body, scale, paint or _DEFAULT_PAINT)
    if rig:
        modifier = skin.modifiers.new("Armature", "ARMATURE")
        assert isinstance(modifier, ArmatureModifier)
        skin.parent = modifier.object = rig
    return rig or skin


def _mesh_object(name: str, body: Body, scale: float, paint: Triple) -> Object:
    mesh = rollback.created(bpy.data.meshes.new(name))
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


def _armature(name: str, scale: float) -> Object:
    armature = rollback.created(bpy.data.armatures.new(name))
    rig = objects.new_object(name, armature)
    armature.display_type = "STICK"
    layer_objects = context.view_layer().objects
    active, layer_objects.active = layer_objects.active, rig
    bpy.ops.object.mode_set(mode="EDIT")
    for bone_name, (parent, head, tail) in SKELETON.items():
        made = armature.edit_bones.new(bone_name)
        made.head, made.tail = np.multiply([head, tail], scale).tolist()
        made.parent = armature.edit_bones.get(parent)
    bpy.ops.object.mode_set(mode="OBJECT")
    layer_objects.active = active
    return rig
