"""One object of the user's, sampled over the clip: its place, its bones, its mesh and its instances."""

from dataclasses import dataclass
from functools import cached_property

import bpy
import numpy as np
from bpy.types import ID, Depsgraph, Object
from mathutils import Matrix

from ..blender.dependencies import Part, changes_over_time, place_of, shape_of
from ..blender.keys import assign_action, find_fcurve, slot_of
from ..blender.meshes import attribute_sums
from ..blender.sampling import as_array
from ..blender.types import Struct
from ..core.arrays import Floats
from ..core.digest import digest
from ..core.morph_basis import TOLERANCE
from ..engine.recipe import recipes_of
from ..tools.ocean.tool import OCEAN
from . import skins
from .choosing import SURFACES, parent_of, rendered_on
from .clip import Clip
from .surfaces import Keyed, Morphed, Surface, take_materials

_ENDLESS_TOLERANCE = 0.1  # The cells of a sea to the horizon are so large that they miss the waves by more.

Address = tuple[int, ...]
"""Tells an instance from the others of its object, on every frame."""


class Shared:
    """The data that is made for the export. Copies of one mesh get the same."""

    def __init__(self, clip: Clip, metres: float) -> None:
        self.clip, self.metres = clip, metres
        self.scaling = np.diag([metres, metres, metres, 1.0])
        self.names: dict[ID, str] = {}
        self.surfaces: list[Surface] = []
        self.by_address: dict[object, Surface] = {}
        """Good for one evaluation only."""
        self._by_contents: dict[str, Surface] = {}

    def surface(self, shown: Struct, moves: bool) -> tuple[Surface, bool]:
        """With whether it is the first of its kind, which is the one to sample."""
        address = shown.data.as_pointer(), moves, *(each.material for each in shown.material_slots)
        if shown.type == "MESH" and address in self.by_address:
            return self.by_address[address], False
        mesh, name = _mesh_of(shown), shown.data.name or shown.name
        if moves:
            is_endless = any(each.values["horizon"] for each in recipes_of(shown.original, OCEAN))
            tolerance = _ENDLESS_TOLERANCE if is_endless else TOLERANCE
            surface: Surface = Morphed(shown.name, mesh, self.scaling, self.clip, tolerance)
        else:
            surface = Surface(name, mesh, self.scaling)
        twin = surface if moves else self._by_contents.setdefault(_contents(mesh), surface)
        if twin is surface:
            self.enter(surface)
        self.by_address[address] = twin
        return twin, twin is surface

    def enter(self, surface: Surface) -> Surface:
        self.surfaces.append(surface)
        self.names[surface.mesh] = surface.name
        return surface

    def device(self, shown: Struct) -> ID:
        """A camera or a light, as it is on this frame."""
        now = shown.data
        copy = now.original.copy()
        copy.animation_data_clear()
        if shown.type == "CAMERA" and copy.type != "ORTHO":  # Neither format has panoramas.
            copy.type = "PERSP"
        for name, power in _MEASURES[shown.type].items():
            if hasattr(now, name):
                is_sun = name == "energy" and now.type == "SUN"
                setattr(copy, name, getattr(now, name) * self.metres ** (0 if is_sun else power))
        self.names[copy] = now.name
        device: ID = copy
        return device


_MEASURES = {
    "CAMERA": {"lens": 0, "clip_start": 1, "clip_end": 1, "ortho_scale": 1},
    "LIGHT": {"energy": 2, "cutoff_distance": 1, "shadow_soft_size": 1},
}
"""With the power of a length that each is."""


def _mesh_of(shown: Object, **options: Struct) -> Struct:
    try:
        mesh = bpy.data.meshes.new_from_object(shown, **options)
    except RuntimeError:  # A curve or a metaball with no surface.
        return bpy.data.meshes.new(shown.name)
    take_materials(mesh, shown)
    return mesh


def _always_in_viewports(owner: Object) -> Object:
    """Itself, or a copy. Blender leaves out the instances of an object while its keys hide it."""
    if not find_fcurve(owner, "hide_viewport"):
        return owner
    copy: Struct = owner.copy()
    assign_action(copy, copy.animation_data.action.copy(), slot_of(owner))
    curve: Struct = find_fcurve(copy, "hide_viewport")
    curve.mute, copy.hide_viewport = True, False
    stand_in: Object = copy
    return stand_in


def _contents(mesh: Struct) -> str:
    normals = np.empty(3 * len(mesh.loops) * mesh.has_custom_normals, np.float32)
    if len(normals):
        mesh.corner_normals.foreach_get("vector", normals)
    materials = [each and each.session_uid for each in mesh.materials]
    return digest(attribute_sums(mesh), len(mesh.vertices), len(mesh.polygons), normals, materials)


@dataclass
class Instance:
    data: ID
    matrices: Floats
    """In its object's space. While it is absent, its size is 0."""
    surface: Surface | None = None
    """If this is the instance that is sampled for it."""
    samples: int = 0


