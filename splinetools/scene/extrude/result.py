"""What an extrusion and a placement share: a mesh object that is made from a path, and made again."""

from collections.abc import Iterable
from typing import Any

import bpy
from bpy.types import ID, Object

from ...core.digest import digest
from ...core.sweep.surface import MeshArrays
from .. import meshes, objects, rollback
from ..path import path_inputs, path_state
from ..recipe import Recipe
from ..tool import S, Tool
from .freezing import freeze
from .materials import Slots, fill_slots


class MeshAlongPath(Tool[S]):
    makes_object = True
    order = 40

    def make(self, settings: S, name: str, path: Object) -> Object:
        owner = objects.new_object(name, rollback.created(bpy.data.meshes.new(name)), beside=path)
        Recipe.add(owner, self, settings).build()
        return owner

    def store(
        self, recipe: Recipe[S], arrays: MeshArrays, slots: Slots, attributes: meshes.Attributes
    ) -> None:
        """Writes the mesh. An earlier one could not be brought back, so it is replaced last of all."""
        mesh = objects.own_data(recipe.owner)
        layout = digest(arrays.layout(), sorted(attributes))

        def write() -> None:
            same_layout = layout == recipe.recall("layout") and not self.edited_by_hand(recipe)
            if mesh.shape_keys:
                recipe.owner.shape_key_clear()
            fill_slots(recipe, slots)
            contents = meshes.write_mesh(mesh, arrays, attributes, same_layout)
            recipe.remember(layout=layout, contents=contents, groups=len(recipe.owner.vertex_groups))

        if recipe.recall("layout"):
            rollback.on_success(write)
        else:
            write()

    def edited_by_hand(self, recipe: Recipe[S]) -> bool:
        owner = recipe.owner
        if owner.mode == "EDIT" or len(owner.vertex_groups) > recipe.recall("groups", 0):
            return True
        return bool(meshes.contents(owner.data) != recipe.recall("contents"))

    def inputs(self, recipe: Recipe[S]) -> Iterable[ID | None]:
        path = recipe.stored.path
        return path_inputs(path) if path else ()

    def state(self, recipe: Recipe[S]) -> object:
        settings: Any = recipe.settings
        return path_state(settings.path, settings.spline)

    def freeze(self, recipe: Recipe[S], frames: range) -> None:
        freeze(recipe.owner, frames)
