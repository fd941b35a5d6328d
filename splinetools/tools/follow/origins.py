"""Keeps a model of several keyed parts assembled through Set Origin and Apply Scale.

Blender changes the mesh one way, and makes up for that in values which the keys then override: the object's
location, and the channels of its children.
"""

from collections.abc import Iterable

import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...blender import context, rollback
from ...blender.channels import rotation_matrix
from ...blender.keys import find_fcurve
from ...blender.meshes import landmarks_of
from ...blender.transforms import keyed_values, rotation_path
from ...blender.types import mesh_of
from ...core.arrays import Floats, is_image, norm, translation
from ...engine.memory import Memory
from ...engine.recipe import AnyRecipe
from .layers import layers_of
from .resting import matrix_at_rest, rotation_at_rest


class Assembled(Memory):
    landmarks: list[list[float]] | None = None
    parent_inverse: list[list[float]] | None = None
    parent: str = ""
    parent_scale: float = 1.0


def _landmarks(part: Object) -> Floats:
    return landmarks_of(mesh_of(part), 5) if part.type == "MESH" else np.empty((0, 3))


def note(parts: Iterable[AnyRecipe]) -> None:
    """For the recipes that hold the parts' keys."""
    for each in parts:
        Assembled.of(each).landmarks = _landmarks(each.owner).tolist()
        _note_parent(each)


def _note_parent(child: AnyRecipe) -> None:
    part = child.owner
    Assembled.of(child).update(
        parent_inverse=np.array(part.matrix_parent_inverse).tolist(),
        parent=part.parent.name if part.parent else "",
        parent_scale=_parent_scale(part),
    )


def _parent_scale(part: Object) -> float:
    matrix = matrix_at_rest(part.parent) if part.parent else np.eye(4)
    return float(f"{norm(matrix[:3, :3].T).mean():.6g}") or 1.0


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
    for each in parts:
        facts, part = Assembled.of(each), each.owner
        is_same_parent = part.parent and part.parent.name == facts.parent
        if is_same_parent and np.array(part.matrix_parent_inverse).tolist() != facts.parent_inverse:
            _rest_under_applied_parent(each)
            parts[0].set(fingerprint="")
        _note_parent(each)


def _rest_under_applied_parent(child: AnyRecipe) -> None:
    """Blender has kept it in place on this frame. Its rest is as far from there as it was from its keys."""
    part, facts, turn = child.owner, Assembled.of(child), rotation_path(child.owner)
    location, rotation = (
        keyed_values(part, path, np.array([context.current_frame()]))[0] for path in ("location", turn)
    )
    shift, back = np.zeros(3), np.eye(3)
    for layer in layers_of(part)[:1]:
        growth = facts.parent_scale / _parent_scale(part)
        shift = (layer.rest.get("location", location) - location) * growth
        back = rotation_matrix(part, layer.rest.get(turn, rotation)) @ rotation_matrix(part, rotation).T
    _hang_as_before(child, np.zeros(3))
    rest = np.array(part.matrix_basis)
    rest[:3, :3], rest[:3, 3] = back @ rest[:3, :3], rest[:3, 3] + shift
    rollback.assign(part, "matrix_basis", Matrix(rest.tolist()))
    for layer in layers_of(part):
        layer.facts.rest = layer.rest | {
            path: list(getattr(part, path)) for path in ("location", turn) if path in layer.rest
        }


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
