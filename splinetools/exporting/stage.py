"""A scratch scene that holds a model at rest, for Blender's exporters."""

import re
from collections.abc import Callable

import bpy
import numpy as np
from bpy.types import ID, Material, Mesh

from ..blender import context, window
from ..blender.images import image_nodes
from ..blender.types import Struct
from ..core.arrays import Floats
from ..core.errors import SplineToolsError
from .model import Model, Node

_LABEL = "splinetools~{}~"
_ANY_LABEL = re.compile(_LABEL.format(r"(\d+)"))


class Stage:
    """The user's data-blocks hold the real names. These carry labels, which are replaced in the file."""

    def __init__(self, model: Model, portable: Callable[[Material], Material]) -> None:
        self.scene: Struct = bpy.data.scenes.new("Export")
        home = context.scene()
        self.scene.render.fps, self.scene.render.fps_base = home.render.fps, home.render.fps_base
        self._names: list[str] = []
        self._nodes: dict[str, Node] = {}
        self._bones = {(each.armature, each.name): each for each in model.nodes if each.is_bone}
        self.scene.name = self._label(home.name)
        self.objects: dict[Node, Struct] = {each: self._add(each) for each in model.nodes if not each.is_bone}
        blocks = dict.fromkeys(each.data for each in model.nodes if each.data)
        for block in blocks:
            block.name = self._label(model.names[block])
        self._dress([each for each in blocks if isinstance(each, Mesh)], portable)
        for node, made in self.objects.items():
            self._attach(node, made)
        self.scene.view_layers[0].update()
        self.rest = {each: self._rest_of(each) for each in model.nodes}

    def _label(self, name: str) -> str:
        self._names.append(name)
        return _LABEL.format(len(self._names) - 1)

    def named(self, text: str) -> str:
        return _ANY_LABEL.sub(lambda found: self._names[int(found[1])], text)

    def node_called(self, name: str, above: Node | None) -> Node | None:
        """`above` is its parent in the file, which tells whose bone it is."""
        armature = above.armature if above and above.is_bone else above
        return self._nodes.get(name) or self._bones.get((armature, name))

    def _add(self, node: Node) -> ID:
        made = bpy.data.objects.new(self._label(node.name), node.data)
        self.scene.collection.objects.link(made)
        self._nodes[made.name] = node
        return made

    def _attach(self, node: Node, made: Struct) -> None:
        parent = node.parent
        if parent and parent.is_bone and parent.armature:
            made.parent, made.parent_type, made.parent_bone = (
                self.objects[parent.armature],
                "BONE",
                parent.name,
            )
        elif parent:
            made.parent = self.objects[parent]
        if node.armature:
            made.modifiers.new("Armature", "ARMATURE").object = self.objects[node.armature]

    def _dress(self, meshes: list[Struct], portable: Callable[[Material], Material]) -> None:
        used = dict.fromkeys(each for mesh in meshes for each in mesh.materials if each)
        copies = {each: portable(each) for each in used}
        for material, copy in copies.items():
            if copy != material:
                copy.name = self._label(material.name)
        for mesh in meshes:
            for index, material in enumerate(mesh.materials):
                mesh.materials[index] = copies.get(material)
            if not mesh.uv_layers and any(each and image_nodes(each) for each in mesh.materials):
                # A texture is invalid without them. Blender shows its first pixel.
                mesh.uv_layers.new(do_init=False)

    def _rest_of(self, node: Node) -> Floats:
        made = self.objects[node.armature if node.is_bone and node.armature else node]
        world = np.array(made.evaluated_get(self.scene.view_layers[0].depsgraph).matrix_world)
        return world @ np.array(made.data.bones[node.name].matrix_local) if node.is_bone else world

    def run(self, exporter: str, **options: object) -> None:
        operators: Struct = bpy.ops.export_scene
        if exporter not in dir(operators):
            raise SplineToolsError(
                f"Blender's {exporter.upper()} add-on is off. Enable it in the Preferences."
            )
        with window.pretending(self.scene):
            getattr(operators, exporter)(**options)
