"""Copies of materials, changed as far as an exporter needs to carry them."""

import re
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Image, Material

from ..blender.images import image_nodes, packed_image
from ..blender.types import Struct
from ..tools.extrude.procedural import as_texture


def portable(material: Material) -> Material:
    copy: Struct = material.copy()
    for key in list(copy.keys()):
        del copy[key]
    socket = _base_colour(copy)
    if socket and (texture := as_texture(material, socket)) is not None:
        node = copy.node_tree.nodes.new("ShaderNodeTexImage")
        node.image = packed_image(f"{material.name} Markings", texture)
        copy.node_tree.links.new(node.outputs[0], socket)
    made: Material = copy
    return made


def _base_colour(material: Struct) -> Struct:
    nodes = material.node_tree.nodes if material.node_tree else ()
    shaders = (each for each in nodes if each.type == "BSDF_PRINCIPLED" and each.outputs[0].links)
    return next((each.inputs["Base Color"] for each in shaders), None)


class FbxMaterials:
    """That exporter sees an image only if it feeds the shader directly, and embeds one for each file name."""

    def __init__(self) -> None:
        self._images: dict[Image, Image] = {}

    def __call__(self, material: Material) -> Material:
        copy: Struct = portable(material)
        if (socket := _base_colour(copy)) and (source := _image_behind(socket)):
            copy.node_tree.links.new(source, socket)
        for node in image_nodes(copy):
            if node.image not in self._images:
                self._images[node.image] = self._embeddable(node.image)
            node.image = self._images[node.image]
        made: Material = copy
        return made

    def _embeddable(self, image: Struct) -> Image:
        if image.is_dirty or (image.source == "GENERATED" and not image.packed_file):
            copy: Struct = bpy.data.images.new(image.name, *image.size, alpha=True)
            copy.colorspace_settings.name = image.colorspace_settings.name
            pixels = np.empty(len(image.pixels), np.float32)
            image.pixels.foreach_get(pixels)
            copy.pixels.foreach_set(pixels)
            copy.pack()
        else:
            copy = image.copy() if image.packed_file else image
        if copy != image:
            stem = re.sub(r"\W+", "_", Path(image.name).stem)
            kinds = (suffix for start, suffix in _SUFFIXES.items() if copy.packed_file.data.startswith(start))
            suffix = next(kinds, Path(image.filepath).suffix)
            copy.name = f"{stem}_{len(self._images) + 1}"
            copy.filepath_raw = f"//{copy.name}{suffix}"
        embeddable: Image = copy
        return embeddable


_SUFFIXES = {b"\x89PNG": ".png", b"\xff\xd8": ".jpg"}


def _image_behind(socket: Struct) -> Struct:
    """The output of the nearest image that its colour comes from."""
    links = list(socket.links)
    for link in links:  # The list grows as it is walked.
        if getattr(link.from_node, "image", None):
            return link.from_socket
        links += [each for feed in link.from_node.inputs if feed.type == "RGBA" for each in feed.links]
    return None
