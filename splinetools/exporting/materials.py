"""Materials, changed as far as an exporter needs to carry them."""

import re
from collections import defaultdict
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Image, Material
from bpy_extras import node_shader_utils

from ..blender.images import packed_image
from ..blender.types import Struct
from ..tools.extrude.procedural import as_texture

_VALUES = (
    "base_color", "specular", "roughness", "metallic", "alpha", "emission_color", "emission_strength",
)  # fmt: skip
_TEXTURES = (*_VALUES, "normalmap")
_CARRIED, _CONSTANT = ("TEX_IMAGE", "VERTEX_COLOR", "GROUP"), ("RGB", "VALUE", "REROUTE")
_IN_VIEWPORT = {"Base Color": "diffuse_color", "Roughness": "roughness", "Metallic": "metallic"}
_SUFFIXES = {b"\x89PNG": ".png", b"\xff\xd8": ".jpg"}


def portable(material: Material) -> Material:
    """Itself, unless it has nodes that no format holds. A road's markings become an image."""
    socket = _base_colour(material)
    texture = as_texture(material, socket) if socket else None
    if texture is None and not _procedural_links(material):
        return material
    copy: Struct = material.copy()
    tree = copy.node_tree
    if texture is not None:
        node = tree.nodes.new("ShaderNodeTexImage")
        node.image = packed_image(f"{material.name} Markings", texture)
        tree.links.new(node.outputs[0], _base_colour(copy))
    # Left in, they would arrive white and dull, after a search that can take the exporter minutes.
    for link in _procedural_links(copy):
        socket = link.to_socket
        tree.links.remove(link)
        if name := _IN_VIEWPORT.get(socket.name):
            shown, rna = getattr(copy, name), copy.bl_rna.properties[name]
            if not np.allclose(shown, rna.default_array if rna.is_array else rna.default):
                socket.default_value = shown
    made: Material = copy
    return made


def _procedural_links(material: Struct) -> list[Struct]:
    """Those into a Principled BSDF that are worked out by nodes, from no image and no colour attribute."""
    links = list(material.node_tree.links) if material.node_tree else []
    feeds = defaultdict(list)
    for link in links:
        feeds[link.to_node].append(link)

    def is_procedural(last: Struct) -> bool:
        found, nodes = [last], set()
        for link in found:  # The list grows as it is walked.
            node = link.from_node
            if node.type in _CARRIED or (node.type == "ATTRIBUTE" and link.from_socket.name == "Color"):
                return False
            found += [] if node in nodes else feeds[node]
            nodes.add(node)
        return any(each.type not in _CONSTANT for each in nodes)

    return [each for each in links if each.to_node.type == "BSDF_PRINCIPLED" and is_procedural(each)]


def _base_colour(material: Struct) -> Struct:
    nodes = material.node_tree.nodes if material.node_tree else ()
    shaders = (each for each in nodes if each.type == "BSDF_PRINCIPLED" and each.outputs[0].links)
    return next((each.inputs["Base Color"] for each in shaders), None)


class FbxMaterials:
    """That exporter sees an image only if it feeds the shader directly, and embeds one for each file name."""

    def __init__(self) -> None:
        self._images: dict[Image, Image] = {}

    def __call__(self, material: Material) -> Material:
        wrapper: Struct = node_shader_utils.PrincipledBSDFWrapper
        source, made = portable(material), bpy.data.materials.new(material.name)
        old, new = wrapper(source, is_readonly=True), wrapper(made, is_readonly=False)
        for name in _VALUES:
            value = getattr(old, name)
            setattr(new, name, value[:3] if name.endswith("color") else value)
        for name in _TEXTURES:
            if (texture := getattr(old, f"{name}_texture")) and texture.image:
                copy = getattr(new, f"{name}_texture")
                copy.copy_mapping_from(texture)
                copy.image, copy.extension = self._embedded(texture.image), texture.extension
                new.normalmap_strength = old.normalmap_strength
        if (socket := _base_colour(source)) and (image := _image_behind(socket)):
            new.base_color, new.base_color_texture.image = (1, 1, 1), self._embedded(image)
        return made

    def _embedded(self, image: Image) -> Image:
        if image not in self._images:
            self._images[image] = self._embeddable(image)
        return self._images[image]

    def _embeddable(self, image: Struct) -> Image:
        if image.is_dirty or (image.source == "GENERATED" and not image.packed_file):
            copy: Struct = bpy.data.images.new(image.name, *image.size, alpha=True)
            copy.colorspace_settings.name = image.colorspace_settings.name
            pixels = np.empty(len(image.pixels), np.float32)
            image.pixels.foreach_get(pixels)
            copy.pixels.foreach_set(pixels)
            copy.pack()
        else:
            copy = image.copy()  # Setting it into a material may change its colour space.
        if copy.packed_file:
            stem = re.sub(r"\W+", "_", Path(image.name).stem)
            kinds = (suffix for start, suffix in _SUFFIXES.items() if copy.packed_file.data.startswith(start))
            suffix = next(kinds, Path(image.filepath).suffix)
            copy.name = f"{stem}_{len(self._images) + 1}"
            copy.filepath_raw = f"//{copy.name}{suffix}"
        embeddable: Image = copy
        return embeddable


def _image_behind(socket: Struct) -> Struct:
    """The nearest image that its colour comes from."""
    links = list(socket.links)
    for link in links:  # The list grows as it is walked.
        if getattr(link.from_node, "image", None):
            return link.from_node.image
        links += [each for feed in link.from_node.inputs if feed.type == "RGBA" for each in feed.links]
    return None
