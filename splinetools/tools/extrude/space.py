"""Where a result's mesh lies in its own object.

A result that is moved alone keeps that offset from its path. One that moves as its path changes, because
it was selected with it or hangs on it, must not move twice: that move is taken out of the rebuilt mesh.
Set Origin and Apply Transform move the object one way and its mesh the other, and so do later rebuilds.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np
from bpy.types import Object

from ...blender import edits, meshes
from ...blender.cache import cached
from ...blender.dependencies import Part, animation_of, changes_over_time, closure
from ...blender.motion import dependencies, is_animated
from ...blender.objects import ancestors
from ...blender.sampling import current_matrices
from ...blender.types import mesh_of
from ...core.arrays import Floats, is_image, translation
from ...core.digest import digest
from ...core.errors import SplineToolsError, collected_warnings
from ...core.path import Path
from ...engine.inputs import digest_of
from ...engine.memory import Memory
from ...engine.recipe import AnyRecipe, recipes_of
from ..path import path_inputs, path_moves, read_paths
from .written import accept_transform, is_untouched, note_if_unedited

_LANDMARKS = 12
_FLAT = 100  # The highest condition number of a space in which a mesh keeps its precision.


class Space(Memory):
    space: Sequence[Sequence[float]] | None = None
    """From the world to the mesh."""
    matrix: Sequence[Sequence[float]] | None = None
    """The object's, when it was last seen."""
    on_carrier: Sequence[Sequence[float]] | None = None
    """The same below what is animated, for an object whose own matrix changes with the frame."""
    path: str = ""
    is_sent: bool = False
    """Whether a tool has set the object moving, as Follow does. It stays so when that is frozen."""


def _as_matrix(rows: Sequence[Sequence[float]] | None) -> Floats:
    return np.eye(4) if rows is None else np.array(rows)


def is_pinned(recipe: AnyRecipe) -> bool:
    """Whether it may be animated along with its path, and would move twice if it carried its mesh away."""
    path = recipe.values["path"]
    if not (path and is_animated(recipe.owner) and path_moves(path)):
        return False
    goes_alone = not is_animated(path) and _carriers(recipe).isdisjoint(dependencies([path]))
    return not (goes_alone and Space.of(recipe).is_sent)


def note_follower(recipe: AnyRecipe) -> None:
    carriers, noted = _carriers(recipe), Space.of(recipe)
    has_follower = any(not each.tool.makes_object for carrier in carriers for each in recipes_of(carrier))
    if has_follower and not noted.is_sent:
        noted.is_sent = True
    elif noted.is_sent and not carriers:
        noted.is_sent = False


@cached
def _carriers(recipe: AnyRecipe) -> set[Object]:
    """The animated objects that its place depends on, itself among them."""
    parts = closure([Part(recipe.owner)])
    return {part.block for part in parts if isinstance(part.block, Object) and changes_over_time([part])}


def into_own_space(recipe: AnyRecipe) -> Floats | None:
    """The matrix from the world to the mesh. None if there is no need of one."""
    if is_pinned(recipe):  # Any would do. In this one, a model that carries both keeps its size.
        matrix = current_matrices([recipe.owner])[0]
        if np.linalg.cond(matrix[:3, :3]) < _FLAT:
            return np.linalg.inv(matrix)
    space = Space.of(recipe).space
    return None if space is None else np.array(space)


def note_path(recipe: AnyRecipe, paths: Mapping[int, Path] | None = None) -> bool:
    """Gives whether it has changed since it was last noted. `paths` saves reading it again."""
    noted, path = Space.of(recipe), recipe.settings.path
    if path_moves(path):
        now = digest_of(path_inputs(path))
    else:
        now = digest(
            *(each.spline.control for each in (paths or read_paths(path, recipe.settings.spline)).values())
        )
    before, noted.path = noted.path, now
    return now != before


def note_landmarks(recipe: AnyRecipe) -> None:
    recipe.keep_array("landmarks", _landmarks(recipe))


def _landmarks(recipe: AnyRecipe) -> Floats:
    return meshes.landmarks_of(mesh_of(recipe.owner), _LANDMARKS)


def note_move(recipe: AnyRecipe) -> None:
    """An object that is animated is meant to carry its mesh away."""
    noted = Space.of(recipe)
    now, before = current_matrices([recipe.owner])[0], _as_matrix(noted.matrix)
    has_moved = (now != before).any()
    on_carrier = _note_move_on_carrier(recipe) if _carriers(recipe) else None
    # To read the landmarks of a mesh that has been evaluated, Blender copies all its vertices.
    if (not has_moved and (edits.are_ours() or is_untouched(recipe))) or not np.linalg.det(now):
        return
    # With numpy 1, to solve even this starts threads, which then spin on every core for a tenth of a second.
    back = np.linalg.solve(now, before) if has_moved else np.eye(4)
    if recipe.owner.mode != "EDIT" and _note_mesh_transform(recipe, back, on_carrier):
        noted.matrix = now.tolist()
    elif has_moved and on_carrier is None:
        noted.matrix = now.tolist()
        with suppress(SplineToolsError), collected_warnings():  # The next build will say what is wrong.
            if note_path(recipe):
                noted.space = (back @ _as_matrix(noted.space)).tolist()


def _note_move_on_carrier(recipe: AnyRecipe) -> Floats:
    """Gives the matrix that takes back its move since it was last seen, without what animation has done."""
    noted, now = Space.of(recipe), np.eye(4)
    for each in (recipe.owner, *ancestors(recipe.owner)):
        if animation_of(Part(each)).curves:
            break
        now = np.array(each.matrix_parent_inverse @ each.matrix_basis) @ now
    before = _as_matrix(noted.on_carrier)
    if (now == before).all() or not np.linalg.det(now):
        return np.eye(4)
    noted.on_carrier = now.tolist()
    return np.linalg.inv(now) @ before


def _note_mesh_transform(recipe: AnyRecipe, back: Floats, on_carrier: Floats | None) -> bool:
    """Whether the mesh was moved `back`, against a move of its object. An animated one gives `on_carrier`."""
    before, now = recipe.array("landmarks"), _landmarks(recipe)
    if before is not None and np.array_equal(before, now.ravel()):
        return False
    note_landmarks(recipe)
    if before is None or before.size != now.size:
        note_if_unedited(recipe)
        return False
    before = before.reshape(-1, 3)
    shift = translation((now - before).mean(axis=0))
    if on_carrier is not None:  # A move that its own keys have overridden shows only in the mesh.
        back = on_carrier if is_image(now, on_carrier, before) else shift
    is_compensated = is_image(now, back, before)
    if is_compensated:
        noted = Space.of(recipe)
        noted.space = (back @ _as_matrix(noted.space)).tolist()
    # Geometry to Origin takes the mesh off its path, and the rebuild puts it back.
    is_whole = is_compensated or (is_image(now, shift, before) and _is_centred(recipe))
    if is_whole and accept_transform(recipe, back if is_compensated else shift):
        recipe.set(fingerprint="")  # Blender does not transform what the nodes read.
    return is_compensated


def _is_centred(recipe: AnyRecipe) -> bool:
    positions = meshes.positions_of(mesh_of(recipe.owner)).astype(float)
    centres = np.array([positions.mean(axis=0), (positions.min(axis=0) + positions.max(axis=0)) / 2])
    return bool(np.abs(centres).max(axis=1).min() <= 1e-3 * np.abs(positions).max())
