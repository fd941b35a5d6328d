"""Where an object is, what carries it and whether it shows; and `set_object`, which changes that."""

import re
from functools import partial

import bpy
from bpy.types import Collection, Object, PoseBone
from mathutils import Euler, Matrix

from ...blender import context, objects, rollback
from ...core.arrays import Triple
from ...core.errors import SplineToolsError, suggest
from ...engine.settings import Settings, Unit, bone, flag, owner, reference, text, vector
from ...samples.paint import plain_material
from .fields import color
from .table import step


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
            self._parent(target, self.parent)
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

    def _parent(self, target: Object, parent: Object) -> None:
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


def pose_bone(armature: Object, name: str) -> PoseBone:
    bones = {each.name: each for each in armature.pose.bones} if armature.pose else {}
    if name not in bones:
        raise SplineToolsError(f'"{armature.name}" has no bone "{name[:80]}". {suggest(name, bones.keys())}')
    return bones[name]


def collection_named(name: str) -> Collection:
    """In the scene, and made if need be. One that only another scene has is left to that scene."""
    root, home = context.scene().collection, bpy.data.collections.get(name)
    scenes = [each for each in bpy.data.scenes if home in each.collection.children_recursive]
    if scenes and context.scene() not in scenes:
        home = numbered_collection(name)
    home = home or rollback.created(bpy.data.collections.new(name))
    objects.require_editable(home)
    if home not in root.children_recursive:
        root.children.link(home)
    return home


def numbered_collection(name: str) -> Collection | None:
    """The scene's own of that name, to which Blender has added a number if the name was taken."""
    own = {each.name: each for each in context.scene().collection.children_recursive}
    numbered = (own[each] for each in own if re.fullmatch(rf"{re.escape(name)}\.\d+", each))
    return own.get(name) or next(numbered, None)


def _move(target: Object, home: Collection) -> None:
    before = list(target.users_collection)
    if home not in before:
        home.objects.link(target)
        rollback.on_failure(lambda: home.objects.unlink(target))
    for other in before:
        if other != home:
            other.objects.unlink(target)
            rollback.on_failure(partial(other.objects.link, target))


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
        data, material = objects.own_data(target), plain_material(target.name, settings.color)
        if not data.materials:
            data.materials.append(None)
            rollback.on_failure(data.materials.clear)
        rollback.assign(target.material_slots[0], "material", material)
