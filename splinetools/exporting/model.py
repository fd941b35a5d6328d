"""What an export holds, whatever its format. Lengths are metres, and Z is up."""

from dataclasses import dataclass, field

import numpy as np
from bpy.types import ID

from ..core.arrays import Floats
from ..core.morph_basis import Morph


@dataclass(eq=False)
class Deformation:
    """The morph targets of one mesh."""

    weights: Floats  # (frames, targets)
    morph: Morph | None = None
    """None if the targets are the mesh's own shape keys."""
    tile: float = 0.0
    """The length over which the mesh repeats in X and Y, if it does."""


@dataclass(eq=False)
class Node:
    name: str
    world: Floats
    """Shaped (frames, 4, 4). What stands still has one frame."""
    parent: "Node | None" = None
    data: ID | None = None
    """A mesh, an armature, a camera or a light that was made for the export."""
    is_bone: bool = False
    armature: "Node | None" = None
    """That of a bone, or the one that a mesh is skinned to."""
    between: Floats | None = None
    """If it spins: its own motion since each frame but the last, shaped (frames - 1, steps, 4, 4)."""
    lens: Floats | None = None
    """A camera's focal length on each frame, if it changes."""
    extras: dict[str, object] = field(default_factory=dict)


@dataclass
class Model:
    nodes: list[Node]
    duration: float
    """In seconds. The keys of any one value are spread evenly over it."""
    clip: str
    names: dict[ID, str]
    """What the data-blocks that were made for it are called in the file."""
    deformations: dict[ID, Deformation]


def at_origin() -> Floats:
    return np.eye(4)[None]
