"""Images that are made from arrays, and kept inside the file."""

import bpy
import numpy as np
from bpy.types import Image, Material

from ..core.arrays import Floats
from . import rollback
from .types import Struct


def packed_image(name: str, colours: Floats) -> Image:
    """From linear colours shaped (rows, columns, 3), with the bottom row first."""
    rows, columns, _ = colours.shape
    linear = colours.clip(0, 1)
    srgb = np.where(linear < 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
    image: Struct = rollback.created(bpy.data.images.new(name, columns, rows))
    image.pixels.foreach_set(np.dstack([srgb, np.ones((rows, columns))]).astype(np.float32).ravel())
    image.pack()
    packed: Image = image
    return packed


def image_nodes(material: Material) -> list[Struct]:
    """Those that have an image."""
    nodes: Struct = material.node_tree.nodes if material.node_tree else ()
    return [each for each in nodes if getattr(each, "image", None)]