class Subject:
    def __init__(self, owner: Object, is_shown: bool, shared: Shared) -> None:
        """One that is not shown only carries others."""
        self.owner, self.is_shown, self._shared = owner, is_shown, shared
        self.source = _always_in_viewports(owner)
        """What its geometry is read from."""
        self.armature: Object | None = None
        self.is_rendered = rendered_on(owner, shared.clip.frames)
        """On each frame, if it comes and goes. It then shrinks to nothing, which a skin cannot."""
        if not (is_shown and owner.type in (*SURFACES, "EMPTY") and self.is_rendered.any()):
            self.is_rendered = np.array([True])
        if skin := is_shown and self.is_rendered.all() and skins.skin_of(owner):
            self.armature, self.source = skin.object, self.source.copy()
            self.source.modifiers.remove(self.source.modifiers[skin.name])
        self.bones = skins.real_bones(owner) if owner.type == "ARMATURE" else []
        self.parts = [Part(owner), *(place_of(owner, each.name) for each in self.bones)]
        self.is_carried = not self.bones and skins.is_carried(owner) and owner.parent == parent_of(owner)
        self.travels = not self.is_carried and changes_over_time(self.parts)
        self.deforms = is_shown and not self.bones and changes_over_time([shape_of(self.source)])
        self.parts += [shape_of(self.source)] * is_shown
        self.data: Struct = None
        self.surface: Surface | None = None
        self.instances: dict[Address, Instance] = {}
        self._matrices: list[Matrix] = []
        self.lenses: list[float] = []
        self._has_own_mesh = False

    def start(self, depsgraph: Depsgraph) -> None:
        """On the first frame."""
        shown, shared = self.source.evaluated_get(depsgraph), self._shared
        if self.owner.type == "ARMATURE":
            self.data = skins.skeleton_of(self.owner, shared.metres)
            shared.names[self.data] = self.owner.name
        elif self.is_shown and shown.type in _MEASURES:
            self.data = shared.device(shown)
        elif self.is_shown and shown.type in SURFACES:
            surface, is_first = self._surface(shown, depsgraph)
            self.surface = surface if is_first else None
            self._has_own_mesh = len(surface.mesh.vertices) > 0
            is_hidden = self.owner.instance_type != "NONE" and not self.owner.show_instancer_for_render
            self.data = surface.mesh if surface.mesh.polygons and not is_hidden else None
        self.place(depsgraph)

    def _surface(self, shown: Object, depsgraph: Depsgraph) -> tuple[Surface, bool]:
        shared = self._shared
        matrix = shared.scaling
        if self.armature:
            matrix = matrix @ skins.in_armature_space(self.owner, self.armature, depsgraph)
        if Keyed.suits(self.source):
            surface: Surface = Keyed(self.source, matrix, depsgraph)
        elif self.armature:
            mesh = _mesh_of(shown, preserve_all_data_layers=True, depsgraph=depsgraph)
            name = self.owner.name
            surface = (
                Morphed(name, mesh, matrix, shared.clip) if self.deforms else Surface(name, mesh, matrix)
            )
        else:
            return shared.surface(shown, self.deforms)
        if self.armature:
            skins.keep_deforming_groups(bpy.data.objects.new("Skin", surface.mesh), self.armature)
        return shared.enter(surface), True

    def place(self, depsgraph: Depsgraph) -> None:
        shown: Struct = self.owner.evaluated_get(depsgraph)
        if self.travels or not self._matrices:
            own = (
                shown.matrix_parent_inverse @ shown.matrix_basis
                if self.is_carried
                else shown.matrix_world.copy()
            )
            self._matrices += [own, *(shown.pose.bones[each.name].matrix.copy() for each in self.bones)]
        if self.data and shown.type == "CAMERA":
            self.lenses.append(shown.data.lens)

    @cached_property
    def matrices(self) -> Floats:
        """For each frame, its own and then its bones'. Its own is in the world, unless it is carried."""
        return as_array(self._matrices).reshape(-1, 1 + len(self.bones), 4, 4)

    def place_instance(self, instance: Struct, row: int, sample: int | None, depsgraph: Depsgraph) -> None:
        """`sample` is the number of this frame among those on which meshes are sampled."""
        shown, address = instance.object, tuple(instance.persistent_id)
        is_itself = shown.original == self.source and self.source.type != "MESH" and self._has_own_mesh
        if shown.type not in ("MESH", "LIGHT") or (is_itself and address[:2] == (0, 2**31 - 1)):
            return  # Blender lists the surface of a curve as its first instance.
        if address not in self.instances:
            matrices = np.zeros((len(self._shared.clip.frames) if self.deforms else 1, 4, 4))
            matrices[:, 3, 3] = 1
            if shown.type == "LIGHT":
                self.instances[address] = Instance(self._shared.device(shown), matrices)
            else:
                surface, is_first = self._shared.surface(shown, self.deforms)
                self.instances[address] = Instance(surface.mesh, matrices, surface if is_first else None, 1)
        known = self.instances[address]
        known.matrices[row] = instance.parent.matrix_world.inverted_safe() @ instance.matrix_world
        if sample is not None:
            self.catch_up(known, sample, depsgraph)
            if known.surface and known.samples == sample:
                known.surface.add(shown, depsgraph)
                known.samples += 1

    @staticmethod
    def catch_up(instance: Instance, samples: int, depsgraph: Depsgraph) -> None:
        """Its mesh stood still while it was absent."""
        while instance.surface and instance.samples < samples:
            instance.surface.add(None, depsgraph)
            instance.samples += 1
