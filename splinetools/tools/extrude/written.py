"""What was last written into a result's mesh, to tell an edit by hand from a transform of the whole."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from ...blender import drag, host, meshes
from ...blender.cache import cached
from ...blender.types import mesh_of
from ...core.arrays import Floats, is_image
from ...engine.memory import Memory
from ...engine.recipe import AnyRecipe

_contents = cached(meshes.contents)  # Both the check and the rebuild ask, and it reads the whole mesh.
_BINS, _FEW = 251, 16


class Written(Memory):
    layout: str = ""
    contents: str = ""
    unplaced: str = ""
    """The contents without the positions."""
    groups: int = 0
    shading: str = "SMOOTH"
    """As it was built. Any other is the user's."""


def is_edited(recipe: AnyRecipe) -> bool:
    owner, written = recipe.owner, Written.of(recipe)
    if mesh_of(owner).is_editmode or len(owner.vertex_groups) > written.groups:
        return True
    return not is_untouched(recipe) and _contents(owner.data).whole != written.contents


def is_untouched(recipe: AnyRecipe) -> bool:
    """Whether the last step of this drag wrote its mesh, and Blender would have reported an edit since."""
    owner = recipe.owner
    is_watched = host.REPORTS_FOREACH_SET and owner.mode == "OBJECT" and owner.visible_get()
    return is_watched and drag.is_as_noted(owner.data, lambda: _at_a_glance(recipe))


def _at_a_glance(recipe: AnyRecipe) -> object:
    """Blender does not report that a script has added vertices, or removed a UV map."""
    mesh = mesh_of(recipe.owner)
    counts = [len(each) for each in (mesh.vertices, mesh.edges, mesh.polygons, mesh.loops)]
    return Written.of(recipe).contents, counts, mesh.attributes.keys()


def note_written(recipe: AnyRecipe, contents: meshes.Contents, means: Floats) -> None:
    Written.of(recipe).update(contents=contents.whole, unplaced=contents.without_positions)
    recipe.keep_array("means", means)
    drag.note(recipe.owner.data, lambda: _at_a_glance(recipe))


@contextmanager
def shading_kept(recipe: AnyRecipe) -> Iterator[None]:
    """Shade Flat and Shade Smooth outlast the faces that they were used on."""
    mesh, written = mesh_of(recipe.owner), Written.of(recipe)
    before, built = meshes.shading_of(mesh), written.shading
    yield
    written.shading = meshes.shading_of(mesh)
    if before not in (built, "MIXED"):
        mesh.shade_flat() if before == "FLAT" else mesh.shade_smooth()


def note_if_unedited(recipe: AnyRecipe) -> None:
    """For a mesh from a release that noted less."""
    if not Written.of(recipe).unplaced and not is_edited(recipe):
        note_written(recipe, _contents(recipe.owner.data), means_of(_positions(recipe)))


def accept_transform(recipe: AnyRecipe, matrix: Floats) -> bool:
    """The mesh has gone through this matrix. Gives whether that is all that was done to it."""
    before = recipe.array("means")
    if before is None:
        return False
    before = before.reshape(-1, 3)
    contents, means = _contents(recipe.owner.data), means_of(_positions(recipe))
    if contents.without_positions != Written.of(recipe).unplaced or not is_image(means, matrix, before):
        return False
    note_written(recipe, contents, means)
    return True


def means_of(positions: Floats) -> Floats:
    """A few points that every vertex has a share in. A transform of the mesh does the same to them."""
    whole = len(positions) - len(positions) % _BINS
    if not whole:
        return positions.astype(float)
    rows = positions[:whole].reshape(-1, 3 * _BINS)
    # Widening to 64 bits is the slow part, and a sum of a few rows loses next to nothing without it.
    odd = len(rows) % _FEW
    sums = np.concatenate([rows[:odd], rows[odd:].reshape(-1, _FEW, 3 * _BINS).sum(axis=1)])
    means = sums.sum(axis=0, dtype=float) / len(rows)
    return np.concatenate([means.reshape(-1, 3), positions[whole:]])


def _positions(recipe: AnyRecipe) -> Floats:
    return meshes.positions_of(mesh_of(recipe.owner))
