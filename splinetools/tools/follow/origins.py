"""Keeps a model of several keyed parts assembled through Set Origin.

Blender moves the mesh one way, and makes up for that in values which the keys then override: the object's
location, and the channels of its children.
"""

from collections.abc import Iterable

import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...blender import context, rollback
from ...blender.keys import find_fcurve
from ...blender.meshes import landmarks_of
from ...blender.types import mesh_of
from ...core.arrays import Floats, is_image, translation
from ...engine.memory import Memory
from ...engine.recipe import AnyRecipe
from .layers import layers_of
from .resting import rotation_at_rest


class Assembled(Memory):
    landmarks: list[list[float]] | None = None
    parent_inverse: list[list[float]] | None = None


def _landmarks(part: Object) -> Floats:
    return landmarks_of(mesh_of(part), 5) if part.type == "MESH" else np.empty((0, 3))


def note(parts: Iterable[AnyRecipe]) -> None:
    """For the recipes that hold the parts' keys."""
    for each in parts:
        facts = Assembled.of(each)
        facts.landmarks = _landmarks(each.owner).tolist()
        facts.parent_inverse = np.array(each.owner.matrix_parent_inverse).tolist()


def sync(parts: list[AnyRecipe]) -> None:
    for each in parts:
        facts, now = Assembled.of(each), _landmarks(each.owner)
        if not facts.landmarks or now.tolist() == facts.landmarks:
            continue
        before, facts.landmarks = np.array(facts.landmarks), now.tolist()
        origin = (before - now).mean(axis=0) if before.shape == now.shape else np.zeros(3)
        if is_image(now, translation(-origin), before) and _was_moved_to(each.owner, origin):
            _move_rest(each.owner, origin)
            for child in parts:
                if child.owner.parent == each.owner:
                    _hang_as_before(child, origin)


def _was_moved_to(part: Object, origin: Floats) -> bool:
    """If not, the mesh itself was moved, as in Edit Mode."""
    curves = [find_fcurve(part, "location", axis) for axis in range(3)]
    keyed = [each.evaluate(context.current_frame()) for each in curves if each]
    step = np.array(part.matrix_basis)[:3, :3] @ origin
    return len(keyed) == 3 and np.allclose(
        np.array(part.location) - step, keyed, 1e-5, 1e-2 * np.abs(step).max()
    )


def _move_rest(part: Object, origin: Floats) -> None:
    step = rotation_at_rest(part) @ (origin * np.array(part.scale))
    for layer in layers_of(part):
        if "location" in layer.rest:
            layer.facts.rest = {**layer.rest, "location": (step + layer.rest["location"]).tolist()}


def _hang_as_before(child: AnyRecipe, origin: Floats) -> None:
    part, facts = child.owner, Assembled.of(child)
    inverse = Matrix((translation(-origin) @ np.array(facts.parent_inverse)).tolist())
    basis = inverse.inverted_safe() @ part.matrix_parent_inverse @ part.matrix_basis
    rollback.assign(part, "matrix_basis", basis)
    rollback.assign(part, "matrix_parent_inverse", inverse)
    facts.parent_inverse = np.array(inverse).tolist()
