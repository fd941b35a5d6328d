"""Steps that add a stand-in object, or move, colour and parent any object."""

import math
from functools import partial
from typing import Any

import bpy
import numpy as np
from bpy.types import Collection, Material, Object
from mathutils import Euler, Matrix

from ...core.errors import SplineToolsError, suggest
from ...scene import context, objects, rollback
from ...scene.nodes import Shader, Tree
from ...scene.settings import (
    Settings,
    Unit,
    bone,
    choice,
    flag,
    number,
    object_name,
    owner,
    reference,
    text,
    vector,
)
from .bodies import BODIES
from .character import SKELETON
from .fields import Triple, color
from .solids import PAINT, TRIMS, Body
from .table import step

_TRIM = "splinetools_trim"
_DEFAULT_PAINT = (0.6, 0.05, 0.03)


class Placement(Settings):
    """What every step that adds or changes an object takes. What is not given stays as it is."""

    location: Triple | None = vector(None, "Where it is, from its parent")
    rotation: Triple | None = vector(None, "Its turn about X, Y and Z", unit=Unit.ANGLE)
    scale: Triple | None = vector(None, "Its scale along X, Y and Z", unit=Unit.NONE)
    parent: Object | None = reference(None, "The object that carries it")
    parent_bone: str | None = bone(None, "The parent's bone that carries it, at its tail", of="parent")
    collection: str | None = text(None, "The collection for it and its children, made if need be")
    hidden: bool | None = flag(None, "Leave it and its children out of the viewport, renders and exports")

    def check(self) -> None:
        if self.parent_bone and not self.parent:
            raise SplineToolsError("parent_bone needs a parent. Name the armature.")

    def apply(self, target: Object) -> Object:
        if self.parent:
            self._parent(target)
        for name in ("location", "scale"):
            if getattr(self, name):
                rollback.assign(target, name, getattr(self, name))
        if self.rotation:
            if target.rotation_mode not in ("XYZ", "QUATERNION"):
                rollback.assign(target, "rotation_mode", "XYZ")
            rollback.assign(target, "rotation_euler", self.rotation)
            rollback.assign(target, "rotation_quaternion", Euler(self.rotation).to_quaternion())
        for each in (target, *(child for child in target.children_recursive if not objects.is_helper(child))):
            if self.collection:
                _move(each, collection_named(self.collection))
            if self.hidden is not None:
                _hide(each, self.hidden)
        return target

    def _parent(self, target: Any) -> None:
        parent: Any = self.parent
        if parent == target or parent in target.children_recursive:
            raise SplineToolsError(f'"{parent.name}" cannot carry "{target.name}", which it moves with.')
        rollback.assign(target, "parent", parent)
        rollback.assign(target, "matrix_parent_inverse", Matrix())
        if self.parent_bone:
            rollback.assign(target, "parent_bone", pose_bone(parent, self.parent_bone).name)
        rollback.assign(target, "parent_type", "BONE" if self.parent_bone else "OBJECT")


def _hide(target: Object, hidden: bool) -> None:
    """By its eye in the Outliner. Disabled in the viewport, it would take its placed copies with it."""
    rollback.assign(target, "hide_render", hidden)
    if not hidden:
        rollback.assign(target, "hide_viewport", False)
    context.view_layer().update()
    if target.name in context.view_layer().objects:
        rollback.on_failure(partial(target.hide_set, target.hide_get()))
        target.hide_set(hidden)


def pose_bone(armature: Object, name: str) -> Any:
    bones: Any = armature.pose.bones if armature.pose else {}
    if name not in bones:
        raise SplineToolsError(f'"{armature.name}" has no bone "{name[:80]}". {suggest(name, bones.keys())}')
    return bones[name]


def collection_named(name: str) -> Collection:
    """In the scene, and made if need be."""
    root = context.scene().collection
    home = bpy.data.collections.get(name) or rollback.created(bpy.data.collections.new(name))
    objects.require_editable(home)
    if home not in root.children_recursive:
        root.children.link(home)
    return home


def _move(target: Object, home: Collection) -> None:
    before = list(target.users_collection)
    if home not in before:
        home.objects.link(target)
        rollback.on_failure(lambda: home.objects.unlink(target))
    for other in before:
        if other != home:
            other.objects.unlink(target)
            rollback.on_failure(lambda other=other: other.objects.link(target))  # type: ignore[misc]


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
        mesh.materials.append(_material(name, paint) if finish == PAINT else _trim(finish))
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


def _material(name: str, rgb: Triple, roughness: float = 0.55) -> Material:
    material = rollback.created(bpy.data.materials.new(name))
    material.diffuse_color, material.roughness = (*rgb, 1.0), roughness
    with Tree.of_material(material) as tree:
        surface = tree.node("ShaderNodeBsdfPrincipled", base_color=(*rgb, 1.0), roughness=roughness)
        tree.node("ShaderNodeOutputMaterial", surface.out(Shader))
    return material


def _trim(finish: str) -> Material:
    """One for the whole file."""
    for material in bpy.data.materials:
        if material.get(_TRIM) == finish:
            return material
    material = _material(finish, *TRIMS[finish])
    material[_TRIM] = finish
    return material


class _OfObject(Settings):
    """A base of its own, since a dataclass wants what is required before what has a default."""

    object: Object = owner("The object to change")


class SetObject(Placement, _OfObject):
    color: Triple | None = color(None, "A colour, in place of its first material")


@step(SetObject)
def set_object(settings: SetObject) -> None:
    """Move, parent, colour or hide an object."""
    target = settings.apply(settings.object)
    if settings.color:
        if not hasattr(target.data, "materials"):
            raise SplineToolsError(f'"{target.name}" has no surface to colour. Choose a mesh.')
        data, material = objects.own_data(target), _material(target.name, settings.color)
        if not data.materials:
            data.materials.append(None)
            rollback.on_failure(data.materials.clear)
        rollback.assign(target.material_slots[0], "material", material)
