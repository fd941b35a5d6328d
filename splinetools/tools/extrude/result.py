"""What an extrusion and a placement share: a mesh object that is made from a path, and made again."""

from collections.abc import Iterator
from typing import Any

import bpy
from bpy.types import ID, Object

from ...blender import meshes, objects, rollback
from ...blender.nodes.modifiers import find_modifier
from ...blender.shape_keys import freeze_modifiers
from ...core.arrays import transform
from ...core.digest import digest
from ...core.path import Path
from ...core.sweep.surface import MeshArrays
from ...engine.inputs import Input
from ...engine.recipe import Recipe
from ...engine.tool import S, Tool
from ..path import path_inputs, read_path
from . import instances, moving
from .slots import Slots, fill_slots
from .space import into_own_space, note_landmarks, note_move, note_path
from .written import Written, is_edited, means_of, note_written


class MeshAlongPath(Tool[S]):
    makes_object = True

    def make(self, settings: S, name: str, path: Object) -> Object:
        owner = objects.new_object(name, rollback.created(bpy.data.meshes.new(name)), beside=path)
        Recipe.add(owner, self, settings).build()
        return owner

    def sync(self, recipe: Recipe[S]) -> None:
        note_move(recipe)

    def path_for(self, recipe: Recipe[S]) -> Path:
        """The path to build on."""
        settings: Any = recipe.settings
        path = read_path(settings.path, settings.spline)
        note_path(recipe, path)
        return path

    def store(
        self, recipe: Recipe[S], arrays: MeshArrays, slots: Slots, attributes: meshes.Attributes
    ) -> None:
        """Writes the mesh. An earlier one could not be brought back, so it is replaced last of all."""
        mesh = objects.own_data(recipe.owner)
        layout = digest(arrays.layout(), sorted(attributes))
        matrix = None if moving.RING in attributes else into_own_space(recipe)
        written = Written.of(recipe)
        same_layout = layout == written.layout and not self.edited_by_hand(recipe)

        def write() -> None:
            if mesh.shape_keys:
                recipe.owner.shape_key_clear()
            fill_slots(recipe, slots)
            contents = meshes.write_mesh(mesh, arrays, attributes, same_layout, matrix)
            means = means_of(arrays.positions())
            note_written(recipe, contents, means if matrix is None else transform(matrix, means))
            note_landmarks(recipe)
            written.layout, written.groups = layout, len(recipe.owner.vertex_groups)

        if written.layout:
            rollback.on_success(write)
        else:
            write()

    def edited_by_hand(self, recipe: Recipe[S]) -> bool:
        return is_edited(recipe)

    def written(self, recipe: Recipe[S]) -> tuple[ID | None, tuple[str, ...]]:
        return recipe.owner.data, ("layout", "contents", "unplaced", "means", "landmarks", "slots")

    def inputs(self, recipe: Recipe[S]) -> Iterator[Input]:
        yield from path_inputs(recipe.settings.values()["path"])

    def freeze(self, recipe: Recipe[S], frames: range) -> None:
        """On a path that stands still, the result is plain already."""
        owner = recipe.owner
        if modifier := find_modifier(owner, moving.GROUP) or find_modifier(owner, instances.MOVING):
            dropped = (*moving.ATTRIBUTES, *instances.ATTRIBUTES)
            freeze_modifiers(owner, [modifier], frames, dropped, prepare=instances.realize)
            rollback.assign(owner, "instance_type", "NONE")
