"""Puts a sample into the scene."""

import math

import bpy
import numpy as np
from bpy.types import ArmatureModifier, Object

from ..blender import context, keys, objects, rollback
from ..blender.keys import Keys
from ..blender.types import Struct
from ..core.arrays import Triple
from ..core.rotations import continuous_quaternions
from .bodies import BODIES
from .character import SKELETON
from .cycle import SECONDS, walk_cycle
from .paint import plain_material, trim_material
from .solids import GROUNDS, PAINT, Body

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
        _stash_cycle(rig, scale)
    return rig or skin


def _stash_cycle(rig: Struct, scale: float) -> None:
    """In a muted NLA track, as an importer leaves clips, so that it stands still until it is to walk."""
    frames = np.arange(max(round(SECONDS * context.frame_rate()), 8) + 1.0)
    turns, shifts = walk_cycle(frames / frames[-1])
    curves = []
    for name, turn in turns.items():
        rest, path = np.array(rig.data.bones[name].matrix_local)[:3, :3], rig.pose.bones[name].path_from_id
        own = rest.T @ turns.get(SKELETON[name].parent, np.eye(3)).swapaxes(-1, -2) @ turn @ rest
        channels = {"rotation_quaternion": continuous_quaternions(own, np.eye(4)[0])}
        channels |= {} if SKELETON[name].parent else {"location": shifts @ rest * scale}
        for channel, values in channels.items():
            curves += [
                (path(channel), n, name, Keys.through(frames + 1, each)) for n, each in enumerate(values.T)
            ]
    action = rollback.created(bpy.data.actions.new(f"{rig.name} Walk"))
    keys.assign_action(rig, action)
    keys.fill_action(rig, curves)
    track = rig.animation_data.nla_tracks.new()
    track.name, track.mute = "Walk", True
    track.strips.new(action.name, 1, action)
    keys.assign_action(rig, None)


def _mesh_object(name: str, body: Body, scale: float, paint: Triple) -> Object:
    mesh = rollback.created(bpy.data.meshes.new(name))
    mesh.from_pydata((np.array(body.vertices) * scale).tolist(), [], body.faces)
    finishes = sorted(set(body.finishes), key=lambda finish: (finish != PAINT, finish))
    for finish in finishes:
        mesh.materials.append(plain_material(name, paint) if finish == PAINT else trim_material(finish))
    mesh.polygons.foreach_set("material_index", [finishes.index(finish) for finish in body.finishes])
    mesh.shade_smooth()
    if not GROUNDS.keys() >= set(finishes):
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
